"""Hebrew, Septuagint and Vulgate verse numbers, as English ones."""

import re
import tomllib
from functools import cache
from importlib import resources
from typing import Any, Literal, get_args

from targman.corpus.verses import Ref

Scheme = Literal["english", "hebrew", "septuagint", "vulgate"]
SCHEMES: tuple[Scheme, ...] = get_args(Scheme)

# Books whose text some traditions print inside another, or under another name.
_HOSTS = {
    **dict.fromkeys(["DAG", "S3Y", "SUS", "BEL"], "DAN"),
    **dict.fromkeys(["PS2", "PS3"], "PSA"),
    "LJE": "BAR",
    "NEH": "EZR",
    "ESG": "EST",
}
_RULE = re.compile(r"(\d+)(?::(\d+))?(?:-(\d+))? > (?:([A-Z]\w\w) )?(\d+)(?::(\d+))?")
_LONGEST_CHAPTER = 176


def family(book: str) -> str:
    """One name for all the books between which a verse can move."""
    return _HOSTS.get(book, book)


def to_english(ref: Ref, scheme: Scheme) -> Ref:
    """The English number of a single verse. The title of a psalm is verse 0."""
    if scheme == "english":
        return ref
    if scheme == "septuagint" or (scheme == "vulgate" and ref.book == "PSA"):
        return to_english(_moves("septuagint").get(ref, ref), "hebrew")
    return _moves(scheme).get(ref, ref)


@cache
def _tables() -> dict[str, Any]:
    file = resources.files("targman.corpus.align").joinpath("numbering.toml")
    return tomllib.loads(file.read_text(encoding="utf-8"))


@cache
def _moves(scheme: str) -> dict[Ref, Ref]:
    moves: dict[Ref, Ref] = {}
    for book, rules in _tables()[scheme].items():
        for chapter, verse, last, new_book, new_chapter, new_verse in _RULE.findall(rules):
            start = Ref(book, int(chapter), int(verse or 1))
            end = int(last or verse or chapter)
            target = Ref(new_book or book, int(new_chapter), int(new_verse or 1))
            chapters = 1 if verse else end - start.chapter + 1
            verses = end - start.verse + 1 if verse else _LONGEST_CHAPTER
            moves |= {
                _moved(start, c, v): _moved(target, c, v)
                for c in range(chapters)
                for v in range(verses)
            }
    if scheme == "hebrew":
        for length, name in enumerate(("one", "two"), 1):
            moves |= {
                Ref("PSA", psalm, verse): Ref("PSA", psalm, max(0, verse - length))
                for psalm in _tables()["titles"][name]
                for verse in range(1, _LONGEST_CHAPTER)
            }
    return moves


def _moved(ref: Ref, chapters: int, verses: int) -> Ref:
    return Ref(ref.book, ref.chapter + chapters, ref.verse + verses)
