"""Files that release 0.1.0 wrote, from the synthetic sample. Never regenerate them."""

from pathlib import Path

import pytest

from targman import Translator
from targman.corpus.table import read_corpus
from targman.files import read_lines

FOLDER = Path(__file__).with_name("format1")


def test_the_corpus_opens():
    corpus = read_corpus(FOLDER / "corpus.tsv")
    assert (len(corpus), list(corpus.columns)) == (320, ["en", "syr"])


@pytest.mark.parametrize("name", ["smt-best", pytest.param("nmt", marks=pytest.mark.heavy)])
def test_a_model_opens_whole_and_translates_as_it_did(name):
    translator = Translator.load(FOLDER / f"{name}.targman")
    sources = read_corpus(FOLDER / "corpus.tsv").columns["en"][:20]
    results = translator.explain(sources, similar=1)
    # Another processor may round a close call the other way.
    pairs = zip(results, read_lines(FOLDER / f"{name}.txt"), strict=True)
    assert sum(result.text == line for result, line in pairs) >= 18
    assert all(0 <= result.confidence <= 1 and result.sentences[0].similar for result in results)
