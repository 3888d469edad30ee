"""Training: a recipe and its data in, a model folder out."""

import dataclasses
import shutil
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from importlib import metadata
from pathlib import Path
from typing import Any

from targman import __version__, progress
from targman.allocator import return_freed_memory
from targman.cores import meanwhile
from targman.corpus.books import find_book
from targman.corpus.duplicates import text_keys
from targman.corpus.split import hold_out
from targman.corpus.table import Corpus
from targman.engine import Suggestions
from targman.errors import UserError
from targman.experiment import steps
from targman.experiment.engines import engine_entry, get_engine
from targman.experiment.examples import Examples, read_examples
from targman.experiment.explainer import calibrate
from targman.experiment.memory import save_memory
from targman.experiment.model import FORMAT, Manifest, find_seen, save_seen
from targman.experiment.preparation import Bitext, Prepared, prepare
from targman.experiment.recipe import Recipe, built_in_recipes, load_recipe
from targman.experiment.system import ENGINE, GUIDE, RESTORER, SOURCE, TARGET, System
from targman.tables import write_table
from targman.text.noise import look_alikes
from targman.text.profile import get_profile
from targman.text.sentences import length

_LIBRARIES = ("numpy", "subword-nmt", "sacrebleu")
_LONG_LINE, _LONGEST_LINE = (200, 600), (400, 1000)  # the range of each, in letters


