"""From extracted phrase pairs to a scored table, as Moses' `score` and `consolidate` do."""

from typing import NamedTuple

import numpy as np

from targman.cores import thread_map
from targman.smt.bitext import Bitext, Ragged, mirror
from targman.smt.extract import extract
from targman.smt.hashing import number_keys, pair_keys
from targman.smt.kernels import Array, inner, kernel
from targman.smt.lexicon import lexical_weights
from targman.smt.table import ENTRY, Table, build_table, floored_log

_ORIENTATION_PRIOR = 0.5


class _Variants(NamedTuple):
    """The distinct ways in which each pair is aligned, seen from one side."""

    pairs: Array
    counts: Array
    given_at: Array
    generated_at: Array
    lengths: Array  # of the generated side


@inner
def _sorts_later(links: Ragged, variants: _Variants, one: int, other: int) -> bool:
    """Compare two alignments of a pair as lists, per generated word, of given positions."""
    shift = variants.given_at[one] - variants.given_at[other]
    for word in range(variants.lengths[one]):
        mine, theirs = variants.generated_at[one] + word, variants.generated_at[other] + word
        my_count = links.starts[mine + 1] - links.starts[mine]
        their_count = links.starts[theirs + 1] - links.starts[theirs]
        for link in range(min(my_count, their_count)):
            my_link = links.values[links.starts[mine] + link] - shift
            their_link = links.values[links.starts[theirs] + link]
            if my_link != their_link:
                return bool(my_link > their_link)
        if my_count != their_count:
            return bool(my_count > their_count)
    return False


@kernel
def _weigh(links: Ragged, weights: Array, variants: _Variants, best: Array, lex: Array) -> None:
    """Choose each pair's most frequent alignment, and multiply its words' lexical weights."""
    for variant in range(len(variants.pairs)):
        pair = variants.pairs[variant]
        if best[pair] >= 0:
            lead = variants.counts[variant] - variants.counts[best[pair]]
            if lead < 0 or (lead == 0 and not _sorts_later(links, variants, variant, best[pair])):
                continue
        best[pair] = variant
        lex[pair] = 1.0
        for word in range(variants.lengths[variant]):
            lex[pair] *= weights[variants.generated_at[variant] + word]


def _lexical(bitext: Bitext, variants: _Variants, pair_count: int) -> tuple[Array, Array]:
    """For each pair, its chosen variant and its log lexical weight."""
    best, lex = np.full(pair_count, -1, np.int32), np.empty(pair_count)
    _weigh(bitext.links, lexical_weights(bitext), variants, best, lex)
    return best, floored_log(lex)


def _orientations(found: Array, pairs: Array, counts: Array) -> Array:
    """Smoothed log probabilities of the three orientations, before and then after each pair."""
    logs = np.empty((len(counts), 6), np.float32)
    totals = counts + 3 * _ORIENTATION_PRIOR
    for column in range(6):
        seen = pairs[found["after" if column >= 3 else "before"] == column % 3]
        shares = (np.bincount(seen, minlength=len(counts)) + _ORIENTATION_PRIOR) / totals
        logs[:, column] = np.log(shares)
    return logs


def _conditional(counts: Array, given: Array) -> Array:
    """log P(pair | its `given` side), by relative frequency."""
    return floored_log(counts / np.bincount(given, counts)[given])


def _count_features(counts: Array, sources: Array, targets: Array) -> list[Array]:
    """How rare a pair and its sides are, from which tuning learns how far to trust its scores."""
    rarities = [np.bincount(side, counts)[side] for side in (sources, targets)]
    return [np.float32(1) / (count + 0.5).astype(np.float32) for count in (counts, *rarities)] + [
        floored_log(counts)
    ]


def score_phrases(bitext: Bitext, limit: int, copies: int = 0) -> Table:
    """The table of p(f|e), lex(f|e), p(e|f) and lex(e|f), with reordering probabilities.

    Given how many `copies` of the corpus the text pools, it has count features too.
    """
    return build_table(*_score_pairs(bitext, limit, copies))


def _score_pairs(bitext: Bitext, limit: int, copies: int) -> tuple[Array, Array, Array, Array]:
    """Each distinct pair's source key, entry, scores and orientations."""
    mirrored = mirror(bitext)
    found = extract(bitext, mirrored.links, limit)
    (sources, _), (targets, _), (variant_of, variant_at) = thread_map(
        lambda key: number_keys(found[key].copy()), ["source_key", "target_key", "links_key"]
    )
    pairs, pair_at = number_keys(pair_keys(sources, targets))
    counts = np.bincount(pairs)
    seen = pairs[variant_at], np.bincount(variant_of)
    source_at, target_at = found["source_at"][variant_at], found["target_at"][variant_at]
    direct = _Variants(*seen, source_at, target_at, found["target_length"][variant_at])
    inverse = _Variants(*seen, target_at, source_at, found["source_length"][variant_at])
    (best, direct_lex), (_, inverse_lex) = thread_map(
        lambda side: _lexical(*side, len(counts)), [(bitext, direct), (mirrored, inverse)]
    )
    columns = [
        _conditional(counts, targets[pair_at]),
        inverse_lex,
        _conditional(counts, sources[pair_at]),
        direct_lex,
    ]
    if copies:
        columns += _count_features(counts / copies, sources[pair_at], targets[pair_at])
    entries = np.zeros(len(counts), ENTRY)
    for field in ("source_at", "target_at", "source_length", "target_length"):
        entries[field] = found[field][variant_at[best]]
    scores = np.column_stack(columns)
    return found["source_key"][pair_at], entries, scores, _orientations(found, pairs, counts)
