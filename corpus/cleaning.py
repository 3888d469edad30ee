"""What is taken out of verses before they are aligned. Every change is logged."""

import re
from collections.abc import Iterable

from targman.corpus.books import book_order
from targman.corpus.duplicates import Drop
from targman.corpus.verses import Ref, Verse
from targman.text.profile import tidy
from targman.text.tokens import is_word

_NOTE_MARKS = re.compile("[*✶✝†‡⌃¶]")
# Another edition's verse number, as in (1.2), (31:4) or (13a), and an editor's (sic).
_NUMBER = r"[(\[]\d{1,3}(?:[.:,] ?\d{1,3})?[a-z]?[)\]]"
_LEADING = re.compile(rf"^(?:{_NUMBER} ?)+")
_ANYWHERE = re.compile(rf"{_NUMBER}| ?\(sic!?\)")


def without_note_marks(text: str) -> str:
    """Tidy text without the asterisks and daggers that point to an edition's notes."""
    return tidy(_NOTE_MARKS.sub("", text))


def clean(verses: Iterable[Verse], column: str, log: list[Drop]) -> list[Verse]:
    """The verses that can be aligned. What goes, whole or in part, is added to `log`.

    A ref that comes again later belongs to another recension. One that comes twice in a row is
    a verse in two parts, or a slip in numbering, which alignment can tell apart.
    """
    kept: list[Verse] = []
    seen: set[Ref] = set()
    for ref, raw in verses:
        text = tidy(raw)
        if not text:
            continue
        annotation = _ANYWHERE if ref.book in book_order() else _LEADING
        found = annotation.findall(text) if "(" in text or "[" in text else []
        stripped = tidy(annotation.sub("", text)) if found else text
        if not is_word(stripped):
            log.append(Drop(str(ref), column, "no words", "", text))
        elif ref.chapter and not ref.verse:
            log.append(Drop(str(ref), column, "title", "", text))
        elif ref in seen and (kept[-1].ref != ref or kept[-1].text == stripped):
            log.append(Drop(str(ref), column, "repeated ref", "", text))
        else:
            if found:
                notes = " ".join(note.strip() for note in found)
                log.append(Drop(str(ref), column, "annotation", "the verse is kept", notes))
            kept.append(Verse(ref, stripped))
            seen.add(ref)
    return kept
