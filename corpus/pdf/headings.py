"""Lines that are not text: titles of books, chapter headings and section headings."""

import re
from collections import defaultdict
from typing import NamedTuple

from targman.corpus.books import find_book
from targman.corpus.pdf.body import SENTENCE_END, Body

_NUMERAL = r"(?P<number>\d{1,3}|[IVXLC]{1,8})"
_CHAPTER = re.compile(rf"\W*(?P<label>(?:\d )?(?:[^\s\d,;:.!?]+ ){{0,4}}?|\w+\. ){_NUMERAL}\W*")
_TITLED_CHAPTER = re.compile(rf"(?P<label>[^\s\d]+ ){_NUMERAL}[\s.:—–-]+\D+")
_ROMAN = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100}
_LONGEST_HEADING = 4  # lines


class Chapter(NamedTuple):
    """A heading such as `Chapter 3`, `Psalm XXIII` or `Ruth 3`."""

    number: int
    book: str | None


def find_chapters(body: Body) -> dict[int, Chapter]:
    """Lines that look like chapter headings, by index. Only a new run of verses confirms one."""
    found: dict[int, tuple[str, int]] = {}
    numbers: dict[str, set[int]] = defaultdict(set)
    for at, line in enumerate(body.lines):
        text = " ".join(line.text.split())
        match = _CHAPTER.fullmatch(text) if len(text) < 60 else None
        if match is None and stands_out(body, at):
            match = _TITLED_CHAPTER.fullmatch(text)
        if match and not (match.string.isdecimal() and line.runs[0][1].raised):
            found[at] = label, number = match["label"].strip(), _value(match["number"])
            numbers[label].add(number)
    chapters = {}
    bare = sum(not label for label, _ in found.values())  # if many, these number the verses
    for at, (label, number) in found.items():
        line = body.lines[at]
        if label:
            in_series = not numbers[label].isdisjoint((number - 1, number + 1))
            alone = body.opens_column(at) or body.has_space_above(at) or is_centred(body, at)
            plausible = in_series or (alone and not label.islower())
            fits = body.is_styled(line) or (plausible and line.indent + line.room > 2)
            fits &= not label[0].isdecimal() or find_book(label) is not None
        else:
            alone = is_centred(body, at) or body.has_space_above(at)
            fits = (body.is_large(line) or alone) and bare < max(len(body.lines) / 10, 3)
        if fits:
            chapters[at] = Chapter(number, find_book(label))
    return chapters


def _value(numeral: str) -> int:
    if numeral.isdecimal():
        return int(numeral)
    values = [_ROMAN[letter] for letter in numeral]
    return sum(-a if a < b else a for a, b in zip(values, [*values[1:], 0], strict=True))


def is_centred(body: Body, at: int) -> bool:
    """Whether a line has like margins."""
    line = body.lines[at]
    return line.indent > 0.5 and abs(line.indent - line.room) < min(line.indent / 3, 1)


def stands_out(body: Body, at: int) -> bool:
    """Whether a line is large, or set apart in a type of its own."""
    line = body.lines[at]
    return body.is_large(line) or (body.is_styled(line) and _is_apart(body, at))


def _is_apart(body: Body, at: int) -> bool:
    if body.has_space_above(at) or is_centred(body, at):
        return True
    last = body.lines[at - 1]
    ended = at == 0 or last.room > 4 or SENTENCE_END.search(last.text)
    return bool(ended) and not SENTENCE_END.search(body.lines[at].text)


def find_headings(body: Body, numbered: set[int], opening: set[int]) -> set[int]:
    """The indexes of the lines that are headings.

    `numbered` lines hold a verse number, and `opening` ones start a verse or a chapter. Unless it
    is large, a heading must lead up to one of those: italics may also fill a line of a verse.
    """
    lines = body.lines
    headings = {at for at, line in enumerate(lines) if at not in numbered and body.is_large(line)}
    loose = sum(at - 1 not in numbered and body.has_space_above(max(at - 1, 0)) for at in opening)
    spaced_verse = loose > len(opening) / 4  # its lines stand apart just as headings do
    for end in sorted(opening | headings):
        start = end
        while end - start < _LONGEST_HEADING and start > 0 and start - 1 not in numbered:
            start -= 1
            if not body.is_styled(lines[start]):
                if start == end - 1 and _is_plain_heading(body, start, spaced_verse):
                    headings.add(start)
                break
            if _is_apart(body, start):
                headings.update(range(start, end))
    return headings


def _is_plain_heading(body: Body, at: int, spaced_verse: bool) -> bool:
    """A short line in the type of the text, with space above it and no full stop."""
    line = body.lines[at]
    if SENTENCE_END.search(line.text):
        return False
    follows_sentence = at == 0 or SENTENCE_END.search(body.lines[at - 1].text)
    if body.has_space_above(at):
        return bool(follows_sentence) or is_centred(body, at) or not spaced_verse
    return (
        body.opens_column(at) and is_centred(body, at) and bool(follows_sentence or line.room > 3)
    )


def find_title(texts: list[str]) -> str | None:
    """The book that some consecutive headings name, alone or together."""
    for end in range(len(texts), 0, -1):
        for start in range(max(end - _LONGEST_HEADING, 0), end):
            if book := find_book(" ".join(texts[start:end])):
                return book
    return None
