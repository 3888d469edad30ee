"""The buffers that one thread decodes in, and the description of one sentence."""

from typing import NamedTuple

import numpy as np

from targman.smt.hashing import KeyIndex, empty_index
from targman.smt.heap import HEAP
from targman.smt.hints import Hints
from targman.smt.kernels import Array
from targman.smt.model import Search, Tables
from targman.smt.operations import Tape, blank_tape

WINDOW = 62  # coverage is a bit mask that reaches this far past the first gap

# A translation from outside the table. A forced one replaces all others for its words; any
# other is used only where the table cannot translate the word by itself.
EXTRA = np.dtype(
    [("start", "i4"), ("end", "i4"), ("target_at", "i4"), ("target_length", "i4"), ("forced", "i4")]
)
OPTION = np.dtype(
    [
        ("entry", "i4"),  # a row of the table, or ~row of the sentence's extras
        ("start", "i4"),
        ("end", "i4"),
        ("before", "i4"),
        ("after", "i4"),
        ("estimate", "f4"),
    ]
)
SPAN = np.dtype([("first", "i4"), ("last", "i4")])  # its options, best first
NODE = np.dtype(
    [
        ("score", "f8"),
        ("coverage", "i8"),  # bit i is the word at first_gap + i
        ("history", "i8"),  # the last target words, packed
        ("future", "f4"),
        ("debt", "f4"),
        ("first_gap", "i4"),
        ("start", "i4"),  # the last phrase
        ("end", "i4"),
        ("after", "i4"),
        ("cursor", "i4"),  # the operation model's walk
        ("gaps", "i4"),
        ("option", "i4"),
        ("previous", "i4"),
        ("rival", "i4"),  # the next best node that recombined with this one, or -1
    ]
)
# A hypothesis and a span that it may translate next, with the next option to try there.
EDGE = np.dtype(
    [
        ("node", "i4"),
        ("option", "i4"),
        ("last", "i4"),
        ("future", "f4"),
        ("debt", "f4"),
        ("base", "f4"),
        ("turn", "i4"),
    ]
)
# The end of a path through the lattice: a node, and the detour that it continues with.
DETOUR = np.dtype([("words", "u8"), ("node", "i4"), ("rest", "i4")])

_DETOURS_PER_WORD_AND_PATH = 12


class Sentence(NamedTuple):
    """One source line."""

    words: Array  # int32; -1 for a word that the model has never seen
    extras: Array  # EXTRA, by start
    extra_words: Array  # int32 target words
    hints: Hints
    contexts: Array  # the joint model's view of each position


class Options(NamedTuple):
    """A sentence's translation options and future costs."""

    options: Array  # OPTION
    spans: Array  # SPAN (words, longest phrase + 1)
    future: Array  # float32 (words + 1, WINDOW + 2): by start and length; last, to the end


class Lattice(NamedTuple):
    """The hypotheses. Node 0 is the empty one; the last two are scratch."""

    nodes: Array  # NODE
    states: Array  # int32 (nodes, n-gram models)
    stacks: Array  # int32 (words + 1, stack): the nodes kept, best first
    sizes: Array  # int32 (words + 1)


class Paths(NamedTuple):
    """The n best translations."""

    words: Array  # int32
    word_starts: Array
    options: Array  # int32
    option_starts: Array
    features: Array  # float64 (n, features)


class Workspace(NamedTuple):
    """All that a search writes to."""

    options: Options
    lattice: Lattice
    edges: Array  # EDGE
    heap: Array  # HEAP
    recombined: KeyIndex  # the signatures in the stack being filled
    winners: Array  # int32: the best node with each signature
    tape: Tape
    tally: Array  # float64: where the search throws its feature values
    detours: Array  # DETOUR
    visited: KeyIndex  # the (node, words after it) that a path has gone through
    paths: Paths


def allocate(
    tables: Tables, search: Search, words: int, source: int, target: int, n_best: int
) -> Workspace:
    """Room for a sentence of `words` words and phrases of `source` and `target` words."""
    nodes = words * search.pops + 3
    edges = search.stack * source * (min(search.distortion_limit, words) + 1)
    detours = (words + 1) * (n_best * _DETOURS_PER_WORD_AND_PATH + 2)
    return Workspace(
        Options(
            np.empty(words * source * (search.table_limit + 1), OPTION),
            np.empty((words, source + 1), SPAN),
            np.empty((words + 1, WINDOW + 2), np.float32),
        ),
        Lattice(
            np.zeros(nodes, NODE),
            np.empty((nodes, len(tables.start_states)), np.int32),
            np.empty((words + 1, search.stack), np.int32),
            np.empty(words + 1, np.int32),
        ),
        np.empty(edges, EDGE),
        np.empty(max(edges, search.pops, detours), HEAP),
        empty_index(search.pops),
        np.empty(search.pops, np.int32),
        blank_tape(words, target),
        np.zeros(tables.layout.size),
        np.empty(detours, DETOUR),
        empty_index(detours),
        Paths(
            np.empty(n_best * words * target, np.int32),
            np.zeros(n_best + 1, np.int32),
            np.empty(n_best * words, np.int32),
            np.zeros(n_best + 1, np.int32),
            np.empty((n_best, tables.layout.size)),
        ),
    )
