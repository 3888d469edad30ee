"""Metrics that score one hypothesis against one reference, and average over verses."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from targman.eval.metric import Floats, Metric, Texts, ratio


class Pair(NamedTuple):
    """Neither text is empty. `source` is, unless the metric reads it."""

    hypothesis: str
    reference: str
    source: str


class VerseMean(Metric):
    """The mean over verses of the best reference's score, or the mean of each version's mean.

    Columns, for the best reference or for each version: the score, and 1 if there is a reference.
    An empty hypothesis scores 0.
    """

    digits = 3
    reads_source = False

    def __init__(self, label: str, settings: str, *, paper: bool, best: bool) -> None:
        self.label = f"{label} (paper)" if paper else label
        self.signature = f"{settings}|refs:{'best' if best else 'mean'}"
        self._best = best

    @abstractmethod
    def score_pairs(self, pairs: Sequence[Pair]) -> Sequence[float]:
        """A score for each pair. They are distinct, and in the order of the verses."""

    def statistics(self, texts: Texts) -> Floats:
        present = np.array([list(map(bool, version)) for version in texts.references]).T
        sources = texts.sources if self.reads_source and texts.sources else [""] * len(present)
        numbers: dict[Pair, int] = {}
        places = np.full((len(texts.systems), *present.shape), -1)  # [system, verse, version]
        for verse, version in np.argwhere(present).tolist():
            for system, lines in enumerate(texts.systems):
                if lines[verse]:
                    pair = Pair(lines[verse], texts.references[version][verse], sources[verse])
                    places[system, verse, version] = numbers.setdefault(pair, len(numbers))
        scores = np.array([*(self.score_pairs(list(numbers)) if numbers else ()), 0.0])[places]
        if self._best:
            scores = np.where(present, scores, -np.inf).max(axis=-1, keepdims=True)
            present = present.max(axis=-1, keepdims=True)
        return np.dstack(np.broadcast_arrays(np.where(present, scores, 0), present))

    def value(self, totals: Floats) -> Floats:
        sums, counts = np.split(totals, 2, axis=-1)
        return ratio(ratio(sums, counts).sum(axis=-1), (counts > 0).sum(axis=-1))
