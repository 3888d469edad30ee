"""Training, tuning and test sets that share no text."""

import random
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from targman.corpus.books import find_book
from targman.corpus.duplicates import Drop, deduplicate, distinct_from
from targman.corpus.table import Corpus, write_corpus
from targman.corpus.verses import Ref
from targman.errors import UserError
from targman.files import atomic_path
from targman.tables import write_table

SEED = 42
TUNING_SIZE = 1000

_PASSAGE = re.compile(r"(.+?)[\s:]+(\d{1,4})(?:-(\d{1,4}))?")


class Split(NamedTuple):
    """Three parts of a corpus, and the rows that are in none of them."""

    train: Corpus
    tune: Corpus
    test: Corpus
    dropped: list[Drop]


def tuning_size(pairs: int) -> int:
    """A tenth of the pairs, and at most 1,000."""
    return min(TUNING_SIZE, pairs // 10)


def split_by_ratio(corpus: Corpus, ratio: float, seed: int = SEED) -> Split:
    """Test on floor(N × (100 − ratio) / 100) of the N distinct rows, and tune on 1,000 more.

    One shuffle serves every ratio: test sets grow from its front, so they nest, and the tuning
    set is its back, so it is the same for all.
    """
    if not 0 < ratio < 100:
        raise UserError(f"the ratio is {ratio:g}: give a percentage to train on, such as 95")
    corpus, dropped = deduplicate(corpus)
    order = _shuffled(range(len(corpus)), seed)
    tested = int(len(order) * (100 - Fraction(str(ratio))) / 100)
    tuned = len(order) - tuning_size(len(order))
    if not 0 < tested < tuned:
        part = "train" if tested else "test"
        raise UserError(
            f"{corpus.name}: {len(order):,} distinct pairs at ratio {ratio:g} leave none to "
            f"{part} on; add pairs or change the ratio"
        )
    parts = order[tested:tuned], order[tuned:], order[:tested]
    train, tune, test = (corpus.select(sorted(part)) for part in parts)
    return Split(train, tune, test, dropped)


def split_by_books(
    corpus: Corpus, test_books: Sequence[str], tune_books: Sequence[str] = (), seed: int = SEED
) -> Split:
    """Test on whole books, or on chapters such as `JHN 1-4`. Without `tune_books`, tune at random.

    A verse that repeats one of a held-out book leaves the training set, not that book.
    """
    if corpus.refs is None:
        raise UserError(f"{corpus.name}: a split by books needs a ref column; split by ratio")
    refs = [Ref.parse(ref) for ref in corpus.refs]
    tested = _rows_in(test_books, refs, corpus.name)
    tuned = _rows_in(tune_books, refs, corpus.name)
    if tested & tuned:
        raise UserError(f"{refs[min(tested & tuned)]} is both a test and a tuning verse; pick one")
    rest = [row for row in range(len(corpus)) if row not in tested and row not in tuned]
    test, dropped = deduplicate(corpus.select(sorted(tested)))
    tune = _new_rows(corpus.select(sorted(tuned)), [test], dropped)
    train = _new_rows(corpus.select(rest), [test, tune], dropped)
    if not len(train):
        raise UserError(f"{corpus.name}: these books leave nothing to train on; hold out fewer")
    if not tune_books:
        train, tune = _draw_tuning(train, seed)
    return Split(train, tune, test, dropped)


def hold_out(corpus: Corpus, seed: int = SEED) -> Split:
    """Training and tuning sets for a corpus that came without a tuning set. `test` is empty."""
    corpus, dropped = deduplicate(corpus)
    return Split(*_draw_tuning(corpus, seed), corpus.select(()), dropped)


def write_split(folder: Path, split: Split) -> None:
    """Write `train.tsv`, `tune.tsv` and `test.tsv`, and the other rows to `dropped.tsv`."""
    with ExitStack() as renames:  # together at the end, so that no part is an older split's
        for name, part in (("train", split.train), ("tune", split.tune), ("test", split.test)):
            write_corpus(renames.enter_context(atomic_path(folder / f"{name}.tsv")), part)
    write_table(folder / "dropped.tsv", Drop._fields, split.dropped)


def _shuffled(rows: Iterable[int], seed: int) -> list[int]:
    # Only `random()` is promised to give the same numbers in every version of Python.
    generator = random.Random(seed)
    return sorted(rows, key=lambda _: generator.random())


def _draw_tuning(corpus: Corpus, seed: int) -> tuple[Corpus, Corpus]:
    order = _shuffled(range(len(corpus)), seed)
    cut = len(order) - tuning_size(len(order))
    return corpus.select(sorted(order[:cut])), corpus.select(sorted(order[cut:]))


def _new_rows(corpus: Corpus, held_out: Sequence[Corpus], dropped: list[Drop]) -> Corpus:
    corpus, repeats = distinct_from(corpus, held_out)
    dropped += repeats
    return corpus


def _rows_in(passages: Collection[str], refs: Sequence[Ref], name: str) -> set[int]:
    books = {ref.book for ref in refs}
    rows = set()
    for passage in passages:
        book, first, last = passage, 0, 9999
        if passage not in books and not find_book(passage) and (m := _PASSAGE.fullmatch(passage)):
            book, first, last = m[1], int(m[2]), int(m[3] or m[2])
        book = book if book in books else find_book(book) or book
        found = {
            i for i, ref in enumerate(refs) if ref.book == book and first <= ref.chapter <= last
        }
        if not found:
            some = ", ".join(list(dict.fromkeys(ref.book for ref in refs))[:90])
            raise UserError(f"{name}: no verse of {passage!r}; the books are {some}")
        rows |= found
    return rows
