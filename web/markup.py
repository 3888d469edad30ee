"""Translating HTML in place: the text changes and every tag stays as it was written.

The text of a block is translated whole, and the inline tags in it follow their words.
"""

import html
import re
from collections.abc import Iterator, Mapping
from functools import partial

from targman.errors import UserError
from targman.experiment.translation import Sentence
from targman.experiment.usfm import MAX_INSERTS, Parts, Stretch, woven

# Whatever is left open runs to the end, as in a browser, so matching takes linear time.
_TAG = re.compile(
    r"<(?:!--.*?(?:-->|\Z)|[!?][^>]*+>?"
    r"""|(/?)([a-z][^\s/>]*+)(?:[^>=]++|=\s*+"[^"]*+"|=\s*+'[^']*+'|=)*+>?)""",
    re.IGNORECASE | re.DOTALL,
)
_DO_NOT_TRANSLATE = re.compile(
    r"""\stranslate\s*+=\s*+["']?no\b|["'\s=]notranslate\b""", re.IGNORECASE
)
_RAW = {"script", "style", "textarea"}  # their content is not markup
_KEPT = {*_RAW, "code", "kbd", "math", "pre", "samp", "svg", "var"}
_EMPTY = {"", "br", "hr", "img", "input", "link", "meta", "wbr"}  # "" is a comment
_INLINE = {
    *("", "a", "abbr", "b", "bdi", "bdo", "cite", "code", "del", "dfn", "em", "font", "i", "img"),
    *("ins", "kbd", "mark", "q", "s", "samp", "small", "span", "strong", "sub", "sup", "time"),
    *("u", "var", "wbr"),
}

_escaped = partial(html.escape, quote=False)


class _Block(Stretch):
    """The text between two block tags."""

    @property
    def text(self) -> str:
        return " ".join("".join(self.texts).split())


class Markup:
    """An HTML document or fragment, cut into tags and `lines` to translate."""

    def __init__(self, source: str) -> None:
        self._parts = list(_parse(source))
        blocks = [part for part in self._parts if isinstance(part, _Block)]
        if any(len(block.inserts) > MAX_INSERTS for block in blocks):
            raise UserError(f"over {MAX_INSERTS} inline tags in one paragraph; split it")
        self.lines = [block.text for block in blocks]

    def render(self, translations: Mapping[str, Sentence]) -> str:
        """The document with the translation of each line in its place."""
        written = []
        for part in self._parts:
            if isinstance(part, str):
                written.append(part)
                continue
            sentence, original = translations[part.text], "".join(part.texts)
            lead = original[: len(original) - len(original.lstrip())] if part.text else ""
            written += [lead, *woven(part, sentence, _joined, _escaped), part.tail]
        return "".join(written)


def _joined(parts: Parts) -> str:
    return "".join(map(str, parts))


def _parse(source: str) -> Iterator[str | _Block]:
    block, position = _Block(), 0
    while tag := _TAG.search(source, position):
        block.add(html.unescape(source[position : tag.start()]))
        name, position = (tag[2] or "").lower(), tag.end()
        nesting = -1 if tag[1] else 0 if name in _EMPTY or tag[0].endswith("/>") else 1
        if nesting > 0 and (name in _KEPT or _DO_NOT_TRANSLATE.search(tag[0])):
            position, nesting = _end_of_element(source, name, position), 0
        if name in _INLINE and (nesting or block.letters):
            space = "" if nesting else block.tail  # a picture or code stays apart from its word
            block.insert([space + source[tag.start() : position]], nesting)
        else:
            yield from (block, source[tag.start() : position])
            block = _Block()
    block.add(html.unescape(source[position:]))
    yield block


def _end_of_element(source: str, name: str, start: int) -> int:
    if name in _RAW:
        closer = re.compile(rf"</{name}\b[^>]*+>?", re.IGNORECASE).search(source, start)
        return closer.end() if closer else len(source)
    depth = 1
    for tag in _TAG.finditer(source, start):
        if (tag[2] or "").lower() == name and not (depth := depth + (-1 if tag[1] else 1)):
            return tag.end()
    return len(source)
