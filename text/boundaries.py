"""Splitting bound groups into words, as learnt from groups that someone has split.

Each gap between two letters is judged on its own, by logistic regression on the letters around it.
"""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from targman.text.subwords import JOINER

Example = Sequence[str]  # the words of one group

_BEFORE, _AFTER = 3, 4  # letters that are seen on each side of a gap
_LONGEST_GROUP = 40
_FAR = 6  # distances to the group's ends count up to this
_EPOCHS, _RATE, _ENERGY = 5, 0.15, 0.1
_NEGLIGIBLE = 0.05


@dataclass(frozen=True)
class Boundaries:
    """A fitted model."""

    weights: Mapping[str, float]
    words: Mapping[str, int]  # how many distinct groups hold each word

    @classmethod
    def learn(cls, examples: Iterable[Example]) -> "Boundaries":
        """Fit the model. A group that is split in several ways counts in its commonest."""
        splits: dict[str, tuple[str, ...]] = {}
        for split, _ in Counter(map(tuple, examples)).most_common():
            if len(group := "".join(split)) <= _LONGEST_GROUP:
                splits.setdefault(group, split)
        words = Counter(word for split in splits.values() for word in sorted(set(split)))
        alone = {word: (word,) for word in words}  # so that split text is left as it is
        gaps = []
        for group, split in (alone | splits).items():
            cuts = set(accumulate(map(len, split)))
            for gap in range(1, len(group)):
                elsewhere = words[group[gap:]] - (group[gap:] in split)
                gaps.append((_features(group, gap, elsewhere), gap in cuts))
        return cls(_fit(gaps), dict(words))

    def split(self, group: str) -> list[str]:
        """The words of a group, with the marks that join them."""
        gaps = range(1, len(group)) if len(group) <= _LONGEST_GROUP and group.isalpha() else ()
        cuts = [0, *(gap for gap in gaps if self._score(group, gap) > 0), len(group)]
        *bound, last = (group[start:end] for start, end in pairwise(cuts))
        return [*(word + JOINER for word in bound), last]

    def _score(self, group: str, gap: int) -> float:
        features = _features(group, gap, self.words.get(group[gap:], 0))
        return sum(self.weights.get(feature, 0.0) for feature in features)


def _features(group: str, gap: int, rest_count: int) -> list[str]:
    """`rest_count` is how many other groups have all that follows the gap as a word."""
    head, rest = f"^{group[:gap]}", f"{group[gap:]}$"
    heads = [head[-size:].rjust(size, "^") for size in range(1, _BEFORE + 1)]
    rests = [rest[:size].ljust(size, "$") for size in range(1, _AFTER + 1)]
    left, right = min(gap, _FAR), min(len(group) - gap, _FAR)
    return [
        *(f"{before}|{after}" for before in ("", *heads) for after in ("", *rests)),
        f"<{head}",
        f">{rest}",
        f"{left},{right}",
        f"{min(rest_count, 3)}#{right}",
    ]


def _fit(gaps: list[tuple[list[str], bool]]) -> dict[str, float]:
    """Weights by AdaGrad, without those that hardly matter."""
    weights: defaultdict[str, float] = defaultdict(float)
    energy = defaultdict[str, float](lambda: _ENERGY)
    for epoch in range(_EPOCHS):
        random.Random(epoch).shuffle(gaps)
        for features, is_cut in gaps:
            score = sum(weights.get(feature, 0.0) for feature in features)
            error = is_cut - (1 + math.tanh(score / 2)) / 2
            if abs(error) > _NEGLIGIBLE:
                for feature in features:
                    energy[feature] += error * error
                    weights[feature] += _RATE * error / math.sqrt(energy[feature])
    return {name: round(value, 3) for name, value in weights.items() if abs(value) > _NEGLIGIBLE}
