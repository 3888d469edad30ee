"""The vocabularies of a model that is trained from scratch: the recipe's own tokens."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from targman.engine import Pairs
from targman.errors import UserError
from targman.files import write_json
from targman.nmt.codec import Layout, vocabulary_file
from targman.nmt.settings import Settings

# No prepared token holds a space, so no text is ever taken for one of these.
_UNKNOWN, _START, _END = "<unknown token>", "<start of line>", "<end of line>"
_ROW_MULTIPLE = 16  # matrix kernels are quickest on such sizes


def prepare(pairs: Pairs, versions: Sequence[str], settings: Settings, start: Path) -> None:
    """Write the layout and vocabularies for `pairs` into the folder `start`."""
    shape = settings.shape
    if shape.width % (2 * shape.heads):
        raise UserError(
            f"shape.width ({shape.width}) must be a multiple of twice shape.heads ({shape.heads})"
        )
    if settings.lora_rank or not settings.updates:
        raise UserError(
            "lora_rank and updates = 0 need a pre-trained model: set base in the recipe"
        )
    tags = {version: f"<version {version}>" for version in versions}
    special = [_UNKNOWN, _START, _END, *tags.values()]
    spare = [f"<spare row {number}>" for number in range(_ROW_MULTIPLE)]
    write_json(vocabulary_file(start, "source"), _vocabulary(special, pairs.sources, spare))
    write_json(vocabulary_file(start, "target"), _vocabulary(special, pairs.targets, spare))
    Layout(
        "words",
        _START,
        _END,
        _UNKNOWN,
        padding=_UNKNOWN,
        special=(*special, *spare),
        source_suffix=(_END,),
        tags=tags,
    ).save(start)


def _vocabulary(special: list[str], lines: Iterable[str], spare: list[str]) -> list[str]:
    counts = Counter(token for line in lines for token in line.split())
    tokens = special + [token for token, _ in counts.most_common()]
    return tokens + spare[: -len(tokens) % _ROW_MULTIPLE]
