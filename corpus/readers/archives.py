"""The documents in a folder or zip, in natural order."""

import lzma
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from targman.corpus.readers.paula import TOKEN_FILE
from targman.errors import UserError

MAX_EXPANDED_BYTES = 2 << 30
MAX_MEMBERS = 200_000
MAX_NESTED_ZIPS = 3

_NOT_TEXT = re.compile(r"\.|__MACOSX|~\$|(readme|licen[cs]e|copying|changelog)\b", re.IGNORECASE)


@contextmanager
def walk(path: Path) -> Iterator[list[Path]]:
    """The files to read. Zips are unpacked for the length of the block, and errors name them.

    A SWORD module stands as its `.conf` file, and a PAULA document as its token file.
    """
    if not path.exists():
        raise UserError(f"{path}: no such file or folder")
    with tempfile.TemporaryDirectory(prefix="targman-") as scratch:
        walker = _Walker(Path(scratch))
        try:
            yield list(walker.documents(path, 0))
        except UserError as error:
            raise UserError(walker.renamed(str(error))) from None


class _Walker:
    """Unpacks zips under one budget, however they nest."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._unpacked: dict[Path, Path] = {}
        self._bytes = self._members = 0
        self._visited: set[Path] = set()

    def documents(self, path: Path, depth: int) -> Iterator[Path]:
        if path.suffix.lower() == ".zip" and not path.is_dir():
            yield from self.documents(self._unpack(path, depth), depth + 1)
        elif not path.is_dir():
            yield path
        elif (path / "mods.d").is_dir():
            yield from sorted((path / "mods.d").glob("*.conf"))
        elif path.resolve() not in self._visited:  # links may form a loop
            self._visited.add(path.resolve())
            children = [child for child in path.iterdir() if not _NOT_TEXT.match(child.name)]
            tokens = [child for child in children if child.name.endswith(TOKEN_FILE)]
            for child in sorted(tokens or children, key=_natural_order):
                yield from self.documents(child, depth)

    def renamed(self, message: str) -> str:
        for folder, archive in reversed(self._unpacked.items()):
            message = message.replace(str(folder), str(archive))
        return message

    def _unpack(self, path: Path, depth: int) -> Path:
        if depth >= MAX_NESTED_ZIPS:
            raise UserError(f"{path}: zips nest past the limit of {MAX_NESTED_ZIPS}; unpack it")
        folder = self._scratch / f"{len(self._unpacked)}.zip.d"
        folder.mkdir()
        self._unpacked[folder] = path
        try:
            with zipfile.ZipFile(path) as archive:
                self._members += len(archive.infolist())
                self._bytes += sum(member.file_size for member in archive.infolist())
                if self._bytes > MAX_EXPANDED_BYTES or self._members > MAX_MEMBERS:
                    raise UserError(
                        f"{path}: expands past the limit of 2 GiB or {MAX_MEMBERS:,} files; "
                        "unpack it and give the folder"
                    )
                archive.extractall(folder)
        except RuntimeError:  # a password, or an unknown compression
            raise UserError(f"{path}: cannot be opened; unpack it and give the folder") from None
        except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, ValueError):
            raise UserError(f"{path}: a damaged zip; download or copy it again") from None
        return folder


def _natural_order(path: Path) -> list[str]:
    return [part.zfill(12) if part.isdecimal() else part for part in re.split(r"(\d+)", path.name)]
