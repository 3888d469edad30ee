"""From the training pairs to the untrained model's folder, and to each epoch's ids."""

import dataclasses
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path

from targman import progress
from targman.engine import Pairs, TrainingData
from targman.errors import UserError
from targman.files import atomic_path
from targman.nmt.batches import Corpus, Example
from targman.nmt.codec import Codec
from targman.nmt.settings import Settings

_SMALLEST_WINDOW = 48
_USUAL_SHARE = 0.999  # of training sources; the model has hardly seen anything longer


def prepare_start(
    data: TrainingData,
    settings: Settings,
    start: Path,
    prepare: Callable[[Pairs, Sequence[str], Settings, Path], None],
) -> None:
    """Write the folder `start`, in which `prepare` puts the codec's files and any weights."""
    pairs = data.train if settings.updates else Pairs([], [], [])
    if settings.updates and data.redraw:  # noise and dropout bring tokens of their own
        drawn = data.redraw(0)
        pairs = Pairs(*(clean + more for clean, more in zip(pairs, drawn, strict=True)))
    versions = [version for version in dict.fromkeys(pairs.versions) if version]
    if len(versions) < 2 or not settings.version_tags:
        versions = []
    with atomic_path(start) as folder:
        folder.mkdir()
        prepare(pairs, versions, settings, folder)
        codec = Codec(folder)
        layout = dataclasses.replace(
            codec.layout,
            version=versions[0] if versions else "",
            window=min(settings.max_length, codec.layout.window),
            length_penalty=1.0 if settings.length_penalty is None else settings.length_penalty,
        )
        if settings.updates:
            sources = sorted(len(codec.split(line, "source").pieces) for line in data.train.sources)
            targets = sum(len(codec.split(line, "target").pieces) for line in data.train.targets)
            usual = max(_SMALLEST_WINDOW, sources[int(_USUAL_SHARE * len(sources))])
            layout = dataclasses.replace(
                layout, window=min(layout.window, usual), length_ratio=targets / sum(sources)
            )
        layout.save(folder)


class Examples:
    """The pairs that fit the length limit, as ids."""

    def __init__(self, data: TrainingData, settings: Settings, start: Path) -> None:
        self._data, self._codec = data, Codec(start)
        self._limit = min(settings.max_length, self._codec.layout.max_positions)
        self._corpus = lru_cache(1)(self._encode)
        self.too_long = 0
        self.draw(0)
        if self.too_long:
            progress.warn(
                f"{self.too_long:,} training pairs have more than {self._limit} tokens on a side "
                "and are left out; max_length in the recipe sets the limit"
            )

    def draw(self, epoch: int) -> Corpus:
        """An epoch's pairs, with fresh noise and subword dropout if the recipe has any."""
        return self._corpus(epoch if self._data.redraw else 0)

    def _encode(self, epoch: int) -> Corpus:
        pairs = self._data.redraw(epoch) if self._data.redraw else self._data.train
        kept = list(filter(self._fits, map(self._codec.encode, *pairs)))
        if not kept:
            raise UserError(
                f"every training pair has more than {self._limit} tokens on a side: "
                "use shorter lines, or raise max_length in the recipe"
            )
        if epoch == 0:
            self.too_long = len(pairs.sources) - len(kept)
        return Corpus(kept)

    def _fits(self, example: Example) -> bool:
        return max(len(example[0]), len(example[1]) - 1) <= self._limit
