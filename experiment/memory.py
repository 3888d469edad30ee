"""The training verses inside a model, indexed by their tokens and token pairs on both sides."""

import unicodedata
import zlib
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from targman.experiment.translation import Verse
from targman.text.subwords import JOINER

Keys = NDArray[np.uint64]
Integers = NDArray[np.int64]
Floats = NDArray[np.float64]

FOLDER = "memory"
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


def _first_of_each(ordered: Keys) -> NDArray[np.bool_]:
    return np.append(True, ordered[1:] != ordered[:-1])


def _weights(counts: Integers, verses: int) -> Floats:
    """Squared inverse document frequency. The commonest keys say nothing, and are slow to count."""
    weights = np.log((verses + 1) / (counts + 0.5)) ** 2
    return np.where(counts > max(500, verses // 10), 0.0, weights)


def save_memory(
    folder: Path,
    rows: Sequence[Sequence[str]],
    sources: Sequence[str],
    targets: Sequence[Sequence[str]],
) -> None:
    """Store verses (ref, source, each version), given their prepared source and targets."""
    (folder / FOLDER).mkdir()
    numbered = [(line, verse) for verse, lines in enumerate(targets) for line in lines]
    source = Index.build(sources, range(len(rows)))
    target = Index.build([line for line, _ in numbered], [verse for _, verse in numbered])
    counts = np.diff(source.starts).astype(np.int64)
    weights = np.repeat(_weights(counts, len(rows)), counts)
    words = (line.replace(f"{JOINER} ", "").replace(f" {JOINER}", "") for line in sources)
    lines = [("\t".join(cell.replace("\t", " ") for cell in row) + "\n").encode() for row in rows]
    arrays: dict[str, Any] = {
        **{f"source-{name}": array for name, array in source._asdict().items()},
        **{f"target-{name}": array for name, array in target._asdict().items()},
        "norms": np.sqrt(np.bincount(source.verses, weights, len(rows))).astype(np.float32),
        "words": np.unique(token_keys(set(chain.from_iterable(map(str.split, words))))),
        "offsets": np.cumsum([0, *map(len, lines)]),
    }
    for name, array in arrays.items():
        np.save(folder / FOLDER / f"{name}.npy", array)
    (folder / FOLDER / "verses.tsv").write_bytes(b"".join(lines))


class Memory:
    """What `save_memory` stored, memory-mapped."""

    def __init__(self, model: Path) -> None:
        def load(name: str) -> Any:
            return np.asarray(np.load(model / FOLDER / f"{name}.npy", mmap_mode="r"))

        self.source = Index(*(load(f"source-{name}") for name in Index._fields))
        self.target = Index(*(load(f"target-{name}") for name in Index._fields))
        self._norms, self._words, self._offsets = load("norms"), load("words"), load("offsets")
        self._text = np.memmap(model / FOLDER / "verses.tsv", mode="r")
        self.size = len(self._norms)

    def knows(self, words: Iterable[str]) -> NDArray[np.bool_]:
        """Whether each whole source word stands in a training verse."""
        keys = token_keys(words)
        places = np.minimum(np.searchsorted(self._words, keys), len(self._words) - 1)
        return np.asarray(self._words[places] == keys)

    def similarities(self, keys: Keys) -> Floats:
        """For each verse, the cosine between its source and a sentence with these tokens."""
        starts, counts = self.source.find(np.unique(np.concatenate([keys, pair_keys(keys)])))
        weights = _weights(counts, self.size)
        counts = counts * (weights > 0)
        verses = self.source.gather(starts, counts)
        shared = np.bincount(verses, np.repeat(weights, counts), self.size)
        return np.asarray(shared / np.maximum(self._norms * np.sqrt(weights.sum()), 1e-9))

    def verse(self, number: int, similarity: float, version: int = 0) -> Verse:
        """A verse in the given target version, or else in the first that it has."""
        line = self._text[self._offsets[number] : self._offsets[number + 1] - 1].tobytes()
        ref, source, *targets = line.decode(errors="replace").split("\t")
        target = targets[version] or next(filter(None, targets))
        return Verse(ref, source, target, round(min(similarity, 1.0), 3))


def closest(similarities: Floats, count: int) -> Integers:
    """The numbers of up to `count` verses that share anything with the sentence, closest first."""
    candidates = np.flatnonzero(similarities > similarities.max() / 5)
    if len(candidates) < count:
        candidates = np.flatnonzero(similarities > 0)
    return candidates[np.argsort(-similarities[candidates], kind="stable")[:count]]
