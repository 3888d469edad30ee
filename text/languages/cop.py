"""Coptic, in small letters without strokes, and with sacred names written out.

A lacuna, however an edition prints it, becomes `[]`. Restored letters lose their brackets.
"""

import unicodedata

import regex

from targman.text.profile import Profile

LACUNA = "[]"

_STROKE = "\u0305"
_STROKES = regex.compile("[\u0304\u0305\u033f\ufe24-\ufe26]+")
# Dots and diaereses, joiners, and the apostrophe-like marks that scribes put after words.
_MARKS = regex.compile(
    r"(?<!\p{Latin}\p{M}*)[^\P{M}\u0305]+|[\u200c\u200d\u2cff]|(?<=\p{Coptic}\p{M}*)[`´ʹ΄ˋ¯‾]+"
)
_GAP = regex.compile(
    r"\[[\s.…·_?\-–—]*+\]|\[\s*(?:±|ca?\.?)\s*\d+\s*\]|(?<=\[)\.++|(?<!\.)\.++(?=\])|\.{3,}|…+"
)
_BRACKETS = regex.compile(r"[\[\]⟦⟧⟨⟩〈〉‹›<>{}⸤⸥⸢⸣]")
_STOPS = str.maketrans({"⳾": ".", "⳹": ".", "⸱": "·", "˙": "·", "•": "·"})

_POSSESSIVE = "ⲡⲁ|ⲡⲉ[ⲕⲛϥⲥⲩ]?|ⲡⲉⲧⲛ"
# Each name, its abbreviations, and what must stand before one that has no stroke over it.
# Those with None need the stroke, since they spell other words too.
_SACRED_NAMES = [
    ("ⲓⲏⲥⲟⲩⲥ", "ⲓⲥ", r"\bⲛ?"),
    ("ⲓⲏⲥⲟⲩⲥ", "ⲓⲏⲥ", None),
    ("ⲭⲣⲓⲥⲧⲟⲥ", "ⲭⲥ ⲭⲣⲥ", rf"\b(?:ⲛ?ⲟⲩ)?|ⲙⲛⲧ|{_POSSESSIVE}"),
    ("ⲡⲛⲉⲩⲙⲁ", "ⲡⲛⲁ", f"ⲟⲩ|{_POSSESSIVE}"),
    ("ⲓⲥⲣⲁⲏⲗ", "ⲓⲏⲗ ⲓⲥⲗ", r"\b|ⲡ|ⲡⲉ"),
    ("ⲓⲉⲣⲟⲩⲥⲁⲗⲏⲙ", "ⲓⲗⲏⲙ ⲓⲏⲙ ⲓⲉⲗⲏⲙ", "ⲑ|ϩ"),
    ("ⲇⲁⲩⲉⲓⲇ", "ⲇⲁⲇ", r"\b(?:ⲛ|ⲉ|ⲙⲛ)?"),
    ("ⲥⲧⲁⲩⲣⲟⲥ", "ⲥⳁⲟⲥ ⲥ⳨ⲟⲥ ⲥⲧⲣⲟⲥ", _POSSESSIVE),
    ("ⲥⲱⲧⲏⲣ", "ⲥⲱⲣ", None),
    ("ϫⲟⲉⲓⲥ", "ϭⲥ ϫⲥ", None),
]
_FULL_NAMES = {short: name for name, forms, _ in _SACRED_NAMES for short in forms.split()}


def _under_a_stroke(short: str) -> str:
    """A stroke on the last letter alone is an ordinary syllabic one."""
    return rf"(?=.{{1,{len(short) - 1}}}{_STROKE})" + "".join(f"{c}{_STROKE}?" for c in short)


_STROKED_NAME = regex.compile(rf"(?:{'|'.join(map(_under_a_stroke, _FULL_NAMES))})(?![\w\0])")
_BARE_NAME = regex.compile(
    "(?:"
    + "|".join(
        f"(?<={before})(?:{forms.replace(' ', '|')})"
        for _, forms, before in _SACRED_NAMES
        if before
    )
    + r")(?![\w\0])"
)


