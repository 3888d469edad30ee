"""How much likelier a verse's pieces are beside another verse than by chance.

This is IBM Model 1, used as in Moore (2002). Each count is discounted by what one pair of verses
can add to it, so a wrong pair cannot vouch for itself, and a rare piece is no evidence either way.
"""

import numpy as np
from numpy.typing import NDArray

from targman.compiled import kernel
from targman.corpus.align.pieces import Bags

LONGEST_SPAN = 3  # verses on one side of a pair

Floats = NDArray[np.float32]

_TRANSLATED = 0.75  # the share of pieces that the other verse explains; the rest are chance
_DISCOUNT = 1.0
_ITERATIONS = 4
_MOST_PAIRS = 40_000  # more teach little


def learn_lexicon(given: Bags, other: Bags, given_size: int, other_size: int) -> Floats:
    """[given piece, other piece]: how many times the first raises the chance of the second."""
    frequency = np.bincount(other.ids, minlength=other_size).astype(np.float32) + 0.5
    frequency /= frequency.sum()
    odds = np.ones((given_size, other_size), np.float32)
    step = 1 + (len(given.starts) - 1) // _MOST_PAIRS
    for iteration in range(1, _ITERATIONS + 1):
        counts = np.zeros_like(odds)
        _count_links(odds, given, other, step, counts)
        totals = counts.sum(axis=1, keepdims=True) + 1e-6
        if iteration == _ITERATIONS:
            counts = np.maximum(counts - _DISCOUNT, 0)
        counts /= totals
        unexplained = np.maximum(1 - counts.sum(axis=1, keepdims=True), 0)
        odds = counts / frequency + unexplained
    return odds


@kernel
def _bag(bags: Bags, index: int) -> NDArray[np.int32]:
    return bags.ids[bags.starts[index] : bags.starts[index + 1]]


@kernel
def _mixed(total: float, pieces: int) -> float:
    """One piece's odds, from the sum of its odds under each given piece."""
    return 1 - _TRANSLATED + _TRANSLATED * total / pieces if pieces else 1.0


@kernel
def _summed(odds: Floats, sources: NDArray[np.int32], target: int) -> float:
    total = 0.0
    for source in sources:
        total += odds[source, target]
    return total


@kernel
def _count_links(odds: Floats, given: Bags, other: Bags, step: int, counts: Floats) -> None:
    for pair in range(0, len(given.starts) - 1, step):
        sources = _bag(given, pair)
        for target in _bag(other, pair):
            whole = _mixed(_summed(odds, sources, target), len(sources))
            share = _TRANSLATED / (whole * max(len(sources), 1))
            for source in sources:
                counts[source, target] += share * odds[source, target]


@kernel
def score_pairs(odds: Floats, given: Bags, other: Bags, scores: Floats) -> None:
    """Add the log odds of each `other` bag under the `given` bag of the same number."""
    for pair in range(len(scores)):
        sources = _bag(given, pair)
        for target in _bag(other, pair):
            scores[pair] += np.log(_mixed(_summed(odds, sources, target), len(sources)))


@kernel
def score_spans(odds: Floats, given: Bags, other: Bags, scores: Floats) -> None:
    """Fill [k, i, j] with the log odds of `other` bag j under `given` bags i to i + k."""
    totals = np.empty(odds.shape[1], np.float32)
    logs = np.empty(odds.shape[1], np.float32)
    for first in range(scores.shape[1]):
        totals[:] = 0
        pieces = 0
        for extra in range(min(LONGEST_SPAN, scores.shape[1] - first)):
            for source in _bag(given, first + extra):
                pieces += 1
                for target in range(len(totals)):
                    totals[target] += odds[source, target]
            for target in range(len(totals)):
                logs[target] = np.log(np.float32(_mixed(totals[target], pieces)))
            for verse in range(scores.shape[2]):
                score = np.float32(0)
                for at in range(other.starts[verse], other.starts[verse + 1]):
                    score += logs[other.ids[at]]
                scores[extra, first, verse] = score
