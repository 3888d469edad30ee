"""On-screen keyboards: one TOML file per language, named by its code.

Under `[keys]` each group is a string of keys with spaces between them. A key is a character,
followed by the key of a Latin keyboard that types it, if there is one.
"""

import re
import tomllib
import unicodedata
from dataclasses import dataclass
from functools import cache
from importlib import resources

from targman.text.profile import get_profile

_NAME_PREFIX = re.compile(r"^.*\bLETTER |^COMBINING ")


@dataclass(frozen=True)
class Key:
    """One character to type."""

    text: str
    label: str  # a mark is shown on a letter
    name: str
    latin: str  # may be empty


@dataclass(frozen=True)
class Keyboard:
    """Keys in named groups."""

    groups: dict[str, tuple[Key, ...]]
    hand: str = ""  # of those in `fonts.HANDS`, the one to start with


@cache
def get_keyboard(language: str) -> Keyboard | None:
    """A language's keyboard, if it has one."""
    file = resources.files(__name__).joinpath(f"{get_profile(language).code}.toml")
    if not file.is_file():
        return None
    table = tomllib.loads(file.read_text(encoding="utf-8"))
    groups = {
        name: tuple(_key(entry[0], entry[1:], table["carrier"]) for entry in entries.split())
        for name, entries in table["keys"].items()
    }
    return Keyboard(groups, table.get("hand", ""))


def _key(text: str, latin: str, carrier: str) -> Key:
    label = {"Mn": carrier + text, "Cf": text + carrier * 2}.get(unicodedata.category(text), text)
    return Key(text, label, _NAME_PREFIX.sub("", unicodedata.name(text)).lower(), latin)