def _written_out(match: regex.Match[str]) -> str:
    after_gap = match.string.endswith("\0", 0, match.start())
    return match[0] if after_gap else _FULL_NAMES[match[0].replace(_STROKE, "")]


def _fold(text: str) -> str:
    text = _MARKS.sub("", _STROKES.sub(_STROKE, text)).lower().translate(_STOPS)
    text = _BRACKETS.sub("", _GAP.sub("\0", text))  # NUL is never in tidy text
    if _STROKE in text:
        text = _STROKED_NAME.sub(_written_out, text).replace(_STROKE, "")
    return unicodedata.normalize("NFC", _BARE_NAME.sub(_written_out, text).replace("\0", LACUNA))


# What Sahidic writes in one bound group with the word that follows.
_ARTICLES = "ⲡ ⲧ ⲛ ⲙ ⲡⲉ ⲧⲉ ⲛⲉ ⲟⲩ ⲩ ϩⲉⲛ ⲡⲉⲓ ⲧⲉⲓ ⲛⲉⲓ ⲕⲉ"
_POSSESSIVES = " ".join(
    article + person
    for article in "ⲡⲧⲛ"
    for person in ["ⲁ", "ⲉⲕ", "ⲟⲩ", "ⲉϥ", "ⲉⲥ", "ⲉⲛ", "ⲉⲧⲛ", "ⲉⲩ"]
)
_PREPOSITIONS = "ⲉ ϩⲛ ϩⲙ ϩⲓ ϩⲁ ⲙⲛ ϣⲁ ⲉϫⲛ ⲉϫⲙ ϩⲓϫⲛ ϩⲓϫⲙ ϩⲓⲧⲛ ϩⲓⲧⲙ ⲉⲧⲃⲉ ⲕⲁⲧⲁ ⲛⲥⲁ ⲛϭⲓ ϫⲉ ϫⲓⲛ ⲛⲧⲉ"
_CONJUGATIONS = (
    "ⲁ ⲛⲧⲁ ⲉⲛⲧⲁ ⲙⲡ ⲙⲡⲉ ⲙⲡⲣ ⲙⲡⲁⲧ ⲙⲡⲁⲧⲉ ϣⲁⲣⲉ ⲙⲉ ⲙⲉⲣⲉ ⲙⲁⲣⲉ ⲛⲧⲉⲣ ⲛⲧⲉⲣⲉ ϣⲁⲛ ⲉⲣϣⲁⲛ ϣⲁⲛⲧ ϣⲁⲛⲧⲉ "
    "ⲛⲛⲉ ⲉⲣⲉ ⲛⲉⲣⲉ ⲉⲧ ⲉⲧⲉ ⲉⲧⲉⲣⲉ ⲧⲣⲉ ⲧⲣⲁ ⲧⲙ"
)
_SUBJECTS = "ϯ ⲓ ⲕ ⲅ ϥ ⲥ ⲧⲛ ⲥⲉ"
_DERIVATIONS = "ⲙⲛⲧ ⲣⲉϥ ⲁⲧ ⲣ ϣ ⲉϣ"
_PREFIXES = (_ARTICLES, _POSSESSIVES, _PREPOSITIONS, _CONJUGATIONS, _SUBJECTS, _DERIVATIONS)

PROFILE = Profile(
    "cop",
    "Coptic",
    "Copt",
    "ltr",
    fold=_fold,
    prefixes=tuple(" ".join(_PREFIXES).split()),
    suffixes=("ⲓ", "ⲧ", "ⲕ", "ϥ", "ⲥ", "ⲛ", "ⲧⲛ", "ⲧⲏⲩⲧⲛ", "ⲟⲩ", "ⲩ"),
)
