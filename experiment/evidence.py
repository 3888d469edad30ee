"""Signs that a translation is right or wrong, gathered the same way for every engine."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from targman.engine import Hypothesis
from targman.experiment.memory import Memory
from targman.text.neighbours import Floats, Integers, Keys, closest, pair_keys, token_keys
from targman.text.pipeline import Words
from targman.text.tokens import is_word

N_BEST = 5  # hypotheses whose agreement is counted
_SAMPLE = 128  # verses looked at for each target token
_NEIGHBOURS = 10
_MIN_ASSOCIATION = 0.03


class Evidence(NamedTuple):
    """Features of one translated sentence, and what fell out while gathering them."""

    words: Floats  # [target word, feature]
    sentence: Floats  # [feature]
    sizes: Floats  # [target word]: its letters
    association: Floats  # [source token, target token]: Dice coefficient over training verses
    similarities: Floats  # [training verse]
    known: list[bool]  # [source word]


def gather(
    memory: Memory, source: Words, target: Words, hypotheses: Sequence[Hypothesis]
) -> Evidence:
    """The evidence on the first hypothesis. Neither side may be empty."""
    best = hypotheses[0]
    source_keys, target_keys = token_keys(source.pieces), token_keys(target.pieces)
    similarities = memory.neighbours.similarities(source.pieces)
    near = closest(similarities, _NEIGHBOURS)
    source_counts = memory.source.find(source_keys)[1]
    target_counts = memory.target.find(target_keys)[1]
    together = _cooccurrences(memory, source_keys, target_keys)
    dice = 2 * together / np.maximum(source_counts[:, None] + target_counts, 1)
    support, votes = _neighbour_support(memory, target_keys, similarities, near)
    pair_support, pair_votes = _neighbour_support(
        memory, pair_keys(target_keys), similarities, near
    )
    pair_counts = np.log1p(memory.target.find(pair_keys(target_keys))[1])
    rivals = [set(hypothesis.text.split()) for hypothesis in hypotheses[:N_BEST]]
    scores = best.token_scores if len(best.token_scores or ()) == len(target.pieces) else None
    tokens = np.column_stack([
        np.log1p(target_counts),
        target_counts == 0,
        dice.max(axis=0),
        np.sqrt(dice.max(axis=0)),
        (together / (source_counts[:, None] + 2)).max(axis=0),
        (together / (target_counts + 2)).max(axis=0),
        support,
        votes,
        *_either_side(pair_support),
        *_either_side(pair_votes),
        *_either_side(pair_counts),
        [sum(piece in rival for rival in rivals) / len(rivals) for piece in target.pieces],
        np.exp(scores) if scores else np.zeros(len(target.pieces)),
    ])  # fmt: skip
    written = [word.strip() for word in target.words]
    sizes = np.array([len(word) for word in written], float)
    starts = np.searchsorted(target.owners, np.arange(len(written)))
    pieces = np.bincount(target.owners)
    words = np.column_stack([
        np.minimum.reduceat(tokens, starts),
        np.add.reduceat(tokens, starts) / pieces[:, None],
        np.log(pieces),
        np.log1p(sizes),
        [not is_word(word) for word in written],
    ])  # fmt: skip
    known = memory.knows(word.strip() for word in source.words)
    top = np.append(similarities[near], np.zeros(_NEIGHBOURS))
    source_pairs = memory.source.find(pair_keys(source_keys))[1]
    sentence = np.array([
        best.score / len(target.pieces),
        best.score / len(source.pieces),
        (best.score - hypotheses[:N_BEST][-1].score) / len(target.pieces),
        np.mean(scores) if scores else 0,
        top[0],
        top[:5].mean(),
        1 - known.mean(),
        np.mean(source_counts < 10),
        np.log1p(source_counts).mean(),
        (source_pairs > 0).sum() / len(source_keys),
        dice.max(axis=1).mean(),
        np.log(len(source.pieces)),
        np.log(len(target.pieces) / len(source.pieces)),
        np.log(len(target.pieces) / len(written)),
    ])  # fmt: skip
    return Evidence(words, np.nan_to_num(sentence), sizes, dice, similarities, known.tolist())


def likely_links(association: Floats) -> list[tuple[int, int]]:
    """For an engine that gives no links: each target token's most associated source token."""
    sources, targets = association.shape
    apart = np.abs(
        (np.arange(sources)[:, None] + 0.5) / sources - (np.arange(targets) + 0.5) / targets
    )
    weighted = association * (1 - apart) ** 2
    return [
        (i, j)
        for j, i in enumerate(weighted.argmax(axis=0).tolist())
        if weighted[i, j] >= _MIN_ASSOCIATION
    ]


def _cooccurrences(memory: Memory, source_keys: Keys, target_keys: Keys) -> Floats:
    """[source token, target token]: verses with both, estimated from a sample for common tokens."""
    starts, counts = memory.target.find(target_keys)
    sizes = np.minimum(counts, _SAMPLE)
    token = np.repeat(np.arange(len(sizes)), sizes)
    rank = np.arange(len(token)) - (np.cumsum(sizes) - sizes)[token]
    sample = memory.target.verses[starts[token] + rank * counts[token] // sizes[token]]
    together = np.zeros((len(source_keys), len(target_keys)))
    has_token = np.zeros(memory.size, bool)
    source_starts, source_counts = memory.source.find(source_keys)
    for row, start, count in zip(together, source_starts, source_counts, strict=True):
        has_token[:] = False
        has_token[memory.source.verses[start : start + count]] = True
        row[:] = np.bincount(token[has_token[sample]], minlength=len(sizes))
    return np.minimum(together * counts / np.maximum(sizes, 1), source_counts[:, None])


def _neighbour_support(
    memory: Memory, keys: Keys, similarities: Floats, near: Integers
) -> tuple[Floats, Floats]:
    """For each target key: the closest verse that has it, and its share of the nearest verses."""
    starts, counts = memory.target.find(keys)
    support, votes = np.zeros(len(keys)), np.zeros(len(keys))
    if (found := counts > 0).any():
        verses = memory.target.gather(starts, counts)
        runs = (np.cumsum(counts) - counts)[found]
        weights = np.zeros(memory.size)
        weights[near] = similarities[near] ** 2
        support[found] = np.maximum.reduceat(similarities[verses], runs)
        votes[found] = np.add.reduceat(weights[verses], runs) / max(weights[near].sum(), 1e-9)
    return support, votes


def _either_side(pairs: Floats) -> tuple[Floats, Floats]:
    """For each token, the lesser and the greater value of the two pairs that it is in."""
    padded = np.concatenate([pairs[:1], pairs, pairs[-1:]]) if len(pairs) else np.zeros(2)
    return np.minimum(padded[:-1], padded[1:]), np.maximum(padded[:-1], padded[1:])
