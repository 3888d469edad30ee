"""Tracing the words that a model read back to the source as the reader wrote it.

A model's source words are normalised, perhaps romanised, and cut in its own way. The page shows
one source, with its vowels and strokes, for all models.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import regex

from targman.experiment.translation import Sentence
from targman.text.profile import Profile

_WRITTEN_WORD = regex.compile(r"\s*+(?:[\p{L}\p{N}\p{M}\p{Cf}]++(?:['’](?=\p{L}))?|\S\p{M}*+)")
_NOT_A_LETTER = regex.compile(r"[^\p{L}\p{N}]+")

Sized = list[tuple[int, int]]  # a word's index, and its number of letters


def written_words(text: str) -> list[str]:
    """The words and punctuation of a line, each with the space before it."""
    return _WRITTEN_WORD.findall(text.strip())


def traced(sentence: Sentence, language: Profile) -> Sentence:
    """The sentence with its source words, links and unknown words in terms of `written_words`."""
    written = written_words(sentence.source)
    ours = _groups(written, [language.normalize(word) for word in written])
    theirs = _groups(sentence.source_words, sentence.source_words)
    if len(ours) != len(theirs):  # spaces came or went, so match the line as a whole
        ours, theirs = ([[w for group in side for w in group]] for side in (ours, theirs))
    origins: dict[int, list[int]] = {}
    for read_group, written_group in zip(theirs, ours, strict=True):
        for read, origin in _overlaps(read_group, written_group):
            origins.setdefault(read, []).append(origin)
    links = {(origin, j) for i, j in sentence.links for origin in origins.get(i, ())}
    unknown = {origin for i in sentence.unknown for origin in origins.get(i, ())}
    return replace(
        sentence,
        source_words=tuple(written),
        links=tuple(sorted(links)),
        unknown=tuple(sorted(unknown)),
    )


def _groups(words: Sequence[str], normal: Sequence[str]) -> list[Sized]:
    """The words that have letters, grouped where no space parts them."""
    sized, group = [], 0
    for index, word in enumerate(words):
        group += word[:1].isspace()
        if letters := len(_NOT_A_LETTER.sub("", normal[index])):
            sized.append((group, (index, letters)))
    return [[word for _, word in members] for _, members in groupby(sized, lambda item: item[0])]


def _overlaps(first: Sized, second: Sized) -> Iterator[tuple[int, int]]:
    """The pairs of words that overlap when the two runs of letters are stretched to one length."""
    first_total, second_total = (sum(size for _, size in side) for side in (first, second))
    i = j = first_done = second_done = 0
    while i < len(first) and j < len(second):
        yield first[i][0], second[j][0]
        first_end = first_done + first[i][1] * second_total
        second_end = second_done + second[j][1] * first_total
        if first_end <= second_end:
            i, first_done = i + 1, first_end
        if second_end <= first_end:
            j, second_done = j + 1, second_end
