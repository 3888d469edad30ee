"""A sentence's translation options, and the best that each stretch of it can score."""

import numpy as np

from targman.smt.features import UNKNOWN_WORD, UNKNOWN_WORD_COST
from targman.smt.hashing import SEED, find, mix
from targman.smt.hints import score_hints
from targman.smt.joint import score_joint
from targman.smt.kernels import Array, Record, inner, kernel, view
from targman.smt.model import Search, Tables
from targman.smt.ranking import estimate_words
from targman.smt.workspace import WINDOW, Options, Sentence

_SCAN_IN_CONTEXT = 4  # the context may promote entries from this many times as far down the table


@view
def target_words(tables: Tables, sentence: Sentence, entry: int) -> Array:
    """The target words of a table entry or an extra."""
    if entry < 0:
        extra = sentence.extras[~entry]
        return sentence.extra_words[extra.target_at : extra.target_at + extra.target_length]
    row = tables.table.entries[entry]
    return tables.text.target.values[row.target_at : row.target_at + row.target_length]


@inner
def _offer(options: Array, span: Record, limit: int, estimate: float) -> Record:
    """Make room for an option among its span's best, and return it for the caller to fill."""
    place = span.last + 0
    while place > span.first and options[place - 1].estimate < estimate:
        options[place] = options[place - 1]
        place -= 1
    span.last = min(span.last + 1, span.first + limit)
    options[place].estimate = estimate
    return options[place]


@inner
def score_in_context(
    tables: Tables, sentence: Sentence, place: tuple[int, int, int], history: int, features: Array
) -> float:
    """The weighted hint and joint model scores of an (entry, start, end), added to `features`."""
    (entry, start, end), layout, score = place, tables.layout, 0.0
    words = target_words(tables, sentence, entry)
    if len(sentence.hints.weights):
        weights, values = tables.weights[layout.hints :], features[layout.hints :]
        score += score_hints(sentence.hints, history, words, weights, values)
    if layout.joint < layout.size:
        row = tables.table.entries[max(entry, 0)]
        at = (row.source_at + 0, row.target_at + 0) if entry >= 0 else (0, -1)
        value = score_joint(tables.joint, sentence.contexts[start:end], history, words, at)
        features[layout.joint] += value
        score += tables.weights[layout.joint] * value
    return score


@inner
def _add_entries(
    tables: Tables,
    search: Search,
    sentence: Sentence,
    found: Options,
    place: tuple[int, int, int],
    tally: Array,
) -> None:
    """Offer the best entries of a table group for a span: `place` is (group, start, end)."""
    (group, start, end), table = place, tables.table
    in_context = tables.layout.hints < tables.layout.size
    scan = search.table_limit * (_SCAN_IN_CONTEXT if in_context else 1)
    for row in range(table.starts[group], min(table.starts[group + 1], table.starts[group] + scan)):
        entry = table.entries[row]
        estimate = entry.estimate + 0.0
        if in_context:
            estimate += score_in_context(tables, sentence, (row + 0, start, end), 0, tally)
        option = _offer(
            found.options, found.spans[start, end - start], search.table_limit, estimate
        )
        option.entry, option.before, option.after = row, entry.before, entry.after


@inner
def _add_extra(
    tables: Tables,
    search: Search,
    sentence: Sentence,
    found: Options,
    span: Record,
    row: int,
    tally: Array,
) -> None:
    estimate = estimate_words(tables, target_words(tables, sentence, ~row))
    place = ~row, sentence.extras[row].start + 0, sentence.extras[row].end + 0
    estimate += score_in_context(tables, sentence, place, 0, tally)
    if not sentence.extras[row].forced:
        estimate += tables.weights[UNKNOWN_WORD] * UNKNOWN_WORD_COST
    option = _offer(found.options, span, search.table_limit, estimate)
    option.entry, option.before, option.after = ~row, 0, 0


@inner
def _estimate_future(found: Options, length: int) -> None:
    """Fill `future`: the best sum of estimates over any way of cutting a stretch into phrases."""
    future, longest = found.future, found.spans.shape[1] - 1
    future[length, 0] = future[length, WINDOW + 1] = 0
    for start in range(length - 1, -1, -1):
        future[start, 0] = 0
        future[start, 1:] = -np.inf
        for size in range(1, min(longest, length - start) + 1):
            span = found.spans[start, size]
            if span.first < span.last:
                best, rest = found.options[span.first].estimate, future[start + size]
                future[start, WINDOW + 1] = max(future[start, WINDOW + 1], best + rest[WINDOW + 1])
                for total in range(size, min(WINDOW, length - start) + 1):
                    future[start, total] = max(future[start, total], best + rest[total - size])


@kernel
def collect_options(
    tables: Tables, search: Search, sentence: Sentence, found: Options, tally: Array
) -> None:
    """Fill `found` for the sentence. Words under a forced extra must be given as -1."""
    words, extras = sentence.words, sentence.extras
    count = first_extra = 0
    for start in range(len(words)):
        while first_extra < len(extras) and extras[first_extra].start < start:
            first_extra += 1
        key = SEED
        for end in range(start + 1, min(start + found.spans.shape[1] - 1, len(words)) + 1):
            span = found.spans[start, end - start]
            span.first = span.last = count
            key = mix(key, words[end - 1])
            group = find(tables.table.sources, key)
            if group >= 0:
                _add_entries(tables, search, sentence, found, (group, start, end), tally)
            row = first_extra
            while group < 0 and row < len(extras) and extras[row].start == start:
                if extras[row].end == end:
                    _add_extra(tables, search, sentence, found, span, row, tally)
                row += 1
            for option in found.options[span.first : span.last]:
                option.start, option.end = start, end
            count = span.last
    _estimate_future(found, len(words))
