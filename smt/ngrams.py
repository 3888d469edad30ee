"""Interpolated modified Kneser-Ney estimation of any order, as KenLM's `lmplz` does it."""

from typing import NamedTuple

import numpy as np

from targman.smt.bitext import Ragged, row_numbers
from targman.smt.hashing import number_keys, pair_keys
from targman.smt.kernels import Array

UNKNOWN, BEGIN, END = 0, 1, 2
RESERVED = 3  # word `w` is symbol `w + RESERVED`, so no word is ever taken for a sentence mark
_FALLBACK_DISCOUNTS = np.array([0.0, 0.5, 1.0, 1.5])


class Ngrams(NamedTuple):
    """The n-grams of one order, with their base-10 logarithms as an ARPA file has them."""

    contexts: Array  # the n-gram without its last symbol, as a row of the order below; else 0
    symbols: Array
    scores: Array
    backoffs: Array


class _Counted(NamedTuple):
    contexts: Array
    symbols: Array
    suffixes: Array  # the n-gram without its first symbol, as a row of the order below
    counts: Array
    at_start: Array


def _count(text: Ragged, order: int) -> list[_Counted]:
    """Distinct n-grams of each order in the text, with a mark at each end of each sentence."""
    starts = text.starts + 2 * np.arange(len(text.starts))
    symbols = np.full(starts[-1], END, np.int32)
    symbols[starts[:-1]] = BEGIN
    symbols[np.arange(len(text.values)) + 2 * row_numbers(text) + 1] = text.values + RESERVED
    places = np.arange(len(symbols)) - np.repeat(starts[:-1], np.diff(starts))
    present = np.union1d(np.flatnonzero(np.bincount(symbols)), [UNKNOWN]).astype(np.int32)
    rows = np.searchsorted(present, symbols).astype(np.int32)  # of the n-gram that ends here
    zeros, counts = np.zeros(len(present), np.int32), np.bincount(rows[places > 0])
    levels = [_Counted(zeros, present, zeros, counts, present == BEGIN)]
    for length in range(2, order + 1):
        ends = np.flatnonzero(places >= length - 1)
        numbers, firsts = number_keys(pair_keys(rows[ends - 1], symbols[ends]))
        at = ends[firsts]
        counts, at_start = np.bincount(numbers), places[at] == length - 1
        levels.append(_Counted(rows[at - 1], symbols[at], rows[at], counts, at_start))
        rows[ends] = numbers
    return levels


def discounts(counts: Array) -> Array:
    """What is taken from counts of 0, 1, 2 and more; fixed values when the data give none."""
    tally = np.bincount(np.minimum(counts, 5), minlength=6)
    if not tally[1:4].all():
        return _FALLBACK_DISCOUNTS
    sizes = np.arange(1, 4)
    amounts = sizes - (sizes + 1) * tally[1] / (tally[1] + 2 * tally[2]) * tally[2:5] / tally[1:4]
    found: Array = np.r_[0.0, amounts]
    return found if (amounts > 0).all() else _FALLBACK_DISCOUNTS


def estimate(text: Ragged, order: int, prune_from: int = 0) -> list[Ngrams]:
    """A model of the text. N-grams seen once are left out from order `prune_from` (2 or more)."""
    levels = _count(text, order)
    model: list[Ngrams] = []
    below = np.array([1 / (len(levels[0].symbols) - 1)])  # uniform over all but BEGIN
    kept_below = np.array([True])
    for length, level in enumerate(levels, 1):
        counts = level.counts
        if length < order:  # below the top, a count is the number of distinct words before
            preceded = np.bincount(levels[length].suffixes, minlength=len(counts))
            counts = np.where(level.at_start, counts, preceded)
        kept = level.counts > (1 if 0 < prune_from <= length else -1)
        shares = (counts - discounts(counts)[np.minimum(counts, 3)]) * kept
        totals = np.bincount(level.contexts, counts, len(below))
        spare = 1 - np.bincount(level.contexts, shares, len(below)) / np.maximum(totals, 1)
        below = shares / totals[level.contexts] + spare[level.contexts] * below[level.suffixes]
        if model:
            model[-1].backoffs[:] = np.log10(spare[kept_below])
        scores = np.where(level.symbols == BEGIN, 0, np.log10(below))[kept].astype(np.float32)
        contexts = (np.cumsum(kept_below, dtype=np.int32) - 1)[level.contexts[kept]]
        model.append(Ngrams(contexts, level.symbols[kept], scores, np.zeros_like(scores)))
        kept_below = kept
    return model
