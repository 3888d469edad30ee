"""The operators of a content stream. One pattern does this four times as fast as pdfminer."""

import re
from collections.abc import Iterator
from typing import Any

_REGULAR = rb"[^\s\0()<>\[\]{}/%]"
_TOKEN = re.compile(
    rb"[\s\0]*+(?:([-+]?(?:\d+\.?\d*|\.\d+))"  # 1: number
    rb"|([A-Za-z'\"]" + _REGULAR + rb"*)"  # 2: operator
    rb"|<([0-9A-Fa-f\s]*+)>"  # 3: hexadecimal string
    rb"|/(" + _REGULAR + rb"*)"  # 4: name
    rb"|(\[|<<)|(\]|>>)"  # 5, 6: an array or a dictionary opens, closes
    rb"|\(([^()\\]*+)\)|(\()"  # 7: simple string; 8: the start of any other
    rb"|%[^\r\n]*|.|\Z)",
    re.DOTALL,
)
_IN_STRING = re.compile(rb"\\.|[()]", re.DOTALL)
_ESCAPE = re.compile(rb"\\(?:([0-7]{1,3})|\r\n?|\n|(.))", re.DOTALL)
_ESCAPED = {b"n": b"\n", b"r": b"\r", b"t": b"\t", b"b": b"\b", b"f": b"\f"}
_NAME_ESCAPE = re.compile(rb"#([0-9A-Fa-f]{2})")
_IMAGE_END = re.compile(rb"[\s>]EI(?=\s[\s -~]{6}|[\s -~]{0,6}\Z)")
_MAX_OPERANDS = 100_000


def operators(data: bytes) -> Iterator[tuple[bytes, list[Any]]]:
    """Each operator with its operands: floats, names as `str`, strings as `bytes`, and lists.

    A dictionary is a list of keys and values in turn.
    """
    operands: list[Any] = []
    outer: list[list[Any]] = []
    position = 0
    while position < len(data):
        for token in _TOKEN.finditer(data, position):
            kind = token.lastindex
            if kind == 1:
                operands.append(float(token[1]))
            elif kind == 2:
                if outer and token[2] in (b"true", b"false", b"null"):
                    operands.append(None)
                    continue
                yield token[2], operands
                operands, outer = [], []
                if token[2] == b"ID":
                    end = _IMAGE_END.search(data, token.end())
                    position = end.end() if end else len(data)
                    break
            elif kind == 3:
                digits = b"".join(token[3].split()).decode()
                operands.append(bytes.fromhex(digits + "0" * (len(digits) % 2)))
            elif kind == 4:
                name = _NAME_ESCAPE.sub(lambda m: bytes([int(m[1], 16)]), token[4])
                operands.append(name.decode(errors="replace"))
            elif kind == 5:
                outer.append(operands)
                operands = []
            elif kind == 6 and outer:
                outer[-1].append(operands)
                operands = outer.pop()
            elif kind == 7:
                operands.append(token[7])
            elif kind == 8:
                string, position = _string(data, token.end())
                operands.append(string)
                break
            if len(operands) + len(outer) > _MAX_OPERANDS:
                raise ValueError("operands without an operator")
        else:
            return


def _string(data: bytes, start: int) -> tuple[bytes, int]:
    """A string with escapes or nested brackets, and the position after it."""
    depth = 1
    for match in _IN_STRING.finditer(data, start):
        depth += (match[0] == b"(") - (match[0] == b")")
        if not depth:
            return _ESCAPE.sub(_unescape, data[start : match.start()]), match.end()
    raise ValueError("a string never ends")


def _unescape(match: re.Match[bytes]) -> bytes:
    if match[1]:
        return bytes([int(match[1], 8) & 0xFF])
    return _ESCAPED.get(match[2], match[2] or b"")
