"""Words and punctuation. A combining mark never leaves its letter."""

from collections.abc import Callable
from functools import cache

import regex

from targman.text.profile import Profile

_LETTERS = r"[\p{L}\p{M}\p{N}\p{Co}\u200c\u200d]+"
_WORD = rf"{_LETTERS}(?:(?:-|(?<=\d)[.,:](?=\d)){_LETTERS})*"
_WORD_BY_APOSTROPHE = {
    "inside": rf"{_WORD}(?:['’]{_WORD})*",
    "before": rf"{_WORD}(?:['’](?=\p{{L}}))?",
    "after": rf"(?:(?<=[\p{{L}}\p{{M}}])['’](?=\p{{L}}))?{_WORD}",
}
_INNER_APOSTROPHE = regex.compile(r"(?<=[\p{L}\p{M}])’(?=\p{L})")
_HAS_WORD = regex.compile(r"[\p{L}\p{N}\p{Co}]")


def is_word(token: str) -> bool:
    """Whether a token has a letter or digit, as punctuation has not."""
    return _HAS_WORD.search(token) is not None


@cache
def _splitter(apostrophe: str) -> Callable[[str], list[str]]:
    return regex.compile(rf"{_WORD_BY_APOSTROPHE[apostrophe]}|\.{{2,}}|\S\p{{M}}*").findall


def split_tokens(text: str, profile: Profile) -> list[str]:
    """The tokens of `text`, each exactly as it is written there."""
    return _splitter(profile.apostrophe)(text)


def straighten(text: str) -> str:
    """Write apostrophes inside words one way, so that typed and typeset text are the same."""
    return _INNER_APOSTROPHE.sub("'", text) if "’" in text else text


@cache
def moses_splitter(language: str) -> Callable[[str], list[str]]:
    """The rules of Moses' `tokenizer.perl`, from sacremoses, with marks kept on their letters."""
    from sacremoses import MosesTokenizer

    tokenizer = MosesTokenizer(language)

    def split(text: str) -> list[str]:
        # sacremoses cuts at a combining mark, so a marked word passes through as plain letters.
        marked = iter(_MARKED_WORD.findall(text))
        tokens = tokenizer.tokenize(_MARKED_WORD.sub(_STAND_IN, text), escape=False)
        return [regex.sub(_STAND_IN, lambda _: next(marked), token) for token in tokens]

    return split


_STAND_IN = "MARKEDWORD"
_MARKED_WORD = regex.compile(rf"\b\p{{L}}++\p{{M}}[\p{{L}}\p{{M}}]*|{_STAND_IN}")
