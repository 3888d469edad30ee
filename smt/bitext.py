"""Text as arrays of word numbers, and word-aligned parallel text."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from targman.smt.kernels import Array


class Vocabulary(dict[str, int]):
    """Numbers words in order of first appearance: looking up a new word adds it."""

    def __missing__(self, word: str) -> int:
        self[word] = number = len(self)
        return number


class Ragged(NamedTuple):
    """Rows of different lengths: row `i` is `values[starts[i]:starts[i + 1]]`."""

    values: Array  # int32
    starts: Array  # int32


class Bitext(NamedTuple):
    """Aligned sentences. Positions count through the whole text, not through a sentence."""

    source: Ragged
    target: Ragged
    links: Ragged  # for each target position, its source positions, ascending


def starts_of(lengths: Array | Sequence[int]) -> Array:
    """Where rows of these lengths start, and where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int32)
    np.cumsum(lengths, out=starts[1:], dtype=np.int32)
    return starts


def ragged(rows: Sequence[Sequence[int]]) -> Ragged:
    """Lists of numbers as one array."""
    values = np.fromiter(chain.from_iterable(rows), np.int32)
    return Ragged(values, starts_of([len(row) for row in rows]))


def encode(lines: Iterable[str], vocabulary: Vocabulary) -> Ragged:
    """Lines of space-separated words as numbers. New words join the vocabulary."""
    return ragged([[vocabulary[word] for word in line.split(" ") if word] for line in lines])


def rows_of(table: Ragged) -> list[list[Any]]:
    """The rows as lists."""
    values, starts = table.values.tolist(), table.starts.tolist()
    return [values[starts[row] : starts[row + 1]] for row in range(len(starts) - 1)]


def row_numbers(table: Ragged) -> Array:
    """For each value, the row that holds it."""
    return np.repeat(np.arange(len(table.starts) - 1, dtype=np.int32), np.diff(table.starts))


def concatenate(tables: Sequence[Ragged]) -> Ragged:
    """The rows of all the tables, in order."""
    lengths = np.concatenate([np.diff(table.starts) for table in tables])
    return Ragged(np.concatenate([table.values for table in tables]), starts_of(lengths))


def group(rows: Array, values: Array, row_count: int) -> Ragged:
    """`values` gathered into the rows that `rows` names, ascending within each."""
    order = np.argsort((rows.astype(np.int64) << 32) | values)
    return Ragged(values[order].astype(np.int32), starts_of(np.bincount(rows, minlength=row_count)))


def mirror(bitext: Bitext) -> Bitext:
    """The same alignment with source and target exchanged."""
    links = group(bitext.links.values, row_numbers(bitext.links), len(bitext.source.values))
    return Bitext(bitext.target, bitext.source, links)


def with_links(source: Ragged, target: Ragged, links: Sequence[Sequence[int]]) -> Bitext:
    """A bitext from each sentence's links, given as source, target, source, target ..."""
    flat = ragged(links)
    sentences = row_numbers(flat)[::2]
    sources = flat.values[::2] + source.starts[sentences]
    targets = flat.values[1::2] + target.starts[sentences]
    return Bitext(source, target, group(targets, sources, len(target.values)))


def pool(bitexts: Sequence[Bitext]) -> Bitext:
    """Several bitexts as one."""
    offsets = starts_of([len(bitext.source.values) for bitext in bitexts])
    links = [
        Ragged(bitext.links.values + offset, bitext.links.starts)
        for bitext, offset in zip(bitexts, offsets, strict=False)
    ]
    return Bitext(
        concatenate([bitext.source for bitext in bitexts]),
        concatenate([bitext.target for bitext in bitexts]),
        concatenate(links),
    )
