"""What `translate` reads: lines as they arrive, tables with refs, USFM and other documents."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Literal, NamedTuple

from targman.errors import UserError
from targman.files import MAX_FILE_BYTES, MAX_LINE_BYTES, decode

Kind = Literal["lines", "table", "usfm"]
Reading = Literal["auto", "verses", "paragraphs"]

_CHUNK_BYTES = 1 << 18
_TABLES = (".tsv", ".csv")
_TEXT_TITLES = ("text", "source", "verse_text", "verse text", "content", "sentence")
_USFM = (".usfm", ".sfm")
_DOCUMENTS = (".pdf", ".xml", ".tt", ".sgml", ".conllu", ".tmx", ".zip", ".conf")
_OFFICE = (".doc", ".docx", ".odt", ".rtf", ".xls", ".xlsx", ".ods")  # read_verses says what to do


class Segment(NamedTuple):
    """A text to translate, and its ref exactly as the document gives it."""

    ref: str
    text: str


@dataclass(frozen=True)
class Document:
    """`batches` are read as they are needed. A USFM book has only its `text`."""

    name: str
    kind: Kind
    batches: Iterator[list[Segment]]
    text: str = ""


def line_batches(stream: io.BufferedIOBase, name: str) -> Iterator[list[str]]:
    """Whatever whole lines have arrived: many from a file, and one at a time in a dialogue."""
    pending, number, after_return = b"", 1, False
    while True:
        chunk = stream.read1(_CHUNK_BYTES)
        data = pending + (chunk.removeprefix(b"\n") if after_return else chunk)
        after_return = chunk.endswith(b"\r")
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if len(data.partition(b"\n")[0]) > MAX_LINE_BYTES:
            raise UserError(f"{name}, line {number}: longer than the limit of 1 MiB; split it")
        cut = data.rfind(b"\n") + 1 if chunk else len(data)
        text, pending = decode(data[:cut], name, number), data[cut:]
        if text:
            lines = text.removesuffix("\n").split("\n")
            number += len(lines)
            yield lines
        if not chunk:
            return


def open_stream(stream: io.BufferedIOBase, name: str, language: str) -> Document:
    """Lines of text, unless the name or the first line shows a table or USFM."""
    batches = line_batches(stream, name)
    head = next(batches, [])
    batches = chain([head] if head else [], batches)
    first, suffix = next(filter(None, head), ""), Path(name).suffix.lower()
    if suffix in _USFM or first.startswith("\\id "):
        return Document(name, "usfm", iter(()), _whole(batches, name))
    if suffix in _TABLES or _is_ref_header(first, language):
        return _table(name, _table_segments(_whole(batches, name), name, language))
    return Document(name, "lines", ([Segment("", line) for line in lines] for lines in batches))


def open_document(path: Path, language: str, reading: Reading = "auto") -> Iterator[Document]:
    """Yields the one document at `path`, and closes the file when it is resumed.

    "verses" makes a table of USFM or numbered text, and "paragraphs" makes lines of a PDF.
    """
    suffix = path.suffix.lower()
    if suffix == ".pdf" and reading != "verses":
        yield _pdf(path, language, reading)
    elif reading == "verses" or path.is_dir() or suffix in _DOCUMENTS + _OFFICE:
        yield _verses(path, language)
    else:
        with path.open("rb") as stream:
            yield open_stream(stream, str(path), language)


def read_segments(path: Path, language: str) -> list[Segment]:
    """The texts of any document, with their refs. Those of plain lines are empty."""
    segments: list[Segment] = []
    for document in open_document(path, language):
        rows = _verses(path, language) if document.kind == "usfm" else document
        segments += chain.from_iterable(rows.batches)
    return segments


def _verses(path: Path, language: str) -> Document:
    from targman.corpus.readers import read_verses

    verses = read_verses(path, language)
    return _table(str(path), [Segment(str(verse.ref), verse.text) for verse in verses])


def _pdf(path: Path, language: str, reading: Reading) -> Document:
    """Its verses if it has any, or else its paragraphs."""
    from targman.corpus.pdf import read_pdf_paragraphs

    if reading == "auto":
        try:
            return _verses(path, language)
        except UserError as error:
            if "no verse numbers" not in str(error):
                raise
    paragraphs = [Segment("", text) for text in read_pdf_paragraphs(path, language)]
    return Document(str(path), "lines", iter([paragraphs]))


def _table(name: str, segments: list[Segment], size: int = 2000) -> Document:
    batches = (segments[start : start + size] for start in range(0, len(segments), size))
    return Document(name, "table", batches)


def _whole(batches: Iterator[list[str]], name: str) -> str:
    texts, size = [], 0
    for lines in batches:
        texts.append("\n".join(lines) + "\n")
        if (size := size + len(texts[-1])) > MAX_FILE_BYTES:
            raise UserError(f"{name}: larger than the limit of 1 GiB; split the file")
    return "".join(texts)


def _text_column(titles: Sequence[str], language: str) -> str | None:
    from targman.corpus.table import column_name
    from targman.text.profile import get_profile

    named = (t for t in titles if (c := column_name(t)) and get_profile(c) == get_profile(language))
    return next(chain(named, (title for title in _TEXT_TITLES if title in titles)), None)


def _ref_column(titles: Sequence[str]) -> str | None:
    from targman.corpus.table import REF_NAMES

    return next((title for title in (*REF_NAMES, "id") if title in titles), None)


def _is_ref_header(line: str, language: str) -> bool:
    if not any(hint in line[:12].lower() for hint in ("ref", "id")):
        return False  # nearly every text, without importing the table reader
    from targman.tables import find_header

    layout = find_header(line, lambda titles: bool(_text_column(titles, language)))
    return layout is not None and _ref_column(layout.header) is not None


def _table_segments(text: str, name: str, language: str) -> list[Segment]:
    from targman.tables import parse_table

    wanted = f'a header with the column "text" or "{language}", and "ref" if there are refs'
    table = parse_table(text, name, lambda titles: bool(_text_column(titles, language)), wanted)
    texts = table.column(_text_column(table.header, language) or "")
    if ref := _ref_column([title for title in table.header if title != language]):
        refs = table.column(ref)
    elif {"book", "chapter", "verse"} <= set(table.header):
        cells = zip(*map(table.column, ("book", "chapter", "verse")), strict=True)
        refs = [f"{book} {chapter}:{verse}" for book, chapter, verse in cells]
    elif "verse" in table.header:
        refs = table.column("verse")
    else:
        refs = [str(number) for number in range(1, len(texts) + 1)]
    return list(map(Segment, refs, texts))
