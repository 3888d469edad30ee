"""What a study's ratings say, ready for JSON."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from targman.eval.human.agreement import agreement, correlation, deviation, mean, point_counts
from targman.eval.human.ratings import Ratings
from targman.eval.human.study import SCALES, Study
from targman.eval.metric import Floats
from targman.eval.significance import RESAMPLES, SEED, interval, paired_test, resample

_MIN_SENTENCES = 5  # with fewer, resampling says nothing


def results(study: Study, ratings: Ratings) -> dict[str, Any]:
    """Figures for each system, pair of systems, sentence and rater, and the raters' agreement."""
    values = ratings.values
    # [scale, rater, sentence] for each system
    by_system = {
        system: values[..., [system in item.systems for item in study.items]]
        for system in study.systems
    }
    return {
        "systems": [
            {"name": system, "correlation": correlation(*table)}
            | {scale: _describe(rows) for scale, rows in zip(SCALES, table, strict=True)}
            for system, table in by_system.items()
        ],
        "correlation": correlation(*values),
        "pairs": list(_pairs(by_system)),
        "agreement": {scale: agreement(rows) for scale, rows in zip(SCALES, values, strict=True)},
        "sentences": [
            {key: getattr(item, key) for key in ("sentence", "systems", "source", "translation")}
            | _means(values[..., index])
            for index, item in enumerate(study.items)
        ],
        "raters": [
            {"name": rater} | _means(values[:, index]) for index, rater in enumerate(ratings.raters)
        ],
        "comments": [
            {"rater": rater, "sentence": study.items[item].sentence}
            | {"systems": study.items[item].systems, "text": text}
            for rater, item, text in ratings.comments
        ],
    }


def _means(values: Floats) -> dict[str, Any]:
    """From [scale, rating]."""
    means = dict(zip(SCALES, map(mean, values), strict=True))
    return means | {"overall": mean(values), "ratings": int((~np.isnan(values)).any(axis=0).sum())}


def _describe(ratings: Floats) -> dict[str, Any]:
    """From [rater, sentence]."""
    samples = _resampled_means(ratings)
    return {
        "ratings": int((~np.isnan(ratings)).sum()),
        "mean": mean(ratings),
        "deviation": deviation(ratings),
        "interval": None if samples is None else interval(samples),
        "distribution": point_counts(ratings).sum(axis=0).astype(int).tolist(),
    }


def _pairs(by_system: dict[str, Floats]) -> Iterator[dict[str, Any]]:
    """Differences on what the same rater said of the same sentence."""
    for other, system in itertools.combinations(by_system, 2):
        for scale, gaps in zip(SCALES, by_system[system] - by_system[other], strict=True):
            if (samples := _resampled_means(gaps)) is not None:
                test = paired_test(float(np.nanmean(gaps)), samples)
                yield {"system": system, "other": other, "scale": scale} | test._asdict()


def _resampled_means(ratings: Floats) -> Floats | None:
    """[rater, sentence] to [resample]. Sentences are redrawn whole, with all their ratings."""
    rated = ratings[:, ~np.isnan(ratings).all(axis=0)]
    if rated.shape[-1] < _MIN_SENTENCES:
        return None
    sums = np.stack([np.nansum(rated, axis=0), (~np.isnan(rated)).sum(axis=0)], axis=-1)
    (drawn,) = resample([sums[None]], RESAMPLES, SEED)
    return drawn[0, :, 0] / drawn[0, :, 1]
