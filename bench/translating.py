"""Start-up time and memory of `targman translate`: translating.py [MODEL TEST.tsv [LINES]].

With no arguments it trains model5 on the English-Syriac benchmark first.
"""

import itertools
import sys
import tempfile
from pathlib import Path

from confidence import trained
from rig import TARGMAN, timed

from targman.corpus.table import read_corpus
from targman.eval.tables import Table
from targman.experiment.model import Manifest
from targman.files import write_lines

KERNEL = "import numba\n@numba.njit(cache=True)\ndef one(x):\n    return x + 1\none(1)\n"


def run(command: list[str | Path], repeats: int) -> list[str]:
    """The least wall time of several runs, and the peak resident memory."""
    cost = min(timed(command) for _ in range(repeats))
    return [f"{cost.wall:.2f}", f"{cost.megabytes}"]


def measure(folder: Path, model: Path, test: Path, most: int) -> Table:
    [verses, *_] = read_corpus(test).texts(Manifest.read(model).source).values()
    (folder / "kernel.py").write_text(KERNEL)
    rows = [["One cached Numba kernel", *run([folder / "kernel.py"], 4)]]
    translate: list[str | Path] = [*TARGMAN, "translate", "-m", model, folder / "in.txt"]
    for count, options in ((1, []), (1, ["--json"]), (most // 10, []), (most, [])):
        # Numbered, since a batch translates repeated lines once.
        lines = (f"{verse} {n}" for n, verse in zip(range(count), itertools.cycle(verses)))
        write_lines(folder / "in.txt", lines)
        label = " ".join([f"{count:,} line{'s' * (count > 1)}", *options])
        rows.append([label, *run(translate + options, 4 if count == 1 else 1)])
    return Table(("Process", "Seconds", "Peak MiB"), rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        model, test = list(map(Path, sys.argv[1:3])) or trained("en-syr", Path(scratch))
        most = int(sys.argv[3]) if len(sys.argv) > 3 else 100_000
        print(measure(Path(scratch), model, test, most).render("markdown"))
