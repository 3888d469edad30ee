"""The phrase table. An entry points at one occurrence in the aligned text, and copies nothing."""

from typing import NamedTuple

import numpy as np

from targman.allocator import return_freed_memory
from targman.smt.bitext import starts_of
from targman.smt.hashing import KeyIndex, index_keys, number_keys, number_rows
from targman.smt.kernels import Array

LOG_FLOOR = -100.0

ENTRY = np.dtype(
    [
        ("source_at", "i4"),
        ("target_at", "i4"),
        ("before", "i4"),  # rows of `Table.orientations`
        ("after", "i4"),
        ("estimate", "f4"),  # the weighted score out of context; set by ranking
        ("source_length", "u2"),
        ("target_length", "u2"),
    ]
)


class Table(NamedTuple):
    """Entries grouped by source phrase, best first once they are ranked."""

    sources: KeyIndex  # a source phrase's key to its group
    starts: Array  # where each group starts
    entries: Array  # ENTRY
    scores: Array  # float32 (entries, table features), as logarithms
    orientations: Array  # float32 (rows, 3): log P(monotone, swap, other); row 0 is all zeros


def floored_log(probabilities: Array) -> Array:
    """Natural logarithms as Moses loads them: never below -100."""
    logs: Array = np.log(np.maximum(probabilities, np.exp(LOG_FLOOR))).astype(np.float32)
    return logs


def build_table(source_keys: Array, entries: Array, scores: Array, orientations: Array) -> Table:
    """Group entries by source, and share equal rows of `orientations` (entries, 6)."""
    halves = np.concatenate([np.zeros((1, 3), np.float32), orientations.reshape(-1, 3)])
    rows, distinct = number_rows(halves)
    entries["before"], entries["after"] = rows[1::2], rows[2::2]
    groups, firsts = number_keys(source_keys)
    order = np.argsort(groups, kind="stable")
    return Table(
        index_keys(source_keys[firsts]),
        starts_of(np.bincount(groups)),
        entries.take(order),
        scores.take(order, axis=0),
        halves[distinct],
    )


def join_tables(parts: list[Table]) -> Table:
    """Tables of different source phrases as one. It empties `parts`, to free them as it goes."""
    index = index_keys(np.concatenate([part.sources.keys for part in parts]))
    starts = starts_of(np.concatenate([np.diff(part.starts) for part in parts]))
    orientations = np.concatenate([part.orientations for part in parts])
    rows, distinct = number_rows(orientations)
    entries = np.empty(starts[-1], ENTRY)
    scores = np.empty((starts[-1], parts[0].scores.shape[1]), np.float32)
    end = 0
    while parts:
        return_freed_memory()
        part = parts.pop(0)
        start, end = end, end + len(part.entries)
        entries[start:end], scores[start:end] = part.entries, part.scores
        for field in ("before", "after"):
            entries[field][start:end] = rows[part.entries[field]]
        rows = rows[len(part.orientations) :]
    return Table(index, starts, entries, scores, orientations[distinct])
