"""The candidates that tuning has seen so far."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from targman.smt.bitext import starts_of
from targman.smt.bleu import bleu
from targman.smt.hashing import number_rows
from targman.smt.kernels import Array

_LEAST_VARIANCE = 0.0025


class Pool(NamedTuple):
    """Candidates, grouped by sentence."""

    features: Array  # float32 (candidates, features)
    statistics: Array  # float32 (candidates, BLEU statistics)
    starts: Array


def pool_of(lists: Sequence[tuple[Array, Array]]) -> Pool:
    """A pool from each sentence's features and statistics."""
    return Pool(
        np.concatenate([features for features, _ in lists], dtype=np.float32),
        np.concatenate([statistics for _, statistics in lists], dtype=np.float32),
        starts_of([len(features) for features, _ in lists]),
    )


def sentences_of(pool: Pool) -> Array:
    """The sentence of each candidate."""
    return np.repeat(np.arange(len(pool.starts) - 1, dtype=np.int32), np.diff(pool.starts))


def merge(old: Pool, new: Pool) -> Pool:
    """Both pools' candidates, each once."""
    sentences = np.r_[sentences_of(old), sentences_of(new)]
    features = np.concatenate([old.features, new.features])
    statistics = np.concatenate([old.statistics, new.statistics])
    _, distinct = number_rows(np.column_stack([sentences.astype(np.float32), features]))
    rows = distinct[np.argsort(sentences[distinct], kind="stable")]
    return Pool(features[rows], statistics[rows], starts_of(np.bincount(sentences[rows])))


def chosen(pool: Pool, weights: Array) -> Array:
    """Each sentence's best candidate under `weights`; the first of equals."""
    scores = pool.features.astype(float) @ weights
    best = np.maximum.reduceat(scores, pool.starts[:-1])
    rows = np.where(scores == best[sentences_of(pool)], np.arange(len(scores)), len(scores))
    return np.minimum.reduceat(rows, pool.starts[:-1])


def pool_bleu(pool: Pool, weights: Array) -> float:
    """The BLEU of the candidates that `weights` choose."""
    return bleu(pool.statistics[chosen(pool, weights)].sum(axis=0, dtype=float))


def feature_covariance(pool: Pool) -> Array:
    """How the features vary within a sentence's candidates. None has a variance of 0."""
    sizes = np.diff(pool.starts)
    means = np.add.reduceat(pool.features, pool.starts[:-1]) / sizes[:, None].astype(np.float32)
    deviations = pool.features - means.repeat(sizes, axis=0)
    covariance: Array = deviations.T @ deviations / len(deviations)
    return covariance + _LEAST_VARIANCE * np.eye(len(covariance))
