"""model5 beside SIL's Thot on the English-Syriac benchmark: phrase_based.py [CORES].

Thot takes over half an hour on one core, even with its tuning cut short.
"""

import os
import sys
import tempfile
from pathlib import Path

from rig import BENCHMARKS, TARGMAN, timed

from targman.corpus.table import read_corpus
from targman.eval.scorer import score
from targman.eval.tables import Table
from targman.files import read_lines, write_lines

DATA = BENCHMARKS / "en-syr"


def measure(folder: Path) -> Table:
    train, tune, test = (read_corpus(DATA / f"{name}.tsv") for name in ("train", "tune", "test"))
    for language in ("en", "syr"):
        write_lines(folder / f"all.{language}", train.columns[language] + tune.columns[language])
    write_lines(folder / "test.en", test.columns["en"])
    peer = Path(__file__).with_name("thot_peer.py")
    timed([*TARGMAN, "demo", "--work", folder])  # compiles, if this is the first use
    files = [f"--{name}={DATA / name}.tsv" for name in ("train", "tune")]
    systems = {
        "Thot": (
            [peer, "train", folder / "thot", folder / "all.en", folder / "all.syr"],
            [peer, "translate", folder / "thot", folder / "test.en"],
        ),
        "targman model5": (
            [*TARGMAN, "train", "model5", "--src=en", "--tgt=syr", *files, "-o", folder / "ours"],
            [*TARGMAN, "translate", "-m", folder / "ours", folder / "test.en"],
        ),
    }
    rows = []
    for name, commands in systems.items():
        costs = [timed(command, folder / "output") for command in commands]
        print(name, *costs, file=sys.stderr)
        scores = score(read_lines(folder / "output"), [test.columns["syr"]], "syr")
        cells = [f"{cost.wall:.1f} ({cost.cpu:.1f})" for cost in costs]
        peak = max(cost.megabytes for cost in costs)
        rows.append([name, f"{scores['bleu']:.2f}", f"{scores['chrf']:.1f}", *cells, f"{peak:,}"])
    times = "Train and tune, s (CPU s)", "Load and translate, s (CPU s)"
    return Table(("System", "BLEU", "chrF", *times, "Peak MiB"), rows)


if __name__ == "__main__":
    if sys.argv[1:]:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(sys.argv[1])])
    with tempfile.TemporaryDirectory() as scratch:
        print(measure(Path(scratch)).render("markdown"))
