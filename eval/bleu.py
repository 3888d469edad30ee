"""BLEU with sacreBLEU's tokenisers and formula, and as Moses' `multi-bleu.perl` has it."""

import re
from functools import lru_cache
from typing import Any

import numpy as np
import sacrebleu

from targman.errors import UserError
from targman.eval.metric import Floats, Metric, Texts
from targman.eval.ngrams import Splitter, count_matches, ngram_totals

ORDER = 4
TOKENIZERS = ("13a", "intl", "char", "zh", "none")
SACREBLEU_VERSION = f"version:{sacrebleu.__version__}"


def word_splitter(tokenizer: str) -> Splitter:
    """One of sacreBLEU's tokenisers, for normalised lines."""
    if tokenizer not in TOKENIZERS:
        raise UserError(f"unknown tokeniser {tokenizer!r}: use one of {', '.join(TOKENIZERS)}")
    if tokenizer == "none":
        return str.split
    tokenize = sacrebleu.BLEU(tokenize=tokenizer).tokenizer
    if tokenizer != "13a":
        return lambda line: tokenize(line).split()
    # No rule of 13a looks across a space or touches letters, so few words need to go through it.
    cached = lru_cache(1 << 16)(tokenize)
    return lambda line: " ".join([w if w.isalpha() else cached(w) for w in line.split()]).split()


class Bleu(Metric):
    """Columns: hypothesis length, reference length, four match counts and four totals."""

    label = "BLEU"
    _smoothing = "exp"

    def __init__(self, tokenizer: str) -> None:
        self._split = word_splitter(tokenizer)
        self.signature = f"eff:no|tok:{tokenizer}|smooth:exp|{SACREBLEU_VERSION}"

    def statistics(self, texts: Texts) -> Floats:
        shared, given, wanted = count_matches(texts, ORDER, self._split, pooled=True)
        if not self.as_written:
            wanted = np.where(texts.usable, wanted, np.inf)
        wanted = np.sort(wanted, axis=0)  # of two equally close lengths, the shorter counts
        closest = np.abs(wanted - given[:, None]).argmin(axis=1)
        wanted = np.take_along_axis(wanted, closest, axis=0)
        return np.dstack([given, wanted, shared[:, 0], ngram_totals(given, ORDER)])

    def value(self, totals: Floats, *, short: bool = False) -> Floats:
        rows = totals.reshape(-1, totals.shape[-1]).astype(int).tolist()
        return np.reshape([self._compute(row, short).score for row in rows], totals.shape[:-1])

    def verse_values(self, statistics: Floats) -> Floats:
        """sacreBLEU's sentence BLEU, which skips the orders that a short verse cannot have."""
        return self.value(statistics, short=not self.as_written)

    def details(self, totals: Floats) -> dict[str, Any]:
        """The parts of one score."""
        result = self._compute(totals.astype(int).tolist())
        return {
            "precisions": result.precisions,
            "brevity_penalty": result.bp,
            "length_ratio": result.ratio,
            "hypothesis_length": result.sys_len,
            "reference_length": result.ref_len,
        }

    def _compute(self, row: list[int], short: bool = False) -> Any:
        shared, totals = row[2 : 2 + ORDER], row[2 + ORDER :]
        return sacrebleu.BLEU.compute_bleu(
            shared, totals, row[0], row[1], self._smoothing, effective_order=short
        )


class MultiBleu(Bleu):
    """The text as written, cut at ASCII spaces, with no smoothing."""

    label = "multi-bleu"
    as_written = True
    _smoothing = "none"

    def __init__(self, lowercase: bool = False) -> None:
        words = re.compile(r"\S+", re.ASCII).findall
        # The script works on bytes, so its -lc changes only A to Z.
        self._split = (lambda line: words(line.encode().lower().decode())) if lowercase else words
        self.signature = "tok:none|smooth:none"
