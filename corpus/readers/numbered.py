"""Plain text whose lines open with `GEN 1:1`, `1:1`, or a verse number under a chapter heading."""

import re
from collections.abc import Iterator
from itertools import pairwise, zip_longest
from pathlib import Path
from typing import NamedTuple

from targman import progress
from targman.corpus.books import find_book
from targman.corpus.verses import Ref, Verse
from targman.text.profile import tidy

_FULL_REF = re.compile(
    r"\[?((?:\d[ _]?)?[^\W\d][^\d:]{0,40}?|PS[23])?[ .]?(\d{1,3})[:.](\d{1,3})[a-z]?"
    r"(?:[-–](\d{1,3}))?[\].:|]?(?: |$)"
)
_VERSE = re.compile(r"[\[(]?(\d{1,3})(?:[-–](\d{1,3}))?(?:[\]).]? |[\]).]?$|[\]).]?(?=[^\W\da-z]))")
_CHAPTER = re.compile(r"[#= ]*(.{1,60}?)[ ,.]+(\d{1,3})[.:]?[#= ]*")
_CHAPTER_WORD = re.compile(
    r"(.*?)[ ,.:-]*\b(?:chapter|chapitre|chap|ch|kapitel|caput|ܩܦܠܐܘܢ|ܨܚܚܐ|ⲕⲉⲫⲁⲗⲁⲓⲟⲛ)",
    re.IGNORECASE,
)
_INNER_NUMBER = re.compile(r"(?<= )[\[(]?(\d{1,3})[\]).]?(?= |[^\W\da-z])")
_INNER_NUMBERS_AS_PROOF = 2
_RECENSION = re.compile(r"_[A-Z]$")
_LONGEST_GAP = 20  # verses that an edition may lack in a row
_LONGEST_HEADING = 10  # words
_LINES_PER_VERSE = 12  # text with fewer numbers than this is not numbered


class _Line(NamedTuple):
    """A line, and what it would be if its opening is taken at face value."""

    kind: str  # "text", "book", "chapter", "verse", or "ref" for a chapter and verse
    whole: str
    ref: Ref = Ref("")
    rest: str = ""


def plain_lines(text: str) -> list[Verse]:
    """Each line under its number, for line-aligned files. Empty lines keep their places."""
    lines = text.rstrip().split("\n")
    return [Verse(Ref(str(number)), tidy(line)) for number, line in enumerate(lines, 1)]


def parse_numbered(text: str, path: Path, book: str | None = None) -> list[Verse]:
    """The verses of a numbered text, which may wrap over lines; none if it is not numbered.

    The book comes from a heading, or else from `book`, or else from the file's name.
    """
    lines = [_classify(tidy(line)) for line in text.split("\n")]
    _settle_numbers(lines)
    named = book or find_book(_RECENSION.sub("", path.stem))
    verses = list(_split_paragraphs(_collect(lines, named or path.stem)))
    if not _is_numbered(lines, verses):
        return []
    if not named and any(verse.ref.book == path.stem for verse in verses):
        progress.warn(f"{path.name} names no known book, so its refs use its name; see --book")
    return verses


def _classify(line: str) -> _Line:
    if match := _FULL_REF.match(line):
        book = find_book(match[1]) if match[1] else ""
        if book is not None:
            ref = _ref(book, int(match[2]), match[3], match[4])
            return _Line("ref", line, ref, line[match.end() :])
    if len(line) < 80:
        if match := _CHAPTER.fullmatch(line):
            word = _CHAPTER_WORD.fullmatch(match[1])
            book = find_book(word[1] if word else match[1])
            if book or (word and not word[1]):
                return _Line("chapter", line, Ref(book or "", int(match[2])))
        if book := find_book(re.sub(r"\(.*\)$", "", line).strip()):
            return _Line("book", line, Ref(book))
    if match := _VERSE.match(line):
        return _Line("verse", line, _ref("", 0, match[1], match[2]), line[match.end() :])
    return _Line("text", line)


def _ref(book: str, chapter: int, verse: str, last: str | None) -> Ref:
    return Ref(book, chapter, int(verse), int(last) if last and int(last) > int(verse) else 0)


