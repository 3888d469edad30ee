"""Extending a hypothesis by one phrase: every feature that the decoder computes."""

from targman.smt.automaton import advance
from targman.smt.extract import MONOTONE, OTHER, SWAP
from targman.smt.features import (
    DISTORTION,
    LN_10,
    PHRASE_PENALTY,
    TABLE,
    UNKNOWN_WORD,
    UNKNOWN_WORD_COST,
    WORD_PENALTY,
)
from targman.smt.history import remember
from targman.smt.kernels import Array, Record, inner
from targman.smt.model import Search, Tables
from targman.smt.ngrams import END
from targman.smt.operations import Tape, resume, walk_copy, walk_phrase
from targman.smt.options import score_in_context, target_words
from targman.smt.ranking import phrase_of, score_operations, score_words
from targman.smt.workspace import Sentence, Workspace


@inner
def distortion(search: Search, node: Record, start: int, end: int) -> int:
    """The distance that translating `start..end` next is charged for."""
    if not search.early_distortion:
        return int(abs(node.end - start))
    if start == node.first_gap:
        return 0
    if end < node.end:
        return 2 * (end - start)
    return int(2 * (end - max(node.first_gap, node.end)))


@inner
def orientation(node: Record, start: int, end: int) -> int:
    """How `start..end` lies to the hypothesis' last phrase."""
    return MONOTONE if start == node.end else SWAP if end == node.start else OTHER


@inner
def _add(tables: Tables, features: Array, feature: int, value: float) -> float:
    """Record a feature's value, and return its weighted share of the score."""
    features[feature] += value
    return float(tables.weights[feature] * value)


@inner
def _score_phrase(tables: Tables, sentence: Sentence, entry: int, features: Array) -> float:
    score = _add(tables, features, PHRASE_PENALTY, 1.0)
    if entry >= 0:
        for column in range(tables.table.scores.shape[1]):
            score += _add(
                tables, features, TABLE + column, tables.table.scores[entry, column] + 0.0
            )
    elif not sentence.extras[~entry].forced:
        score += _add(tables, features, UNKNOWN_WORD, UNKNOWN_WORD_COST)
    return score


@inner
def _score_reordering(tables: Tables, old: Record, option: Record, features: Array) -> float:
    turn, logs = orientation(old, option.start + 0, option.end + 0), tables.table.orientations
    at = tables.layout.reordering + turn
    score = _add(tables, features, at, logs[option.before, turn] + 0.0)
    return score + _add(tables, features, at + 3, logs[old.after, turn] + 0.0)


@inner
def _rewind(tape: Tape, old: Record, end: int) -> None:
    """Set the tape to a hypothesis' coverage, as far as a phrase that ends at `end` can look."""
    edge, bits = old.first_gap + 0, old.coverage
    tape.covered[old.cursor] = True
    while bits:
        tape.covered[edge] = bits & 1
        edge, bits = edge + 1, bits >> 1
    for position in range(edge, max(edge, end) + 1):
        tape.covered[position] = False
    resume(tape, old.cursor + 0, edge, old.first_gap + 0, old.gaps + 0)


@inner
def _score_walk(
    tables: Tables, tape: Tape, old: Record, option: Record, state: int, features: Array
) -> tuple[float, int]:
    _rewind(tape, old, option.end + 0)
    if option.entry < 0:
        walk_copy(tape, option.start + 0, option.end + 0)
    else:
        walk_phrase(tape, tables.cepts, phrase_of(tables.table.entries[option.entry], option.start))
    probability, state = score_operations(tables, state, tape)
    at, walk = tables.layout.osm, tape.walk[0]
    score = _add(tables, features, at, probability)
    score += _add(tables, features, at + 1, float(walk.gap_width))
    score += _add(tables, features, at + 2, float(walk.gaps_inserted))
    score += _add(tables, features, at + 3, float(walk.gaps_open))
    return score + _add(tables, features, at + 4, float(walk.insertions)), state


@inner
def _cover(old: Record, option: Record, new: Record) -> None:
    coverage = old.coverage | ((1 << option.end - option.start) - 1) << option.start - old.first_gap
    first_gap = old.first_gap + 0
    while coverage & 1:
        coverage, first_gap = coverage >> 1, first_gap + 1
    new.coverage, new.first_gap = coverage, first_gap
    new.start, new.end, new.after = option.start, option.end, option.after


@inner
def extend(
    tables: Tables,
    search: Search,
    sentence: Sentence,
    space: Workspace,
    step: tuple[int, int, int],
    features: Array,
) -> None:
    """Make a node from a node and an option: `step` is (old node, option, new node).

    The feature values of the step are added to `features`.
    """
    layout, nodes, states = tables.layout, space.lattice.nodes, space.lattice.states
    previous, choice, node = step
    old, option, new = nodes[previous], space.options.options[choice], nodes[node]
    new.previous, new.option, new.rival = previous, choice, -1
    _cover(old, option, new)
    words = target_words(tables, sentence, option.entry + 0)
    score = old.score + _score_phrase(tables, sentence, option.entry + 0, features)
    score += _add(tables, features, WORD_PENALTY, -float(len(words)))
    jump = distortion(search, old, option.start + 0, option.end + 0)
    score += _add(tables, features, DISTORTION, -float(jump))
    if layout.reordering < layout.osm:
        score += _score_reordering(tables, old, option, features)
    models = len(tables.symbols)
    for model in range(models):
        probability, state = score_words(tables, model, states[previous, model] + 0, words)
        if new.first_gap == len(sentence.words):
            probability += LN_10 * advance(tables.automaton, state, END)[0]
        score += _add(tables, features, layout.language_models + model, probability)
        states[node, model] = state
    if layout.osm < layout.language_models:
        share, state = _score_walk(
            tables, space.tape, old, option, states[previous, models] + 0, features
        )
        score += share
        states[node, models] = state
        new.cursor, new.gaps = space.tape.walk[0].cursor, space.tape.walk[0].gaps
    if layout.hints < layout.size:
        place = option.entry + 0, option.start + 0, option.end + 0
        score += score_in_context(tables, sentence, place, old.history, features)
        new.history = old.history
        for word in words:
            new.history = remember(new.history, word + 0)
    new.score = score
