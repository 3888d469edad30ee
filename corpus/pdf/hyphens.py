"""Joining lines. The document's own spelling says whether a hyphen at a line's end belongs."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

import regex

from targman.text.profile import tidy

_SOFT = "\xad"
_HYPHENS = "-\u2010\u2011\u2e17"
_LETTERS = r"[\p{L}\p{M}]+"
_WORD = regex.compile(_LETTERS)
_LAST_WORD = regex.compile(rf"(?r){_LETTERS}$")
_COMPOUND = regex.compile(rf"(?<![\p{{L}}\p{{M}}])({_LETTERS}+)[{_HYPHENS}](?=({_LETTERS}))")
_DASH = regex.compile(r"[\p{Pd}/]")


class Joiner:
    """Joins a document's lines, having learnt its words and the spacing of its dashes."""

    def __init__(self, lines: list[str]) -> None:
        broken = [
            (line, following)
            for line, following in pairwise(lines)
            if line.endswith(tuple(_HYPHENS + _SOFT))
        ]
        self._text = "\n".join(lines)
        self._closed: dict[str, bool] = {}
        self._words: Counter[str] = Counter()
        self._compounds: Counter[tuple[str, str]] = Counter()
        if broken:
            self._words.update(match[0] for match in _WORD.finditer(self._text.lower()))
            self._compounds.update(_COMPOUND.findall(self._text.lower()))
        halves = [(line[-1], *pair) for line, after in broken if (pair := _halves(line, after))]
        self._words.subtract(half for _, *pair in halves for half in pair)
        self._firsts = Counter(first for first, _ in self._compounds)
        self._seconds = Counter(second for _, second in self._compounds)
        # Some typesetters break words with a sign of their own; some never break them.
        ends = Counter(line[-1] for line, _ in broken)
        self._own_signs = {s for s, n in ends.items() if s != "-" and n == self._text.count(s)}
        self._is_rare = len(broken) < 0.03 * len(lines)
        self._breaks = Counter(sign for sign, a, b in halves if self._words[a + b] > 0)
        self._kept = Counter(sign for sign, a, b in halves if self._compounds[a, b])

    def join(self, lines: Iterable[str]) -> str:
        """One tidy line."""
        parts: list[str] = []
        for line in filter(None, map(str.strip, lines)):
            if parts and self._is_break(parts[-1], line):
                parts[-1] = parts[-1][:-1]
            elif parts and self._needs_space(parts[-1], line):
                parts.append(" ")
            parts.append(line)
        return tidy("".join(parts))

    def _is_break(self, line: str, following: str) -> bool:
        """Whether a line ends in a hyphen that the typesetter added."""
        sign = line[-1]
        if sign not in _HYPHENS or not (halves := _halves(line, following)):
            return sign == _SOFT
        first, second = halves
        whole, compound = self._words[first + second], self._compounds[halves]
        if self._own_signs:
            return sign in self._own_signs
        if whole > 0 or compound:
            return whole > compound
        if following[0].isupper() and not line[-2].isupper():
            return False
        if self._breaks[sign] <= self._kept[sign] and (self._kept or self._breaks or self._is_rare):
            return False
        known = self._words[first] > 0, self._words[second] > 0
        if not self._breaks:
            return not (all(known) or self._firsts[first] or self._seconds[second])
        return not ((known[0] and self._seconds[second]) or (known[1] and self._firsts[first] > 1))

    def _needs_space(self, line: str, following: str) -> bool:
        """A line may break beside a dash that has no space there."""
        if _DASH.match(line[-1]) and line[-2:-1].strip():
            return not (line[-1] in _HYPHENS or self._is_closed(line[-1]))
        if _DASH.match(line[-1]):
            return not self._is_closed(line[-2:])
        dash = following[0]
        return dash in _HYPHENS or not (_DASH.match(dash) and self._is_closed(dash))

    def _is_closed(self, dash: str) -> bool:
        if dash not in self._closed:
            inside = self._text.count(dash) - self._text.count(f"{dash}\n")
            self._closed[dash] = 2 * self._text.count(
                f"{dash} "
            ) < inside or inside == 0 == dash.count(" ")
        return self._closed[dash]


def _halves(line: str, following: str) -> tuple[str, str] | None:
    first, second = _LAST_WORD.search(line[-100:-1]), _WORD.match(following)
    return (first[0].lower(), second[0].lower()) if first and second else None
