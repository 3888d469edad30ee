"""The best way to pair two runs of verses in order, with shifts, merges and gaps."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from targman.compiled import inlined, kernel
from targman.corpus.align.lexicon import Floats

# Scores are log odds. Each shape is (verses on the first side, verses on the second).
SHAPES = ((1, 1), (1, 2), (2, 1), (2, 2), (1, 3), (3, 1))
_SHAPE_COSTS = (0.0, 2.5, 2.5, 6.0, 6.0, 6.0)
# The verses left out between two pairs. The first step stands for any gap at all.
_STEPS = ((0, 0), (0, 0), (1, 0), (0, 1))
_DECLARED_BONUS = 0.5  # for a pair that the refs make
_OPENING_COST = 7.0  # for a pair that neither the refs nor its neighbour lead to
_STEP_COST = 3.0  # for one that follows its neighbour but for a verse left out
WORD_WEIGHT = 0.5  # the two directions' odds are averaged

_SMOOTHING = 8.0  # letters added to each length
_USUAL_LENGTH = 80.0
_FEW_PAIRS = 20


class Lengths(NamedTuple):
    """The log ratio of two verses' lengths, as Student's t with four degrees of freedom."""

    centre: float
    spread: float  # for translations of the usual length
    chance: float  # for unrelated verses

    @classmethod
    def fit(cls, first: NDArray[np.float64], second: NDArray[np.float64]) -> "Lengths":
        """Estimate from pairs of which some are wrong."""
        if not len(first):
            return cls(0.0, 0.2, 0.6)
        logs = np.log(first + _SMOOTHING), np.log(second + _SMOOTHING)
        ratios = logs[1] - logs[0]
        centre = float(np.median(ratios))
        if len(first) < _FEW_PAIRS:
            return cls(centre, 0.2, 0.6)
        chance = max(0.2, float(np.hypot(logs[0].std(), logs[1].std())))
        spread = 1.35 * float(np.median(abs(ratios - centre)))
        return cls(centre, min(max(spread, 0.08), 0.3 * chance), chance)

    def mismatch(
        self, first: NDArray[np.float64], second: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        """How far each log ratio is from the usual one."""
        return np.abs(np.log((second + _SMOOTHING) / (first + _SMOOTHING)) - self.centre)


class Run(NamedTuple):
    """One side's verses in a search."""

    lengths: NDArray[np.float64]
    follows: NDArray[np.bool_]  # whether each comes straight after the one before it
    scores: Floats  # [k, i, j]: the other side's verse j under verses i to i + k


@kernel
def length_score(model: Lengths, first: float, second: float) -> float:
    """The log odds that verses of these lengths are translations."""
    gap = np.log((second + _SMOOTHING) / (first + _SMOOTHING)) - model.centre
    spread = model.spread * np.sqrt(0.5 + _USUAL_LENGTH / (first + second + 2 * _SMOOTHING))
    spread = min(spread, model.chance)
    tails = (4 + (gap / model.chance) ** 2) / (4 + (gap / spread) ** 2)
    return float(np.log(model.chance / spread * tails * tails * np.sqrt(tails)))


@kernel
def score_lengths(
    model: Lengths, first: NDArray[np.float64], second: NDArray[np.float64], scores: Floats
) -> None:
    """Add each pair's `length_score`."""
    for pair in range(len(scores)):
        scores[pair] += length_score(model, first[pair], second[pair])


@inlined
def _unbroken(run: Run, start: int, count: int) -> bool:
    whole = start >= 0
    for verse in range(start + 1, start + count):
        whole = whole and run.follows[verse]
    return whole


@inlined
def _span_sums(
    run: Run, other: Run, start: int, count: int, at: int, width: int
) -> tuple[float, float]:
    """The length of some verses of `run`, and their log odds under a span of `other`."""
    length, score = 0.0, 0.0
    for verse in range(start, start + count):
        length += run.lengths[verse]
        score += other.scores[width - 1, at, verse]
    return length, score


class _Table(NamedTuple):
    """For each count of verses used on both sides: the best scores, and the last steps."""

    paired: Floats  # of paths that end in a pair
    best: Floats  # of all paths
    shape: NDArray[np.int8]  # the last pair's, plus len(SHAPES) times the step to it


@inlined
def _best_start(table: _Table, a: Run, b: Run, i: int, j: int, by_ref: bool) -> tuple[float, int]:
    """The best score before a pair that starts at verses i and j, and the step that gives it."""
    best, chosen = table.best[i, j] - (0.0 if by_ref else _OPENING_COST), 0
    if a.follows[i] and b.follows[j]:
        for step in range(1, len(_STEPS)):
            m, n = _STEPS[step]
            if a.follows[i - m] and b.follows[j - n]:
                score = table.paired[i - m, j - n] - _STEP_COST * (m + n)
                if score > best:
                    best, chosen = score, step
    return best, chosen


@kernel
def _fill(table: _Table, a: Run, b: Run, model: Lengths, declared: NDArray[np.int64]) -> None:
    for end_a in range(1, len(a.lengths) + 1):
        for end_b in range(1, len(b.lengths) + 1):
            skipping = max(table.best[end_a - 1, end_b], table.best[end_a, end_b - 1])
            for shape in range(len(SHAPES)):
                m, n = SHAPES[shape]
                i, j = end_a - m, end_b - n
                if not (_unbroken(a, i, m) and _unbroken(b, j, n)):
                    continue
                by_ref = declared[i, 0] == j and declared[i, 1] == m and declared[i, 2] == n
                score, step = _best_start(table, a, b, i, j, by_ref)
                length_a, words_a = _span_sums(a, b, i, m, j, n)
                length_b, words_b = _span_sums(b, a, j, n, i, m)
                score += _DECLARED_BONUS if by_ref else -_SHAPE_COSTS[shape]
                score += WORD_WEIGHT * (words_a + words_b)
                if score + _OPENING_COST + 3 < skipping:
                    continue  # no length could save it, so spare the logarithms
                score += length_score(model, length_a, length_b)
                if score > table.paired[end_a, end_b]:
                    table.paired[end_a, end_b] = score
                    table.shape[end_a, end_b] = shape + len(SHAPES) * step
            table.best[end_a, end_b] = max(skipping, table.paired[end_a, end_b])


def best_path(
    a: Run, b: Run, model: Lengths, declared: NDArray[np.int64]
) -> list[tuple[range, range]]:
    """The pairs with the highest total score. Leaving a verse out is free.

    `declared[i]` is (j, m, n) if the refs pair m verses from i with n verses from j.
    """
    size = len(a.lengths) + 1, len(b.lengths) + 1
    table = _Table(
        np.full(size, -np.inf, np.float32), np.zeros(size, np.float32), np.zeros(size, np.int8)
    )
    _fill(table, a, b, model, declared)
    pairs = []
    i, j, in_run = len(a.lengths), len(b.lengths), False
    while i and j:
        if in_run or table.best[i, j] == table.paired[i, j]:
            step, shape = divmod(int(table.shape[i, j]), len(SHAPES))
            m, n = SHAPES[shape]
            pairs.append((range(i - m, i), range(j - n, j)))
            i, j, in_run = i - m - _STEPS[step][0], j - n - _STEPS[step][1], step > 0
        elif table.best[i, j] == table.best[i - 1, j]:
            i -= 1
        else:
            j -= 1
    return pairs[::-1]
