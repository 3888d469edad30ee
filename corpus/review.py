"""The page on which a reader judges doubtful pairs and saves the result as a corrections file."""

import json
from collections.abc import Sequence
from importlib import resources
from string import Template
from typing import NamedTuple

from targman.corpus.corrections import HEADER, Correction
from targman.corpus.table import Corpus
from targman.text.fonts import FONT_STACK, font_css
from targman.text.profile import get_profile

MAX_PAIRS = 10_000


class Doubt(NamedTuple):
    """A pair that a reader should see. Refs and texts are the first column's, then `column`'s."""

    score: float
    status: str  # "dropped", "doubtful" or "repaired"
    column: str
    refs: tuple[str, str]
    texts: tuple[str, str]


def review_page(
    doubts: Sequence[Doubt], corpus: Corpus, corrections: Sequence[Correction], file_name: str
) -> str:
    """One self-contained page. What it saves includes the earlier `corrections`."""
    profiles = {column: get_profile(column) for column in corpus.columns}
    data = {
        "file": file_name,
        "rows": len(corpus),
        "total": len(doubts),
        "anchor": next(iter(corpus.columns)),
        "languages": {name: [p.code, p.direction] for name, p in profiles.items()},
        "earlier": [HEADER, *(fix[: len(HEADER)] for fix in corrections)],
        "pairs": [doubt._replace(score=round(doubt.score, 1)) for doubt in doubts[:MAX_PAIRS]],
    }
    page = resources.files("targman.corpus").joinpath("review.html").read_text(encoding="utf-8")
    return Template(page).safe_substitute(
        fonts=font_css(profile.script for profile in profiles.values()),
        font_stack=FONT_STACK,
        data=json.dumps(data, ensure_ascii=False).replace("<", "\\u003c"),
    )
