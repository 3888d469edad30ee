"""Glossaries: names and terms whose translation is fixed.

An entry in lower case matches any case, and one with a capital only itself, so that `Job` leaves
`job` alone. `*name` also matches at the end of a word, after the prefixes of a bound group.
"""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import regex

from targman.corpus.table import column_name
from targman.engine import Term
from targman.errors import UserError
from targman.files import read_text
from targman.tables import Row, find_header, parse_table
from targman.text.pipeline import Pipeline, Words
from targman.text.profile import get_profile, tidy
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
    wanted = (
        {get_profile(source).code, *_SOURCE_TITLES},
        {get_profile(target).code, *_TARGET_TITLES},
    )

    def columns(titles: Sequence[str]) -> list[int]:
        names = [{t, get_profile(code).code} if (code := column_name(t)) else {t} for t in titles]
        return [index for side in wanted for index in _first(names, side)]

    def is_header(titles: list[str]) -> bool:
        return len(set(columns(titles))) == 2

    if find_header(text, is_header):
        table = parse_table(text, name, is_header, "")
        rows = [Row(line, [cells[i] for i in columns(table.header)]) for line, cells in table.rows]
    else:
        rows = _rows_without_header(text, name, source, target)
    entries: dict[str, str] = {}
    for line, (term, translation) in rows:
        if not term or not translation:
            raise UserError(f"{name}, line {line}: give a term and its translation, in two columns")
        if entries.setdefault(tidy(term), translation) != translation:
            raise UserError(f"{name}, line {line}: {term!r} already has a translation; keep one")
    if not entries:
        raise UserError(f"{name}: no entries; give a term, a tab and its translation on each line")
    return entries


def _first(names: Sequence[set[str]], wanted: set[str]) -> list[int]:
    return [index for index, choices in enumerate(names) if choices & wanted][:1]


def _rows_without_header(text: str, name: str | Path, source: str, target: str) -> list[Row]:
    first = text.lstrip("\n \t,;").partition("\n")[0]
    separator = next((mark for mark in "\t;," if mark in first), "\t")
    codes = [cell.strip().lower() for cell in first.split(separator)]
    if all(regex.fullmatch("[a-z]{2,3}", code) and get_profile(code).script for code in codes):
        raise UserError(f"{name}: it is for {' and '.join(codes)}; give {source} and {target}")
    quote = '"' * first.startswith('"')
    header = separator.join(f"{quote}{title}{quote}" for title in ("source", "target"))
    try:
        table = parse_table(f"{header}\n{text}", name, bool, "")
    except UserError as error:
        fault = regex.sub(r"(?<=, line )\d+", lambda line: str(int(line[0]) - 1), str(error))
        raise UserError(f"{fault}, or start with the header {source}, {target}") from None
    # Where the two languages differ in script, that shows which column is which.
    letter = regex.compile(rf"\p{{Script={get_profile(source).script or 'Zzzz'}}}")
    left, right = (bool(letter.search("".join(table.column(title)))) for title in table.header)
    order = -1 if right and not left else 1
    return [Row(line - 1, cells[::order]) for line, cells in table.rows]
