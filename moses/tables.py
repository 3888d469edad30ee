"""Moses' text phrase tables and reordering tables."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from targman.errors import UserError
from targman.moses.lines import numbered_lines
from targman.smt.bitext import Bitext, ragged, with_links
from targman.smt.hashing import row_keys
from targman.smt.kernels import Array
from targman.smt.table import ENTRY, Table, build_table, floored_log

_SEPARATOR = "|||"
_MAX_PHRASE_WORDS = 1000

Numbering = Callable[[str], int]


def _scores(text: str, count: int, where: str) -> list[float]:
    try:
        scores = [float(score) for score in text.split()]
    except ValueError:
        scores = []
    if len(scores) != count or not all(0 <= score < 1e30 for score in scores):
        raise UserError(f"{where}: expected {count} probabilities, as the ini has {count} weights")
    return scores


def _rows(path: Path, count: int) -> Iterator[tuple[str, str, str, list[float], str]]:
    """Each line's place, source, target, scores and alignment."""
    for number, line in numbered_lines(path):
        where = f"{path}, line {number}"
        source, target, scores, links = (line.split(_SEPARATOR) + [""] * 3)[:4]
        yield where, source.strip(" "), target.strip(" "), _scores(scores, count, where), links


def _links(text: str, source_length: int, target_length: int, where: str) -> list[int]:
    links: list[int] = []
    for link in dict.fromkeys(text.split()):
        f, _, e = link.partition("-")
        if not (
            f.isdecimal()
            and e.isdecimal()
            and len(link) < 10
            and int(f) < source_length
            and int(e) < target_length
        ):
            raise UserError(f"{where}: {link!r} is not a link between words of this pair")
        links += int(f), int(e)
    return links


def read_table(
    path: Path,
    score_count: int,
    reordering: Path | None,
    source_number: Numbering,
    target_number: Numbering,
) -> tuple[Table, Bitext]:
    """A phrase table with its reordering scores, and the aligned text that it points into."""
    turns = {}
    if reordering:
        turns = {(source, target): row for _, source, target, row, _ in _rows(reordering, 6)}
    sources, targets, links, scores, orientations = [], [], [], [], []
    for where, source, target, row, alignment in _rows(path, score_count):
        sources.append([source_number(word) for word in source.split(" ") if word])
        targets.append([target_number(word) for word in target.split(" ") if word])
        if not sources[-1] or max(len(sources[-1]), len(targets[-1])) > _MAX_PHRASE_WORDS:
            raise UserError(f"{where}: a phrase must have 1 to {_MAX_PHRASE_WORDS} words")
        links.append(_links(alignment, len(sources[-1]), len(targets[-1]), where))
        scores.append(row)
        orientations.append(turns.get((source, target), [1.0] * 6))
    if not sources:
        raise UserError(f"{path}: the phrase table is empty")
    text = with_links(ragged(sources), ragged(targets), links)
    entries = np.zeros(len(sources), ENTRY)
    for side, rows in (("source", text.source), ("target", text.target)):
        entries[f"{side}_at"], entries[f"{side}_length"] = rows.starts[:-1], np.diff(rows.starts)
    logs = floored_log(np.array(scores)), floored_log(np.array(orientations))
    return build_table(row_keys(*text.source), entries, *logs), text


def table_lines(
    table: Table, text: Bitext, source_words: Sequence[str], target_words: Sequence[str]
) -> Iterator[tuple[str, str]]:
    """For each entry, its line in the phrase table and in the reordering table."""
    sources = [source_words[word] for word in text.source.values.tolist()]
    targets = [target_words[word] for word in text.target.values.tolist()]
    linked, link_starts = text.links.values.tolist(), text.links.starts.tolist()
    turns = [_probabilities(row) for row in np.exp(table.orientations).tolist()]
    for entry, scores in zip(
        _in_blocks(table.entries), _in_blocks(np.exp(table.scores.astype(float))), strict=True
    ):
        f0, e0, before, after, _, source_length, target_length = entry
        sides = sources[f0 : f0 + source_length], targets[e0 : e0 + target_length]
        pair = " ||| ".join(map(" ".join, sides))
        links = " ".join(
            f"{linked[link] - f0}-{e}"
            for e in range(target_length)
            for link in range(link_starts[e0 + e], link_starts[e0 + e + 1])
        )
        yield (
            f"{pair} ||| {_probabilities(scores)} ||| {links}",
            f"{pair} ||| {turns[before]} {turns[after]}",
        )


def _probabilities(row: Sequence[float]) -> str:
    return " ".join([f"{value:.6g}" for value in row])


def _in_blocks(rows: Array) -> Iterator[Any]:
    """The rows as Python values, without all of them in memory at once."""
    for start in range(0, len(rows), 65536):
        yield from rows[start : start + 65536].tolist()
