"""Putting a table and n-gram models together as the decoder's `Tables`."""

from collections.abc import Sequence

import numpy as np

from targman.smt.automaton import compile_models
from targman.smt.bitext import Bitext
from targman.smt.cepts import Cepts, no_cepts
from targman.smt.features import Layout
from targman.smt.joint import Joint, no_joint
from targman.smt.kernels import Array
from targman.smt.model import Tables
from targman.smt.ngrams import RESERVED, UNKNOWN, Ngrams
from targman.smt.table import Table

# An n-gram model, and the word or class that it sees for each target word.
LanguageModel = tuple[list[Ngrams], Array]
OperationModel = tuple[list[Ngrams], Cepts]


def assemble(
    layout: Layout,
    weights: Array,
    table: Table,
    text: Bitext,
    language_models: Sequence[LanguageModel],
    operations: OperationModel | None,
    joint: Joint | None = None,
) -> Tables:
    """The tables of a model that is not ranked yet."""
    models = [ngrams for ngrams, _ in language_models] + ([operations[0]] if operations else [])
    symbols = [np.r_[seen + RESERVED, UNKNOWN] for _, seen in language_models]
    return Tables(
        layout,
        weights,
        table,
        text,
        operations[1] if operations else no_cepts(),
        *compile_models(models),
        np.array(symbols, np.int32, ndmin=2)[: len(symbols)],
        joint or no_joint(),
        int(table.entries["source_length"].max(initial=1)),
        int(table.entries["target_length"].max(initial=1)),
    )
