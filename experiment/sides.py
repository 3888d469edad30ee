"""Learning one side's text pipeline and applying it, as a step that recipes share.

The work is pure Python, so a large side is done by `python -m` of this module, and both sides
then run at once.
"""

import dataclasses
import gc
import json
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from targman.experiment.steps import SEAL, build_sealed, locked, step_key
from targman.files import fingerprint, read_json, read_lines, write_lines
from targman.settings import from_table
from targman.text.pipeline import Pipeline, TextSettings

_OWN_PROCESS_FROM = 4000  # lines


class Side(NamedTuple):
    """One language's pipeline, and the training lines as it prepares them."""

    pipeline: Pipeline
    lines: list[str]
    seconds: float  # that learning and preparing took, whenever they were done


def prepare_side(language: str, settings: TextSettings, lines: Sequence[str], cache: Path) -> Side:
    """Learn from `lines` and prepare them, unless `cache` has the result."""

    def build(folder: Path) -> dict[str, float]:
        start = time.perf_counter()
        # If the process fails, the same failure here gives the user its message.
        if len(lines) < _OWN_PROCESS_FROM or not _write_elsewhere(
            folder, language, settings, lines
        ):
            _write(folder, language, settings, lines)
        return {"seconds": time.perf_counter() - start}

    key = step_key(language, dataclasses.asdict(settings), fingerprint(lines))
    folder = cache / f"text-{language}-{key}"
    with locked(folder):
        build_sealed(folder, key, build)
        pipeline = Pipeline.load(folder / "pipeline.json")
        return Side(pipeline, read_lines(folder / "train.txt"), read_json(folder / SEAL)["seconds"])


def _write(folder: Path, language: str, settings: TextSettings, lines: Sequence[str]) -> None:
    pipeline = Pipeline.learn(language, settings, lines)
    pipeline.save(folder / "pipeline.json")
    write_lines(folder / "train.txt", map(pipeline.prepare, lines))


def _write_elsewhere(
    folder: Path, language: str, settings: TextSettings, lines: Sequence[str]
) -> bool:
    order = json.dumps([str(folder), language, dataclasses.asdict(settings), lines]).encode()
    done = subprocess.run([sys.executable, "-P", "-m", __name__], input=order, capture_output=True)
    if done.returncode == -signal.SIGINT:
        raise KeyboardInterrupt
    return done.returncode == 0


def _main() -> None:
    gc.disable()  # it would only rescan the token lists as they pile up
    folder, language, settings, lines = json.load(sys.stdin.buffer)
    _write(Path(folder), language, from_table(TextSettings, settings, language), lines)


if __name__ == "__main__":
    _main()
