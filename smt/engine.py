"""The embedded phrase-based engine, as `targman.engine.Engine` describes it."""

from pathlib import Path
from typing import Any

from targman.engine import Decoder, TrainingData
from targman.smt.settings import Settings

__all__ = ["Settings", "load", "train"]


def train(data: TrainingData, settings: Settings, folder: Path, work: Path) -> dict[str, Any]:
    """Train and tune a model in `folder`."""
    from targman.smt import training

    return training.train(data, settings, folder, work)


def load(folder: Path, settings: Settings) -> Decoder:
    """Open a trained model. It searches as it did when it was tuned."""
    from targman.smt.decoder import PhraseDecoder
    from targman.smt.model import load_model

    return PhraseDecoder(load_model(folder))
