"""Batch k-best MIRA (Cherry and Foster 2012), as Moses' `kbmira` runs it."""

import numpy as np

from targman.smt.bleu import STATISTICS, bleu
from targman.smt.kernels import Array, inner, kernel
from targman.smt.pool import Pool, pool_bleu

_EPOCHS = 20
_MAX_STEP = 0.01
_DECAY = 0.999


@inner
def _gain(statistics: Array, background: Array, sums: Array) -> float:
    """A candidate's BLEU within a document of earlier choices, scaled by that document's length."""
    for column in range(STATISTICS):
        sums[column] = background[column] + statistics[column]
    return float(bleu(sums) * sums[-1])


@kernel
def _epoch(
    pool: Pool, order: Array, weights: Array, total: Array, background: Array, sums: Array
) -> None:
    for sentence in order:
        hope = fear = best = (-np.inf, 0, 0.0, 0.0)
        for row in range(pool.starts[sentence], pool.starts[sentence + 1]):
            score, gain = 0.0, _gain(pool.statistics[row], background, sums)
            for feature in range(len(weights)):
                score += weights[feature] * pool.features[row, feature]
            if score + gain > hope[0]:
                hope = (score + gain, row + 0, score, gain)
            if score - gain > fear[0]:
                fear = (score - gain, row + 0, score, gain)
            if score > best[0]:
                best = (score, row + 0, score, gain)
        loss, norm = hope[3] - fear[3] - hope[2] + fear[2], 1e-9
        for feature in range(len(weights)):
            norm += (pool.features[hope[1], feature] - pool.features[fear[1], feature]) ** 2
        step = min(_MAX_STEP, max(loss, 0.0) / norm)
        for feature in range(len(weights)):
            weights[feature] += step * (
                pool.features[hope[1], feature] - pool.features[fear[1], feature]
            )
            total[feature] += weights[feature]
        for column in range(STATISTICS):
            background[column] = _DECAY * background[column] + pool.statistics[best[1], column]


def mira(pool: Pool, start: Array, rng: np.random.Generator) -> Array:
    """The averaged weights of the epoch that scores best on the pool."""
    weights, total, background = start.copy(), np.zeros(len(start)), np.ones(STATISTICS)
    sentences, averages = len(pool.starts) - 1, []
    for epoch in range(1, _EPOCHS + 1):
        _epoch(pool, rng.permutation(sentences), weights, total, background, np.empty(STATISTICS))
        averages.append(total / (epoch * sentences))
    return max(averages[3::4], key=lambda average: pool_bleu(pool, average))
