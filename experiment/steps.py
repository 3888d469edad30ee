"""Cached steps: folders that are whole or absent, and that know which inputs made them.

A finished folder holds a seal with the key of its inputs and the size of each file. A folder
with no seal is someone else's, and is never moved or cleared.
"""

import glob
import json
import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from targman import __version__, progress
from targman.errors import UserError
from targman.files import atomic_path, fingerprint, read_json, write_json

SEAL = "manifest.json"

# Writes a step's files into a folder, and returns more entries for its seal, if any.
Builder = Callable[[Path], Mapping[str, Any] | None]

_EARLIER = ".earlier"


def step_key(*inputs: object) -> str:
    """Identifies a step by its JSON inputs and this version of the code."""
    return fingerprint([json.dumps([__version__, *inputs], sort_keys=True)])


def file_sizes(folder: Path) -> dict[str, int]:
    """The size of every file under a folder but its seal, by relative path."""
    files = (path for path in sorted(folder.rglob("*")) if path.is_file() and path != folder / SEAL)
    return {path.relative_to(folder).as_posix(): path.stat().st_size for path in files}


def find_damage(folder: Path, sizes: Mapping[str, int]) -> str | None:
    """What is wrong with the first file that is missing or has another size."""
    for name, size in sizes.items():
        try:
            found = (folder / name).stat().st_size
        except OSError:
            return f"{folder / name}: missing"
        if found != size:
            return f"{folder / name}: has {found:,} bytes and should have {size:,}"
    return None


def read_seal(folder: Path) -> dict[str, Any] | None:
    """The folder's seal, if it has a readable one of ours."""
    try:
        seal = read_json(folder / SEAL)
    except UserError:
        return None
    ours = isinstance(seal, dict) and "key" in seal and isinstance(seal.get("files"), dict)
    return seal if ours else None


def is_finished(folder: Path, key: str) -> bool:
    """Whether the folder was made from these inputs and is still whole."""
    seal = read_seal(folder)
    return seal is not None and seal["key"] == key and not find_damage(folder, seal["files"])


def is_vacant(path: Path) -> bool:
    """Whether a folder can take this name with nothing lost."""
    return not path.exists() or (path.is_dir() and not any(path.iterdir()))


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other commands away from `path`, and sweep up what a killed one left beside it."""
    from filelock import FileLock, Timeout

    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path.with_name(f".{path.name}.lock"))
    try:
        lock.acquire(timeout=0)
    except Timeout:
        progress.note(f"Waiting for another command that is using {path}")
        lock.acquire()
    try:
        sweep(path.parent, path.name)
        yield
    finally:
        lock.release()


def build_sealed(folder: Path, key: str, build: Builder) -> None:
    """Build a sealed folder unless it is there. Its name must be in a cache, under a lock."""
    if is_finished(folder, key):
        return
    sweep(folder.parent, folder.name)
    if folder.exists():
        shutil.rmtree(folder)
    with atomic_path(folder) as scratch:
        scratch.mkdir()
        entries = build(scratch) or {}
        write_json(scratch / SEAL, {**entries, "key": key, "files": file_sizes(scratch)})


@contextmanager
def step(folder: Path, key: str, build: Builder, again: bool = False) -> Iterator[Path]:
    """Make `folder` the result for `key`, and hold it still while the block reads it.

    A result for other inputs is set aside, and comes back if those inputs do. With `again`, a
    result for these inputs is set aside too.
    """
    with locked(folder):
        if not is_vacant(folder) and not _is_ours(folder):
            raise UserError(f"{folder}: targman did not make this; move it, or use another --work")
        stored = folder.parent / _EARLIER / f"{folder.name}-{key}"
        if again and stored.exists():
            stored.rename(_unused_name(stored))
        if again or not is_finished(folder, key):
            if again:
                _set_aside(folder, key)
            build_sealed(stored, key, build)
            _set_aside(folder, key)
            stored.replace(folder)
        yield folder


def _is_ours(folder: Path) -> bool:
    """It has our seal, or one that was cut short."""
    try:
        read_json(folder / SEAL)
    except UserError:
        return (folder / SEAL).is_file()
    return read_seal(folder) is not None


def _set_aside(folder: Path, new_key: str) -> None:
    if is_vacant(folder):
        return
    key = fingerprint(["unreadable"]) if (seal := read_seal(folder)) is None else seal["key"]
    place = folder.parent / _EARLIER / f"{folder.name}-{key}"
    if place.exists() or key == new_key or not is_finished(folder, key):
        place = _unused_name(place)
    place.parent.mkdir(exist_ok=True)
    folder.rename(place)
    progress.warn(f"{folder} is made anew; the earlier one is kept as {place}")


def _unused_name(path: Path) -> Path:
    return path.with_name(f"{path.name}-{os.urandom(3).hex()}")


def sweep(folder: Path, name: str | None = None) -> None:
    """Remove what a killed `atomic_path` left in a folder, for one name or all. Hold the lock."""
    for leftover in folder.glob(f".partial-{'[0-9a-f]' * 8}-{glob.escape(name) if name else '*'}"):
        shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()
