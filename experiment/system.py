"""An engine's decoder between its two text pipelines: raw sentences in, hypotheses out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from targman.engine import Decoder, Hypothesis, Query, Suggestions
from targman.experiment.engines import get_engine
from targman.settings import from_table
from targman.text.pipeline import Pipeline

if TYPE_CHECKING:
    from targman.experiment.glossary import Glossary

SOURCE, TARGET, ENGINE, RESTORER = "source.json", "target.json", "engine", "restorer"
GUIDE = "guide"


@dataclass(frozen=True)
class System:
    """The part of a model that translates."""

    source: Pipeline
    target: Pipeline
    decoder: Decoder

    @classmethod
    def load(cls, folder: Path, recipe: Mapping[str, Any]) -> "System":
        """Open the pipelines and the engine's files in `folder`, given the recipe's table."""
        engine = get_engine(str(recipe.get("engine")))
        settings = from_table(engine.Settings, recipe.get("settings"), f"{folder}: settings")
        source, target = Pipeline.load(folder / SOURCE), Pipeline.load(folder / TARGET)
        system = cls(source, target, engine.load(folder / ENGINE, settings))
        if not recipe.get("guide"):
            return system
        from targman.experiment.guide import GuidedSystem

        return GuidedSystem.around(system, folder)

    def decode(
        self,
        sentences: Sequence[str],
        n_best: int = 1,
        glossary: "Glossary | None" = None,
        version: str = "",
        details: bool = True,
        hints: Sequence[Suggestions] = (),
    ) -> list[list[Hypothesis]]:
        """For each sentence its hypotheses, best first. One with no tokens gets an empty one."""
        queries = [self._query(sentence, glossary, version) for sentence in sentences]
        if hints:
            queries = [replace(one, hints=some) for one, some in zip(queries, hints, strict=True)]
        distinct = list(dict.fromkeys(query for query in queries if query.text))
        results = self.decoder.decode(distinct, n_best, details=details) if distinct else []
        found = dict(zip(distinct, results, strict=True))
        return [found.get(query) or [Hypothesis("", 0.0)] for query in queries]

    def _query(self, sentence: str, glossary: "Glossary | None", version: str) -> Query:
        if glossary is None:
            return Query(self.source.prepare(sentence), (), version)
        words = self.source.analyze(sentence)
        return Query(" ".join(words.pieces), glossary.terms(words), version)
