"""The `fairseq` engine: the neural recipes on the real fairseq, from scratch or fine-tuning."""

from pathlib import Path
from typing import Any

from targman import progress
from targman.engine import Decoder, TrainingData
from targman.errors import require
from targman.nmt.fairseq.environment import Environment
from targman.nmt.settings import Settings

__all__ = ["Settings", "check", "commands", "load", "train"]


def check(settings: Settings) -> None:
    """Stop unless fairseq, and any checkpoint that the settings name, are there."""
    _require_libraries()
    Environment.find().require()
    if settings.base:
        from targman.nmt.fairseq.base import Base

        Base.find(settings.base)


def commands(data: TrainingData, settings: Settings, work: Path) -> list[str]:
    """The commands that `train` runs, as shell lines. Nothing is written in `work`."""
    _require_libraries()
    from targman.nmt.fairseq import trainer

    return trainer.commands(data, settings, work)


def train(data: TrainingData, settings: Settings, folder: Path, work: Path) -> dict[str, Any]:
    """Train with fairseq, resuming from `work`, and write the converted model into `folder`."""
    check(settings)
    from targman.nmt.fairseq import trainer

    if lacking := not_applied(settings):
        progress.warn(f"training without what fairseq lacks: {', '.join(lacking)}")
    return trainer.train(data, settings, folder, work) | {"not_applied": lacking}


def load(folder: Path, settings: Settings) -> Decoder:
    """Open a model for translating and scoring with fairseq."""
    _require_libraries()
    from targman.nmt.fairseq.decoder import FairseqDecoder

    return FairseqDecoder(folder, settings)


def not_applied(settings: Settings) -> list[str]:
    """The recipe's methods that fairseq does not have. It runs without them."""
    used = {
        "optimizer": settings.optimizer != "adamw",
        "lora_rank": settings.lora_rank,
        "word_dropout": settings.word_dropout,
        "repetition_penalty": settings.repetition_penalty != 1,
        "restrict_output": settings.restrict_output,
        "precision": settings.precision == "bfloat16",
    }
    return [f"{name} = {getattr(settings, name)!r}" for name in used if used[name]]


def _require_libraries() -> None:
    for module in "ctranslate2", "safetensors", "sentencepiece":
        require(module, "nmt", "the fairseq engine")
