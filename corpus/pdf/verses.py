"""Cutting a document's body into verses at its anchors, across pages, chapters and books."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from targman.corpus.books import find_book
from targman.corpus.pdf.anchors import Anchor, drop_cap, find_anchors
from targman.corpus.pdf.body import SENTENCE_END, Body
from targman.corpus.pdf.headings import Chapter, find_chapters, find_headings, find_title
from targman.corpus.pdf.hyphens import Joiner

_LEADING_NUMBER = re.compile(r"\d{1,3}(?!\d)")
_HEAD_NUMBERS = re.compile(r"(?<=\D\D)\s\d.*|^\d+\s+(?=\d)|\s*[|·•—–].*")


@dataclass
class Cut:
    """A verse as it stands in the document."""

    verse: int
    last: int
    page: int
    text: str = ""
    whole: bool = True  # false if it may run on into a page that was not read


@dataclass
class Section:
    """A chapter's verses."""

    number: int  # 0 if it is not printed
    book: str | None  # if a title or heading names it here
    is_titled: bool = False  # the name is a title, which a section heading (`Ruth`) cannot be
    after_gap: bool = False  # pages just before it were not read
    cuts: list[Cut] = field(default_factory=list)


@dataclass
class Book:
    """A book's chapters, all numbered."""

    code: str | None
    chapters: list[Section]


def cut_books(body: Body) -> list[Book]:
    """The books of a document, in order. There are none without verse numbers."""
    return _books(list(_Cutter(body).sections()), body) if body.lines else []


class _Cutter:
    """Sorts what stands between two anchors into the end of a verse, headings and a first verse."""

    def __init__(self, body: Body) -> None:
        self.body, lines = body, body.lines
        self.joiner = Joiner([line.plain().strip() for line in lines])
        self.chapters = find_chapters(body)
        self.caps = {at: cap for at, line in enumerate(lines) if (cap := drop_cap(line, body))}
        self.titles = {at for at in range(len(lines)) if self._may_be_title(at)}
        large = {
            at for at, line in enumerate(lines) if body.is_large(line) and body.is_styled(line)
        }
        skipped = large | self.titles | set(self.chapters)
        self.anchors = find_anchors(body, skipped | set(self.caps), skipped)
        opening = {anchor.line for anchor in self.anchors if anchor.look.place == "line"}
        numbered = {anchor.line for anchor in self.anchors} | set(self.caps)
        self.headings = find_headings(body, numbered, {*opening, *self.caps, *self.chapters})
        self.chapters |= {at: Chapter(number, None) for at, (number, _) in self.caps.items()}

    def _may_be_title(self, at: int) -> bool:
        body, line = self.body, self.body.lines[at]
        apart = body.is_styled(line) or body.has_space_above(at) or body.opens_column(at)
        apart = apart or (line.room > 4 and bool(SENTENCE_END.search(body.lines[at - 1].text)))
        if not apart or (SENTENCE_END.search(line.text) and not body.is_styled(line)):
            return False
        return not (line.runs[0][1].raised or line.text.islower() or not find_book(line.text))

    def sections(self) -> Iterator[Section]:
        section = Section(0, None)
        for last, anchor in pairwise([None, *self.anchors, None]):
            span = range(last.line + 1 if last else 0, anchor.line + 1 if anchor else self.end)
            gap = self._first_after_gap(span)
            fresh = last is None or anchor is None or self._restarts(last, anchor, span)
            if fresh and anchor and anchor.verse == 2:
                self._note_plain_cap(span, anchor)
            marks = [at for at in span if at in self.chapters] if fresh else []
            titles = [at for at in span if at in self.titles] if fresh else []
            if last:
                stops = [*marks[:1], *titles[:1], *([] if gap is None else [gap])]
                if fresh:  # what follows a large heading is the next chapter's, or no verse at all
                    stops += [at for at in span if at in self.headings and self._is_large(at)][:1]
                stop = (min(stops), 0) if stops else (anchor.line, anchor.start) if anchor else None
                cut = Cut(last.verse, last.last, self.body.lines[last.line].page)
                cut.text = self._text((last.line, last.end), stop or (self.end, 0))
                cut.whole = gap is None or gap > min(stops) or self._ends_paragraph(gap - 1)
                section.cuts.append(cut)
            if fresh or gap is not None:
                if section.cuts:
                    yield section
                if anchor:
                    section = self._open(anchor, span, marks, titles, gap)

    @property
    def end(self) -> int:
        return len(self.body.lines)

    def _note_plain_cap(self, span: range, second: Anchor) -> None:
        """A chapter's number may stand for its first verse without being large."""
        if second.chapter or any(at in self.chapters for at in span):
            return
        for at in reversed(span):
            number = _LEADING_NUMBER.match(self.body.lines[at].text)
            if number and (at < second.line or number.end() <= second.start):
                self.caps[at] = int(number[0]), number.end()
                self.chapters[at] = Chapter(int(number[0]), None)
                return

    def _is_large(self, at: int) -> bool:
        return self.body.is_large(self.body.lines[at])

    def _ends_paragraph(self, at: int) -> bool:
        line = self.body.lines[at]
        return line.room > 5 and bool(SENTENCE_END.search(line.text))

    def _first_after_gap(self, span: range) -> int | None:
        """The first line of a span, or the end of the document, that follows an unread page."""
        lines, unread = self.body.lines, self.body.unread
        if not unread:
            return None
        for at in range(max(span.start, 1), span.stop):
            if bisect_left(unread, lines[at - 1].page) < bisect_left(unread, lines[at].page):
                return at
        return self.end if span.stop == self.end and unread[-1] > lines[-1].page else None

    def _restarts(self, last: Anchor, anchor: Anchor, span: range) -> bool:
        """Whether a new chapter starts between two anchors."""
        if anchor.chapter and last.chapter:
            return (anchor.book, anchor.chapter) != (last.book, last.chapter) or (
                anchor.verse <= min(last.verse, 1)
            )
        if anchor.verse == last.last + 1:
            return False
        if any(at in self.chapters for at in span):
            return True
        return anchor.verse <= last.verse and (anchor.verse <= 2 or last.verse - anchor.verse > 4)

    def _open(
        self, anchor: Anchor, span: range, marks: list[int], titles: list[int], gap: int | None
    ) -> Section:
        """A new chapter, with its first verse if that has no number."""
        heading = self.chapters[marks[-1]] if marks else Chapter(0, None)
        above = [at for at in span if at in self.headings or at in titles]
        named = [self.body.lines[at].text for at in above if at not in marks[-1:] or at in titles]
        book = anchor.book or heading.book or find_title(named)
        if marks and marks[-1] in titles and not heading.book and len(marks) == 1:
            heading = Chapter(0, None)  # a title that ends in its number
        large = [self.body.lines[at].text for at in above if self._is_large(at)]
        titled = bool(anchor.book or heading.book or (book and book == find_title(large)))
        section = Section(anchor.chapter or heading.number, book, titled, gap is not None)
        openers = marks[-1:] or above[-1:]
        if anchor.verse == 2 and not anchor.chapter and (openers or span.start == 0):
            at = openers[0] if openers else -1
            start = (at, self.caps[at][1]) if at in self.caps else (at + 1, 0)
            text = self._text(start, (anchor.line, anchor.start))
            page = self.body.lines[max(at, 0)].page
            section.cuts.append(Cut(1, 1, page, text, gap is None or gap <= at))
        return section

    def _text(self, start: tuple[int, int], stop: tuple[int, int]) -> str:
        """The text between two places, each a line and an offset, without headings."""
        return self.joiner.join(
            self.body.lines[at].plain(
                start[1] * (at == start[0]), stop[1] if at == stop[0] else None
            )
            for at in range(start[0], min(stop[0] + 1, self.end))
            if at not in self.headings
        )


