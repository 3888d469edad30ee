"""A reader's decisions about pairs, in a file that every build reads and none writes."""

from pathlib import Path
from typing import NamedTuple

from targman.errors import UserError
from targman.tables import read_table

HEADER = ("ref", "column", "action", "value")
ACTIONS = ("drop", "pair", "text")


class Correction(NamedTuple):
    """`drop` a row or one cell, `pair` it with the verses in `value`, or replace its `text`."""

    ref: str  # in the first column's numbering
    column: str  # "" for the whole row
    action: str
    value: str
    place: str = ""  # file and line, for messages


def read_corrections(path: Path) -> list[Correction]:
    """The corrections in a table with the header `ref`, `column`, `action`, `value`."""
    table = read_table(
        path, lambda titles: {"ref", "action"} <= set(titles), f"the header: {', '.join(HEADER)}"
    )
    corrections = []
    for line, cells in table.rows:
        named = dict(zip(table.header, cells, strict=True))
        ref, column, action, value = (named.get(title, "") for title in HEADER)
        place = f"{path}, line {line}"
        if action.lower() not in ACTIONS:
            raise UserError(f"{place}: {action!r} is not an action; use {', '.join(ACTIONS)}")
        if action.lower() != "drop" and not (column and value):
            raise UserError(f"{place}: {action} needs a column and a value")
        corrections.append(Correction(ref, column.lower(), action.lower(), value, place))
    return corrections
