"""The pairs that the refs make, under whichever numbering suits each book best."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from targman.corpus.align.numbering import SCHEMES, Scheme, family, to_english
from targman.corpus.align.path import Lengths, score_lengths
from targman.corpus.align.pieces import Text
from targman.corpus.books import book_order
from targman.corpus.verses import Ref

_RENUMBERING_COST = 0.1  # so that equal numbers win a tie
_MATCH_BONUS = 0.5  # for each verse that finds a partner

Span = tuple[int, ...]
Numbers = dict[int, tuple[Ref, ...]]  # each verse's English numbers


class Pair(NamedTuple):
    """Verses of two texts, by their places in each."""

    first: Span
    second: Span


class Section(NamedTuple):
    """A book in both texts: its verses in reading order, and the pairs that their refs make."""

    first: list[int]
    second: list[int]
    pairs: list[Pair]
    uneven: set[Pair]  # those in a chapter that has a verse on one side only


def sections(a: Text, b: Text, schemes: Sequence[Scheme] = SCHEMES) -> list[Section]:
    """The books that both texts have. Lengths decide between the `schemes` of numbering."""
    books_a, books_b = _books(a), _books(b)
    choices = [
        [
            _section(*numbers)
            for numbers in product(
                _numberings(a, verses, schemes), _numberings(b, books_b[book], schemes)
            )
        ]
        for book, verses in books_a.items()
        if book in books_b
    ]
    model = fit_lengths(a, b, [pair for options in choices for pair in options[0].pairs])

    def merit(place: int, section: Section) -> float:
        sizes = [len(first) + len(second) for first, second in section.pairs]
        scores = np.array(sizes, np.float32) * np.float32(_MATCH_BONUS)
        score_lengths(model, *pair_lengths(a, b, section.pairs), scores)
        return float(scores.sum()) - (_RENUMBERING_COST if place else 0)

    return [max(enumerate(options), key=lambda option: merit(*option))[1] for options in choices]


def pair_lengths(a: Text, b: Text, pairs: Sequence[Pair]) -> tuple[np.ndarray, np.ndarray]:
    """The letters on each side of each pair."""
    return a.span_lengths([p.first for p in pairs]), b.span_lengths([p.second for p in pairs])


def fit_lengths(a: Text, b: Text, pairs: Sequence[Pair]) -> Lengths:
    """The length model that these pairs suggest."""
    return Lengths.fit(*pair_lengths(a, b, pairs))


def _books(text: Text) -> dict[str, list[int]]:
    """Verses by book. Bare ids, such as line numbers, are one book."""
    books = defaultdict(list)
    for verse, ref in enumerate(text.refs):
        books[family(ref.book) if ref.chapter or ref.verse else ""].append(verse)
    return books


def _numberings(text: Text, verses: list[int], schemes: Sequence[Scheme]) -> list[Numbers]:
    """The distinct readings of a book's refs, the literal one first."""
    refs = text.refs
    literal = {v: tuple(refs[v].singles()) if refs[v].last else (refs[v],) for v in verses}
    found = [literal]
    for scheme in schemes:
        numbers = {v: tuple([to_english(ref, scheme) for ref in literal[v]]) for v in verses}
        if numbers not in found:
            found.append(numbers)
    return found


def _section(first: Numbers, second: Numbers) -> Section:
    """Pair verses that share a number. A bridge draws in every verse that it covers."""
    orders = _in_order(first), _in_order(second)
    holders = defaultdict(list)
    for verse in orders[1]:
        for ref in second[verse]:
            holders[ref].append(verse)
    groups: list[tuple[list[int], list[int]]] = []
    taken: set[int] = set()
    for verse in orders[0]:
        partners = [partner for ref in first[verse] for partner in holders.get(ref, ())]
        fresh = [partner for partner in dict.fromkeys(partners) if partner not in taken]
        if groups and groups[-1][1][-1] in partners:
            groups[-1][0].append(verse)
            groups[-1][1].extend(fresh)
        elif fresh:
            groups.append(([verse], fresh))
        taken.update(fresh)
    pairs = [Pair(tuple(one), tuple(two)) for one, two in groups]
    alone = [first[verse] for verse in first.keys() - {v for pair in pairs for v in pair.first}]
    alone += [second[verse] for verse in second.keys() - taken]
    chapters = {refs[0][:2] for refs in alone}
    return Section(*orders, pairs, {p for p in pairs if first[p.first[0]][0][:2] in chapters})


def _in_order(numbers: Numbers) -> list[int]:
    order = book_order()

    def place(verse: int) -> tuple[int, int, str, int, int]:
        ref = numbers[verse][0]
        return order.get(ref.book, len(order)), len(ref.book), ref.book, ref.chapter, ref.verse

    return sorted(numbers, key=place)
