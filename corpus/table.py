"""A parallel corpus: a column of texts per language or version, and the file that holds it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from targman.errors import UserError
from targman.files import fingerprint, read_lines
from targman.tables import format_table, read_table, write_table
from targman.text.profile import get_profile

REF_NAMES = ("ref", "reference", "verse_id", "verse id", "verse ref", "vref")

_COLUMN = re.compile(r"[a-z]{2,8}([-_][a-z0-9]{1,8})*(\.[\w-]+)*")
_LANGUAGE_NAMES = {
    "english": "en",
    "french": "fr",
    "syriac": "syr",
    "coptic": "cop",
    "arabic": "ar",
}


@dataclass(frozen=True)
class Corpus:
    """Rows of parallel texts. A column is named `cop` or `fr.darby`; `""` is a missing text."""

    columns: dict[str, list[str]]
    refs: list[str] | None = None
    name: str = field(default="the corpus", compare=False)  # for error messages

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    @property
    def languages(self) -> list[str]:
        """The language codes, without versions, in the order of the columns."""
        return list(dict.fromkeys(get_profile(column).code for column in self.columns))

    def texts(self, language: str) -> dict[str, list[str]]:
        """A language's columns by version (`""` for none). `fr.darby` gives that one alone."""
        code, version = get_profile(language).code, language.strip().lower().partition(".")[2]
        found = {}
        for column, texts in self.columns.items():
            named = column.partition(".")[2]
            if get_profile(column).code == code and version in ("", named):
                found[column if named in found else named] = texts
        if not found:
            names = ", ".join(self.columns)
            raise UserError(f"{self.name}: no column for {language!r}; the columns are {names}")
        return found

    def select(self, rows: Iterable[int]) -> "Corpus":
        """These rows, in this order."""
        rows = list(rows)
        columns = {name: [texts[row] for row in rows] for name, texts in self.columns.items()}
        refs = None if self.refs is None else [self.refs[row] for row in rows]
        return Corpus(columns, refs, self.name)

    def header(self) -> list[str]:
        """The first line of the corpus file."""
        return ([] if self.refs is None else ["ref"]) + list(self.columns)

    def rows(self) -> Iterator[tuple[str, ...]]:
        """The cells under `header`."""
        refs = [] if self.refs is None else [self.refs]
        return zip(*refs, *self.columns.values(), strict=True)

    def fingerprint(self) -> str:
        """Sixteen hex digits that change with any name, ref or text, or with their order."""
        return fingerprint(map("\t".join, [self.header(), *self.rows()]))


def column_name(title: str) -> str | None:
    """The column for a lower-case title such as `fr.darby`, `english` or `coptic_text`."""
    language, dot, version = re.sub(r"[ _](text|translation)$", "", title).partition(".")
    name = _LANGUAGE_NAMES.get(language, language) + dot + version
    return name if _COLUMN.fullmatch(name) else None


def is_iso_column(title: str) -> bool:
    """Whether a title has a code of two or three letters, which no column of notes would have."""
    return re.match(r"[a-z]{2,3}(?![a-z])", column_name(title) or "") is not None


def _is_header(titles: list[str]) -> bool:
    """Two codes, or a ref and a code. Other columns, such as notes, may stand beside them."""
    if len(titles) > 1 and all(title in REF_NAMES or column_name(title) for title in titles):
        return True
    return sum(map(is_iso_column, titles)) > 1 and all(len(title) <= 30 for title in titles)


def read_corpus(path: Path) -> Corpus:
    """A corpus file. A table with commas or semicolons, or a TMX file, does as well."""
    if path.suffix.lower() == ".tmx":
        from targman.corpus.tmx import read_tmx

        return read_tmx(path)
    table = read_table(path, _is_header, "a header of language codes, such as: ref, en, syr")
    # "id" is also the code of Indonesian, so it is the ref only beside two other columns.
    ref_names = (*REF_NAMES, "id") if len(table.header) > 2 else REF_NAMES
    ref = next((name for name in ref_names if name in table.header), None)
    titles = [title for title in table.header if title != ref]
    coded = list(filter(is_iso_column, titles))
    columns = {}
    for title in coded if len(coded) > 1 else titles:
        if name := column_name(title):
            if name in columns:
                raise UserError(f"{path}: two columns are for {name!r}; name each version")
            columns[name] = table.column(title)
    return Corpus(columns, table.column(ref) if ref else None, str(path))


def read_aligned(files: Sequence[tuple[str, Path]]) -> Corpus:
    """Line-aligned files, each given with its column's name. Empty lines keep their places."""
    columns = {name: [line.strip() for line in read_lines(path)] for name, path in files}
    length = min(map(len, columns.values()))
    if any(any(lines[length:]) for lines in columns.values()):
        counts = ", ".join(f"{path} has {len(columns[name]):,}" for name, path in files)
        raise UserError(f"line-aligned files need the same number of lines, but {counts}")
    name = " and ".join(str(path) for _, path in files)
    return Corpus({column: lines[:length] for column, lines in columns.items()}, None, name)


def format_corpus(corpus: Corpus) -> str:
    """The text of a corpus file."""
    return format_table(corpus.header(), corpus.rows())


def write_corpus(path: Path, corpus: Corpus) -> None:
    """Write a corpus atomically: as TMX if the name ends in `.tmx`, or else with tabs."""
    if path.suffix.lower() == ".tmx":
        from targman.corpus.tmx import write_tmx

        write_tmx(path, corpus)
    else:
        write_table(path, corpus.header(), corpus.rows())


def text_columns(line: str, code: str) -> list[int]:
    """Where a language's texts stand, if `line` is the header of a verses or corpus file."""
    titles = [title.strip() for title in line.lower().split("\t")]
    if not _is_header(titles):
        return []
    names = [column_name(title) for title in titles]
    return [
        index
        for index, name in enumerate(names)
        if name and (name == "text" or get_profile(name).code == code)
    ]
