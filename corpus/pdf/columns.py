"""A page's words, cut into columns and put in reading order.

A gutter is a white channel down the page. Gaps in justified text and the space beside hanging
verse numbers make channels too, so alignment and the order of drawing must bear a gutter out.
"""

import unicodedata
from collections.abc import Iterator
from itertools import accumulate, pairwise
from statistics import median, mode
from typing import NamedTuple

from targman.corpus.pdf.words import Word

_MIN_GUTTER = 0.55  # ems
_MIN_COLUMN = 3.0  # ems
_SURE_ROWS = 6  # this many aligned rows show a gutter whatever the order of drawing
_MAX_EFFORT = 400_000  # words looked at on one page; a dense page takes a tenth of this
_MAX_CHANNELS = 64

Row = list[Word]
Edges = tuple[float, float]  # left and right


class _Part(NamedTuple):
    words: list[Word]
    is_full_width: bool = True


class _Channel(NamedTuple):
    left: float
    right: float
    first: int  # row
    end: int

    def cut(self, row: Row) -> tuple[Row, Row]:
        """A row's words on either side. An unbroken line that ends in the channel stays whole."""
        middle = self.left + self.right
        ends_inside = self.left < row[0].left < self.right or self.left < row[-1].right < self.right
        if ends_inside and all(b.left - a.right < 0.5 * a.size for a, b in pairwise(row)):
            return (row, []) if row[0].left + row[-1].right < middle else ([], row)
        count = sum(word.left + word.right < middle for word in row)
        return row[:count], row[count:]


def find_rows(words: list[Word]) -> list[Row]:
    """Words that share a baseline, from the top; each row from the left."""
    rows: list[Row] = []
    for word in sorted(words, key=lambda word: word.y):
        if rows and word.y - rows[-1][0].y < 0.15 * min(word.size, rows[-1][0].size):
            rows[-1].append(word)
        else:
            rows.append([word])
    return [sorted(row, key=lambda word: word.left + word.right) for row in rows]


def find_columns(words: list[Word], right_to_left: bool) -> Iterator[tuple[list[Word], Edges]]:
    """Blocks of words that read from top to bottom, in reading order, with their columns' edges."""
    waiting: list[tuple[list[Word], Edges | None]] = [(words, None)]
    effort = 0
    while waiting:
        words, edges = waiting.pop()
        if not words:
            continue
        edges = edges or (min(word.left for word in words), max(word.right for word in words))
        rows = find_rows(words)
        em = median(word.size for word in words)
        effort += len(words) + _MAX_CHANNELS * len(rows)
        parts: list[_Part] = []
        for channel in _channels(rows, em) if effort < _MAX_EFFORT else []:
            effort += sum(map(len, rows[channel.first : channel.end]))
            if effort > _MAX_EFFORT or (parts := _split(rows, channel, em, right_to_left)):
                break
        waiting += [(part.words, edges if part.is_full_width else None) for part in parts[::-1]]
        if not parts:
            yield words, edges


def _channels(rows: list[Row], em: float) -> list[_Channel]:
    """White strips that run through several rows with text on both sides, tallest first."""
    low, high = min(row[0].left for row in rows), max(row[-1].right for row in rows)
    width = _MIN_GUTTER * em
    found: list[_Channel] = []
    running: dict[tuple[float, float], int] = {}
    for number, row in enumerate([*rows, []]):
        ends = accumulate((word.right for word in row), max, initial=low)
        edges = zip(ends, [*(word.left for word in row), high], strict=True)
        gaps = [(left, right) for left, right in edges if right - left >= width and row]
        continued = dict.fromkeys(gaps[:_MAX_CHANNELS], number)
        for (left, right), first in running.items():
            for gap_left, gap_right in gaps:
                strip = max(left, gap_left), min(right, gap_right)
                if strip[1] - strip[0] >= width:
                    continued[strip] = min(first, continued.get(strip, first))
            whole = continued.get((left, right)) == first
            if not whole and number - first > 1 and low < left and right < high:
                found.append(_Channel(left, right, first, number))
        running = dict(sorted(continued.items(), key=lambda item: item[1])[:_MAX_CHANNELS])
    found.sort(key=lambda channel: (channel.first - channel.end, channel.left - channel.right))
    return found[:_MAX_CHANNELS]


def _split(rows: list[Row], channel: _Channel, em: float, right_to_left: bool) -> list[_Part]:
    """The parts that a channel makes, in reading order; none if it is no gutter."""
    channel = _lengthened(rows, channel)
    inside = rows[channel.first : channel.end]
    halves = [channel.cut(row) for row in inside]
    if len(inside) < 4 and any(a and b and abs(a[-1].order - b[0].order) == 1 for a, b in halves):
        return []  # a river through a few lines
    left, right = [row for row, _ in halves if row], [row for _, row in halves if row]
    if not (_is_column(left, em) and _is_column(right, em)):
        return []
    if _follows_numbers(right if right_to_left else left, channel, em, right_to_left):
        return []
    crossings = _crossings(_flat(left), _flat(right))
    along_rows = [a.y for a, b in crossings if abs(a.y - b.y) < em / 2]
    by_column = not any(rows[0][0].y + em / 2 < y < rows[-1][0].y - em / 2 for y in along_rows)
    fewer, more = sorted((len(left), len(right)))
    aligned = max(
        _aligned([r[0].left for r in right], em), _aligned([r[-1].right for r in left], em)
    )
    if more < 4 or not _are_unlike(left, right):
        sure = aligned >= _SURE_ROWS and fewer >= max(_SURE_ROWS, more / 4)
        side_by_side = max(left[0][0].y, right[0][0].y) < min(left[-1][0].y, right[-1][0].y) + em
        likely = by_column and side_by_side
        if by_column and (sure or likely) and (parts := _stacked(rows, em)):
            return parts
        # In a tall block, a running head and a foot may each add a crossing.
        likely &= (
            len(crossings) <= 3 if more >= _SURE_ROWS else len(crossings) == 1 > len(along_rows)
        )
        if not (sure or likely):
            return []
    sides = [_flat(left), _flat(right)]
    if right_to_left:
        # A word processor may run the columns of right-to-left text from the left.
        first, second = (median(word.order for word in side) for side in sides)
        if not by_column or second < first:
            sides.reverse()
    above, below = _Part(_flat(rows[: channel.first])), _Part(_flat(rows[channel.end :]))
    return [above, *(_Part(side, is_full_width=False) for side in sides), below]


