"""What each part of smt-best adds and costs: parts.py [PAIR [FOLDER]].

The second row takes the quicker aligner, and each later row leaves one part out of that.
Models in FOLDER are kept and reused.
"""

import sys
import tempfile
from pathlib import Path

from rig import BENCHMARKS, TARGMAN, timed

from targman.corpus.table import read_corpus
from targman.eval.scorer import score
from targman.eval.tables import Table
from targman.experiment.model import Manifest
from targman.files import read_lines, write_lines

LEFT_OUT = {
    "Without the joint model": ["settings.joint=false"],
    "Without nearest verses": ["settings.neighbours=0"],
    "Without the class model": ["settings.classes=[]"],
    "With one alignment and no count features": [
        *("settings.stem_alignments=[]", "settings.count_features=false")
    ],
    "Copying unknown words": ["settings.guess_unknown=false"],
    "With BPE in place of affixes": ["source.segment=bpe", "target.segment=bpe"],
}
QUICKER = "settings.aligner=agreement"
VARIANTS = {"smt-best": [], "With agreement in place of eflomal": [QUICKER]}
VARIANTS |= {part: [QUICKER, *changes] for part, changes in LEFT_OUT.items()}


def measure(pair: str, folder: Path) -> Table:
    source, target = pair.split("-")
    data = BENCHMARKS / (pair if (BENCHMARKS / pair).is_dir() else f"{target}-{source}")
    test = read_corpus(data / "test.tsv")
    write_lines(folder / "test.txt", next(iter(test.texts(source).values())))
    files = [f"--{name}={data / name}.tsv" for name in ("train", "tune")]
    rows = []
    for number, (part, changes) in enumerate(VARIANTS.items()):
        left_out = [f"--set={change}" for change in changes]
        model, output = folder / f"{pair}-{number}", folder / "output.txt"
        options = ["smt-best", "--src", source, "--tgt", target, "--set=confidence_lines=0"]
        training = timed([*TARGMAN, "train", *options, *left_out, *files, "-o", model], output)
        translating = timed([*TARGMAN, "translate", "-m", model, folder / "test.txt"], output)
        scores = score(read_lines(output), [*test.texts(target).values()], target)
        tuning = max(Manifest.read(model).facts["tuning_bleu"])
        figures = f"{tuning:.2f} {scores['bleu']:.2f} {scores['chrf']:.1f}"
        rows.append([part, *figures.split(), f"{training.cpu:.0f}", f"{translating.cpu:.1f}"])
        print(*rows[-1], sep=" | ", file=sys.stderr)
    header = "Recipe", "Tuning BLEU", "Test BLEU", "chrF", "Training, CPU s", "Translating, CPU s"
    return Table(header, rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        pair, folder = [*sys.argv[1:], *["en-syr", scratch][len(sys.argv) - 1 :]]
        print(measure(pair, Path(folder)).render("markdown"))
