"""Syriac, as consonants alone: editions differ in their vowels, dots and punctuation."""

import regex

from targman.text.profile import Profile

# Every mark on a letter that is not Latin, the abbreviation mark, the joiners and the tatweel.
_MARKS = regex.compile(r"(?<!\p{Latin}\p{M}*)\p{M}+|[\u070f\u200c\u200d\u0640]")
_PUNCTUATION = regex.compile(r"\p{P}+")
_PRONOUNS = "ܝ ܢܝ ܟ ܟܝ ܗ ܗܝ ܘܗܝ ܝܗܝ ܢ ܟܘܢ ܟܝܢ ܗܘܢ ܗܝܢ ܝܟ ܝܟܝ ܝܗ ܝܟܘܢ ܝܗܘܢ ܝܗܝܢ"


def devocalize(text: str) -> str:
    """Remove vowels, seyame and diacritical dots, whichever Unicode block they come from."""
    return _MARKS.sub("", text)


def _fold(text: str) -> str:
    return _PUNCTUATION.sub(" ", devocalize(text))


PROFILE = Profile(
    "syr",
    "Syriac",
    "Syrc",
    "rtl",
    fold=_fold,
    bleu_tokenizer="none",
    prefixes=("ܘ", "ܕ", "ܒ", "ܠ"),
    suffixes=tuple(_PRONOUNS.split()),
    caution="Classical Syriac is not modern Assyrian: a model of one does not write the other.",
)
