"""Phrase pairs that are consistent with the word alignment, with their orientations."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from targman.cores import thread_count, thread_map
from targman.smt.bitext import Bitext, Ragged
from targman.smt.hashing import SEED, join, key_of, mix
from targman.smt.kernels import Array, Key, Record, inner, kernel

MONOTONE, SWAP, OTHER = 0, 1, 2
_TOP_BYTE = np.uint64(56)

OCCURRENCE = np.dtype(
    [
        ("source_hash", "u1"),  # equal phrases have equal bytes, so work can be divided by them
        ("target_hash", "u1"),
        ("source_at", "i4"),
        ("target_at", "i4"),
        ("source_length", "u1"),
        ("target_length", "u1"),
        ("before", "u1"),  # orientation to the previous phrase
        ("after", "u1"),  # and to the next
    ]
)

Span = tuple[int, int]  # start, and end excluded


class Keys(NamedTuple):
    """The keys of some occurrences."""

    sources: Array
    pairs: Array
    variants: Array  # of both phrases and the links between them


@inner
def _linked(links: Ragged, f: int, e: int) -> bool:
    found = False
    for link in range(links.starts[e], links.starts[e + 1]):
        found |= links.values[link] == f
    return found


@inner
def _orientation(links: Ragged, e: int, inside: bool, along: int, across: int, edge: int) -> int:
    """The orientation to target word `e`, from the source words on either side of a phrase.

    `along` is the side that monotone order expects. Past the end of the sentence (not `inside`),
    the only link is the corner at source position `edge`.
    """
    if not inside:
        return MONOTONE if along == edge else OTHER
    monotone, swap = _linked(links, along, e), _linked(links, across, e)
    return OTHER if monotone == swap else MONOTONE if monotone else SWAP


@inner
def _links_key(links: Ragged, source_at: int, target: Span) -> Key:
    key = SEED
    for e in range(target[0], target[1]):
        for link in range(links.starts[e], links.starts[e + 1]):
            key = mix(key, (e - target[0]) << 8 | (links.values[link] - source_at))
    return key


@inner
def _describe(bitext: Bitext, sentence: int, source: Span, target: Span, pair: Record) -> None:
    (f0, f1), (e0, e1), links = source, target, bitext.links
    pair.source_hash = key_of(bitext.source.values, f0, f1) >> _TOP_BYTE
    pair.target_hash = key_of(bitext.target.values, e0, e1) >> _TOP_BYTE
    pair.source_at, pair.source_length = f0, f1 - f0
    pair.target_at, pair.target_length = e0, e1 - e0
    first_f, last_f = bitext.source.starts[sentence], bitext.source.starts[sentence + 1]
    first_e, last_e = bitext.target.starts[sentence], bitext.target.starts[sentence + 1]
    pair.before = _orientation(links, e0 - 1, e0 > first_e, f0 - 1, f1, first_f - 1)
    pair.after = _orientation(links, e1, e1 < last_e, f1, f0 - 1, last_f)


@inner
def _unaligned(back: Ragged, f: int) -> bool:
    return bool(back.starts[f] == back.starts[f + 1])


@inner
def _consistent(back: Ragged, source: Span, target: Span) -> bool:
    """Whether every link of the source words stays inside the target span."""
    inside = True
    for link in range(back.starts[source[0]], back.starts[source[1]]):
        inside &= target[0] <= back.values[link] < target[1]
    return inside


@inner
def _widest(back: Ragged, core: Span, first: int, last: int) -> Span:
    """A source span widened over the unaligned words beside it."""
    start, end = core
    while start > first and _unaligned(back, start - 1):
        start -= 1
    while end < last and _unaligned(back, end):
        end += 1
    return start, end


@kernel
def _extract(bitext: Bitext, back: Ragged, sentences: Span, limit: int, pairs: Array) -> int:
    """Count the pairs in these sentences, and describe those that `pairs` has room for."""
    links = bitext.links
    count = 0
    for sentence in range(sentences[0], sentences[1]):
        first, last = bitext.source.starts[sentence], bitext.source.starts[sentence + 1]
        target_end = bitext.target.starts[sentence + 1]
        for e0 in range(bitext.target.starts[sentence], target_end):
            low, high = last + 0, first + 0
            for e1 in range(e0 + 1, min(e0 + limit, target_end) + 1):
                for link in range(links.starts[e1 - 1], links.starts[e1]):
                    low, high = min(low, links.values[link]), max(high, links.values[link] + 1)
                if not (0 < high - low <= limit and _consistent(back, (low, high), (e0 + 0, e1))):
                    continue
                lowest, highest = _widest(back, (low, high), first, last)
                for f0 in range(max(lowest, high - limit), low + 1):
                    for f1 in range(high, min(highest, f0 + limit) + 1):
                        if count < len(pairs):
                            _describe(bitext, sentence, (f0, f1), (e0 + 0, e1), pairs[count])
                        count += 1
    return count


def extract(bitext: Bitext, back: Ragged, limit: int) -> Array:
    """Every occurrence of a pair of up to `limit` words a side. `back` is the mirrored links."""
    cuts = np.linspace(0, len(bitext.source.starts) - 1, thread_count() + 1).astype(int).tolist()
    shares = list(pairwise(cuts))
    nowhere = np.empty(0, OCCURRENCE)
    counts = thread_map(lambda share: _extract(bitext, back, share, limit, nowhere), shares)
    pairs = np.empty(sum(counts), OCCURRENCE)
    parts = list(zip(shares, np.split(pairs, np.cumsum(counts)[:-1]), strict=True))
    thread_map(lambda part: _extract(bitext, back, part[0], limit, part[1]), parts)
    return pairs


@kernel
def _find_target_keys(words: Array, found: Array, keys: Array) -> None:
    for row in range(len(found)):
        start = found[row].target_at + 0
        keys[row] = key_of(words, start, start + np.int64(found[row].target_length))


def target_keys(bitext: Bitext, found: Array) -> Array:
    """What tells the target phrases of these occurrences apart."""
    keys = np.empty(len(found), np.uint64)
    _find_target_keys(bitext.target.values, found, keys)
    return keys


@kernel
def _find_keys(bitext: Bitext, found: Array, targets: Array, keys: Keys) -> None:
    for row in range(len(found)):
        f0, e0 = found[row].source_at + 0, found[row].target_at + 0
        f1, e1 = f0 + np.int64(found[row].source_length), e0 + np.int64(found[row].target_length)
        keys.sources[row] = key_of(bitext.source.values, f0, f1)
        keys.pairs[row] = join(keys.sources[row], targets[row])
        keys.variants[row] = join(keys.pairs[row], _links_key(bitext.links, f0, (e0, e1)))


def keys_of(bitext: Bitext, found: Array) -> Keys:
    """What tells these occurrences apart."""
    keys = Keys(*np.empty((3, len(found)), np.uint64))
    _find_keys(bitext, found, target_keys(bitext, found), keys)
    return keys
