"""How well confidence predicts quality on held-out verses: confidence.py [MODEL TEST.tsv]...

With no arguments it trains model5 on each benchmark first.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from rig import BENCHMARKS

from targman import Translator
from targman.cli import main as targman
from targman.corpus.table import read_corpus
from targman.eval.scorer import Scorer
from targman.eval.tables import Table
from targman.experiment.explainer import words_right
from targman.experiment.preparation import Bitext
from targman.text.tokens import is_word

HEADER = (
    *("Model", "Verses", "Spearman", "Mean error (chrF)", "Words marked"),
    *("Wrong if marked", "Wrong if not", "ms a verse"),
)


def ranks(values: np.ndarray) -> np.ndarray:
    """Equal values share their mean rank."""
    ordered = np.sort(values)
    return np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")


def measure(model: Path, test_file: Path) -> list[str]:
    translator = Translator.load(model)
    test = Bitext.of(read_corpus(test_file), translator.source, translator.target)
    start = time.process_time()
    lines = [result.whole() for result in translator.explain(test.sources)]
    seconds = time.process_time() - start
    scorer = Scorer(list(test.targets.values()), test.target, ["chrf"])
    statistics = scorer.statistics({"draft": [line.text for line in lines]})["chrf"][0]
    chrf = scorer.metrics["chrf"].value(statistics)
    expected = 100 * np.array([line.confidence for line in lines])
    marked, wrong = np.array([
        (index in line.doubtful, not right)
        for line, *references in zip(lines, *scorer.references, strict=True)
        for index, right in enumerate(words_right(line.words, references, scorer.profile))
        if is_word(line.words[index])
    ]).T  # fmt: skip
    return [
        f"{translator.name}, {test.source}-{test.target}",
        f"{len(lines):,}",
        f"{np.corrcoef(ranks(expected), ranks(chrf))[0, 1]:.2f}",
        f"{np.abs(expected - chrf).mean():.1f}",
        *(f"{share.mean():.0%}" for share in (marked, wrong[marked], wrong[~marked])),
        f"{1000 * seconds / len(lines):.1f}",
    ]


def trained(pair: str, folder: Path) -> list[Path]:
    source, target = pair.split("-")
    data = [f"--{name}={BENCHMARKS / pair / name}.tsv" for name in ("train", "tune")]
    arguments = ["train", "model5", "--src", source, "--tgt", target, "-o", str(folder / pair)]
    targman([*arguments, *data], standalone_mode=False)
    return [folder / pair, BENCHMARKS / pair / "test.tsv"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        paths = list(map(Path, sys.argv[1:])) or [
            path for pair in ("en-syr", "cop-fr") for path in trained(pair, Path(scratch))
        ]
        print(Table(HEADER, list(map(measure, paths[::2], paths[1::2]))).render("markdown"))
