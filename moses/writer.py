"""An embedded model as a `moses.ini` with text tables and ARPA files."""

import gzip
from collections.abc import Iterator
from pathlib import Path

from targman.errors import UserError
from targman.files import atomic_path, write_lines
from targman.moses.arpa import arpa_lines
from targman.moses.escape import escape
from targman.moses.tables import table_lines
from targman.smt.automaton import decompile
from targman.smt.cepts import find_cepts
from targman.smt.features import feature_groups
from targman.smt.model import Model

_PHRASES, _REORDERING = "phrase-table.gz", "reordering-table.wbe-msd-bidirectional-fe.gz"
_LM, _OSM = "lm.arpa", "operations.arpa"


def export_model(model: Model, folder: Path) -> Path:
    """Write the model into a new folder, for escaped input, and return its `moses.ini`."""
    tables = model.tables
    if len(tables.symbols) != 1 or tables.layout.hints < tables.layout.size:
        raise UserError("this model has features that Moses lacks; export one of model1 to model6")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} already exists; name a new folder")
    if any(character.isspace() for character in str(folder.resolve())):
        raise UserError(f"{folder.resolve()}: Moses cannot read a path with spaces; name another")
    sources, targets = [*map(escape, model.source_words)], [*map(escape, model.target_words)]
    with atomic_path(folder) as scratch:
        language_model = decompile(tables.automaton, 0)
        write_lines(scratch / _LM, arpa_lines(language_model, targets))
        if tables.layout.osm < tables.layout.language_models:
            _, names = find_cepts(tables.text, sources, targets, training=False)
            write_lines(scratch / _OSM, arpa_lines(decompile(tables.automaton, 1), list(names)))
        with (
            gzip.open(scratch / _PHRASES, "wt", 1, "utf-8", newline="\n") as phrases,
            gzip.open(scratch / _REORDERING, "wt", 1, "utf-8", newline="\n") as reordering,
        ):
            for phrase, turns in table_lines(tables.table, tables.text, sources, targets):
                phrases.write(f"{phrase}\n")
                reordering.write(f"{turns}\n")
        write_lines(scratch / "moses.ini", _ini_lines(model, folder.resolve(), len(language_model)))
    return folder / "moses.ini"


def _ini_lines(model: Model, folder: Path, order: int) -> Iterator[str]:
    search, groups = model.search, feature_groups(model.tables.layout)
    factors = "input-factor=0 output-factor=0"
    declarations = {
        "TranslationModel0": "PhraseDictionaryMemory"
        f" num-features={model.tables.table.scores.shape[1]}"
        f" table-limit={search.table_limit} {factors} path={folder / _PHRASES}",
        "LexicalReordering0": "LexicalReordering num-features=6 type=wbe-msd-bidirectional-fe-allff"
        f" {factors} path={folder / _REORDERING}",
        "OpSequenceModel0": f"OpSequenceModel num-features=5 path={folder / _OSM}",
        "LM0": f"KENLM factor=0 order={max(order, 2)} path={folder / _LM}",
    }
    yield "[input-factors]\n0\n\n[mapping]\n0 T 0\n"
    yield f"[distortion-limit]\n{search.distortion_limit}\n\n[feature]"
    for name in groups:
        yield f"{declarations.get(name, name.removesuffix('0'))} name={name}"
    yield "\n[weight]"
    for name, group in groups.items():
        yield f"{name}= {' '.join(f'{weight:.9g}' for weight in model.tables.weights[group])}"
