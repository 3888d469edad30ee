"""Strict conversion of TOML and JSON tables into typed, frozen dataclasses."""

import dataclasses
import math
import types
import typing
from collections.abc import Mapping
from typing import Any, Literal, TypeVar

from targman.errors import UserError

T = TypeVar("T")

_KINDS = {int: "a whole number", float: "a number", str: "text in quotes", bool: "true or false"}


def bounded(default: T, low: float, high: float = math.inf) -> T:
    """A dataclass field whose number (or each number in its list) lies in `low..high`."""
    return dataclasses.field(default=default, metadata={"range": (low, high)})


def from_table(kind: type[T], table: object, where: str) -> T:
    """Build the dataclass `kind`, refusing unknown keys, wrong types and values out of range.

    `where` opens each error message, as in `mine.toml: settings`.
    """
    if not isinstance(table, Mapping):
        raise UserError(f"{where}: expected a table, not {table!r}")
    fields = {field.name: field for field in dataclasses.fields(typing.cast(Any, kind))}
    hints = typing.get_type_hints(kind)
    values = {}
    for key, raw in table.items():
        if key not in fields:
            raise UserError(f"{where}: unknown key {key!r}; the keys are {', '.join(fields)}")
        values[key] = _convert(hints[key], raw, f"{where}: {key}")
        if "range" in fields[key].metadata:
            _check_range(values[key], *fields[key].metadata["range"], where=f"{where}: {key}")
    for name, field in fields.items():
        if name not in values and field.default is field.default_factory is dataclasses.MISSING:
            raise UserError(f"{where}: the key {name!r} is missing")
    return kind(**values)


def _check_range(value: Any, low: float, high: float, *, where: str) -> None:
    for number in value if isinstance(value, tuple) else (value,):
        if number is not None and not low <= number <= high:
            span = f"at least {low}" if high == math.inf else f"from {low} to {high}"
            raise UserError(f"{where}: must be {span}, not {number}")


def _convert(hint: Any, value: Any, where: str) -> Any:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if hint is Any:
        return value
    if origin in (types.UnionType, typing.Union):  # only `X | None`
        return None if value is None else _convert(arguments[0], value, where)
    if origin is Literal:
        if value not in arguments:
            raise UserError(f"{where}: {value!r} is not one of {', '.join(map(str, arguments))}")
        return value
    if origin is tuple:  # only `tuple[X, ...]`
        if not isinstance(value, list | tuple):
            raise UserError(f"{where}: expected a list, not {value!r}")
        return tuple(_convert(arguments[0], item, where) for item in value)
    if origin is dict:
        if not isinstance(value, Mapping):
            raise UserError(f"{where}: expected a table, not {value!r}")
        return {key: _convert(arguments[1], item, f"{where}: {key}") for key, item in value.items()}
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return from_table(hint, value, where)
    if hint is float and type(value) is int:
        return float(value)
    if type(value) is not hint:
        raise UserError(f"{where}: expected {_KINDS[hint]}, not {value!r}")
    return value
