"""Verses and paragraphs from PDFs, in reading order and with their marks.

The steps: `glyphs` → `words` → `columns` → `lines` for each page (`pages`, with `ocr` for scans),
then `body` → `headings` and `anchors` → `verses` for the whole document.
"""

from pathlib import Path

from targman.corpus.verses import Verse
from targman.text.profile import get_profile


def read_pdf(path: Path, language: str, book: str | None = None) -> list[Verse]:
    """The verses of a PDF.

    `book` names the file's one book, or with commas (`RUT,JON`) those whose titles are not known.
    """
    from targman.corpus.pdf import body, pages, refs, verses

    books = verses.cut_books(body.find_body(pages.read_pages(path, get_profile(language))))
    return refs.label(books, path, book)


def read_pdf_paragraphs(path: Path, language: str) -> list[str]:
    """The paragraphs and headings of a PDF, without running heads, page numbers and footnotes."""
    from targman.corpus.pdf import body, pages, paragraphs

    return paragraphs.cut_paragraphs(body.find_body(pages.read_pages(path, get_profile(language))))
