"""A text as the aligner sees it: each verse's length, and the set of its subwords."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from targman.corpus.verses import Ref, Verse
from targman.text.merges import learn_merges
from targman.text.profile import get_profile
from targman.text.subwords import JOINER, BytePairs

MAX_PIECES = 3000  # the lexicon is a dense table of this size each way

_WORD = regex.compile(r"[\p{L}\p{M}\p{N}\p{Co}]+")
_COMMON_WORDS = 8000  # merges are learnt from these alone, for speed
_MAX_MERGES = 2000
_WORDS_PER_MERGE = 5
_LONGEST_WORD = 40  # letters; a script without spaces is cut into runs of this length


class Bags(NamedTuple):
    """Sets of piece ids. Set `n` is `ids[starts[n]:starts[n + 1]]`."""

    ids: NDArray[np.int32]
    starts: NDArray[np.int64]

    @classmethod
    def of(cls, sets: Sequence[Sequence[int]]) -> "Bags":
        """Pack lists of ids."""
        starts = np.cumsum([0, *map(len, sets)], dtype=np.int64)
        return cls(np.fromiter(chain.from_iterable(sets), np.int32, starts[-1]), starts)


class Text(NamedTuple):
    """One column of a corpus, ready to align."""

    refs: list[Ref]
    pieces: list[list[int]]
    lengths: list[int]  # in letters
    vocabulary: int

    def bags(self, spans: Sequence[Sequence[int]]) -> Bags:
        """The pieces of each run of verses."""
        pieces = self.pieces
        return Bags.of([[*chain.from_iterable(pieces[verse] for verse in span)] for span in spans])

    def span_lengths(self, spans: Sequence[Sequence[int]]) -> NDArray[np.float64]:
        """The letters in each run of verses."""
        return np.array([sum(self.lengths[verse] for verse in span) for span in spans], float)


def prepare(verses: Sequence[Verse], language: str) -> Text:
    """Normalise a text and cut it into subwords, so that inflected and bound forms meet."""
    normalize = get_profile(language).normalize
    lines = [verse.text.split() for verse in verses]
    written = Counter(chain.from_iterable(lines))
    words = {form: _words(normalize(form).casefold()) for form in written}
    counts: Counter[str] = Counter()
    for form, count in written.items():
        for word in words[form]:
            counts[word] += count
    merges = min(_MAX_MERGES, counts.total() // _WORDS_PER_MERGE)
    byte_pairs = BytePairs(learn_merges(dict(counts.most_common(_COMMON_WORDS)), merges))
    ids: dict[str, int] = {}
    split = {
        word: [
            ids.setdefault(piece.removesuffix(JOINER), len(ids) % MAX_PIECES)
            for piece in byte_pairs.split(word)
        ]
        for word, _ in counts.most_common()
    }
    pieces = {form: [piece for word in words[form] for piece in split[word]] for form in written}
    letters = {form: sum(map(len, words[form])) for form in written}
    return Text(
        [verse.ref for verse in verses],
        [sorted(set(chain.from_iterable(map(pieces.__getitem__, line)))) for line in lines],
        [sum(map(letters.__getitem__, line)) for line in lines],
        max(1, min(len(ids), MAX_PIECES)),
    )


def _words(text: str) -> list[str]:
    runs = _WORD.findall(text)
    return [
        run[at : at + _LONGEST_WORD] for run in runs for at in range(0, len(run), _LONGEST_WORD)
    ]