def _books(sections: list[Section], body: Body) -> list[Book]:
    """Group chapters into books, and number the chapters that print no number."""
    books: list[Book] = []
    last = Section(0, None)
    for section in sections:
        follows = 0 < last.number == section.number - 1 and not section.is_titled
        named = section.book or (None if follows else _running_title(section, body))
        goes_back = 0 < section.number <= last.number and not _continues(last, section)
        renamed = bool(books) and named not in (None, books[-1].code) and not follows
        opens = goes_back or (section.book and section.number <= 1)
        if not books or (renamed and (books[-1].code or opens)):
            books.append(Book(named, []))
        elif goes_back and section.number == 1:
            books.append(Book(None if named == books[-1].code else named, []))
        books[-1].chapters.append(section)
        books[-1].code = books[-1].code or (section.book if section.number > 1 else None)
        last = section
    for book in books:
        book.code = book.code or next(
            filter(None, (_running_title(section, body) for section in book.chapters)), None
        )
        _number(book.chapters)
    return books


def _continues(last: Section, section: Section) -> bool:
    """Whether verses after unread pages can be the rest of the chapter before them."""
    return section.after_gap and bool(section.cuts) and section.cuts[0].verse > last.cuts[-1].verse


def _running_title(section: Section, body: Body) -> str | None:
    """The book in the running head of the page where a chapter ends."""
    for head in body.heads.get(section.cuts[-1].page, []):
        words = _HEAD_NUMBERS.sub("", head)
        if book := find_book(words) or find_book(words.lstrip("0123456789 ")):
            return book
    return None


def _number(chapters: list[Section]) -> None:
    """Count on from the chapter before; at the start and after unread pages, back from the next."""
    for at in range(len(chapters) - 2, -1, -1):
        section, following = chapters[at], chapters[at + 1]
        unsure = at == 0 or section.after_gap
        if unsure and not section.number and following.number > 1 and not following.after_gap:
            section.number = following.number - 1
    chapters[0].number = chapters[0].number or 1
    for last, section in pairwise(chapters):
        section.number = section.number or last.number + (not _continues(last, section))
