"""The order of the features in a weight vector, and Moses' default weights."""

from typing import NamedTuple

import numpy as np

from targman.smt.kernels import Array

UNKNOWN_WORD, WORD_PENALTY, PHRASE_PENALTY, DISTORTION, TABLE = 0, 1, 2, 3, 4
UNKNOWN_WORD_COST = -100.0
HINT_ORDER = 4
LN_10 = float(np.log(10))


class Layout(NamedTuple):
    """Where each group of features starts. The table's start at TABLE; a group may be empty."""

    reordering: int
    osm: int
    language_models: int
    hints: int
    joint: int
    size: int


def layout_for(
    table: int, reordering: bool, osm: bool, models: int, hint_kinds: int = 0, joint: bool = False
) -> Layout:
    """The layout of a model with `table` phrase scores and `models` language models."""
    sizes = [TABLE + table, 6 * reordering, 5 * osm, models, HINT_ORDER * hint_kinds, joint]
    return Layout(*np.cumsum(sizes).tolist())


def feature_groups(layout: Layout) -> dict[str, slice]:
    """Each group of features by the name that Moses gives it."""
    groups = {
        "UnknownWordPenalty0": slice(UNKNOWN_WORD, UNKNOWN_WORD + 1),
        "WordPenalty0": slice(WORD_PENALTY, WORD_PENALTY + 1),
        "PhrasePenalty0": slice(PHRASE_PENALTY, PHRASE_PENALTY + 1),
        "Distortion0": slice(DISTORTION, DISTORTION + 1),
        "TranslationModel0": slice(TABLE, layout.reordering),
        "LexicalReordering0": slice(layout.reordering, layout.osm),
        "OpSequenceModel0": slice(layout.osm, layout.language_models),
    }
    for number, at in enumerate(range(layout.language_models, layout.hints)):
        groups[f"LM{number}"] = slice(at, at + 1)
    groups["Hints0"] = slice(layout.hints, layout.joint)
    groups["Joint0"] = slice(layout.joint, layout.size)
    return {name: group for name, group in groups.items() if group.stop > group.start}


def default_weights(layout: Layout) -> Array:
    """The weights that train-model.perl writes. Features that Moses lacks start small."""
    weights = np.zeros(layout.size)
    weights[: TABLE + 4] = 1, -1, 0.2, 0.3, 0.2, 0.2, 0.2, 0.2
    weights[layout.reordering : layout.osm] = 0.3
    if layout.language_models > layout.osm:
        weights[layout.osm : layout.language_models] = 0.08, -0.02, 0.02, -0.001, 0.03
    weights[layout.language_models : layout.hints] = 0.05
    weights[layout.language_models] = 0.5
    weights[layout.hints : layout.joint] = 0.15
    weights[layout.joint :] = 0.3
    # Each further model makes every word cost more.
    weights[WORD_PENALTY] -= 0.1 * (layout.hints - layout.language_models - 1)
    weights[WORD_PENALTY] -= 0.7 * (layout.size - layout.joint)
    return weights
