"""`best`: a phrase-based model with a neural guide inside it."""

import shutil

import pytest
import toy_corpus

from targman import Translator
from targman.experiment.model import Manifest, find_seen
from targman.experiment.preparation import Bitext

pytestmark = pytest.mark.heavy

PAIR = "--src", "en", "--tgt", "syr"
QUICK = "--set", "settings.tuning_rounds=2"


@pytest.fixture(scope="module")
def folder(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("guided")
    (folder / "corpus.tsv").write_text(toy_corpus.corpus_text(400), encoding="utf-8")
    (folder / "tiny.toml").write_text('extends = "demo-nmt"\nsettings.updates = 200\n')
    guide = "--set", f"guide={folder / 'tiny.toml'}"
    result = cli(
        "train",
        "best",
        *PAIR,
        *QUICK,
        *guide,
        "--train",
        folder / "corpus.tsv",
        "-o",
        folder / "first",
    )
    assert result.exit_code == 0, result.output
    (folder / "first").rename(folder / "best")
    return folder


def rows(folder):
    return [line.split("\t")[1::2] for line in (folder / "corpus.tsv").read_text().splitlines()[1:]]


def test_a_moved_model_translates_and_explains_alike(folder):
    translator, sources = (
        Translator.load(folder / "best"),
        [source for source, _ in rows(folder)[:20]],
    )
    lines = translator.translate([*sources, ""])
    explained = translator.explain([*sources, ""], alternatives=40)
    assert lines == [translation.text for translation in explained]
    assert all(translation.sentences[0].links for translation in explained[:-1])
    assert Manifest.read(folder / "best").facts["reranked_bleu"] > 80


def test_the_glossary_outranks_the_guide(folder):
    source = rows(folder)[0][0]
    word = max(source.strip(".").split(), key=len)
    (line,) = Translator.load(folder / "best").translate([source], glossary={word: "ܩܩܩ"})
    assert "ܩܩܩ" in line


def test_a_trained_guide_is_copied_in_and_its_verses_count_as_seen(cli, folder, tmp_path):
    text = (folder / "corpus.tsv").read_text().splitlines(keepends=True)
    (tmp_path / "fewer.tsv").write_text("".join(text[:1] + text[200:]))
    (tmp_path / "new.tsv").write_text("en\tsyr\nnothing like it\tܠܐ\n")
    shutil.copytree(folder / "best" / "guide", tmp_path / "guide")
    options = (
        "best",
        *PAIR,
        *QUICK,
        "--set",
        f"guide={tmp_path / 'guide'}",
        "--train",
        tmp_path / "fewer.tsv",
    )
    leaky = cli("train", *options, "-o", tmp_path / "model")
    assert "has seen these tuning verses" in leaky.output
    assert (
        cli("train", *options, "--tune", tmp_path / "new.tsv", "-o", tmp_path / "model").exit_code
        == 0
    )
    shutil.rmtree(tmp_path / "guide")
    assert find_seen(tmp_path / "model", Bitext("en", "syr", [], [rows(folder)[0][0]], {})) == [0]
    assert Translator.load(tmp_path / "model").translate([rows(folder)[0][0]])[0]


def test_a_guide_must_be_neural(cli, folder, tmp_path):
    result = cli(
        "train",
        "best",
        *PAIR,
        "--set",
        "guide=model1",
        "--train",
        folder / "corpus.tsv",
        "-o",
        tmp_path / "m",
    )
    assert "must be a neural recipe" in result.output
