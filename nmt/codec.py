"""Between prepared text and a network's tokens. Training and translating share it."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from targman.files import read_bytes, read_json, read_text, write_json
from targman.settings import from_table

Side = Literal["source", "target"]
SIDES: tuple[Side, Side] = ("source", "target")

_WORD_START = "▁"
_CACHED_WORDS = 1 << 16


@dataclass(frozen=True)
class Layout:
    """How a model frames a line, and what was chosen for it on the tuning set."""

    # "words": the recipe's tokens are the network's. The others split each word further.
    splitter: Literal["words", "tokenizers", "sentencepiece"]
    start: str  # the decoder's first input
    end: str
    unknown: str
    padding: str
    special: tuple[str, ...]  # tokens that are never text
    source_prefix: tuple[str, ...] = ()
    source_suffix: tuple[str, ...] = ()
    target_prefix: tuple[str, ...] = ()  # forced first tokens, such as a language code
    tags: dict[str, str] = dataclasses.field(default_factory=dict)  # by target version
    version: str = ""  # the one written when none is asked for
    window: int = 256  # a source of more pieces is translated in parts
    max_positions: int = 4095  # the longest output that the network can place
    length_ratio: float = 1.5  # target pieces for each source piece
    length_penalty: float = 1.0

    @classmethod
    def load(cls, folder: Path) -> "Layout":
        """Read a model's layout."""
        path = folder / "layout.json"
        return from_table(cls, read_json(path), str(path))

    def save(self, folder: Path) -> None:
        """Write the layout into a model's folder."""
        write_json(folder / "layout.json", dataclasses.asdict(self))


class Split(NamedTuple):
    """A line as pieces."""

    pieces: list[str]
    owners: list[int]  # the index of each piece's token in the line


class Splitter(NamedTuple):
    """A checkpoint's own tokenizer, without special tokens."""

    normalize: Callable[[str], str]
    split: Callable[[str], list[str]]


def vocabulary_file(folder: Path, side: Side) -> Path:
    """The JSON list of a side's tokens by id, where CTranslate2 looks for it."""
    return folder / f"{side}_vocabulary.json"


def open_splitter(folder: Path, kind: str, side: Side) -> Splitter:
    """The tokenizer in `tokenizer.json`, or in `source.spm` and `target.spm`."""
    if kind == "sentencepiece":
        from sentencepiece import SentencePieceProcessor

        model = SentencePieceProcessor(model_proto=read_bytes(folder / f"{side}.spm"))
        return Splitter(
            lambda text: model.normalize(text).replace(_WORD_START, " "),
            lambda word: model.encode(word, out_type=str),
        )
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_str(read_text(folder / "tokenizer.json"))
    tokenizer.encode_special_tokens = True
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return Splitter(
        tokenizer.normalizer.normalize_str if tokenizer.normalizer else str,
        lambda word: tokenizer.encode(word, add_special_tokens=False).tokens,
    )


class Codec:
    """Reads the layout, vocabularies and tokenizer in a model's folder."""

    def __init__(self, folder: Path) -> None:
        self.layout = layout = Layout.load(folder)
        self.ids: dict[Side, dict[str, int]] = {
            side: {token: n for n, token in enumerate(read_json(vocabulary_file(folder, side)))}
            for side in SIDES
        }
        self._special = frozenset(layout.special)
        self._splitters: dict[Side, Splitter] = {}
        if layout.splitter != "words":
            source = open_splitter(folder, layout.splitter, "source")
            shared = layout.splitter == "tokenizers"
            target = source if shared else open_splitter(folder, layout.splitter, "target")
            self._splitters = {"source": source, "target": target}
        self._split_word = lru_cache(_CACHED_WORDS)(self._word_pieces)

    def split(self, line: str, side: Side) -> Split:
        """A line's pieces. Those outside the vocabulary become the unknown token."""
        words = line.split()
        if not self._splitters:
            ids, unknown = self.ids[side], self.layout.unknown
            return Split([w if w in ids else unknown for w in words], list(range(len(words))))
        split = Split([], [])
        for index, word in enumerate(words):
            pieces = self._split_word(word, side)
            split.pieces.extend(pieces)
            split.owners.extend([index] * len(pieces))
        return split

    def _word_pieces(self, word: str, side: Side) -> list[str]:
        ids = self.ids[side]
        pieces: list[str] = []
        for piece in self._splitters[side].split(word):
            if piece in ids and piece not in self._special:
                pieces.append(piece)
            elif (piece != self.layout.unknown or piece in word) and set(piece) <= ids.keys():
                pieces.extend(piece)  # so a user's "</s>" stays text
            else:
                pieces.append(self.layout.unknown)
        return pieces

    def join(self, pieces: Sequence[str]) -> tuple[list[str], list[int]]:
        """The tokens that output `pieces` spell, and each piece's token (-1 if there are none)."""
        tokens: list[str] = []
        owners = []
        opens = True
        for piece in pieces:
            if piece in self._special:
                piece = ""
            elif not self._splitters:
                opens = True
            else:
                opens = opens or piece.startswith(_WORD_START)
                piece = "".join(piece.replace(_WORD_START, "").split())
            if piece and opens:
                tokens.append("")
                opens = False
            if piece:
                tokens[-1] += piece
            owners.append(len(tokens) - (not opens))
        return tokens, [min(owner, len(tokens) - 1) for owner in owners]

    def opening(self, version: str) -> list[str]:
        """The tokens before a source, for a version that has a tag or for the default one."""
        tag = self.layout.tags.get(version or self.layout.version)
        return [*self.layout.source_prefix, *([tag] if tag else [])]

    def banned(self) -> list[str]:
        """The special tokens that a translation may not hold."""
        layout = self.layout
        special = self.ids["target"].keys() & layout.special
        return sorted(special - {layout.end, *layout.target_prefix})

    def frame_source(self, pieces: Sequence[str], version: str) -> list[str]:
        """Source pieces as the encoder reads them."""
        return [*self.opening(version), *pieces, *self.layout.source_suffix]

    def encode(self, source: str, target: str, version: str) -> tuple[list[int], list[int]]:
        """A pair's ids: the encoder's input, and the decoder's from its start to its end token."""
        layout, source_ids, target_ids = self.layout, self.ids["source"], self.ids["target"]
        read = self.frame_source(self.split(source, "source").pieces, version)
        pieces = self.split(target, "target").pieces
        written = [layout.start, *layout.target_prefix, *pieces, layout.end]
        return [source_ids[token] for token in read], [target_ids[token] for token in written]
