"""The cells of a grid, and the work folder in which each is done once.

grid/translations/KEY/test.txt      one system's output for one test text
grid/scores/KEY.json                one metric of that output
"""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

from targman import progress
from targman.corpus.table import Corpus, read_corpus
from targman.errors import UserError
from targman.experiment import steps
from targman.experiment.model import Manifest, find_seen
from targman.experiment.preparation import Bitext
from targman.experiment.recipe import Recipe
from targman.experiment.runs import Material, Run, pair_languages
from targman.experiment.training import Job
from targman.experiment.translator import Translator
from targman.files import fingerprint, read_json, read_lines, write_json, write_lines
from targman.text.noise import Damager, Noise
from targman.text.profile import get_profile

Scores = dict[str, dict[str, Any]]  # by metric: label, digits, lower_is_better, signature, values


@dataclass(frozen=True, eq=False)
class Model:
    """A recipe on a corpus. Those that say the same are equal."""

    recipe: Recipe
    pair: str
    corpus: str = ""  # a file; empty for the catalogue's
    ratio: int | None = None  # a split by ratio, whatever the recipe and the catalogue say
    trained: bool = True

    @cached_property
    def key(self) -> str:
        """Identifies the request, though not the data."""
        return steps.step_key(dataclasses.asdict(self))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)


@dataclass(frozen=True)
class TestSet:
    """The verses that the split of `origin` holds out, or else those of a file."""

    __test__ = False  # for pytest, which goes by the name

    origin: Model
    file: str = ""
    verses: int = 0  # at most so many, evenly spread; 0 takes them all


@dataclass(frozen=True)
class Cell:
    """A chain of models on one test text."""

    models: tuple[Model, ...]
    test: TestSet
    noise: Noise
    seed: int
    restore: bool
    metrics: tuple[str, ...]
    by_version: bool = False


