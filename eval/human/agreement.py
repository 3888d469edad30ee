"""Means, correlation and agreement, for ratings from 1 to 5 in which NaN is a missing one.

A figure that the ratings cannot give, such as the deviation of one number, is None.
"""

import numpy as np

from targman.eval.metric import Floats

_POINTS = np.arange(1, 6)


def mean(ratings: Floats) -> float | None:
    """The mean of all the ratings."""
    given = ratings[~np.isnan(ratings)]
    return float(given.mean()) if len(given) else None


def deviation(ratings: Floats) -> float | None:
    """The sample standard deviation."""
    given = ratings[~np.isnan(ratings)]
    return float(given.std(ddof=1)) if len(given) > 1 else None


def correlation(first: Floats, second: Floats) -> float | None:
    """Pearson's r over the places that have both ratings."""
    both = ~np.isnan(first + second)
    if not deviation(first[both]) or not deviation(second[both]):
        return None
    return float(np.corrcoef(first[both], second[both])[0, 1])


def point_counts(ratings: Floats) -> Floats:
    """[rater, item] to [item, point]: how many raters gave each point."""
    counts: Floats = (ratings[..., None] == _POINTS).sum(axis=0).astype(float)
    return counts


def agreement(ratings: Floats) -> dict[str, float | None]:
    """How far the raters agree, from [rater, item]. Items with one rating do not count.

    `alpha` is Krippendorff's, for ordinal data. `kappa` is Fleiss', which gives a near miss no
    credit. `exact` and `within_one` are shares of pairs of raters, averaged over the items.
    """
    counts = point_counts(ratings)
    counts = counts[counts.sum(axis=1) > 1]
    if not len(counts):
        return dict.fromkeys(("alpha", "kappa", "exact", "within_one"))
    raters = counts.sum(axis=1)[:, None, None]
    pairs = counts[:, :, None] * (counts[:, None, :] - np.eye(len(_POINTS)))  # [item, point, point]
    shares = (pairs / (raters * (raters - 1))).mean(axis=0)
    coincidences, totals = (pairs / (raters - 1)).sum(axis=0), counts.sum(axis=0)
    ranks = totals.cumsum() - totals / 2
    distances = np.subtract.outer(ranks, ranks) ** 2
    expected = (np.outer(totals, totals) * distances).sum() / (totals.sum() - 1)
    chance = ((totals / totals.sum()) ** 2).sum()
    return {
        "alpha": float(1 - (coincidences * distances).sum() / expected) if expected else None,
        "kappa": float((shares.trace() - chance) / (1 - chance)) if expected else None,
        "exact": float(shares.trace()),
        "within_one": float(shares[np.abs(np.subtract.outer(_POINTS, _POINTS)) <= 1].sum()),
    }
