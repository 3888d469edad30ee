"""SWORD Bible modules, compressed or raw, with OSIS, GBF or ThML markup.

pysword supplies the verse tables. Its own reader unpacks a book again for every verse, keeps some
notes, and turns a damaged block into empty text, so the index files are read here.
"""

import bz2
import html
import lzma
import re
import struct
import zlib
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from targman.corpus.books import find_book
from targman.corpus.cleaning import without_note_marks
from targman.corpus.verses import Ref, Verse
from targman.errors import UserError
from targman.files import read_bytes

MAX_BLOCK_BYTES = 64 << 20

# Each driver's index record: block (if compressed), offset and length.
_RECORDS = {"ztext": "<IIH", "ztext4": "<III", "rawtext": "<IH", "rawtext4": "<II"}
_UNPACKERS: dict[str, Callable[[], Any]] = {
    "zip": zlib.decompressobj,
    "bzip2": bz2.BZ2Decompressor,
    "xz": lzma.LZMADecompressor,
}
_SETTING = re.compile(r"^(\w+)[ \t]*=[ \t]*(.*?)\s*$", re.MULTILINE)
_ASIDE = re.compile(
    r"<(note|title|scripRef|speaker|h[1-6])\b[^<>]*(?<!/)>.*?(?:</\1>|\Z)"
    r"|\*\*\*[^*]*\*\*\*"
    r"|<RF[^<>]*>.*?(?:<Rf>|\Z)|<TS>.*?(?:<Ts>|\Z)|<RX[^<>]*>[^<]*<Rx>"
    r'|<div[^<>]*class="(?:sechead|title)"[^<>]*>[^<]*',
    re.DOTALL,
)
_BREAK = re.compile(r"</?(?:div|l|lg|lb|p|br|milestone|chapter|CM|CL)\b[^<>]*>")
_ESCAPED_TAG = re.compile(r"</?[a-z]+[^<>]*>")  # left by a faulty conversion
_TAG = re.compile(r"<[^<>]*>")


def read_sword(conf: Path) -> list[Verse]:
    """The verses of the module that a file in `mods.d` describes. Linked verses are bridged."""
    from pysword.canons import canons

    settings = {k.lower(): v for k, v in _SETTING.findall(read_bytes(conf).decode("latin-1"))}
    root = conf.resolve().parent.parent
    folder = (root / settings.get("datapath", "")).resolve()
    canon = canons.get(settings.get("versification", "kjv").lower())
    if fault := _fault(settings, canon is not None, folder.is_relative_to(root)):
        raise UserError(f"{conf}: {fault}")
    encoding = "utf-8" if settings.get("encoding", "").upper() == "UTF-8" else "cp1252"
    verses: list[Verse] = []
    try:
        for testament in ("ot", "nt"):
            records, fetch = _open_testament(folder, testament, settings)
            previous = None
            for ref, record in zip(_slots(canon[testament]), records, strict=False):
                if ref is None or not record[-1]:
                    previous = None
                elif record == previous:
                    verses[-1] = Verse(verses[-1].ref._replace(last=ref.verse), verses[-1].text)
                else:
                    verses.append(Verse(ref, _plain(fetch(*record).decode(encoding, "replace"))))
                    previous = record
    except (struct.error, zlib.error, lzma.LZMAError, OSError, IndexError):
        raise UserError(f"{conf}: the module's data is damaged; download it again") from None
    return [verse for verse in verses if verse.text]


def _fault(settings: dict[str, str], known_canon: bool, inside: bool) -> str | None:
    driver = settings.get("moddrv", "").lower()
    if driver not in _RECORDS:
        return "not a SWORD Bible; commentaries and dictionaries are not read"
    if "cipherkey" in settings:
        return "the module is locked; export it with mod2imp, or use an open one"
    if driver.startswith("z") and settings.get("compresstype", "zip").lower() not in _UNPACKERS:
        return f"{settings['compresstype']} compression is not read; convert it with mod2zmod"
    if not known_canon:
        return f"unknown versification {settings['versification']}; export the module as USFM"
    return None if inside else "DataPath leads out of the module's folder; mend that line"


def _slots(books: list[tuple[str, str, str, list[int]]]) -> Iterator[Ref | None]:
    """What each index record is for. The module, testament, books and chapters have headings."""
    yield from (None, None)
    for name, osis, _, chapters in books:
        book = find_book(osis) or find_book(name) or osis
        yield None
        for chapter, length in enumerate(chapters, 1):
            yield None
            yield from (Ref(book, chapter, verse) for verse in range(1, length + 1))


def _open_testament(
    folder: Path, testament: str, settings: dict[str, str]
) -> tuple[Iterator[tuple[int, ...]], Callable[..., bytes]]:
    """A testament's index records, and a function from a record's fields to its bytes."""
    driver = settings["moddrv"].lower()
    compressed = driver.startswith("z")
    index = next(folder.glob(f"{testament}.?zv" if compressed else f"{testament}.vss"), None)
    if index is None:
        return iter(()), bytes
    records = struct.iter_unpack(_RECORDS[driver], read_bytes(index))
    if not compressed:
        raw = read_bytes(folder / testament)
        return records, lambda start, length: _slice(raw, start, length)
    stem = index.name[:-1]
    blocks = list(struct.iter_unpack("<III", read_bytes(folder / f"{stem}s")))
    packed = read_bytes(folder / f"{stem}z")

    @lru_cache(4)
    def block(number: int) -> bytes:
        unpacker = _UNPACKERS[settings.get("compresstype", "zip").lower()]()
        return bytes(unpacker.decompress(_slice(packed, *blocks[number][:2]), MAX_BLOCK_BYTES))

    return records, lambda number, start, length: _slice(block(number), start, length)


def _slice(data: bytes, start: int, length: int) -> bytes:
    if start + length > len(data):
        raise IndexError
    return data[start : start + length]


def _plain(markup: str) -> str:
    text = _TAG.sub("", _BREAK.sub(" ", _ASIDE.sub("\0", markup)))
    # A note may be all that stands between two words.
    text = re.sub(r"\s*\0+(?=[,.)])|(?<=[’'(\[])\0+|\0+(?=[-\]»”’])", "", text).replace("\0", " ")
    return without_note_marks(_ESCAPED_TAG.sub("", html.unescape(text)))
