"""Minimum risk training (Smith and Eisner 2006): gradient ascent on expected BLEU.

The objective is smooth, so it stays steady with more features than MERT can handle.
"""

import numpy as np
from threadpoolctl import threadpool_limits

from targman.smt.bleu import ORDER
from targman.smt.kernels import Array
from targman.smt.pool import Pool, feature_covariance

_STEPS = 40
_RATE = 0.03
_SHARPNESS = 2.5  # the standard deviation of the scores of a sentence's candidates
_RIDGE = 0.05
_BREVITY_SOFTNESS = 0.005


def _log_bleu_gradient(sums: Array) -> Array:
    """The slope of log BLEU in each statistic, with the corner of the brevity penalty rounded."""
    gradient = np.zeros(len(sums))
    gradient[: 2 * ORDER] = np.tile([1, -1], ORDER) / (ORDER * (sums[: 2 * ORDER] + 1))
    length, wanted = sums[1] + 1, sums[-1] + 1
    short = (1 + np.tanh((wanted / length - 1) / (2 * _BREVITY_SOFTNESS))) / 2
    gradient[1] += short * wanted / length**2
    gradient[-1] -= short / length
    return gradient


def _gradient(pool: Pool, weights: Array) -> Array:
    """The slope of the log BLEU of expected statistics, in each weight."""
    firsts, sizes = pool.starts[:-1], np.diff(pool.starts)
    scores = pool.features @ weights.astype(np.float32)
    chances = np.exp(np.maximum(scores - np.maximum.reduceat(scores, firsts).repeat(sizes), -30))
    chances /= np.add.reduceat(chances, firsts).repeat(sizes)
    gains = pool.statistics @ _log_bleu_gradient(chances @ pool.statistics).astype(np.float32)
    gains -= np.add.reduceat(chances * gains, firsts).repeat(sizes)
    gradient: Array = (chances * gains) @ pool.features
    return gradient


def _whitening(pool: Pool) -> Array:
    """A matrix from coordinates in which a step changes the scores equally in any direction."""
    covariance = feature_covariance(pool)
    values, vectors = np.linalg.eigh(covariance + _RIDGE * np.diag(np.diag(covariance)))
    matrix: Array = vectors / np.sqrt(values)
    return matrix


def minimise_risk(pool: Pool, start: Array) -> Array:
    """Weights near `start` with a higher expected BLEU."""
    with threadpool_limits(1, "blas"):  # its sums, and so the model, would depend on the cores
        return _climb(pool, start)


def _climb(pool: Pool, start: Array) -> Array:
    to_weights = _whitening(pool)
    scaled, momentum, energy = np.linalg.solve(to_weights, start), np.zeros(len(start)), 0.0
    for step in range(_STEPS):
        scaled /= np.linalg.norm(scaled) or 1
        gradient = _gradient(pool, _SHARPNESS * to_weights @ scaled) @ to_weights
        gradient -= scaled * (gradient @ scaled)  # stay on the sphere
        momentum = 0.8 * momentum + 0.2 * gradient
        energy = 0.9 * energy + 0.1 * (gradient @ gradient) if step else gradient @ gradient
        scaled += _RATE * (1 - step / _STEPS) * momentum / (np.sqrt(energy) + 1e-12)
    weights: Array = to_weights @ scaled
    return weights
