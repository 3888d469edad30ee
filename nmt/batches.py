"""Training pairs as batches of similar length, in an order that depends on the seed alone."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int64]
Example = tuple[list[int], list[int]]

PAD = -1  # in batches; a network never sees it

_UPDATES_IN_AN_EPOCH = 32  # a small corpus gets smaller updates, so that it has this many
_SMALLEST_UPDATE = 256
_SOURCE_ROOM = 4  # a batch holds at most this many times its target tokens in source tokens
_LENGTH_STEP = 1.1  # targets within this factor share batches, where they are sorted by source


class Batch(NamedTuple):
    """One forward pass."""

    source: Ids  # [lines, source length]
    target: Ids  # [lines, target length + 1], from the start token to the end token

    @property
    def tokens(self) -> int:
        """How many target tokens are predicted."""
        return int((self.target[:, 1:] != PAD).sum())


class Corpus:
    """Encoded pairs, stored flat."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self._sources = _Lines([source for source, _ in examples])
        self._targets = _Lines([target for _, target in examples])
        self.tokens = int(self._targets.lengths.sum()) - len(examples)

    def groups(self, tokens: int, random: np.random.Generator) -> list[Ids]:
        """Every line once, in shuffled groups of about `tokens` target tokens."""
        sources, targets = self._sources.lengths, self._targets.lengths - 1
        classes = (np.log(targets) / math.log(_LENGTH_STEP)).astype(int)
        # Up one class and down the next, so that a group which spans two wastes little padding.
        snake = np.where(classes % 2, -sources, sources)
        order = np.lexsort((random.random(len(sources)), snake, classes))
        sizes = np.maximum(targets, sources / _SOURCE_ROOM)[order].tolist()
        cuts, longest, lines = [], 0.0, 0
        for position, size in enumerate(sizes):
            if lines and (lines + 1) * max(longest, size) > tokens:
                cuts.append(position)
                longest, lines = 0, 0
            longest, lines = max(longest, size), lines + 1
        groups = np.split(order, cuts)
        return [groups[index] for index in random.permutation(len(groups))]

    def batch(self, lines: Ids) -> Batch:
        """The given lines, padded."""
        return Batch(self._sources.padded(lines), self._targets.padded(lines))


class _Lines:
    def __init__(self, lines: Sequence[list[int]]) -> None:
        self.lengths = np.array([len(line) for line in lines])
        self._starts = np.cumsum(self.lengths) - self.lengths
        self._ids = np.fromiter(itertools.chain.from_iterable(lines), np.int64)

    def padded(self, lines: Ids) -> Ids:
        columns = np.arange(self.lengths[lines].max())
        ids = self._ids.take(self._starts[lines, None] + columns, mode="clip")
        return np.where(columns < self.lengths[lines, None], ids, PAD)


class Feed:
    """An endless series of updates, each a list of batches that the processes share."""

    def __init__(
        self,
        draw: Callable[[int], Corpus],
        seed: int,
        update_tokens: int,
        pass_tokens: int,
        processes: int,
    ) -> None:
        self._draw, self._seed = draw, seed
        first = draw(0)
        tokens = min(update_tokens, max(_SMALLEST_UPDATE, first.tokens // _UPDATES_IN_AN_EPOCH))
        self._passes = processes * math.ceil(tokens / processes / pass_tokens)
        self._tokens = max(1, tokens // self._passes)
        self.updates_per_epoch = len(self._groups(first, 0)) / self._passes
        self.position = (0, 0)  # the epoch, and how many of its batches have been given out

    def __iter__(self) -> Iterator[list[Batch]]:
        batches = self._batches()
        while True:
            yield list(itertools.islice(batches, self._passes))

    def _groups(self, corpus: Corpus, epoch: int) -> list[Ids]:
        return corpus.groups(self._tokens, np.random.default_rng([self._seed, epoch]))

    def _batches(self) -> Iterator[Batch]:
        while True:
            epoch, done = self.position
            corpus = self._draw(epoch)
            for index, lines in enumerate(self._groups(corpus, epoch)[done:], done + 1):
                self.position = (epoch, index)
                yield corpus.batch(lines)
            self.position = (epoch + 1, 0)
