"""What every metric offers: statistics for each verse, and a score from any sum of them.

Resampling and scores by book or length are then only sums of rows.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from targman.text.profile import Profile

T = TypeVar("T")
Floats = NDArray[np.float64]
Lines = Sequence[str]


@dataclass(frozen=True)
class Texts:
    """Line-aligned text to score. An empty reference is a missing one."""

    systems: Sequence[Lines]
    references: Sequence[Lines]  # one for each version
    sources: Lines | None
    profile: Profile
    _results: dict[object, Any] = field(default_factory=dict)

    def once(self, work: Callable[["Texts"], T]) -> T:
        """`work` on these texts, done only for the first metric that asks."""
        if work not in self._results:
            self._results[work] = work(self)
        return cast(T, self._results[work])

    @property
    def usable(self) -> NDArray[np.bool_]:
        """[version, verse]: the references that count. A verse with none keeps an empty one."""
        present = np.array([[bool(line) for line in version] for version in self.references])
        present[0] |= ~present.any(axis=0)
        return present


class Metric(ABC):
    """A way to score translations."""

    label: str
    signature: str  # every setting that affects the score
    digits = 2
    lower_is_better = False
    ignores_case = False
    as_written = False  # reads text that has not been normalised

    @abstractmethod
    def statistics(self, texts: Texts) -> Floats:
        """[system, verse, column]: numbers that add up over verses."""

    @abstractmethod
    def value(self, totals: Floats) -> Floats:
        """[..., column] to [...]: the score of summed statistics."""

    def verse_values(self, statistics: Floats) -> Floats:
        """[..., verse, column] to [..., verse]: each verse's own score."""
        return self.value(statistics)


def ratio(above: Floats, below: Floats) -> Floats:
    """`above / below`, and 0 where `below` is 0."""
    result = np.zeros(np.broadcast_shapes(np.shape(above), np.shape(below)))
    return np.divide(above, below, out=result, where=below != 0)
