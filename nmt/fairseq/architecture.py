"""The shape of a fairseq Transformer, under fairseq's own option names."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from targman.files import read_json, write_json
from targman.nmt.settings import Shape
from targman.settings import bounded, from_table

WEIGHTS = "weights.safetensors"

_FILE = "architecture.json"


@dataclass(frozen=True)
class Architecture:
    """Only these options pass from a checkpoint or a model folder to fairseq."""

    encoder_layers: int
    decoder_layers: int
    encoder_embed_dim: int
    decoder_embed_dim: int
    encoder_ffn_embed_dim: int
    decoder_ffn_embed_dim: int
    encoder_attention_heads: int
    decoder_attention_heads: int
    encoder_normalize_before: bool = False
    decoder_normalize_before: bool = False
    encoder_learned_pos: bool = False
    decoder_learned_pos: bool = False
    layernorm_embedding: bool = False
    no_scale_embedding: bool = False
    share_all_embeddings: bool = False
    share_decoder_input_output_embed: bool = False
    activation_fn: Literal["relu", "gelu", "gelu_accurate", "gelu_fast", "tanh"] = "relu"
    max_source_positions: int = bounded(1024, 8, 1 << 16)
    max_target_positions: int = bounded(1024, 8, 1 << 16)
    dropout: float = 0.1
    attention_dropout: float = 0.0
    activation_dropout: float = 0.0

    @classmethod
    def of_shape(cls, shape: Shape) -> "Architecture":
        """The Transformer that the `nmt` engine trains from scratch."""
        return cls(
            *(shape.encoder_layers, shape.decoder_layers, shape.width, shape.width),
            *(shape.feed_forward, shape.feed_forward, shape.heads, shape.heads),
            encoder_normalize_before=True,
            decoder_normalize_before=True,
            share_decoder_input_output_embed=True,
            max_source_positions=4200,
            max_target_positions=4200,
        )

    @classmethod
    def of_options(cls, options: Mapping[str, Any], where: str) -> "Architecture":
        """From all the options that a checkpoint was trained with."""
        names = [field.name for field in dataclasses.fields(cls)]
        return from_table(cls, {n: options[n] for n in names if options.get(n) is not None}, where)

    @classmethod
    def load(cls, folder: Path) -> "Architecture":
        """Read it from a model's folder."""
        return from_table(cls, read_json(folder / _FILE), str(folder / _FILE))

    def save(self, folder: Path) -> None:
        """Write it into a model's folder."""
        write_json(folder / _FILE, dataclasses.asdict(self))

    def flags(self) -> list[str]:
        """As arguments of fairseq-train."""
        words = ["--arch", "transformer"]
        for name, value in dataclasses.asdict(self).items():
            flag = "--" + name.replace("_", "-")
            words += [flag] * value if isinstance(value, bool) else [flag, str(value)]
        return words
