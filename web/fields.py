"""A request's parameters, whether they came as JSON, as a form or in the address."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl

from starlette.requests import Request

from targman.errors import UserError
from targman.web import limits

_MAX_FORM_FIELDS = limits.MAX_TEXTS + 20


def invalid(problem: str) -> UserError:
    """An error in LibreTranslate's words."""
    return UserError(f"Invalid request: {problem}")


@dataclass(frozen=True)
class Fields:
    """Each reader raises `UserError` for a value that is missing or of the wrong kind."""

    values: Mapping[str, Any]

    @classmethod
    async def of(cls, request: Request) -> "Fields":
        """The body's fields, over those of the address."""
        kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        try:
            values = _form(request.scope["query_string"])
            if kind == "multipart/form-data":
                form = await request.form(max_files=0, max_fields=_MAX_FORM_FIELDS)
                return cls(values | _grouped(form.multi_items()))
            body = await request.body()
            # `curl -d '{...}'` and `fetch` send JSON under other types unless told otherwise.
            is_json = kind.endswith("json") or body.lstrip().startswith(b"{")
            return cls(values | (_json(body) if is_json else _form(body)))
        except UnicodeError:
            raise invalid("the text is not UTF-8") from None

    def text(self, name: str, default: str | None = None) -> str:
        """A string. Without a default it is required."""
        value = self.values.get(name) or default
        if value is None:
            raise invalid(f"missing {name} parameter")
        if not isinstance(value, str):
            raise invalid(f"{name} parameter must be a string")
        return value

    def count(self, name: str, most: int) -> int:
        """A whole number, 0 by default."""
        try:
            value = max(0, int(self.values.get(name) or 0))
        except (TypeError, ValueError, OverflowError):
            raise invalid(f"{name} parameter is not a number") from None
        if value > most:
            raise invalid(f"{name} parameter must be <= {most}")
        return value

    @property
    def is_batch(self) -> bool:
        """Whether `q` is a list, so that the answer must hold lists."""
        return isinstance(self.values.get("q"), list)

    def texts(self) -> list[str]:
        """The text or texts in `q`, within the limits."""
        if not self.values.get("q"):
            raise invalid("missing q parameter")
        texts: list[Any] = self.values["q"] if self.is_batch else [self.values["q"]]
        if not all(isinstance(text, str) for text in texts):
            raise invalid("q parameter must be a string or a list of strings")
        sizes = (len(texts), limits.MAX_TEXTS), (sum(map(len, texts)), limits.MAX_CHARACTERS)
        for size, limit in sizes:
            if size > limit:
                raise invalid(f"request ({size}) exceeds text limit ({limit})")
        return texts


def _json(body: bytes) -> dict[str, Any]:
    try:
        values = json.loads(body.decode("utf-8-sig"))
        json.dumps(values, ensure_ascii=False).encode()  # refuses half a surrogate pair
    except UnicodeError:
        raise
    except (ValueError, RecursionError):
        values = None
    if not isinstance(values, dict):
        raise UserError("Invalid JSON format: send an object")
    return values


def _form(body: bytes) -> dict[str, Any]:
    if body.count(b"&") > _MAX_FORM_FIELDS:
        raise invalid(f"more than {_MAX_FORM_FIELDS} fields")
    return _grouped(parse_qsl(body.decode(), keep_blank_values=True, errors="strict"))


def _grouped(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A form gives a list by repeating `q`, or as `q[]`."""
    values = dict(pairs)
    texts = [value for name, value in pairs if name in ("q", "q[]")]
    return values | {"q": texts} if len(texts) > 1 or "q[]" in values else values
