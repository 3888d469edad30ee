"""Minimum error rate training (Och 2003): exact line searches along one weight at a time."""

from typing import NamedTuple

import numpy as np

from targman.cores import thread_map
from targman.smt.bleu import STATISTICS, bleu
from targman.smt.kernels import Array, inner, kernel
from targman.smt.pool import Pool

_MIN_GAIN = 1e-5
_MAX_SWEEPS = 30
_BEYOND_THE_LAST_CHANGE = 0.1


class _Envelope(NamedTuple):
    """The candidates that win somewhere along a line, sentence after sentence."""

    candidates: Array
    begins: Array  # the step from which each wins; minus infinity for a sentence's first


@kernel
def _order_by_slope(slopes: Array, starts: Array, order: Array) -> None:
    """Shell-sort each sentence's candidates by slope."""
    for sentence in range(len(starts) - 1):
        first, end = starts[sentence], starts[sentence + 1]
        for stride in (701, 301, 132, 57, 23, 10, 4, 1):
            for place in range(first + stride, end):
                candidate, at = order[place], place
                while at - stride >= first and slopes[order[at - stride]] > slopes[candidate]:
                    order[at] = order[at - stride]
                    at -= stride
                order[at] = candidate


@inner
def _upper_envelope(scores: Array, slopes: Array, order: Array, hull: _Envelope, base: int) -> int:
    """Append one sentence's envelope to `hull` from `base`, and return where it ends."""
    top = base
    for candidate in order:
        begin = -np.inf
        while top > base:
            last = hull.candidates[top - 1]
            rise, lead = slopes[candidate] - slopes[last], scores[last] - scores[candidate]
            begin = lead / rise if rise > 0 else np.inf if lead >= 0 else -np.inf
            if begin > hull.begins[top - 1]:
                break
            top, begin = top - 1, -np.inf
        if begin < np.inf:
            hull.candidates[top], hull.begins[top] = candidate, begin
            top += 1
    return top


@kernel
def _envelopes(scores: Array, slopes: Array, order: Array, starts: Array, hull: _Envelope) -> int:
    top = 0
    for sentence in range(len(starts) - 1):
        top = _upper_envelope(
            scores, slopes, order[starts[sentence] : starts[sentence + 1]], hull, top
        )
    return top


@kernel
def _best_step(
    statistics: Array, hull: _Envelope, changes: Array, sums: Array, reach: tuple[float, float]
) -> tuple[float, float]:
    """Sweep the sorted `changes` of winner. Returns the best BLEU and its interval's middle."""
    best, step = -1.0, 0.0
    for index in range(len(changes)):
        at = changes[index]
        low = hull.begins[at]
        high = hull.begins[changes[index + 1]] if index + 1 < len(changes) else np.inf
        for column in range(STATISTICS):
            sums[column] += statistics[hull.candidates[at], column]
            if low > -np.inf:
                sums[column] -= statistics[hull.candidates[at - 1], column]
        low, high = max(low, reach[0]), min(high, reach[1])
        if high - low > 1e-7 and bleu(sums) > best:
            best = bleu(sums)
            if low == -np.inf:
                step = min(high - _BEYOND_THE_LAST_CHANGE, 0.0)
            else:
                step = (
                    max(low + _BEYOND_THE_LAST_CHANGE, 0.0) if high == np.inf else (low + high) / 2
                )
    return best, step


def _climb(
    pool: Pool, slopes: Array, orders: Array, weights: Array, bounds: Array
) -> tuple[float, Array]:
    """Improve one weight after another until none gains."""
    weights, scores = weights.copy(), np.einsum("f,fc->c", weights, slopes)
    room = _Envelope(np.empty(len(scores), np.int32), np.empty(len(scores)))
    best, idle = -1.0, 0
    for turn in range(_MAX_SWEEPS * len(weights)):
        feature = turn % len(weights)
        size = _envelopes(scores, slopes[feature], orders[feature], pool.starts, room)
        changes = np.argsort(room.begins[:size])
        low, high = bounds[:, feature] - weights[feature]
        score, step = _best_step(pool.statistics, room, changes, np.zeros(STATISTICS), (low, high))
        idle += 1
        if score > best + _MIN_GAIN:
            best, idle = score, 0
            weights[feature] += step
            scores += np.multiply(slopes[feature], step, dtype=float)
        if idle >= len(weights) - 1:
            break
    return best, weights / (np.abs(weights).sum() or 1)


def mert(pool: Pool, starts: Array, bounds: Array | None = None) -> list[tuple[float, Array]]:
    """From each row of `starts`, the BLEU reached and its weights, with absolute sum 1.

    `bounds` has a row of lowest and a row of highest weights.
    """
    box = np.outer([-np.inf, np.inf], np.ones(starts.shape[1])) if bounds is None else bounds
    slopes = np.ascontiguousarray(pool.features.T)
    orders = np.tile(np.arange(slopes.shape[1], dtype=np.int32), (len(slopes), 1))
    thread_map(
        lambda row: _order_by_slope(slopes[row], pool.starts, orders[row]), range(len(slopes))
    )
    return thread_map(lambda weights: _climb(pool, slopes, orders, weights, box), list(starts))
