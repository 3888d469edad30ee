"""Which numbers start verses.

Every number is a candidate. The anchors are the chain of candidates that counts up best. A first
chain shows how this document sets its verse numbers, and a second one favours numbers set so.
"""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

from targman.corpus.books import find_book
from targman.corpus.pdf import ocr
from targman.corpus.pdf.body import Body
from targman.corpus.pdf.lines import Line, Style

_NUMBER = re.compile(
    r"(?<!\d)(?P<open>[(\[{\u06dd﴿﴾])?(?:(?P<chapter>\d{1,3})(?P<colon>[:.,]))?(?P<verse>\d{1,3})"
    r"(?:[-–](?P<last>\d{1,3}))?(?![:.,]?\d)(?P<close>(?(open)[)\]}﴿﴾]?|[.):]?))"
)
_DROP_CAP = 1.3  # times the size of the text

# Scores of a chain: for each anchor, and for the step to it.
_ANCHOR = 3.0
_NEXT = 3.0
_SKIP, _EACH_SKIPPED, _MOST_SKIPPED = -2.0, -0.3, 12
_RESTART = -4.0  # verse 1 with no heading before it
_JUMP = -8.0


class Look(NamedTuple):
    """How a number is set."""

    style: Style
    form: str  # such as `9`, `9:9` or `(9)`
    place: str  # line, word or glued
    before: str  # the punctuation before it
    after: str  # the Unicode category of what follows


@dataclass(slots=True)
class Anchor:
    """A number, at `start:end` of a line's text."""

    line: int
    start: int
    end: int
    chapter: int  # 0 unless the number gives it
    verse: int
    last: int  # the end of a bridge, or the verse itself
    look: Look
    book: str | None = None


def drop_cap(line: Line, body: Body) -> tuple[int, int] | None:
    """The large chapter number that starts a line of text, and where it ends."""
    text, style = line.runs[0]
    stands_out = style.size >= _DROP_CAP * body.style.size and not body.is_large(line)
    is_number = text.strip().isdecimal() and len(text) < 6
    return (int(text), len(text)) if stands_out and is_number else None


def find_anchors(body: Body, breaks: Collection[int], skipped: Collection[int]) -> list[Anchor]:
    """The verse numbers. A chapter may start at the `breaks` lines; `skipped` lines are no text."""
    candidates = list(_candidates(body, skipped))
    _mend_reversed(candidates)
    _mend_lost_tens([n for n in candidates if n.look.style.font == ocr.FONT], body)
    full = [number for number in candidates if number.chapter]
    _take_book_names(full, body)
    marks = sorted(breaks)
    chain = _best_chain(candidates, _first_rewards(candidates, body), marks)
    if not chain:
        return []
    trusted = _trusted_looks(candidates, chain)
    chain = _best_chain(candidates, _rewards(candidates, chain, trusted), marks)
    chain = _with_transposed(candidates, chain, trusted, body)
    anchors = [candidates[at] for at in chain]
    counting = sum(b.verse == a.last + 1 or b.chapter > 0 for a, b in pairwise(anchors))
    return anchors if 2 * counting >= len(anchors) - 1 else []


def _candidates(body: Body, skipped: Collection[int]) -> Iterator[Anchor]:
    looks: dict[Look, Look] = {}
    before = "."
    for at, line in enumerate(body.lines):
        text = line.text
        if at not in skipped and _NUMBER.search(text):
            cap = drop_cap(line, body)
            margin = cap[1] if cap else 0
            for match, style in _numbers(line):
                start, end = match.span()
                chapter, verse = int(match["chapter"] or 0), int(match["verse"])
                if start < margin or not (verse or chapter or style.font == ocr.FONT):
                    continue
                head = text[max(margin, start - 60) : start]
                sign = (head.rstrip() or before)[-1]
                numerals = f"9{match['colon']}9" if chapter else "9"
                look = Look(
                    style,
                    f"{match['open'] or ''}{numerals}{match['close']}",
                    _place(head),
                    sign if unicodedata.category(sign)[0] == "P" else "",
                    unicodedata.category((text[end : end + 9].lstrip() or "A")[0]),
                )
                first, last = sorted((verse, int(match["last"] or verse)))
                if last - first <= _MOST_SKIPPED:
                    look = looks.setdefault(look, look)
                    yield Anchor(at, start, end, chapter, first, last, look)
        before = "." if at in skipped else text.rstrip() or before


