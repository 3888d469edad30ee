"""What a corpus's own lengths and words say about any pair of its verses."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from targman.cores import thread_map
from targman.corpus.align.declared import Pair, fit_lengths, pair_lengths
from targman.corpus.align.lexicon import LONGEST_SPAN, learn_lexicon, score_pairs, score_spans
from targman.corpus.align.path import WORD_WEIGHT, Run, best_path, score_lengths
from targman.corpus.align.pieces import Bags, Text

_MOST_CELLS = 9_000_000  # in one search, which takes 33 bytes for each
_PART_VERSES = 1000
_OMISSION_BONUS = 3.0  # a skipped number is more often an omitted verse than a merged one
_UNLIKE_LENGTHS = 4  # spreads; such pairs are not learnt from


class Rating(NamedTuple):
    """How well a pair's sides agree."""

    score: float  # the log odds that they are translations
    usual: float  # the score of an ordinary right pair of this size
    mismatch: float  # the log of the factor by which one side is too long


class Evidence:
    """A length model and a lexicon each way, learnt from pairs of which most are right."""

    def __init__(self, a: Text, b: Text, pairs: Sequence[Pair], words: bool = True) -> None:
        self._a, self._b = a, b
        self.lengths = fit_lengths(a, b, pairs)
        mismatches = self.lengths.mismatch(*pair_lengths(a, b, pairs))
        limit = _UNLIKE_LENGTHS * self.lengths.spread
        sound = [pair for pair, gap in zip(pairs, mismatches, strict=True) if words and gap < limit]
        one, two = self._bags(sound)
        ways = [(one, two, a.vocabulary, b.vocabulary), (two, one, b.vocabulary, a.vocabulary)]
        self._forward, self._backward = thread_map(lambda way: learn_lexicon(*way), ways)
        scores, sizes = self._word_scores(one, two)
        self._usual_rate = max(0.0, float(np.median(scores / sizes))) if sound else 0.0

    def rate(self, pairs: Sequence[Pair]) -> dict[Pair, Rating]:
        """Each pair's rating."""
        scores, sizes = self._word_scores(*self._bags(pairs))
        lengths = pair_lengths(self._a, self._b, pairs)
        score_lengths(self.lengths, *lengths, scores)
        columns = scores, self._usual_rate * sizes, self.lengths.mismatch(*lengths)
        return dict(zip(pairs, map(Rating, *(c.tolist() for c in columns)), strict=True))

    def trimmed(self, pair: Pair, beside_gap: set[Pair]) -> Pair:
        """A merge without any verse at its edge that the single verse opposite has no need of.

        A verse that one edition omits often shares words with its neighbour, and so seems to be
        explained by it. Only in a true merge does it also help to explain the other side.
        `beside_gap` holds the declared pairs next to which one side skips a number.
        """
        many = int(len(pair.second) > 1)
        if len(pair[1 - many]) > 1 or len(pair[many]) == 1:
            return pair
        spans = pair[many], pair[many][1:], pair[many][:-1]
        options = [Pair(pair.first, span) if many else Pair(span, pair.second) for span in spans]
        bags = self._bags(options)
        scores = np.zeros(len(options), np.float32)
        score_pairs(self._backward if many else self._forward, bags[many], bags[1 - many], scores)
        scores *= WORD_WEIGHT
        scores += [_OMISSION_BONUS * (option in beside_gap) for option in options]
        score_lengths(self.lengths, *pair_lengths(self._a, self._b, options), scores)
        best = int(scores.argmax())
        return self.trimmed(options[best], beside_gap) if best else pair

    def search(
        self, first: dict[int, bool], second: dict[int, bool], declared: Sequence[Pair]
    ) -> list[Pair]:
        """The best pairs in order. Each verse says whether it follows straight on from the last.

        Sides too long for one search are cut into equal parts.
        """
        sides = list(first.items()), list(second.items())
        cells = len(first) * len(second)
        parts = 1 if cells <= _MOST_CELLS else int(cells**0.5 / _PART_VERSES)
        pairs = []
        for part in range(parts):
            one, two = (s[len(s) * part // parts : len(s) * (part + 1) // parts] for s in sides)
            pairs += self._search(dict(one), dict(two), declared) if one and two else []
        return pairs

    def _search(
        self, first: dict[int, bool], second: dict[int, bool], declared: Sequence[Pair]
    ) -> list[Pair]:
        one, two = list(first), list(second)
        places = [{verse: place for place, verse in enumerate(side)} for side in (one, two)]
        by_ref = np.full((len(one), 3), -1, np.int64)
        for left, right in declared:
            if left[0] in places[0] and right[0] in places[1]:
                by_ref[places[0][left[0]]] = places[1][right[0]], len(left), len(right)
        singles = [[verse] for verse in one], [[verse] for verse in two]
        bags = self._a.bags(singles[0]), self._b.bags(singles[1])

        def run(side: int) -> Run:
            text, odds = (self._b, self._backward) if side else (self._a, self._forward)
            scores = np.zeros(
                (LONGEST_SPAN, len(singles[side]), len(singles[1 - side])), np.float32
            )
            score_spans(odds, bags[side], bags[1 - side], scores)
            follows = np.array(list((second if side else first).values()))
            follows[0] = False
            return Run(text.span_lengths(singles[side]), follows, scores)

        runs = thread_map(run, (0, 1))
        path = best_path(runs[0], runs[1], self.lengths, by_ref)
        return [
            Pair(tuple(one[i] for i in left), tuple(two[j] for j in right)) for left, right in path
        ]

    def _bags(self, pairs: Sequence[Pair]) -> tuple[Bags, Bags]:
        return self._a.bags([p.first for p in pairs]), self._b.bags([p.second for p in pairs])

    def _word_scores(self, one: Bags, two: Bags) -> tuple[np.ndarray, np.ndarray]:
        """Each pair's log odds from its words, and its number of pieces."""
        scores = np.zeros(len(one.starts) - 1, np.float32)
        score_pairs(self._forward, one, two, scores)
        score_pairs(self._backward, two, one, scores)
        return scores * np.float32(WORD_WEIGHT), 1 + np.diff(one.starts) + np.diff(two.starts)
