"""Study files: TOML that lists tables, and the systems that make each table's rows."""

import dataclasses
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from targman.errors import UserError
from targman.experiment.recipe import built_in_recipes
from targman.files import read_toml
from targman.settings import bounded, from_table

BUILT_IN = Path(__file__).parents[1] / "studies"
SAMPLE = "sample"  # as a study's corpus: the synthetic one
EACH = "each"  # as the values of `versions`: all of them together, and each alone


@dataclass(frozen=True)
class Leg:
    """One model of a system."""

    recipe: str
    set: dict[str, Any] = field(default_factory=dict)  # changes to the recipe
    trained: bool = True  # false takes the recipe's checkpoint as it comes


@dataclass(frozen=True, kw_only=True)
class System(Leg):
    """What translates: a row of a table, or a row for each of `values`."""

    name: str
    pair: str = "{source}-{target}"
    via: str = ""  # a pivot language, out of which `then` translates
    then: Leg | None = None
    vary: str = ""  # a key of the recipe
    values: Any = ()
    restore: bool = True  # false leaves damage as it is, even if the model can restore it
    test: str = ""  # the name of a test file that the user supplies
    published: dict[str, float] = field(default_factory=dict)  # a paper's figures, by column


@dataclass(frozen=True)
class Question:
    """One of a study's `[[tables]]`: systems, and the conditions that they are tested in."""

    title: str
    systems: tuple[System, ...]
    note: str = ""
    test_noise: tuple[float, ...] = bounded((0.0,), 0, 1)
    look_alikes: str = ""  # the table that damages the test set, if not the language's own
    by_version: bool = False  # score against each version of the target in turn
    test_split: int | None = bounded(None, 1, 99)  # test on this ratio's set, not on one's own


@dataclass(frozen=True)
class Resources:
    """What each job asks of a cluster."""

    cpus: int = bounded(4, 1)
    gpus: int = bounded(1, 0)  # for jobs with a neural model or a learned metric; others get none
    memory_gb: int = bounded(32, 1)
    minutes: int = bounded(720, 3)  # a job that needs longer goes back into the queue


@dataclass(frozen=True)
class Study:
    """A study with the tables of those that it includes."""

    name: str
    title: str
    pair: str
    tables: tuple[Question, ...] = ()
    note: str = ""
    corpus: str = ""  # a file in place of the catalogue's corpus
    metrics: tuple[str, ...] = ("bleu", "chrf")
    test_verses: int = bounded(0, 0)  # evenly spread over the test set; 0 takes them all
    seed: int = bounded(1, 0)  # of the test noise
    resources: Resources = field(default_factory=Resources)


def built_in_studies() -> list[str]:
    """The names that need no file."""
    return sorted(path.stem for path in BUILT_IN.glob("*.toml"))


def load_study(name: str | Path, small: bool = False) -> Study:
    """A built-in study or a file. With `small`, the keys under `[small]` replace the others."""
    path = _locate(str(name), Path())
    study = _read(path, small, ())
    if not study.tables or not study.metrics:
        raise UserError(f"{path}: a study needs at least one [[tables]] and one metric")
    return dataclasses.replace(study, name=f"{study.name}-small") if small else study


def _locate(name: str, folder: Path) -> Path:
    if name in built_in_studies():
        return BUILT_IN / f"{name}.toml"
    if not (folder / name).is_file():
        raise UserError(
            f"{name}: no such study; give a TOML file or one of {', '.join(built_in_studies())}"
        )
    return folder / name


def _read(path: Path, small: bool, parents: tuple[Path, ...]) -> Study:
    if path.resolve() in parents:
        raise UserError(f"{path}: includes itself; remove one `include`")
    table = read_toml(path)
    preset, names = table.pop("small", None), table.pop("include", [])
    if not isinstance(names, list) or not isinstance(preset, dict | None):
        raise UserError(f'{path}: write include = ["name", ...], and [small] as a table')
    if small and preset is None and not names:
        raise UserError(f"{path}: has no [small] table; leave out --small")
    lineage = (*parents, path.resolve())
    parts = [_read(_locate(str(name), path.parent), small, lineage) for name in names]
    # A study that includes others starts from the settings of the first.
    table = (dataclasses.asdict(parts[0]) if parts else {}) | {"tables": []} | table
    table = table | (preset if small and preset else {}) | {"name": path.stem}
    study = from_table(Study, table, str(path))
    own = tuple(_checked(question, path) for question in study.tables)
    corpus = study.corpus if study.corpus in ("", SAMPLE) else _beside(study.corpus, path)
    included = tuple(question for part in parts for question in part.tables)
    return dataclasses.replace(study, tables=included + own, corpus=corpus)


def _checked(question: Question, path: Path) -> Question:
    """The table, with its own files found from the study's folder."""
    where = f"{path}: {question.title}"
    if not question.systems or not question.test_noise:
        raise UserError(f"{where}: give at least one system and one rate of test_noise")
    if question.by_version and len(question.test_noise) > 1:
        raise UserError(f"{where}: use by_version or several rates of test_noise, not both")
    if len({system.name for system in question.systems}) < len(question.systems):
        raise UserError(f"{where}: two systems have the same name")
    systems = []
    for system in question.systems:
        if bool(system.via) != bool(system.then):
            raise UserError(f"{where}: {system.name}: a pivot needs both `via` and `then`")
        listed = isinstance(system.values, list) and system.values
        if bool(system.vary) != bool(listed or (system.vary, system.values) == ("versions", EACH)):
            raise UserError(
                f"{where}: {system.name}: give `vary` with a list of `values`, as in "
                f'vary = "noise.rate" and values = [0, 0.5]; for "versions", "{EACH}" will do'
            )
        then = system.then and dataclasses.replace(system.then, recipe=_recipe(system.then, path))
        systems.append(dataclasses.replace(system, recipe=_recipe(system, path), then=then))
    table = question.look_alikes
    table = _beside(table, path) if table.endswith(".toml") else table
    rates = tuple(sorted(set(question.test_noise)))
    return dataclasses.replace(
        question, systems=tuple(systems), look_alikes=table, test_noise=rates
    )


def _recipe(leg: Leg, path: Path) -> str:
    return leg.recipe if leg.recipe in built_in_recipes() else _beside(leg.recipe, path)


def _beside(name: str, path: Path) -> str:
    return str((path.parent / name).resolve()) if (path.parent / name).is_file() else name
