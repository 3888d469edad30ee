"""Guesses for words that the table lacks: a known form of the same word, or a transliteration."""

import unicodedata
from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from targman.engine import Decoder, Query
from targman.smt.hashing import find_keys, row_keys
from targman.smt.table import Table

_SHORTEST_SHARED = 4
_LONGEST_ENDING = 3
_SPELLINGS = 3
_LONGEST_NAME = 60
START, STOP = "<", ">"


def letters_of(word: str) -> str:
    """A word as the transliteration model reads and writes it."""
    return " ".join(START + word.lower() + STOP)


def translatable(table: Table, size: int) -> list[bool]:
    """For each source word, whether the table translates it by itself."""
    keys = row_keys(np.arange(size, dtype=np.int32), np.arange(size + 1, dtype=np.int32))
    return list((find_keys(table.sources, keys) >= 0).tolist())


class Guesser:
    """Stands in for unknown words."""

    def __init__(
        self, known: Sequence[str], target_words: Sequence[str], speller: Decoder | None
    ) -> None:
        """`known` are the source words that the table translates, and `speller` reads letters."""
        self._known, self._speller = frozenset(known), speller
        self._by_folded = {word.lower(): word for word in reversed(known)}
        self._sorted = sorted(self._by_folded)
        self._target_letters = frozenset("".join(target_words).lower())

    def is_unknown(self, token: str) -> bool:
        """Whether the table cannot translate a token by itself."""
        return token not in self._known

    def relative(self, word: str) -> str | None:
        """The known word that differs least from `word`, in case or in its ending alone."""
        folded = word.lower()
        # A name or a number is no form of a similar one.
        if folded in self._by_folded or word != folded or not word[0].isalpha():
            return self._by_folded.get(folded)
        for shared in range(len(word), max(len(word) - _LONGEST_ENDING, _SHORTEST_SHARED) - 1, -1):
            start = word[:shared]
            forms = self._sorted[
                bisect_left(self._sorted, start) : bisect_left(self._sorted, start + "\U0010ffff")
            ]
            if forms and len(shortest := min(forms, key=len)) <= shared + _LONGEST_ENDING:
                return self._by_folded[shortest]
        return None

    def spellings(self, word: str) -> list[str]:
        """The word in the target's letters, likeliest first.

        A word already in them is kept, and punctuation that the target never has is left out.
        """
        if unicodedata.category(word[0])[0] == "P" and word[0] not in self._target_letters:
            return [""]
        letters = {letter for letter in word.lower() if letter.isalpha()}
        if self._speller is None or letters <= self._target_letters or len(word) > _LONGEST_NAME:
            return [word]
        plain = "".join(filter(str.isalpha, unicodedata.normalize("NFD", word)))
        (found,) = self._speller.decode([Query(letters_of(plain))], _SPELLINGS, details=False)
        spelt = (
            "".join(c for c in one.text if c.isalpha() and c in self._target_letters)
            for one in found
        )
        return [*dict.fromkeys(name.capitalize() for name in spelt if name)] or [word]
