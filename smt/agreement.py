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
from targman.smt.hmm import MAX_JUMP, Cells, Way, expect
from targman.smt.kernels import Array, kernel

_WORD_ROUNDS, _HMM_ROUNDS = 4, 5
_BATCH_CELLS = 2_000_000
_PRIOR = 1e-5  # added to every word's count of every translation


class _Model(NamedTuple):
    """What one direction has learnt, as `Way` holds it but for the whole text's word pairs."""

    emissions: Array
    from_nothing: Array
    jumps: Array


class _Batch(NamedTuple):
    """A run of sentences that one thread works on."""

    source: Ragged
    target: Ragged
    cells: Cells
    pairs: Array  # the whole text's number for each of the batch's word pairs


@kernel
def _list_cells(source: Ragged, target: Ragged, keys: Array) -> None:
    cell = 0
    for sentence in range(len(source.starts) - 1):
        for e in target.values[target.starts[sentence] : target.starts[sentence + 1]]:
            for f in source.values[source.starts[sentence] : source.starts[sentence + 1]]:
                keys[cell] = f << 32 | e
                cell += 1


@kernel
def _count_agreed(cells: Cells, forward: Array, backward: Array, counts: Array) -> None:
    for cell in range(len(forward)):
        counts[cells.pairs[cell]] += forward[cell] * backward[cell]


def _cell_starts(source: Ragged, target: Ragged) -> Array:
    sizes = np.diff(source.starts).astype(np.int64) * np.diff(target.starts)
    return np.append(0, np.cumsum(sizes))


def _number_cells(source: Ragged, target: Ragged) -> tuple[Cells, Array]:
    """A batch's cells, and the key of each of its word pairs."""
    starts = _cell_starts(source, target)
    keys = np.empty(starts[-1], np.int64)
    _list_cells(source, target, keys)
    pairs, firsts = number_keys(keys)
    return Cells(pairs, starts), keys[firsts]


def _batches(source: Ragged, target: Ragged) -> tuple[list[_Batch], Array]:
    """The text in equal batches, and the key of each word pair in it."""
    ends = _cell_starts(source, target)[1:]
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


def _both_ways(batch: _Batch, models: list[_Model], ordered: bool) -> list[Way]:
    """Each direction's posteriors and jump counts for a batch."""
    sides, ways = (batch.source, batch.target), []
    for back, model in enumerate(models):
        own = model._replace(emissions=model.emissions[batch.pairs])
        results = np.zeros(len(model.jumps)), np.empty(len(batch.cells.pairs), np.float32)
        ways.append(Way(sides[back], sides[1 - back], bool(back), *own, *results))
        expect(ways[-1], batch.cells, ordered)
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
        model.jumps[[0, -1]] /= MAX_JUMP  # these stand for all longer jumps too


def _learn(batches: list[_Batch], keys: Array, source: Ragged, target: Ragged) -> list[_Model]:
    """The source-to-target model and the reverse one."""
    sources, targets = (keys >> 32).astype(np.int32), keys.astype(np.int32)
    words = (sources, targets), (targets, sources)
    totals = np.bincount(target.values), np.bincount(source.values)
    near = 1 / (1 + np.abs(np.arange(-MAX_JUMP, MAX_JUMP + 1) - 1.0))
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
