"""Giving cut verses their refs, and saying which ones cannot be trusted."""

from collections import Counter
from itertools import pairwise
from pathlib import Path

from targman import progress
from targman.corpus.books import find_book
from targman.corpus.pdf.fonts import UNKNOWN
from targman.corpus.pdf.pages import name_pages
from targman.corpus.pdf.verses import Book
from targman.corpus.verses import Ref, Verse
from targman.errors import UserError

_LISTED = 8  # refs in a warning


def label(books: list[Book], path: Path, given: str | None) -> list[Verse]:
    """The verses of `books`, less those that are not whole. `given` is the user's `--book`."""
    if not books:
        raise UserError(f"{path}: no verse numbers found; number the verses 1:1, or 1, 2, 3")
    verses, cut_short, missing = [], [], []
    garbled: dict[Ref, int] = {}
    for book, code in zip(books, _codes(books, path, given), strict=True):
        for chapter in book.chapters:
            numbers = sorted((cut.verse, cut.last) for cut in chapter.cuts)
            gaps = [last + 1 for (_, last), (verse, _) in pairwise(numbers) if verse > last + 1]
            missing += [Ref(code, chapter.number, verse) for verse in gaps]
            for cut in chapter.cuts:
                ref = Ref(code, chapter.number, cut.verse, cut.last if cut.last > cut.verse else 0)
                if not cut.whole:
                    cut_short.append(ref)
                elif UNKNOWN in cut.text:
                    garbled[ref] = cut.page
                elif cut.text:
                    verses.append(Verse(ref, cut.text))
    if cut_short:
        progress.warn(f"{path}: left out {_some(cut_short)}, which may run into an unread page")
    if garbled:
        progress.warn(
            f"{path}, {name_pages(garbled.values())}: left out {_some(list(garbled))}, "
            "where a font does not say which character it shows"
        )
    if missing:
        progress.warn(f"{path}: the numbering skips {_some(missing)}; check the verse before")
    counts = Counter(verse.ref for verse in verses)
    if repeated := [ref for ref, count in counts.items() if count > 1]:
        progress.warn(f"{path}: {_some(repeated)} stand more than once; check the headings")
    return verses


def _some(refs: list[Ref]) -> str:
    more = f" and {len(refs) - _LISTED:,} more" if len(refs) > _LISTED else ""
    return ", ".join(map(str, refs[:_LISTED])) + more


def _codes(books: list[Book], path: Path, given: str | None) -> list[str]:
    """Each book's code: from the user, else from its title, else from the file's name."""
    names = [find_book(name) or name.strip() for name in given.split(",")] if given else []
    if len(names) == len(books):
        return names
    unknown = [book for book in books if not book.code]
    if len(books) == 1 and unknown and not names:
        return [find_book(path.name.partition(".")[0]) or ""]
    if unknown and len(names) != len(unknown):
        pages = name_pages(book.chapters[0].cuts[0].page for book in unknown)
        raise UserError(
            f"{path}, {pages}: {len(unknown)} of the {len(books)} books have no known title; "
            "name those in order, as in --book RUT,JON"
        )
    rest = iter(names)
    return [book.code or next(rest) for book in books]
