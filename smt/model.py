"""A phrase-based model, and its folder of memory-mapped arrays."""

import typing
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from targman.errors import UserError
from targman.files import read_json, write_json
from targman.smt.automaton import Automaton
from targman.smt.bitext import Bitext
from targman.smt.cepts import Cepts
from targman.smt.features import Layout
from targman.smt.joint import Joint
from targman.smt.kernels import Array
from targman.smt.table import Table
from targman.text.neighbours import Neighbours


class Tables(NamedTuple):
    """Everything that the decoder's kernels read."""

    layout: Layout
    weights: Array  # float64
    table: Table
    text: Bitext  # what the table's entries point into
    cepts: Cepts
    automaton: Automaton  # the language models, then the operation model if there is one
    start_states: Array
    symbols: Array  # int32 (language models, target words + 1); the last is for any new word
    joint: Joint
    longest_source: int
    longest_target: int


class Search(NamedTuple):
    """How widely the decoder searches."""

    stack: int = 200  # hypotheses kept for each number of covered words
    pops: int = 4000  # hypotheses built for each stack, most promising first
    distortion_limit: int = 6
    table_limit: int = 20
    early_distortion: bool = False
    neighbours: int = 0  # training verses to take hints from


@dataclass(frozen=True)
class Model:
    """Tables with the words that their numbers stand for."""

    tables: Tables
    source_words: list[str]
    target_words: list[str]
    search: Search
    neighbours: Neighbours | None = None  # of the first sentences of the tables' text
    guesses: bool = False  # whether unknown words are guessed at, or copied
    speller: "Model | None" = None  # translates names letter by letter


def save_model(model: Model, folder: Path) -> None:
    """Write one `.npy` file for each array, and `smt.json` with the rest."""
    numbers = {}
    folder.mkdir(parents=True, exist_ok=True)
    for name, value in _leaves(model.tables):
        if isinstance(value, np.ndarray):
            np.save(folder / f"{name}.npy", value)
        else:
            numbers[name] = value
    if model.neighbours:
        model.neighbours.save(folder)
    if model.speller:
        save_model(model.speller, folder / "speller")
    numbers |= {"guesses": model.guesses, "speller": bool(model.speller)}
    words = {"source_words": model.source_words, "target_words": model.target_words}
    write_json(folder / "smt.json", {"numbers": numbers, "search": model.search._asdict(), **words})


def load_model(folder: Path) -> Model:
    """Map a saved model into memory. Only the pages that decoding touches are read."""
    saved = read_json(folder / "smt.json")

    def leaf(name: str) -> Any:
        return (
            saved["numbers"][name]
            if name in saved["numbers"]
            else map_array(folder / f"{name}.npy")
        )

    def branch(kind: Any, prefix: str) -> Any:
        fields = typing.get_type_hints(kind).items()
        return kind(
            *(
                branch(part, f"{prefix}{name}.")
                if hasattr(part, "_fields")
                else leaf(prefix + name)
                for name, part in fields
            )
        )

    search = Search(**saved["search"])
    return Model(
        branch(Tables, ""),
        saved["source_words"],
        saved["target_words"],
        search,
        Neighbours.load(folder) if search.neighbours else None,
        leaf("guesses"),
        load_model(folder / "speller") if leaf("speller") else None,
    )


def map_array(path: Path) -> Array:
    """A saved array, mapped copy-on-write so that kernels see the type they were compiled for."""
    try:
        return np.asarray(np.load(path, mmap_mode="c"))
    except (ValueError, EOFError):
        raise UserError(f"{path}: damaged; copy the model again or retrain it") from None


def _leaves(branch: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in branch._asdict().items():
        if hasattr(value, "_fields"):
            yield from _leaves(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
