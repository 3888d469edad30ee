"""TER's search for the fewest edits and block moves, compiled.

The search is greedy, so its limits and the order in which it breaks ties are part of the metric.
They are Tercom's, as sacreBLEU has them.
"""

import math
from typing import NamedTuple

import numpy as np

from targman.compiled import kernel
from targman.eval.ngrams import Integers, Tokens

_MAX_BLOCK = 10  # words moved at once
_MAX_DISTANCE = 50  # between a block's places in the two lines
_MAX_TRIALS = 1_000  # moves tried for one pair of lines
_BAND = 25  # cells on each side of the diagonal
_FAR = 1 << 30


class _Alignment(NamedTuple):
    after: Integers  # [j]: hypothesis words consumed along with the first j reference words
    wrong_given: Integers  # 1 for each hypothesis word that is not matched
    wrong_wanted: Integers


class _Move(NamedTuple):
    """The greater move is the better one."""

    gain: int
    length: int
    minus_start: int
    minus_target: int


@kernel
def count_edits(hypotheses: Tokens, references: Tokens) -> Integers:
    """The edits between each pair of lines."""
    edits = np.zeros_like(hypotheses.lengths)
    given = wanted = 0
    for line in range(len(edits)):
        words = hypotheses.ids[given : given + hypotheses.lengths[line]]
        reference = references.ids[wanted : wanted + references.lengths[line]]
        edits[line] = _line_edits(words, reference)
        given += len(words)
        wanted += len(reference)
    return edits


@kernel
def _line_edits(words: Integers, reference: Integers) -> int:
    if len(words) == 0 or len(reference) == 0:
        return len(words) + len(reference)
    table = np.full((len(words) + 1, len(reference) + 1), _FAR)
    for column in range(len(reference) + 1):
        table[0, column] = column
    moves = trials = 0
    while True:
        distance = _fill(table, words, reference, np.int64(0))
        move, tried = _best_move(table, words, reference, _MAX_TRIALS - trials)
        trials += tried
        if move.gain <= 0 or trials >= _MAX_TRIALS:
            return moves + distance
        words = _moved(words, -move.minus_start, move.length, -move.minus_target)
        moves += 1


@kernel
def _fill(table: Integers, words: Integers, reference: Integers, done: int | np.int64) -> int:
    """The edit distance within a band. The rows up to `done` are already right."""
    slope = len(reference) / len(words)
    band = math.ceil(slope / 2 + _BAND) if slope / 2 > _BAND else _BAND
    for row in range(done + 1, len(words) + 1):
        middle = math.floor(row * slope)
        end = len(reference) + 1 if row == len(words) else min(len(reference) + 1, middle + band)
        for column in range(max(0, middle - band), end):
            cost = table[row - 1, column] + 1
            if column:
                differ = words[row - 1] != reference[column - 1]
                cost = min(cost, table[row - 1, column - 1] + differ, table[row, column - 1] + 1)
            table[row, column] = cost
    return int(table[-1, -1])


@kernel
def _align(table: Integers, words: Integers, reference: Integers) -> _Alignment:
    """Walk back, preferring a pair of words, then a spare hypothesis word, then a missing one."""
    row, column = len(words), len(reference)
    path = _Alignment(np.zeros_like(table[0]), np.ones_like(words), np.ones_like(reference))
    while column:
        differ = row > 0 and words[row - 1] != reference[column - 1]
        path.after[column] = row
        if row and table[row, column] == table[row - 1, column - 1] + differ:
            row, column = row - 1, column - 1
            path.wrong_given[row] = path.wrong_wanted[column] = differ
        elif row and table[row, column] == table[row - 1, column] + 1:
            row -= 1
        else:
            column -= 1
    return path


@kernel
def _best_move(
    table: Integers, words: Integers, reference: Integers, allowance: int
) -> tuple[_Move, int]:
    """The best move of a block that stands wrongly in both lines, and how many were tried."""
    path, scratch = _align(table, words, reference), table.copy()
    best, tried = _Move(0, 0, 0, 0), 0
    for start in range(len(words)):
        for place in range(
            max(0, start - _MAX_DISTANCE), min(len(reference), start + _MAX_DISTANCE + 1)
        ):
            wrong_given = wrong_wanted = 0
            for last in range(min(_MAX_BLOCK, len(words) - start, len(reference) - place)):
                if words[start + last] != reference[place + last]:
                    break
                wrong_given += path.wrong_given[start + last]
                wrong_wanted += path.wrong_wanted[place + last]
                in_place = start < path.after[place + 1] <= start + last + 1
                if in_place or not wrong_given or not wrong_wanted:
                    continue
                for edge in range(place, place + last + 2):
                    target = path.after[edge]
                    if edge > place and target == path.after[edge - 1]:
                        continue
                    moved = _moved(words, start, last + 1, target)
                    gain = _gain(table, scratch, moved, reference, min(start, target))
                    move = _Move(gain, last + 1, -start, -target)
                    best = move if move > best else best
                    tried += 1
                if tried >= allowance:
                    return best, tried
    return best, tried


@kernel
def _gain(
    table: Integers, scratch: Integers, words: Integers, reference: Integers, unchanged: int
) -> int:
    """The edits saved by `words`, which start with `unchanged` of the words in `table`."""
    for column in range(len(reference) + 1):
        scratch[unchanged, column] = table[unchanged, column]
    return int(table[-1, -1]) - _fill(scratch, words, reference, unchanged)


@kernel
def _moved(words: Integers, start: int, length: int, target: int) -> Integers:
    """The words with one block set before `target`, or at it if that lies within the block."""
    place = target - length if target > start + length else min(target, len(words) - length)
    result = np.empty_like(words)
    for index in range(len(words)):
        if place <= index < place + length:
            result[index] = words[start + index - place]
        else:
            rest = index if index < place else index - length
            result[index] = words[rest if rest < start else rest + length]
    return result
