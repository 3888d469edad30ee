"""The n best distinct translations in a searched lattice.

Paths are followed from the end. Two that reach the same node with the same words after it can
only end in the same translations, so the worse one is dropped there.
"""

from targman.smt.extend import extend
from targman.smt.hashing import SEED, intern, mix
from targman.smt.heap import drop_top, push
from targman.smt.kernels import Key, inner, kernel
from targman.smt.model import Search, Tables
from targman.smt.options import target_words
from targman.smt.workspace import Sentence, Workspace


@inner
def _set_detour(space: Workspace, index: int, node: int, words: Key, rest: int) -> None:
    detour = space.detours[index]
    detour.node, detour.words, detour.rest = node, words, rest


@inner
def _record(
    tables: Tables, search: Search, sentence: Sentence, space: Workspace, detour: int, path: int
) -> None:
    """Write out a finished path, replaying it on the two scratch nodes for its features."""
    paths, nodes = space.paths, space.lattice.nodes
    word_at, option_at = paths.word_starts[path] + 0, paths.option_starts[path] + 0
    paths.features[path] = 0
    previous = 0
    while detour >= 0:
        choice, node = (
            nodes[space.detours[detour].node].option + 0,
            len(nodes) - 1 - (option_at & 1),
        )
        extend(tables, search, sentence, space, (previous, choice, node), paths.features[path])
        for word in target_words(tables, sentence, space.options.options[choice].entry + 0):
            paths.words[word_at] = word
            word_at += 1
        paths.options[option_at] = choice
        previous, detour, option_at = node, space.detours[detour].rest, option_at + 1
    paths.word_starts[path + 1], paths.option_starts[path + 1] = word_at, option_at


@inner
def _prepend(tables: Tables, sentence: Sentence, space: Workspace, node: int, key: Key) -> Key:
    """The key of a node's phrase followed by the words of `key`, however they are cut."""
    entry = space.options.options[space.lattice.nodes[node].option].entry + 0
    words = target_words(tables, sentence, entry)
    for place in range(len(words) - 1, -1, -1):
        key = mix(key, words[place] + 0)
    return key


@kernel
def best_paths(
    tables: Tables, search: Search, sentence: Sentence, space: Workspace, wanted: int
) -> int:
    """Write up to `wanted` translations to `space.paths`, best first, and return their number."""
    nodes, heap, length = space.lattice.nodes, space.heap, len(sentence.words)
    space.visited.slots[:] = -1
    _set_detour(space, 0, space.lattice.stacks[length, 0] + 0, SEED, -1)
    waiting, used, visits, found = push(heap, 0, 0.0, 0), 1, 0, 0
    while waiting and found < wanted and used + 2 * length <= len(space.detours):
        margin, index = heap[0].priority, heap[0].item + 0
        waiting = drop_top(heap, waiting)
        while True:
            detour = space.detours[index]
            node = nodes[detour.node]
            if node.rival >= 0:
                _set_detour(space, used, node.rival + 0, detour.words, detour.rest + 0)
                waiting = push(heap, waiting, margin - node.score + nodes[node.rival].score, used)
                used += 1
            words = _prepend(tables, sentence, space, detour.node + 0, detour.words)
            if intern(space.visited, mix(words, node.previous + 0), visits) < visits:
                break
            visits += 1
            if node.previous == 0:
                _record(tables, search, sentence, space, index, found)
                found += 1
                break
            _set_detour(space, used, node.previous + 0, words, index)
            index, used = used, used + 1
    return found
