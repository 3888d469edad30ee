"""Settings of the phrase-based engines, embedded and Moses alike."""

from dataclasses import dataclass
from typing import Literal

from targman.settings import bounded


@dataclass(frozen=True)
class Settings:
    """The `[settings]` table of a phrase-based recipe."""

    aligner: Literal["eflomal", "ibm4", "hmm"] = "eflomal"
    max_phrase_length: int = bounded(7, 1, 20)
    lm_order: int = bounded(3, 1, 20)
    osm: bool = False
    osm_order: int = bounded(5, 1, 20)
    distortion_limit: int = bounded(6, 0, 50)
    table_limit: int = bounded(20, 1, 1000)
    stack: int = bounded(40, 1, 10_000)
    tuner: Literal["mert", "mira", "risk", "none"] = "mert"
    tuning_rounds: int = bounded(8, 1, 100)
    n_best: int = bounded(100, 1, 1000)
