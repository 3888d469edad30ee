"""Progress on standard error. The library is silent until `enable` is called."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")

_enabled = False
_SECONDS_BETWEEN_LINES = 15


def enable(on: bool = True) -> None:
    """Turn progress on, as the command line does, or off."""
    global _enabled
    _enabled = on


@contextmanager
def silenced() -> Iterator[None]:
    """No progress from a step inside a step."""
    before = _enabled
    enable(False)
    try:
        yield
    finally:
        enable(before)


def note(message: str) -> None:
    """One line of progress."""
    if _enabled:
        print(message, file=sys.stderr, flush=True)


def warn(message: str) -> None:
    """Something the user must know, shown even when progress is off."""
    print(f"Warning: {message}", file=sys.stderr, flush=True)


@contextmanager
def stage(label: str) -> Iterator[None]:
    """Announce a step, and how long it took when that is worth a line."""
    note(f"{label} ...")
    start = time.perf_counter()
    yield
    if (seconds := time.perf_counter() - start) >= 1:
        note(f"{label}: {seconds:.0f} s")


def track(items: Iterable[T], label: str, total: int) -> Iterator[T]:
    """Yield `items` under a bar on a terminal, or with an occasional line in a log."""
    if _enabled and sys.stderr.isatty():
        from rich import console, progress

        screen = console.Console(stderr=True)
        yield from progress.track(items, label, total, console=screen, transient=True)
        return
    last = time.perf_counter()
    for done, item in enumerate(items, 1):
        yield item
        if time.perf_counter() - last > _SECONDS_BETWEEN_LINES:
            note(f"{label}: {done:,} of {total:,}")
            last = time.perf_counter()
