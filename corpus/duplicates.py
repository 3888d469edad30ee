"""Rows that repeat another, judged on normalised text without case or punctuation."""

from collections.abc import Sequence
from typing import NamedTuple

import regex

from targman.corpus.table import Corpus
from targman.text.profile import get_profile

_NOT_LETTERS = regex.compile(r"[^\p{L}\p{M}\p{N}\p{Co}]+")


class Drop(NamedTuple):
    """Text that was left out, and why."""

    ref: str
    column: str  # "" when the whole row went
    reason: str
    detail: str  # such as the ref that a duplicate repeats
    text: str


def text_keys(texts: Sequence[str], language: str) -> list[str]:
    """What is left of each text when spacing, punctuation, case and ignored marks are gone."""
    normalize = get_profile(language).normalize
    words = {word for text in texts for word in text.split()}
    keys = {word: _NOT_LETTERS.sub("", normalize(word)).casefold() for word in words}
    return ["".join([keys[word] for word in text.split()]) or text.strip() for text in texts]


def deduplicate(corpus: Corpus) -> tuple[Corpus, list[Drop]]:
    """The first of all rows that share a text in any one language, if it has two sides.

    One shared side is enough, since a model may translate in either direction.
    """
    return distinct_from(corpus, [])


def distinct_from(corpus: Corpus, held_out: Sequence[Corpus]) -> tuple[Corpus, list[Drop]]:
    """As `deduplicate`, and also without the rows that repeat one in `held_out`."""
    seen: dict[tuple[str, str], str] = {}
    for other in held_out:
        for row, keys in enumerate(_row_keys(other)):
            seen.update(dict.fromkeys(keys, _label(other, row)))
    sides = min(2, len(corpus.columns))
    languages = min(2, len(corpus.languages))
    kept, dropped = [], []
    for row, keys in enumerate(_row_keys(corpus)):
        original = next((seen[key] for key in keys if key in seen), None)
        texts = [language for language, _ in keys if language]
        if len(texts) < sides or len(set(texts)) < languages:
            dropped.append(_drop(corpus, row, "missing side", ""))
        elif original is not None:
            dropped.append(_drop(corpus, row, "duplicate", f"repeats {original}"))
        else:
            kept.append(row)
            seen.update(dict.fromkeys(keys, _label(corpus, row)))
    return corpus.select(kept), dropped


def _row_keys(corpus: Corpus) -> list[list[tuple[str, str]]]:
    """For each row, the language and key of each text that it has."""
    rows: list[list[tuple[str, str]]] = [[] for _ in range(len(corpus))]
    for column, texts in corpus.columns.items():
        language = get_profile(column).code
        for keys, key in zip(rows, text_keys(texts, column), strict=True):
            if key:
                keys.append((language, key))
    return rows


def _label(corpus: Corpus, row: int) -> str:
    return corpus.refs[row] if corpus.refs and corpus.refs[row] else f"row {row + 1}"


def _drop(corpus: Corpus, row: int, reason: str, detail: str) -> Drop:
    text = " | ".join(texts[row] for texts in corpus.columns.values() if texts[row])
    return Drop(_label(corpus, row), "", reason, detail, text)
