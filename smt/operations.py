"""Operation sequences (Durrani et al. 2011) for a sentence in training or a phrase in decoding.

The open gaps are not stored: they are the starts of the uncovered runs left of the edge, apart
from the one that the cursor stands at.
"""

from typing import NamedTuple

import numpy as np

from targman.smt.bitext import Bitext, Ragged
from targman.smt.cepts import BACK, CONTINUE, FORWARD, GAP, MAX_JUMP, SELF, Cepts
from targman.smt.kernels import Array, Record, inner, kernel

WALK = np.dtype(
    [
        ("cursor", "i8"),
        ("edge", "i8"),  # one past the rightmost covered word
        ("first_gap", "i8"),
        ("gaps", "i8"),  # how many are open
        ("count", "i8"),  # operations written
        ("gap_width", "i8"),  # these four are features
        ("gaps_inserted", "i8"),
        ("gaps_open", "i8"),
        ("insertions", "i8"),
    ]
)
OPERATIONS_PER_WORD = 5


class Tape(NamedTuple):
    """Where a walk over the source words is kept."""

    walk: Array  # one WALK
    covered: Array  # bool for each source word, and one more that stays False
    operations: Array  # int32


class Phrase(NamedTuple):
    """An occurrence in the aligned text, laid over the sentence from position `start`."""

    start: int
    source_at: int
    source_length: int
    target_at: int
    target_length: int


def blank_tape(source_words: int, target_words: int) -> Tape:
    """A tape long enough for this many words."""
    operations = np.empty(OPERATIONS_PER_WORD * source_words + target_words, np.int32)
    return Tape(np.zeros(1, WALK), np.zeros(source_words + 2, bool), operations)


@inner
def resume(tape: Tape, cursor: int, edge: int, first_gap: int, gaps: int) -> None:
    """Start a new stretch of operations from this state. The caller sets `covered`."""
    walk = tape.walk[0]
    walk.cursor, walk.edge, walk.first_gap, walk.gaps = cursor, edge, first_gap, gaps
    walk.count = walk.gap_width = walk.gaps_inserted = walk.gaps_open = walk.insertions = 0


@inner
def _write(tape: Tape, walk: Record, operation: int) -> None:
    tape.operations[walk.count] = operation
    walk.count += 1


@inner
def _jump_back(tape: Tape, walk: Record, position: int) -> None:
    """Move to the start of the uncovered run that holds `position`."""
    gap, rank = position, 1
    while gap > walk.first_gap and not tape.covered[gap - 1]:
        gap -= 1
    for later in range(position + 1, walk.edge):
        rank += tape.covered[later - 1] and not tape.covered[later]
    _write(tape, walk, BACK + min(rank, MAX_JUMP) - 1)
    walk.cursor = gap
    walk.gaps -= 1


@inner
def _move(tape: Tape, walk: Record, position: int) -> None:
    """Bring the cursor to `position` with gaps and jumps."""
    inserted = walk.cursor < walk.edge and not tape.covered[walk.cursor]
    if inserted:
        _write(tape, walk, GAP)
        walk.gaps += 1
    if walk.cursor < min(position, walk.edge):
        _write(tape, walk, FORWARD)
        walk.cursor = walk.edge
    if position < walk.cursor:
        _jump_back(tape, walk, position)
    if walk.cursor < position:
        _write(tape, walk, GAP)
        walk.gaps += 1
        walk.cursor = position
        inserted = True
    walk.gaps_inserted += inserted


@inner
def _cover(tape: Tape, position: int, operation: int) -> None:
    """Go to a source word and cover it with `operation`."""
    walk = tape.walk[0]
    if position != walk.cursor:
        _move(tape, walk, position)
    _write(tape, walk, operation)
    if operation != CONTINUE:
        walk.gap_width += position - walk.first_gap
    tape.covered[position] = True
    while tape.covered[walk.first_gap]:
        walk.first_gap += 1
    walk.cursor = position + 1
    walk.edge = max(walk.edge, walk.cursor)
    walk.gaps_open += walk.gaps


@inner
def _cover_run(tape: Tape, cepts: Cepts, phrase: Phrase, word: int, operation: int) -> None:
    """Cover one word of the phrase, then insert the unaligned words after it."""
    while True:
        tape.walk[0].insertions += cepts.source_heads[phrase.source_at + word] < 0
        _cover(tape, phrase.start + word, operation)
        word += 1
        if word == phrase.source_length or cepts.source_heads[phrase.source_at + word] >= 0:
            return
        operation = cepts.source_operations[phrase.source_at + word]


@inner
def walk_phrase(tape: Tape, cepts: Cepts, phrase: Phrase) -> None:
    """Write the operations of an aligned phrase pair, in the order of its target words."""
    if cepts.source_heads[phrase.source_at] < 0:
        _cover_run(tape, cepts, phrase, 0, cepts.source_operations[phrase.source_at])
    for e in range(phrase.target_at, phrase.target_at + phrase.target_length):
        operation = cepts.target_operations[e] + 0
        if cepts.target_heads[e] < 0:
            _write(tape, tape.walk[0], operation)
        elif cepts.target_heads[e] == e:
            for word in range(phrase.source_length):
                if cepts.source_heads[phrase.source_at + word] == e:
                    _cover_run(tape, cepts, phrase, word, operation)
                    operation = CONTINUE


@inner
def walk_copy(tape: Tape, start: int, end: int) -> None:
    """Write the operations of words that the table does not translate."""
    for position in range(start, end):
        _cover(tape, position, SELF if position == start else CONTINUE)


@inner
def walk_alone(tape: Tape, cepts: Cepts, phrase: Phrase) -> int:
    """Write the operations of a pair that stands alone, from position 0. Returns their number."""
    tape.covered[: phrase.source_length + 1] = False
    resume(tape, 0, 0, 0, 0)
    walk_phrase(tape, cepts, phrase)
    return int(tape.walk[0].count)


@kernel
def _walk_sentences(bitext: Bitext, cepts: Cepts, tape: Tape, sequences: Ragged) -> None:
    sources, targets = bitext.source.starts, bitext.target.starts
    for sentence in range(len(sources) - 1):
        f, e = sources[sentence] + 0, targets[sentence] + 0
        phrase = Phrase(0, f, sources[sentence + 1] - f, e, targets[sentence + 1] - e)
        at, count = sequences.starts[sentence], walk_alone(tape, cepts, phrase)
        for step in range(count):
            sequences.values[at + step] = tape.operations[step]
        sequences.starts[sentence + 1] = at + count


def operation_sequences(bitext: Bitext, cepts: Cepts) -> Ragged:
    """The operations of each sentence pair."""
    source, target, _ = bitext
    tape = blank_tape(np.diff(source.starts).max(), np.diff(target.starts).max())
    room = np.empty(OPERATIONS_PER_WORD * len(source.values) + len(target.values), np.int32)
    starts = np.zeros_like(source.starts)
    _walk_sentences(bitext, cepts, tape, Ragged(room, starts))
    return Ragged(room[: starts[-1]].copy(), starts)
