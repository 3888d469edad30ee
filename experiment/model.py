"""Model folders, format version 1: a manifest, two text pipelines, and the engine's own files."""

import dataclasses
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from targman.errors import UserError
from targman.experiment.steps import SEAL, find_damage
from targman.files import fingerprint, read_json, write_json
from targman.settings import bounded, from_table

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from targman.experiment.preparation import Bitext

FORMAT = 1
_SEEN = "seen.npy"


@dataclass(frozen=True)
class Manifest:
    """What `manifest.json` says about a model."""

    format: int
    name: str
    source: str
    target: str
    recipe: dict[str, Any]  # every key with its value, text pipelines included
    data: dict[str, Any] = field(default_factory=dict)  # fingerprints, counts, versions, books
    credits: tuple[str, ...] = ()  # where the text came from, and its licences
    long_line: int = bounded(400, 1)  # letters past which a line is split into sentences
    longest_line: int = bounded(600, 1, 10_000)  # and past which a sentence is cut
    libraries: dict[str, str] = field(default_factory=dict)
    seconds: float = 0.0  # of training and tuning, in the run that finished it
    facts: dict[str, Any] = field(default_factory=dict)  # what the engine reported
    scores: dict[str, Any] = field(default_factory=dict)  # by test set
    key: str = ""
    files: dict[str, int] = field(default_factory=dict)  # sizes in bytes

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        """The manifest of a model whose files are all whole."""
        if not (folder / SEAL).is_file():
            problem = f"it has no {SEAL}" if folder.is_dir() else "no such folder"
            raise UserError(f"{folder}: not a model ({problem}); `targman train` makes one")
        manifest = cls.parse(read_json(folder / SEAL), str(folder / SEAL))
        if damage := find_damage(folder, manifest.files):
            raise UserError(f"{damage}; the model is damaged, so copy or train it again")
        return manifest

    @classmethod
    def parse(cls, table: object, where: str) -> "Manifest":
        """Check a manifest's JSON value."""
        if not isinstance(table, dict) or "format" not in table:
            raise UserError(f"{where}: not the manifest of a targman model")
        if table["format"] != FORMAT:
            raise UserError(
                f"{where}: model format {table['format']!r}, but this targman reads format "
                f"{FORMAT}; upgrade targman"
            )
        return from_table(cls, table, where)


def record_scores(folder: Path, label: str, scores: dict[str, Any]) -> None:
    """Keep a test set's scores in the manifest, for the model's card."""
    manifest = Manifest.read(folder)
    if manifest.scores.get(label) != scores:
        updated = dataclasses.replace(manifest, scores=manifest.scores | {label: scores})
        write_json(folder / SEAL, dataclasses.asdict(updated))


def save_seen(folder: Path, texts: Iterable["Bitext"], part: Path) -> None:
    """Keep hashes of the verses that the model, or the model in `part`, has seen."""
    import numpy as np

    hashes = [np.load(part / _SEEN)] if part.is_dir() else []
    for text in texts:
        hashes.append(_hashes(text.source, text.sources))
        hashes += [_hashes(text.target, lines, text.refs) for lines in text.targets.values()]
    np.save(folder / _SEEN, np.unique(np.concatenate(hashes)))


def find_seen(folder: Path, text: "Bitext") -> list[int]:
    """The rows that the model learnt from or was tuned on.

    A verse whose source is from another edition is known by its ref with any of its targets.
    """
    import numpy as np

    manifest, seen = Manifest.read(folder), np.load(folder / _SEEN)
    found = np.isin(_hashes(manifest.source, text.sources), seen)
    for lines in text.targets.values():
        given = np.array([bool(line) for line in lines], bool)
        found |= given & np.isin(_hashes(manifest.target, lines, text.refs), seen)
    return np.flatnonzero(found).tolist()


def _hashes(language: str, lines: Iterable[str], refs: Sequence[str] = ()) -> "NDArray[np.uint64]":
    """Case, spacing, punctuation and ignored marks do not count."""
    import numpy as np

    from targman.corpus.duplicates import text_keys

    keys = text_keys(list(lines), language)
    rows = zip(keys, refs, strict=True) if refs else zip(keys)
    return np.array([int(fingerprint(row), 16) for row in rows], dtype=np.uint64)
