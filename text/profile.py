"""What targman knows about a language. An unknown code gets a generic profile."""

import importlib
import importlib.util
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Literal

from targman.errors import UserError

# Controls, soft hyphens, zero-width spaces and direction marks. Joiners carry meaning and stay.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f\xad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]"
)
_CODE = re.compile(r"[a-z]{2,8}([-_][a-z0-9]{1,8})*")
_ALIASES = {"eng": "en", "fra": "fr", "fre": "fr", "syc": "syr", "ara": "ar", "arb": "ar"}


def tidy(text: str) -> str:
    """One line in NFC, with single spaces and no invisible characters. Nothing visible is lost."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


@dataclass(frozen=True)
class Profile:
    """One language's conventions."""

    code: str
    name: str
    script: str = ""  # ISO 15924; empty when unknown
    direction: Literal["ltr", "rtl", "auto"] = "auto"
    # Removes what training and scoring ignore, such as vowel marks, from tidy text.
    fold: Callable[[str], str] | None = None
    # An apostrophe inside a word goes with the part before it (l'homme) or after it (David's).
    apostrophe: Literal["inside", "before", "after"] = "inside"
    bleu_tokenizer: str = "13a"  # sacreBLEU's name for it
    tesseract: str = ""  # the name of its OCR model, where that is not its code
    caution: str = ""  # for the card of any model of this language
    # What is written joined to a word but translates by itself. None: find out from the text.
    prefixes: tuple[str, ...] | None = None
    suffixes: tuple[str, ...] | None = None

    def normalize(self, text: str) -> str:
        """The text as training and scoring see it."""
        text = tidy(text)
        return " ".join(self.fold(text).split()) if self.fold else text


@cache
def get_profile(code: str) -> Profile:
    """The profile for a language code in any letter case. A version (`fr.darby`) is ignored."""
    language = code.strip().lower().partition(".")[0]
    if not _CODE.fullmatch(language):
        raise UserError(f"{code!r} is not a language code: use one such as en, syr or cop")
    base = re.split("[-_]", language)[0]
    module = f"targman.text.languages.{_ALIASES.get(base, base)}"
    if importlib.util.find_spec(module) is None:
        return Profile(language, language)
    profile: Profile = importlib.import_module(module).PROFILE
    return profile
