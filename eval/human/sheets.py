"""The first sheet with ratings in a workbook, as the text that saving it as CSV would give."""

import csv
import io
import itertools
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.etree import ElementTree

from targman.errors import UserError
from targman.files import read_bytes

MAX_EXPANDED_BYTES = 64 << 20
MAX_ROWS, MAX_COLUMNS = 100_000, 50

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_PARAGRAPH = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}p"

Rows = Iterable[Iterable[object]]


def read_sheets(path: Path) -> list[str]:
    """Each sheet of an `.xlsx` or `.ods` file as CSV. A formula stands as its last value."""
    data = io.BytesIO(read_bytes(path))
    try:
        with zipfile.ZipFile(data) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_EXPANDED_BYTES:
                raise UserError(f"{path}: expands past the limit of 64 MiB; save it as CSV")
            if "content.xml" in archive.namelist():
                sheets = ElementTree.fromstring(archive.read("content.xml")).iter(f"{_TABLE}table")
                return [_as_csv(_open_document_rows(sheet), path) for sheet in sheets]
        return _excel_sheets(data, path)
    except (zipfile.BadZipFile, zlib.error, LookupError, ValueError, SyntaxError, RuntimeError):
        raise UserError(
            f"{path}: damaged, locked with a password, or not a spreadsheet; "
            "save it as .xlsx, .ods or CSV"
        ) from None


def _excel_sheets(data: io.BytesIO, path: Path) -> list[str]:
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore"):
        sheets = load_workbook(data, read_only=True, data_only=True).worksheets
        for sheet in sheets:
            sheet.reset_dimensions()  # some programs state a size that is too small
        return [_as_csv(s.iter_rows(max_col=MAX_COLUMNS, values_only=True), path) for s in sheets]


def _open_document_rows(sheet: ElementTree.Element) -> Iterator[list[str]]:
    """The format writes a run of equal rows or cells once, with a count."""
    for row in sheet.iter(f"{_TABLE}table-row"):
        cells: list[str] = []
        for cell in row:
            text = " ".join("".join(part.itertext()) for part in cell.findall(_PARAGRAPH))
            count = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
            cells += [text] * min(count, MAX_COLUMNS - len(cells))
        count = int(row.get(f"{_TABLE}number-rows-repeated", 1))
        yield from itertools.repeat(cells, min(count, MAX_ROWS) if not any(cells) else count)


def _as_csv(rows: Rows, path: Path) -> str:
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    for number, row in enumerate(itertools.islice(rows, 11 * MAX_ROWS), 1):
        cells = ["" if cell is None else " ".join(str(cell).split()) for cell in row]
        if not any(cells):
            cells = []
        elif number > MAX_ROWS or out.tell() > MAX_EXPANDED_BYTES:
            raise UserError(f"{path}: past the limit of {MAX_ROWS:,} rows or 64 MiB; split it")
        writer.writerow(cells)
    return out.getvalue()
