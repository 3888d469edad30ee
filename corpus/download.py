"""Catalogued sources, fetched once and checked against their checksums on every use."""

import hashlib
import os
import zipfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from importlib import resources
from pathlib import Path

import pooch
from filelock import FileLock

from targman import progress
from targman.corpus.catalogue import SOURCES_VARIABLE, Source
from targman.errors import UserError
from targman.files import MAX_FILE_BYTES, fingerprint

_CONNECTIONS = 8
_TIMEOUT_SECONDS = 30


def cache_folder() -> Path:
    """Where downloads are kept: `TARGMAN_CACHE`, or the system's place for caches."""
    return Path(os.environ.get("TARGMAN_CACHE") or pooch.os_cache("targman")) / "sources"


def checksums(name: str) -> dict[str, str]:
    """The SHA-256 of each file of a source, or of each member of its zip, where it is known."""
    table = resources.files("targman.corpus").joinpath("checksums.tsv").read_text(encoding="utf-8")
    rows = (line.split("\t") for line in table.splitlines())
    return {file: digest for source, file, digest in rows if source == name}


def download(source: Source) -> Path:
    """The source's zip or folder in the cache. What is missing or damaged is fetched."""
    supply = f"put {source.local} in a folder and set {SOURCES_VARIABLE} to that folder"
    if not source.url:
        raise UserError(f"{source.title} cannot be downloaded: {supply}")
    folder = cache_folder() / f"{source.name}-{fingerprint([source.url])}"
    if not folder.exists():
        progress.note(f"Downloading {source.title}")
    folder.mkdir(parents=True, exist_ok=True)
    pooch.get_logger().setLevel("WARNING")
    try:
        with FileLock(f"{folder}.lock"):
            fetch = _fetch_files if source.url.endswith("/") else _fetch_zip
            return fetch(source.url, checksums(source.name), folder)
    except ValueError:
        fault = "it is not the file that the catalogue pins"
    except OSError as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        fault = f"HTTP {status}" if status else error.strerror or "no connection"
    raise UserError(
        f"cannot download {source.title} from {source.url} ({fault}): try again, or {supply}; "
        "`targman demo` needs no download"
    )


def _fetch(url: str, digest: str | None, path: Path) -> None:
    # pooch writes beside `path` and renames, so a file is whole or absent.
    downloader = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)
    pooch.retrieve(url, digest, path.name, path.parent, downloader=downloader)


def _fetch_files(url: str, digests: dict[str, str], folder: Path) -> Path:
    def fetch(file: str) -> None:
        _fetch(url + file, digests[file], folder / file)

    first, *rest = digests
    fetch(first)  # alone, so that a dead connection fails once
    with ThreadPoolExecutor(_CONNECTIONS) as pool:
        list(pool.map(fetch, rest))
    for stray in folder.glob("tmp*"):  # left by a killed download
        stray.unlink(missing_ok=True)
    return folder


def _fetch_zip(url: str, digests: dict[str, str], folder: Path) -> Path:
    path = folder / url.rpartition("/")[2]
    if not _intact(path, digests):
        path.unlink(missing_ok=True)
        _fetch(url, None, path)
        if not _intact(path, digests):
            path.unlink(missing_ok=True)
            raise ValueError(url)
    return path


def _intact(path: Path, digests: dict[str, str]) -> bool:
    """Whether the members match their digests, or, with none known, the zip's own checksums."""
    try:
        with zipfile.ZipFile(path) as archive:
            if not digests:
                return archive.testzip() is None
            for member, digest in digests.items():
                with archive.open(member) as file:
                    if hashlib.sha256(file.read(MAX_FILE_BYTES)).hexdigest() != digest:
                        return False
    except (OSError, KeyError, EOFError, zipfile.BadZipFile, zlib.error):
        return False
    return True
