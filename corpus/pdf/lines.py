"""A column's words as lines of text in reading order, with the type that each part is set in."""

from bisect import bisect_left, insort
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, pairwise
from statistics import median
from typing import NamedTuple

from targman.corpus.pdf.bidi import Brackets, direction, reading_order
from targman.corpus.pdf.columns import Row, find_columns, find_rows
from targman.corpus.pdf.words import SPACE_GAP, Word

INITIAL_SIZE = 1.45  # times the text's size, from which a number or a letter is a drop cap
_SUPERSCRIPTS = dict(zip("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789", strict=True))


class Style(NamedTuple):
    """The type that some text is set in."""

    font: str
    size: float
    raised: bool = False


_style = lru_cache(maxsize=1024)(Style)  # so that a long file shares them


@dataclass(slots=True)
class Line:
    """One line of a column."""

    runs: list[tuple[str, Style]]  # in reading order
    page: int
    y: float
    left: float
    right: float
    size: float  # of its largest letters, drop caps aside
    column: tuple[float, float]  # the left and right edge of its column
    right_to_left: bool = False

    @property
    def text(self) -> str:
        """All that the line says."""
        return "".join(text for text, _ in self.runs)

    def plain(self, start: int = 0, end: int | None = None) -> str:
        """Part of the text, without the raised signs that call notes. Ordinals (1st) stay."""
        parts, offset = [], 0
        for at, (text, style) in enumerate(self.runs):
            part = text[max(start - offset, 0) : None if end is None else max(end - offset, 0)]
            offset += len(text)
            if style.raised:
                before, style_before = self.runs[at - 1] if at else (" ", style)
                if not (text.isalpha() and before[-1:].isdecimal() and not style_before.raised):
                    continue
            parts.append(part)
        return "".join(parts)

    @property
    def indent(self) -> float:
        """Ems left empty before the line."""
        before = self.column[1] - self.right if self.right_to_left else self.left - self.column[0]
        return before / self.size

    @property
    def room(self) -> float:
        """Ems left empty after the line."""
        return (self.column[1] - self.column[0] - self.right + self.left) / self.size - self.indent


def find_lines(
    words: list[Word], page: int, right_to_left: bool | None, brackets: Brackets
) -> list[Line]:
    """The lines of a page in reading order. Without a given direction, most words decide."""
    if right_to_left is None:
        sides = Counter(direction(word.clusters[0]) for word in words)
        right_to_left = sides["R"] > sides["L"]
    _lift_table_numbers(words)
    lines = []
    for column, edges in find_columns(words, right_to_left):
        for main, row in _gather(column, right_to_left):
            if runs := _read(row, main, right_to_left, brackets):
                left, right = min(w.left for w in row), max(w.right for w in row)
                lines.append(Line(runs, page, main.y, left, right, main.size, edges, right_to_left))
    return lines


def _lift_table_numbers(words: list[Word]) -> None:
    """Move numbers that stand halfway down a table's rows to the first line of their text."""
    low = [
        (number, text)
        for number, text in pairwise(words)
        if 0.3 * text.size < number.y - text.y < 12 * text.size
        and number.clusters[-1].isdecimal()
        and number.size < INITIAL_SIZE * text.size
        and text.has_letters
    ]
    if len(low) >= 3:
        for number, text in low:
            number.y = text.y


def _gather(words: list[Word], right_to_left: bool) -> list[tuple[Word, Row]]:
    """Each line's main word and all its words, with superscripts and drop caps taken in."""
    em = median([word.size for word in words if word.has_letters] or [words[0].size])
    initials = [word for word in words if word.size >= INITIAL_SIZE * em and _is_initial(word)]
    apart = {word.order for word in initials}
    rows = find_rows([word for word in words if word.order not in apart])
    lines: dict[float, tuple[Word, Row]] = {}
    heights: list[float] = []

    def place(row: Row) -> None:
        main = max(row, key=lambda word: (word.has_letters, word.size, len(word.clusters)))
        at = bisect_left(heights, main.y)
        for y in sorted(heights[max(at - 1, 0) : at + 1], key=lambda y: abs(y - main.y)):
            host, members = lines[y]
            if -0.4 * host.size < y - main.y < 0.7 * host.size:
                members += row
                return
        lines[main.y] = main, row
        insort(heights, main.y)

    for row in sorted(rows, key=lambda row: -sum((w.right - w.left) * w.size**3 for w in row)):
        place(row)
    for initial in initials:
        reach = slice(*(bisect_left(heights, initial.y + dy) for dy in (-initial.size, em)))
        rows = [lines[y][1] for y in heights[reach]]
        if beside := [row for row in rows if _wraps(row, initial, em, right_to_left)]:
            beside[0].append(initial)
        else:
            place([initial])
    return [lines[y] for y in heights]


def _is_initial(word: Word) -> bool:
    text = "".join(word.clusters)
    return text.isdecimal() or (text.isupper() and sum(map(str.isalpha, text)) == 1)


def _wraps(row: Row, initial: Word, em: float, right_to_left: bool) -> bool:
    """Whether a line starts just after a drop cap."""
    if right_to_left:
        gap = initial.left - max(word.right for word in row)
    else:
        gap = min(word.left for word in row) - initial.right
    return -0.3 * em < gap < 3 * em and min(word.size for word in row) < 1.2 * em


def _read(row: Row, main: Word, right_to_left: bool, brackets: Brackets) -> list[tuple[str, Style]]:
    """A line's words as runs of one style each."""
    clusters: list[str] = []
    styles: list[Style] = []
    last = None
    for word in sorted(row, key=lambda word: word.left + word.right):
        lift = (main.y - word.y) / main.size
        raised = word.size < INITIAL_SIZE * main.size and (
            lift > 0.15 if word.size < 0.9 * main.size else lift > 0.25 and not word.has_letters
        )
        style = _style(word.font, word.size, raised)
        if last and _is_spaced(last, word):
            clusters.append(" ")
            styles.append(style if styles[-1].raised else styles[-1])
        elif last and (last.size, styles[-1].raised) != (word.size, raised):
            clusters.append("")  # keeps two numbers apart
            styles.append(style)
        clusters += word.clusters
        styles += [style] * len(word.clusters)
        last = word
    if not _SUPERSCRIPTS.keys().isdisjoint(clusters):
        for at, cluster in enumerate(clusters):
            if cluster in _SUPERSCRIPTS:
                clusters[at], styles[at] = _SUPERSCRIPTS[cluster], styles[at]._replace(raised=True)
    order = reading_order(clusters, right_to_left)
    brackets.mend(clusters, order)
    runs = [
        ("".join([clusters[at] for at in run]), style)
        for style, run in groupby(order, styles.__getitem__)
    ]
    return [run for run in runs if run[0]] if any(text.strip() for text, _ in runs) else []


def _is_spaced(left: Word, right: Word) -> bool:
    gap = (right.left - left.right) / min(left.size, right.size)
    before, after = (left.left + left.right) / 2, (right.left + right.right) / 2
    if not left.gap or (gap > 0.04 and (left.space_right < after or right.space_left > before)):
        return True
    if left.has_letters and right.has_letters:
        initial = max(left.size, right.size) >= INITIAL_SIZE * min(left.size, right.size)
        return gap >= (1.0 if initial and _is_initial(left) else left.gap)
    numbered = left.clusters[-1].isdecimal() or right.clusters[0].isdecimal()
    restyled = left.size != right.size or (numbered and left.font != right.font)
    return gap >= (SPACE_GAP if restyled else left.gap)
