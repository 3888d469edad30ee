"""N-gram models in the ARPA text format."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from targman.errors import UserError
from targman.moses.lines import numbered_lines
from targman.smt.ngrams import BEGIN, END, RESERVED, UNKNOWN, Ngrams

_MARKS = {"<unk>": UNKNOWN, "<s>": BEGIN, "</s>": END}
_MISSING_UNKNOWN = -100.0  # KenLM's score for a new word when the file gives none
_HEADING = re.compile(r"\\(\d+)-grams:")
_COUNT = re.compile(r"ngram\s+(\d+)\s*=\s*(\d+)")
_FIELD = re.compile(r"[^ \t]+")

_Rows = dict[tuple[int, int], tuple[int, float, float]]  # (context, symbol): row, score, backoff


def read_arpa(path: Path, number_of: Callable[[str], int]) -> list[Ngrams]:
    """Read a model. `number_of` gives each word's number."""
    symbols = dict(_MARKS)
    declared: list[int] = []
    levels: list[_Rows] = []
    for number, line in numbered_lines(path):
        where = f"{path}, line {number}"
        if line == "\\end\\":
            break
        if heading := _HEADING.fullmatch(line):
            if heading[1] != str(len(levels) + 1):
                raise UserError(f"{where}: expected the {len(levels) + 1}-grams here")
            levels.append({})
        elif levels:
            fields = _FIELD.findall(line)
            if len(levels) == 1 and len(fields) > 1 and fields[1] not in symbols:
                symbols[fields[1]] = number_of(fields[1]) + RESERVED
            _add_ngram(levels, fields, symbols, where)
        elif count := _COUNT.fullmatch(line):
            declared.append(int(count[2]))
    if not levels:
        raise UserError(f"{path}: not an ARPA language model; give the text file, not a binary one")
    if declared != [len(rows) for rows in levels]:
        raise UserError(f"{path}: holds other n-gram counts than it declares; is it cut short?")
    levels[0].setdefault((0, UNKNOWN), (len(levels[0]), _MISSING_UNKNOWN, 0.0))
    return [_as_arrays(rows) for rows in levels]


def _add_ngram(levels: list[_Rows], fields: list[str], symbols: dict[str, int], where: str) -> None:
    order = len(levels)
    try:
        score, backoff = float(fields[0]), float(fields[order + 1]) if fields[order + 1 :] else 0.0
        context = 0
        for rows, word in zip(levels[:-1], fields[1:order], strict=True):
            context = rows[context, symbols[word]][0]
        key = context, symbols[fields[order]]
    except (ValueError, IndexError):
        raise UserError(f"{where}: expected a score and {order} words") from None
    except KeyError:
        raise UserError(f"{where}: the start of this n-gram is not in the lower orders") from None
    if math.isnan(score + backoff) or key in levels[-1]:
        raise UserError(f"{where}: this n-gram is repeated or has no proper score")
    levels[-1][key] = len(levels[-1]), _bounded(score), _bounded(backoff)


def _bounded(score: float) -> float:
    """A logarithm that sums and differences stay finite with: some tools write -inf."""
    return min(max(score, -1e4), 1e4)


def _as_arrays(rows: _Rows) -> Ngrams:
    contexts, symbols = np.array(list(rows), np.int32).reshape(-1, 2).T.copy()
    _, scores, backoffs = np.array(list(rows.values()), np.float32).reshape(-1, 3).T.copy()
    return Ngrams(contexts, symbols, scores, backoffs)


def arpa_lines(model: Sequence[Ngrams], words: Sequence[str]) -> Iterator[str]:
    """The lines of an ARPA file. `words` spells each word number."""
    spelling = [*_MARKS, *words]
    if len(model) == 1:  # KenLM opens nothing below a bigram model
        model = [*model, Ngrams(*(array[:0] for array in model[0]))]
    yield "\\data\\"
    for order, ngrams in enumerate(model, 1):
        yield f"ngram {order}={len(ngrams.symbols)}"
    texts = [""]
    for order, ngrams in enumerate(model, 1):
        yield f"\n\\{order}-grams:"
        pairs = zip(ngrams.contexts.tolist(), ngrams.symbols.tolist(), strict=True)
        texts = [f"{texts[context]} {spelling[symbol]}" for context, symbol in pairs]
        rows = zip(texts, ngrams.scores.tolist(), ngrams.backoffs.tolist(), strict=True)
        for text, score, backoff in rows:
            yield f"{score:.8g}\t{text[1:]}" + (f"\t{backoff:.8g}" if order < len(model) else "")
    yield "\n\\end\\"
