"""What Coptic SCRIPTORIUM's formats share: words in bound groups, verses and a translation."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from targman.corpus.books import find_book
from targman.corpus.verses import Ref, Verse
from targman.text.profile import get_profile, tidy

# The layers that are read, under each name that releases have given them.
LAYERS = {
    "norm": "word",
    "norm_group": "group",
    "translation": "translation",
    "verse_n": "verse",
    "verse": "verse",
    "chapter_n": "chapter",
    "chapter": "chapter",
}
TRANSLATION_LANGUAGE = "en"

_BIBLE_TITLE = re.compile(r"(?:\d\d[_ ])?(.+?)(?:[_ ]+(?:chapter[_ ])?(\d{1,3}))?", re.IGNORECASE)


class Group(NamedTuple):
    """A bound group and its words. They can differ in spelling, as ⲑⲉ and ⲧ + ϩⲉ do."""

    text: str
    words: tuple[str, ...]


class Segment(NamedTuple):
    """A verse, or a sentence of a document without verses."""

    ref: Ref
    groups: list[Group]
    translation: str


class Span(NamedTuple):
    """A value on tokens `start..end`, end excluded. A token can be smaller than a word."""

    start: int
    end: int
    value: str


def as_verses(segments: Iterable[Segment], language: str, words: bool) -> list[Verse]:
    """The translation if that is the language asked for, or else the text itself."""
    if get_profile(language).code == TRANSLATION_LANGUAGE:
        texts = [(ref, translation) for ref, _, translation in segments]
    elif words:
        texts = [(ref, " ".join(w for g in groups for w in g.words)) for ref, groups, _ in segments]
    else:
        texts = [(ref, " ".join(group.text for group in groups)) for ref, groups, _ in segments]
    return [Verse(ref, tidy(text)) for ref, text in texts if text.strip()]


def document_place(name: str, meta: Mapping[str, str]) -> Ref:
    """The book and chapter of a Bible document such as `41_Mark_01`. Others keep their name."""
    stated = _number(meta.get("chapter", ""))
    for title in (meta.get("title", ""), name, meta.get("book", "")):
        match = _BIBLE_TITLE.fullmatch(title.strip()[:200])
        if match and (book := find_book(match[1])):
            return Ref(book, stated or int(match[2] or 1))
    return Ref(name, stated or 1)


def cut_segments(place: Ref, layers: Mapping[str, Sequence[Span]]) -> list[Segment]:
    """Cut a document at its verses, or at its translation's sentences if it has none.

    Verses that one sentence of the translation runs across are bridged.
    """
    words, groups, sentences, verses, chapters = (
        sorted(layers.get(name, ()))
        for name in ("word", "group", "translation", "verse", "chapter")
    )
    units = verses or [span._replace(value="") for span in sentences] or [Span(0, 0, "")]
    refs = _refs(place, units, chapters)
    kept, starts = [refs[0]], [0]
    sentence_starts = [span.start for span in sentences]
    for unit, ref in zip(units[1:], refs[1:], strict=True):
        before = bisect_left(sentence_starts, unit.start) - 1
        inside = before >= 0 and sentences[before].end > unit.start
        if inside and ref.chapter == kept[-1].chapter and ref.verse > kept[-1].verse:
            kept[-1] = kept[-1]._replace(last=ref.verse)
        elif ref != kept[-1]:
            kept.append(ref)
            starts.append(unit.start)
    bound: list[list[Group]] = [[] for _ in kept]
    for start, group in _bind(words, groups):
        bound[bisect_right(starts, start) - 1].append(group)
    translations: list[list[str]] = [[] for _ in kept]
    for span in sentences:
        if any(character.isalnum() for character in span.value):  # "..." stands for none
            translations[bisect_right(starts, span.start) - 1].append(span.value)
    segments = map(Segment, kept, bound, map(" ".join, translations))
    return [segment for segment in segments if segment.groups]


def _number(value: str) -> int:
    digits = re.match(r"\s*(\d{1,6})", value)
    return int(digits[1]) if digits else 0


def _refs(place: Ref, units: Sequence[Span], chapters: Sequence[Span]) -> list[Ref]:
    starts = [span.start for span in chapters]
    refs = []
    chapter, verse = place.chapter, 0
    for unit in units:
        index = bisect_right(starts, unit.start) - 1
        stated = _number(chapters[index].value) if index >= 0 else 0
        if stated and stated != chapter:
            chapter, verse = stated, 0
        verse = _number(unit.value) if unit.value[:1].isdecimal() else verse + 1
        refs.append(Ref(place.book, chapter, verse))
    return refs


def _bind(words: Sequence[Span], groups: Sequence[Span]) -> list[tuple[int, Group]]:
    """Each group with its first token. A word outside every group is a group of its own."""
    starts = [span.start for span in groups]
    members: dict[Span, list[str]] = {}
    for word in words:
        index = bisect_right(starts, word.start) - 1
        owner = groups[index] if index >= 0 and word.start < groups[index].end else word
        members.setdefault(owner, []).append(word.value)
    return [(span.start, Group(span.value, tuple(parts))) for span, parts in members.items()]
