"""The body of a document: its lines without running heads, page numbers and footnotes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median

import regex

from targman.corpus.pdf.lines import Line, Style
from targman.corpus.pdf.pages import Page

SENTENCE_END = regex.compile(r"""[\p{Terminal_Punctuation}…\u2cf9-\u2cff·][\s\p{Pe}\p{Pf}"']*$""")
_SMALL, _LARGE = 0.93, 1.12  # times the size of the text
_NUMBER = re.compile(r"\d{1,5}")
_PAGE_NUMBER = re.compile(r"\W*(\d{1,4}|[ivxlc]{1,7})(\s*/\s*\d+)?\W*")
_HEAD_SIGNS = re.compile(r"^\d+ [-–—|·•]|[-–—|·•] \d+$")
_NOTE_START = re.compile(r"[\d*†‡§¶+(\[]|\w\b")
_NOTE_SIGN = re.compile(r"[*†‡§]+")


@dataclass
class Body:
    """The lines of a document's text, and how that text is set."""

    style: Style
    pitch: float  # from one baseline to the next, in ems
    lines: list[Line] = field(default_factory=list)
    heads: dict[int, list[str]] = field(default_factory=dict)  # running heads, by page
    unread: list[int] = field(default_factory=list)  # pages

    def is_large(self, line: Line) -> bool:
        """Whether a line is set larger than the text."""
        return line.size >= _LARGE * self.style.size

    def is_styled(self, line: Line) -> bool:
        """Whether no letter of a line is in the type of the text."""
        return not any(
            style.font == self.style.font and _SMALL < style.size / self.style.size < 1 / _SMALL
            for text, style in line.runs
            if any(map(str.isalpha, text))
        )

    def has_space_above(self, at: int) -> bool:
        """Whether more than the usual space parts a line from the one above it."""
        line, last = self.lines[at], self.lines[max(at - 1, 0)]
        return last.page == line.page and line.y - last.y > 1.15 * self.pitch * self.style.size

    def opens_column(self, at: int) -> bool:
        """Whether a line is the first of its page or column."""
        line, last = self.lines[at], self.lines[at - 1]
        return at == 0 or last.page != line.page or last.y >= line.y


