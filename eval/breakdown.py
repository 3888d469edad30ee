"""Where systems gain and lose: scores by verse length, by any grouping, and by word frequency."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from targman.eval.bleu import word_splitter
from targman.eval.comparison import Comparison
from targman.eval.metric import Floats, Lines, ratio
from targman.eval.ngrams import Integers, Tokens, word_ids

_LENGTHS = (1, 10, 20, 30, 40, 60)  # where each band starts
_FREQUENCIES = (0, 1, 2, 5, 10, 100, 1_000)


class Breakdown(NamedTuple):
    """The groups that are not empty, how many verses or words each has, and the scores."""

    groups: list[str]
    sizes: list[int]
    scores: Floats  # [system, group]


def by_group(comparison: Comparison, metric: str, groups: Sequence[str]) -> Breakdown:
    """Scores on the verses of each group, such as a book. `groups` has a name for each verse."""
    numbers = {name: number for number, name in enumerate(dict.fromkeys(groups))}
    return _by_number(comparison, metric, list(numbers), np.array([numbers[g] for g in groups]))


def by_length(comparison: Comparison, metric: str) -> Breakdown:
    """Scores by the number of words in a verse's first reference."""
    verses = zip(*comparison.scorer.references, strict=True)
    lengths = [next(filter(None, references), "").count(" ") + 1 for references in verses]
    return _by_number(comparison, metric, _band_names(_LENGTHS), _bands(_LENGTHS, lengths))


def by_frequency(comparison: Comparison, training: Lines | None) -> Breakdown:
    """The F-measure of words, from 0 to 100, by how often they occur in `training`.

    Without training text, the references are counted. This is compare-mt's word accuracy, with
    each version of a verse as a pair of its own.
    """
    scorer = comparison.scorer
    counted = scorer.references if training is None else [scorer.normalize(training)]
    outputs = comparison.normalized
    known, *columns = word_ids(
        [[line for lines in counted for line in lines], *scorer.references, *outputs],
        word_splitter(scorer.tokenizer),
    )
    size = 1 + max(column.ids.max(initial=0) for column in (known, *columns))
    band = _bands(_FREQUENCIES, np.bincount(known.ids, minlength=size))

    def tally(keys: Integers, counts: Integers) -> Floats:
        return np.bincount(band[keys % size], counts, len(_FREQUENCIES)).astype(float)

    bags = [_bag(column, size) for column in columns]
    given, shared = np.zeros((2, len(outputs), len(_FREQUENCIES)))
    wanted = np.zeros(len(_FREQUENCIES))
    for version, (keys, counts) in enumerate(bags[: -len(outputs)]):
        wanted += tally(keys, counts)
        present = columns[version].lengths > 0
        for system, (own, times) in enumerate(bags[-len(outputs) :]):
            both, here, there = np.intersect1d(own, keys, assume_unique=True, return_indices=True)
            shared[system] += tally(both, np.minimum(times[here], counts[there]))
            given[system] += tally(own, times * present[own // size])
    return _filled(_band_names(_FREQUENCIES), wanted, 200 * ratio(shared, given + wanted))


def _bag(column: Tokens, size: int) -> tuple[Integers, Integers]:
    """Each distinct verse and word as one number, and its count."""
    verses = np.repeat(np.arange(len(column.lengths)), column.lengths)
    return np.unique(verses * size + column.ids, return_counts=True)


def _by_number(
    comparison: Comparison, metric: str, names: list[str], numbers: Integers
) -> Breakdown:
    rows = comparison.statistics[metric]
    sums = np.stack([rows[:, numbers == n].sum(axis=1) for n in range(len(names))], axis=1)
    sizes = np.bincount(numbers, minlength=len(names)).astype(float)
    return _filled(names, sizes, comparison.scorer.metrics[metric].value(sums))


def _filled(names: list[str], sizes: Floats, scores: Floats) -> Breakdown:
    kept = np.flatnonzero(sizes)
    return Breakdown([names[i] for i in kept], [int(sizes[i]) for i in kept], scores[:, kept])


def _bands(starts: Sequence[int], values: Sequence[int] | Integers) -> Integers:
    return np.searchsorted(starts, values, side="right") - 1


def _band_names(starts: Sequence[int]) -> list[str]:
    spans = itertools.pairwise(starts)
    return [*(f"{a}–{b - 1}" if b > a + 1 else str(a) for a, b in spans), f"{starts[-1]}+"]
