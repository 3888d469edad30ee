"""The link posteriors of an HMM alignment model (Vogel et al. 1996), by forward and backward."""

from typing import NamedTuple

import numpy as np

from targman.smt.bitext import Ragged
from targman.smt.kernels import Array, inner, kernel

MAX_JUMP = 12
_NULL_SHARE = 0.15


class Way(NamedTuple):
    """One direction: `generated` words each come from a `given` word or from nothing."""

    given: Ragged
    generated: Ragged
    transposed: bool  # a sentence's cells are stored by target word, then source word
    emissions: Array  # for each word pair, P(generated | given)
    from_nothing: Array  # for each generated word
    jumps: Array  # weights of the distances -MAX_JUMP to MAX_JUMP
    jump_counts: Array
    posteriors: Array  # for each cell


class Cells(NamedTuple):
    """Every meeting of a source and a target word in a sentence."""

    pairs: Array  # the number of the word pair
    starts: Array


class _Scratch(NamedTuple):
    moves: Array  # (given, given)
    moved: Array  # (given, given): expected use of each move
    emitted: Array  # (generated, given)
    linked: Array  # (generated, given): forward probability of a link there
    resting: Array  # (generated + 1, given): of being there, linked or not, before each word
    vectors: Array  # (3, longest)


@inner
def _jump(start: int, end: int) -> int:
    return min(max(end - start, -MAX_JUMP), MAX_JUMP) + MAX_JUMP


@inner
def _set_moves(way: Way, scratch: _Scratch, width: int) -> None:
    for start in range(width):
        total = 0.0
        for end in range(width):
            total += way.jumps[_jump(start, end)]
        for end in range(width):
            scratch.moves[start, end] = (1 - _NULL_SHARE) * way.jumps[_jump(start, end)] / total
            scratch.moved[start, end] = 0


@inner
def _forward(way: Way, scratch: _Scratch, words: Array, width: int) -> None:
    scales = scratch.vectors[0]
    scratch.resting[0, :width] = 0
    scratch.resting[0, 0] = 1
    for step in range(len(words)):
        before, linked = scratch.resting[step], scratch.linked[step]
        linked[:width] = 0
        for start in range(width):
            here, moves = before[start], scratch.moves[start]
            for end in range(width):
                linked[end] += here * moves[end]
        stay = total = _NULL_SHARE * way.from_nothing[words[step]]
        for end in range(width):
            linked[end] *= scratch.emitted[step, end]
            total += linked[end]
        scales[step] = 1 / total
        for end in range(width):
            linked[end] /= total
            scratch.resting[step + 1, end] = linked[end] + before[end] * stay / total


@inner
def _backward(way: Way, scratch: _Scratch, words: Array, width: int) -> None:
    """Turn `linked` into posteriors, and count the moves."""
    scales, after, arriving = scratch.vectors[0], scratch.vectors[1], scratch.vectors[2]
    after[:width] = 1
    for step in range(len(words) - 1, -1, -1):
        for end in range(width):
            scratch.linked[step, end] *= after[end]
            arriving[end] = after[end] * scratch.emitted[step, end] * scales[step]
        stay = _NULL_SHARE * way.from_nothing[words[step]] * scales[step]
        for start in range(width):
            total, here = np.float32(0), scratch.resting[step, start]
            moves, moved = scratch.moves[start], scratch.moved[start]
            for end in range(width):
                total += moves[end] * arriving[end]
                moved[end] += here * arriving[end]
            after[start] = total + after[start] * stay
    for start in range(width):
        for end in range(width):
            way.jump_counts[_jump(start, end)] += (
                scratch.moves[start, end] * scratch.moved[start, end]
            )


@inner
def _ignore_order(way: Way, scratch: _Scratch, words: Array, width: int) -> None:
    """The posteriors of IBM model 1."""
    for step in range(len(words)):
        total = way.from_nothing[words[step]] * _NULL_SHARE * width
        for end in range(width):
            total += scratch.emitted[step, end]
        for end in range(width):
            scratch.linked[step, end] = scratch.emitted[step, end] / total


@kernel
def _expect(way: Way, cells: Cells, scratch: _Scratch, ordered: bool) -> None:
    for sentence in range(len(cells.starts) - 1):
        words = way.generated.values[
            way.generated.starts[sentence] : way.generated.starts[sentence + 1]
        ]
        width, first = (
            way.given.starts[sentence + 1] - way.given.starts[sentence],
            cells.starts[sentence],
        )
        by_step, by_end = (1, len(words)) if way.transposed else (width, 1)
        for step in range(len(words)):
            for end in range(width):
                scratch.emitted[step, end] = way.emissions[
                    cells.pairs[first + step * by_step + end * by_end]
                ]
        if ordered:
            _set_moves(way, scratch, width)
            _forward(way, scratch, words, width)
            _backward(way, scratch, words, width)
        else:
            _ignore_order(way, scratch, words, width)
        for step in range(len(words)):
            for end in range(width):
                way.posteriors[first + step * by_step + end * by_end] = scratch.linked[step, end]


def expect(way: Way, cells: Cells, ordered: bool) -> None:
    """Fill in the posteriors and jump counts. Unless `ordered`, they are IBM model 1's."""
    longest = max(int(np.diff(side.starts).max()) for side in (way.given, way.generated)) + 1
    _expect(way, cells, _Scratch(*np.zeros((6, longest + 2, longest), np.float32)), ordered)