def find_body(pages: list[Page]) -> Body:
    """Set aside what stands in the margins and at the foot of each page."""
    readable = [page for page in pages if page]
    style = _text_style(line for page in readable for line in page)
    steps = sorted(
        (below.y - line.y) / style.size
        for page in readable
        for line, below in pairwise(page)
        if line.size == below.size == style.size and line.y < below.y
    )
    body = Body(style, steps[len(steps) // 3] if steps else 1.3)
    body.unread = [number for number, page in enumerate(pages, 1) if page is None]
    for side in (1, 1, -1, -1):  # a head or a foot may have two rows
        _strip_margin(readable, side, body)
        readable = [page for page in readable if page]
    for page in readable:
        _fit_columns(page)
        body.lines += _without_notes(page, body)
    return body


def _fit_columns(page: list[Line]) -> None:
    """Measure the columns again, now that no running head widens them."""
    edges: dict[tuple[float, float], tuple[float, float]] = {}
    for column in {line.column for line in page}:
        for line in page:
            if column[0] <= line.left and line.right <= column[1]:
                left, right = edges.get(column, (line.left, line.right))
                edges[column] = min(left, line.left), max(right, line.right)
    for line in page:
        line.column = edges.get(line.column, line.column)


def _text_style(lines: Iterable[Line]) -> Style:
    """The commonest font at the largest size that is common: notes may outweigh the text."""
    styles: Counter[Style] = Counter()
    for line in lines:
        for text, style in line.runs:
            styles[style] += len(text)
    sizes: Counter[float] = Counter()
    for style, count in styles.items():
        sizes[style.size] += count
    most = max(sizes.values(), default=0)
    size = max((size for size, count in sizes.items() if count >= 0.45 * most), default=1.0)
    fitting = [style for style in styles if style.size == size]
    return max(fitting, key=styles.__getitem__, default=Style("", size))


@dataclass
class _Edge:
    """The top or bottom row of a page."""

    page: list[Line]
    row: list[Line]
    y: float
    gap: float  # to the rest of the page, in lines of text


def _edge(page: list[Line], side: int, body: Body) -> _Edge:
    y = min(side * line.y for line in page)
    limit = y + body.style.size / 2
    inner = min((side * line.y for line in page if side * line.y >= limit), default=y + 999)
    row = [line for line in page if side * line.y < limit]
    return _Edge(page, row, y, (inner - y) / (body.pitch * body.style.size))


def _signs(edge: _Edge) -> set[str | int]:
    """What a row may share with other pages: its words, or a number that counts the pages."""
    text = " ".join(line.text for line in edge.row)
    counters = {int(number) - edge.row[0].page for number in _NUMBER.findall(text)}
    return {re.sub(r"[\W\d]+", " ", text).strip(), *(counters if edge.gap > 1.2 else ())}


def _strip_margin(pages: list[list[Line]], side: int, body: Body) -> None:
    """Remove top rows (`side` 1) or bottom rows (-1) that recur at one height."""
    slots: list[list[_Edge]] = []
    for edge in sorted((_edge(page, side, body) for page in pages), key=lambda edge: edge.y):
        if slots and edge.y - slots[-1][0].y < 0.6 * body.style.size:
            slots[-1].append(edge)
        else:
            slots.append([edge])
    inner = Counter(
        _pattern(line)
        for slot in slots
        for edge in slot
        for line in edge.page[1:-1]
        if side > 0 and len(line.runs) < 4 and side * line.y > edge.y + body.style.size
    )
    text_outside = 0  # pages whose text reaches further out than this slot
    for slot in slots:
        margin = _margin_rows(slot, side, body, is_outermost=text_outside < len(slot))
        # A heading that often stands inside pages is no running head when it opens one.
        margin = [edge for edge in margin if inner[_pattern(edge.row[0])] < max(len(margin), 2)]
        text_outside += len(slot) - len(margin)
        for edge in margin:
            if side == 1:
                body.heads.setdefault(edge.row[0].page, []).extend(line.text for line in edge.row)
            edge.page[:] = [line for line in edge.page if not any(line is o for o in edge.row)]


def _pattern(line: Line) -> tuple[str, Style]:
    return _NUMBER.sub("9", line.text[:30]), line.runs[0][1]


def _margin_rows(slot: list[_Edge], side: int, body: Body, is_outermost: bool) -> list[_Edge]:
    signs = Counter(sign for edge in slot for sign in _signs(edge))
    texts = Counter(edge.row[0].text for edge in slot)
    recurring = [edge for edge in slot if any(signs[sign] > 1 for sign in _signs(edge))]
    recurring = [edge for edge in recurring if edge.gap > 1.2 or body.is_styled(edge.row[0])]
    apart = [edge for edge in slot if edge.gap > 1.5]
    if is_outermost and (len(recurring) >= 0.6 * len(slot) or 3 <= len(apart) >= 0.9 * len(slot)):
        # Where chapters open new pages, their headings recur too.
        return [
            edge
            for edge in slot
            if (texts[edge.row[0].text] > 1 or side < 0 or not _is_heading(edge, body))
            and (edge.gap > 1.2 or all(map(body.is_styled, edge.row)))
            and not (side < 0 and _is_note(edge, body))
        ]
    return [edge for edge in slot if _stands_alone(edge, side, body)]


def _is_heading(edge: _Edge, body: Body) -> bool:
    return any(body.is_large(line) and not _HEAD_SIGNS.search(line.text) for line in edge.row)


def _is_note(edge: _Edge, body: Body) -> bool:
    return (
        edge.gap < 1.2 and edge.row[0].size < _SMALL * body.style.size and len(edge.row[0].text) > 9
    )


def _stands_alone(edge: _Edge, side: int, body: Body) -> bool:
    """Whether a row is a page number, or a running head like another, whatever its height."""
    text = " ".join(line.text for line in edge.row)
    number, last_word = str(edge.row[0].page), text.rpartition(" ")[2]
    if side > 0:
        counts = number in (text.partition(" ")[0], last_word)
        apart = edge.gap > 1.5 and not _is_heading(edge, body)
        width = max(line.right for line in edge.row) - min(line.left for line in edge.row)
        spread = width > 1.2 * len(text) * edge.row[0].size
        return counts and apart and (text == number or spread or bool(_HEAD_SIGNS.search(text)))
    if _PAGE_NUMBER.fullmatch(text):
        return edge.gap > 1.2 or text == number
    return edge.gap > 3 and len(text) < 60 and last_word.isdecimal() and len(edge.page) > 1


def _without_notes(page: list[Line], body: Body) -> list[Line]:
    """A page's lines, less the small ones at the foot of a column and the signs that call them."""
    size = body.style.size
    if not any(line.size > _SMALL * size and not body.is_large(line) for line in page):
        size = min(size, median(line.size for line in page))  # a part set in a smaller type
    floors: dict[tuple[float, float], float] = {}
    for line in page:
        if line.size > _SMALL * size:
            floors[line.column] = max(line.y, floors.get(line.column, line.y))
    feet: dict[tuple[float, float], list[Line]] = defaultdict(list)
    for line in page:
        above = (y for (a, b), y in floors.items() if a < line.right and line.left < b)
        if line.size <= _SMALL * size and all(y < line.y for y in above):
            feet[line.column].append(line)
    notes = [line for foot in feet.values() if _are_notes(foot, size) for line in foot]
    notes += _full_size_notes(page, body)
    signs = {sign[0] for line in notes if (sign := _NOTE_SIGN.match(line.text))}
    dropped = set(map(id, notes))
    kept = [line for line in page if id(line) not in dropped]
    for line in kept if signs else []:
        line.runs = [
            (_NOTE_SIGN.sub(lambda sign: "" if sign[0] in signs else sign[0], text), style)
            for text, style in line.runs
        ]
    return kept


def _are_notes(foot: list[Line], size: float) -> bool:
    """Slightly smaller lines may be a quotation, unless one starts as a note does."""
    return foot[0].size < 0.88 * size or any(_NOTE_START.match(line.text) for line in foot)


def _full_size_notes(page: list[Line], body: Body) -> list[Line]:
    """The end of a page, from a line set apart that repeats the first call in the text above."""
    call = None
    for at, (last, line) in enumerate(pairwise(page), 1):
        for (before, _), (text, style) in pairwise(last.runs):
            if call is None and style.raised and not before[-1].isspace():
                call = text.strip()
        apart = line.y - last.y > 1.15 * body.pitch * body.style.size
        if call and apart and line.runs[0][0].strip(" .") == call and not call.isdecimal():
            return [note for note in page[at:] if note.column == line.column]
    return []
