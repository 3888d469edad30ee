"""TreeTagger SGML: a tag or a token on each line. Spans overlap, so it is not XML."""

import html
import re
from collections import defaultdict
from pathlib import Path

from targman.corpus.readers.scriptorium import LAYERS, Segment, Span, cut_segments, document_place
from targman.files import read_text

_LINE = re.compile(
    rf"^[ \t]*+(?:<(/?)(meta|{'|'.join(LAYERS)})(?=[\s>])(.*)|([^<\n].*))", re.MULTILINE
)
# A value may hold bare quotation marks, so it ends only before another attribute or the tag's end.
_ATTRIBUTE = re.compile(r' ([\w:]++)="(.*?)(?:"(?= +[\w:]+="|\s*/?>\s*$)|$)')


def read_treetagger(path: Path) -> list[Segment]:
    """The segments of a `.tt` file."""
    return parse_treetagger(read_text(path), path.stem)


def parse_treetagger(text: str, name: str) -> list[Segment]:
    """The segments of one document. Without a `norm` layer, its tokens are the words."""
    layers: dict[str, list[Span]] = defaultdict(list)
    opened: dict[str, tuple[int, dict[str, str]]] = {}
    meta: dict[str, str] = {}
    tokens: list[str] = []

    def close(tag: str) -> None:
        start, values = opened.pop(tag, (0, {}))
        for layer, value in values.items():
            layers[layer].append(Span(start, len(tokens), value))

    for match in _LINE.finditer(text):
        closing, tag, rest, token = match.groups()
        if token:
            tokens.append(token)
            continue
        close(tag)
        if closing:
            continue
        attributes = _ATTRIBUTE.findall(rest)
        if tag == "meta":
            meta.update((key, html.unescape(value)) for key, value in attributes)
        else:
            values = {LAYERS[key]: html.unescape(text) for key, text in attributes if key in LAYERS}
            opened[tag] = len(tokens), values
    for tag in list(opened):
        close(tag)
    if not layers["word"]:
        forms = (html.unescape(token.partition("\t")[0].strip()) for token in tokens)
        layers["word"] = [Span(index, index + 1, form) for index, form in enumerate(forms)]
    return cut_segments(document_place(name, meta), layers)
