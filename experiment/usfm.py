"""Translating a USFM book in place: the text changes and the markers stay.

A stretch of text between two paragraph or verse markers is translated whole, and the character
markers and notes inside it follow their words by the alignment.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from targman.errors import UserError
from targman.experiment.translation import Sentence
from targman.text.sentences import length

MAX_INSERTS = 500

_MARKER = re.compile(r"\\(\+?)([a-z]*)\d*(-[se])?(\*|[ \n]?)", re.IGNORECASE)
_NUMBER = re.compile(r"\s*[^\s\\]*[ ]?")
_NOT_A_MARKER = re.compile(r"[^\\]*")
_NOTES = {"f", "fe", "ef"}
# Whole up to their closing marker, and whole up to the next marker.
_KEPT_SPANS = {"x", "ex", "fig", "va", "vp", "ca", "rq", "ior", "cat", "fv", "fm"}
_KEPT_LINES = {"id", "ide", "usfm", "sts", "rem", "c", "cp", "r", "mr", "sr", "fr", "xt", "periph"}
_CHARACTER_STYLES = {
    *("add", "addpn", "bd", "bdit", "bk", "dc", "em", "iqt", "it", "jmp", "k", "lik", "liv"),
    *("litl", "nd", "ndx", "no", "ord", "pn", "png", "pro", "qac", "qs", "qt", "rb", "sc", "sig"),
    *("sls", "sup", "tl", "wa", "wg", "wh", "wj"),
}
# These describe single words of the source, and would be wrong on any other word.
_DROPPED = {"w", "zaln"}


class Insert(NamedTuple):
    """Markup inside a stretch of text."""

    letters: int  # how many come before it
    parts: "list[str | Stretch]"
    nesting: int  # 1 opens a style, -1 closes one, and 0 stands alone


@dataclass
class Stretch:
    """Text to translate as one line."""

    texts: list[str] = field(default_factory=list)
    inserts: list[Insert] = field(default_factory=list)
    letters: int = 0
    tail: str = ""  # the white space after it

    def add(self, text: str) -> None:
        """Append text."""
        if text:
            self.texts.append(text)
            self.letters += _letters(text)
            self.tail = (self.tail if text.isspace() else "") + text[len(text.rstrip()) :]

    def insert(self, parts: "list[str | Stretch]", nesting: int = 0) -> None:
        """Append markup."""
        self.inserts.append(Insert(self.letters, parts, nesting))
        self.tail = ""

    @property
    def text(self) -> str:
        """The line to translate. `~` and `//` are USFM's hard space and optional break."""
        return " ".join("".join(self.texts).replace("~", " ").replace("//", " ").split())


Parts = list[str | Stretch]


def _letters(text: str) -> int:
    return length("".join(text.split()))


def translate_usfm(
    text: str,
    name: str | Path,
    translate: Callable[[Sequence[str]], Sequence[str]],
    align: Callable[[Sequence[str]], Sequence[Sentence]],
) -> str:
    """The book with its text translated. `align` serves the stretches with markup inside."""
    parts = _parse(text, 0, len(text), name)
    if any(len(stretch.inserts) > MAX_INSERTS for stretch in _stretches(parts)):
        raise UserError(f"{name}: over {MAX_INSERTS} markers in one paragraph; split it with \\p")
    plain, marked = ([s.text for s in _stretches(parts) if bool(s.inserts) == m] for m in (0, 1))
    texts = dict(zip(plain, translate(plain), strict=True))
    aligned = dict(zip(marked, align(marked), strict=True))

    def render(parts: Parts) -> str:
        written = []
        for part in parts:
            if isinstance(part, str):
                written.append(part)
            elif part.inserts:
                written += [*woven(part, aligned[part.text], render), part.tail]
            else:
                written += [_escaped(texts[part.text]), part.tail]
        return "".join(written)

    return render(parts)


