"""How far each translation agrees with the others: the gain in minimum Bayes risk decoding."""

import numpy as np

from targman.smt.bitext import Ragged
from targman.smt.bleu import ORDER, References, count_ngrams, statistics_of
from targman.smt.kernels import Array


def expected_bleu(lines: Ragged, chances: Array) -> Array:
    """Each line's smoothed BLEU against the n-grams expected under `chances` (DeNero 2009)."""
    chances = chances / chances.sum()
    ngrams, counts = count_ngrams(lines)
    length = np.diff(lines.starts) @ chances
    rows = statistics_of(lines, References(ngrams, counts @ chances, np.array([length])))
    precisions = (rows[:, 0 : 2 * ORDER : 2] + 1) / (rows[:, 1 : 2 * ORDER : 2] + 1)
    shortfall = np.minimum(1 - length / np.maximum(rows[:, 1], 1), 0)
    gains: Array = np.exp(np.log(precisions).mean(axis=1) + shortfall)
    return gains
