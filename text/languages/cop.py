"""Coptic, in small letters without strokes, and with sacred names written out.

A lacuna, however an edition prints it, becomes `[]`. Restored letters lose their brackets.
"""

import unicodedata

import regex

from targman.text.profile import Profile

LACUNA = "[]"

# Strokes, dots and diaereses, joiners, and the apostrophe-like marks that scribes put after words.
_MARKS = regex.compile(
    r"(?<!\p{Latin}\p{M}*)\p{M}+|[\u200c\u200d\u2cff]|(?<=\p{Coptic}\p{M}*)[`´ʹ΄ˋ¯‾]+"
)
_GAP = regex.compile(r"\[[\s.…·_?\-–—]*\]|\[\s*(?:±|ca?\.?)\s*\d+\s*\]")
_GAP_AT_EDGE = regex.compile(r"(?<=\[)[.…]+|(?<![.…])[.…]++(?=\])")
_BRACKETS = regex.compile(r"[\[\]⟦⟧⟨⟩〈〉‹›<>{}⸤⸥⸢⸣]|\((?=\p{Coptic}+\)\p{Coptic})")
_GAPS = regex.compile("\0+")
_STOPS = str.maketrans({"⳾": ".", "⳹": ".", "·": "·", "⸱": "·", "˙": "·", "•": "·"})

# Abbreviations that no ordinary word ends in.
_SACRED = {
    "ⲡⲛⲁ": "ⲡⲛⲉⲩⲙⲁ",
    "ⲓⲏⲥ": "ⲓⲏⲥⲟⲩⲥ",
    "ⲓⲥ": "ⲓⲏⲥⲟⲩⲥ",
    "ⲭⲥ": "ⲭⲣⲓⲥⲧⲟⲥ",
    "ⲭⲣⲥ": "ⲭⲣⲓⲥⲧⲟⲥ",
}


def _fold(text: str) -> str:
    text = _MARKS.sub("", text).lower().translate(_STOPS)
    text = _GAP_AT_EDGE.sub("\0", _GAP.sub("\0", text))
    return unicodedata.normalize("NFC", _GAPS.sub(LACUNA, _BRACKETS.sub("", text)))


PROFILE = Profile("cop", "Coptic", "Copt", "ltr", fold=_fold)
