"""Settings of the phrase-based engines, embedded and Moses alike."""

from dataclasses import dataclass
from typing import Literal

from targman.settings import bounded


@dataclass(frozen=True)
class Settings:
    """The `[settings]` table of a phrase-based recipe."""

    aligner: Literal["eflomal", "ibm4", "hmm", "agreement"] = "eflomal"
    max_phrase_length: int = bounded(7, 1, 20)
    lm_order: int = bounded(3, 1, 20)
    osm: bool = False
    osm_order: int = bounded(5, 1, 20)
    distortion_limit: int = bounded(6, 0, 50)
    table_limit: int = bounded(20, 1, 1000)
    stack: int = bounded(40, 1, 10_000)
    tuner: Literal["mert", "mira", "risk", "none"] = "mert"
    tuning_rounds: int = bounded(6, 1, 100)
    n_best: int = bounded(100, 1, 1000)

    # Beyond Moses.
    stem_alignments: tuple[int, ...] = bounded(
        (), 0, 20
    )  # pool alignments of so many first letters
    count_features: bool = False
    classes: tuple[int, ...] = bounded((), 2, 1000)  # a language model over each number of classes
    joint: bool = False  # a neural model of each target word in its source and target context
    neighbours: int = bounded(0, 0, 100)  # nearest training verses to take hints from
    guess_unknown: bool = False  # related forms and transliteration, rather than copying
