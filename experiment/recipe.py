"""Recipes: short TOML files that say how text is prepared and which engine learns from it."""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from targman.errors import UserError
from targman.experiment.engines import ENGINES, engine_entry, get_engine
from targman.files import fingerprint, read_toml
from targman.settings import bounded, from_table
from targman.text.noise import Noise
from targman.text.pipeline import TextSettings
from targman.text.profile import get_profile

BUILT_IN = Path(__file__).with_name("recipes")

Table = dict[str, Any]

# What a recipe says about the data stays when another engine family's recipe takes its place.
_DATA_KEYS = ("split", "test_books", "seed", "versions", "noise", "restore")
_CONDITIONS = ("language", "from", "into")


@dataclass(frozen=True)
class TrainingNoise(Noise):
    """A recipe's `[noise]` table: the damage done to the training sources."""

    redraw: bool = False  # afresh in each epoch of a neural engine; the paper draws it once


@dataclass(frozen=True)
class Recipe:
    """A recipe as it applies to one language pair."""

    name: str = ""
    description: str = ""
    engine: str = "smt"
    counterpart: str = ""  # the recipe that stands in when an engine of another family is asked for
    split: int = bounded(95, 1, 99)
    test_books: tuple[str, ...] | None = None  # None leaves the choice to the catalogue
    seed: int = bounded(42, 0, 2**31 - 1)
    versions: tuple[str, ...] = ()  # target versions to train on; none named means all
    max_length: int = bounded(100, 0)  # engine tokens a side; 0 is no limit
    max_ratio: float = bounded(9.0, 0)
    confidence_lines: int = bounded(500, 0)  # tuning lines that confidence is fitted on
    guide: str = ""  # a neural recipe or model folder that guides the phrase-based search
    restore: bool = False  # mend damaged source text before translating it
    noise: TrainingNoise = field(default_factory=TrainingNoise)
    source: TextSettings = field(default_factory=TextSettings)
    target: TextSettings = field(default_factory=TextSettings)
    settings: dict[str, Any] = field(default_factory=dict)

    def engine_settings(self) -> Any:
        """The `[settings]` table as the engine's own dataclass."""
        return from_table(get_engine(self.engine).Settings, self.settings, f"{self.name}: settings")

    def table(self) -> Table:
        """Every key with its value, the engine's defaults included."""
        return dataclasses.asdict(self) | {"settings": dataclasses.asdict(self.engine_settings())}


def built_in_recipes() -> list[str]:
    """The names that need no file."""
    return sorted(path.stem for path in BUILT_IN.glob("*.toml"))


def default_recipe(engine: str | None) -> str:
    """The recipe for a user's own data. Moses and the neural engines cannot run `smt-best`."""
    return "smt-best" if engine in (None, "smt") else engine_entry(engine).standard_recipe


def load_recipe(
    name: str | Path,
    source: str,
    target: str,
    overrides: Sequence[str] = (),
    engine: str | None = None,
) -> Recipe:
    """A built-in recipe or a file, checked and resolved for a language pair.

    `overrides` are `key=value`, with dots for tables. They and `engine` show in the result's name.
    """
    path = _locate(str(name), Path())
    pair = get_profile(source).code, get_profile(target).code
    table, label = _read(path, pair, ()), path.stem
    if engine and engine != table.get("engine", Recipe.engine):
        table, label = _with_engine(table, engine, path, pair), f"{label}-{engine}"
    if overrides:
        label += f"-{fingerprint(sorted(overrides))[:6]}"
    for override in overrides:
        table = _merged(table, _parse_override(override))
        _check(table, f"--set {override}")
    table["settings"] = fill_placeholders(table.get("settings", {}), *pair)
    recipe = _check(table | {"name": table.get("name", label)}, str(name))
    from_table(get_engine(recipe.engine).Settings, recipe.settings, f"{name}: settings")
    return recipe


