"""Reading text, and writing files and folders so that they are whole or absent."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from targman.errors import UserError

MAX_FILE_BYTES = 1 << 30
MAX_LINE_BYTES = 1 << 20


def decode(data: bytes, name: str | Path, first_line: int = 1) -> str:
    """UTF-8 bytes as text, without a byte order mark. `name` says where they came from."""
    try:
        text = data.decode("utf-8-sig")
        bad = text.find("\0")
        if bad < 0:
            return text
        line = text.count("\n", 0, bad)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start)
    raise UserError(f"{name}, line {first_line + line}: not UTF-8 text; save the file as UTF-8")


def read_bytes(path: Path) -> bytes:
    """A whole file, refused at once when it is past the size limit."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UserError(f"{path}: larger than the limit of 1 GiB; split the file")
        return path.read_bytes()
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None


def read_text(path: Path) -> str:
    """A UTF-8 file, with every line end as `\\n`."""
    return decode(read_bytes(path), path).replace("\r\n", "\n").replace("\r", "\n")


def read_lines(path: Path) -> list[str]:
    """The lines of a UTF-8 file, empty ones included, without their ends."""
    text = read_text(path)
    return text.removesuffix("\n").split("\n") if text else []


def stream_lines(stream: BinaryIO, name: str | Path) -> Iterator[str]:
    """The lines of a UTF-8 stream as they arrive, in bounded memory."""
    for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE_BYTES + 1), b""), 1):
        if len(line) > MAX_LINE_BYTES:
            raise UserError(f"{name}, line {number}: longer than the limit of 1 MiB; split it")
        yield from decode(line, name, number).removesuffix("\n").removesuffix("\r").split("\r")


def read_json(path: Path) -> Any:
    """The value in a JSON file."""
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise UserError(f"{path}, line {error.lineno}: damaged JSON ({error.msg})") from None


def read_toml(path: Path) -> dict[str, Any]:
    """The table in a TOML file."""
    import tomllib

    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{path}: not valid TOML: {error}") from None


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """A scratch name to write a file or folder at. It becomes `path` if the block succeeds.

    A file replaces an older file. A folder never replaces one that has anything in it.
    """
    if path.exists() and not (path.is_file() or path.is_dir()):
        yield path  # a device or pipe, such as /dev/stdout
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".partial-{os.urandom(4).hex()}-{path.name}")
    try:
        yield scratch
        if path.is_file():
            shutil.copymode(path, scratch)  # a private file stays private
        scratch.replace(path)
    finally:
        if scratch.is_dir():
            shutil.rmtree(scratch)
        else:
            scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def write_lines(path: Path, lines: Iterable[str]) -> None:
    """Write one UTF-8 line per item, atomically."""
    with atomic_path(path) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as out:
        out.writelines(f"{line}\n" for line in lines)


def write_json(path: Path, value: object) -> None:
    """Write readable JSON atomically."""
    write_text(path, json.dumps(value, ensure_ascii=False, indent=2) + "\n")


def fingerprint(lines: Iterable[str]) -> str:
    """Sixteen hex digits that identify these lines in this order."""
    digest = hashlib.sha256()
    for line in lines:
        digest.update(line.encode() + b"\n")
    return digest.hexdigest()[:16]
