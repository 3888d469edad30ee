"""Finding the verses that resemble a line, by the tokens and token pairs that they share."""

import unicodedata
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Keys = NDArray[np.uint64]
Integers = NDArray[np.int64]
Floats = NDArray[np.float64]

_ROW_BITS = np.uint64(24)  # a 40-bit key and its verse share one sortable number
_PAIR_FLAG = np.uint64(1 << 39)
_MIXERS = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)


@lru_cache(1 << 18)
def _token_key(token: str) -> int:
    """Case does not count, nor does punctuation on a word of text that was left untokenised."""
    letters = "".join(c for c in token if c == "@" or unicodedata.category(c)[0] != "P")
    return zlib.crc32((letters or token).casefold().encode())


def token_keys(tokens: Iterable[str]) -> Keys:
    """A number for each token."""
    return np.fromiter(map(_token_key, tokens), np.uint64)


def pair_keys(keys: Keys) -> Keys:
    """A number for each two neighbouring tokens."""
    return (keys[:-1] * _MIXERS[0] + keys[1:] * _MIXERS[1]) >> np.uint64(25) | _PAIR_FLAG


class Index(NamedTuple):
    """For each key, the ascending numbers of the verses that hold it."""

    keys: Keys
    starts: NDArray[np.uint32]
    verses: NDArray[np.uint32]

    @classmethod
    def build(cls, lines: Sequence[str], verses: Sequence[int]) -> "Index":
        """Index prepared, non-empty lines. Several may belong to one verse."""
        keys = token_keys(chain.from_iterable(line.split(" ") for line in lines))
        line = np.repeat(np.arange(len(lines)), [text.count(" ") + 1 for text in lines])
        verse = np.array(verses, np.uint64)[line]
        pairs = (pair_keys(keys) << _ROW_BITS | verse[1:])[line[1:] == line[:-1]]
        entries = np.sort(np.concatenate([keys << _ROW_BITS | verse, pairs]))
        entries = entries[_first_of_each(entries)]
        keys = entries >> _ROW_BITS
        starts = np.flatnonzero(_first_of_each(keys))
        owners = (entries - (keys << _ROW_BITS)).astype(np.uint32)
        return cls(keys[starts], np.append(starts, len(keys)).astype(np.uint32), owners)

    @classmethod
    def load(cls, folder: Path, name: str) -> "Index":
        """Map the files that `save` wrote."""
        return cls(*(load_array(folder / f"{name}-{part}.npy") for part in cls._fields))

    def save(self, folder: Path, name: str) -> None:
        """Write files that start with `name`."""
        for part, array in self._asdict().items():
            np.save(folder / f"{name}-{part}.npy", array)

    def find(self, keys: Keys) -> tuple[Integers, Integers]:
        """Where each key's verses start, and how many there are."""
        places = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        starts = self.starts[places].astype(np.int64)
        return starts, np.where(self.keys[places] == keys, self.starts[places + 1] - starts, 0)

    def gather(self, starts: Integers, counts: Integers) -> Integers:
        """The verses of several keys, one run after another."""
        runs = [
            self.verses[a : a + n] for a, n in zip(starts.tolist(), counts.tolist(), strict=True)
        ]
        return np.concatenate([*runs, np.empty(0, np.int64)])


def load_array(path: Path) -> Any:
    """A memory-mapped array, without the slow indexing of `np.memmap`."""
    return np.asarray(np.load(path, mmap_mode="r"))


def _first_of_each(ordered: Keys) -> NDArray[np.bool_]:
    return np.append(True, ordered[1:] != ordered[:-1])


def _weights(counts: Integers, verses: int) -> Floats:
    """Squared inverse document frequency. The commonest keys say nothing, and are slow to count."""
    weights = np.log((verses + 1) / (counts + 0.5)) ** 2
    return np.where(counts > max(500, verses // 10), 0.0, weights)


@dataclass(frozen=True)
class Neighbours:
    """Prepared lines, searched by cosine with rare tokens and pairs counting most."""

    index: Index
    norms: NDArray[np.float32]

    @classmethod
    def build(cls, lines: Sequence[str]) -> "Neighbours":
        """Index one or more prepared, non-empty lines."""
        index = Index.build(lines, range(len(lines)))
        counts = np.diff(index.starts).astype(np.int64)
        weights = np.repeat(_weights(counts, len(lines)), counts)
        return cls(
            index, np.sqrt(np.bincount(index.verses, weights, len(lines))).astype(np.float32)
        )

    @classmethod
    def load(cls, folder: Path) -> "Neighbours":
        """Map the files that `save` wrote."""
        return cls(Index.load(folder, "source"), load_array(folder / "source-norms.npy"))

    def save(self, folder: Path) -> None:
        """Write `source-*.npy` into an existing folder."""
        self.index.save(folder, "source")
        np.save(folder / "source-norms.npy", self.norms)

    def similarities(self, tokens: Iterable[str]) -> Floats:
        """For each verse, its cosine with a line of these tokens."""
        keys = token_keys(tokens)
        starts, counts = self.index.find(np.unique(np.concatenate([keys, pair_keys(keys)])))
        weights = _weights(counts, len(self.norms))
        counts = counts * (weights > 0)
        verses = self.index.gather(starts, counts)
        shared = np.bincount(verses, np.repeat(weights, counts), len(self.norms))
        return np.asarray(shared / np.maximum(self.norms * np.sqrt(weights.sum()), 1e-9))

    def nearest(self, tokens: Iterable[str], count: int) -> tuple[Integers, Floats]:
        """The numbers and cosines of up to `count` verses, closest first."""
        similarities = self.similarities(tokens)
        verses = closest(similarities, count)
        return verses, similarities[verses]


def closest(similarities: Floats, count: int) -> Integers:
    """The numbers of up to `count` verses that share anything with the sentence, closest first."""
    candidates = np.flatnonzero(similarities > similarities.max() / 5)
    if len(candidates) < count:
        candidates = np.flatnonzero(similarities > 0)
    return candidates[np.argsort(-similarities[candidates], kind="stable")[:count]]
