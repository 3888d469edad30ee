"""Verses, their refs, and the `ref`, `text` file that holds them."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from targman.corpus.books import book_order, find_book
from targman.tables import format_table, write_table

_REF = re.compile(
    r"(?P<book>.{0,200}?)[\s._:]*(?<!\d)(?P<chapter>\d{1,4})\s*[:.,_]\s*(?P<verse>\d{1,6})[a-z]?"
    r"(?:\s*[-–]\s*(?P<last>\d{1,6})[a-z]?)?"
)


class Ref(NamedTuple):
    """A place in a work: `1CO 13:4`, or `1CO 13:4-5` for bridged verses.

    `book` is a USFM code, or any name for a work outside the Bible. An id with no chapter and
    verse is a `book` alone. Verse 0 is a title.
    """

    book: str
    chapter: int = 0
    verse: int = 0
    last: int = 0  # the end of a bridge; 0 for a single verse

    def __str__(self) -> str:
        if not self.chapter and not self.verse:
            return self.book
        bridge = f"-{self.last}" if self.last else ""
        return f"{self.book} {self.chapter}:{self.verse}{bridge}".lstrip()

    @classmethod
    def parse(cls, text: str, book: str = "") -> "Ref":
        """Read `1CO 13:4`, `1 Corinthians 13.4`, `1Cor.13.4-5`, or `13:4` as a place in `book`."""
        text = text.strip()
        match = _REF.fullmatch(text) if len(text) < 250 else None
        if match is None:
            return cls(text)
        name = match["book"].strip()
        verse, last = int(match["verse"]), int(match["last"] or 0)
        book = (find_book(name) or name) if name else book
        return cls(book, int(match["chapter"]), verse, last if last > verse else 0)

    def singles(self) -> list["Ref"]:
        """Each verse that this ref covers. A bridge counts for at most 200."""
        last = min(max(self.verse, self.last), self.verse + 199)
        return [Ref(self.book, self.chapter, verse) for verse in range(self.verse, last + 1)]

    def sort_key(self) -> tuple[int, str, int, int]:
        """Orders refs as a Bible does, with other works after it."""
        order = book_order()
        return order.get(self.book, len(order)), self.book, self.chapter, self.verse


class Verse(NamedTuple):
    """One verse, or one sentence of a work that has no verses."""

    ref: Ref
    text: str


def format_verses(verses: Iterable[Verse]) -> str:
    """The text of a verses file."""
    return format_table(("ref", "text"), ((str(ref), text) for ref, text in verses))


def write_verses(path: Path, verses: Iterable[Verse]) -> None:
    """Write a verses file atomically. `readers.read_verses` reads it, like any other source."""
    write_table(path, ("ref", "text"), ((str(ref), text) for ref, text in verses))
