"""From the order in which a line is seen to the order in which it is read."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

_OPENING, _CLOSING = "([{«‹⟨⟦<", ")]}»›⟩⟧>"
_MIRROR = str.maketrans(_OPENING + _CLOSING, _CLOSING + _OPENING)
_BRACKETS = frozenset(_OPENING + _CLOSING)
_CLASSES = {"L": "L", "R": "R", "AL": "R", "EN": "9", "AN": "9", "CS": ":", "ES": "-", "ET": "%"}

# What runs against the line's direction, as patterns over `direction` codes from left to right.
_IN_RIGHT_TO_LEFT = re.compile(r"L(?:[^R]*[L9])?|%*9+(?:[:-]9+)*%*")
_IN_CURSIVE = re.compile(r"L(?:[^R]*[L9])?|9+(?::9+)*")  # after bidi class AL, - and % part numbers
_IN_LEFT_TO_RIGHT = re.compile(r"R(?:[^L]*R)?")


@lru_cache(maxsize=8192)
def direction(cluster: str) -> str:
    """One character: L or R for a letter, 9 for a digit, one of `:-%` for what may join digits."""
    codes = [_CLASSES.get(unicodedata.bidirectional(char), " ") for char in cluster]
    strong = [code for code in codes if code in "LR"] or [code for code in codes if code == "9"]
    return (strong or codes or [" "])[0].replace(":", " " if cluster.isspace() else ":")


def reading_order(clusters: Sequence[str], right_to_left: bool) -> list[int]:
    """The positions of `clusters`, which are given from left to right, in reading order."""
    codes = "".join(map(direction, clusters))
    order = list(range(len(codes)))
    if "R" not in codes and (not right_to_left or "L" in codes):
        return order
    right_to_left &= codes.count("L") <= 3 * codes.count("R") or codes.count("L") < 20
    if not right_to_left and "L" in codes:
        for run in _IN_LEFT_TO_RIGHT.finditer(codes):
            inner = reading_order(clusters[run.start() : run.end()], True)
            order[run.start() : run.end()] = [run.start() + at for at in inner]
        return order
    cursive = "R" in codes and unicodedata.bidirectional(clusters[codes.index("R")][0]) == "AL"
    for run in (_IN_CURSIVE if cursive else _IN_RIGHT_TO_LEFT).finditer(codes):
        order[run.start() : run.end()] = reversed(order[run.start() : run.end()])
    return order[::-1]


class Brackets:
    """Turns brackets round in files that give a mirrored bracket's shape and not its meaning.

    An opening bracket has a space before it and none after it, so the text shows which is given.
    """

    def __init__(self) -> None:
        self._evidence = 0

    def mend(self, clusters: list[str], order: list[int]) -> None:
        """Correct, in place, the brackets that `order` reads from the right."""
        if _BRACKETS.isdisjoint(clusters):
            return
        text = [" ", *(clusters[at] for at in order), " "]
        mirrored = []
        for step, at in enumerate(order):
            near = order[max(step - 1, 0) : step + 2]
            if clusters[at] in _BRACKETS and near != sorted(near):
                mirrored.append(at)
                opens = text[step + 2][:1].isalnum() - text[step][:1].isalnum()
                self._evidence += opens if clusters[at] in _CLOSING else -opens
        if self._evidence > 0:
            for at in mirrored:
                clusters[at] = clusters[at].translate(_MIRROR)
