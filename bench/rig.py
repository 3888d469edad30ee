"""What the scripts share: where the data lie, and what a command in a new process costs."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

SHARED = Path(__file__).resolve().parents[2] / "shared"
BENCHMARKS = SHARED / "bench"
TARGMAN = ("-m", "targman.cli", "-q")


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: int  # the peak of the largest process


def targman(*arguments: str | Path) -> None:
    """Run a command without its progress notes."""
    subprocess.run([sys.executable, *TARGMAN, *arguments], check=True)


def timed(command: list[str | Path], output: Path = Path(os.devnull)) -> Cost:
    """Run Python with these arguments, with its results going to `output`."""
    with output.open("wb") as out:
        start = time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen([sys.executable, *command], stdout=out).pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss >> 10)
