"""A Moses model with text tables and ARPA files, as a model for the embedded decoder."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from targman.errors import UserError
from targman.moses.arpa import read_arpa
from targman.moses.escape import unescape
from targman.moses.ini import LM, OSM, REORDERING, TABLE, Ini, read_ini, whole_number
from targman.moses.tables import read_table
from targman.smt.assemble import assemble
from targman.smt.bitext import Vocabulary
from targman.smt.cepts import find_cepts
from targman.smt.features import Layout, feature_groups, layout_for
from targman.smt.kernels import Array
from targman.smt.model import Model, Search, save_model
from targman.smt.ranking import rank
from targman.smt.workspace import WINDOW

_GROUPS = {TABLE: "TranslationModel"}
_MAX_STACK = 10_000
_POPS_PER_STACK_PLACE = 25  # Moses scores every expansion, so a faithful run scores many


def feature_places(ini: Ini, layout: Layout) -> dict[str, slice]:
    """Where each of the ini's features lies in the embedded decoder's feature vector."""
    groups = feature_groups(layout)
    places = {}
    for feature in ini.features:
        number = ini.of_kind(feature.kind).index(feature)
        start = groups[f"{_GROUPS.get(feature.kind, feature.kind)}{number}"].start
        places[feature.name] = slice(start, start + len(feature.weights))
    return places


def _weights(ini: Ini, layout: Layout) -> Array:
    weights, places = np.zeros(layout.size), feature_places(ini, layout)
    for feature in ini.features:
        weights[places[feature.name]] = feature.weights
    return weights


def _search(ini: Ini, most_options: int) -> Search:
    written = ini.of_kind(TABLE)[0].options.get("table-limit", "20")
    table_limit = whole_number(written, f"{ini.path}: table-limit")
    stack, distortion = ini.number("stack", 200), ini.number("distortion-limit", -1)
    if not 0 < stack <= _MAX_STACK:
        raise UserError(f"{ini.path}: [stack] must be from 1 to {_MAX_STACK}")
    pops = stack * _POPS_PER_STACK_PLACE
    if ini.number("search-algorithm", 0) == 1:
        pops = min(max(ini.number("cube-pruning-pop-limit", 1000), 1), pops)
    return Search(
        stack,
        pops,
        distortion if 0 <= distortion <= WINDOW else WINDOW,
        table_limit if 0 < table_limit < most_options else most_options,
        ini.switch("early-distortion-cost"),
    )


def read_model(ini: Ini, spell: Callable[[str], str] = str) -> Model:
    """Load the files that an ini names. `spell` turns each of their words into ours."""
    sources, targets = Vocabulary(), Vocabulary()
    (phrases,) = ini.of_kind(TABLE)
    reordering = next(map(ini.file_of, ini.of_kind(REORDERING)), None)
    table, text = read_table(
        ini.file_of(phrases),
        len(phrases.weights),
        reordering,
        sources.__getitem__,
        targets.__getitem__,
    )
    ngrams = [read_arpa(ini.file_of(model), targets.__getitem__) for model in ini.of_kind(LM)]
    operations = None
    for feature in ini.of_kind(OSM):
        cepts, names = find_cepts(text, list(sources), list(targets), training=False)
        operations = read_arpa(ini.file_of(feature), names.__getitem__), cepts
    layout = layout_for(len(phrases.weights), bool(reordering), bool(operations), len(ngrams))
    weights = _weights(ini, layout)
    language_models = [(model, np.arange(len(targets))) for model in ngrams]
    tables = rank(assemble(layout, weights, table, text, language_models, operations), weights)
    search = _search(ini, int(np.diff(table.starts).max()))
    return Model(tables, [*map(spell, sources)], [*map(spell, targets)], search)


def import_model(ini: Path, folder: Path) -> None:
    """Convert a model trained on escaped text into a folder that `smt.engine.load` opens."""
    save_model(read_model(read_ini(ini), unescape), folder)
