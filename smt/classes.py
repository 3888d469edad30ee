"""Word classes by the exchange algorithm (Kneser and Ney 1993), as `mkcls` finds them."""

from typing import NamedTuple

import numpy as np

from targman.smt.bitext import Ragged, starts_of
from targman.smt.kernels import Array, inner, kernel

_SWEEPS = 6


class _Neighbours(NamedTuple):
    """For each word, the words on one side of it and how often each stands there."""

    words: Array
    counts: Array
    starts: Array


class _Clustering(NamedTuple):
    classes: Array  # of each word
    pairs: Array  # (2, classes, classes): class bigram counts, and their transpose
    sizes: Array  # tokens in each class
    entropy: Array  # n log n for each count
    beside: Array  # (2, classes): the moving word's neighbours after and before it, by class
    gains: Array


@inner
def _shift(state: _Clustering, group: int, amount: int, sign: int) -> None:
    """Add the moving word to a class, or take it out."""
    state.sizes[group] += sign * amount
    for side in range(2):
        for other in range(len(state.sizes)):
            state.pairs[side, group, other] += sign * state.beside[side, other]
            state.pairs[1 - side, other, group] += sign * state.beside[side, other]


@inner
def _best_class(state: _Clustering, amount: int) -> int:
    """The class where the moving word adds most to the likelihood of the class bigrams."""
    entropy, gains = state.entropy, state.gains
    for group in range(len(gains)):
        gains[group] = -2 * (entropy[state.sizes[group] + amount] - entropy[state.sizes[group]])
    for side in range(2):
        for other in range(len(gains)):
            if state.beside[side, other]:
                for group in range(len(gains)):
                    count = state.pairs[1 - side, other, group]
                    gains[group] += entropy[count + state.beside[side, other]] - entropy[count]
    best = 0
    for group in range(len(gains)):
        best = group if gains[group] > gains[best] else best
    return best


@kernel
def _sweep(
    state: _Clustering, sides: tuple[_Neighbours, _Neighbours], counts: Array, order: Array
) -> None:
    for word in order:
        state.beside[:] = 0
        for side in range(2):
            near = sides[side]
            for at in range(near.starts[word], near.starts[word + 1]):
                state.beside[side, state.classes[near.words[at]]] += near.counts[at]
        _shift(state, state.classes[word], counts[word], -1)
        state.classes[word] = _best_class(state, counts[word])
        _shift(state, state.classes[word], counts[word], 1)


def _neighbours(words: Array, others: Array, size: int) -> _Neighbours:
    keys, counts = np.unique(words.astype(np.int64) * size + others, return_counts=True)
    return _Neighbours(keys % size, counts, starts_of(np.bincount(keys // size, minlength=size)))


def word_classes(text: Ragged, size: int, count: int) -> Array:
    """One of `count` classes for each of `size` words."""
    tokens = np.insert(text.values, text.starts, size)  # one more word stands between sentences
    differ = tokens[:-1] != tokens[1:]  # a word beside itself would move twice
    left, right = tokens[:-1][differ], tokens[1:][differ]
    counts = np.bincount(tokens, minlength=size + 1)
    order = np.argsort(-counts, kind="stable")
    classes = np.empty(size + 1, np.int64)
    classes[order] = np.minimum(np.arange(size + 1), count - 1)
    pairs = np.bincount(classes[left] * count + classes[right], minlength=count**2).reshape(
        count, count
    )
    numbers = np.arange(len(tokens) + 1)
    state = _Clustering(
        classes,
        np.stack([pairs, pairs.T]),
        np.bincount(classes[tokens], minlength=count),
        numbers * np.log(np.maximum(numbers, 1)),
        np.zeros((2, count), np.int64),
        np.zeros(count),
    )
    sides = _neighbours(left, right, size + 1), _neighbours(right, left, size + 1)
    for _ in range(_SWEEPS):
        _sweep(state, sides, counts, order)
    return classes[:size].astype(np.int32)
