"""Every page's lines, from its text layer or else from OCR."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import regex

from targman import progress
from targman.corpus.pdf import ocr
from targman.corpus.pdf.bidi import Brackets
from targman.corpus.pdf.document import LimitError, open_pages
from targman.corpus.pdf.fonts import UNKNOWN, Font
from targman.corpus.pdf.glyphs import Drawing, draw
from targman.corpus.pdf.lines import Line, find_lines
from targman.corpus.pdf.words import Word, find_words, is_nameless_mark
from targman.errors import UserError
from targman.text.profile import Profile

Page = list[Line] | None  # None for a page that could not be read

_LETTER = regex.compile(r"\p{L}")


def read_pages(path: Path, profile: Profile) -> list[Page]:
    """The lines of each page. Pages that cannot be read are named in a warning."""
    right_to_left = {"rtl": True, "ltr": False, "auto": None}[profile.direction]
    fonts: dict[int, Font] = {}
    brackets = Brackets()
    pages: list[Page] = []
    damaged, pictures, unmarked = [], [], []
    with open_pages(path) as sources:
        areas = [abs((x1 - x0) * (y1 - y0)) for x0, y0, x1, y1 in (s.mediabox for s in sources)]
        for number, source in enumerate(progress.track(sources, path.name, len(sources)), 1):
            pages.append(None)
            try:
                drawing = draw(source, fonts)
            except LimitError as error:
                raise UserError(f"{path}, page {number}: {error}; remove that page") from None
            except Exception:  # pdfminer fails in many ways on a damaged page
                damaged.append(number)
                continue
            words = find_words(drawing.glyphs)
            if _has_no_text_layer(drawing, words):
                pictures.append(number)
            else:
                pages[-1] = find_lines(words, number, right_to_left, brackets)
                if sum(map(is_nameless_mark, drawing.glyphs)) > 2:
                    unmarked.append(number)
    if unmarked:
        progress.warn(
            f"{path}, {name_pages(unmarked)}: the file does not say what some marks are, "
            "so marks and dotted letters may be wrong; export it with another program"
        )
    fault = "no usable text layer"
    if _is_other_script((line for page in pages for line in page or []), profile, 0.02):
        # Older fonts put one script's shapes on another's codes.
        fault = f"no {profile.name} letters (is --lang right?)"
        pictures = sorted(pictures + [number for number, page in enumerate(pages, 1) if page])
    faults = [f"{name_pages(damaged)}: damaged; get or export the file again"] if damaged else []
    if pictures:
        obstacle = ocr.obstacle(profile)
        read = {} if obstacle else ocr.read(path, {n: areas[n - 1] for n in pictures}, profile)
        for number in pictures:
            pages[number - 1] = None
            if (seen := read.get(number)) is not None:
                pages[number - 1] = find_lines(seen, number, right_to_left, Brackets())
        if done := [number for number in pictures if pages[number - 1]]:
            progress.warn(f"{path}, {name_pages(done)}: read by OCR, so proofread the text")
        if lost := [number for number in pictures if pages[number - 1] is None]:
            faults.append(f"{name_pages(lost)}: {fault}; {obstacle or 'OCR failed too'}")
    if not any(pages):
        raise UserError(f"{path}, {faults[-1]}" if faults else f"{path}: the PDF has no text")
    for fault in faults:
        progress.warn(f"left out {path}, {fault}")
    return [page and _own_columns(page, profile) for page in pages]


def name_pages(numbers: Iterable[int]) -> str:
    """Such as `page 3` or `pages 1-4, 9`."""
    ordered = sorted(set(numbers))
    spans: list[list[int]] = []
    for number in ordered:
        if spans and spans[-1][-1] == number - 1:
            spans[-1][1:] = [number]
        else:
            spans.append([number])
    listed = ", ".join("-".join(map(str, span)) for span in spans)
    return f"page{'s' * (len(ordered) > 1)} {listed}"


def _has_no_text_layer(drawing: Drawing, words: list[Word]) -> bool:
    """True for a scan, for text drawn as outlines, and for a font without a Unicode map."""
    count = len(drawing.glyphs)
    if count < 100 and (drawing.picture_share > 0.4 or drawing.curves > 2000):
        return True
    unknown = sum(word.clusters.count(UNKNOWN) for word in words)
    return unknown > 0.2 * count


def _is_other_script(lines: Iterable[Line], profile: Profile, least: float) -> bool:
    """Whether less than a share of the letters are in the language's script."""
    if not profile.script:
        return False
    own = regex.compile(rf"\p{{Script_Extensions={profile.script}}}")
    counts: Counter[str] = Counter()
    for line in lines:
        counts.update(line.text[:24])
    letters = {char: count for char, count in counts.items() if _LETTER.match(char)}
    return sum(n for char, n in letters.items() if own.match(char)) < least * sum(letters.values())


def _own_columns(page: list[Line], profile: Profile) -> list[Line]:
    """Without the columns, or the whole page, that a bilingual edition gives to another script."""
    columns: dict[tuple[float, float], list[Line]] = {}
    for line in page:
        columns.setdefault(line.column, []).append(line)
    foreign = {
        edges
        for edges, lines in columns.items()
        if sum(len(line.text) for line in lines) > 100 and _is_other_script(lines, profile, 0.01)
    }
    return [line for line in page if line.column not in foreign]
