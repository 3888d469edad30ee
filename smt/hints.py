"""Hints: other translations of a sentence, whose n-grams the decoder is rewarded for using."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from targman.smt.bitext import Ragged, ragged
from targman.smt.features import HINT_ORDER
from targman.smt.hashing import SEED, KeyIndex, empty_index, find, intern, mix
from targman.smt.history import LINE_START, last_words, remember
from targman.smt.kernels import Array, Key, inner, kernel


class Hint(NamedTuple):
    """One suggested translation. Each kind of hint has features of its own."""

    words: Sequence[int]
    kind: int
    weight: float


class Hints(NamedTuple):
    """For each n-gram, the summed weight of each kind's hints that hold it."""

    ngrams: KeyIndex
    weights: Array  # float32 (n-grams, kinds)


@inner
def _key(history: int, length: int, word: int) -> Key:
    """The key of `word` after the last `length` words of the history."""
    return mix(mix(SEED, last_words(history, length)), word * HINT_ORDER + length)


@kernel
def _collect(lines: Ragged, kinds: Array, weights: Array, hints: Hints, last_line: Array) -> None:
    count = 0
    for line in range(len(kinds)):
        history = LINE_START
        for word in lines.values[lines.starts[line] : lines.starts[line + 1]]:
            for length in range(HINT_ORDER):
                row = intern(hints.ngrams, _key(history, length, word + 0), count)
                count += row == count
                if last_line[row] != line:
                    last_line[row] = line
                    hints.weights[row, kinds[line]] += weights[line]
            history = remember(history, word + 0)


def collect_hints(hints: Sequence[Hint], kinds: int) -> Hints:
    """The n-grams of these hints."""
    lines = ragged([hint.words for hint in hints])
    room = HINT_ORDER * len(lines.values)
    found = Hints(empty_index(room), np.zeros((room, kinds), np.float32))
    if hints:
        weights = np.array([hint.weight for hint in hints], float)
        _collect(lines, np.array([hint.kind for hint in hints]), weights, found, np.full(room, -1))
    return found


@inner
def score_hints(hints: Hints, history: int, words: Array, weights: Array, features: Array) -> float:
    """The weighted reward for `words` after a history. Both arrays start at the hints."""
    total = 0.0
    for word in words:
        for length in range(HINT_ORDER):
            row = find(hints.ngrams, _key(history, length, word + 0))
            if row < 0:
                break
            for kind in range(hints.weights.shape[1]):
                features[kind * HINT_ORDER + length] += hints.weights[row, kind]
                total += weights[kind * HINT_ORDER + length] * hints.weights[row, kind]
        history = remember(history, word + 0)
    return total
