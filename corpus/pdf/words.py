"""Glyphs to words: marks join their letters first, and only then are spaces inferred."""

import math
import unicodedata
from bisect import bisect_left
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from statistics import median

from targman.corpus.pdf.bidi import direction
from targman.corpus.pdf.fonts import UNKNOWN
from targman.corpus.pdf.glyphs import Glyph

# Gaps, in ems, that part two words: where a file draws no spaces, and where it does.
SPACE_GAP = 0.13
_GAP_BESIDE_SPACES = 0.45
_MARK_REACH = 0.6  # ems between a mark and its letter's box
_MARK_HEIGHT = 1.0
_KASHIDA = "\u0640"

# Typesetters without combining glyphs draw these over a letter.
_ACCENTS = dict(
    zip(
        "`´ˆ˜¯˘˙¨˚˝ˇ¸˛",
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
        strict=True,
    )
)


@dataclass(slots=True)
class Word:
    """Letters that touch, in one font. Each cluster is a letter or ligature with its marks."""

    clusters: list[str]  # from left to right
    left: float
    right: float
    y: float
    size: float
    font: str
    order: int  # of drawing
    space_left: float = -math.inf  # the middle of the nearest space drawn on that side
    space_right: float = math.inf
    gap: float = SPACE_GAP  # ems to the next word that count as a space; 0 if one always does

    has_letters: bool = False  # false for numbers and punctuation


def find_words(glyphs: list[Glyph]) -> list[Word]:
    """The words of a page, in drawing order."""
    glyphs = _without_echoes(_without_overprints(glyphs))
    clusters = _attach_marks(_combine_accents(_without_stretching(glyphs)))
    spaces = [glyph for glyph in clusters if glyph.text.isspace()]
    gap = (
        _GAP_BESIDE_SPACES if len(spaces) > len(clusters) / 20 else SPACE_GAP + _tracking(clusters)
    )
    words: list[Word] = []
    word = None
    for text, left, right, y, size, font in clusters:
        if text.isspace():
            word = None
        elif (
            word
            and word.font == font
            and word.size == size
            and abs(y - word.y) < 0.25 * size
            and -0.6 * size < left - word.right < SPACE_GAP * size
            and right > word.left + 0.01
            and left >= word.left - 0.1 * size
        ):
            word.clusters.append(text)
            word.right = max(word.right, right)
        else:
            word = Word([text], left, right, y, size, font, len(words), gap=gap)
            words.append(word)
    for word in words:
        word.has_letters = any(map(str.isalpha, "".join(word.clusters)))
    _note_spaces(words, clusters)
    return words


def _tracking(glyphs: list[Glyph]) -> float:
    """The usual gap between neighbours in ems, which is zero unless the text is letter-spaced."""
    gaps = [(b.left - a.right) / a.size for a, b in pairwise(glyphs[:500])]
    return min(max(median(gaps), 0.0), 0.3) if len(gaps) > 20 else 0.0


def _note_spaces(words: list[Word], glyphs: list[Glyph]) -> None:
    """Tell each word about the spaces drawn against it."""
    rows: dict[int, list[float]] = {}
    for glyph in glyphs:
        if glyph.text.isspace() and glyph.right > glyph.left:
            rows.setdefault(round(glyph.y), []).append((glyph.left + glyph.right) / 2)
    for middles in rows.values():
        middles.sort()
    for word in words:
        if middles := rows.get(round(word.y), []):
            at = bisect_left(middles, (word.left + word.right) / 2)
            word.space_left = middles[at - 1] if at else -math.inf
            word.space_right = middles[at] if at < len(middles) else math.inf


def is_nameless_mark(glyph: Glyph) -> bool:
    """Whether a glyph is a mark, or a letter's dots, that the file gives no character for."""
    return glyph.right <= glyph.left and glyph.text in ("", UNKNOWN)


