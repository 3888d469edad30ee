"""Sizes, lengths, unknown words and overlap for the parts of a split."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, median

from targman.corpus.duplicates import text_keys
from targman.corpus.table import Corpus
from targman.text.profile import get_profile
from targman.text.tokens import is_word, split_tokens, straighten


@dataclass(frozen=True)
class ColumnStats:
    """One column of one part. Words are normalised and in lower case, without punctuation."""

    part: str
    column: str
    verses: int
    words: int
    types: int
    mean_length: float
    median_length: float
    max_length: int
    repeats: int  # verses whose text stands earlier in the column
    unknown_words: float | None  # the percentage that the first part lacks in this language
    unknown_types: float | None


@dataclass(frozen=True)
class Overlap:
    """How many rows of `part` share a ref, or a text in some language, with `other`."""

    part: str
    other: str
    refs: int
    texts: int


def describe(parts: Mapping[str, Corpus]) -> tuple[list[ColumnStats], list[Overlap]]:
    """Statistics for each part. The first one is taken for the training set."""
    columns, overlaps = [], []
    known: dict[str, set[str]] = {}
    earlier: dict[str, tuple[set[str], set[tuple[str, str]]]] = {}
    for part, corpus in parts.items():
        rows: list[set[tuple[str, str]]] = [set() for _ in range(len(corpus))]
        for column, texts in corpus.columns.items():
            language, keys = get_profile(column).code, text_keys(texts, column)
            counts, lengths = _count_words(texts, column)
            vocabulary = known.get(language) if earlier else None
            columns.append(_column_stats(part, column, counts, lengths, keys, vocabulary))
            if not earlier:
                known.setdefault(language, set()).update(counts)
            for row, key in zip(rows, keys, strict=True):
                row.update([(language, key)] if key else [])
        refs = [ref for ref in corpus.refs or () if ref]
        for other, (other_refs, other_keys) in earlier.items():
            shared = sum(not row.isdisjoint(other_keys) for row in rows)
            overlaps.append(Overlap(part, other, sum(ref in other_refs for ref in refs), shared))
        earlier[part] = set(refs), set().union(*rows)
    return columns, overlaps


def _count_words(texts: Sequence[str], language: str) -> tuple[Counter[str], list[int]]:
    """How often each word stands, and the length of each text that is not empty."""
    profile = get_profile(language)
    lines = [text.split() for text in texts if text]
    forms = Counter(form for line in lines for form in line)
    counts: Counter[str] = Counter()
    sizes = {}
    for form, count in forms.items():
        tokens = split_tokens(straighten(profile.normalize(form)).lower(), profile)
        words = [token for token in tokens if is_word(token)]
        sizes[form] = len(words)
        for word in words:
            counts[word] += count
    return counts, [sum(map(sizes.__getitem__, line)) for line in lines]


def _column_stats(
    part: str,
    column: str,
    counts: Counter[str],
    lengths: list[int],
    keys: list[str],
    vocabulary: set[str] | None,
) -> ColumnStats:
    unknown_words = unknown_types = None
    if vocabulary is not None and counts:
        unknown = [count for word, count in counts.items() if word not in vocabulary]
        unknown_words = 100 * sum(unknown) / counts.total()
        unknown_types = 100 * len(unknown) / len(counts)
    return ColumnStats(
        part,
        column,
        verses=len(lengths),
        words=counts.total(),
        types=len(counts),
        mean_length=fmean(lengths or [0]),
        median_length=median(lengths or [0]),
        max_length=max(lengths, default=0),
        repeats=len(lengths) - len(set(keys) - {""}),
        unknown_words=unknown_words,
        unknown_types=unknown_types,
    )
