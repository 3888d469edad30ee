"""Word alignment by two HMMs that are trained to agree (Liang, Taskar and Klein 2006).

Each direction gives every link a posterior probability. Both learn from the product of the two,
which stops rare words from collecting links that only one direction believes in.
"""

from typing import NamedTuple

import numpy as np

from targman.cores import thread_map
from targman.smt.bitext import Bitext, Ragged, group
from targman.smt.hashing import number_keys
from targman.smt.kernels import Array, inner, kernel

_WORD_ROUNDS, _HMM_ROUNDS = 4, 5
_MAX_JUMP = 12
_NULL_SHARE = 0.15
_PRIOR = 1e-5  # added to every word's count of every translation


class _Way(NamedTuple):
    """One direction: `generated` words each come from a `given` word or from nothing."""

    given: Ragged
    generated: Ragged
    transposed: bool  # a sentence's cells are stored by target word, then source word
    emissions: Array  # for each word pair, P(generated | given)
    from_nothing: Array  # for each generated word
    jumps: Array  # weights of the distances -_MAX_JUMP to _MAX_JUMP
    jump_counts: Array
    posteriors: Array  # for each cell


class _Cells(NamedTuple):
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


@kernel
def _list_cells(source: Ragged, target: Ragged, keys: Array) -> None:
    cell = 0
    for sentence in range(len(source.starts) - 1):
        for e in target.values[target.starts[sentence] : target.starts[sentence + 1]]:
            for f in source.values[source.starts[sentence] : source.starts[sentence + 1]]:
                keys[cell] = f << 32 | e
                cell += 1


@inner
def _jump(start: int, end: int) -> int:
    return min(max(end - start, -_MAX_JUMP), _MAX_JUMP) + _MAX_JUMP


@inner
def _set_moves(way: _Way, scratch: _Scratch, width: int) -> None:
    for start in range(width):
        total = 0.0
        for end in range(width):
            total += way.jumps[_jump(start, end)]
        for end in range(width):
            scratch.moves[start, end] = (1 - _NULL_SHARE) * way.jumps[_jump(start, end)] / total
            scratch.moved[start, end] = 0


@inner
def _forward(way: _Way, scratch: _Scratch, words: Array, width: int) -> None:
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
def _backward(way: _Way, scratch: _Scratch, words: Array, width: int) -> None:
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
def _ignore_order(way: _Way, scratch: _Scratch, words: Array, width: int) -> None:
    """The posteriors of IBM model 1."""
    for step in range(len(words)):
        total = way.from_nothing[words[step]] * _NULL_SHARE * width
        for end in range(width):
            total += scratch.emitted[step, end]
        for end in range(width):
            scratch.linked[step, end] = scratch.emitted[step, end] / total


@kernel
def _expect(way: _Way, cells: _Cells, scratch: _Scratch, ordered: bool) -> None:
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


@kernel
def _count_agreed(cells: _Cells, forward: Array, backward: Array, counts: Array) -> None:
    for cell in range(len(forward)):
        counts[cells.pairs[cell]] += forward[cell] * backward[cell]


def _maximise(way: _Way, counts: Array, given: Array, generated: Array) -> None:
    """Re-estimate one direction from the agreed count of each word pair."""
    size = len(way.from_nothing)
    way.emissions[:] = (counts + _PRIOR) / (np.bincount(given, counts) + _PRIOR * size)[given]
    lone = np.bincount(way.generated.values, minlength=size) - np.bincount(generated, counts, size)
    lone = np.maximum(lone, 0) + 100 * _PRIOR
    way.from_nothing[:] = lone / lone.sum()
    if way.jump_counts.any():
        way.jumps[:] = way.jump_counts + 1
        way.jumps[[0, -1]] /= _MAX_JUMP  # these stand for all longer jumps too
        way.jump_counts[:] = 0


def link_posteriors(source: Ragged, target: Ragged) -> tuple[Array, Array, Array]:
    """Likely links as source and target positions, with the mean of their two posteriors."""
    widths, heights = np.diff(source.starts).astype(np.int64), np.diff(target.starts)
    starts = np.r_[0, np.cumsum(widths * heights)]
    keys = np.empty(starts[-1], np.int64)
    _list_cells(source, target, keys)
    pairs, firsts = number_keys(keys)
    cells, words = _Cells(pairs, starts), (keys[firsts] >> 32, keys[firsts] & 0xFFFFFFFF)
    del keys
    longest = int(max(widths.max(), heights.max())) + 1
    ways = [
        _Way(
            given,
            generated,
            transposed,
            np.ones(len(firsts), np.float32),
            np.ones(generated.values.max() + 1, np.float32),
            1 / (1 + np.abs(np.arange(-_MAX_JUMP, _MAX_JUMP + 1) - 1.0)),
            np.zeros(2 * _MAX_JUMP + 1),
            np.empty(len(pairs), np.float32),
        )
        for given, generated, transposed in ((source, target, False), (target, source, True))
    ]
    for number in range(_WORD_ROUNDS + _HMM_ROUNDS + 1):
        if number:
            counts = np.zeros(len(firsts))
            _count_agreed(cells, ways[0].posteriors, ways[1].posteriors, counts)
            _maximise(ways[0], counts, *words)
            _maximise(ways[1], counts, *words[::-1])
        ordered = number >= _WORD_ROUNDS
        thread_map(
            lambda way: _expect(
                way, cells, _Scratch(*np.zeros((6, longest + 2, longest), np.float32)), ordered
            ),
            ways,
        )
    mean = (ways[0].posteriors + ways[1].posteriors) / 2
    likely = np.flatnonzero(mean > 0.05)
    sentences = np.searchsorted(starts, likely, "right") - 1
    rows, columns = np.divmod(likely - starts[sentences], widths[sentences])
    return source.starts[sentences] + columns, target.starts[sentences] + rows, mean[likely]


def align_by_agreement(source: Ragged, target: Ragged) -> Bitext:
    """The links whose mean posterior is over a half."""
    sources, targets, posteriors = link_posteriors(source, target)
    kept = posteriors > 0.5
    return Bitext(source, target, group(targets[kept], sources[kept], len(target.values)))
