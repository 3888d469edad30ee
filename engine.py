"""The protocol that every engine meets.

An engine is a module with `Settings`, `train` and `load`. It sees lines of prepared text,
whose tokens are separated by single spaces and may hold any other character, and knows nothing
of verses, languages or the command line.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

# Another system's translations of a line, as prepared target text, each with its probability.
Suggestions = tuple[tuple[str, float], ...]


class Pairs(NamedTuple):
    """Parallel lines, none empty. A source stands once for each version of its target."""

    sources: list[str]
    targets: list[str]
    versions: list[str]  # the name of each target's version; "" when it has none


@dataclass(frozen=True)
class TrainingData:
    """Prepared text to learn from and to make choices on."""

    train: Pairs
    tune_sources: list[str]  # empty when the corpus is too small to spare any
    tune_references: list[list[str]]  # for each tuning source, one or more prepared targets
    words: Callable[[str], str]  # a prepared target as the words that BLEU counts
    seed: int = 42
    redraw: Callable[[int], Pairs] | None = None  # `train` with this epoch's noise and dropout
    target_text: Sequence[str] = ()  # more prepared target lines, for a language model
    tune_hints: Sequence[Suggestions] = ()  # for each tuning source, as in `Query.hints`


class Term(NamedTuple):
    """A glossary entry: source tokens `start..end` (end excluded) translate as `target`."""

    start: int
    end: int
    target: str


@dataclass(frozen=True)
class Query:
    """One prepared, non-empty line to translate."""

    text: str
    terms: tuple[Term, ...] = ()  # ascending, without overlap
    version: str = ""  # the target version to write like, if the model has version tags
    hints: Suggestions = ()  # used by an engine that was tuned with them


@dataclass(frozen=True)
class Hypothesis:
    """One translation, as prepared target text."""

    text: str
    score: float  # higher is better; comparable among the hypotheses of one query
    links: tuple[tuple[int, int], ...] | None = None  # (source token, target token)
    unknown: tuple[int, ...] = ()  # source tokens that the model has never seen
    token_scores: tuple[float, ...] | None = None  # log probability of each target token


class Decoder(Protocol):
    """A loaded model. It may be called from several threads."""

    @property
    def honours_terms(self) -> bool:
        """Whether `Query.terms` has any effect."""

    def decode(
        self, queries: Sequence[Query], n_best: int = 1, *, details: bool = True
    ) -> list[list[Hypothesis]]:
        """For each query, one to `n_best` distinct translations, best first.

        Without `details`, the engine may leave out all but their text and score.
        """


class Engine(Protocol):
    """What an engine module exposes."""

    @property
    def Settings(self) -> type[Any]:  # noqa: N802
        """The frozen dataclass that a recipe's `[settings]` table fills."""

    def train(self, data: TrainingData, settings: Any, folder: Path, work: Path) -> dict[str, Any]:
        """Write a model into the empty `folder`, and return JSON facts about the run.

        `work` belongs to this data and these settings alone. It outlives an interruption, so
        the engine resumes from what it finds there.
        """

    def load(self, folder: Path, settings: Any) -> Decoder:
        """Open a folder that `train` wrote, wherever it has been moved."""
