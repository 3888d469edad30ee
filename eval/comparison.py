"""Several systems on one test set: scores, intervals, and the tests between them."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from targman.errors import UserError
from targman.eval.metric import Lines
from targman.eval.scorer import Scorer
from targman.eval.significance import RESAMPLES, SEED, Difference, interval, paired_test, resample
from targman.eval.tables import Best, Table

MAX_SYSTEMS = 100


@dataclass(frozen=True)
class System:
    """One system's translation of the test set, and what is known of how it was made."""

    name: str
    lines: Lines
    engine: str | None = None  # None for an output file, whose training cannot be checked
    training_pairs: int | None = None
    training_seconds: float | None = None
    verses_per_second: float | None = None


class Comparison:
    """The first system is the baseline."""

    def __init__(
        self,
        scorer: Scorer,
        systems: Sequence[System],
        resamples: int = RESAMPLES,
        seed: int = SEED,
    ) -> None:
        self.names = [system.name for system in systems]
        if not 1 <= len(systems) <= MAX_SYSTEMS or len(set(self.names)) < len(systems):
            raise UserError(f"compare from 1 to {MAX_SYSTEMS} systems, each with its own name")
        self.scorer, self.systems, self.resamples, self.seed = scorer, systems, resamples, seed
        outputs = {system.name: system.lines for system in systems}
        self.normalized = [scorer.normalize(lines) for lines in outputs.values()]
        self.statistics = scorer.statistics(outputs, self.normalized)
        self._totals = {name: rows.sum(axis=1) for name, rows in self.statistics.items()}
        drawn = resample(list(self.statistics.values()), resamples, seed)
        self.scores, self._samples = {}, {}
        for (name, metric), sums in zip(scorer.metrics.items(), drawn, strict=True):
            self.scores[name] = metric.value(self._totals[name])
            self._samples[name] = metric.value(sums)

    def interval(self, metric: str, system: int) -> tuple[float, float]:
        """The 95% confidence interval of a score."""
        return interval(self._samples[metric][system])

    def test(self, metric: str, system: int, other: int = 0) -> Difference:
        """How far `system` is above `other`."""
        scores, samples = self.scores[metric], self._samples[metric]
        return paired_test(float(scores[system] - scores[other]), samples[system] - samples[other])

    def pairs(self) -> list[tuple[int, int]]:
        """Each system with each one before it."""
        return [(b, a) for a, b in itertools.combinations(range(len(self.systems)), 2)]

    def summary(self, system: int) -> dict[str, Any]:
        """One system's scores, as `Scorer.score` gives them."""
        return self.scorer.summary({name: sums[system] for name, sums in self._totals.items()})

    def to_json(self) -> dict[str, Any]:
        """Everything in the table, and the test for every pair of systems."""
        metrics = self.scorer.metrics
        systems = [
            {key: value for key, value in vars(system).items() if key != "lines"}
            | {key: value for key, value in self.summary(index).items() if key != "signatures"}
            | {
                "intervals": {name: self.interval(name, index) for name in metrics},
                "p": {name: self.test(name, index).p if index else None for name in metrics},
            }
            for index, system in enumerate(self.systems)
        ]
        pairs = [
            {"system": self.names[a], "other": self.names[b], "metric": name}
            | self.test(name, a, b)._asdict()
            for (a, b), name in itertools.product(self.pairs(), metrics)
        ]
        return {
            "test_set": self.scorer.test_set,
            "verses": self.scorer.verses,
            "resamples": self.resamples,
            "seed": self.seed,
            "signatures": {name: self.scorer.signature(name) for name in metrics},
            "baseline": self.names[0],
            "systems": systems,
            "pairs": pairs,
        }

    def table(self) -> Table:
        """A row for each system: each score with its interval, and its p-value."""
        header, columns = ["System"], [self.names]
        for name, metric in self.scorer.metrics.items():
            header.append(metric.label + " ↓" * metric.lower_is_better)
            columns.append(self._score_cells(name))
            if len(self.systems) > 1:
                tests = [self.test(name, index) for index in range(1, len(self.systems))]
                header.append("p")
                columns.append(["", *map(p_cell, tests)])
        return Table(header, list(zip(*columns, strict=True)), self._notes())

    def _score_cells(self, name: str) -> list[str]:
        metric, scores = self.scorer.metrics[name], self.scores[name]
        best = scores.min() if metric.lower_is_better else scores.max()
        cells = []
        for index, value in enumerate(scores):
            low, high = self.interval(name, index)
            cell = f"{value:.{metric.digits}f} ± {(high - low) / 2:.{metric.digits}f}"
            cells.append(Best(cell) if value == best and len(scores) > 1 else cell)
        return cells

    def _notes(self) -> list[str]:
        notes = [
            f"{self.scorer.verses:,} verses. ± is half the 95% interval over {self.resamples:,} "
            f"resamples (seed {self.seed})."
        ]
        if len(self.systems) > 1:
            notes.append(f"p is against {self.names[0]}. {P_NOTE}")
        if files := [system.name for system in self.systems if system.engine is None]:
            notes.append(f"Read from files, so their training is unchecked: {', '.join(files)}.")
        metrics = self.scorer.metrics.items()
        return notes + [f"{metric.label}: {self.scorer.signature(n)}" for n, metric in metrics]


P_NOTE = "It is one-sided; * marks a difference whose 95% interval excludes 0."


def p_cell(test: Difference) -> str:
    """A p-value, starred if the difference is significant."""
    return ("<0.001" if test.p < 0.0005 else f"{test.p:.3f}") + "*" * test.significant


def difference_cell(test: Difference, digits: int) -> str:
    """A difference with its interval."""
    return "{} [{}, {}]".format(*(f"{value:+.{digits}f}" for value in test[:3]))
