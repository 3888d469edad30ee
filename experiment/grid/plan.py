"""From a study to its rows and cells."""

import dataclasses
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from targman import progress
from targman.errors import UserError
from targman.eval.catalogue import NAMES
from targman.experiment.engines import engine_entry, get_engine
from targman.experiment.grid.cells import Cell, Model, TestSet, Workspace
from targman.experiment.grid.study import EACH, SAMPLE, Leg, Question, Study, System
from targman.experiment.recipe import Recipe, fill_placeholders, load_recipe
from targman.experiment.runs import pair_languages
from targman.experiment.sample import sample_material
from targman.experiment.steps import step_key
from targman.text.noise import Noise, look_alikes
from targman.text.profile import get_profile

_SETTING = re.compile(r"\s*settings\.(\w+)")
_ENGINE_TABLES = ("settings.", "source.", "target.")  # another family's recipe brings its own


@dataclass(frozen=True)
class Choices:
    """What the command line changes in a study."""

    pair: str | None = None
    corpus: Path | None = None
    ratio: int | None = None
    engine: str | None = None
    overrides: tuple[str, ...] = ()
    tests: Mapping[str, Path] = field(default_factory=dict)  # the user's test files, by name
    metrics: tuple[str, ...] = ()


@dataclass(frozen=True)
class Row:
    """One system, or one variant of it, with a cell for each rate of its table's test noise."""

    system: System
    variant: str = ""
    cells: tuple[Cell, ...] = ()
    left_out: str = ""  # why it has no cells


@dataclass(frozen=True)
class Plan:
    """A study, with the rows of each of its tables."""

    study: Study
    rows: tuple[tuple[Row, ...], ...]

    def cells(self) -> list[Cell]:
        """Each cell once, however many tables show it."""
        return list(dict.fromkeys(c for rows in self.rows for row in rows for c in row.cells))

    def models(self) -> list[Model]:
        """Each model once."""
        return list(dict.fromkeys(model for cell in self.cells() for model in cell.models))


class _UnsuitedError(Exception):
    """The system makes no sense with the user's choices, so the study goes on without it."""


def make_plan(study: Study, choices: Choices, workspace: Workspace) -> Plan:
    """Check every recipe, and build the corpora and splits that the cells share."""
    corpus = str(choices.corpus.resolve()) if choices.corpus else study.corpus
    if corpus == SAMPLE:
        corpus = str(sample_material(workspace.work).path.resolve())
    pair = "-".join(pair_languages(choices.pair or study.pair))
    name = study.name if pair == study.pair else f"{study.name}-{pair}"
    name += f"-{choices.engine}" if choices.engine else ""
    metrics = choices.metrics or study.metrics
    own_terms = pair == study.pair and not choices.engine  # which a paper's figures are for
    title = fill_placeholders(study.title, *pair_languages(pair))
    study = dataclasses.replace(
        study, name=name, title=title, pair=pair, corpus=corpus, metrics=metrics
    )
    _check_names(study, choices)
    planner = _Planner(study, choices, workspace, own_terms)
    plan = Plan(study, tuple(tuple(planner.rows(table)) for table in study.tables))
    for change in sorted(set(choices.overrides) - planner.applied):
        raise UserError(f"--set {change}: no engine in {study.name} has that setting")
    source = get_profile(pair_languages(pair)[0])
    if any(cell.noise.rate for cell in plan.cells()) and not look_alikes("", source.code):
        progress.warn(f"{source.name} has no look-alike table of its own, so name one in the study")
    return plan


def _check_names(study: Study, choices: Choices) -> None:
    for metric in study.metrics:
        if metric.partition("=")[0].lower() not in (*NAMES, "paper"):
            raise UserError(f"unknown metric {metric!r}: use one of {', '.join(NAMES)} or paper")
    wanted = {system.test for table in study.tables for system in table.systems} - {""}
    for name in sorted(choices.tests.keys() - wanted):
        known = ", ".join(sorted(wanted)) or "none"
        raise UserError(f"--test {name}: {study.name} takes no such file; it takes {known}")


