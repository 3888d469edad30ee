"""Tuning: decode, add the n-best lists to the pool, find better weights, and repeat."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from targman import progress
from targman.cores import thread_map
from targman.files import atomic_path
from targman.smt.bitext import ragged
from targman.smt.bleu import References, bleu, join_lines, spell_pieces, statistics_of
from targman.smt.decoder import Request, search_sentence
from targman.smt.features import UNKNOWN_WORD
from targman.smt.kernels import Array
from targman.smt.mert import mert
from targman.smt.mira import mira
from targman.smt.model import Model
from targman.smt.pool import Pool, feature_covariance, merge, pool_of
from targman.smt.ranking import rank, restrict
from targman.smt.risk import minimise_risk
from targman.smt.settings import Settings

_TUNED = slice(UNKNOWN_WORD + 1, None)  # the unknown-word weight stays at 1, as in Moses
_RESTARTS = 4
_REACH = 0.04  # how far one round may move a weight, as a share of all the weights' effect


def optimise(pool: Pool, weights: Array, tuner: str, rng: np.random.Generator) -> Array:
    """Better weights for the pool, near enough to `weights` for the pool to speak for them."""
    if tuner == "mira":
        return mira(pool, weights, rng)
    found = minimise_risk(pool, weights)
    if tuner == "mert":
        found = _bounded_mert(pool, found / (np.abs(found).sum() or 1), rng)
    scaled: Array = found / (np.abs(found).sum() or 1)
    return scaled


def _bounded_mert(pool: Pool, weights: Array, rng: np.random.Generator) -> Array:
    """The mean of several short climbs from around a smooth optimum.

    Long climbs, and the best of them, fit the accidents of the tuning set.
    """
    spreads = np.sqrt(np.diag(feature_covariance(pool)))
    reach = _REACH * np.linalg.norm(weights * spreads) / spreads
    starts = weights + reach * rng.uniform(-0.5, 0.5, (_RESTARTS, len(weights)))
    starts[0] = weights
    climbs = mert(pool, starts, np.array([weights - reach, weights + reach]))
    mean: Array = np.mean([found for _, found in climbs], axis=0)
    return mean


def tune(
    model: Model,
    requests: Sequence[Request],
    references: Sequence[References],
    words: Callable[[str], str],
    settings: Settings,
    seed: int,
    work: Path,
) -> tuple[Array, list[float]]:
    """The weights that decoded the tuning set best, and the BLEU of each round."""
    small = restrict(
        model.tables, ragged([request.sentence.words.tolist() for request in requests])
    )
    pieces = spell_pieces(model.target_words, words)
    new_pieces = [spell_pieces(request.new_words, words) for request in requests]

    def decode(weights: Array) -> Pool:
        table = small.table  # ranked in a copy, so that ties fall alike after a resumption
        table = table._replace(entries=table.entries.copy(), scores=table.scores.copy())
        tables = rank(small._replace(table=table), weights)

        def candidates(number: int) -> tuple[Array, Array]:
            found = search_sentence(
                tables, model.search, requests[number].sentence, settings.n_best
            )
            keys = join_lines(found.words, pieces, new_pieces[number])
            return found.features[:, _TUNED], statistics_of(keys, references[number])

        return pool_of(thread_map(candidates, range(len(requests))))

    tried, scores, pool = _resume(work / "tuning.npz", model.tables.weights)
    while len(scores) < settings.tuning_rounds:
        new = decode(tried[-1])
        scores.append(100 * bleu(new.statistics[new.starts[:-1]].sum(axis=0, dtype=float)))
        progress.note(
            f"Tuning round {len(scores)} of {settings.tuning_rounds}: BLEU {scores[-1]:.2f}"
        )
        pool = merge(pool or new, new)
        if len(scores) < settings.tuning_rounds:
            rng = np.random.default_rng([seed, len(scores)])
            tried.append(np.r_[1.0, optimise(pool, tried[-1][_TUNED], settings.tuner, rng)])
        with atomic_path(work / "tuning.npz") as scratch:
            np.savez(scratch, tried=tried, scores=scores, **pool._asdict())
    return tried[int(np.argmax(scores))], scores


def _resume(path: Path, weights: Array) -> tuple[list[Array], list[float], Pool | None]:
    """The weights tried, their scores and the pool, from an interrupted run if there was one."""
    if not path.exists():
        return [weights], [], None
    with np.load(path) as saved:
        pool = Pool(*(saved[field] for field in Pool._fields))
        return list(saved["tried"]), saved["scores"].tolist(), pool
