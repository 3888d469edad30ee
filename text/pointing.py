"""Giving unpointed words their most likely vowels and dots, as a pointed text writes them."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

import regex

from targman.text.profile import tidy

_WORD = regex.compile(r"(?:\p{L}\p{M}*)+")
_LETTER = regex.compile(r"\p{L}(\p{M}*)")
_MARK = regex.compile(r"\p{M}")
_EDGE = "#"
# Letters seen before and after a letter of an unknown word, from the widest window.
_WINDOWS = sorted(
    ((before, after) for before in range(6) for after in range(6) if abs(before - after) < 5),
    key=lambda window: -sum(window),
)
_NARROWER = 3  # windows still vote when this many letters narrower than the widest that is known
_WIDTH_GAIN = 1.5  # the weight of a window's vote grows by this for each letter
_CUE_WEIGHT = 0.4  # the cues overlap, so each counts for less
_SMOOTHING = 3.0  # evidence from fewer occurrences than this counts for less than half


class Pointer:
    """A known word takes the form that suits its neighbours; an unknown one goes by analogy."""

    def __init__(self, lines: Iterable[str]) -> None:
        # A line with no marks at all comes from a part of the text that was never pointed.
        self._forms = [_EDGE]
        for line in filter(_MARK.search, map(tidy, lines)):
            self._forms += [*_WORD.findall(line), _EDGE]
        bare = {form: _MARK.sub("", form) for form in set(self._forms)}
        self._words = [bare[form] for form in self._forms]
        self._places: dict[str, list[int]] = defaultdict(list)
        for place, word in enumerate(self._words):
            self._places[word].append(place)
        self._lexicon = sorted(bare.keys() - {_EDGE})
        self._spellings = _EDGE + "".join(bare[form] + _EDGE for form in self._lexicon)
        self._marks = ["", *(m for form in self._lexicon for m in (*_LETTER.findall(form), ""))]
        self._habits = lru_cache(1 << 16)(self._count_habits)
        self._starts = lru_cache(1 << 16)(self._find_starts)
        self._marks_in = lru_cache(1 << 18)(self._count_marks)

    @property
    def size(self) -> int:
        """The distinct pointed words that it knows."""
        return len(self._lexicon)

    def point(self, line: str) -> str:
        """The line with marks on its unpointed words. Nothing else in it changes."""
        words = [_EDGE, *_WORD.findall(line), _EDGE]
        forms = (self._form(*three) for three in zip(words, words[1:], words[2:], strict=False))
        return _WORD.sub(lambda _: next(forms), line)

    def _form(self, before: str, word: str, after: str) -> str:
        if word not in self._places:
            return word if _MARK.search(word) else self._by_analogy(word)
        overall, by_cue = self._habits(word)
        if len(overall) == 1:
            return next(iter(overall))
        total = overall.total()
        seen = [by_cue[cue] for cue in _cues(before, after) if cue in by_cue]

        def fit(form: str) -> float:
            share = overall[form] / total
            gains = (
                math.log((forms[form] / share + _SMOOTHING) / (forms.total() + _SMOOTHING))
                for forms in seen
            )
            return math.log(share) + _CUE_WEIGHT * sum(gains)

        return max(overall, key=fit)

    def _count_habits(self, word: str) -> tuple[Counter[str], dict[str, Counter[str]]]:
        """How a word is pointed, in all and beside each kind of neighbour."""
        overall = Counter(self._forms[place] for place in self._places[word])
        by_cue: dict[str, Counter[str]] = defaultdict(Counter)
        for place in self._places[word] if len(overall) > 1 else ():
            for cue in _cues(self._words[place - 1], self._words[place + 1]):
                by_cue[cue][self._forms[place]] += 1
        return overall, by_cue

    def _by_analogy(self, word: str) -> str:
        padded, letters = _EDGE + word + _EDGE, []
        for index in range(1, len(padded) - 1):
            votes: defaultdict[str, float] = defaultdict(float)
            widest = 0
            for before, after in _WINDOWS:
                if before + after < widest - _NARROWER:
                    break
                start = max(0, index - before)
                found = self._marks_in(padded[start : index + after + 1], index - start)
                widest = widest or (before + after if found else 0)
                for marks, count in found.items():
                    votes[marks] += (
                        _WIDTH_GAIN ** (before + after) * count / (found.total() + _SMOOTHING)
                    )
            letters.append(padded[index] + max(votes, key=votes.__getitem__, default=""))
        return "".join(letters)

    def _count_marks(self, window: str, offset: int) -> Counter[str]:
        """The marks on the letter at `offset`, wherever the known words have this window."""
        return Counter([self._marks[place + offset] for place in self._starts(window)])

    def _find_starts(self, window: str) -> list[int]:
        if len(window) > 3:
            shorter = self._starts(window[:-1])
            return [place for place in shorter if self._spellings.startswith(window, place)]
        found = [self._spellings.find(window)]
        while found[-1] >= 0:
            found.append(self._spellings.find(window, found[-1] + 1))
        return found[:-1]


def _cues(before: str, after: str) -> tuple[str, ...]:
    return f"<{before}", f">{after}", f"<-{before[-2:]}", f">-{after[-2:]}", f">{after[0]}-"


def held_out_accuracy(lines: Sequence[str], most: int = 200) -> tuple[float, int]:
    """The share of words pointed exactly right in up to a tenth of the lines, and their number.

    The pointer that is tested learns from the other lines.
    """
    lines = list(dict.fromkeys(filter(_MARK.search, map(tidy, lines))))
    stride = max(10, len(lines) // most)
    tested = lines[stride - 1 :: stride]
    pointer = Pointer(line for number, line in enumerate(lines, 1) if number % stride)
    right = [
        guess == truth
        for line in tested
        for guess, truth in zip(
            _WORD.findall(pointer.point(_MARK.sub("", " ".join(_WORD.findall(line))))),
            _WORD.findall(line),
            strict=True,
        )
    ]
    return sum(right) / max(len(right), 1), len(right)
