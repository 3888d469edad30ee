"""Cutting a paragraph into sentences, and a sentence into parts that a model can take."""

from collections.abc import Iterator

import regex

# A letter counts once with its points. The bound keeps a flood of marks from hiding its length.
_LETTER = r"(?s:.)\p{M}{0,4}+"
_MARKED = regex.compile(r"\p{M}{1,4}")
_CLOSERS = r"""(?:[\p{Pe}\p{Pf}"']|\s»)*+"""
_END = regex.compile(rf"(?<![\p{{STerm}}…])[\p{{STerm}}…]++{_CLOSERS}(?:\s++|(?<=[。！？]))")
_ABBREVIATION = regex.compile(r"(?r)(?<![\p{L}\p{M}])(?:[A-Z][b-df-hj-np-tv-xz]{0,2}|^\d+)\.$")
_FIRST_LETTER = regex.compile(r"\p{L}")
_PAUSE = regex.compile(rf"(?r)[\p{{Terminal_Punctuation}}·⳾—]{_CLOSERS}\s")
_SPACE = regex.compile(r"(?r)\s")


def length(text: str) -> int:
    """Characters, not counting vowel points and other marks."""
    return len(text) if text.isascii() else len(_MARKED.sub("", text))


def split_sentences(text: str) -> list[str]:
    """The sentences of a paragraph, in any script. Only the spaces between them are lost."""
    first = _FIRST_LETTER.search(text)
    uses_capitals = first is not None and first[0].isupper()
    sentences, start = [], 0
    for end in _END.finditer(text):
        abbreviated = _ABBREVIATION.search(text, max(0, end.start() - 4), end.start() + 1)
        if not abbreviated and not (uses_capitals and text[end.end() : end.end() + 1].islower()):
            sentences.append(text[start : end.end()].strip())
            start = end.end()
    return [sentence for sentence in (*sentences, text[start:].strip()) if sentence]


def cut_to_fit(text: str, limit: int) -> Iterator[str]:
    """Parts of at most `limit` letters, cut at a pause if there is one, or else at a space."""
    window = regex.compile(rf"(?:{_LETTER}){{{limit}}}(?=(?s:.))")
    start = 0
    while full := window.match(text, start):
        span = (start + full.end()) // 2, full.end()
        cut = _PAUSE.search(text, *span) or _SPACE.search(text, start, full.end()) or full
        if part := text[start : cut.end()].strip():
            yield part
        start = cut.end()
    if rest := text[start:].strip():
        yield rest
