"""Paired bootstrap resampling (Koehn 2004), with the same draws and p-values as sacreBLEU."""

from typing import NamedTuple

import numpy as np

from targman.eval.metric import Floats

RESAMPLES = 1_000
SEED = 12_345
_DRAWS_AT_ONCE = 1 << 20


class Difference(NamedTuple):
    """One system's score less another's, with its 95% interval."""

    difference: float
    low: float
    high: float
    p: float

    @property
    def significant(self) -> bool:
        """Whether the interval excludes 0: a two-sided test at 5%."""
        return self.low > 0 or self.high < 0


def resample(statistics: list[Floats], resamples: int, seed: int) -> list[Floats]:
    """Each [system, verse, column] to [system, resample, column]: sums over redrawn verses.

    Every system and metric gets the same verses in a resample.
    """
    verses = statistics[0].shape[1]
    by_verse = np.hstack([rows.transpose(1, 0, 2).reshape(verses, -1) for rows in statistics])
    random = np.random.default_rng(seed)
    sums = np.empty((resamples, by_verse.shape[1]))
    step = max(1, _DRAWS_AT_ONCE // verses)
    for start in range(0, resamples, step):
        draws = random.integers(verses, size=(min(step, resamples - start), verses))
        counts = np.array([np.bincount(row, minlength=verses) for row in draws], dtype=float)
        sums[start : start + step] = counts @ by_verse
    ends = np.cumsum([len(rows) * rows.shape[2] for rows in statistics])
    return [
        part.reshape(resamples, len(rows), -1).transpose(1, 0, 2)
        for part, rows in zip(np.hsplit(sums, ends[:-1]), statistics, strict=True)
    ]


def interval(samples: Floats) -> tuple[float, float]:
    """The range that holds the middle 95% of the samples."""
    ordered, tail = np.sort(samples), len(samples) // 40
    return float(ordered[tail]), float(ordered[-1 - tail])


def paired_test(observed: float, differences: Floats) -> Difference:
    """Judge an observed difference by the differences in the resamples."""
    observed, differences = round(observed, 10), differences.round(10)  # a tie is exactly 0
    sizes = np.abs(differences)
    # sacreBLEU's formula calls two identical systems different; equal scores get p = 1 here.
    as_large = (sizes - sizes.mean() > abs(observed)).sum() if observed else len(sizes)
    return Difference(observed, *interval(differences), float(as_large + 1) / (len(sizes) + 1))