@dataclass(frozen=True)
class Job:
    """Everything that decides a model."""

    recipe: Recipe
    train: Bitext
    tune: Bitext
    credits: tuple[str, ...] = ()
    imported: bool = False  # the engine takes a finished checkpoint, and there is no text

    @classmethod
    def of(
        cls,
        recipe: Recipe,
        source: str,
        target: str,
        train: Corpus,
        tune: Corpus,
        credits: Sequence[str] = (),
    ) -> "Job":
        """A job on training and tuning sets that share no text."""
        return cls(
            recipe,
            Bitext.of(train, source, target, recipe.versions, every_source=True),
            Bitext.of(tune, source, target, recipe.versions),
            tuple(credits),
        )

    @classmethod
    def importing(
        cls, checkpoint: str, recipe: Recipe, source: str, target: str, credits: Sequence[str] = ()
    ) -> "Job":
        """A job that takes a checkpoint as it is, with text prepared as `recipe` says."""
        settings = recipe.settings | {"base": checkpoint, "updates": 0}
        recipe = dataclasses.replace(
            recipe, name=Path(checkpoint).name, description="", settings=settings
        )
        nothing = Bitext(get_profile(source).code, get_profile(target).code, [], [], {})
        return cls(recipe, nothing, nothing, tuple(credits), imported=True)

    @cached_property
    def key(self) -> str:
        """Changes with the data, any setting, or a checkpoint or file that the recipe names."""
        data = (
            self.train.source,
            self.train.target,
            self.train.fingerprint(),
            self.tune.fingerprint(),
        )
        base = _file_states(str(self.recipe.settings.get("base", "")))
        recipe = self.recipe.table() | {"description": ""}
        guide = self._guide.key if self._guide else ""
        outside = base, self._look_alikes, self._examples
        return steps.step_key(recipe, data, self.credits, outside, guide)

    @cached_property
    def _examples(self) -> tuple[Examples, Examples]:
        return (
            read_examples(self.recipe.source, self.train.source),
            read_examples(self.recipe.target, self.train.target),
        )

    @cached_property
    def _guide(self) -> "Job | Manifest | None":
        """The job that trains the recipe's guide, or the manifest of one that is trained."""
        name, pair = self.recipe.guide, (self.train.source, self.train.target)
        if not name:
            return None
        if self.recipe.engine != "smt":
            raise UserError(f"{self.recipe.name}: only the smt engine takes a guide")
        if name in built_in_recipes() or not Path(name).is_dir():
            recipe = dataclasses.replace(load_recipe(name, *pair), seed=self.recipe.seed)
            if recipe.engine not in ("nmt", "fairseq"):
                raise UserError(f"{name}: a guide must be a neural recipe, such as nmt")
            return dataclasses.replace(self, recipe=dataclasses.replace(recipe, confidence_lines=0))
        manifest = Manifest.read(Path(name))
        if (manifest.source, manifest.target) != pair:
            raise UserError(f"{name}: a guide must translate {pair[0]} into {pair[1]}")
        own_tuning = manifest.data.get("tune") == self.tune.fingerprint()
        if not own_tuning and find_seen(Path(name), self.tune):
            raise UserError(f"{name}: it has seen these tuning verses; use its own tuning set")
        return manifest

    def _add_guide(self, folder: Path, cache: Path, prepared: Prepared) -> dict[str, Suggestions]:
        """Put the guide into the model, and return its hints for each raw tuning sentence."""
        from targman.experiment.guide import load_guide, suggest

        guide, trained = self._guide, Path(self.recipe.guide)
        if isinstance(guide, Job):
            trained = cache / f"guide-{guide.key}"
            with steps.locked(trained):
                steps.build_sealed(trained, guide.key, lambda made: guide.build(made, cache))
        shutil.copytree(trained, folder / GUIDE)
        with progress.stage("Asking the guide"):
            hints = suggest(load_guide(folder / GUIDE), prepared.target, self.tune.sources)
        return dict(zip(self.tune.sources, hints, strict=True))

    @cached_property
    def _look_alikes(self) -> dict[str, str]:
        used = self.recipe.noise.rate or self.recipe.restore
        return look_alikes(self.recipe.noise.table, self.train.source) if used else {}

    def engine_work(self, cache: Path) -> Path:
        """Where the engine keeps what it resumes from."""
        return cache / f"{self.recipe.engine}-{self.key}"

    def prepared(self, cache: Path) -> Prepared:
        """The text as the engine will see it."""
        with progress.stage("Preparing the text"):
            prepared = prepare(self.recipe, self.train, self.tune, cache, self._examples)
        reasons = Counter(reason for _, _, reason in prepared.dropped)
        reasons["missing side"] += self.train.incomplete
        left_out = ", ".join(f"{count:,} ({reason})" for reason, count in reasons.items() if count)
        if not prepared.rows and not self.imported:
            raise UserError(
                f"no pairs are left to train on; left out: {left_out or 'none'}. Give rows with "
                "both languages, or raise the recipe's max_length or max_ratio"
            )
        progress.note(
            f"{len(prepared.rows):,} training pairs, {len(prepared.data.tune_sources):,} for tuning"
            + (f"; left out: {left_out}" if left_out else "")
        )
        return prepared

    def commands(self, cache: Path) -> list[str]:
        """The shell commands that an outside toolkit would be given."""
        commands = getattr(get_engine(self.recipe.engine), "commands", None)
        if commands is None:
            raise UserError(
                f"the {self.recipe.engine} engine runs no outside commands; "
                "--dry-run is for --engine moses and fairseq"
            )
        data = self.prepared(cache).data
        return list(
            commands(data, self.recipe.engine_settings(), self.engine_work(cache).resolve())
        )

    def build(self, folder: Path, cache: Path) -> dict[str, Any]:
        """Write the model into the empty `folder`, and return its manifest's entries."""
        engine, settings = get_engine(self.recipe.engine), self.recipe.engine_settings()
        if check := getattr(engine, "check", None):
            check(settings)
        prepared = self.prepared(cache)
        prepared.source.save(folder / SOURCE)
        prepared.target.save(folder / TARGET)
        (folder / ENGINE).mkdir()
        begun, data = time.perf_counter(), prepared.data
        hints = self._add_guide(folder, cache, prepared) if self._guide else {}
        if hints:
            by_line = {prepared.source.prepare(text): some for text, some in hints.items()}
            data = dataclasses.replace(
                data, tune_hints=[by_line[line] for line in data.tune_sources]
            )
        work = self.engine_work(cache).resolve()
        with meanwhile(lambda: self._remember(folder, prepared)), steps.locked(work):
            work.mkdir(exist_ok=True)
            steps.sweep(work)
            facts = engine.train(data, settings, (folder / ENGINE).resolve(), work)
        return_freed_memory()
        if hints:
            from targman.experiment.guide import fit_reranking

            with progress.stage("Fitting the reranker"):
                facts |= fit_reranking(folder, self.recipe.table(), self.tune, hints)
        seconds = prepared.seconds + time.perf_counter() - begun
        if self.recipe.restore and self.train.sources:
            self._learn_restorer(folder / RESTORER)
        manifest = Manifest(
            FORMAT,
            self.recipe.name,
            self.train.source,
            self.train.target,
            self.recipe.table(),
            self._describe_data(prepared),
            (*self.credits, *(line for side in self._examples for line in side.credits)),
            *_line_limits([self.train.sources[row] for row in set(prepared.rows)]),
            libraries=_library_versions(self.recipe.engine),
            seconds=round(seconds, 3),
            facts=facts,
            scores=self._calibrate(folder) if prepared.data.tune_sources else {},
        )
        return dataclasses.asdict(manifest)

    def _remember(self, folder: Path, prepared: Prepared) -> None:
        save_seen(folder, (self.train, self.tune), folder / GUIDE)
        write_table(folder / "dropped.tsv", ("ref", "version", "reason"), prepared.dropped)
        sources: dict[int, str] = {}
        targets: dict[int, list[str]] = {}
        for row, source, target, _ in zip(prepared.rows, *prepared.data.train, strict=True):
            sources[row] = source
            targets.setdefault(row, []).append(target)
        if self.recipe.noise.rate:  # similar verses are found by their sound text
            sources = {row: prepared.source.prepare(self.train.sources[row]) for row in sources}
        if sources:
            rows = [self.train.row(row) for row in sources]
            save_memory(
                folder, prepared.source, rows, list(sources.values()), list(targets.values())
            )

    def _learn_restorer(self, folder: Path) -> None:
        from targman.smt.restorer import Restorer

        language, lines = self.train.source, self.train.sources
        with progress.stage("Learning to restore damaged text"):
            Restorer.learn(language, lines, self._look_alikes, self.tune.sources).save(folder)

    def _calibrate(self, folder: Path) -> dict[str, Any]:
        total = len(self.tune.sources)
        count = min(total, self.recipe.confidence_lines)
        if not count:
            return {}
        rows = [index * total // count for index in range(count)]
        sources = [self.tune.sources[row] for row in rows]
        references = [[texts[row] for row in rows] for texts in self.tune.targets.values()]
        with progress.stage("Fitting confidence"):
            system = System.load(folder, self.recipe.table())
            return {"tuning": calibrate(folder, system, sources, references)}

    def _describe_data(self, prepared: Prepared) -> dict[str, Any]:
        titles = {ref.rpartition(" ")[0] for ref in self.train.refs}
        return {
            "train": self.train.fingerprint(),
            "tune": self.tune.fingerprint(),
            "pairs": len(prepared.rows),
            "verses": len(set(prepared.rows)),
            "tuning_verses": len(prepared.data.tune_sources),
            "versions": list(self.train.targets),
            "books": sorted(set(filter(None, map(find_book, titles)))),
        }


def separate(
    train: Corpus, tune: Corpus | None, test: Corpus | None, source: str, seed: int
) -> tuple[Corpus, Corpus]:
    """Training and tuning sets from a user's files, with no held-out verse in the first."""
    held_out = {
        key
        for corpus in (tune, test)
        if corpus is not None
        for texts in corpus.texts(source).values()
        for key in text_keys(texts, source)
        if key
    }
    if held_out:
        columns = [text_keys(texts, source) for texts in train.texts(source).values()]
        rows = [i for i, keys in enumerate(zip(*columns, strict=True)) if held_out.isdisjoint(keys)]
        if len(rows) < len(train):
            progress.warn(f"left out {len(train) - len(rows):,} rows that repeat a held-out verse")
            train = train.select(rows)
    if tune is not None:
        return train, tune
    split = hold_out(train, seed)
    for reason, count in Counter(drop.reason for drop in split.dropped).items():
        progress.note(f"Left out: {count:,} ({reason})")
    return split.train, split.tune


def _line_limits(sources: Sequence[str]) -> tuple[int, int]:
    """Lines are split where they outgrow nearly all training lines, and cut past the longest."""
    lengths = sorted(map(length, sources)) or [0]
    found = (lengths[len(lengths) * 995 // 1000], _LONG_LINE), (lengths[-1], _LONGEST_LINE)
    long, longest = (min(max(value, low), high) for value, (low, high) in found)
    return long, max(long, longest)


def _library_versions(engine: str) -> dict[str, str]:
    versions = {"targman": __version__}
    for name in (*_LIBRARIES, *engine_entry(engine).libraries):
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


def _file_states(name: str) -> list[tuple[str, int, int]]:
    """The size and time of each file at a path. A hub name has none."""
    paths = [Path(name), *sorted(Path(name).glob("*"))] if name else []
    return [(p.name, p.stat().st_size, p.stat().st_mtime_ns) for p in paths if p.is_file()]
