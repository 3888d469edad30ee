"""A pre-trained fairseq checkpoint, and the token fix on its dictionary and embeddings."""

import dataclasses
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save_file
from sentencepiece import SentencePieceProcessor

from targman import progress
from targman.engine import Pairs
from targman.errors import UserError
from targman.files import read_bytes, read_json, read_text, write_json
from targman.nmt import extension
from targman.nmt.codec import SIDES, Codec, vocabulary_file
from targman.nmt.extension import Addition
from targman.nmt.fairseq.architecture import WEIGHTS, Architecture
from targman.nmt.fairseq.vocabulary import (
    RESERVED,
    new_layout,
    read_dictionary,
    spare_row,
    version_tags,
)
from targman.nmt.settings import Settings
from targman.nmt.tokenizer_files import extend_sentencepiece

_CODE = "__{}__"
_EMBEDDING = "encoder.embed_tokens.weight"
_TOKEN_MATRICES = (_EMBEDDING, "decoder.embed_tokens.weight", "decoder.output_projection.weight")
_SPARE_ROWS = 16  # at most, past the dictionary and the languages: a mask, data tags, padding


@dataclass(frozen=True)
class Base:
    """The files of a checkpoint, which lie in one folder as fairseq publishes them."""

    checkpoint: Path
    dictionary: Path
    tokenizer: Path
    languages: Path | None

    @classmethod
    def find(cls, name: str) -> "Base":
        """From a checkpoint file, or from a folder with one."""
        path = Path(name).expanduser().absolute()
        if not path.exists():
            raise UserError(
                f"{name}: no such file or folder. fairseq cannot use a hub name: download the "
                "fairseq checkpoint and set base to its folder, or use --engine nmt"
            )
        checkpoint = _only(path, "*.pt", "a checkpoint") if path.is_dir() else path
        folder = checkpoint.parent
        # M2M-100 ships the dictionary of its data too, which lacks the language codes.
        dictionary = "model_dict*.txt" if any(folder.glob("model_dict*.txt")) else "dict*.txt"
        return cls(
            checkpoint,
            _only(folder, dictionary, "a dictionary for both languages"),
            _only(folder, "*.model", "a SentencePiece model"),
            _only(folder, "*langs*.txt", "a language list")
            if any(folder.glob("*langs*.txt"))
            else None,
        )

    def tokens(self, options: dict[str, Any], rows: int) -> list[str]:
        """A name for each embedding row: fairseq appends the languages to the dictionary."""
        tokens = read_dictionary(self.dictionary)
        listed = read_text(self.languages) if self.languages else options.get("langs") or []
        codes = re.findall(r"[^,\s]+", listed) if isinstance(listed, str) else listed
        tokens = list(dict.fromkeys([*tokens, *map(_CODE.format, codes)]))
        if not 0 <= rows - len(tokens) <= _SPARE_ROWS:
            raise UserError(
                f"{self.checkpoint} has {rows:,} embedding rows, but {self.dictionary.name} and "
                f"{len(codes)} languages make {len(tokens):,} tokens: put the dictionary and the "
                "language list (langs.txt) that it was trained with beside it"
            )
        return tokens + [spare_row(index) for index in range(len(tokens), rows)]


