"""Details of a translation that went through a pivot language."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from targman.experiment.translation import Sentence, Translation


def continued(firsts: Sequence[Translation], seconds: Sequence[Translation]) -> list[Translation]:
    """Follow `firsts` through `seconds`, which holds a translation of each of their sentences."""
    following = iter(seconds)
    return [
        Translation.of(first.source, [_through(part, next(following)) for part in first.sentences])
        for first in firsts
    ]


def _through(first: Sentence, following: Translation) -> Sentence:
    second = following.whole()
    origins = _same_words(second.source_words, first.words)
    onward = [(origins[i], j) for i, j in second.links if i in origins]
    links = {(i, j) for i, middle in first.links for pivot, j in onward if pivot == middle}
    doubtful = {*second.doubtful, *(j for middle, j in onward if middle in first.doubtful)}
    confidence = None
    if first.confidence is not None and second.confidence is not None:
        confidence = round(first.confidence * second.confidence, 3)
    return Sentence(
        source=first.source,
        text=second.text,
        source_words=first.source_words,
        words=second.words,
        links=tuple(sorted(links)),
        unknown=first.unknown,
        confidence=confidence,
        word_confidence=second.word_confidence,
        doubtful=tuple(sorted(doubtful)),
        alternatives=second.alternatives,
        similar=first.similar,
        restored=first.restored,
    )


def _same_words(read: Sequence[str], written: Sequence[str]) -> dict[int, int]:
    """For each word that the second model read, the one that the first wrote.

    The two may tokenise the pivot differently, or one may romanise it.
    """
    a, b = ([word.strip().casefold() for word in words] for words in (read, written))
    origins = {}
    for _, start, end, other, other_end in SequenceMatcher(None, a, b, False).get_opcodes():
        if other_end > other:
            for index in range(start, end):
                origins[index] = other + (index - start) * (other_end - other) // (end - start)
    return origins
