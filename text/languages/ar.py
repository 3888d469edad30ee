"""Arabic, without vowel signs or stretching, and with ligatures as their letters."""

import unicodedata

import regex

from targman.errors import require
from targman.text.profile import Profile

_PRESENTATION_FORMS = regex.compile("[\ufb50-\ufdff\ufe70-\ufefc]+")


def _fold(text: str) -> str:
    require("pyarabic", "arabic", "Arabic text")
    from pyarabic import araby

    text = _PRESENTATION_FORMS.sub(lambda forms: unicodedata.normalize("NFKC", forms[0]), text)
    text = araby.strip_diacritics(araby.strip_tatweel(text))
    return unicodedata.normalize("NFC", text.replace(araby.ALEF_WASLA, araby.ALEF))


PROFILE = Profile("ar", "Arabic", "Arab", "rtl", fold=_fold, bleu_tokenizer="intl", tesseract="ara")
