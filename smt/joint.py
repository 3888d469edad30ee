"""A small neural joint model (after Devlin et al. 2014), cheap enough to run inside the search.

It scores a target word from the three before it and a window of the source around its link. Each
of those words adds its embedding, times a gate for its place, to one hidden layer.
"""

from typing import NamedTuple

import numpy as np

from targman.smt.history import LINE_START, remember, word_at
from targman.smt.kernels import Array, inner, kernel

REACH = 5  # source words on each side
WINDOW = 2 * REACH + 1
BLANK = 0  # the embedding row of a word that is not known; word `w` has row `w + 1`
_NEW_WORD_SCORE = -12.0


class Joint(NamedTuple):
    """The weights, all float32. In both embeddings the last row is the edge of the sentence."""

    sources: Array  # (source words + 2, width)
    targets: Array  # (target words + 2, width)
    gates: Array  # (WINDOW + LENGTH, width)
    outputs: Array  # (target words, width)
    biases: Array  # (target words)
    anchors: Array  # int32: for each target position of the aligned text, its source position


def no_joint() -> Joint:
    """The placeholder of a model without one."""
    matrix = np.empty((0, 0), np.float32)
    return Joint(matrix, matrix, matrix, matrix, np.empty(0, np.float32), np.empty(0, np.int32))


@inner
def source_row(joint: Joint, words: Array, position: int) -> int:
    """The embedding row of a source position, which may lie outside the sentence."""
    return int(words[position] + 1) if 0 <= position < len(words) else len(joint.sources) - 1


@inner
def target_row(joint: Joint, history: int, back: int) -> int:
    """The embedding row of a word in the history."""
    row, edge = word_at(history, back), len(joint.targets) - 1
    return edge if row == LINE_START else row if row < edge else BLANK


@inner
def add_gated(total: Array, gate: Array, embedding: Array) -> None:
    """Add one word's share to the hidden layer."""
    for unit in range(len(total)):
        total[unit] += gate[unit] * embedding[unit]


@kernel
def _sum_windows(joint: Joint, words: Array, contexts: Array) -> None:
    for position in range(len(words)):
        for place in range(WINDOW):
            row = source_row(joint, words, position + place - REACH)
            add_gated(contexts[position], joint.gates[place], joint.sources[row])


def source_contexts(joint: Joint, words: Array) -> Array:
    """For each source position, its window's share of the hidden layer."""
    contexts = np.zeros((len(words), joint.gates.shape[1]), np.float32)
    if contexts.size:
        _sum_windows(joint, words, contexts)
    return contexts


@inner
def _score_word(joint: Joint, context: Array, history: int, word: int) -> float:
    if word >= len(joint.biases):
        return _NEW_WORD_SCORE
    first = joint.targets[target_row(joint, history, 0)]
    second = joint.targets[target_row(joint, history, 1)]
    third = joint.targets[target_row(joint, history, 2)]
    gates, output, total = joint.gates[WINDOW:], joint.outputs[word], joint.biases[word]
    for unit in range(len(context)):
        hidden = context[unit] + gates[0, unit] * first[unit] + gates[1, unit] * second[unit]
        total += max(hidden + gates[2, unit] * third[unit], np.float32(0)) * output[unit]
    return float(min(total, np.float32(0)))


@inner
def score_joint(
    joint: Joint, contexts: Array, history: int, words: Array, at: tuple[int, int]
) -> float:
    """The log probability of a phrase's `words`, given the `contexts` of its source words.

    `at` is where the phrase pair stands in the aligned text, or (0, -1) if it does not.
    """
    total = 0.0
    for place in range(len(words)):
        anchor = joint.anchors[at[1] + place] - at[0] if at[1] >= 0 else 0
        context = contexts[min(max(anchor, 0), len(contexts) - 1)]
        total += _score_word(joint, context, history, words[place] + 0)
        history = remember(history, words[place] + 0)
    return total
