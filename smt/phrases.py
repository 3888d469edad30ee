"""From extracted phrase pairs to a scored table, as Moses' `score` and `consolidate` do."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from targman.cores import thread_map
from targman.smt.bitext import Bitext, Ragged, mirror
from targman.smt.extract import extract, keys_of, target_keys
from targman.smt.hashing import number_keys
from targman.smt.kernels import Array, inner, kernel
from targman.smt.lexicon import lexical_weights
from targman.smt.table import ENTRY, Table, build_table, floored_log, join_tables

T = TypeVar("T")

_ORIENTATION_PRIOR = 0.5
_SHARE_SIZE = 1 << 18  # occurrences that are scored together, so that their tables stay in cache


class _Side(NamedTuple):
    """The alignment seen from one side."""

    links: Ragged
    weights: Array  # the lexical weight of each generated word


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


def _lexical(side: _Side, variants: _Variants, pair_count: int) -> tuple[Array, Array]:
    """For each pair, its chosen variant and its log lexical weight."""
    best, lex = np.full(pair_count, -1, np.int32), np.empty(pair_count)
    _weigh(*side, variants, best, lex)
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


def _count_features(counts: Array, sources: Array, targets: Array) -> list[Array]:
    """How rare a pair and its sides are, from which tuning learns how far to trust its scores."""
    rarities = [1 / (count + 0.5).astype(np.float32) for count in (counts, sources, targets)]
    return [*rarities, floored_log(counts)]


def _by_share(hashes: Array, work: Callable[[Array], T]) -> list[T]:
    """`work` on the rows of each share of the occurrences. Equal phrases are in one share."""
    count = min(256, 1 << (len(hashes) // _SHARE_SIZE).bit_length())
    shares = hashes & np.uint8(count - 1)
    return thread_map(lambda share: work(np.flatnonzero(shares == share)), range(count))


def _target_counts(bitext: Bitext, found: Array) -> Array:
    """For each occurrence, how often its target phrase was extracted."""
    counts = np.empty(len(found), np.int32)

    def count(rows: Array) -> None:
        targets, _ = number_keys(target_keys(bitext, found.take(rows)))
        counts[rows] = np.bincount(targets)[targets]

    _by_share(found["target_hash"], count)
    return counts


def score_phrases(bitext: Bitext, limit: int, copies: int = 0) -> Table:
    """The table of p(f|e), lex(f|e), p(e|f) and lex(e|f), with reordering probabilities.

    Given how many `copies` of the corpus the text pools, it has count features too.
    """
    return join_tables(_score_shares(bitext, limit, copies))


def _score_shares(bitext: Bitext, limit: int, copies: int) -> list[Table]:
    sides = thread_map(
        lambda text: _Side(text.links, lexical_weights(text)), [bitext, mirror(bitext)]
    )
    found = extract(bitext, sides[1].links, limit)
    targets = _target_counts(bitext, found)
    return _by_share(
        found["source_hash"],
        lambda rows: _score_share(bitext, sides, found.take(rows), targets[rows], copies),
    )


def _score_share(
    bitext: Bitext, sides: list[_Side], found: Array, target_counts: Array, copies: int
) -> Table:
    """The table of some source phrases, from all their occurrences."""
    keys = keys_of(bitext, found)
    sources, _ = number_keys(keys.sources)
    pairs, pair_at = number_keys(keys.pairs)
    variant_of, variant_at = number_keys(keys.variants)
    counts = np.bincount(pairs)
    seen = pairs[variant_at], np.bincount(variant_of)
    source_at, target_at = found["source_at"][variant_at], found["target_at"][variant_at]
    direct = _Variants(*seen, source_at, target_at, found["target_length"][variant_at])
    inverse = _Variants(*seen, target_at, source_at, found["source_length"][variant_at])
    best, direct_lex = _lexical(sides[0], direct, len(counts))
    _, inverse_lex = _lexical(sides[1], inverse, len(counts))
    totals = np.bincount(sources)[sources[pair_at]], target_counts[pair_at]
    columns = [floored_log(counts / totals[1]), inverse_lex]
    columns += [floored_log(counts / totals[0]), direct_lex]
    if copies:
        columns += _count_features(*(each / copies for each in (counts, *totals)))
    entries = np.zeros(len(counts), ENTRY)
    for field in ("source_at", "target_at", "source_length", "target_length"):
        entries[field] = found[field][variant_at[best]]
    orientations = _orientations(found, pairs, counts)
    return build_table(keys.sources[pair_at], entries, np.column_stack(columns), orientations)
