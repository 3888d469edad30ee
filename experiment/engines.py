"""The engines by name. Each is imported when it is first used."""

import importlib
from typing import NamedTuple, cast

from targman.engine import Engine
from targman.errors import UserError


class Entry(NamedTuple):
    """Where an engine lives. Engines with one standard recipe share their settings."""

    module: str
    standard_recipe: str
    libraries: tuple[str, ...] = ()  # distributions whose versions a manifest records


ENGINES = {
    "smt": Entry("targman.smt.engine", "model5", ("numba", "sil-thot")),
    "moses": Entry("targman.moses.engine", "model5"),
    "nmt": Entry("targman.nmt.engine", "nmt", ("torch", "transformers", "ctranslate2")),
    "fairseq": Entry("targman.nmt.fairseq.engine", "nmt"),
}


def engine_entry(name: str) -> Entry:
    """The entry for an engine's name."""
    if name not in ENGINES:
        raise UserError(f"unknown engine {name!r}; the engines are {', '.join(ENGINES)}")
    return ENGINES[name]


def get_engine(name: str) -> Engine:
    """The module that implements an engine."""
    return cast(Engine, importlib.import_module(engine_entry(name).module))
