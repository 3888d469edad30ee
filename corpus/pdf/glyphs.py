"""The glyphs that a page draws, in drawing order, with `/ActualText` in place of what it covers."""

import math
from collections import defaultdict
from copy import copy
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pdfminer.pdfpage import PDFPage
from pdfminer.pdftypes import PDFObjRef, PDFStream, dict_value, list_value, resolve1
from pdfminer.psparser import LIT
from pdfminer.utils import MATRIX_IDENTITY, Matrix, apply_matrix_rect, decode_text, mult_matrix

from targman.corpus.pdf.document import MAX_STREAM_BYTES, LimitError
from targman.corpus.pdf.fonts import Font, plain_text
from targman.corpus.pdf.operators import operators

MAX_PAGE_GLYPHS = 200_000
MAX_FORM_DEPTH = 32
_CACHED_FONTS = 256
_FORM_COST = 1024  # bytes charged for drawing a form, however short it is


class Glyph(NamedTuple):
    """Text on a baseline. Lengths are in points, and `y` grows down the page."""

    text: str
    left: float
    right: float
    y: float
    size: float
    font: str  # with its colour


@dataclass
class Drawing:
    """What one page shows."""

    glyphs: list[Glyph]
    picture_share: float  # of the page's area
    curves: int  # text that was turned into outlines has thousands


@dataclass
class _State:
    """The part of the graphics state that places text."""

    matrix: Matrix
    font: Font | None = None
    size: float = 0.0
    char_space: float = 0.0
    word_space: float = 0.0
    stretch: float = 100.0
    leading: float = 0.0
    rise: float = 0.0
    ink: str = ""  # the colour, unless it is black
    clip: tuple[float, ...] = (-math.inf, -math.inf, math.inf, math.inf)
    mode: float = 0.0  # 2 also strokes the outline, for a false bold


_SETTERS = {
    b"Tc": "char_space",
    b"Tw": "word_space",
    b"Tz": "stretch",
    b"TL": "leading",
    b"Ts": "rise",
    b"Tr": "mode",
}


def draw(page: PDFPage, fonts: dict[int, Font]) -> Drawing:
    """Run a page's content. `fonts` keeps fonts from one page to the next.

    Only the prevailing direction of text is kept, turned upright: that leaves out watermarks and
    notes up the margin. So is only what lies inside the page's visible area.
    """
    if len(fonts) > _CACHED_FONTS:
        fonts.clear()
    painter = _Painter(fonts, _State(MATRIX_IDENTITY))
    streams = [painter.unpack(resolve1(stream)) for stream in page.contents]
    painter.run(b"\n".join(streams), dict_value(page.resources), 0)
    x0, y0, x1, y1 = page.cropbox
    glyphs: list[Glyph] = []
    if painter.glyphs:
        angle = max(painter.glyphs, key=lambda angle: len(painter.glyphs[angle]))
        corners = [_upright(x, y, angle) for x in (x0, x1) for y in (y0, y1)]
        (left, *_, right), (top, *_, bottom) = map(sorted, zip(*corners, strict=True))
        glyphs = [
            glyph
            for glyph in painter.glyphs[angle]
            if left <= glyph.right and glyph.left <= right and top <= glyph.y <= bottom
        ]
    area = abs((x1 - x0) * (y1 - y0)) or 1.0
    return Drawing(glyphs, painter.picture_area / area, painter.curves)


def _upright(x: float, y: float, quarter_turns: int) -> tuple[float, float]:
    return ((x, -y), (y, x), (-x, y), (-y, -x))[quarter_turns]


