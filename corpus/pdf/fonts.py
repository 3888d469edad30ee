"""What each code of a PDF font says, and how wide it is."""

import re
import unicodedata
from functools import cached_property
from io import BytesIO
from typing import Any

import regex
from pdfminer.pdffont import PDFUnicodeNotDefined, TrueTypeFont
from pdfminer.pdfinterp import PDFResourceManager
from pdfminer.pdftypes import PDFObjRef, PDFStream, dict_value, list_value, resolve1

from targman.corpus.pdf.document import LimitError

UNKNOWN = "\ufffd"  # stands for a glyph whose character the file does not give
MAX_FONT_CODES = 1 << 20

_PRESENTATION_FORMS = re.compile("[\ufb00-\ufdef\ufe70-\ufefc]")
_NO_CHARACTER = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\uf8ff\ufffd-\uffff]")
_MARK = regex.compile(r"\p{M}")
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
        self._spec = spec
        self._given = getattr(getattr(self._font, "unicode_map", None), "cid2unichr", {})

    @cached_property
    def _embedded(self) -> dict[int, str]:
        """The characters that the embedded font's own table gives, where codes are glyph ids."""
        descendants = list_value(self._spec.get("DescendantFonts", []))
        if not descendants or isinstance(dict_value(descendants[0]).get("CIDToGIDMap"), PDFObjRef):
            return {}
        try:
            program = BytesIO(resolve1(self._font.descriptor["FontFile2"]).get_data())
            return TrueTypeFont(self.name, program).create_unicode_map().cid2unichr
        except Exception:  # no font, no table in it, or a damaged one
            return {}

    @cached_property
    def _has_blank_marks(self) -> bool:
        """Whether marks are mapped to nothing, and letters to the first cluster each stood in."""
        blank = [code for code, text in self._given.items() if not text]
        return any(_MARK.match(self._embedded.get(code, "")) for code in blank)

    def __missing__(self, code: int) -> tuple[str, float]:
        try:
            text = plain_text(self._font.to_unichr(code))
        except (PDFUnicodeNotDefined, ValueError):
            text = UNKNOWN
        if self._given and code not in self._given and "Encoding" not in self._spec:
            text = UNKNOWN  # pdfminer has guessed from a standard encoding
        if text in ("", UNKNOWN) and code in self._embedded:
            text = plain_text(self._embedded[code])
        elif len(text) > 1 and self._has_blank_marks:
            text = plain_text(self._embedded.get(code, "")) or _MARK.sub("", text)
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
