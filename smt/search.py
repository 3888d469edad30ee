"""Beam search over stacks by number of covered words (Koehn 2004), each filled best first.

Every way of reaching a stack is an edge with a cheap estimate. Only the `pops` most promising
expansions are scored in full, which is where the time goes.
"""

from targman.smt.extend import distortion, extend, orientation
from targman.smt.features import DISTORTION
from targman.smt.hashing import SEED, intern, mix
from targman.smt.heap import drop_top, heapify, put, sink
from targman.smt.history import LINE_START
from targman.smt.kernels import Array, Key, Record, inner, kernel
from targman.smt.model import Search, Tables
from targman.smt.workspace import WINDOW, Lattice, Sentence, Workspace

_DEBT_PER_WORD = 2.0


@inner
def _future_after(future: Array, node: Record, start: int, end: int) -> float:
    """The future cost once `start..end` is covered too."""
    left, right, bits = start, end, node.coverage >> end - node.first_gap
    while left > node.first_gap and not node.coverage >> left - 1 - node.first_gap & 1:
        left -= 1
    kept: float = node.future + future[left, start - left]
    if not bits:
        return float(kept - future[left, WINDOW + 1] + future[end, WINDOW + 1])
    while not bits & 1:
        right, bits = right + 1, bits >> 1
    return float(kept - future[left, right - left] + future[end, right - end])


@inner
def _debt(tables: Tables, search: Search, node: Record, start: int, end: int) -> float:
    """A guess at what returning to the first gap will cost. It guides pruning and is no score."""
    if search.early_distortion or start == node.first_gap:
        return 0.0
    return float(_DEBT_PER_WORD * max(tables.weights[DISTORTION], 0.0) * (end - node.first_gap))


@inner
def _turn_score(tables: Tables, row: int, turn: int, side: int) -> float:
    """The weighted reordering score of a phrase's `side`: 0 for before, 3 for after."""
    if row == 0:
        return 0.0
    weight = tables.weights[tables.layout.reordering + side + turn]
    return float(weight * tables.table.orientations[row, turn])


@inner
def _priority(tables: Tables, edge: Record, options: Array) -> float:
    option = options[edge.option]
    return float(
        edge.base + option.estimate + _turn_score(tables, option.before + 0, edge.turn + 0, 0)
    )


@inner
def _add_edges(
    tables: Tables, search: Search, space: Workspace, index: int, size: int, length: int, count: int
) -> int:
    """Add an edge for each span of `size` words that node `index` may translate next."""
    node, found = space.lattice.nodes[index], space.options
    gap, limit = node.first_gap + 0, search.distortion_limit
    for start in range(gap, min(gap + max(limit - size, 0), length - size) + 1):
        span, end = found.spans[start, size], start + size
        if span.first == span.last or node.coverage >> start - gap & (1 << size) - 1:
            continue
        if abs(node.end - start) > limit:
            continue
        edge = space.edges[count]
        edge.node, edge.option, edge.last = index, span.first, span.last
        edge.future = _future_after(found.future, node, start, end)
        edge.turn = orientation(node, start, end)
        edge.debt = _debt(tables, search, node, start, end)
        edge.base = (
            -edge.debt
            + node.score
            + edge.future
            - tables.weights[DISTORTION] * distortion(search, node, start, end)
            + _turn_score(tables, node.after + 0, edge.turn + 0, 3)
        )
        put(space.heap, count, _priority(tables, edge, found.options), count)
        count += 1
    return count


@inner
def _signature(lattice: Lattice, index: int, length: int) -> Key:
    """A key of all that can change the score of a node's continuations."""
    node = lattice.nodes[index]
    if node.first_gap == length:
        return SEED
    before = node.start - 1 - node.first_gap
    swappable = before >= 0 and not node.coverage >> before & 1
    key = mix(SEED, node.coverage)
    key = mix(
        key, node.first_gap << 48 ^ node.end << 32 ^ node.cursor << 16 ^ node.start * swappable
    )
    key = mix(key, node.after + 0)
    for state in lattice.states[index]:
        key = mix(key, state + 0)
    return key


@inner
def _join_rivals(nodes: Array, winner: int, newcomer: int) -> int:
    """Put a node into a list of equivalent ones, best first, and return the list's head."""
    if nodes[newcomer].score > nodes[winner].score:
        nodes[newcomer].rival = winner
        return newcomer
    above = winner
    while nodes[above].rival >= 0 and nodes[nodes[above].rival].score >= nodes[newcomer].score:
        above = nodes[above].rival
    nodes[newcomer].rival = nodes[above].rival
    nodes[above].rival = newcomer
    return winner


@inner
def _expand(
    tables: Tables, search: Search, sentence: Sentence, space: Workspace, edges: int, first: int
) -> int:
    """Build nodes from `first` on along the best edges. Returns how many are distinct."""
    heap, nodes = space.heap, space.lattice.nodes
    space.recombined.slots[:] = -1
    heapify(heap, edges)
    distinct = 0
    for node in range(first, first + search.pops):
        if edges == 0:
            break
        edge = space.edges[heap[0].item]
        extend(tables, search, sentence, space, (edge.node + 0, edge.option + 0, node), space.tally)
        nodes[node].future, nodes[node].debt = edge.future, edge.debt
        kind = intern(
            space.recombined, _signature(space.lattice, node, len(sentence.words)), distinct
        )
        if kind == distinct:
            space.winners[kind] = node
            distinct += 1
        else:
            space.winners[kind] = _join_rivals(nodes, space.winners[kind] + 0, node)
        edge.option += 1
        if edge.option < edge.last:
            sink(heap, edges, 0, _priority(tables, edge, space.options.options), heap[0].item)
        else:
            edges = drop_top(heap, edges)
    return distinct


@inner
def _keep_best(search: Search, space: Workspace, covered: int, distinct: int) -> None:
    lattice = space.lattice
    for place in range(distinct):
        node = lattice.nodes[space.winners[place]]
        put(space.heap, place, node.score + node.future - node.debt, space.winners[place])
    heapify(space.heap, distinct)
    lattice.sizes[covered] = min(distinct, search.stack)
    for place in range(lattice.sizes[covered]):
        lattice.stacks[covered, place] = space.heap[0].item
        distinct = drop_top(space.heap, distinct)


@inner
def _begin(tables: Tables, space: Workspace) -> None:
    lattice, empty = space.lattice, space.lattice.nodes[0]
    empty.start, empty.rival, empty.history = -1, -1, LINE_START
    empty.future = space.options.future[0, WINDOW + 1]
    for model in range(len(tables.start_states)):
        lattice.states[0, model] = tables.start_states[model]
    lattice.stacks[0, 0], lattice.sizes[0] = 0, 1


@kernel
def fill_stacks(tables: Tables, search: Search, sentence: Sentence, space: Workspace) -> None:
    """Search a sentence whose options are collected. Its last stack holds the best full node."""
    lattice, length = space.lattice, len(sentence.words)
    _begin(tables, space)
    for covered in range(1, length + 1):
        edges = 0
        for size in range(1, min(space.options.spans.shape[1] - 1, covered) + 1):
            for node in lattice.stacks[covered - size, : lattice.sizes[covered - size]]:
                edges = _add_edges(tables, search, space, node + 0, size, length, edges)
        distinct = _expand(tables, search, sentence, space, edges, 1 + (covered - 1) * search.pops)
        _keep_best(search, space, covered, distinct)