def _numbers(line: Line) -> Iterator[tuple[re.Match[str], Style]]:
    """The numbers in a line. A change of size or height ends one."""
    text, start = line.text, 0
    styles = [style for run, style in line.runs for _ in run]
    for _, group in groupby(line.runs, lambda run: run[1][1:]):
        end = start + sum(len(run) for run, _ in group)
        apart = f"{' ' * start}{text[start:end]}" if text[start - 1 : start].isdecimal() else text
        for match in _NUMBER.finditer(apart, start, end):
            yield match, styles[match.start("verse")]
        start = end


def _place(before: str) -> str:
    if not before.strip(" ¶"):
        return "line"
    return "word" if unicodedata.category(before[-1]) in ("Zs", "Pd", "Ps", "Pi") else "glued"


def _take_book_names(full: list[Anchor], body: Body) -> None:
    """Where most lines start like `Gen 1:1`, the name is part of the anchor."""
    books = [find_book(body.lines[n.line].text[: n.start]) if n.start < 40 else None for n in full]
    if 2 * sum(map(bool, books)) > len(full):
        for number, book in zip(full, books, strict=True):
            if book:
                number.book, number.start = book, 0
                number.look = number.look._replace(place="line")


def _mend_reversed(candidates: list[Anchor]) -> None:
    """Right-to-left books may set the chapter on the right of the colon."""
    pairs = list(pairwise(number for number in candidates if number.chapter))
    forward = sum(a.chapter == b.chapter and a.last + 1 == b.verse for a, b in pairs)
    backward = sum(a.chapter + 1 == b.chapter and a.verse == b.verse for a, b in pairs)
    if backward > max(2 * forward, 3) and len(pairs) > len(candidates) / 2:
        for number in candidates:
            if number.chapter:
                number.chapter, number.verse, number.last = number.verse, *[number.chapter] * 2


def _mend_lost_tens(scanned: list[Anchor], body: Body) -> None:
    """OCR of right-to-left text often drops a number's first digit: 8, 9, 0, 1 is 8 to 11."""
    for last, number in pairwise(n for n in scanned if n.look.place == "line" and not n.chapter):
        step = (number.verse - last.verse) % 10
        if number.verse < 10 <= last.verse + step and step in (1, 2):
            above = range(last.line + 1, number.line + 1)
            if number.verse != 1 or not any(map(body.has_space_above, above)):
                number.verse = number.last = last.verse + step


def _best_chain(candidates: list[Anchor], rewards: list[float], marks: list[int]) -> list[int]:
    """The indexes of the candidates with the highest score in all, by dynamic programming."""
    nothing = (-math.inf, -1)
    best = at_mark = (0.0, -1)  # a chain's score and its last candidate
    by_verse: dict[tuple[int | None, int], tuple[float, int]] = {}  # None: in any chapter
    links: list[int] = []
    passed = 0
    for at, (number, reward) in enumerate(zip(candidates, rewards, strict=True)):
        while passed < len(marks) and marks[passed] <= number.line:
            at_mark, passed = best, passed + 1
        jump = _RESTART if number.verse <= 1 else _JUMP
        if number.chapter:
            jump = 0.0 if number.verse <= 1 else -2.0 if number.look.place == "line" else -5.0
        opening = 1.0 if number.verse <= 1 else 0.0 if number.verse == 2 else _RESTART
        options = [(best[0] + jump, best[1]), (at_mark[0] + opening, at_mark[1])]
        for skipped in range(min(_MOST_SKIPPED, number.verse)):
            step = _SKIP + _EACH_SKIPPED * skipped if skipped else _NEXT
            for chapter in (number.chapter, 0) if number.chapter else (None,):
                score, last = by_verse.get((chapter, number.verse - 1 - skipped), nothing)
                options.append((score + step, last))
        score, link = max(options)
        links.append(link)
        chain = score + reward, at
        for key in (number.chapter, number.last), (None, number.last):
            by_verse[key] = max(chain, by_verse.get(key, nothing))
        if chain[0] > best[0]:
            best = chain
    path, at = [], best[1]
    while at >= 0:
        path.append(at)
        at = links[at]
    return path[::-1]


