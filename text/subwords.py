"""Subwords: byte-pair encoding with subword-nmt, and the marks that join pieces into words.

`a@@` joins the piece after it and `@@b` the piece before it. The tokeniser makes each `@` of a
user's text a token of its own, so no text is ever taken for a mark.
"""

import random
from collections.abc import Mapping, Sequence

JOINER = "@@"


def join_pieces(pieces: Sequence[str]) -> tuple[list[str], list[int]]:
    """The words that `pieces` spell, and the index of each piece's word."""
    words: list[str] = []
    owners = []
    joins = False
    for piece in pieces:
        joins_next = len(piece) > len(JOINER) and piece.endswith(JOINER)
        piece = piece.removesuffix(JOINER) if joins_next else piece
        if len(piece) > len(JOINER) and piece.startswith(JOINER):
            piece, joins = piece.removeprefix(JOINER), bool(words)
        if joins:
            words[-1] += piece
        else:
            words.append(piece)
        owners.append(len(words) - 1)
        joins = joins_next
    return words, owners


class BytePairs:
    """Applies merge rules to words."""

    def __init__(self, merges: Sequence[str]) -> None:
        self._ranks = {tuple(rule.split(" ")): rank for rank, rule in enumerate(merges)}

    def split(self, word: str, dropout: random.Random | None = None, rate: float = 0) -> list[str]:
        """The pieces of a word. With `dropout`, each merge is skipped at `rate`."""
        from subword_nmt.apply_bpe import encode

        ranks = _DroppedRanks(self._ranks, dropout, rate) if dropout else self._ranks
        *first, last = encode(word, ranks, None, None, JOINER, (0, 2), {})
        return [piece + JOINER for piece in first] + [last]


class _DroppedRanks:
    """Merge ranks that go missing at random. subword-nmt's own dropout cannot be given a seed."""

    def __init__(self, ranks: Mapping[tuple[str, ...], int], rng: random.Random, rate: float):
        self._ranks, self._rng, self._rate = ranks, rng, rate

    def __contains__(self, pair: tuple[str, ...]) -> bool:
        return pair in self._ranks and self._rng.random() >= self._rate

    def __getitem__(self, pair: tuple[str, ...]) -> int:
        return self._ranks[pair]
