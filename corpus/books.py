"""The books of the Bible: USFM codes, and the names that sources give them."""

import re
import unicodedata
from functools import cache, lru_cache
from importlib import resources

from targman.errors import UserError

_ORDINALS = {
    **dict.fromkeys(["i", "first", "1st", "premier", "premiere", "1er", "1re", "1ere"], "1"),
    **dict.fromkeys(["ii", "second", "2nd", "seconde", "deuxieme", "2e", "2eme"], "2"),
    **dict.fromkeys(["iii", "third", "3rd", "troisieme", "3e", "3eme"], "3"),
    **dict.fromkeys(["iv", "fourth", "4th", "quatrieme", "4e"], "4"),
    **dict.fromkeys(["ܩܕܡܝܐ", "ܩܕܡܝܬܐ", "ܐ"], "1"),
    **dict.fromkeys(["ܬܪܝܢܐ", "ܬܪܝܢܝܬܐ", "ܕܬܪܝܢ", "ܕܬܪܬܝܢ", "ܒ"], "2"),
    **dict.fromkeys(["ܬܠܝܬܝܐ", "ܬܠܝܬܝܬܐ", "ܕܬܠܬܐ", "ܕܬܠܬ", "ܓ"], "3"),
}
# Words of a long title that do not tell one book from another.
_TITLE_WORDS = re.compile(
    "the|of|to|book|gospel|according|saint|st|s|epistle|letter|general|apostle|prophet|holy|"
    "le|la|les|l|de|d|des|du|a|aux|livre|evangile|selon|epitre|lettre|apotre|prophete|"
    "ܟܬܒܐ|ܣܦܪܐ|ܕ?ܣܦܪ|ܐܘܢܓܠܝܘܢ|ܩܕܝܫܐ|ܟܪܘܙܘܬܐ|ܐܓܪܬܐ|ܕ?ܢܒܝܘܬܐ|ܢܒܝܘܬܗ|ܢܒܝܐ|ܫܠܝܚܐ|ܕ?ܠܘܬ|ܕ?ܦܘܠܘܣ|paul"
)


@cache
def _names() -> dict[str, list[str]]:
    table = resources.files("targman.corpus").joinpath("books.tsv").read_text(encoding="utf-8")
    rows = (line.split("\t") for line in table.splitlines())
    return {code: names.split(", ") for code, names in rows}


@cache
def book_order() -> dict[str, int]:
    """Each USFM code's place: Old Testament, deuterocanon, New Testament."""
    return {code: place for place, code in enumerate(_names())}


def book_name(code: str) -> str:
    """The English name for a USFM code. Any other work is named by its code."""
    return _names().get(code, [code])[0]


def _words(name: str) -> tuple[str, list[str]]:
    """A name's number, wherever it stands, and its other words without marks or capitals."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    plain = "".join(c for c in letters if unicodedata.category(c) not in ("Mn", "Cf", "Lm"))
    words = [_ORDINALS.get(w, w) for w in re.findall(r"\d(?:st|nd|rd|th)\b|[^\W_]+", plain)]
    words = [part for word in words for part in re.findall(r"\d+|\D+", word)]
    return "".join(w for w in words if w.isdecimal()), [w for w in words if not w.isdecimal()]


@cache
def _index() -> dict[str, str]:
    index: dict[str, str] = {}
    for code, names in _names().items():
        for name in (code, *names):
            number, words = _words(name)
            index.setdefault(number + "".join(words), code)
    for code, names in _names().items():
        for name in names:
            number, words = _words(name)
            index.setdefault(number + "".join(_telling(words)), code)
    return index


def _telling(words: list[str]) -> list[str]:
    return [word for word in words if not _TITLE_WORDS.fullmatch(word)]


@lru_cache(4096)
def find_book(name: str) -> str | None:
    """The USFM code for a code, an OSIS id, or an English, French or Syriac name or title.

    `1CO`, `1Cor`, `I Corinthians`, `Corinthians_1` and `Première épître aux Corinthiens` are one.
    """
    if len(name) > 200:
        return None
    number, words = _words(name)
    if re.search(r"\s\d$", name) and "".join(_telling(words)) in _index():
        return None  # "John 1" is a chapter
    short = "".join(_telling(words))
    keys = ("".join(words), short, short.removeprefix("ܕ"))  # the last without Syriac "of"
    return next((_index()[number + key] for key in keys if key and number + key in _index()), None)


def require_book(name: str) -> str:
    """As `find_book`, for a name that the user typed."""
    if code := find_book(name):
        return code
    raise UserError(f"{name!r} is not a book: use a USFM code such as GEN, RUT or 1CO")
