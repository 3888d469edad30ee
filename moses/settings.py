"""The phrase-based settings, as the real Moses takes them."""

import dataclasses
from dataclasses import dataclass
from typing import Literal

from targman.errors import UserError
from targman.settings import bounded
from targman.smt import settings as embedded

# Any other setting belongs to the embedded engine alone, and must keep its default.
_HONOURED = {
    *("aligner", "giza", "max_phrase_length", "lm_order", "osm", "osm_order"),
    *("distortion_limit", "table_limit", "stack", "tuner", "tuning_rounds", "n_best"),
}


@dataclass(frozen=True)
class Settings(embedded.Settings):
    """What a recipe leaves unsaid has Moses' own default."""

    aligner: Literal["eflomal", "ibm4", "hmm"] = "ibm4"
    giza: Literal["auto", "giza++", "mgiza"] = "auto"
    stack: int = bounded(200, 1, 10_000)
    tuning_rounds: int = bounded(25, 1, 100)


def check_honoured(settings: Settings) -> None:
    """Refuse settings that Moses would have to ignore."""
    defaults = type(settings)()
    refused = [
        field.name
        for field in dataclasses.fields(settings)
        if field.name not in _HONOURED
        and getattr(settings, field.name) != getattr(defaults, field.name)
    ]
    refused += ["aligner"] * (settings.aligner not in ("ibm4", "hmm"))
    refused += ["tuner"] * (settings.tuner not in ("mert", "mira", "none"))
    if refused:
        named = ", ".join(f"{name} = {getattr(settings, name)!r}" for name in refused)
        raise UserError(f"Moses cannot honour {named}: leave that out, or use --engine smt")
    if settings.lm_order < 2:
        raise UserError("KenLM has no model of order 1: set lm_order to 2 or more")
    if settings.osm and settings.osm_order < 3:
        raise UserError("OSM-Train.perl prunes trigrams: set osm_order to 3 or more")