def _settle_numbers(lines: list[_Line]) -> None:
    """Turn into text each number or book name that only opens a wrapped line."""
    marked = [index for index, line in enumerate(lines) if line.kind != "text"]
    previous: int | None = None
    for place, index in enumerate(marked):
        line = lines[index]
        ahead = [lines[later] for later in marked[place + 1 : place + 6]]
        if line.kind == "verse":
            numbers = [later.ref.verse if later.kind == "verse" else -1 for later in ahead]
            genuine = previous is None or _is_verse_number(line.ref.verse, previous, numbers)
        elif line.kind == "book":
            genuine = bool(ahead) and (previous is None or _opens_a_book(ahead[0]))
        else:
            genuine = True
        if not genuine:
            lines[index] = _Line("text", line.whole)
        else:
            previous = max(line.ref.verse, line.ref.last) if line.kind in ("verse", "ref") else None


def _opens_a_book(line: _Line) -> bool:
    return line.kind == "book" or (line.ref.chapter <= 1 and line.ref.verse <= 1)


def _is_verse_number(number: int, previous: int, ahead: list[int]) -> bool:
    following = ahead[0] if ahead else -1
    if number == previous + 1 or (number == 1 and not ahead):
        return True
    if following == previous + 1:  # the count goes on without it, unless verses are transposed
        return previous < number <= previous + 3 and number not in ahead
    near = abs(number - previous) <= _LONGEST_GAP
    return following == number + 1 or (near and (number > previous or following > previous))


def _is_numbered(lines: list[_Line], verses: list[Verse]) -> bool:
    steps = sum(b.ref.verse == a.ref.verse + 1 for a, b in pairwise(verses))
    steps += sum(line.kind in ("ref", "chapter") for line in lines)
    return steps * _LINES_PER_VERSE >= sum(bool(line.whole) for line in lines)


def _collect(lines: list[_Line], book: str) -> list[Verse]:
    verses: list[tuple[Ref, list[str]]] = []
    chapter, open_verse = 1, False
    has_chapters = any(line.kind in ("chapter", "ref") for line in lines)
    spaced = 3 * sum(not line.whole for line in lines) > len(lines)
    for index, line in enumerate(lines):
        if line.kind == "text":
            if open_verse and (spaced or not _is_heading(lines, index)):
                verses[-1][1].append(line.whole)
            continue
        book = line.ref.book or book
        if line.kind == "book":
            chapter = 1
        elif line.kind != "verse":
            chapter = line.ref.chapter
        elif open_verse and not has_chapters and line.ref.verse == 1 <= verses[-1][0].verse:
            chapter += 1
        open_verse = line.kind in ("verse", "ref")
        if open_verse:
            verses.append((line.ref._replace(book=book, chapter=chapter), [line.rest]))
    texts = ((ref, " ".join(" ".join(parts).split())) for ref, parts in verses)
    return [Verse(ref, text) for ref, text in texts if text]


def _is_heading(lines: list[_Line], index: int) -> bool:
    """A short, unpunctuated line after an empty one, and before another or a verse."""
    line = lines[index].whole
    after = lines[index + 1] if index + 1 < len(lines) else _Line("text", "")
    apart = not lines[index - 1].whole and (after.kind != "text" or not after.whole)
    return apart and len(line.split()) <= _LONGEST_HEADING and line[-1:] not in '.,;:!?”»"܀'


def _split_paragraphs(verses: list[Verse]) -> Iterator[Verse]:
    """Cut at numbers inside a verse, if they count on to the next verse or for several steps."""
    for (ref, text), after in zip_longest(verses, verses[1:]):
        goal = after.ref.verse if after and after.ref[:2] == ref[:2] else None
        number = max(ref.verse, ref.last) + 1
        cuts = []
        for match in _INNER_NUMBER.finditer(text) if number != goal else ():
            if int(match[1]) == number != goal:
                cuts.append(match)
                number += 1
        if len(cuts) < _INNER_NUMBERS_AS_PROOF and number != goal:
            cuts = []
        start = 0
        for cut in cuts:
            yield Verse(ref, text[start : cut.start()].strip())
            ref, start = Ref(ref.book, ref.chapter, int(cut[1])), cut.end()
        yield Verse(ref, text[start:].strip())
