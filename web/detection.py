"""Which of the served languages a text is in."""

from collections.abc import Sequence
from typing import TypedDict

import regex
from starlette.requests import Request

from targman.text.profile import Profile
from targman.text.tokens import is_word
from targman.web.models import Model, Options, Shelf

_SAMPLE_CHARACTERS = 200
_LETTER = regex.compile(r"\p{L}")
_UNKNOWN_WORD = 0.4  # what a word counts for if its script is right but no model has seen it
_UNREAD = 0.5  # the share of known words assumed for a language that is only a target


class Detection(TypedDict):
    """LibreTranslate's form of a guess. Confidence runs from 0 to 100."""

    confidence: float
    language: str


async def detect(
    client: Request, shelf: Shelf, texts: Sequence[str], candidates: Sequence[Profile]
) -> list[Detection]:
    """Each candidate, likeliest first, judged by its script and by the words its model knows."""
    sample = " ".join(" ".join(texts).split())[:_SAMPLE_CHARACTERS]
    guesses = []
    for language in candidates:
        share = _script_share(sample, language)
        reader = next((model for model in shelf.models if model.source == language), None)
        known = await _known_share(client, reader, sample) if reader and share else _UNREAD
        confidence = round(100 * share * (_UNKNOWN_WORD + (1 - _UNKNOWN_WORD) * known), 0)
        guesses.append(Detection(confidence=confidence, language=language.code))
    return sorted(guesses, key=lambda guess: -guess["confidence"])


def _script_share(text: str, language: Profile) -> float:
    letters = len(_LETTER.findall(text))
    if not (letters and language.script):
        return float(letters > 0)
    return len(regex.findall(rf"(?=\p{{L}})\p{{Script={language.script}}}", text)) / letters


async def _known_share(client: Request, model: Model, text: str) -> float:
    line = (await model.explain(client, [text], Options()))[0].whole()
    words = sum(map(is_word, line.source_words))
    return 1 - len(line.unknown) / words if words else 0.0