@dataclass
class _Painter:
    fonts: dict[int, Font]
    state: _State
    glyphs: dict[int, list[Glyph]] = field(default_factory=lambda: defaultdict(list))
    picture_area: float = 0.0
    curves: int = 0
    line: Matrix = MATRIX_IDENTITY
    advance: float = 0.0  # along the line, in text space
    angle: int = 0  # of the last text, in quarter turns
    bytes_run: int = 0
    glyphs_shown: int = 0

    def unpack(self, stream: PDFStream) -> bytes:
        data = stream.get_data()
        self.bytes_run += len(data) + _FORM_COST
        if self.bytes_run > MAX_STREAM_BYTES:
            raise LimitError(f"its content is past the limit of {MAX_STREAM_BYTES >> 20} MiB")
        return data

    def run(self, data: bytes, resources: dict[str, Any], depth: int) -> None:
        saved: list[_State] = []
        spans: list[tuple[str | None, int, int]] = []
        fonts: dict[str, Font] = {}
        path: list[list[float]] = []  # the operands of its first parts
        for operator, operands in operators(data):
            if operator == b"Tj":
                self.show(operands)
            elif operator == b"Td":
                self.move(*operands)
            elif operator == b"TJ":
                self.show(operands[-1])
            elif operator in (b"Tm", b"BT"):
                self.line, self.advance = _matrix(operands or MATRIX_IDENTITY), 0.0
            elif operator == b"Tf":
                name, self.state.size = operands
                if name not in fonts:
                    fonts[name] = self.font(dict_value(resources.get("Font")).get(name))
                self.state.font = fonts[name]
            elif operator in (b"BDC", b"BMC"):
                text = _actual_text(operands[-1], resources) if operator == b"BDC" else None
                spans.append((text, self.angle, len(self.glyphs[self.angle])))
            elif operator == b"EMC" and spans:
                self.replace(*spans.pop())
            elif operator == b"q" and len(saved) < MAX_PAGE_GLYPHS:
                saved.append(copy(self.state))
            elif operator == b"Q" and saved:
                self.state = saved.pop()
            elif operator == b"cm":
                self.state.matrix = mult_matrix(_matrix(operands), self.state.matrix)
            elif operator == b"c":
                self.curves += 1
            elif operator in (b"re", b"m"):
                path = [*path[:1], operands]
            elif operator in (b"W", b"W*") and len(path) == 1 and len(path[0]) == 4:
                self.clip(*path[0])
            elif operator in (b"n", b"f", b"f*", b"F", b"S", b"s", b"B", b"B*", b"b", b"b*"):
                path = []
            elif operator in _SETTERS:
                setattr(self.state, _SETTERS[operator], operands[-1])
            elif operator in (b"g", b"rg", b"k", b"sc", b"scn"):
                self.state.ink = _ink(operands)
            elif operator == b"TD":
                self.state.leading = -operands[1]
                self.move(*operands)
            elif operator in (b"T*", b"'", b'"'):
                if operator == b'"':
                    self.state.word_space, self.state.char_space = operands[:2]
                self.move(0.0, -self.state.leading)
                self.show(operands[-1:])
            elif operator == b"Do":
                self.place(dict_value(resources.get("XObject")).get(operands[-1]), resources, depth)
            elif operator == b"ID":
                self.picture()

    def font(self, reference: Any) -> Font:
        if not isinstance(reference, PDFObjRef):
            return Font(dict_value(reference))
        if reference.objid not in self.fonts:
            self.fonts[reference.objid] = Font(dict_value(reference))
        return self.fonts[reference.objid]

    def clip(self, x: float, y: float, width: float, height: float) -> None:
        """Browsers draw a line on both pages at a page break, and clip it off one."""
        matrix, old = self.state.matrix, self.state.clip
        box = apply_matrix_rect(matrix, (x, y, x + width, y + height))
        self.state.clip = (*map(max, old[:2], box[:2]), *map(min, old[2:], box[2:]))

    def move(self, x: float, y: float) -> None:
        a, b, c, d, e, f = self.line
        self.line, self.advance = (a, b, c, d, e + x * a + y * c, f + x * b + y * d), 0.0

    def show(self, items: list[Any]) -> None:
        state, font = self.state, self.state.font
        if font is None or not items:
            return
        a, b, c, d, e, f = mult_matrix(self.line, state.matrix)
        turns = math.atan2(b, a) / (math.pi / 2)
        angle = round(turns) % 4
        scale, slope = _upright(a, b, angle)
        x, y = _upright(e + c * state.rise, f + d * state.rise, angle)
        size = round(abs(_upright(c, d, angle)[1] * state.size), 2)
        visible = abs(turns - round(turns)) < 0.05 and 1 <= size < 1000
        low, height, high = (
            (state.clip[0], e, state.clip[2]) if angle % 2 else (state.clip[1], f, state.clip[3])
        )
        glyphs = self.glyphs[angle] if visible and low - 0.5 <= height <= high + 0.5 else []
        face = f"{font.name}{' bold' * (state.mode == 2)}{state.ink}"
        stretch = state.stretch / 100
        em, at = state.size * stretch, self.advance
        for item in items:
            if isinstance(item, float):
                at -= item * em / 1000
                continue
            self.glyphs_shown += len(item) if font.single_byte else len(item) // 2
            if self.glyphs_shown > MAX_PAGE_GLYPHS:
                raise LimitError(f"it has more than the limit of {MAX_PAGE_GLYPHS:,} glyphs")
            for code in font.codes(item):
                text, width = font[code]
                left = x + at * scale
                right = left + width * em * scale
                glyphs.append(Glyph(text, left, right, y + at * slope, size, face))
                at += width * em + state.char_space * stretch
                if code == 32 and font.single_byte:
                    at += state.word_space * stretch
        self.advance, self.angle = at, angle

    def replace(self, text: str | None, angle: int, start: int) -> None:
        """Put a span's text in place of its glyphs, where those that have a width stand."""
        glyphs = self.glyphs[angle]
        if text is None or len(glyphs) <= start:
            return
        widest = max(glyphs[start:], key=lambda glyph: glyph.right - glyph.left)
        solid = [
            glyph
            for glyph in glyphs[start:]
            if glyph.right > glyph.left and abs(glyph.y - widest.y) < widest.size
        ] or [widest]
        left, right = min(g.left for g in solid), max(g.right for g in solid)
        glyphs[start:] = [Glyph(text, left, right, widest.y, widest.size, widest.font)]

    def picture(self) -> None:
        a, b, c, d, _, _ = self.state.matrix
        self.picture_area += abs(a * d - b * c)

    def place(self, reference: Any, resources: dict[str, Any], depth: int) -> None:
        """Draw an image or a form."""
        stream = resolve1(reference)
        if not isinstance(stream, PDFStream):
            return
        if stream.get("Subtype") is not LIT("Form"):
            self.picture()
            return
        if depth >= MAX_FORM_DEPTH:
            raise LimitError(f"its forms nest past the limit of {MAX_FORM_DEPTH}")
        outside = copy(self.state)
        matrix = _matrix(list_value(stream.get("Matrix", MATRIX_IDENTITY)))
        self.state.matrix = mult_matrix(matrix, outside.matrix)
        self.run(self.unpack(stream), dict_value(stream.get("Resources", resources)), depth + 1)
        self.state = outside


def _ink(colour: list[Any]) -> str:
    black = not any(colour[:3]) and colour[3:] in ([], [1.0])
    return "" if black else f" {colour}"


def _matrix(numbers: Any) -> Matrix:
    a, b, c, d, e, f = numbers
    return a, b, c, d, e, f


def _actual_text(properties: Any, resources: dict[str, Any]) -> str | None:
    """The replacement text among a span's properties, which are given in place or by name."""
    if isinstance(properties, str):
        named = dict_value(dict_value(resources.get("Properties")).get(properties))
        text = resolve1(named.get("ActualText"))
    elif "ActualText" in properties[:-1]:
        text = properties[properties.index("ActualText") + 1]
    else:
        return None
    if not isinstance(text, bytes):
        return None
    utf8 = text.startswith(b"\xef\xbb\xbf")
    return plain_text(text.decode("utf-8-sig", "replace") if utf8 else decode_text(text))
