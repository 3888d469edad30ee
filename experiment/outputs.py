"""Files to score: plain lines, or tables whose rows are matched by their refs."""

import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from targman.corpus.table import REF_NAMES, Corpus, column_name, read_corpus
from targman.errors import UserError
from targman.files import read_lines, read_text, stream_lines
from targman.tables import find_header
from targman.text.profile import get_profile

STDIN = Path("-")
UNKNOWN = "und"  # ISO 639: a language that is not known


class ScoringFiles(NamedTuple):
    """Line-aligned text."""

    hypotheses: list[str]
    references: list[list[str]]
    sources: list[str] | None
    refs: list[str] | None


def read_scoring_files(
    hypotheses: Path, references: Sequence[Path], source: Path | None, language: str, common: bool
) -> ScoringFiles:
    """One system's output with its references, and the source from its file or from a corpus."""
    first, *others = (read_texts(path, language) for path in (*references, hypotheses))
    given = [read_texts(source, UNKNOWN)] if source else []
    tables = line_up(first, [*others, *given], common)
    *wanted, output = tables[: len(references) + 1]
    sources = tables[-1] if source else tables[0]
    column = other_column(sources, language)
    return ScoringFiles(
        only_text(output, language),
        [lines for table in wanted for lines in table.texts(language).values()],
        sources.columns[column] if column else None,
        tables[0].refs or output.refs,
    )


def other_column(texts: Corpus, language: str) -> str | None:
    """The first column that is not in `language`."""
    code = get_profile(language).code
    return next((name for name in texts.columns if get_profile(name).code != code), None)


def read_texts(path: Path, language: str) -> Corpus:
    """A corpus, a verses file, or a file with a line for each verse, which is in `language`."""
    code = get_profile(language).code

    def is_header(titles: list[str]) -> bool:
        names = [column_name(title) or "" for title in titles if title not in REF_NAMES]
        if len(names) < len(titles):
            return any(names)
        codes = {get_profile(name).code for name in names if name}
        # Without refs, a line such as "oui, mais" must not pass for a header.
        known = code in codes or (code == UNKNOWN and all(len(each) <= 3 for each in codes))
        return len(names) > 1 and all(names) and known

    if path == STDIN:
        lines = list(stream_lines(sys.stdin.buffer, "standard input"))
        texts = Corpus({language: lines}, None, "standard input")
    elif path.is_file() and (path.suffix == ".tmx" or find_header(read_text(path), is_header)):
        texts = read_corpus(path)
        if "text" in texts.columns:
            texts = Corpus({language: texts.columns["text"]}, texts.refs, texts.name)
    else:
        texts = Corpus({language: read_lines(path)}, None, str(path))
    if not len(texts):
        raise UserError(f"{texts.name} is empty: give one line for each verse")
    return texts


def only_text(texts: Corpus, language: str) -> list[str]:
    """The one column of a file that is in `language`."""
    first, *others = texts.texts(language).values()
    if others:
        raise UserError(
            f"{texts.name} has several {language} columns: keep one, or name its version"
        )
    return first


def line_up(test: Corpus, others: Sequence[Corpus], common: bool = False) -> list[Corpus]:
    """`test` and the others with the same verses in the same order, or else an error.

    `common` keeps the verses that every table has, where one would otherwise be refused as short.
    """
    rows = [_rows(test, other, common) for other in others]
    kept = [row for row in range(len(test)) if all(row in found for found in rows)]
    if not kept:
        raise UserError(f"no verse of {test.name} is in every file: check their refs")
    selected = (o.select(found[row] for row in kept) for o, found in zip(others, rows, strict=True))
    return [test.select(kept), *selected]


def _rows(test: Corpus, other: Corpus, common: bool) -> dict[int, int]:
    """For each row of `test`, its row in `other`. Either may end in extra blank lines."""
    if test.refs is not None and other.refs is not None and test.refs != other.refs:
        return _rows_by_ref(test, other, common)
    shorter, longer = sorted((test, other), key=len)
    if any(any(map(str.strip, lines[len(shorter) :])) for lines in longer.columns.values()):
        raise UserError(
            f"{other.name} has {len(other):,} lines but {test.name} has {len(test):,}: "
            "give one line for each verse of the same test set"
        )
    return {row: row for row in range(len(shorter))}


def _rows_by_ref(test: Corpus, other: Corpus, common: bool) -> dict[int, int]:
    wanted, given = _ref_index(test), _ref_index(other)
    missing = [ref for ref in wanted if ref not in given]
    extra = [ref for ref in given if ref not in wanted]
    if (missing or extra) and not common:
        lacks, has, refs = (other, test, missing) if missing else (test, other, extra)
        raise UserError(
            f"{lacks.name} lacks {len(refs):,} of the {len(has):,} verses of {has.name}, such as "
            f"{refs[0]}: use the same test set, or give --common to score the verses in both"
        )
    return {row: given[ref] for ref, row in wanted.items() if ref in given}


def _ref_index(texts: Corpus) -> dict[str, int]:
    from targman.corpus.verses import Ref

    refs = [str(Ref.parse(ref)) for ref in texts.refs or ()]
    ref, count = Counter(refs).most_common(1)[0]
    if count > 1:
        raise UserError(f"{texts.name}: {count} rows have the ref {ref!r}; give each its own")
    return {ref: row for row, ref in enumerate(refs)}
