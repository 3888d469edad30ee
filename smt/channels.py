"""The conditions that a line may be in, and how each changes the characters that are seen."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from targman.smt.mending import GAP, NOTHING, READING, Channel
from targman.smt.ngrams import RESERVED
from targman.text.noise import LookAlikes

# What may be seen besides the alphabet, numbered on from its end: the first place of a lacuna,
# each further place that it may have, and a gap too wide to guess at.
LACUNA_PLACE, FURTHER_PLACE, WIDE_GAP = range(3)

_GUESSED = 64  # only the commonest characters are proposed without a look-alike to go by
_LONGER, _LEFT_OPEN = 0.02, 0.002  # chances that a lacuna hides one more letter, or very many
_NEVER = -1e30


class Condition(NamedTuple):
    """The chance of each kind of damage for one character."""

    look_alike: float
    other_letter: float
    swap: float
    lacuna: float


SOUND = Condition(0, 0, 0, 0.002)
DAMAGED = Condition(0.1, 0.002, 0.02, 0.02)  # the paper's noise
OTHERWISE_DAMAGED = (
    Condition(0.01, 0.001, 0.002, 0.004),  # a slip or two
    Condition(0.02, 0.08, 0.02, 0.02),  # misread in ways that the table does not list
)


def channel_for(condition: Condition, alphabet: Sequence[str], table: LookAlikes) -> Channel:
    """`alphabet` holds the model's characters, commonest first."""
    first_lacuna = RESERVED + len(alphabet)
    guessed = range(RESERVED, min(first_lacuna, RESERVED + _GUESSED))
    letters = [symbol for symbol in guessed if alphabet[symbol - RESERVED].isalpha()]
    symbols = {character: symbol for symbol, character in enumerate(alphabet, RESERVED)}
    intact = (1 - condition.swap) * (1 - condition.lacuna)
    chances = [{symbol: intact} for symbol in range(first_lacuna)]  # [seen][true]
    for true in letters:
        chances[true][true] *= 1 - condition.other_letter
        for seen in set(letters) - {true}:
            chances[seen][true] = intact * condition.other_letter / (len(letters) - 1)
    for letter in sorted(table.keys() & symbols.keys()):
        true = symbols[letter]
        chances[true][true] *= 1 - condition.look_alike
        for seen in (symbols[other] for other in table[letter] if other in symbols):
            share = intact * condition.look_alike / len(table[letter])
            chances[seen][true] = chances[seen].get(true, 0) + share
    chances += [
        dict.fromkeys(guessed, condition.lacuna) | {GAP: condition.lacuna * _LEFT_OPEN},
        dict.fromkeys(guessed, _LONGER) | {NOTHING: 1.0},
        {GAP: 1.0},
    ]
    rows = [
        sorted(((s, math.log10(p)) for s, p in row.items() if p), key=lambda pair: -pair[1])
        for row in chances
    ]
    readings = np.zeros((len(rows), max(map(len, rows))), READING)
    for seen, row in enumerate(rows):
        readings[seen, : len(row)] = row
    swap = math.log10(condition.swap / intact) if condition.swap else _NEVER
    return Channel(readings, np.array([len(row) for row in rows], np.int32), first_lacuna, swap)
