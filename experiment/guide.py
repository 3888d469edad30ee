"""A second model that guides the phrase-based search and then judges its results.

The guide's translations become hints, so the search can splice their best parts with the table's.
The search's n-best list is then reranked with the guide's probability and with each candidate's
agreement with the rest (minimum Bayes risk). The two models meet in readable text, so each keeps
its own tokens.
"""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from targman.engine import Hypothesis, Suggestions
from targman.errors import UserError
from targman.experiment.model import Manifest
from targman.experiment.system import GUIDE, System
from targman.files import read_json, write_json
from targman.smt.bleu import key_lines, references_of, statistics_of
from targman.smt.consensus import expected_bleu
from targman.smt.kernels import Array
from targman.smt.pool import pool_bleu, pool_of
from targman.smt.risk import minimise_risk
from targman.text.pipeline import Pipeline

if TYPE_CHECKING:
    from targman.experiment.glossary import Glossary
    from targman.experiment.preparation import Bitext

_WEIGHTS = "reranking.json"
_SUGGESTIONS, _CANDIDATES = 8, 24
# The search's score, the guide's log probability, its token count, words, and agreement.
_START = [1.0, 0.03, 0.0, 0.0, 1.0]
_FITTING_ROUNDS = 4


def load_guide(folder: Path) -> System:
    """The system of a model folder that can serve as a guide."""
    guide = System.load(folder, Manifest.read(folder).recipe)
    if not hasattr(guide.decoder, "score"):
        raise UserError(f"{folder}: a guide must be a neural model, which can score translations")
    return guide


def suggest(guide: System, target: Pipeline, sentences: Sequence[str]) -> list[Suggestions]:
    """The guide's translations of raw sentences, in `target`'s tokens, with equal weights."""
    return [
        tuple((target.prepare(guide.target.restore(one.text)), 1 / len(found)) for one in found)
        for found in guide.decode(sentences, _SUGGESTIONS, details=False)
    ]


@dataclass(frozen=True)
class GuidedSystem(System):
    """A phrase-based system with its guide."""

    guide: System
    weights: Array

    @classmethod
    def around(cls, system: System, folder: Path) -> "GuidedSystem":
        """Add the guide in a model's folder to its system."""
        weights = np.array(read_json(folder / _WEIGHTS))
        return cls(
            system.source, system.target, system.decoder, load_guide(folder / GUIDE), weights
        )

    def decode(
        self,
        sentences: Sequence[str],
        n_best: int = 1,
        glossary: "Glossary | None" = None,
        version: str = "",
        details: bool = True,
        hints: Sequence[Suggestions] = (),
    ) -> list[list[Hypothesis]]:
        """For each sentence its hypotheses, best first."""
        hints = hints or suggest(self.guide, self.target, sentences)
        lists = super().decode(
            sentences, max(n_best, _CANDIDATES), glossary, version, details, hints
        )
        results = []
        for found, features in zip(lists, self.features(sentences, lists), strict=True):
            scores = (features @ self.weights).tolist()
            rescored = [
                dataclasses.replace(one, score=score)
                for one, score in zip(found, scores, strict=False)
            ]
            rescored.sort(key=lambda one: -one.score)
            # Any past the reranked ones keep their order, so the best never depends on n.
            last = rescored[-1].score
            results.append(
                (rescored + [dataclasses.replace(one, score=last) for one in found[len(scores) :]])[
                    :n_best
                ]
            )
        return results

    def features(self, sentences: Sequence[str], lists: Sequence[list[Hypothesis]]) -> list[Array]:
        """For each sentence, a row of reranking features for each of its first candidates."""
        guide, lists = self.guide, [found[:_CANDIDATES] for found in lists]
        sources = [
            source
            for sentence, found in zip(sentences, lists, strict=True)
            for source in [guide.source.prepare(sentence)] * len(found)
        ]
        targets = [
            guide.target.prepare(self.target.restore(one.text)) for found in lists for one in found
        ]
        judged = iter(guide.decoder.score(sources, targets))  # type: ignore[attr-defined]
        features = []
        for found in lists:
            scores, words = (
                [next(judged) for _ in found],
                [self.target.words(one.text) for one in found],
            )
            columns = [
                [one.score for one in found],
                [score.total for score in scores],
                [len(score.tokens) for score in scores],
                [line.count(" ") for line in words],
            ]
            chances = np.exp(np.array(columns[1]) / 2 - max(columns[1]) / 2)
            features.append(np.column_stack([*columns, expected_bleu(key_lines(words), chances)]))
        return features


def fit_reranking(
    folder: Path, recipe: Mapping[str, Any], tune: "Bitext", hints: Mapping[str, Suggestions]
) -> dict[str, float]:
    """Choose the reranking weights on the tuning set, and save them in the model's folder."""
    write_json(folder / _WEIGHTS, _START)
    system = System.load(folder, recipe)
    assert isinstance(system, GuidedSystem)
    lists = System.decode(
        system, tune.sources, _CANDIDATES, details=False, hints=[hints[s] for s in tune.sources]
    )
    target, rows = system.target, []
    for found, features, *texts in zip(
        lists, system.features(tune.sources, lists), *tune.targets.values(), strict=True
    ):
        wanted = references_of([target.words(target.prepare(text)) for text in texts if text])
        rows.append(
            (features, statistics_of(key_lines([target.words(one.text) for one in found]), wanted))
        )
    pool, weights = pool_of(rows), system.weights
    for _ in range(_FITTING_ROUNDS):
        weights = minimise_risk(pool, weights)
    write_json(folder / _WEIGHTS, (weights / np.abs(weights).sum()).tolist())
    return {"reranked_bleu": 100 * pool_bleu(pool, weights)}