def _first_rewards(candidates: list[Anchor], body: Body) -> list[float]:
    """Before anything is learnt: doubt bare or plain numbers where full or styled ones count up."""

    def count_up(numbers: list[Anchor]) -> bool:
        return sum(a.last + 1 == b.verse for a, b in pairwise(numbers)) > len(candidates) / 5

    free = [number for number in candidates if number.look.place != "glued"]
    full = count_up([number for number in free if number.chapter])
    styled = count_up([number for number in free if number.look.style != body.style])
    return [
        _ANCHOR
        - 4 * (number.look.place == "glued")
        - 8 * (full and not number.chapter)
        - 4 * (styled and number.look.style == body.style)
        for number in candidates
    ]


def _trusted_looks(candidates: list[Anchor], chain: list[int]) -> set[tuple[object, ...]]:
    """The styles, forms and places in which nearly every number is an anchor."""
    seen = Counter(number.look[:3] for number in candidates)
    chosen = Counter(candidates[at].look[:3] for at in chain)
    return {look for look, count in chosen.items() if count >= max(5, 0.9 * seen[look])}


def _rewards(
    candidates: list[Anchor], chain: list[int], trusted: set[tuple[object, ...]]
) -> list[float]:
    """What each candidate is worth, by how many other anchors share each trait of its look."""
    counts = [
        Counter(values) for values in zip(*(candidates[at].look for at in chain), strict=True)
    ]
    usual = [max(count.values()) for count in counts]
    floors = (-12.0, -12.0, -12.0, -1.5, -1.5)  # its neighbours only break ties
    chosen = set(chain)
    rewards = []
    for at, number in enumerate(candidates):
        reward = _ANCHOR + 2 * (number.look[:3] in trusted)
        for value, count, most, floor in zip(number.look, counts, usual, floors, strict=True):
            others = count[value] - (at in chosen)
            share = (others + 0.05) / (most - 0.95) if most > 1 else 1.0
            # A way of setting that many anchors share is as good as the commonest.
            reward += max(min(math.log(share), 0.0), -1.5 if others >= 5 else floor)
        if number.chapter and number.verse == 1:  # a book may give the chapter there alone
            reward = max(reward, 0.0) if number.look.place == "line" else reward
        rewards.append(reward)
    return rewards


def _with_transposed(
    candidates: list[Anchor], chain: list[int], trusted: set[tuple[object, ...]], body: Body
) -> list[int]:
    """Add numbers that are plainly verse numbers and fill a nearby gap, out of their order."""
    extra = []
    for step, (at, following) in enumerate(pairwise([*chain, len(candidates)])):
        near = [candidates[other] for other in chain[max(step - 6, 0) : step + 7]]
        for other in range(at + 1, following):
            number = candidates[other]
            style, _, place = look = number.look[:3]
            distinct = style.size != body.style.size or number.chapter or place == "line"
            taken = any(anchor.verse <= number.verse <= anchor.last for anchor in near)
            close = abs(number.verse - candidates[at].verse) <= 4
            if look in trusted and distinct and close and not taken:
                extra.append(other)
    return sorted(chain + extra)
