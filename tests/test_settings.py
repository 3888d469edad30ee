from dataclasses import dataclass
from typing import Literal

import pytest

from targman import UserError
from targman.settings import bounded, from_table


@dataclass(frozen=True)
class Inner:
    name: str


@dataclass(frozen=True)
class Outer:
    size: int = bounded(1, 1, 9)
    rate: float | None = bounded(None, 0, 1)
    kind: Literal["a", "b"] = "a"
    orders: tuple[int, ...] = bounded((), 1)
    inner: Inner | None = None
    weights: dict[str, float] | None = None


def test_a_table_becomes_typed_values():
    table = {"rate": 1, "orders": [2, 3], "inner": {"name": "x"}, "weights": {"a": 2}}
    outer = from_table(Outer, table, "f")
    assert outer == Outer(1, 1.0, "a", (2, 3), Inner("x"), {"a": 2.0})
    assert isinstance(outer.rate, float)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ([], "f: expected a table"),
        ({"Size": 1}, "unknown key 'Size'; the keys are size, rate"),
        ({"size": True}, "size: expected a whole number"),
        ({"size": 1.0}, "size: expected a whole number"),
        ({"size": 10}, "must be from 1 to 9, not 10"),
        ({"rate": float("nan")}, "must be from 0 to 1"),
        ({"kind": "c"}, "not one of a, b"),
        ({"orders": 2}, "expected a list"),
        ({"orders": [1, 0]}, "must be at least 1"),
        ({"inner": {}}, "f: inner: the key 'name' is missing"),
        ({"weights": {"a": "x"}}, "weights: a: expected a number"),
    ],
)
def test_mistakes_name_their_key(table, message):
    with pytest.raises(UserError, match=message):
        from_table(Outer, table, "f")
