"""Splitting words into prefixes, a stem and a suffix, as a text's own vocabulary suggests.

A word is a chain of prefixes, a stem and at most one suffix. A split is believed when other words
share its stem: the model is fitted by expectation maximisation with each word left out in turn.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from targman.text.subwords import JOINER

_ROUNDS = 3
_SHORTEST_STEM = 2
_MOST_PREFIXES = 6
_LONGEST_WORD = 40
_LEAN = 3.0
_NEW_STEMS = 0.05  # the share of probability kept for stems that no other word has
_UNSEEN_STEP = 1e-4
_INDUCED = 12  # affixes of each kind, for a language whose profile lists none
_EDGE = " "  # where a chain starts and ends


class _Split(NamedTuple):
    prefixes: tuple[str, ...]
    stem: str
    suffix: str

    def steps(self) -> list[str]:
        """The choices that it makes besides the stem: each next prefix, and the suffix."""
        chain = (_EDGE, *self.prefixes, _EDGE)
        return [*map("+".join, pairwise(chain)), f"-+{self.suffix}"]


@dataclass(frozen=True)
class Affixes:
    """A fitted model."""

    prefixes: Sequence[str]
    suffixes: Sequence[str]
    steps: Mapping[str, float]  # "a+b": P(b after a); "-+s": P(suffix s)
    stems: Mapping[str, float]  # P(stem), less the share of new stems
    letters: Mapping[str, float]  # "a+b": P(b after a) in a new stem

    @classmethod
    def learn(
        cls, counts: Mapping[str, int], prefixes: Sequence[str], suffixes: Sequence[str]
    ) -> "Affixes":
        """Fit the model to a vocabulary with its counts."""
        letters = _conditional(Counter(step for word in counts for step in _letter_steps(word)))
        model = cls(prefixes, suffixes, {}, {}, letters)
        splits = [[*model._splits(word)] for word in counts]
        weights = list(counts.values())
        ways = [[(s.stem, tuple(s.steps())) for s in options] for options in splits]
        spelling = {stem: model._spelling(stem) for options in ways for stem, _ in options}
        # At first a split is as likely as its stem is a common word that many others could share.
        family = Counter(stem for options in ways for stem in {stem for stem, _ in options})
        start = {stem: (counts.get(stem, 0) + 0.2 * n) * _lean(stem) for stem, n in family.items()}
        shares = [
            _scaled([start[stem] for stem, _ in options], weight)
            for options, weight in zip(ways, weights, strict=True)
        ]
        unit = (1 - _NEW_STEMS) / max(sum(weights), 1)
        for _ in range(_ROUNDS):
            stems, chains, steps = _tally(ways, shares)
            for number, options in enumerate(ways):
                if len(options) > 1:
                    chances = [
                        chains[chain]
                        * (max(stems[stem] - own, 0) * unit + spelling[stem])
                        * _lean(stem)
                        for (stem, chain), own in zip(options, shares[number], strict=True)
                    ]
                    shares[number] = _scaled(chances, weights[number])
        stems, _, steps = _tally(ways, shares)
        kept = {stem: float(f"{n * unit:.3g}") for stem, n in stems.items() if n > 0.05}
        return cls(prefixes, suffixes, steps, kept, letters)

    def split(self, word: str) -> list[str]:
        """The likeliest pieces of a word, with the marks that join them."""
        prefixes, stem, suffix = max(self._splits(word), key=self._chance)
        return [
            *(prefix + JOINER for prefix in prefixes),
            stem,
            *([JOINER + suffix] * bool(suffix)),
        ]

    def _chance(self, split: _Split) -> float:
        stem = self.stems.get(split.stem, 0) + self._spelling(split.stem)
        return (
            stem
            * _lean(split.stem)
            * math.prod(self.steps.get(step, _UNSEEN_STEP) for step in split.steps())
        )

    def _spelling(self, stem: str) -> float:
        steps = _letter_steps(stem)
        return _NEW_STEMS * math.prod(self.letters.get(step, _UNSEEN_STEP) for step in steps)

    def _splits(self, rest: str, before: tuple[str, ...] = ()) -> Iterator[_Split]:
        """Every way to read `rest` after the prefixes `before`, the whole word first."""
        yield _Split(before, rest, "")
        if len(rest) > _LONGEST_WORD:
            return
        room = len(rest) - _SHORTEST_STEM
        for suffix in filter(rest.endswith, self.suffixes):
            if len(suffix) <= room:
                yield _Split(before, rest[: -len(suffix)], suffix)
        if len(before) < _MOST_PREFIXES:
            for prefix in filter(rest.startswith, self.prefixes):
                if len(prefix) <= room:
                    yield from self._splits(rest[len(prefix) :], (*before, prefix))


def _lean(stem: str) -> float:
    """Likelihood alone is content to list every frequent word whole; this favours short stems."""
    return float(_LEAN ** -len(stem))


def _letter_steps(word: str) -> list[str]:
    return [f"{a}+{b}" for a, b in zip(_EDGE + word, word + _EDGE, strict=True)]


def _scaled(chances: list[float], total: float) -> list[float]:
    factor = total / (sum(chances) or 1)
    return [chance * factor for chance in chances]


def _conditional(counts: Mapping[str, float]) -> dict[str, float]:
    """From counts of steps "a+b" to P(b after a)."""
    totals: defaultdict[str, float] = defaultdict(float)
    for step, count in counts.items():
        totals[step[: step.index("+", 1)]] += count
    return {
        step: float(f"{count / totals[step[: step.index('+', 1)]]:.3g}")
        for step, count in counts.items()
        if count > 0.05
    }


def _tally(
    ways: list[list[tuple[str, tuple[str, ...]]]], shares: list[list[float]]
) -> tuple[dict[str, float], dict[tuple[str, ...], float], dict[str, float]]:
    """Expected stem counts, and the probability of each chain of steps and of each step."""
    stems: defaultdict[str, float] = defaultdict(float)
    chains: defaultdict[tuple[str, ...], float] = defaultdict(float)
    for options, row in zip(ways, shares, strict=True):
        for (stem, chain), share in zip(options, row, strict=True):
            stems[stem] += share
            chains[chain] += share
    counts: defaultdict[str, float] = defaultdict(float)
    for chain, share in chains.items():
        for step in chain:
            counts[step] += share
    steps = _conditional(counts)
    return stems, {c: math.prod(steps.get(s, _UNSEEN_STEP) for s in c) for c in chains}, steps


def induce_affixes(counts: Mapping[str, int], *, suffixes: bool) -> tuple[str, ...]:
    """The word starts, or ends, that most often leave another word when they are taken off."""
    words = {word[::-1] if suffixes else word for word in counts if word.isalpha()}
    seen: Counter[str] = Counter()
    free: Counter[str] = Counter()
    for word in sorted(words):
        for size in range(1, min(len(word) - 3, 5) + 1):
            seen[word[:size]] += 1
            free[word[:size]] += word[size:] in words
    common = max(20, len(words) // 100)
    found = [a for a, n in free.most_common() if n >= common and n >= 0.4 * seen[a]]
    # One that is two others in a row needs no place of its own.
    simple = [a for a in found if not any(a[:n] in found and a[n:] in found for n in range(len(a)))]
    return tuple(a[::-1] if suffixes else a for a in (found if suffixes else simple)[:_INDUCED])
