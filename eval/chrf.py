"""chrF (Popović 2015) and chrF++ (Popović 2017), equal to sacreBLEU's."""

import string

import numpy as np

from targman.eval.bleu import SACREBLEU_VERSION
from targman.eval.metric import Floats, Metric, Texts, ratio
from targman.eval.ngrams import Matches, count_matches, ngram_totals

_CHARACTER_ORDER = 6
_RECALL_WEIGHT = 2**2
_PUNCTUATION = frozenset(string.punctuation)


class Chrf(Metric):
    """Columns, for each order: n-grams in the hypothesis, in its best reference, and in both."""

    def __init__(self, word_order: int) -> None:
        self._word_order = word_order
        self.label = "chrF" + "+" * word_order
        self.signature = (
            f"eff:yes|nc:{_CHARACTER_ORDER}|nw:{word_order}|space:no|{SACREBLEU_VERSION}"
        )

    def statistics(self, texts: Texts) -> Floats:
        columns = _columns(texts.once(_character_matches))
        if self._word_order:
            words = _columns(count_matches(texts, self._word_order, _words))
            columns = np.concatenate([columns, words], axis=-1)
        if len(texts.references) == 1:
            return columns[:, 0]
        best = np.where(texts.usable, self.value(columns), -1).argmax(axis=1)
        return np.take_along_axis(columns, best[:, None, :, None], axis=1)[:, 0]

    def value(self, totals: Floats) -> Floats:
        given, wanted, shared = (np.moveaxis(totals[..., i::3], -1, 0) for i in range(3))
        orders = ((given > 0) & (wanted > 0)).sum(axis=0)
        # Added one order at a time, as sacreBLEU does, so that the same reference wins a tie.
        precision = ratio(np.cumsum(ratio(shared, given), axis=0)[-1], orders)
        recall = ratio(np.cumsum(ratio(shared, wanted), axis=0)[-1], orders)
        weighted = (1 + _RECALL_WEIGHT) * precision * recall
        return 100 * ratio(weighted, _RECALL_WEIGHT * precision + recall)


def _character_matches(texts: Texts) -> Matches:
    return count_matches(texts, _CHARACTER_ORDER)


def _columns(matches: Matches) -> Floats:
    """[system, version, verse, column]. An order that the reference lacks is not counted."""
    order = matches.shared.shape[-1]
    wanted = ngram_totals(matches.reference_lengths, order)
    given = ngram_totals(matches.hypothesis_lengths, order)[:, None] * (wanted > 0)
    columns = np.stack(np.broadcast_arrays(given, wanted, matches.shared), axis=-1)
    return columns.reshape(*columns.shape[:3], -1)


def _words(line: str) -> list[str]:
    """Each word gives up one punctuation mark: its last character, or else its first."""
    words: list[str] = []
    for word in line.split():
        if word.isalpha() or len(word) == 1:
            words.append(word)
        elif word[-1] in _PUNCTUATION:
            words += word[:-1], word[-1]
        elif word[0] in _PUNCTUATION:
            words += word[0], word[1:]
        else:
            words.append(word)
    return words
