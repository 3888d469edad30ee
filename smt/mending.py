"""Beam search for the text that most likely lies behind a damaged line (a noisy channel).

A line is a row of places. The search writes one symbol for each place, so the two stay aligned.
"""

from typing import NamedTuple

import numpy as np

from targman.smt.automaton import Automaton, advance
from targman.smt.bitext import Ragged
from targman.smt.kernels import Array, inner, kernel
from targman.smt.ngrams import END

NOTHING, GAP = -1, -2  # written at a place in a lacuna: no more letters, or no guess at all

READING = np.dtype([("symbol", "i4"), ("score", "f4")])
# `before` is the symbol written one place earlier by a swap, which comes from two places back.
PATH = np.dtype(
    [("score", "f8"), ("state", "i4"), ("parent", "i4"), ("symbol", "i4"), ("before", "i4")]
)


class Channel(NamedTuple):
    """How text comes to be seen as it is. Scores are base-10 logarithms."""

    readings: Array  # READING (symbol seen, choice), likeliest first
    counts: Array  # of the choices for each symbol seen
    first_lacuna: int  # symbols seen from this one on are places in a lacuna
    swap: float


class Beams(NamedTuple):
    """The best paths to each place, with at most one for each state of the character model."""

    paths: Array  # PATH (places + 1, width)
    sizes: Array
    floors: Array  # the score under which a path is not worth keeping
    window: float  # how far below the best path that floor lies


@inner
def _offer(
    beams: Beams, place: int, score: float, state: int, parent: int, symbol: int, before: int
) -> None:
    if score <= beams.floors[place]:
        return
    paths, size = beams.paths, beams.sizes[place] + 0
    slot, worst = size, 0
    for other in range(size):
        if paths[place, other].state == state:
            slot = other
            break
        if paths[place, other].score < paths[place, worst].score:
            worst = other
    if slot == paths.shape[1]:
        slot = worst
        beams.floors[place] = max(beams.floors[place], paths[place, worst].score)
    if slot == size:
        beams.sizes[place] += 1
    elif paths[place, slot].score >= score:
        return
    path = paths[place, slot]
    path.score, path.state, path.parent = score, state, parent
    path.symbol, path.before = symbol, before
    beams.floors[place] = max(beams.floors[place], score - beams.window)


@inner
def _read(
    model: Automaton, channel: Channel, beams: Beams, place: int, seen: int, first: int, last: int
) -> None:
    """Extend the paths to `place` by the choices `first..last` for the symbol seen there."""
    for parent in range(beams.sizes[place]):
        path = beams.paths[place, parent]
        if path.score <= beams.floors[place]:
            continue
        for choice in range(first, last):
            reading = channel.readings[seen, choice]
            score, state = path.score + reading.score, path.state + 0
            if score <= beams.floors[place + 1]:
                break
            if reading.symbol == GAP:
                state = 0  # the empty context
            elif reading.symbol != NOTHING:
                if seen > channel.first_lacuna and path.symbol < 0 and place > 0:
                    continue  # the lacuna has ended
                gain, state = advance(model, state, reading.symbol + 0)
                score += gain
            _offer(beams, place + 1, score, state, parent, reading.symbol + 0, NOTHING)


@inner
def _read_swapped(
    model: Automaton, channel: Channel, beams: Beams, place: int, left: int, right: int
) -> None:
    """Extend the paths to `place` by the two symbols seen from there, in the other order."""
    for parent in range(beams.sizes[place]):
        path = beams.paths[place, parent]
        for first in range(channel.counts[right]):
            one = channel.readings[right, first]
            score = path.score + channel.swap + one.score
            if score <= beams.floors[place + 2]:
                break
            gain, middle = advance(model, path.state + 0, one.symbol + 0)
            for second in range(channel.counts[left]):
                two = channel.readings[left, second]
                total = score + gain + two.score
                if total <= beams.floors[place + 2]:
                    break
                more, state = advance(model, middle, two.symbol + 0)
                _offer(
                    beams, place + 2, total + more, state, parent, two.symbol + 0, one.symbol + 0
                )


@inner
def _trace(model: Automaton, beams: Beams, start: int, length: int, written: Array) -> float:
    """Write out the best whole path, and return its score."""
    best, slot = -1e30, 0
    for other in range(beams.sizes[length]):
        path = beams.paths[length, other]
        score = path.score + advance(model, path.state + 0, END)[0]
        if score > best:
            best, slot = score, other
    place = length
    while place > 0:
        path = beams.paths[place, slot]
        place, slot = place - 1, path.parent + 0
        written[start + place] = path.symbol
        if path.before != NOTHING:
            place -= 1
            written[start + place] = path.before
    return best


@kernel
def mend(
    model: Automaton,
    opening: int,
    channel: Channel,
    beams: Beams,
    lines: Ragged,
    written: Array,
    scores: Array,
) -> None:
    """For each line, fill its part of `written` and its score. `opening` is the first state."""
    for line in range(len(scores)):
        start = lines.starts[line] + 0
        length = lines.starts[line + 1] - start
        for place in range(length + 1):
            beams.sizes[place], beams.floors[place] = 0, -1e30
        _offer(beams, 0, 0.0, opening, 0, NOTHING, NOTHING)
        for place in range(length):
            seen = lines.values[start + place] + 0
            # The likeliest choice goes first, so that the floor is high for all the others.
            for first, last in ((0, 1), (1, channel.counts[seen] + 0)):
                _read(model, channel, beams, place, seen, first, last)
            left = lines.values[start + place - 1] + 0 if place else seen
            if left != seen and max(left, seen) < channel.first_lacuna:
                _read_swapped(model, channel, beams, place - 1, left, seen)
        scores[line] = _trace(model, beams, start, length, written)