def _crossings(left: list[Word], right: list[Word]) -> list[tuple[Word, Word]]:
    """Words drawn one after the other on opposite sides. Numbers are often drawn apart."""
    on_left = {word.order for word in left}
    drawn = sorted((word for word in left + right if word.has_letters), key=lambda w: w.order)
    return [(a, b) for a, b in pairwise(drawn) if (a.order in on_left) != (b.order in on_left)]


def _are_unlike(left: list[Row], right: list[Row]) -> bool:
    """Whether one side is in another script, or is notes in a small type."""
    sides = [[word for word in _flat(side) if word.has_letters] for side in (left, right)]
    if any(side[-1].y - side[0].y < 0.8 * side[0].size for side in sides):
        return False
    small, large = sorted(median(word.size for word in side) for side in sides)
    scripts = [mode(_script(word) for word in side[:: len(side) // 20 + 1]) for side in sides]
    return (small < 0.85 * large and min(map(len, sides)) > 2) or scripts[0] != scripts[1]


def _script(word: Word) -> str:
    letter = next(filter(str.isalpha, "".join(word.clusters)))
    return unicodedata.name(letter, "").partition(" ")[0]


def _lengthened(rows: list[Row], channel: _Channel) -> _Channel:
    """A channel, carried on past overfull lines that reach into it from one side."""

    def is_open(row: Row) -> bool:
        left, right = channel.cut(row)
        if not any(word.left < channel.right and channel.left < word.right for word in row):
            return True
        if left and right:
            return abs(left[-1].order - right[0].order) > len(row) + 5
        return (row[0].left < channel.left) != (channel.right < row[-1].right)

    first, end = channel.first, channel.end
    while end - first >= _SURE_ROWS and first > 0 and is_open(rows[first - 1]):
        first -= 1
    while end - first >= _SURE_ROWS and end < len(rows) and is_open(rows[end]):
        end += 1
    return channel._replace(first=first, end=end)


def _flat(rows: list[Row]) -> list[Word]:
    return [word for row in rows for word in row]


def _is_column(rows: list[Row], em: float) -> bool:
    words = _flat(rows)
    sizes = [word.size for word in words if word.has_letters]
    if not sizes or len(sizes) < len(words) / 5:
        return False
    width = max(word.right for word in words) - min(word.left for word in words)
    return width >= _MIN_COLUMN * median(sizes) or (len(rows) == 1 and max(sizes) >= em)


def _follows_numbers(rows: list[Row], channel: _Channel, em: float, right_to_left: bool) -> bool:
    """Whether the words just before a channel are verse numbers, hanging beside their text."""
    near = hanging = 0
    for row in rows:
        word = row[0] if right_to_left else row[-1]
        if max(word.left - channel.right, channel.left - word.right) < em:
            near += 1
            text = [other for other in row if other.has_letters]
            room = min((max(w.left - word.right, word.left - w.right) for w in text), default=em)
            hanging += room > _MIN_GUTTER * em
    return hanging > 0.6 * near


def _aligned(edges: list[float], em: float) -> int:
    """The most edges that stand one above another."""
    edges.sort()
    best = start = 0
    for end, edge in enumerate(edges):
        while edge - edges[start] > 0.12 * em:
            start += 1
        best = max(best, end - start + 1)
    return best


def _stacked(rows: list[Row], em: float) -> list[_Part]:
    """A cut across the page, at a wide gap where one part is drawn wholly before the other.

    This sets apart a title that stands over the columns without crossing their gutter.
    """
    orders = [[word.order for word in row if word.has_letters] for row in rows]
    firsts = [min(order, default=1 << 30) for order in orders]
    lasts = [max(order, default=-1) for order in orders]
    above = list(zip(accumulate(firsts, min), accumulate(lasts, max), strict=True))
    below = list(zip(accumulate(firsts[::-1], min), accumulate(lasts[::-1], max), strict=True))
    for cut in range(1, len(rows)):
        (top_first, top_last), (low_first, low_last) = above[cut - 1], below[len(rows) - 1 - cut]
        top = min(word.y - word.size for word in _flat(rows[cut : cut + 3]))  # of a drop cap too
        wide = top - rows[cut - 1][0].y > 0.5 * em
        apart = top_last < low_first or low_last < top_first
        if wide and apart and min(top_last, low_last) >= 0:
            return [_Part(_flat(rows[:cut])), _Part(_flat(rows[cut:]))]
    return []
