"""The training verses inside a model, with an index of each side."""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from targman.experiment.translation import Verse
from targman.text.neighbours import Index, Neighbours, load_array, token_keys
from targman.text.pipeline import Pipeline
from targman.text.tokens import split_tokens

FOLDER = "memory"


def save_memory(
    model: Path,
    pipeline: Pipeline,
    rows: Sequence[Sequence[str]],
    sources: Sequence[str],
    targets: Sequence[Sequence[str]],
) -> None:
    """Store verses (ref, source, each version), given the source's pipeline and prepared text."""
    folder = model / FOLDER
    folder.mkdir()
    Neighbours.build(sources).save(folder)
    owners = [verse for verse, lines in enumerate(targets) for _ in lines]
    Index.build(list(chain.from_iterable(targets)), owners).save(folder, "target")
    written = {chunk for _, source, *_ in rows for chunk in source.split()}
    normal = pipeline.normalize(" ".join(sorted(written)))
    words = {*normal.split(), *split_tokens(normal, pipeline.profile)}
    np.save(folder / "words.npy", np.unique(token_keys(words)))
    lines = [("\t".join(cell.replace("\t", " ") for cell in row) + "\n").encode() for row in rows]
    np.save(folder / "offsets.npy", np.cumsum([0, *map(len, lines)]))
    (folder / "verses.tsv").write_bytes(b"".join(lines))


class Memory:
    """What `save_memory` stored, memory-mapped."""

    def __init__(self, model: Path) -> None:
        folder = model / FOLDER
        self.neighbours = Neighbours.load(folder)
        self.source, self.target = self.neighbours.index, Index.load(folder, "target")
        self.size = len(self.neighbours.norms)
        self._words = load_array(folder / "words.npy")
        self._offsets = load_array(folder / "offsets.npy")
        self._text = np.memmap(folder / "verses.tsv", mode="r")

    def knows(self, words: Iterable[str]) -> NDArray[np.bool_]:
        """Whether each whole source word stands in a training verse."""
        keys = token_keys(words)
        places = np.minimum(np.searchsorted(self._words, keys), len(self._words) - 1)
        return np.asarray(self._words[places] == keys)

    def verse(self, number: int, similarity: float, version: int = 0) -> Verse:
        """A verse in the given target version, or else in the first that it has."""
        line = self._text[self._offsets[number] : self._offsets[number + 1] - 1].tobytes()
        ref, source, *targets = line.decode(errors="replace").split("\t")
        target = targets[version] or next(filter(None, targets))
        return Verse(ref, source, target, round(min(similarity, 1.0), 3))