def _locate(name: str, folder: Path) -> Path:
    if name in built_in_recipes():
        return BUILT_IN / f"{name}.toml"
    if not (folder / name).is_file():
        raise UserError(
            f"{name}: no such recipe; give a TOML file or one of {', '.join(built_in_recipes())}"
        )
    return folder / name


def _read(path: Path, pair: tuple[str, str], children: tuple[Path, ...]) -> Table:
    """A file's keys for this pair, on top of those of the recipe that it extends."""
    if path.resolve() in children:
        raise UserError(f"{path}: extends itself; remove one `extends`")
    table = read_toml(path)
    inherited: Table = {}
    if "extends" in table:
        parent = _locate(str(table.pop("extends")), path.parent)
        inherited = _read(parent, pair, (*children, path.resolve()))
        for own_key in ("name", "description"):
            inherited.pop(own_key, None)
    conditional = {condition: table.pop(condition, {}) for condition in _CONDITIONS}
    table = _merged(inherited, table)
    _check(table, str(path))
    for condition, by_language in conditional.items():
        if not isinstance(by_language, dict):
            raise UserError(f"{path}: write {condition} as a table, such as [{condition}.syr]")
        for language, changes in by_language.items():
            table = _apply(table, condition, language, changes, pair, path)
    return table


def _apply(
    table: Table, condition: str, language: str, changes: Any, pair: tuple[str, str], path: Path
) -> Table:
    """`table` after one `[condition.language]` table, which is checked even if it does not fit."""
    where, code = f"{path}: {condition}.{language}", get_profile(language).code
    if condition == "language":
        from_table(TextSettings, changes, where)
        sides = zip(("source", "target"), pair, strict=True)
        return _merged(table, {side: changes for side, used in sides if used == code})
    _check(changes, where)
    return _merged(table, changes) if code == pair[condition == "into"] else table


def _check(table: object, where: str) -> Recipe:
    recipe = from_table(Recipe, table, where)
    if recipe.engine not in ENGINES:
        raise UserError(f"{where}: engine: {recipe.engine!r} is not one of {', '.join(ENGINES)}")
    if recipe.target.romanize:
        raise UserError(f"{where}: a romanised target cannot be written back; romanise the source")
    if not recipe.target.joiners:
        raise UserError(f"{where}: a target without joiners cannot be written back as words")
    if 0 < recipe.max_ratio < 1:
        raise UserError(f"{where}: max_ratio: must be at least 1, or 0 for no limit")
    if re.search(r"[/\\]|^\.", recipe.name):
        raise UserError(f"{where}: name: it names a folder, so use no slash and no leading dot")
    return recipe


def _with_engine(table: Table, engine: str, path: Path, pair: tuple[str, str]) -> Table:
    standard = engine_entry(engine).standard_recipe
    if standard != engine_entry(table.get("engine", Recipe.engine)).standard_recipe:
        counterpart = _locate(table.get("counterpart") or standard, path.parent)
        table = _read(counterpart, pair, ()) | {k: table[k] for k in _DATA_KEYS if k in table}
    return table | {"engine": engine}


def _merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> Table:
    merged = dict(base)
    for key, value in changes.items():
        nested = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = _merged(merged[key], value) if nested else value
    return merged


def _parse_override(override: str) -> Table:
    import tomllib

    key, equals, text = override.partition("=")
    if not equals:
        raise UserError(f"--set {override}: write key=value, as in --set settings.stack=200")
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        value = text  # the shell has removed the quotes
    *tables, last = key.strip().split(".")
    table = {last: value}
    for name in reversed(tables):
        table = {name: table}
    return table


def fill_placeholders(value: Any, source: str, target: str) -> Any:
    """Put the pair's codes and names for `{source}`, `{target_name}` and the like."""
    if isinstance(value, dict):
        return {key: fill_placeholders(item, source, target) for key, item in value.items()}
    if isinstance(value, str):
        for side, code in (("source", source), ("target", target)):
            value = value.replace(f"{{{side}}}", code)
            value = value.replace(f"{{{side}_name}}", get_profile(code).name)
    return value
