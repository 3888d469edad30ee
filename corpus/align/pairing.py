"""Pair the verses of two texts: take the refs' word where the text agrees, and search the rest."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import Literal, NamedTuple

from targman.corpus.align.declared import Pair, Section, sections
from targman.corpus.align.evidence import Evidence, Rating
from targman.corpus.align.lexicon import LONGEST_SPAN
from targman.corpus.align.numbering import SCHEMES, Scheme
from targman.corpus.align.pieces import Text

Verdict = Literal["sound", "doubtful", "words differ", "lengths differ"]

_ROUNDS = 5
_SMALL_CORPUS = 500  # pairs; one shifted chapter would mislead its lexicon, so lengths go first
_RELEARN_AFTER = 0.03  # the share of pairs that a round must change for another to be worth it
_SEARCHES = 6  # each one after the first can find a passage that stands elsewhere
_NEIGHBOURS = 2  # on each side of a doubtful pair, which are searched with it
_CONVINCING = 0.4  # of the usual score
_LEAST_FOR_A_MOVE = 10.0  # the log odds that a run needs when no ref supports it
_WEAK = 0.15  # of the usual score
_MARGIN = 3.0  # above a weak score, to stand among weak neighbours
_HOPELESS = -5.0
_LOPSIDED = math.log(2.5)


class Link(NamedTuple):
    """A pair, and what became of it."""

    pair: Pair
    score: float  # the log odds that its sides are translations
    by_ref: bool  # false for a repair
    verdict: Verdict

    @property
    def kept(self) -> bool:
        """Whether it belongs in the corpus."""
        return self.verdict in ("sound", "doubtful")


def align(a: Text, b: Text, schemes: Sequence[Scheme] = SCHEMES) -> list[Link]:
    """Links between two texts, trusted or not. No verse is in two of them."""
    books = sections(a, b, schemes)
    pairs = [pair for book in books for pair in book.pairs]
    if len(pairs) < _SMALL_CORPUS:
        lengths = Evidence(a, b, pairs, words=False)
        pairs = [link.pair for book in books for link in _align_book(book, lengths) if link.kept]
    for _ in range(_ROUNDS):
        evidence = Evidence(a, b, pairs)
        links = [link for book in books for link in _align_book(book, evidence)]
        learnt_from, pairs = set(pairs), [link.pair for link in links if link.kept]
        if len(learnt_from.symmetric_difference(pairs)) <= 2 * _RELEARN_AFTER * len(pairs):
            break
    return links


def _align_book(book: Section, evidence: Evidence) -> list[Link]:
    ratings = evidence.rate(book.pairs)
    declared = set(book.pairs)
    places = _Places(book)
    pairs = _settled(book, ratings, places, evidence.lengths.spread)
    for _ in range(_SEARCHES):
        found = evidence.search(*places.free(pairs), book.pairs)
        ratings |= evidence.rate(found)
        runs = [run for run in places.runs(found, 1) if _supported(run, ratings, declared)]
        pairs += [pair for run in runs for pair in run]
        if not runs:
            break
    beside_gap = {p for two in pairwise(book.pairs) if places.gap(*two) for p in two}
    pairs = [pair if pair in declared else evidence.trimmed(pair, beside_gap) for pair in pairs]
    ratings |= evidence.rate([pair for pair in pairs if pair not in ratings])
    first, second = places.free(pairs)
    pairs += [p for p in book.pairs if first.keys() >= {*p.first} and second.keys() >= {*p.second}]
    pairs.sort(key=lambda pair: places.first[pair.first[0]])
    scores = [ratings[pair].score for pair in pairs]
    return [
        Link(
            pair,
            scores[n],
            pair in declared,
            _verdict(ratings[pair], scores[max(0, n - 3) : n + 4]),
        )
        for n, pair in enumerate(pairs)
    ]


class _Places:
    """Where each verse of a book stands in reading order."""

    def __init__(self, book: Section) -> None:
        self.first = {verse: place for place, verse in enumerate(book.first)}
        self.second = {verse: place for place, verse in enumerate(book.second)}

    def gap(self, before: Pair, after: Pair) -> int:
        """The verses between two pairs, on both sides together."""
        first = self.first[after.first[0]] - self.first[before.first[-1]]
        second = self.second[after.second[0]] - self.second[before.second[-1]]
        return abs(first - 1) + abs(second - 1)

    def runs(self, pairs: Iterable[Pair], gap: int = 0) -> Iterator[list[Pair]]:
        """Stretches with at most `gap` verses missing in any one place."""
        run: list[Pair] = []
        for pair in pairs:
            if run and self.gap(run[-1], pair) > gap:
                yield run
                run = []
            run.append(pair)
        if run:
            yield run

    def free(self, pairs: Sequence[Pair]) -> tuple[dict[int, bool], dict[int, bool]]:
        """The verses in no pair, each with whether the verse before it is in none either."""
        return (
            _free(list(self.first), {verse for pair in pairs for verse in pair.first}),
            _free(list(self.second), {verse for pair in pairs for verse in pair.second}),
        )


def _free(order: list[int], used: set[int]) -> dict[int, bool]:
    return {v: n > 0 and order[n - 1] not in used for n, v in enumerate(order) if v not in used}


def _settled(
    book: Section, ratings: dict[Pair, Rating], places: _Places, spread: float
) -> list[Pair]:
    """The declared pairs that need no search: deep inside a convincing run, or long bridges."""
    convincing = [
        pair
        for pair, (score, usual, mismatch) in ratings.items()
        if score > _CONVINCING * usual and mismatch < 4 * spread and pair not in book.uneven
    ]
    inner = [pair for run in places.runs(convincing) for pair in run[_NEIGHBOURS:-_NEIGHBOURS]]
    bridges = [p for p in book.pairs if len(p.first) + len(p.second) > LONGEST_SPAN + 1]
    return list(dict.fromkeys(inner + bridges))


def _supported(run: list[Pair], ratings: dict[Pair, Rating], declared: set[Pair]) -> bool:
    """Among many verses some look alike by chance, so a run that no ref leads to must convince."""
    if not declared.isdisjoint(run):
        return True
    score = sum(ratings[pair].score for pair in run)
    usual = sum(ratings[pair].usual for pair in run)
    return score > _LEAST_FOR_A_MOVE + _CONVINCING * usual / math.sqrt(len(run))


def _verdict(rating: Rating, around: list[float]) -> Verdict:
    """A weak pair stands or falls with its neighbours."""
    weak = _WEAK * rating.usual - 1
    if rating.score < _HOPELESS or (rating.score < weak + _MARGIN and median(around) < weak - 1):
        return "words differ"
    if rating.mismatch > _LOPSIDED:
        return "lengths differ"
    return "doubtful" if rating.score < weak else "sound"
