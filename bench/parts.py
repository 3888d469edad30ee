"""What each part of smt-best adds and costs: parts.py [PAIR [FOLDER]].

Each row is the one above with one more part. Models in FOLDER are kept and reused.
"""

import sys
import tempfile
from pathlib import Path

from phrase_based import timed

from targman.corpus.table import read_corpus
from targman.eval.scorer import score
from targman.eval.tables import Table
from targman.experiment.model import Manifest
from targman.files import read_lines, write_lines

BENCHMARKS = Path(__file__).resolve().parents[2] / "shared" / "bench"

# Each part, with the settings of smt-best that leave it out.
PARTS = {
    "Affixes in place of BPE; minimum risk tuning": [],
    "Pooled alignments by agreement; count features": [
        *("aligner=eflomal", "stem_alignments=[]", "count_features=false")
    ],
    "Word-class language model": ["classes=[]"],
    "Nearest training verses": ["neighbours=0"],
    "Joint model": ["joint=false"],
    "Guesses for unknown words": ["guess_unknown=false"],
}


def measure(pair: str, folder: Path) -> Table:
    source, target = pair.split("-")
    data = BENCHMARKS / (pair if (BENCHMARKS / pair).is_dir() else f"{target}-{source}")
    test = read_corpus(data / "test.tsv")
    write_lines(folder / "test.txt", next(iter(test.texts(source).values())))
    files = [f"--{name}={data / name}.tsv" for name in ("train", "tune")]
    rows, program = [], ["-m", "targman.cli", "-q"]
    for number, part in enumerate(PARTS, 1):
        left_out = [
            f"--set=settings.{key}" for later in [*PARTS.values()][number:] for key in later
        ]
        model, output = folder / f"{pair}-{number}", folder / "output.txt"
        options = ["smt-best", "--src", source, "--tgt", target, "--set=confidence_lines=0"]
        training = timed([*program, "train", *options, *left_out, *files, "-o", model], output)
        translating = timed([*program, "translate", "-m", model, folder / "test.txt"], output)
        scores = score(read_lines(output), [*test.texts(target).values()], target)
        tuning = max(Manifest.read(model).facts["tuning_bleu"])
        figures = f"{tuning:.2f} {scores['bleu']:.2f} {scores['chrf']:.1f}"
        rows.append([part, *figures.split(), f"{training.cpu:.0f}", f"{translating.cpu:.1f}"])
        print(*rows[-1], sep=" | ", file=sys.stderr)
    header = "Part", "Tuning BLEU", "Test BLEU", "chrF", "Training, CPU s", "Translating, CPU s"
    return Table(header, rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        pair, folder = [*sys.argv[1:], *["en-syr", scratch][len(sys.argv) - 1 :]]
        print(measure(pair, Path(folder)).render("markdown"))
