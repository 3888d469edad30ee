"""Synonyms from WordNet's database files.

NLTK's reader takes seconds to start and cannot open Debian's copy. This finds the same words.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

import nltk
from nltk.corpus.reader.wordnet import WordNetCorpusReader

from targman.errors import UserError
from targman.files import read_bytes

_PARTS_OF_SPEECH = {"noun": "n", "verb": "v", "adj": "a", "adv": "r"}


class _PartOfSpeech:
    """One index, its exceptions and its synsets, as the manual page wndb(5) describes them."""

    def __init__(self, name: str, read: Callable[[str], bytes]) -> None:
        entries = (line.partition(" ") for line in read(f"index.{name}").decode().splitlines())
        self._index = {word: entry for word, _, entry in entries if word}
        irregular = map(str.split, read(f"{name}.exc").decode().splitlines())
        self._irregular = {forms[0]: forms[1:] for forms in irregular if forms}
        self._endings = WordNetCorpusReader.MORPHOLOGICAL_SUBSTITUTIONS[_PARTS_OF_SPEECH[name]]
        self._synsets = read(f"data.{name}")

    def synonyms(self, word: str) -> list[str]:
        bases = self._irregular.get(word) or [
            word.removesuffix(ending) + base
            for ending, base in self._endings
            if word.endswith(ending)
        ]
        entries = [self._index[base].split() for base in (word, *bases) if base in self._index]
        offsets = [int(offset) for entry in entries for offset in entry[-int(entry[1]) :]]
        return [member for offset in offsets for member in self._members(offset)]

    def _members(self, offset: int) -> list[str]:
        fields = self._synsets[offset : self._synsets.index(b"|", offset)].decode().split()
        words = fields[4 : 4 + 2 * int(fields[3], 16) : 2]
        return [word.partition("(")[0] for word in words if "_" not in word]


class WordNet:
    """`read` gives the bytes of a database file by name."""

    def __init__(self, read: Callable[[str], bytes]) -> None:
        parts = [_PartOfSpeech(name, read) for name in _PARTS_OF_SPEECH]
        self.synonyms: Callable[[str], frozenset[str]] = lru_cache(1 << 17)(
            lambda word: frozenset([word]).union(*(part.synonyms(word) for part in parts))
        )


def load_wordnet() -> WordNet:
    """The WordNet in `WNSEARCHDIR`, or else NLTK's, or else Debian's."""
    return _load(os.environ.get("WNSEARCHDIR"))


@cache
def _load(setting: str | None) -> WordNet:
    for resource in () if setting else ("corpora/wordnet", "corpora/wordnet.zip/wordnet/"):
        with suppress(LookupError):
            return WordNet(partial(_read_nltk_data, nltk.data.find(resource)))
    folder = Path(setting or "/usr/share/wordnet")
    if not (folder / "index.noun").is_file():
        raise UserError(
            f"METEOR needs WordNet, which is not in {folder}: run python -m nltk.downloader "
            "wordnet, or install Debian's wordnet-base or conda-forge's nltk_data"
        )
    return WordNet(lambda name: read_bytes(folder / name))


def _read_nltk_data(root: Any, name: str) -> bytes:
    with root.join(name).open() as file:
        return bytes(file.read())
