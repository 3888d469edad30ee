"""Glossaries: names and terms whose translation is fixed.

An entry in lower case matches any case, and one with a capital only itself, so that `Job` leaves
`job` alone. `*name` also matches at the end of a word, after the prefixes of a bound group.
"""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import regex

from targman.corpus.table import column_name
from targman.engine import Term
from targman.errors import UserError
from targman.files import read_text
from targman.tables import find_header, parse_table
from targman.text.pipeline import Pipeline, Words
from targman.text.profile import get_profile
from targman.text.tokens import is_word, straighten

_SOURCE_TITLES = ("source", "term", "src")
_TARGET_TITLES = ("target", "translation", "tgt")
_WORD = regex.compile(r"[\p{L}\p{M}]+")
_EDGE_PUNCTUATION = regex.compile(r"^\p{P}+|\p{P}+$")
_MAX_PREFIX = 12


class Glossary:
    """Entries prepared for one model."""

    def __init__(self, entries: Sequence[tuple[str, str]], source: Pipeline, target: Pipeline):
        self._profile = source.profile
        self._targets: dict[tuple[str, ...], str] = {}
        self._after_prefix: set[str] = set()
        for term, translation in entries:
            key = tuple(map(_bare, source.analyze(term.removeprefix("*")).words))
            # After another word, so that a name's capital is not taken for a sentence's.
            prepared = target.prepare(f"0 {translation}").partition(" ")[2]
            if not key or not prepared:
                raise UserError(f"the glossary entry {term!r}, {translation!r} lacks a side")
            self._targets[key] = prepared
            if term.startswith("*"):
                self._after_prefix.update(_WORD.findall(self._profile.normalize(term))[:1])
        self._lengths = sorted({len(key) for key in self._targets}, reverse=True)

    def separate(self, sentence: str) -> str:
        """The sentence with a space between each `*name` and its prefix."""
        if not self._after_prefix:
            return sentence
        normal = self._profile.normalize(sentence)
        separated = _WORD.sub(lambda word: self._separated(word[0]), normal)
        return sentence if separated == normal else separated

    def terms(self, line: Words) -> tuple[Term, ...]:
        """The entries in a line, from left to right and longest first, as spans of tokens."""
        words = list(map(_bare, line.words))
        starts = [i for i, owner in enumerate(line.owners) if not i or owner != line.owners[i - 1]]
        starts.append(len(line.pieces))
        terms, index = [], 0
        while index < len(words):
            size, target = self._longest(words, index)
            if target:
                terms.append(Term(starts[index], starts[index + size], target))
            index += size
        return tuple(terms)

    def _longest(self, words: Sequence[str], index: int) -> tuple[int, str]:
        for size in self._lengths:
            key = tuple(words[index : index + size])
            lowered = tuple(word.lower() for word in key)
            if target := self._targets.get(key) or self._targets.get(lowered):
                return len(key), target
        return 1, ""

    def _separated(self, word: str) -> str:
        for cut in range(min(len(word), _MAX_PREFIX + 1)):
            if word[cut:] in self._after_prefix:
                return f"{word[:cut]} {word[cut:]}".lstrip()
        return word


@lru_cache(8)
def compiled(entries: tuple[tuple[str, str], ...], source: Pipeline, target: Pipeline) -> Glossary:
    """A glossary that is prepared once, however many batches use it."""
    return Glossary(entries, source, target)


def _bare(word: str) -> str:
    word = straighten(word.strip()).replace("’", "'")
    return _EDGE_PUNCTUATION.sub("", word) if is_word(word) else word


def read_glossary(path: Path, source: str, target: str) -> dict[str, str]:
    """A table of terms. See `parse_glossary`."""
    return parse_glossary(read_text(path), path, source, target)


def parse_glossary(text: str, name: str | Path, source: str, target: str) -> dict[str, str]:
    """Two columns with no header, or any number under a header that names the two languages."""
    wanted = [
        (get_profile(source).code, *_SOURCE_TITLES),
        (get_profile(target).code, *_TARGET_TITLES),
    ]

    def columns(titles: Sequence[str]) -> list[int | None]:
        codes = [get_profile(column).code if (column := column_name(t)) else t for t in titles]
        names = list(zip(codes, titles, strict=True))
        return [next((i for i, n in enumerate(names) if set(n) & set(w)), None) for w in wanted]

    def is_header(titles: list[str]) -> bool:
        return None not in columns(titles)

    shift = 0
    if find_header(text, is_header) is None:
        first = text.lstrip("\n \t,;").partition("\n")[0]
        separator = next((mark for mark in "\t;," if mark in first), "\t")
        codes = [cell.strip().lower() for cell in first.split(separator)]
        if all(regex.fullmatch("[a-z]{2,3}", c) and get_profile(c).script for c in codes):
            raise UserError(
                f"{name}: the glossary is for {' and '.join(codes)}; give one for {source} and {target}"
            )
        text, shift = f"source{separator}target\n{text}", 1
    try:
        table = parse_table(text, name, is_header, "")
    except UserError as error:
        if not shift:
            raise
        line = regex.sub(r"line (\d+)", lambda match: f"line {int(match[1]) - 1}", str(error))
        raise UserError(f"{line}, or start with the header {source}, {target}") from None
    term_column, target_column = (column or 0 for column in columns(table.header))
    entries: dict[str, str] = {}
    for line, cells in table.rows:
        term = unicodedata.normalize("NFC", cells[term_column])
        translation, where = cells[target_column], f"{name}, line {line - shift}"
        if not term or not translation:
            raise UserError(f"{where}: give a term and its translation, with a tab between them")
        if entries.setdefault(term, translation) != translation:
            raise UserError(f"{where}: {term!r} already has another translation; keep one")
    if not entries:
        raise UserError(f"{name}: no entries; give a term, a tab and its translation on each line")
    return entries
