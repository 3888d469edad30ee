"""N-gram models as one finite automaton, so that a model's whole context is one integer."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from targman.smt.kernels import Array, Key, inner, kernel
from targman.smt.ngrams import BEGIN, UNKNOWN, Ngrams

ARC = np.dtype([("state", "i4"), ("symbol", "i4"), ("score", "f4"), ("next", "i4")])
# `symbols` has a bit set for each arc out, which answers most failed look-ups without a probe.
STATE = np.dtype([("backoff", "f4"), ("shorter", "i4"), ("symbols", "u8")])

_ODD = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_SLOTS_PER_ARC = 1.6


class Automaton(NamedTuple):
    """State `k` is the empty context of model `k`. Scores are base-10 logarithms."""

    arcs: Array  # ARC, an open-addressing table; a free slot has state -1
    states: Array  # STATE


@inner
def _bit(symbol: int) -> Key:
    return np.uint64(1) << np.uint64(symbol & 63)


@inner
def _slot(arcs: Array, state: int, symbol: int) -> int:
    """The slot of an arc, or the free one where it belongs."""
    key = (np.uint64(state) << _HALF | np.uint64(symbol)) * _ODD
    slot = int(np.int64((key >> _HALF) * np.uint64(len(arcs)) >> _HALF))
    while arcs[slot].state >= 0 and (arcs[slot].state != state or arcs[slot].symbol != symbol):
        slot = slot + 1 if slot + 1 < len(arcs) else 0
    return slot


@inner
def advance(automaton: Automaton, state: int, symbol: int) -> tuple[float, int]:
    """The score of `symbol` in a context, and the context after it."""
    score = 0.0
    while True:
        context = automaton.states[state]
        if context.symbols & _bit(symbol):
            arc = automaton.arcs[_slot(automaton.arcs, state, symbol)]
            if arc.state >= 0:
                return score + arc.score, arc.next + 0
        if context.shorter < 0:
            symbol = UNKNOWN  # every model has this arc
        else:
            score += context.backoff
            state = context.shorter


@kernel
def _add_order(automaton: Automaton, ngrams: Ngrams, sources: Array, own: Array) -> None:
    """Add arcs from the states `sources`. `own` is each n-gram's own state, or -1."""
    for row in range(len(sources)):
        state, symbol = sources[row] + 0, ngrams.symbols[row] + 0
        shorter = automaton.states[state].shorter + 0
        suffix = state if shorter < 0 else advance(automaton, shorter, symbol)[1]
        if own[row] >= 0:
            automaton.states[own[row]].backoff = ngrams.backoffs[row]
            automaton.states[own[row]].shorter = suffix
        arc = automaton.arcs[_slot(automaton.arcs, state, symbol)]
        arc.state, arc.symbol, arc.score = state, symbol, ngrams.scores[row]
        arc.next = own[row] if own[row] >= 0 else suffix
        automaton.states[state].symbols |= _bit(symbol)


def compile_models(models: Sequence[Sequence[Ngrams]]) -> tuple[Automaton, Array]:
    """The automaton of several models, and each model's state at the start of a sentence."""
    total = sum(len(ngrams.symbols) for model in models for ngrams in model)
    arcs, states = (
        np.zeros(int(total * _SLOTS_PER_ARC) + 1, ARC),
        np.zeros(total + len(models), STATE),
    )
    arcs["state"] = states["shorter"] = -1
    starts = np.arange(len(models), dtype=np.int32)
    count = len(models)
    for root, model in enumerate(models):
        below = np.array([root], np.int32)
        for length, ngrams in enumerate(model, 1):
            # Only a context that can change a later score needs a state.
            needed = np.zeros(len(ngrams.symbols), bool)
            if length < len(model):
                needed |= ngrams.backoffs != 0
                needed[model[length].contexts] = True
            own = np.where(needed, count + np.cumsum(needed) - 1, -1).astype(np.int32)
            count += int(needed.sum())
            _add_order(Automaton(arcs, states), ngrams, below[ngrams.contexts], own)
            if length == 1:
                starts[root] = own[ngrams.symbols == BEGIN].max(initial=root)
            below = own
    return Automaton(arcs, states[:count].copy()), starts


def decompile(automaton: Automaton, root: int) -> list[Ngrams]:
    """The n-grams of one model, recovered from the automaton."""
    arcs = automaton.arcs[automaton.arcs["state"] >= 0]
    visited = np.zeros(len(automaton.states), bool)
    model = []
    frontier, rows = np.array([root]), np.array([0])
    while len(frontier):
        visited[frontier] = True
        row_of = np.full(len(visited), -1, np.int32)
        row_of[frontier] = rows
        level = arcs[row_of[arcs["state"]] >= 0]
        level = level[np.lexsort((level["symbol"], row_of[level["state"]]))]
        rows = np.flatnonzero(~visited[level["next"]])  # the n-grams with a state of their own
        frontier = level["next"][rows]
        backoffs = np.zeros(len(level), np.float32)
        backoffs[rows] = automaton.states["backoff"][frontier]
        model.append(Ngrams(row_of[level["state"]], level["symbol"], level["score"], backoffs))
    return model
