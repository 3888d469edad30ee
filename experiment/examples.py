"""Bound groups that scholars have split into words, from which a recipe learns to split its own."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from targman.errors import UserError
from targman.text.pipeline import TextSettings
from targman.text.profile import get_profile


class Examples(NamedTuple):
    """The words of each group, in their normal form, and the credit for a catalogued source."""

    groups: tuple[tuple[str, ...], ...] = ()
    credits: tuple[str, ...] = ()


def read_examples(settings: TextSettings, language: str) -> Examples:
    """What one side of a recipe names. Books of the Bible are left out, as they may be tested."""
    if settings.segment != "examples":
        return Examples()
    from targman.corpus.books import find_book
    from targman.corpus.readers import read_segments

    path, credits = _locate(settings.examples, language)
    normalize = cache(get_profile(language).normalize)
    groups = tuple(
        words
        for segment in read_segments(path)
        if not find_book(segment.ref.book)
        for group in segment.groups
        if (words := tuple(map(normalize, group.words))) and all(map(str.isalpha, words))
        if "".join(words) == normalize(group.text)
    )
    if all(len(words) == 1 for words in groups):
        raise UserError(
            f"{settings.examples}: no group is split into words, outside books of the Bible; "
            "give SCRIPTORIUM or CoNLL-U files"
        )
    return Examples(groups, credits)


def _locate(name: str, language: str) -> tuple[Path, tuple[str, ...]]:
    from targman.corpus.catalogue import SOURCES, text_sources

    if name and Path(name).exists():
        return Path(name), ()
    source = SOURCES.get(name)
    if source is None or source.language != get_profile(language).code:
        raise UserError(
            f"examples: {name!r} is neither a file nor a catalogued text in {language}; name one, "
            'or set segment = "affixes"'
        )
    try:
        [source] = text_sources(name)  # with a folder of sources, nothing is downloaded
        return source.path(), (source.attribution(),)
    except UserError as error:
        raise UserError(f'{error}. To do without it, set segment = "affixes"') from None
