"""From a corpus to the prepared text that an engine learns from."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from targman.cores import thread_map
from targman.corpus.lengths import length_fault
from targman.corpus.table import Corpus
from targman.engine import Pairs, TrainingData
from targman.errors import UserError
from targman.experiment.examples import Examples
from targman.experiment.recipe import Recipe
from targman.experiment.sides import Lesson, prepare_side
from targman.files import fingerprint
from targman.text.noise import Damager
from targman.text.pipeline import Pipeline
from targman.text.profile import get_profile


@dataclass(frozen=True)
class Bitext:
    """Raw rows in one direction. A row has its source and at least one version of its target."""

    source: str  # language codes
    target: str
    refs: list[str]
    sources: list[str]
    targets: dict[str, list[str]]  # by version; "" is a missing text
    incomplete: int = 0  # rows that were left out for lack of a side

    @classmethod
    def of(
        cls,
        corpus: Corpus,
        source: str,
        target: str,
        versions: Sequence[str] = (),
        every_source: bool = False,
    ) -> "Bitext":
        """A row's source is the first version that it has; `every_source` makes a row of each."""
        codes = get_profile(source).code, get_profile(target).code
        columns, targets = list(corpus.texts(source).values()), corpus.texts(target)
        if versions:
            names = (f"{codes[1]}.{name.removeprefix(codes[1] + '.')}" for name in versions)
            targets = {key: texts for name in names for key, texts in corpus.texts(name).items()}
        if any(column is texts for column in columns for texts in targets.values()):
            raise UserError(f"{source} and {target} are the same column; name two languages")
        rows: list[int] = []
        sources: list[str] = []
        for row in range(len(corpus)):
            if any(texts[row] for texts in targets.values()):
                found = [column[row] for column in columns if column[row]]
                sources += found if every_source else found[:1]
                rows += [row] * (len(sources) - len(rows))
        refs = [corpus.refs[row] if corpus.refs else f"row {row + 1}" for row in rows]
        kept = {version: [texts[row] for row in rows] for version, texts in targets.items()}
        return cls(*codes, refs, sources, kept, len(corpus) - len(set(rows)))

    def row(self, index: int) -> list[str]:
        """The ref, the source and each version of the target."""
        return [self.refs[index], self.sources[index], *(t[index] for t in self.targets.values())]

    def fingerprint(self) -> str:
        """Changes with any version's name, ref or text."""
        rows = zip(self.refs, self.sources, *self.targets.values(), strict=True)
        return fingerprint([*self.targets, *map("\t".join, rows)])


@dataclass(frozen=True)
class Prepared:
    """The pipelines, the engine's data, and where each of its pairs came from."""

    source: Pipeline
    target: Pipeline
    data: TrainingData
    rows: list[int]  # for each training pair, its row in the bitext
    dropped: list[tuple[str, str, str]]  # ref, version, reason
    seconds: float


def prepare(
    recipe: Recipe, train: Bitext, tune: Bitext, cache: Path, examples: tuple[Examples, Examples]
) -> Prepared:
    """Learn both pipelines, never from `tune`, apply them, and filter the training pairs."""
    cells = [
        (row, version, texts[row])
        for row in range(len(train.sources))
        for version, texts in train.targets.items()
        if texts[row]
    ]
    sources = _damaged(recipe, train, "once")
    lessons = [
        Lesson(train.source, recipe.source, sources, examples[0].groups),
        Lesson(train.target, recipe.target, [text for _, _, text in cells], examples[1].groups),
    ]
    source, target = thread_map(lambda lesson: prepare_side(lesson, cache), lessons)
    longest, ratio = recipe.max_length or 1 << 30, recipe.max_ratio or float("inf")
    pairs, kept, dropped = Pairs([], [], []), [], []
    for (row, version, text), line in zip(cells, target.lines, strict=True):
        if fault := length_fault(source.lines[row], line, longest=longest, ratio=ratio):
            dropped.append((train.refs[row], version, fault))
            continue
        kept.append((row, text))
        for column, value in zip(pairs, (source.lines[row], line, version), strict=True):
            column.append(value)

    def redraw(epoch: int) -> Pairs:
        rng = random.Random(f"{recipe.seed} {epoch}")
        raw = _damaged(recipe, train, epoch) if recipe.noise.redraw else sources
        lines = [source.pipeline.prepare(raw[row], rng) or source.lines[row] for row, _ in kept]
        targets = [target.pipeline.prepare(text, rng) for _, text in kept]
        return Pairs(lines, targets, pairs.versions)

    varies = recipe.source.dropout or recipe.target.dropout or recipe.noise.redraw
    data = TrainingData(
        pairs,
        *_tuning_lines(tune, source.pipeline, target.pipeline),
        words=target.pipeline.words,
        seed=recipe.seed,
        redraw=redraw if varies else None,
    )
    seconds = max(source.seconds, target.seconds)
    return Prepared(source.pipeline, target.pipeline, data, [r for r, _ in kept], dropped, seconds)


def _damaged(recipe: Recipe, train: Bitext, draw: int | str) -> list[str]:
    """The training sources under one draw of the recipe's noise."""
    if not recipe.noise.rate:
        return train.sources
    damager = Damager(recipe.noise, train.source, f"{recipe.seed} training {draw}")
    return list(damager.lines(map(get_profile(train.source).normalize, train.sources)))


def _tuning_lines(
    tune: Bitext, source: Pipeline, target: Pipeline
) -> tuple[list[str], list[list[str]]]:
    sources, references = [], []
    for text, *versions in zip(tune.sources, *tune.targets.values(), strict=True):
        line, targets = source.prepare(text), list(filter(None, map(target.prepare, versions)))
        if line and targets:
            sources.append(line)
            references.append(targets)
    return sources, references
