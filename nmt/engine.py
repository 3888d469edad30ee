"""The neural engine: a Transformer from scratch, or a pre-trained checkpoint fine-tuned."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from targman.engine import TrainingData
from targman.errors import require
from targman.nmt.settings import Settings

if TYPE_CHECKING:
    from targman.nmt.decoder import NeuralDecoder

__all__ = ["Settings", "check", "load", "train"]


def check(settings: Settings) -> None:
    """Stop at once if the libraries that training needs are missing."""
    modules = ["torch", "accelerate", "ctranslate2", "matplotlib", "safetensors"]
    for module in modules + ["transformers", "sentencepiece", "langcodes"] * bool(settings.base):
        require(module, "nmt", "training a neural model")


def train(data: TrainingData, settings: Settings, folder: Path, work: Path) -> dict[str, Any]:
    """Write a model into `folder`. With `updates = 0` it is `base` as it is, and needs no data."""
    check(settings)
    from targman.nmt import trainer

    return trainer.train(data, settings, folder, work)


def load(folder: Path, settings: Settings) -> "NeuralDecoder":
    """Open a model for translating and scoring, without torch."""
    require("ctranslate2", "nmt", "translating with a neural model")
    from targman.nmt.decoder import NeuralDecoder

    return NeuralDecoder(folder, settings)
