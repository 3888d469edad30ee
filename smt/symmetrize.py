"""grow-diag-final-and, in the order that Moses' symal visits the points."""

import numpy as np

from targman.smt.bitext import Bitext, Ragged
from targman.smt.kernels import Array, inner, kernel

_NEIGHBOURS = ((-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1))


@inner
def _link(grid: Array, e: int, f: int) -> None:
    """The grid's last row and column say which words have any link."""
    grid[e, f] = grid[e, -1] = grid[-1, f] = True


@inner
def _grow(grid: Array, forward: Array, backward: Array) -> bool:
    """One sweep that adds neighbouring points of the union. True if it added any."""
    grew = False
    for e in range(len(forward)):
        for f in range(len(backward)):
            if not grid[e, f]:
                continue
            for step_e, step_f in _NEIGHBOURS:
                near_e, near_f = e + step_e, f + step_f
                if (
                    0 <= near_e < len(forward)
                    and 0 <= near_f < len(backward)
                    and (forward[near_e] == near_f or backward[near_f] == near_e)
                    and not (grid[near_e, -1] and grid[-1, near_f])
                ):
                    _link(grid, near_e, near_f)
                    grew = True
    return grew


@inner
def _symmetrize(grid: Array, forward: Array, backward: Array) -> None:
    grid[:] = False
    for e in range(len(forward)):
        if forward[e] >= 0 and backward[forward[e]] == e:
            _link(grid, e, forward[e])
    while _grow(grid, forward, backward):
        pass
    for e in range(len(forward)):
        if forward[e] >= 0 and not (grid[e, -1] or grid[-1, forward[e]]):
            _link(grid, e, forward[e])
    for f in range(len(backward)):
        if backward[f] >= 0 and not (grid[backward[f], -1] or grid[-1, f]):
            _link(grid, backward[f], f)


@kernel
def _symmetrize_all(bitext: Bitext, forward: Array, backward: Array, grids: Array) -> int:
    source, target, links = bitext
    count = 0
    for sentence in range(len(source.starts) - 1):
        f0, f1 = source.starts[sentence], source.starts[sentence + 1]
        e0, e1 = target.starts[sentence], target.starts[sentence + 1]
        grid = grids[: e1 - e0 + 1, : f1 - f0 + 1]
        _symmetrize(grid, forward[e0:e1], backward[f0:f1])
        for e in range(e0, e1):
            for f in range(f0, f1):
                if grid[e - e0, f - f0]:
                    links.values[count] = f
                    count += 1
            links.starts[e + 1] = count
    return count


def grow_diag_final_and(source: Ragged, target: Ragged, forward: Array, backward: Array) -> Bitext:
    """Join two one-way alignments.

    `forward` has each target word's source word, as a place in its sentence or -1, and
    `backward` each source word's target word.
    """
    room = np.empty(len(forward) + len(backward), np.int32)
    links = Ragged(room, np.zeros(len(forward) + 1, np.int32))
    grids = np.empty((np.diff(target.starts).max() + 1, np.diff(source.starts).max() + 1), bool)
    count = _symmetrize_all(Bitext(source, target, links), forward, backward, grids)
    return Bitext(source, target, Ragged(room[:count], links.starts))
