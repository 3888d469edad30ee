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
from targman.text.boundaries import Example
from targman.text.pipeline import Pipeline, TextSettings

_OWN_PROCESS_FROM = 4000  # lines


class Side(NamedTuple):
    """One language's pipeline, and the training lines as it prepares them."""

    pipeline: Pipeline
    lines: list[str]
    seconds: float  # that learning and preparing took, whenever they were done


class Lesson(NamedTuple):
    """All that one side's pipeline is learnt from."""

    language: str
    settings: TextSettings
    lines: Sequence[str]
    examples: Sequence[Example]


def prepare_side(lesson: Lesson, cache: Path) -> Side:
    """Learn from the lines and prepare them, unless `cache` has the result."""

    def build(folder: Path) -> dict[str, float]:
        start = time.perf_counter()
        # If the process fails, the same failure here gives the user its message.
        if len(lesson.lines) < _OWN_PROCESS_FROM or not _write_elsewhere(folder, lesson):
            _write(folder, lesson)
        return {"seconds": time.perf_counter() - start}

    language, settings, lines, examples = lesson
    key = step_key(language, dataclasses.asdict(settings), fingerprint(lines), examples)
    folder = cache / f"text-{language}-{key}"
    with locked(folder):
        build_sealed(folder, key, build)
        pipeline = Pipeline.load(folder / "pipeline.json")
        return Side(pipeline, read_lines(folder / "train.txt"), read_json(folder / SEAL)["seconds"])


def _write(folder: Path, lesson: Lesson) -> None:
    pipeline = Pipeline.learn(*lesson)
    pipeline.save(folder / "pipeline.json")
    write_lines(folder / "train.txt", map(pipeline.prepare, lesson.lines))


def _write_elsewhere(folder: Path, lesson: Lesson) -> bool:
    order = json.dumps([str(folder), *lesson], default=dataclasses.asdict).encode()
    done = subprocess.run([sys.executable, "-P", "-m", __name__], input=order, capture_output=True)
    if done.returncode == -signal.SIGINT:
        raise KeyboardInterrupt
    return done.returncode == 0


def _main() -> None:
    gc.disable()  # it would only rescan the token lists as they pile up
    folder, language, settings, *texts = json.load(sys.stdin.buffer)
    _write(Path(folder), Lesson(language, from_table(TextSettings, settings, language), *texts))


if __name__ == "__main__":
    _main()