def prepare(
    base: Base,
    converted: Path,
    seed: int,
    pairs: Pairs,
    versions: Sequence[str],
    settings: Settings,
    start: Path,
) -> None:
    """Write the model to fine-tune into `start`, from the base's weights in `converted`."""
    options, weights = read_json(converted / "options.json"), load_file(converted / WEIGHTS)
    architecture = _architecture(options, weights, base.checkpoint)
    tokens = base.tokens(options, len(weights[_EMBEDDING]))
    codes = [token for token in tokens if re.fullmatch(_CODE.format(r"[a-z]\w+"), token)]
    languages = _choose_codes(codes, settings)
    tokenizer, pieces = _extend_tokenizer(base.tokenizer, tokens, pairs, settings)
    tags = version_tags(versions)
    wanted = [*languages.values(), *pieces, *(Addition(tag, ()) for tag in tags.values())]
    ids = {token: index for index, token in enumerate(tokens)}
    additions = list({new.token: new for new in wanted if new.token not in ids}.values())
    for name in _TOKEN_MATRICES:
        if name in weights:
            rows = extension.new_rows(weights[name], ids, additions, seed)
            weights[name] = np.concatenate([weights[name], rows])
    for new in languages.values():
        if new.donors:
            progress.note(f"Added {new.token}, starting from {new.donors[0]}")
    if pieces:
        progress.note(f"Added {len(pieces):,} letters and subwords")

    save_file(weights, start / WEIGHTS)
    architecture.save(start)
    for side in SIDES:
        write_json(vocabulary_file(start, side), [*tokens, *(new.token for new in additions)])
        (start / f"{side}.spm").write_bytes(tokenizer)
    named = {side: (new.token,) for side, new in languages.items()}
    spare = [token for token in tokens[len(RESERVED) :] if " " in token]
    special = [*codes, *(new.token for new in languages.values()), *spare]
    layout = new_layout("sentencepiece", architecture, dict.fromkeys(special), tags)
    layout.save(start)
    codec = Codec(start)
    code = named.get("target" if options.get("encoder_langtok") == "tgt" else "source", ())
    opening = (*code, *codec.split(settings.prefix, "source").pieces)
    forced = named.get("target", ())
    dataclasses.replace(layout, source_prefix=opening, target_prefix=forced).save(start)
    extension.check_round_trip(
        pairs.targets, lambda line: " ".join(codec.join(codec.split(line, "target").pieces)[0])
    )


def _choose_codes(codes: Sequence[str], settings: Settings) -> dict[str, Addition]:
    """The token that names each side's language, where the checkpoint and the recipe want one."""
    chosen = {}
    for name, side in (("source", settings.source), ("target", settings.target)):
        if side.code == "own":
            raise UserError(f"a fairseq checkpoint has no code of its own: set {name}.code")
        if codes and side.code != "none":
            chosen[name] = extension.choose_code(side, name, codes, _CODE, settings.extend)
    return chosen


def _only(folder: Path, pattern: str, what: str) -> Path:
    """The one file that matches, or the first of several copies of it."""
    found = sorted(folder.glob(pattern))
    if not found:
        raise UserError(f"{folder}: expected {what} ({pattern}), as fairseq publishes with a model")
    for other in found[1:]:
        if pattern == "*.pt" or read_bytes(other) != read_bytes(found[0]):
            raise UserError(
                f"{folder}: expected {what}, but {found[0].name} and {other.name} differ; "
                "keep only one there"
            )
    return found[0]


def _architecture(options: dict[str, Any], weights: dict[str, Any], path: Path) -> Architecture:
    if _EMBEDDING not in weights or "encoder_layers" not in options:
        raise UserError(f"{path}: not a Transformer for translation, such as mBART-50 or NLLB-200")
    for part, side in (("encoder", "source"), ("decoder", "target")):
        if (positions := weights.get(f"{part}.embed_positions.weight")) is not None:
            options[f"max_{side}_positions"] = len(positions) - 2  # it skips <s> and <pad>
    return Architecture.of_options(options, str(path))


def _extend_tokenizer(
    path: Path, tokens: Sequence[str], pairs: Pairs, settings: Settings
) -> tuple[bytes, list[Addition]]:
    """The SentencePiece model with the pieces that the dictionary lacks, and those pieces."""
    model = read_bytes(path)
    try:
        splitter = SentencePieceProcessor(model_proto=model)
    except RuntimeError:
        raise UserError(f"{path}: not a SentencePiece model; download it again") from None
    known = set(tokens) & set(splitter.id_to_piece(list(range(len(splitter)))))
    pieces: dict[str, Addition] = {}
    sides = ((pairs.targets, settings.target), (pairs.sources, settings.source))
    for lines, language in sides if settings.extend else ():
        normal = (splitter.normalize(line).replace(extension.WORD_START, " ") for line in lines)
        for piece in extension.missing_pieces(normal, known, language):
            pieces.setdefault(piece.token, piece)
    return extend_sentencepiece(model, list(pieces.values())), list(pieces.values())
