"""Word translation probabilities from link counts, and the lexical weight of each word."""

from typing import NamedTuple

import numpy as np

from targman.smt.bitext import Bitext, row_numbers
from targman.smt.hashing import number_keys, pair_keys
from targman.smt.kernels import Array

NULL = -1
_DECIMALS = 7  # Moses scores phrases from its rounded lexicon files


class Lexicon(NamedTuple):
    """One row per link, then per unaligned target word, then per unaligned source word."""

    sources: Array  # word numbers, or NULL
    targets: Array
    probabilities: Array  # w(target | source)


def lexicon(bitext: Bitext) -> Lexicon:
    """Relative link counts. An unaligned word counts once, with NULL."""
    source, target, links = bitext
    lone_targets = target.values[np.diff(links.starts) == 0]
    lone_sources = np.delete(source.values, links.values)
    sources = np.r_[source.values[links.values], np.full(len(lone_targets), NULL), lone_sources]
    targets = np.r_[
        target.values[row_numbers(links)], lone_targets, np.full(len(lone_sources), NULL)
    ]
    pairs, _ = number_keys(pair_keys(sources, targets))
    probabilities = np.bincount(pairs)[pairs] / np.bincount(sources + 1)[sources + 1]
    return Lexicon(sources, targets, probabilities.round(_DECIMALS))


def lexical_weights(bitext: Bitext) -> Array:
    """For each target position, the mean w(e|f) over its links, or w(e|NULL)."""
    probabilities = lexicon(bitext).probabilities
    link_count, fertility = len(bitext.links.values), np.diff(bitext.links.starts)
    sums = np.bincount(row_numbers(bitext.links), probabilities[:link_count], len(fertility))
    weights: Array = sums / np.maximum(fertility, 1)
    lone = np.flatnonzero(fertility == 0)
    weights[lone] = probabilities[link_count : link_count + len(lone)]
    return weights
