"""Confidence: two small regressions from evidence, fitted on the tuning set.

One gives the chance that a word is in a reference. The other, which also reads those chances,
gives the sentence's expected chrF.
"""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from targman.experiment.evidence import Evidence
from targman.files import read_json, write_json
from targman.settings import from_table
from targman.text.neighbours import Floats

FILE = "confidence.json"
MIN_SENTENCES = 30
_PENALTY = 10.0  # on squared weights of standardised features
_NEWTON_STEPS = 8


@dataclass(frozen=True)
class Regression:
    """A linear function of features, each clipped to the range seen in fitting."""

    low: tuple[float, ...]
    high: tuple[float, ...]
    weights: tuple[float, ...]
    bias: float

    @classmethod
    def fit(cls, features: Floats, truth: Floats, logistic: bool) -> "Regression":
        """Ridge regression, or logistic regression by Newton's method."""
        low, high = np.percentile(features, [0.5, 99.5], axis=0)
        features = np.clip(features, low, high)
        mean, spread = features.mean(axis=0), np.where(high > low, features.std(axis=0), 1)
        design = np.column_stack([(features - mean) / spread, np.ones(len(features))])
        penalty = np.diag([_PENALTY] * features.shape[1] + [1e-3])
        weights = np.zeros(design.shape[1])
        for _ in range(_NEWTON_STEPS if logistic else 1):
            guess = _sigmoid(design @ weights) if logistic else design @ weights
            slope = guess * (1 - guess) if logistic else np.ones(len(guess))
            gradient = design.T @ (guess - truth) + penalty @ weights
            weights -= np.linalg.solve((design.T * slope) @ design + penalty, gradient)
        scaled = weights[:-1] / spread
        bias = float(weights[-1] - scaled @ mean)
        return cls(tuple(low.tolist()), tuple(high.tolist()), tuple(scaled.tolist()), bias)

    def __call__(self, features: Floats) -> Floats:
        return np.asarray(np.clip(features, self.low, self.high) @ self.weights + self.bias)


@dataclass(frozen=True)
class Confidence:
    """A model's fitted confidence."""

    words: Regression
    sentence: Regression

    @classmethod
    def fit(
        cls, evidence: Sequence[Evidence], right: Sequence[bool], chrf: Sequence[float]
    ) -> "Confidence":
        """Learn from whether each word was `right`, and from each sentence's chrF (0 to 1)."""
        features = np.concatenate([item.words for item in evidence])
        words = Regression.fit(features, np.array(right, float), logistic=True)
        features = np.array([_summary(item, _sigmoid(words(item.words))) for item in evidence])
        return cls(words, Regression.fit(features, np.array(chrf), logistic=False))

    @classmethod
    def load(cls, folder: Path) -> "Confidence | None":
        """The fit in a model folder, if it has one."""
        path = folder / FILE
        return from_table(cls, read_json(path), str(path)) if path.exists() else None

    def save(self, folder: Path) -> None:
        """Write the fit into a model folder."""
        write_json(folder / FILE, dataclasses.asdict(self))

    def judge(self, evidence: Evidence) -> tuple[float, list[float]]:
        """The sentence's expected chrF, and each word's chance of being right."""
        chances = _sigmoid(self.words(evidence.words))
        expected = float(np.clip(self.sentence(_summary(evidence, chances)), 0, 1))
        return round(expected, 3), chances.round(3).tolist()


def _summary(evidence: Evidence, chances: Floats) -> Floats:
    by_letter = np.average(chances, weights=evidence.sizes + 1e-9)
    in_a_row = (chances * np.roll(chances, 1)).mean()
    return np.append(evidence.sentence, [by_letter, by_letter**2, in_a_row])


def _sigmoid(values: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(values / 2))
