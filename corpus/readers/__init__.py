"""Any source as verses: a file of a known format, or a folder or zip of such files."""

from collections.abc import Iterator
from pathlib import Path

from targman import progress
from targman.corpus.books import require_book
from targman.corpus.readers import conllu, delimited, numbered, paula, sword, treetagger, usfm
from targman.corpus.readers.archives import walk
from targman.corpus.readers.scriptorium import Segment, as_verses
from targman.corpus.tmx import read_tmx
from targman.corpus.verses import Verse
from targman.errors import UserError
from targman.files import read_text
from targman.text.profile import get_profile

_ANNOTATED = {
    ".tt": treetagger.read_treetagger,
    ".sgml": treetagger.read_treetagger,
    ".conllu": conllu.read_conllu,
}
_TEXT = (".txt", ".text", ".usfm", ".sfm", ".csv", ".tsv", ".tab")
_FORMATS = "PDF, USFM, SWORD, SCRIPTORIUM, CSV, TSV, TMX or plain text"
_OFFICE = (".doc", ".docx", ".odt", ".rtf", ".xls", ".xlsx", ".ods", ".epub", ".htm", ".html")


def read_verses(
    path: Path, language: str, book: str | None = None, *, words: bool = False
) -> list[Verse]:
    """The verses that a source has in `language`, in its own order and numbering.

    `book` names a file that does not say what it is, and picks one book from any other source.
    `words` splits the bound groups of an annotated text. Lines without numbers get 1, 2, 3...
    """
    get_profile(language)
    book = ",".join(map(require_book, book.split(","))) if book else None
    verses: list[Verse] = []
    with walk(path) as documents:
        alone = len(documents) == 1
        for document in documents:
            verses += _read(document, language, book if alone else None, words, alone)
    if not any(verse.text for verse in verses):
        raise UserError(f"{path}: no {language} text found; give {_FORMATS}")
    return pick_book(verses, book, path)


def pick_book(verses: list[Verse], book: str | None, name: str | Path) -> list[Verse]:
    """The verses of a book, or of several with commas between them. None picks all."""
    if not book:
        return verses
    wanted = set(map(require_book, book.split(",")))
    chosen = [verse for verse in verses if verse.ref.book in wanted]
    if not chosen:
        books = ", ".join(list(dict.fromkeys(verse.ref.book for verse in verses))[:90])
        mend = f"it has {books}" if verses[0].ref.chapter else "it has no verse numbers"
        raise UserError(f"{name}: no verse of {book}; {mend}")
    return chosen


def read_segments(path: Path) -> Iterator[Segment]:
    """The verses of SCRIPTORIUM documents, as bound groups with the words in each."""
    with walk(path) as documents:
        for document in documents:
            yield from _segments(document) or ()


def _segments(path: Path) -> list[Segment] | None:
    if path.name.endswith(paula.TOKEN_FILE):
        return paula.read_paula(path)
    reader = _ANNOTATED.get(path.suffix.lower())
    return reader(path) if reader else None


def _read(path: Path, language: str, book: str | None, words: bool, alone: bool) -> list[Verse]:
    """One document. Among others, a file that holds no verses is passed over."""
    suffix = path.suffix.lower()
    if (segments := _segments(path)) is not None:
        return as_verses(segments, language, words)
    if suffix == ".conf":
        return sword.read_sword(path)
    if suffix == ".pdf":
        from targman.corpus.pdf import read_pdf

        return read_pdf(path, language, book)
    book = book and book.partition(",")[0]
    if suffix == ".tmx":
        return delimited.corpus_verses(read_tmx(path), language, book)
    if suffix in (*_OFFICE, ".json", ".xml") and alone:
        raise UserError(f"{path}: {suffix} files are not read; save it as {_FORMATS}")
    if suffix not in _TEXT and not alone:
        if suffix in _OFFICE:
            progress.warn(f"{path.name} is left out: {suffix} files are not read")
        return []
    return _read_text(path, language, book, alone)


def _read_text(path: Path, language: str, book: str | None, alone: bool) -> list[Verse]:
    text = read_text(path)
    if usfm.is_usfm(text):
        return usfm.parse_usfm(text, path, book)
    if delimited.has_header(text, language):
        return delimited.parse_verses(text, path, language, book)
    if verses := numbered.parse_numbered(text, path, book):
        return verses
    if not alone:
        progress.warn(f"{path.name} is left out: it has no verse numbers")
        return []
    if path.suffix.lower() in (".csv", ".tsv", ".tab"):
        return delimited.parse_verses(text, path, language, book)  # says what the header lacks
    return numbered.plain_lines(text)
