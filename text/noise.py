"""Damage as manuscripts suffer it: the noise model of Chaoui and Khoury."""

import random
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import regex

from targman.errors import UserError
from targman.files import read_toml
from targman.settings import bounded
from targman.text.profile import get_profile

LACUNA = "[]"
TABLES = Path(__file__).with_name("lookalikes")

LookAlikes = Mapping[str, str]  # a letter, and the letters that it may be misread as

_CHARACTER = regex.compile(r"\[\]|(?s:.)\p{M}*")  # marks stay with their letter


@dataclass(frozen=True)
class Noise:
    """The share of lines that are damaged, and the chances for each character of such a line."""

    rate: float = bounded(0.0, 0, 1)
    misread: float = bounded(0.10, 0, 1)
    lacuna: float = bounded(0.02, 0, 1)
    swap: float = bounded(0.02, 0, 1)
    table: str = ""  # a built-in look-alike table or a file; empty for the language's own


class Damager:
    """Damages numbered lines. What befalls a line depends on the seed and its number alone.

    So the lines damaged at one rate are damaged in the same way at every higher rate.
    """

    def __init__(self, noise: Noise, language: str, seed: int | str) -> None:
        self._noise, self._seed = noise, seed
        self._table = look_alikes(noise.table, language)

    def lines(self, lines: Iterable[str]) -> Iterator[str]:
        """Each line in turn, damaged or not."""
        return (self.line(line, number) for number, line in enumerate(lines))

    def line(self, line: str, number: int) -> str:
        """The line, damaged if its number is drawn."""
        rng, noise = random.Random(f"{self._seed} {number}"), self._noise
        if rng.random() >= noise.rate:
            return line
        characters = iter([self._misread(c, rng) for c in _CHARACTER.findall(line)])
        damaged = []
        for character in characters:
            if rng.random() < noise.lacuna:
                damaged.append(LACUNA)
            elif rng.random() < noise.swap:
                damaged += [next(characters, ""), character]
            else:
                damaged.append(character)
        return "".join(damaged)

    def _misread(self, character: str, rng: random.Random) -> str:
        letter = character[0]
        others = self._table.get(letter) or self._table.get(letter.lower(), "").upper()
        if others and rng.random() < self._noise.misread:
            return others[int(rng.random() * len(others))] + character[1:]
        return character


def built_in_tables() -> list[str]:
    """The look-alike tables that need no file."""
    return sorted(path.stem for path in TABLES.glob("*.toml"))


def look_alikes(name: str, language: str) -> dict[str, str]:
    """A built-in table or a file. With no name it is the language's own, which may be empty."""
    wanted = name or get_profile(language).code
    path = TABLES / f"{wanted}.toml" if wanted in built_in_tables() else Path(name)
    if not path.is_file():
        if not name:
            return {}
        known = ", ".join(built_in_tables())
        raise UserError(f"{name}: no such look-alike table; give a TOML file or one of {known}")
    example = 'write a line such as "c" = "eo" for each letter'
    try:
        table = read_toml(path)
    except UserError as error:
        raise UserError(f"{error}; {example}") from None
    found = {}
    for letter, value in table.items():
        parts = value if isinstance(value, list) else [value]
        if not regex.fullmatch(r"\p{L}", letter) or not all(isinstance(p, str) for p in parts):
            raise UserError(f"{path}: {letter!r} is not one letter with its look-alikes; {example}")
        others = dict.fromkeys(regex.findall(r"\p{L}", "".join(parts)))
        found[letter] = "".join(other for other in others if other != letter)
    return {letter: others for letter, others in found.items() if others}
