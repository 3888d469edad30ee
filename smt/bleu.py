"""BLEU statistics of n-best lists, counted on whole words without leaving the arrays.

A row of statistics has the matches and the total for n = 1 to 4, then the reference length.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from targman.smt.bitext import Ragged, starts_of
from targman.smt.hashing import SEED, KeyIndex, empty_index, find, intern, mix
from targman.smt.kernels import Array, inner, kernel

ORDER = 4
STATISTICS = 2 * ORDER + 1
_BASE, _MASK = 0x100000001B3, (1 << 64) - 1

# A word's key is a polynomial in its characters, so it follows from the keys of its pieces.
PIECE = np.dtype(
    [("key", "u8"), ("shift", "u8"), ("joins_previous", "?"), ("joins_next", "?")], align=True
)


class References(NamedTuple):
    """One sentence's reference n-grams."""

    ngrams: KeyIndex
    counts: Array  # the most that any one reference has of each
    lengths: Array


def word_key(word: str) -> int:
    """The key of a word or of part of one."""
    key = 0
    for character in word:
        key = (key * _BASE + ord(character) + 1) & _MASK
    return key


def spell_pieces(pieces: Sequence[str], words: Callable[[str], str]) -> Array:
    """How each piece enters a word, found by asking `words` to join it to its neighbours."""
    rows = []
    for piece in pieces:
        joined = words(f"a {piece} a")
        spelling = joined[1:-1].strip()
        shift = pow(_BASE, len(spelling), _MASK + 1)
        rows.append((word_key(spelling), shift, joined[1] != " ", joined[-2] != " "))
    return np.array(rows, PIECE)


def key_lines(lines: Sequence[str]) -> Ragged:
    """Lines of space-separated words as their keys."""
    rows = [line.split() for line in lines]
    keys = np.array([word_key(word) for row in rows for word in row], np.uint64)
    return Ragged(keys, starts_of([len(row) for row in rows]))


@kernel
def _join(lines: Ragged, pieces: Array, new_pieces: Array, words: Ragged) -> None:
    count = 0
    for line in range(len(lines.starts) - 1):
        joins = False
        for number in lines.values[lines.starts[line] : lines.starts[line + 1]]:
            piece = pieces[number] if number < len(pieces) else new_pieces[number - len(pieces)]
            if joins or (piece.joins_previous and count > words.starts[line]):
                words.values[count - 1] = words.values[count - 1] * piece.shift + piece.key
            else:
                words.values[count] = piece.key
                count += 1
            joins = piece.joins_next
        words.starts[line + 1] = count


def join_lines(lines: Ragged, pieces: Array, new_pieces: Array) -> Ragged:
    """Lines of piece numbers as the keys of their words. `new_pieces` continues `pieces`."""
    words = Ragged(np.empty(len(lines.values), np.uint64), np.zeros_like(lines.starts))
    _join(lines, pieces, new_pieces, words)
    return Ragged(words.values[: words.starts[-1]], words.starts)


@kernel
def _count_ngrams(lines: Ragged, ngrams: KeyIndex, counts: Array) -> int:
    """Fill `counts` (n-grams, lines), and return the number of distinct n-grams."""
    distinct = 0
    for line in range(len(lines.starts) - 1):
        end = lines.starts[line + 1]
        for start in range(lines.starts[line], end):
            key = SEED
            for position in range(start, min(start + ORDER, end)):
                key = mix(key, lines.values[position])
                row = intern(ngrams, key, distinct)
                distinct += row == distinct
                counts[row, line] += 1
    return distinct


def count_ngrams(lines: Ragged) -> tuple[KeyIndex, Array]:
    """The n-grams of some lines, and how often each line has each."""
    room = ORDER * len(lines.values)
    ngrams, counts = empty_index(room), np.zeros((room, len(lines.starts) - 1), np.int16)
    return ngrams, counts[: _count_ngrams(lines, ngrams, counts)]


def references_of(lines: Sequence[str]) -> References:
    """The n-grams of one sentence's references, which are space-separated words."""
    keys = key_lines(lines)
    ngrams, counts = count_ngrams(keys)
    return References(
        ngrams, counts.max(axis=1).astype(float), np.sort(np.diff(keys.starts)).astype(float)
    )


@inner
def _closest(lengths: Array, length: int) -> float:
    """The reference length nearest to `length`; of two as near, the shorter."""
    best: float = lengths[0]
    for other in lengths:
        if abs(other - length) < abs(best - length):
            best = other
    return best


@kernel
def _match(lines: Ragged, references: References, left: Array, statistics: Array) -> None:
    for line in range(len(statistics)):
        for row in range(len(left)):
            left[row] = references.counts[row]
        first, end = lines.starts[line], lines.starts[line + 1]
        for start in range(first, end):
            key = SEED
            for n in range(min(ORDER, end - start)):
                key = mix(key, lines.values[start + n])
                row = find(references.ngrams, key)
                if row < 0:
                    break
                statistics[line, 2 * n] += min(left[row], 1.0)
                left[row] = max(left[row] - 1, 0.0)
        for n in range(ORDER):
            statistics[line, 2 * n + 1] = max(end - first - n, 0)
        statistics[line, 2 * ORDER] = _closest(references.lengths, end - first)


def statistics_of(lines: Ragged, references: References) -> Array:
    """One row of statistics for each line of word keys."""
    statistics = np.zeros((len(lines.starts) - 1, STATISTICS), np.float32)
    _match(lines, references, np.empty(len(references.counts)), statistics)
    return statistics


@kernel
def bleu(statistics: Array) -> float:
    """BLEU from 0 to 1 of summed statistics. An order without matches counts a sliver of one."""
    product = 1.0
    for n in range(ORDER):
        product *= max(statistics[2 * n], 1e-3) / max(statistics[2 * n + 1], 1.0)
    shortfall = min(1 - statistics[2 * ORDER] / max(statistics[1], 1e-3), 0.0)
    return math.sqrt(math.sqrt(product)) * math.exp(shortfall)