def _parse(text: str, position: int, end: int, name: str | Path, in_note: bool = False) -> Parts:
    stretch = Stretch()
    parts: Parts = [stretch]

    def closing(marker: re.Match[str], wanted: str) -> int:
        found = text.find(wanted, marker.end(), end)
        if found < 0:
            line = text.count("\n", 0, marker.start()) + 1
            raise UserError(f"{name}, line {line}: {marker[0].strip()} lacks its {wanted}; add it")
        return found

    while marker := _MARKER.search(text, position, end):
        tag, closes, before = marker[2].lower(), marker[4] == "*", text[position : marker.start()]
        # A character style's attributes stand after a bar, just before its closing marker.
        words, bar, attributes = before.partition("|") if closes else (before, "", "")
        stretch.add(words)
        position = marker.end()
        if not closes and (marker[3] or text.startswith("\\*", position)):
            position = closing(marker, "\\*") + 2  # a milestone
        elif not closes and tag in _KEPT_SPANS | _NOTES:
            closer = f"\\{marker[1]}{marker[2]}*"
            stop = closing(marker, closer)
            position = stop + len(closer)
            if tag in _NOTES and not in_note:
                caller = _skip(_NUMBER, text, marker.end(), stop)
                note = _parse(text, caller, stop, name, in_note=True)
                stretch.insert([text[marker.start() : caller], *note, closer])
                continue
        elif not closes and tag not in _CHARACTER_STYLES | _DROPPED:
            if tag == "v" or tag in _KEPT_LINES:
                position = _skip(_NUMBER if tag == "v" else _NOT_A_MARKER, text, position, end)
            stretch = Stretch()
            parts += [text[marker.start() : position], stretch]
            continue
        if tag not in _DROPPED:
            nesting = -1 if closes else int(position == marker.end())
            stretch.insert([bar + attributes + text[marker.start() : position]], nesting)
    stretch.add(text[position:end])
    return parts


def _skip(pattern: re.Pattern[str], text: str, position: int, end: int) -> int:
    match = pattern.match(text, position, end)
    return match.end() if match else position


def _stretches(parts: Parts) -> Iterator[Stretch]:
    for part in parts:
        if isinstance(part, Stretch):
            yield part
            for insert in part.inserts:
                yield from _stretches(insert.parts)


def _escaped(text: str) -> str:
    """No translation may open a marker."""
    return text.replace("\\", "/")


def woven(
    stretch: Stretch,
    sentence: Sentence,
    render: Callable[[Parts], str],
    escape: Callable[[str], str] = _escaped,
) -> Iterator[str]:
    """The translated words with the markup between them, in its order, so that it still nests."""
    words = list(map(escape, sentence.words))
    done = 0
    for insert, place in zip(stretch.inserts, _places(stretch, sentence), strict=True):
        yield from words[done:place]
        done = place
        if insert.nesting > 0 and place < len(words) and words[place].startswith(" "):
            words[place] = words[place][1:]
            yield " "
        yield render(insert.parts)
    yield from words[done:]


def _places(stretch: Stretch, sentence: Sentence) -> Iterator[int]:
    """For each insert, how many translated words come before it. The numbers never fall."""
    ends = list(accumulate(map(_letters, sentence.source_words), initial=0))
    scale = ends[-1] / max(stretch.letters, 1)  # not 1 if the source was normalised or romanised
    cuts = [bisect_left(ends, round(insert.letters * scale)) for insert in stretch.inserts]
    closers, opened = {}, []
    for index, insert in enumerate(stretch.inserts):
        if insert.nesting > 0:
            opened.append(index)
        elif insert.nesting < 0 and opened:
            closers[opened.pop()] = index
    planned: dict[int, int] = {}
    place = 0
    for index, cut in enumerate(cuts):
        if index in closers and (
            span := _matching_span(sentence, cut, cuts[closers[index]], place)
        ):
            planned[index], planned[closers[index]] = span
        place = max(place, planned[index] if index in planned else _matching_place(sentence, cut))
        yield place


def _matching_span(sentence: Sentence, start: int, end: int, first: int) -> tuple[int, int] | None:
    """The translated words, from `first` on, that are best linked to source words start..end."""
    gains = [0.0] * len(sentence.words)
    for source, target in sentence.links:
        gains[target] += 1 if start <= source < end else -1
    # A style that reaches an end of the line also takes the unlinked words there.
    sums = list(accumulate(gains, initial=0.0))
    sums[0] -= 0.5 * (start == 0)
    sums[-1] += 0.5 * (end == len(sentence.source_words))
    best, span, low = 0.5, None, first
    for high in range(first + 1, len(sums)):
        low = high - 1 if sums[high - 1] <= sums[low] else low
        if sums[high] - sums[low] > best:
            best, span = sums[high] - sums[low], (low, high)
    return span


def _matching_place(sentence: Sentence, cut: int) -> int:
    """The gap between translated words that the fewest links cross, for a gap in the source."""
    size, source_size = len(sentence.words), len(sentence.source_words)
    if cut in (0, source_size):
        return size if cut else 0
    changes = [0] * size
    for source, target in sentence.links:
        changes[target] += 1 if source >= cut else -1
    crossings = list(accumulate(changes, initial=0))
    return min(
        range(size + 1), key=lambda gap: (crossings[gap], abs(gap - cut * size / source_size))
    )
