"""What each code of a PDF font says, and how wide it is."""

import re
import unicodedata
from typing import Any

from pdfminer.pdffont import PDFUnicodeNotDefined
from pdfminer.pdfinterp import PDFResourceManager
from pdfminer.pdftypes import PDFStream, dict_value, list_value, resolve1

from targman.corpus.pdf.document import LimitError

UNKNOWN = "\ufffd"  # stands for a glyph whose character the file does not give
MAX_FONT_CODES = 1 << 20

_PRESENTATION_FORMS = re.compile("[\ufb00-\ufdef\ufe70-\ufefc]")
_NO_CHARACTER = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\uf8ff\ufffd-\uffff]")
_RANGES = re.compile(rb"begin(?:bf|cid)range(.*?)(?:end(?:bf|cid)range|\Z)", re.DOTALL)
_RANGE = re.compile(rb"<(\w+)>\s*<(\w+)>\s*(?:<\w*>|\[[^][]*\]|\d+)")


def plain_text(text: str) -> str:
    """Ligatures and joining forms as ordinary letters, and non-characters as `UNKNOWN`."""
    text = _PRESENTATION_FORMS.sub(lambda m: unicodedata.normalize("NFKC", m[0]).strip(), text)
    return _NO_CHARACTER.sub(UNKNOWN, text)


class Font(dict[int, tuple[str, float]]):
    """Maps a code to its text and its width in ems."""

    def __init__(self, spec: dict[str, Any]) -> None:
        if _declared_codes(spec) > MAX_FONT_CODES:
            raise LimitError(f"a font declares more than the limit of {MAX_FONT_CODES:,} codes")
        self._font = PDFResourceManager(caching=False).get_font(None, spec)
        self.name = str(self._font.fontname).rpartition("+")[2]  # without the subset's tag
        self.codes = self._font.decode
        self.single_byte = not self._font.is_multibyte()

    def __missing__(self, code: int) -> tuple[str, float]:
        try:
            text = plain_text(self._font.to_unichr(code))
        except (PDFUnicodeNotDefined, ValueError):
            text = UNKNOWN
        self[code] = text, self._font.char_width(code)
        return self[code]


def _declared_codes(spec: dict[str, Any]) -> int:
    """How many entries pdfminer would make for a font's ranges of characters and of widths."""
    count = 0
    for font in [spec, *map(dict_value, list_value(spec.get("DescendantFonts", [])))]:
        if isinstance(characters := resolve1(font.get("ToUnicode")), PDFStream):
            for ranges in _RANGES.findall(characters.get_data()):
                count += sum(abs(int(b, 16) - int(a, 16)) for a, b in _RANGE.findall(ranges))
        for key, length in ("W", 3), ("W2", 5):
            entry: list[Any] = []
            for item in map(resolve1, list_value(font.get(key, []))):
                entry = [] if isinstance(item, list) else [*entry, item]
                if len(entry) == length:
                    count += abs(entry[1] - entry[0])
                    entry = []
    return count
