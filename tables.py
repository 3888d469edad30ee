"""Delimited tables as people and spreadsheets save them.

Tabs, commas and semicolons all separate. Titles above the header, empty rows and the header's
letter case do not matter. In a tab-separated file a quotation mark is an ordinary character,
unless the whole file bears the signs of a spreadsheet's quoting.
"""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from targman.errors import UserError
from targman.files import MAX_LINE_BYTES, read_text, write_text

MAX_TITLE_LINES = 50

_SEPARATORS = "\t,;|"
_QUOTED = r'"(?:[^"]|"")*+"'
_QUOTED_CELL = re.compile(rf"(?<![^\t\n]){_QUOTED}(?![^\t\n])")
_CELL_BREAKS = re.compile(r"[ ]*[\t\n\r][\t\n\r ]*")
_COMMA_CELLS_AS_PROOF = 3

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))


class Row(NamedTuple):
    """One cell for each name in the header, and where the row starts in its file."""

    line: int
    cells: list[str]


class Table(NamedTuple):
    """A header in lower case, and the rows below it that are not empty."""

    header: list[str]
    rows: list[Row]

    def column(self, name: str) -> list[str]:
        """The cells under a name in the header."""
        index = self.header.index(name)
        return [row.cells[index] for row in self.rows]


class Layout(NamedTuple):
    """Where a table starts, and how its cells are separated."""

    line: int
    offset: int
    separator: str
    header: list[str]  # "" for a column with no name


def read_table(path: Path, is_header: Callable[[list[str]], bool], wanted: str) -> Table:
    """The table in a file. See `parse_table`."""
    return parse_table(read_text(path), path, is_header, wanted)


def parse_table(
    text: str, name: str | Path, is_header: Callable[[list[str]], bool], wanted: str
) -> Table:
    """The table below the first line whose names, in lower case, satisfy `is_header`.

    `wanted` describes that line for the error message, as in `the header "ref", "text"`.
    """
    layout = find_header(text, is_header)
    if layout is None:
        problem = "no header found" if text.strip() else "the file is empty"
        raise UserError(f"{name}, line 1: {problem}; start the file with {wanted}")
    named = [index for index, title in enumerate(layout.header) if title]
    header = [layout.header[index] for index in named]
    if len(set(header)) < len(header):
        twice = next(title for title in header if header.count(title) > 1)
        raise UserError(f"{name}, line {layout.line}: two columns are named {twice!r}; rename one")
    width = named[-1] + 1
    rows = []
    for line, cells in islice(_records(text[layout.offset :], layout, name), 1, None):
        if len(cells) > width and "".join(cells[width:]).strip():
            mend = "remove the extra tab" if layout.separator == "\t" else "put the text in quotes"
            raise UserError(
                f"{name}, line {line}: {len(cells)} cells under a header of {width}; {mend}"
            )
        cells += [""] * (width - len(cells))
        cells = [cells[index].strip() for index in named]
        if any(cells) and (cells[0].lower() != header[0] or _names(cells) != header):
            rows.append(Row(line, cells))
    return Table(header, rows)


def find_header(text: str, is_header: Callable[[list[str]], bool]) -> Layout | None:
    """The first line near the top that `is_header` accepts, if there is one."""
    offset = 0
    for number in range(1, MAX_TITLE_LINES + 2):
        end = text.find("\n", offset)
        line = text[offset : end if end >= 0 else len(text)][:10_000]
        for separator in [mark for mark in _SEPARATORS if mark in line] or ["\t"]:
            names = _names(cell.strip().strip('"') for cell in line.split(separator))
            if any(names) and is_header([title for title in names if title]):
                return Layout(number, offset, separator, names)
        if end < 0:
            break
        offset = end + 1
    return None


def format_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Tab-separated text that `parse_table` reads back. Breaks in a cell become spaces."""
    table = [header, *([_one_line(cell) for cell in row] for row in rows)]
    text = "".join("\t".join(row) + "\n" for row in table)
    if not _spreadsheet_quoted(text):
        return text
    # The text's own quotation marks would pass for a spreadsheet's, so quote them as one would.
    out = io.StringIO()
    csv.writer(out, delimiter="\t", lineterminator="\n", quoting=csv.QUOTE_ALL).writerows(table)
    return out.getvalue()


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Write a tab-separated file atomically."""
    write_text(path, format_table(header, rows))


def _names(cells: Iterable[str]) -> list[str]:
    return [cell.strip().lower() for cell in cells]


def _one_line(cell: str) -> str:
    return _CELL_BREAKS.sub(" ", cell) if "\t" in cell or "\n" in cell or "\r" in cell else cell


def _records(text: str, layout: Layout, name: str | Path) -> Iterator[tuple[int, list[str]]]:
    """Each record's first line and its cells, from the header on."""
    if layout.separator in "\t|" and not _spreadsheet_quoted(text, layout.separator):
        for line, record in enumerate(text.split("\n"), layout.line):
            if len(record) > MAX_LINE_BYTES:
                raise UserError(f"{name}, line {line}: longer than the limit of 1 MiB; split it")
            yield line, record.split(layout.separator)
        return
    reader = csv.reader(
        io.StringIO(text), delimiter=layout.separator, skipinitialspace=True, strict=True
    )
    line = layout.line
    try:
        for cells in reader:
            yield line, [_one_line(cell) for cell in cells]
            line = layout.line + reader.line_num
    except csv.Error as error:
        raise UserError(
            f"{name}, line {line}: broken quoting ({error}); "
            "double each quotation mark inside a quoted cell, or save the file with tabs"
        ) from None


def _spreadsheet_quoted(text: str, separator: str = "\t") -> bool:
    """Whether every quotation mark is as a spreadsheet writes it, and prose cannot explain them."""
    if '"' not in text:
        return False
    text = text.replace(separator, "\t")
    rest = _QUOTED_CELL.sub("", text)
    if '"' in rest:
        return False
    cells = [cell[1:-1] for cell in _QUOTED_CELL.findall(text)]
    header = text.partition("\n")[0]
    if '"' in header or any('""' in cell for cell in cells):
        return True
    tabs = header.count("\t")
    if any("\n" in cell or "\t" in cell for cell in cells):
        # A speech that opens in one row and closes in a later one leaves every row whole.
        return any(line and line.count("\t") != tabs for line in text.split("\n"))
    # Excel quotes exactly the cells that have a comma.
    return len(cells) >= _COMMA_CELLS_AS_PROOF and "," not in rest and all("," in c for c in cells)
