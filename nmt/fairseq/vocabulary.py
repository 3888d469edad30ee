"""Vocabularies in fairseq's order, and its dictionary files."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from targman.engine import Pairs
from targman.errors import UserError
from targman.files import read_lines, write_json, write_lines
from targman.nmt.codec import Layout, vocabulary_file
from targman.nmt.fairseq.architecture import Architecture
from targman.nmt.settings import Settings

# fairseq's first four ids. No prepared token holds a space, so no text is taken for one of these.
RESERVED = ("<start of line>", "<padding token>", "<end of line>", "<unknown token>")
_RESERVED_SYMBOLS = ("<s>", "<pad>", "</s>", "<unk>")


def symbols(tokens: Sequence[str]) -> list[str]:
    """A vocabulary as fairseq can read it: no symbol holds a space or spells a reserved one."""
    spelt = (re.sub(r"[%\s]", lambda found: quote(found[0]), token) for token in tokens[4:])
    return [*_RESERVED_SYMBOLS, *(quote(s) if s in _RESERVED_SYMBOLS else s for s in spelt)]


def write_dictionary(path: Path, tokens: Sequence[str]) -> None:
    """Write the dictionary file in which each token has its index in `tokens` as its id."""
    write_lines(path, (f"{symbol} 1" for symbol in symbols(tokens)[len(RESERVED) :]))


def read_dictionary(path: Path) -> list[str]:
    """The tokens of a checkpoint's dictionary file, by id."""
    tokens, lines = list(RESERVED), read_lines(path)
    while lines and not lines[-1].strip():
        lines.pop()
    for number, line in enumerate(lines, 1):
        if not (found := re.fullmatch(r"(.+) -?\d+(?: #fairseq:overwrite)?\s*", line)):
            raise UserError(f"{path}, line {number}: expected a symbol, a space and its count")
        tokens.append(found[1])
    # Of two equal symbols fairseq uses the later, but both keep their rows.
    last = {token: index for index, token in enumerate(tokens)}
    return [token if last[token] == n else spare_row(n) for n, token in enumerate(tokens)]


def spare_row(index: int) -> str:
    """A name for an embedding row that no text reaches."""
    return f"<spare row {index}>"


def version_tags(versions: Iterable[str]) -> dict[str, str]:
    """The source token that asks for each version."""
    return {version: f"<version {version}>" for version in versions}


def new_layout(
    splitter: Literal["words", "sentencepiece"],
    architecture: Architecture,
    special: Iterable[str],
    tags: dict[str, str],
) -> Layout:
    """How fairseq frames a line: both sides close with the end token, which opens the decoder."""
    _, padding, end, unknown = RESERVED
    positions = min(architecture.max_source_positions, architecture.max_target_positions) - 2
    return Layout(
        splitter,
        start=end,
        end=end,
        unknown=unknown,
        padding=padding,
        special=(*RESERVED, *special, *tags.values()),
        source_suffix=(end,),
        tags=tags,
        window=positions // 2,
        max_positions=positions,
    )


def prepare(pairs: Pairs, versions: Sequence[str], settings: Settings, start: Path) -> None:
    """Write the files of a model to train from scratch: its tokens are the recipe's own."""
    shape, tags = settings.shape, version_tags(versions)
    if not settings.updates:
        raise UserError("updates = 0 needs a pre-trained model: set base in the recipe")
    if shape.width % shape.heads:
        raise UserError(f"shape.width ({shape.width}) must be a multiple of shape.heads")
    architecture = Architecture.of_shape(shape)
    architecture.save(start)
    write_json(vocabulary_file(start, "source"), [*RESERVED, *tags.values(), *_used(pairs.sources)])
    write_json(vocabulary_file(start, "target"), [*RESERVED, *_used(pairs.targets)])
    new_layout("words", architecture, (), tags).save(start)


def _used(lines: Iterable[str]) -> list[str]:
    counts = Counter(token for line in lines for token in line.split())
    return [token for token, _ in counts.most_common()]
