"""Clipped n-gram matches for many verses and systems at once, with array operations."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from targman.cores import thread_map
from targman.eval.metric import Floats, Lines, Texts

Integers = NDArray[np.int64]
Splitter = Callable[[str], list[str]]

_END = (1 << 32) - 1  # follows each line, and matches nothing
_BLOCK = 256  # verses at a time: the arrays stay in the processor's cache
_TOKEN_BITS = 32


class Tokens(NamedTuple):
    """Lines of tokens, end to end."""

    ids: Integers
    lengths: Integers


class Matches(NamedTuple):
    """Counts of tokens and of the n-grams that a hypothesis shares with a reference."""

    shared: Floats  # [system, version, verse, order]
    hypothesis_lengths: Floats  # [system, verse]
    reference_lengths: Floats  # [version, verse]


def ngram_totals(lengths: Floats, order: int) -> Floats:
    """[...] to [..., order]: how many n-grams lines of these lengths have."""
    return np.maximum(lengths[..., None] - np.arange(order), 0)


def count_matches(
    texts: Texts, order: int, split: Splitter | None = None, *, pooled: bool = False
) -> Matches:
    """Match the tokens that `split` gives, or characters other than spaces.

    `pooled` makes the versions one, with each n-gram's greatest count, as BLEU does.
    """
    systems, versions = len(texts.systems), len(texts.references)

    def block(start: int) -> Matches:
        columns = [lines[start : start + _BLOCK] for lines in (*texts.references, *texts.systems)]
        lines = list(itertools.chain.from_iterable(columns))
        tokens, lengths = word_ids([lines], split)[0] if split else _character_ids(lines)
        tokens = np.insert(tokens, lengths.cumsum(), _END)
        lengths = lengths.reshape(versions + systems, -1)
        shared = np.stack(list(_match(tokens, lengths, versions, order, pooled)), axis=-1)
        return Matches(shared, lengths[versions:].astype(float), lengths[:versions].astype(float))

    blocks = thread_map(block, range(0, len(texts.references[0]), _BLOCK))
    shared, hypotheses, references = zip(*blocks, strict=True)
    return Matches(np.concatenate(shared, axis=2), np.hstack(hypotheses), np.hstack(references))


def word_ids(columns: Sequence[Lines], split: Splitter) -> list[Tokens]:
    """Each column's words as numbers from one vocabulary."""
    ids: dict[str, int] = defaultdict(itertools.count().__next__)
    numbered = []
    for lines in columns:
        numbers: list[int] = []
        ends = [0]
        for line in lines:
            numbers += map(ids.__getitem__, split(line))
            ends.append(len(numbers))
        numbered.append(Tokens(np.array(numbers, np.int64), np.diff(ends)))
    return numbered


def _character_ids(lines: Lines) -> Tokens:
    lines = [line.replace(" ", "") for line in lines]
    codes = np.frombuffer("".join(lines).encode("utf-32-le"), "<u4")
    return Tokens(codes.astype(np.int64), np.fromiter(map(len, lines), np.int64))


def _match(
    tokens: Integers, lengths: Integers, versions: int, order: int, pooled: bool
) -> Iterator[Floats]:
    """Yield [system, version, verse] for each order. `lengths` is [column, verse], versions first.

    The references form a trie with a root for each verse. Every position walks down it, one level
    for each order, and drops out where no reference goes on as it does.
    """
    columns, verses = lengths.shape
    column, node = np.divmod(np.repeat(np.arange(lengths.size), lengths.ravel() + 1), verses)
    position = np.arange(len(tokens))
    verse_of = np.arange(verses)
    first_hypothesis = np.searchsorted(column, versions)
    for _ in range(order):
        token = tokens[position]
        keys = node << _TOKEN_BITS | token
        cut = np.searchsorted(position, first_hypothesis)
        grams, node = np.unique(keys[:cut], return_inverse=True)
        if not len(grams):
            yield np.zeros((columns - versions, 1 if pooled else versions, verses))
            continue
        node = np.concatenate([node, np.searchsorted(grams[:-1], keys[cut:])])
        alive = np.flatnonzero((grams[node] == keys) & (token != _END))
        position, node = position[alive], node[alive]
        verse_of = verse_of[grams >> _TOKEN_BITS]
        counts = np.bincount(column[position] * len(grams) + node, minlength=columns * len(grams))
        wanted, given = np.split(counts.reshape(columns, -1), [versions])
        if pooled:
            wanted = wanted.max(axis=0, keepdims=True)
        firsts = np.flatnonzero(np.diff(verse_of, prepend=-1))
        shared = np.zeros((len(given), len(wanted), verses))
        clipped = np.minimum(given[:, None], wanted)
        shared[..., verse_of[firsts]] = np.add.reduceat(clipped, firsts, axis=-1)
        yield shared
        position += 1
