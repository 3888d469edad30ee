"""Context-free estimates of phrase pairs, which order the table and give future costs."""

from itertools import pairwise

import numpy as np

from targman.cores import thread_map
from targman.smt.automaton import advance
from targman.smt.bitext import Ragged, starts_of
from targman.smt.features import LN_10, PHRASE_PENALTY, TABLE, WORD_PENALTY
from targman.smt.hashing import SEED, find, index_keys, mix
from targman.smt.kernels import Array, Record, inner, kernel
from targman.smt.model import Tables
from targman.smt.ngrams import RESERVED
from targman.smt.operations import Phrase, Tape, blank_tape, walk_alone
from targman.smt.table import Table

_ENTRIES_AT_ONCE = 1 << 16


@inner
def score_words(tables: Tables, model: int, state: int, words: Array) -> tuple[float, int]:
    """A language model's natural-log score of `words`, and its state after them."""
    total, new_word = 0.0, tables.symbols.shape[1] - 1
    for word in words:
        score, state = advance(
            tables.automaton, state, tables.symbols[model, min(word, new_word)] + 0
        )
        total += score
    return total * LN_10, state


@inner
def score_operations(tables: Tables, state: int, tape: Tape) -> tuple[float, int]:
    """The base-10 score of the operations on the tape, and the model's state after them."""
    total = 0.0
    for step in range(tape.walk[0].count):
        score, state = advance(tables.automaton, state, tape.operations[step] + RESERVED)
        total += score
    return total, state


@inner
def estimate_words(tables: Tables, words: Array) -> float:
    """The weighted penalties and language model scores of a phrase, out of context."""
    layout, weights = tables.layout, tables.weights
    total: float = weights[PHRASE_PENALTY] - weights[WORD_PENALTY] * len(words)
    for model in range(layout.hints - layout.language_models):
        total += (
            weights[layout.language_models + model] * score_words(tables, model, model, words)[0]
        )
    return total


@inner
def phrase_of(entry: Record, start: int) -> Phrase:
    """A table entry, laid over the sentence from `start`."""
    return Phrase(
        start + 0,
        entry.source_at + 0,
        int(np.int64(entry.source_length)),
        entry.target_at + 0,
        int(np.int64(entry.target_length)),
    )


@inner
def _estimate_operations(tables: Tables, entry: Record, tape: Tape) -> float:
    weights, at, walk = tables.weights, tables.layout.osm, tape.walk[0]
    walk_alone(tape, tables.cepts, phrase_of(entry, 0))
    total: float = weights[at] * score_operations(tables, len(tables.symbols), tape)[0]
    total += weights[at + 1] * walk.gap_width + weights[at + 2] * walk.gaps_inserted
    return float(total + weights[at + 3] * walk.gaps_open + weights[at + 4] * walk.insertions)


@kernel
def _estimate(tables: Tables, first: int, last: int, tape: Tape) -> None:
    table = tables.table
    for row in range(first, last):
        entry = table.entries[row]
        words = tables.text.target.values[entry.target_at : entry.target_at + entry.target_length]
        total = estimate_words(tables, words)
        for column in range(table.scores.shape[1]):
            total += tables.weights[TABLE + column] * table.scores[row, column]
        if tables.layout.osm < tables.layout.language_models:
            total += _estimate_operations(tables, entry, tape)
        entry.estimate = total


def _rank_groups(tables: Tables, starts: Array) -> None:
    """Estimate and sort the entries of the source phrases that lie between `starts`."""
    first, last = int(starts[0]), int(starts[-1])
    _estimate(tables, first, last, blank_tape(tables.longest_source, tables.longest_target))
    entries, scores = tables.table.entries[first:last], tables.table.scores[first:last]
    # One integer sort: the group above, then the estimate's bits, turned to sort descending.
    bits = entries["estimate"].view(np.int32).astype(np.int64)
    groups = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    order = np.argsort(
        groups << 32 | np.where(bits < 0, bits & 0xFFFFFFFF, 0x7FFFFFFF - bits), kind="stable"
    )
    entries[:], scores[:] = entries.take(order), scores.take(order, axis=0)


def rank(tables: Tables, weights: Array) -> Tables:
    """The model under new weights. Each source phrase's entries are put best first, in place."""
    tables, starts = tables._replace(weights=weights), tables.table.starts
    firsts = np.unique(np.searchsorted(starts, range(0, starts[-1], _ENTRIES_AT_ONCE)))
    cuts = pairwise([*firsts.tolist(), len(starts) - 1])
    thread_map(lambda cut: _rank_groups(tables, starts[cut[0] : cut[1] + 1]), [*cuts])
    return tables


@kernel
def _mark_needed(table: Table, text: Ragged, longest: int, needed: Array) -> None:
    for sentence in range(len(text.starts) - 1):
        end = text.starts[sentence + 1]
        for start in range(text.starts[sentence], end):
            key = SEED
            for position in range(start, min(start + longest, end)):
                key = mix(key, text.values[position])
                group = find(table.sources, key)
                if group >= 0:
                    needed[group] = True


def restrict(tables: Tables, text: Ragged) -> Tables:
    """The model with only the source phrases that occur in `text`, which is quick to rank."""
    table = tables.table
    needed, sizes = np.zeros(len(table.starts) - 1, bool), np.diff(table.starts)
    _mark_needed(table, text, tables.longest_source, needed)
    rows = np.repeat(needed, sizes)
    index, starts = index_keys(table.sources.keys[needed]), starts_of(sizes[needed])
    small = Table(index, starts, table.entries[rows], table.scores[rows], table.orientations)
    return tables._replace(table=small)
