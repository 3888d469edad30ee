"""A hypothesis' last three target words, packed into one integer. 0 is a word that is not known."""

from targman.smt.kernels import inner

LENGTH = 3
_BITS = 21
LINE_START = (1 << _BITS) - 1


@inner
def remember(history: int, word: int) -> int:
    """The history after one more word."""
    return last_words(history << _BITS | (word + 1) & LINE_START, LENGTH)


@inner
def last_words(history: int, count: int) -> int:
    """The history with all but its last `count` words forgotten."""
    return history & ((1 << count * _BITS) - 1)


@inner
def word_at(history: int, back: int) -> int:
    """One more than the word `back` places before the last; or 0, or LINE_START."""
    return history >> back * _BITS & LINE_START
