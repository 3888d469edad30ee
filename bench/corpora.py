"""Build times of the catalogued corpora, and whether the Coptic-French one trains a better model.

`python bench/corpora.py build [PAIR...]` times `targman corpus build`.
`python bench/corpora.py tune` trains one recipe on the frozen benchmark's training set and on
ours. Both are tuned and scored on the benchmark's tuning set, and neither sees a test book.
"""

import os
import sys
import tempfile
from pathlib import Path

from rig import BENCHMARKS, SHARED, TARGMAN, targman, timed

from targman import Translator
from targman.corpus.build import build_pair
from targman.corpus.catalogue import PAIRS, SOURCES_VARIABLE
from targman.corpus.duplicates import distinct_from
from targman.corpus.split import split_by_books
from targman.corpus.table import read_corpus, write_corpus
from targman.eval.scorer import score

RECIPE = ["model1", "--set", "source.merges=800", "--set", "settings.tuning_rounds=4"]


def time_builds(folder: Path, names: list[str]) -> None:
    """Print each pair's size and build time."""
    print("| Pair | Rows | Seconds | Core-seconds |\n|---|---|---|---|")
    for name in names or PAIRS:
        seconds, used, _ = timed([*TARGMAN, "corpus", "build", name, "-o", folder / "corpus.tsv"])
        rows = len(read_corpus(folder / "corpus.tsv"))
        print(f"| {name} | {rows:,} | {seconds:.0f} | {used:.0f} |", flush=True)


def compare_tuning(folder: Path) -> None:
    """Print the tuning score that each training set gives."""
    pair, frozen = PAIRS["cop-fr"], BENCHMARKS / "cop-fr"
    tune, test = read_corpus(frozen / "tune.tsv"), read_corpus(frozen / "test.tsv")
    ours = split_by_books(build_pair(pair).corpus, pair.test_books, pair.tune_books).train
    write_corpus(folder / "ours.tsv", distinct_from(ours, [tune, test])[0])
    print("| Training set | Verses | Tuning BLEU | Tuning chrF |\n|---|---|---|---|")
    for name, train in (("cop-fr", folder / "ours.tsv"), ("benchmark", frozen / "train.tsv")):
        data = "--train", train, "--tune", frozen / "tune.tsv"
        targman("train", *RECIPE, "--src", "cop", "--tgt", "fr", *data, "-o", folder / name)
        output = Translator.load(folder / name).translate(tune.columns["cop"])
        scores = score(output, list(tune.texts("fr").values()), "fr")
        verses = len(read_corpus(train))
        print(f"| {name} | {verses:,} | {scores['bleu']:.2f} | {scores['chrf']:.1f} |", flush=True)


if __name__ == "__main__":
    os.environ.setdefault(SOURCES_VARIABLE, str(SHARED / "sources"))
    with tempfile.TemporaryDirectory() as scratch:
        if sys.argv[1:2] == ["tune"]:
            compare_tuning(Path(scratch))
        else:
            time_builds(Path(scratch), sys.argv[2:])
