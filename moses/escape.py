"""Moses' escapes for the characters that are syntax in its files."""

import re

_ESCAPES = {
    "&": "&amp;",
    "|": "&#124;",
    "<": "&lt;",
    ">": "&gt;",
    "'": "&apos;",
    '"': "&quot;",
    "[": "&#91;",
    "]": "&#93;",
}
_ESCAPE = str.maketrans({**_ESCAPES, **dict.fromkeys(map(chr, range(32)))})
_CHARACTERS = {escaped: character for character, escaped in _ESCAPES.items()}
_ESCAPED = re.compile("|".join(_CHARACTERS))


def escape(line: str) -> str:
    """The line as escape-special-chars.perl writes it: control characters go."""
    return line.translate(_ESCAPE)


def unescape(line: str) -> str:
    """The text that an escaped line stands for."""
    return _ESCAPED.sub(lambda match: _CHARACTERS[match[0]], line) if "&" in line else line
