"""Verses in a table: a ref and a text, or book, chapter and verse columns, or a whole corpus."""

from functools import partial
from pathlib import Path

from targman.corpus.books import find_book
from targman.corpus.table import REF_NAMES, Corpus, column_name, is_iso_column
from targman.corpus.verses import Ref, Verse
from targman.errors import UserError
from targman.tables import Table, find_header, parse_table
from targman.text.profile import get_profile, tidy

_TEXT_NAMES = ("text", "verse_text", "verse text", "content", "sentence")


def _is_header(titles: list[str], language: str) -> bool:
    if any(len(title) > 40 for title in titles) or len(titles) < 2:
        return False
    if any(title in (*REF_NAMES, "id", "verse") for title in titles):
        return len(titles) == 2 or any(t in _TEXT_NAMES or column_name(t) for t in titles[1:])
    codes = [get_profile(column_name(t) or "").code for t in titles if is_iso_column(t)]
    return len(codes) == len(titles) and get_profile(language).code in codes


def has_header(text: str, language: str) -> bool:
    """Whether the text is a table of verses."""
    return find_header(text, partial(_is_header, language=language)) is not None


def parse_verses(text: str, path: Path, language: str, book: str | None) -> list[Verse]:
    """The `text` column, or the one for `language`, with each row's ref."""
    table = parse_table(text, path, partial(_is_header, language=language), "the header: ref, text")
    refs, used = _refs(table, path)
    others = [title for title in table.header if title not in used]
    columns = {name: table.column(title) for title in others if (name := column_name(title))}
    only = next((title for title in _TEXT_NAMES if title in others), None)
    if only is None and len(others) == 1 and not is_iso_column(others[0]):
        only = others[0]
    if only is not None:
        columns = {language.lower(): table.column(only)}
    return corpus_verses(Corpus(columns, refs, str(path)), language, book)


def corpus_verses(corpus: Corpus, language: str, book: str | None) -> list[Verse]:
    """One column of a corpus. Rows without refs are numbered."""
    versions = corpus.texts(language) if "." not in language else _version(corpus, language)
    if len(versions) > 1:
        names = " or ".join(f"{language}.{version}" for version in versions)
        raise UserError(f"{corpus.name}: it has several versions; ask for {names}")
    refs = [ref or str(row) for row, ref in enumerate(corpus.refs or [""] * len(corpus), 1)]
    texts = next(iter(versions.values()))
    rows = zip(refs, map(tidy, texts), strict=True)
    return [
        Verse(Ref.parse(ref, book or ""), text) for ref, text in rows if text or not corpus.refs
    ]


def _version(corpus: Corpus, column: str) -> dict[str, list[str]]:
    """A file whose one column has no version may be given any version's name."""
    plain = corpus.texts(column.partition(".")[0])
    return plain if list(plain) == [""] else corpus.texts(column)


def _refs(table: Table, path: Path) -> tuple[list[str] | None, list[str]]:
    """Each row's ref, and the columns that it came from."""
    parts: list[str] = [title for title in ("book", "chapter", "verse") if title in table.header]
    named = next((title for title in REF_NAMES if title in table.header), None)
    if named is None and parts[-2:] == ["chapter", "verse"]:
        books = table.column("book") if "book" in parts else [""] * len(table.rows)
        places = zip(books, table.column("chapter"), table.column("verse"), strict=True)
        refs = [f"{find_book(b) or b} {c}:{v}" if c and v else "" for b, c, v in places]
    elif named := named or next((t for t in ("id", "verse") if t in table.header), None):
        refs, parts = table.column(named), [named]
    else:
        return None, []
    for ref, row in zip(refs, table.rows, strict=True):
        if not ref:
            raise UserError(f"{path}, line {row.line}: this row has no ref; add one or remove it")
    return refs, [*parts, "id"]
