"""Numbered lines of Moses' text files, which may be gzipped."""

import gzip
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, cast

from targman.errors import UserError
from targman.files import stream_lines

MAX_TABLE_LINES = 100_000_000


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, stripped, with its number."""
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as stream:
            for number, line in enumerate(stream_lines(cast(BinaryIO, stream), path), 1):
                if number > MAX_TABLE_LINES:
                    raise UserError(f"{path}: more than {MAX_TABLE_LINES:,} lines; filter it first")
                if stripped := line.strip(" \t"):
                    yield number, stripped
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise UserError(f"{path}: damaged gzip data; copy the file again") from None
