"""A model as one file: a zip of its folder and its card. Opening one runs nothing."""

import json
import shutil
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from targman.errors import UserError
from targman.experiment.model import Manifest
from targman.experiment.steps import SEAL, is_vacant
from targman.files import atomic_path

SUFFIX = ".targman"
CARD = "README.md"
MAX_FILES = 10_000
MAX_EXPANSION = 200  # times the packed size
_ALWAYS_ALLOWED = 64 << 20  # bytes, however well they packed
_MAX_MANIFEST = 16 << 20


def pack(folder: Path, path: Path, replace: bool = False) -> None:
    """Write the files that the manifest lists, and the model's card."""
    from targman.experiment.card import describe

    manifest = Manifest.read(folder)
    if path.is_dir() or (path.exists() and not replace):
        raise UserError(f"{path}: exists; choose another name, or add --replace for a file")
    with (
        atomic_path(path) as scratch,
        zipfile.ZipFile(
            scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
        ) as archive,
    ):
        archive.writestr(CARD, describe(manifest))
        for name in _names(manifest, folder):
            archive.write(folder / name, name)


def packed_manifest(path: Path) -> Manifest:
    """The manifest of a packed model."""
    with _opened(path) as (_, manifest):
        return manifest


def unpack(path: Path, folder: Path) -> None:
    """Write the files that the manifest lists, and no others, into a new folder."""
    if not is_vacant(folder):
        raise UserError(f"{folder}: exists; choose another name with -o")
    with _opened(path) as (archive, manifest), atomic_path(folder) as scratch:
        members = [archive.getinfo(name) for name in _names(manifest, path)]
        size = sum(member.file_size for member in members)
        if size > max(_ALWAYS_ALLOWED, MAX_EXPANSION * path.stat().st_size):
            raise UserError(f"{path}: would grow more than {MAX_EXPANSION} times; no model does")
        if size > shutil.disk_usage(scratch.parent).free:
            raise UserError(f"{path}: needs {size >> 20:,} MiB in {scratch.parent}; make room")
        for member in members:
            if manifest.files.get(member.filename, member.file_size) != member.file_size:
                raise zipfile.BadZipFile(f"{member.filename} has the wrong size")
            archive.extract(member, scratch)  # always as a plain file, never a link


def unpack_for(owner: object, path: Path) -> Path:
    """Unpack into a temporary folder that lasts as long as `owner`."""
    folder = Path(tempfile.mkdtemp(prefix="targman-"))
    weakref.finalize(owner, shutil.rmtree, folder, ignore_errors=True)
    unpack(path, folder / "model")
    return folder / "model"


@contextmanager
def _opened(path: Path) -> Iterator[tuple[zipfile.ZipFile, Manifest]]:
    try:
        with zipfile.ZipFile(path) as archive:
            methods = {member.compress_type for member in archive.infolist()}
            if methods - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
                raise zipfile.BadZipFile("its compression is not the usual one")
            with archive.open(SEAL) as stream:
                table = json.loads(stream.read(_MAX_MANIFEST))
            yield archive, Manifest.parse(table, f"{path}: {SEAL}")
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError) as error:
        raise UserError(
            f"{path}: not a packed model, or a damaged one ({error}); get a whole copy"
        ) from None


def _names(manifest: Manifest, where: Path) -> list[str]:
    if len(manifest.files) > MAX_FILES:
        raise UserError(
            f"{where}: more than the limit of {MAX_FILES:,} files; no model has so many"
        )
    for name in manifest.files:
        if {"", ".", ".."} & set(name.split("/")) or set("\\:\0") & set(name):
            raise UserError(f"{where}: the file {name!r} lies outside the model; do not trust it")
    return [SEAL, *manifest.files]
