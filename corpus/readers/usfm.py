"""USFM, the markup of Bible translators. Only the text of verses is kept."""

import re
from pathlib import Path

from targman.corpus.cleaning import without_note_marks
from targman.corpus.verses import Ref, Verse
from targman.errors import UserError

_START = re.compile(r"^\s*\\(?:id|c|v)\s", re.MULTILINE)
# A note ends at its closing marker, or, if that was forgotten, at the next verse.
_NOTE = re.compile(
    r"\\\+?(f|fe|ef|x|ex|fig|rq|va|vp|ca|cat|fm|ndx)\s.*?(?:\\\+?\1\*|(?=\\[vc]\s)|\Z)"
    r"|\\esb\s.*?(?:\\esbe|\Z)",
    re.DOTALL,
)
_MILESTONE = re.compile(r"\\[a-z0-9]+(?:-[se])?\s*(?:\|[^\\]*)?\\\*")
_CLOSING = re.compile(r"(?:\|[^\\|]*)?\\\+?[a-z0-9]+\*")
_CHARACTER = re.compile(
    r"\\\+?(?:w[aghj]?|add|addpn|bd|bdit|bk|dc|em|it|jmp|k|lik|liv\d?|litl|nd|no|ord|pn|png|pro"
    r"|qac|qs|qt|rb|ref|sc|sig|sls|sup|tl|z\w+)(?![a-z0-9])\s?"
)
_MARKER = re.compile(r"\\([a-z]+\d*)\s?")
_HEADING = re.compile(
    r"(?:i[a-z]+|h|toca?|mte?|ms|mr|s|sr|r|d|sp|sd|qa|qd|cl|cp|cd|rem|sts|usfm|lit|periph)\d*"
)
_NUMBER = re.compile(r"\s*(\d{1,6})[a-z]?(?:[\u200e\u200f]?[-–,](\d{1,6})[a-z]?)?\.?")
_NOT_SCRIPTURE = ("FRT", "INT", "BAK", "GLO", "CNC", "TDX", "NDX", "OTH")


def is_usfm(text: str) -> bool:
    """Whether a line near the top opens with a book, chapter or verse marker."""
    return _START.search(text[:2000]) is not None


def parse_usfm(text: str, path: Path, book: str | None = None) -> list[Verse]:
    """The verses that have text. `book` serves a file without an `\\id` line."""
    parts = _MARKER.split(_without_markup(text))
    verses: list[tuple[Ref, list[str]]] = []
    chapter, pieces = 1, None
    for marker, content in zip(parts[1::2], parts[2::2], strict=True):
        if marker == "id":
            book, chapter, pieces = content.strip()[:3].upper(), 1, None
        elif marker in ("c", "v") and book not in _NOT_SCRIPTURE:
            number = _NUMBER.match(content)
            if number is None or not book:
                line = _line_of(text, f"\\{marker}", content)
                fault = f"\\{marker} has no number" if book else "no \\id line above; pass --book"
                raise UserError(f"{path}, line {line}: {fault}")
            if marker == "c":
                chapter, pieces = int(number[1]), None
            else:
                first, last = int(number[1]), int(number[2] or 0)
                pieces = [content[number.end() :]]
                verses.append((Ref(book, chapter, first, last if last > first else 0), pieces))
        # \s5 is a chunk mark with no heading.
        elif pieces is not None and (marker == "s5" or not _HEADING.fullmatch(marker)):
            pieces.append(content)
    texts = ((ref, without_note_marks(" ".join(pieces))) for ref, pieces in verses)
    return [Verse(ref, text) for ref, text in texts if text]


def _without_markup(text: str) -> str:
    text = _NOTE.sub("", text)
    if "\\*" in text:
        text = _MILESTONE.sub("", text)
    return _CHARACTER.sub("", _CLOSING.sub("", text)).replace("~", " ").replace("//", " ")


def _line_of(text: str, marker: str, content: str) -> int:
    found = re.search(re.escape(marker) + r"\s?" + re.escape(content[:10]), text)
    return text.count("\n", 0, found.start()) + 1 if found else 1
