"""Word alignment by two HMMs that are trained to agree (Liang, Taskar and Klein 2006).

Each direction gives every link a posterior probability. Both learn from the product of the two,
which stops rare words from collecting links that only one direction believes in.
"""

from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from targman.cores import thread_map
from targman.smt.bitext import Bitext, Ragged, group
from targman.smt.hashing import number_keys
from targman.smt.kernels import Array, inner, kernel

_WORD_ROUNDS, _HMM_ROUNDS = 4, 5
_MAX_JUMP = 12
_NULL_SHARE = 0.15
_BATCH_CELLS = 2_000_000
_PRIOR = 1e-5  # added to every word's count of every translation


class _Model(NamedTuple):
    """What one direction has learnt."""

    emissions: Array  # for each word pair, P(generated | given)
    from_nothing: Array  # for each generated word
    jumps: Array  # weights of the distances -_MAX_JUMP to _MAX_JUMP


class _Way(NamedTuple):
    """One direction over a batch: `generated` words each come from a `given` word or nothing."""

    given: Ragged
    generated: Ragged
    transposed: bool  # a sentence's cells are stored by target word, then source word
    emissions: Array  # for the batch's own word pairs
    from_nothing: Array
    jumps: Array
    jump_counts: Array
    posteriors: Array  # for each cell


class _Cells(NamedTuple):
    """Every meeting of a source and a target word in a sentence."""

    pairs: Array  # the batch's own number for the word pair
    starts: Array


class _Batch(NamedTuple):
    """A run of sentences that one thread works on."""

    source: Ragged
    target: Ragged
    cells: _Cells
    pairs: Array  # the whole text's number for each of the batch's word pairs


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


def _number_cells(source: Ragged, target: Ragged) -> tuple[_Cells, Array]:
    """A batch's cells, and the key of each of its word pairs."""
    starts = np.r_[0, np.cumsum(np.diff(source.starts).astype(np.int64) * np.diff(target.starts))]
    keys = np.empty(starts[-1], np.int64)
    _list_cells(source, target, keys)
    pairs, firsts = number_keys(keys)
    return _Cells(pairs, starts), keys[firsts]


def _batches(source: Ragged, target: Ragged) -> tuple[list[_Batch], Array]:
    """The text in equal batches, and the key of each word pair in it."""
    ends = np.cumsum(np.diff(source.starts).astype(np.int64) * np.diff(target.starts))
    shares = np.linspace(0, ends[-1], 2 * int(ends[-1] // (2 * _BATCH_CELLS)) + 3)
    cuts = np.unique(np.r_[0, np.searchsorted(ends, shares[1:], "right")]).tolist()
    sides = [
        [side._replace(starts=side.starts[first : last + 1]) for side in (source, target)]
        for first, last in pairwise(cuts)
    ]
    cells, own_keys = zip(*thread_map(lambda both: _number_cells(*both), sides), strict=True)
    splits, keys = np.cumsum([*map(len, own_keys)])[:-1], np.concatenate(own_keys)
    del own_keys
    numbers, firsts = number_keys(keys)
    parts = zip(sides, cells, np.split(numbers, splits), strict=True)
    return [_Batch(f, e, some, pairs) for (f, e), some, pairs in parts], keys[firsts]


def _both_ways(batch: _Batch, models: list[_Model], ordered: bool) -> list[_Way]:
    """Each direction's posteriors and jump counts for a batch."""
    sides, ways = (batch.source, batch.target), []
    longest = max(int(np.diff(side.starts).max()) for side in sides) + 1
    scratch = _Scratch(*np.zeros((6, longest + 2, longest), np.float32))
    for back, model in enumerate(models):
        own = model._replace(emissions=model.emissions[batch.pairs])
        results = np.zeros(len(model.jumps)), np.empty(len(batch.cells.pairs), np.float32)
        ways.append(_Way(sides[back], sides[1 - back], bool(back), *own, *results))
        _expect(ways[-1], batch.cells, scratch, ordered)
    return ways


def _count(batch: _Batch, models: list[_Model], ordered: bool) -> tuple[Array, list[Array]]:
    """The agreed count of each of a batch's word pairs, and each direction's jump counts."""
    forward, backward = _both_ways(batch, models, ordered)
    counts = np.zeros(len(batch.pairs), np.float32)
    _count_agreed(batch.cells, forward.posteriors, backward.posteriors, counts)
    return counts, [forward.jump_counts, backward.jump_counts]


def _maximise(
    model: _Model, counts: Array, jumps: Array, words: tuple[Array, Array], totals: Array
) -> None:
    """Re-estimate a direction. `words` are each pair's given and generated word."""
    (given, generated), size = words, len(totals)
    model.emissions[:] = (counts + _PRIOR) / (np.bincount(given, counts) + _PRIOR * size)[given]
    lone = np.maximum(totals - np.bincount(generated, counts, size), 0) + 100 * _PRIOR
    model.from_nothing[:] = lone / lone.sum()
    if jumps.any():
        model.jumps[:] = jumps + 1
        model.jumps[[0, -1]] /= _MAX_JUMP  # these stand for all longer jumps too


def _learn(batches: list[_Batch], keys: Array, source: Ragged, target: Ragged) -> list[_Model]:
    """The source-to-target model and the reverse one."""
    sources, targets = (keys >> 32).astype(np.int32), keys.astype(np.int32)
    words = (sources, targets), (targets, sources)
    totals = np.bincount(target.values), np.bincount(source.values)
    near = 1 / (1 + np.abs(np.arange(-_MAX_JUMP, _MAX_JUMP + 1) - 1.0))
    models = [
        _Model(np.ones(len(keys), np.float32), np.ones(len(each), np.float32), near.copy())
        for each in totals
    ]
    for number in range(_WORD_ROUNDS + _HMM_ROUNDS):
        count = partial(_count, models=models, ordered=number >= _WORD_ROUNDS)
        counts, jumps = np.zeros(len(keys)), np.zeros((2, len(near)))
        for batch, (agreed, moves) in zip(batches, thread_map(count, batches), strict=True):
            counts[batch.pairs] += agreed
            jumps += moves
        steps = [*zip(models, [counts] * 2, jumps, words, totals, strict=True)]
        thread_map(lambda step: _maximise(*step), steps)
    return models


def link_posteriors(source: Ragged, target: Ragged) -> tuple[Array, Array, Array]:
    """Likely links as source and target positions, with the mean of their two posteriors."""
    batches, keys = _batches(source, target)
    models = _learn(batches, keys, source, target)

    def links(batch: _Batch) -> tuple[Array, Array, Array]:
        forward, backward = _both_ways(batch, models, True)
        mean, starts = (forward.posteriors + backward.posteriors) / 2, batch.cells.starts
        likely = np.flatnonzero(mean > 0.05)
        sentences = np.searchsorted(starts, likely, "right") - 1
        widths = np.diff(batch.source.starts)[sentences]
        rows, columns = np.divmod(likely - starts[sentences], widths)
        firsts = batch.source.starts[sentences], batch.target.starts[sentences]
        return firsts[0] + columns, firsts[1] + rows, mean[likely]

    sources, targets, means = map(np.concatenate, zip(*thread_map(links, batches), strict=True))
    return sources, targets, means


def align_by_agreement(source: Ragged, target: Ragged) -> Bitext:
    """The links whose mean posterior is over a half."""
    sources, targets, posteriors = link_posteriors(source, target)
    kept = posteriors > 0.5
    return Bitext(source, target, group(targets[kept], sources[kept], len(target.values)))