@dataclass
class _Planner:
    study: Study
    choices: Choices
    workspace: Workspace
    published: bool
    applied: set[str] = field(default_factory=set)  # the user's changes that some recipe took
    recipes: dict[str, Recipe] = field(default_factory=dict)  # by what they come to
    names: dict[tuple[str, str, str], str] = field(default_factory=dict)

    def rows(self, question: Question) -> Iterator[Row]:
        for system in question.systems:
            if not self.published:
                system = dataclasses.replace(system, published={})
            try:
                yield from [
                    Row(system, variant, self._cells(question, system, change))
                    for variant, change in self._variants(system)
                ]
            except _UnsuitedError as reason:
                yield Row(system, left_out=str(reason))

    def _filled(self, text: str) -> str:
        return str(fill_placeholders(text, *pair_languages(self.study.pair)))

    def _variants(self, system: System) -> list[tuple[str, dict[str, Any]]]:
        """Each variant's label, and its change to the recipe."""
        if not system.vary:
            return [("", {})]
        if system.values != EACH:
            share = system.vary == "noise.rate"
            return [
                (f"{v:.0%}" if share and isinstance(v, int | float) else str(v), {system.vary: v})
                for v in system.values
            ]
        material = self.workspace.material(self._filled(system.pair), self.study.corpus)
        versions = sorted(material.corpus.texts(material.target))
        if len(versions) < 2:
            raise _UnsuitedError(f"the corpus has only one version in {material.target}")
        # A third of the text gets three times the epochs, so that the updates are about equal.
        epochs = self._model(system, self._filled(system.pair), {}).recipe.settings.get("epochs")
        more = {"settings.epochs": epochs * len(versions)} if epochs else {}
        alone = [(f"{name.capitalize()} only", {"versions": [name]} | more) for name in versions]
        return [("All versions", {}), *alone]

    def _cells(
        self, question: Question, system: System, change: Mapping[str, Any]
    ) -> tuple[Cell, ...]:
        if system.test and system.test not in self.choices.tests:
            raise _UnsuitedError(f"it needs a test file of yours: --test {system.test}=FILE")
        pair = self._filled(system.pair)
        source, target = pair_languages(pair)
        models: tuple[Model, ...]
        if system.then:
            models = (
                self._model(system, f"{source}-{system.via}", change),
                self._model(system.then, f"{system.via}-{target}", {}),
            )
        else:
            models = (self._model(system, pair, change),)
        test = self._test_set(question, system, dataclasses.replace(models[0], pair=pair))
        table = self._filled(question.look_alikes)
        try:
            look_alikes(table, source)
        except UserError:
            if table == question.look_alikes:
                raise
            raise _UnsuitedError(f"there is no look-alike table {table}") from None
        rest = self.study.seed, system.restore, self.study.metrics, question.by_version
        return tuple(
            Cell(models, test, Noise(rate, table=table if rate else ""), *rest)
            for rate in question.test_noise
        )

    def _test_set(self, question: Question, system: System, origin: Model) -> TestSet:
        file = str(self.choices.tests[system.test].resolve()) if system.test else ""
        origin = dataclasses.replace(origin, ratio=origin.ratio or question.test_split)
        test = TestSet(origin, file, self.study.test_verses)
        self.workspace.verses(test)
        return test

    def _model(self, leg: Leg, pair: str, change: Mapping[str, Any]) -> Model:
        source, target = pair_languages(pair)
        if source == target:
            raise _UnsuitedError(f"it would translate {source} into itself")
        engine, own = self.choices.engine, list(_overrides(leg.set))
        written = load_recipe(leg.recipe, source, target, own)
        if engine and _family(engine) != _family(written.engine):
            if not leg.trained:
                raise _UnsuitedError(f"the {engine} engine cannot take a checkpoint as it comes")
            own = [change for change in own if not change.startswith(_ENGINE_TABLES)]
        if not leg.trained and not written.settings.get("base"):
            raise UserError(f"{leg.recipe}: names no checkpoint, so it cannot have trained = false")
        changes = [*own, *self._applicable(engine or written.engine), *_overrides(change)]
        recipe = self._recipe(leg.recipe, source, target, changes)
        return Model(
            recipe, f"{source}-{target}", self.study.corpus, self.choices.ratio, leg.trained
        )

    def _applicable(self, engine: str) -> list[str]:
        """The user's changes, without the settings that belong to another engine."""
        keys = {field.name for field in dataclasses.fields(get_engine(engine).Settings)}
        found = [
            change
            for change in self.choices.overrides
            if not (setting := _SETTING.match(change)) or setting[1] in keys
        ]
        self.applied.update(found)
        return found

    def _recipe(self, name: str, source: str, target: str, changes: Sequence[str]) -> Recipe:
        """Recipes that come to the same are one recipe, so they share one model."""

        def load(changes: Sequence[str]) -> tuple[str, Recipe]:
            recipe = load_recipe(name, source, target, changes, self.choices.engine)
            return step_key(
                source, target, recipe.table() | {"name": "", "description": ""}
            ), recipe

        key, recipe = load(changes)
        for change in changes:  # one that changes nothing must not show in the model's name
            fewer = [other for other in changes if other != change]
            if (found := load(fewer))[0] == key:
                changes, recipe = fewer, found[1]
        if self.names.setdefault((source, target, recipe.name), key) != key:
            recipe = dataclasses.replace(recipe, name=f"{recipe.name}-{key[:6]}")
        return self.recipes.setdefault(key, recipe)


def _family(engine: str) -> str:
    return engine_entry(engine).standard_recipe


def _overrides(table: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    """A nested table as `key=value`, with dots for its levels."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _overrides(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}={json.dumps(value, ensure_ascii=False, default=str)}"