class Workspace:
    """Makes models, translations and scores under a work folder, or finds them made."""

    def __init__(self, work: Path) -> None:
        self.work = work
        self.material, self.run = cache(self._material), cache(self._run)
        self.job, self.verses = cache(self._job), cache(self._verses)
        self._sources, self._translator = cache(self._damage), cache(self._load)

    def _material(self, pair: str, corpus: str) -> Material:
        return Material.open(pair, self.work, Path(corpus) if corpus else None)

    def _run(self, model: Model) -> Run:
        return Run(model.recipe, self.material(model.pair, model.corpus), model.ratio)

    def _job(self, model: Model) -> Job:
        if model.trained:
            return self.run(model).job
        checkpoint = model.recipe.settings["base"]
        return Job.importing(checkpoint, model.recipe, *pair_languages(model.pair))

    def _verses(self, test: TestSet) -> Bitext:
        corpus: Corpus = (
            read_corpus(Path(test.file)) if test.file else self.run(test.origin).sets[2]
        )
        if 0 < test.verses < len(corpus):
            corpus = corpus.select(row * len(corpus) // test.verses for row in range(test.verses))
        return Bitext.of(corpus, *pair_languages(test.origin.pair))

    def _damage(self, test: TestSet, noise: Noise, seed: int) -> list[str]:
        verses = self.verses(test)
        lines = map(get_profile(verses.source).normalize, verses.sources)
        if not noise.rate:
            return verses.sources
        return list(Damager(noise, verses.source, seed).lines(lines))

    def _load(self, models: tuple[Model, ...]) -> Translator:
        return Translator.load(*map(self.folder, models))

    def sources(self, cell: Cell) -> list[str]:
        """The test text, which is damaged alike for every system."""
        return self._sources(cell.test, cell.noise, cell.seed)

    def folder(self, model: Model) -> Path:
        """Where the model is, or will be. A trained one is where `targman run` puts it."""
        if model.trained:
            return self.run(model).folder / "models" / model.recipe.name
        return self.work / model.pair / "imported" / model.recipe.name

    def is_built(self, model: Model) -> bool:
        """Whether the model is there, from the present data and settings."""
        return steps.is_finished(self.folder(model), self.job(model).key)

    def build(self, model: Model) -> None:
        """Train or import the model, going on from wherever an earlier try stopped."""
        job = self.job(model)
        with steps.step(self.folder(model), job.key, partial(job.build, cache=self.work / "cache")):
            pass

    def translation(self, cell: Cell) -> Path:
        """Where the cell's output is, or will be. Its models must be built."""
        # The training time tells a model from one trained again on the same inputs.
        manifests = (Manifest.read(self.folder(model)) for model in cell.models)
        models = [(manifest.key, manifest.seconds) for manifest in manifests]
        key = steps.step_key(models, fingerprint(self.sources(cell)), cell.restore)
        return self.work / "grid" / "translations" / key / "test.txt"

    def scores(self, cell: Cell) -> Scores:
        """The scores that the cell has so far."""
        paths = self._score_paths(cell).values() if all(map(self.is_built, cell.models)) else ()
        return {name: s for path in paths if path.exists() for name, s in read_json(path).items()}

    def is_scored(self, cell: Cell) -> bool:
        """Whether nothing is left to do for the cell."""
        built = all(map(self.is_built, cell.models))
        return built and all(path.exists() for path in self._score_paths(cell).values())

    def score(self, cells: Sequence[Cell]) -> None:
        """Translate and score. A metric that cannot run does not keep the others from it."""
        for cell in cells:
            self._translate(cell)
        problems = []
        for metric in dict.fromkeys(metric for cell in cells for metric in cell.metrics):
            groups: dict[tuple[TestSet, bool], dict[Path, list[str]]] = {}
            for cell in cells:
                if (path := self._score_paths(cell).get(metric)) and not path.exists():
                    outputs = groups.setdefault((cell.test, cell.by_version), {})
                    outputs[path] = read_lines(self.translation(cell))
            try:
                for (test, by_version), outputs in groups.items():
                    _write_scores(outputs, self.verses(test), metric, by_version)
            except UserError as error:
                problems.append(str(error))
        if problems:
            raise UserError("; ".join(dict.fromkeys(problems)))

    def _score_paths(self, cell: Cell) -> dict[str, Path]:
        inputs = self.translation(cell).parent.name, self.verses(cell.test).fingerprint()
        folder = self.work / "grid" / "scores"
        return {
            metric: folder / f"{steps.step_key(inputs, metric, cell.by_version)}.json"
            for metric in cell.metrics
        }

    def _translate(self, cell: Cell) -> None:
        def build(folder: Path) -> None:
            self._check_unseen(cell)
            sources, translator = self.sources(cell), self._translator(cell.models)
            with progress.stage(
                f"Translating {len(sources):,} verses, {cell.noise.rate:.0%} noisy"
            ):
                write_lines(folder / "source.txt", sources)
                write_lines(
                    folder / "test.txt", translator.translate(sources, restore=cell.restore)
                )

        folder = self.translation(cell).parent
        with steps.locked(folder):
            steps.build_sealed(folder, folder.name, build)

    def _check_unseen(self, cell: Cell) -> None:
        """The first model is checked by its text, and any later one by verse references."""
        test = self.verses(cell.test)
        seen = [test.refs[row] for row in find_seen(self.folder(cell.models[0]), test)]
        for job in map(self.job, cell.models[1:]):
            learnt = {ref for ref in job.train.refs + job.tune.refs if not ref.startswith("row ")}
            seen += sorted(learnt.intersection(test.refs))
        if seen:
            raise UserError(
                f"a model of this system learnt from test verses, such as {seen[0]}; hold the "
                "same books out of each, as with --set 'test_books=[\"MRK\"]'"
            )


def _write_scores(
    outputs: dict[Path, list[str]], test: Bitext, request: str, by_version: bool
) -> None:
    """Score outputs against all the references (under ""), or against each version alone."""
    from targman.eval.scorer import Scorer

    records: dict[Path, Scores] = {path: {} for path in outputs}
    choices = {name: [texts] for name, texts in test.targets.items()}
    for version, references in (choices if by_version else {"": [*test.targets.values()]}).items():
        rows = [row for row, texts in enumerate(zip(*references, strict=True)) if any(texts)]
        scorer = Scorer(
            [[texts[row] for row in rows] for texts in references],
            test.target,
            [request],
            sources=[test.sources[row] for row in rows],
        )
        results = scorer.score_all(
            {str(p): [out[row] for row in rows] for p, out in outputs.items()}
        )
        for path, record in records.items():
            for name, metric in scorer.metrics.items():
                about = {"label": metric.label, "digits": metric.digits}
                about |= {"lower_is_better": metric.lower_is_better, "signatures": {}, "values": {}}
                entry = record.setdefault(name, about)
                entry["values"][version] = results[str(path)][name]
                entry["signatures"][version] = scorer.signature(name)
    for path, record in records.items():
        write_json(path, record)
