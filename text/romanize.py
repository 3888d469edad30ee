"""Latin letters for any script, from uroman. It loses distinctions, so it is for sources only."""

import threading
from functools import cache, lru_cache
from typing import Any

_CACHED_WORDS = 1 << 18
_THREE_LETTER_CODES = {"ar": "ara", "el": "ell", "fa": "fas", "he": "heb", "ru": "rus", "uk": "ukr"}
_lock = threading.Lock()


@cache
def _uroman() -> Any:
    import uroman

    return uroman.Uroman()


@lru_cache(_CACHED_WORDS)
def _word(word: str, language: str) -> str:
    with _lock:
        return str(_uroman().romanize_string(word, lcode=language))


def romanize(text: str, language: str) -> str:
    """The text as uroman writes it, word by word. Plain ASCII never loads uroman's tables."""
    code = _THREE_LETTER_CODES.get(language, language)
    words = (word if word.isascii() else _word(word, code) for word in text.split())
    return " ".join(" ".join(words).split())
