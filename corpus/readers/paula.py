"""PAULA stand-off XML: a folder per document, whose features point at marks on tokens.

The 2016 layout has a mark file per layer, with ranges. The later one has a single mark file,
with lists of tokens. Following each feature file's `xml:base` reads both.
"""

import re
from functools import cache
from pathlib import Path
from xml.etree.ElementTree import Element

from targman.corpus.readers.scriptorium import LAYERS, Segment, Span, cut_segments, document_place
from targman.corpus.xmlfile import read_xml
from targman.errors import UserError

TOKEN_FILE = ".tok.xml"

_HREF = "{http://www.w3.org/1999/xlink}href"
_BASE = "{http://www.w3.org/XML/1998/namespace}base"
_ID = re.compile(r"#(?!xpointer)([\w.-]+)|id\('([^']+)'\)")
_FEATURE_FILE = re.compile(rf".*[._](?:{'|'.join(LAYERS)}|book|title)\.xml")


def read_paula(token_file: Path) -> list[Segment]:
    """The segments of the document whose token file this is."""
    folder = token_file.parent
    stem = token_file.name.removesuffix(TOKEN_FILE)
    name = folder.name if stem.endswith(f".{folder.name}") else stem  # without the corpus's name
    marks = read_xml(token_file).iter("mark")
    tokens = {mark.get("id", ""): (place, place + 1) for place, mark in enumerate(marks)}

    @cache
    def extents(base: str) -> dict[str, tuple[int, int]]:
        if base == token_file.name:
            return tokens
        path = folder / Path(base).name
        return {m.get("id", ""): _extent(m, tokens, path) for m in read_xml(path).iter("mark")}

    layers: dict[str, list[Span]] = {}
    meta: dict[str, str] = {}
    for path in sorted(folder.iterdir()):
        features = read_xml(path).find("featList") if _FEATURE_FILE.fullmatch(path.name) else None
        if features is None:
            continue
        kind, base = features.get("type", ""), features.get(_BASE, "")
        if base.endswith("anno.xml"):
            meta.update((kind, feature.get("value", "")) for feature in features)
        elif kind in LAYERS:
            layers[LAYERS[kind]] = [
                Span(*_extent(feature, extents(base), path), feature.get("value", ""))
                for feature in features
            ]
    if "word" not in layers:
        raise UserError(f"{folder}: this PAULA document has no norm layer; give its whole folder")
    return cut_segments(document_place(name, meta), layers)


def _extent(element: Element, known: dict[str, tuple[int, int]], path: Path) -> tuple[int, int]:
    """The first token that an element points at, and the one after the last."""
    targets = [plain or ranged for plain, ranged in _ID.findall(element.get(_HREF, ""))]
    if not targets or not all(target in known for target in targets):
        raise UserError(
            f"{path}: {element.get(_HREF, '')[:60]!r} points at nothing; download it again"
        )
    return min(known[target][0] for target in targets), max(known[target][1] for target in targets)