def _without_overprints(glyphs: list[Glyph]) -> list[Glyph]:
    """Drop text drawn again on the same spot, as for a shadow or a false bold."""
    seen: dict[tuple[str, int, int], Glyph] = {}
    kept = []
    for glyph in glyphs:
        text, left, right, y, size, _ = glyph
        if right - left > 0.15 * size:
            column, row = int(left // 2), int(y // 2)
            twin = seen.get((text, column, row)) or seen.get((text, column - 1, row))
            if twin and abs(twin.left - left) < 0.06 * size:
                continue
            seen[text, column, row] = glyph
        elif is_nameless_mark(glyph):
            continue
        kept.append(glyph)
    return kept


def _without_echoes(glyphs: list[Glyph]) -> list[Glyph]:
    """Keep one of the glyphs that each give the text of their whole cluster, marks and all."""
    kept = glyphs[:1]
    for glyph in glyphs[1:]:
        last = kept[-1]
        if glyph.text == last.text and not _is_mark(glyph.text):
            if glyph.right <= glyph.left:
                continue
            if last.right <= last.left:
                kept.pop()
        kept.append(glyph)
    return kept


def _without_stretching(glyphs: list[Glyph]) -> list[Glyph]:
    """Blank the kashidas that justify a page. A rare one is part of the text."""
    nameless = {  # one that has no character shows itself by overlapping its own copies
        (a.font, round(a.right - a.left, 1))
        for a, b in pairwise(glyphs)
        if a.text == UNKNOWN == b.text
        and a.left < b.left < a.right - 0.05 * a.size
        and abs(a.right - a.left - b.right + b.left) < 0.01
    }
    if nameless:
        glyphs = [
            g._replace(text="")
            if g.text == UNKNOWN and (g.font, round(g.right - g.left, 1)) in nameless
            else g
            for g in glyphs
        ]
    count = sum(glyph.text == _KASHIDA for glyph in glyphs)
    if count < max(5, len(glyphs) / 200):
        return glyphs
    return [glyph._replace(text="") if glyph.text == _KASHIDA else glyph for glyph in glyphs]


def _combine_accents(glyphs: list[Glyph]) -> list[Glyph]:
    """Join a spacing accent to the letter that it is drawn over."""
    for at in [at for at, glyph in enumerate(glyphs) if glyph.text in _ACCENTS][::-1]:
        accent = glyphs[at]
        middle = (accent.left + accent.right) / 2
        for near in range(max(at - 1, 0), min(at + 2, len(glyphs))):
            letter = glyphs[near]
            if near != at and letter.text[:1].isalpha() and letter.left < middle < letter.right:
                if accent.text in _ACCENTS:
                    text = letter.text.replace("ı", "i") + _ACCENTS[accent.text]
                    glyphs[near] = letter._replace(text=text)
                    del glyphs[at]
                break
    return glyphs


@lru_cache(maxsize=4096)
def _is_mark(text: str) -> bool:
    """Joiners count: they too belong to the letter before them."""
    return bool(text) and all(
        unicodedata.category(c)[0] == "M" or c in "\u200c\u200d" for c in text
    )


def _distance(mark: Glyph, base: Glyph) -> float:
    """How far outside a letter's box a mark stands, in ems."""
    if abs(mark.y - base.y) > _MARK_HEIGHT * base.size:
        return 9.0
    x = (mark.left + mark.right) / 2
    return min(max(base.left - x, x - base.right, 0.0) / base.size, 9.0)


def _attach_marks(glyphs: list[Glyph]) -> list[Glyph]:
    """Fold each mark into its letter.

    A mark's origin says little about where its ink is, so drawing order decides: a mark follows
    its letter, or comes just before it where a right-to-left word is drawn from the left. The
    page's geometry says which of the two it does, and places the marks that fit neither.
    """
    bases: list[Glyph] = []
    marks: list[tuple[Glyph, int]] = []  # with the number of letters drawn before it
    for glyph in glyphs:
        if _is_mark(glyph.text):
            marks.append((glyph, len(bases)))
        else:
            bases.append(glyph)
    if not marks or not bases:
        return bases
    neighbours = [(mark, max(at - 1, 0), min(at, len(bases) - 1)) for mark, at in marks]
    mark_first = (
        sum(
            _is_astray(mark, bases[before]) - _is_astray(mark, bases[after])
            for mark, before, after in neighbours
            if "R" in (direction(bases[before].text), direction(bases[after].text))
        )
        >= 0
    )
    by_height = sorted((base.y, at) for at, base in enumerate(bases))
    attached: dict[int, list[Glyph]] = {}
    for mark, before, after in neighbours:
        leads = mark_first and _leads(bases, before, after)
        owner = after if leads else before
        if _distance(mark, bases[owner]) > _MARK_REACH:
            owner = _nearest(mark, bases, by_height, owner)
        own = attached.setdefault(owner, [])
        own.insert(0 if leads else len(own), mark)
    for at, own in attached.items():
        bases[at] = bases[at]._replace(text=_with_marks(bases[at], own))
    return bases


def _leads(bases: list[Glyph], before: int, after: int) -> bool:
    """Whether a mark between these two stands in right-to-left text."""
    for at in (after, before, *range(after + 1, min(after + 4, len(bases)))):
        if (side := direction(bases[at].text)) in ("L", "R"):
            return side == "R"
    return False


def _is_astray(mark: Glyph, base: Glyph) -> bool:
    return _distance(mark, base) > _MARK_REACH / 2 or not base.text[:1].isalpha()


def _misfit(mark: Glyph, base: Glyph) -> float:
    return min(_distance(mark, base), 1.0) + (not base.text[:1].isalpha())


def _nearest(mark: Glyph, bases: list[Glyph], by_height: list[tuple[float, int]], own: int) -> int:
    """The letter closest to a mark, among a line's worth at its height; failing that, `own`."""
    middle = bisect_left(by_height, (mark.y, 0))
    near = [at for _, at in by_height[max(middle - 150, 0) : middle + 150]]
    best = min(
        near, key=lambda at: _misfit(mark, bases[at]) + abs(mark.y - bases[at].y) / mark.size
    )
    return best if _distance(mark, bases[best]) <= _MARK_REACH else own


def _with_marks(base: Glyph, marks: list[Glyph]) -> str:
    """A letter with its marks. In a right-to-left ligature each goes to the part it stands on."""
    parts = list(base.text)
    width = base.right - base.left
    if len(parts) < 2 or width <= 0 or direction(base.text) != "R" or not base.text.isalpha():
        return base.text + "".join(mark.text for mark in marks)
    for mark in marks:
        share = (base.right - mark.left - 0.2 * base.size) / width
        parts[min(max(int(share * len(parts)), 0), len(parts) - 1)] += mark.text
    return "".join(parts)
