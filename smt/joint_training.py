"""Training the joint model by noise-contrastive estimation, so that it needs no normalising."""

import math
from typing import NamedTuple

import numpy as np

from targman.smt.bitext import Bitext, row_numbers
from targman.smt.hashing import mix
from targman.smt.history import LENGTH
from targman.smt.joint import BLANK, REACH, WINDOW, Joint, add_gated, source_row
from targman.smt.kernels import Array, Key, inner, kernel

_WIDTH = 192
_EPOCHS = 3  # more only learn the training text by heart
_RATE, _GATE_RATE = 0.15, 0.15
_INPUT_ENERGY, _OUTPUT_ENERGY = 0.01, 0.5  # where the AdaGrad sums start
_DROPOUT, _BLANKED_PERCENT = 0.2, 15
_NOISE_WORDS = 24
_NOISE_TABLE = 1 << 18
_INPUTS = WINDOW + LENGTH


class _Learner(NamedTuple):
    """The state of stochastic gradient descent, with one AdaGrad sum for each row of weights."""

    source_energy: Array
    target_energy: Array
    output_energy: Array
    noise: Array  # words, each as often as it should be drawn
    log_noise: Array  # for each word, the log of its expected count among the noise words
    masks: Array  # dropout factors, from which each example takes a slice
    rows: Array  # the embedding row of each input
    hidden: Array
    slope: Array


@inner
def _draw(key: Key, index: int, size: int) -> int:
    return int(np.int64(mix(key, index) >> np.uint64(33))) % size


@inner
def _choose_rows(
    joint: Joint, text: Bitext, sentence: int, position: int, key: Key, learner: _Learner
) -> None:
    """Look up an example's inputs, and blank some so that the model learns to do without them."""
    first, rows = text.source.starts[sentence], learner.rows
    words = text.source.values[first : text.source.starts[sentence + 1]]
    for place in range(WINDOW):
        rows[place] = source_row(joint, words, joint.anchors[position] - first + place - REACH)
    for back in range(LENGTH):
        before = position - 1 - back - text.target.starts[sentence]
        word = text.target.values[position - 1 - back] + 1 if before >= 0 else BLANK
        rows[WINDOW + back] = len(joint.targets) - 1 if before == -1 else word
    for place in range(_INPUTS):
        if _draw(key, place, 100) < _BLANKED_PERCENT:
            rows[place] = BLANK


@inner
def _learn_output(
    joint: Joint, learner: _Learner, word: int, label: float, rate: float, norm: float
) -> None:
    """One logistic step on a true or a noise word."""
    output, hidden, slope = joint.outputs[word], learner.hidden, learner.slope
    score = joint.biases[word]
    for unit in range(len(hidden)):
        score += hidden[unit] * output[unit]
    error = np.float32(label - 1 / (1 + math.exp(learner.log_noise[word] - score)))
    if abs(error) < 2e-3:
        return
    learner.output_energy[word] += error * error * norm
    step = np.float32(rate * error / math.sqrt(learner.output_energy[word]))
    for unit in range(len(hidden)):
        slope[unit] += error * output[unit]
        output[unit] += step * hidden[unit]
    joint.biases[word] += step


@inner
def _learn_input(
    embedding: Array, gate: Array, slope: Array, step: float, gate_step: float
) -> None:
    for unit in range(len(slope)):
        old = embedding[unit]
        embedding[unit] += np.float32(step) * slope[unit] * gate[unit]
        gate[unit] += np.float32(gate_step) * slope[unit] * old


@kernel
def _epoch(
    joint: Joint,
    text: Bitext,
    sentences: Array,
    order: Array,
    seed: Key,
    learner: _Learner,
    rate: float,
) -> None:
    hidden, slope, rows = learner.hidden, learner.slope, learner.rows
    for position in order:
        key = mix(seed, position + 0)
        _choose_rows(joint, text, sentences[position] + 0, position + 0, key, learner)
        hidden[:] = slope[:] = 0
        for place in range(_INPUTS):
            table = joint.sources if place < WINDOW else joint.targets
            add_gated(hidden, joint.gates[place], table[rows[place]])
        mask = learner.masks[_draw(key, -1, len(learner.masks) - len(hidden)) :]
        norm = np.float32(0)
        for unit in range(len(hidden)):
            hidden[unit] = max(hidden[unit], np.float32(0)) * mask[unit]
            norm += hidden[unit] * hidden[unit]
        for sample in range(_NOISE_WORDS + 1):
            noise = learner.noise[_draw(key, _INPUTS + sample, _NOISE_TABLE)]
            word = noise if sample else text.target.values[position]
            _learn_output(
                joint, learner, word + 0, 0.0 if sample else 1.0, rate, float(norm) / len(hidden)
            )
        norm = np.float32(0)
        for unit in range(len(hidden)):
            slope[unit] *= mask[unit] if hidden[unit] > 0 else np.float32(0)
            norm += slope[unit] * slope[unit]
        for place in range(_INPUTS):
            table, energy = (
                (joint.sources, learner.source_energy)
                if place < WINDOW
                else (joint.targets, learner.target_energy)
            )
            energy[rows[place]] += norm / len(hidden)
            step = rate / math.sqrt(energy[rows[place]])
            _learn_input(table[rows[place]], joint.gates[place], slope, step, rate * _GATE_RATE)


def anchors_of(text: Bitext) -> Array:
    """Each target word's middle link. An unaligned word takes that of the next aligned one."""
    starts, sentences = text.links.starts, row_numbers(text.target)
    aligned = np.flatnonzero(np.diff(starts))
    middles = np.r_[text.links.values[(starts[aligned] + starts[aligned + 1]) // 2], 2**31 - 1]
    following = middles[np.searchsorted(aligned, np.arange(len(sentences)))]
    anchors: Array = np.minimum(following, text.source.starts[sentences + 1] - 1).astype(np.int32)
    return anchors


def train_joint(
    text: Bitext,
    examples: int,
    source_words: int,
    target_words: int,
    seed: int,
) -> Joint:
    """Learn from the first `examples` target positions of the text."""
    rng = np.random.default_rng(seed)
    counts = np.bincount(text.target.values[:examples], minlength=target_words) + 0.1
    noise = counts**0.75 / (counts**0.75).sum()

    def random(rows: int, scale: float) -> Array:
        return scale * rng.standard_normal((rows, _WIDTH), np.float32)

    gates = random(_INPUTS, 0.3)
    gates[[REACH, WINDOW]] += 1
    biases = np.log(counts / counts.sum()).astype(np.float32)
    embeddings = random(source_words + 2, 0.05), random(target_words + 2, 0.05)
    joint = Joint(*embeddings, gates, random(target_words, 0.02), biases, anchors_of(text))
    learner = _Learner(
        np.full(source_words + 2, _INPUT_ENERGY),
        np.full(target_words + 2, _INPUT_ENERGY),
        np.full(target_words, _OUTPUT_ENERGY),
        rng.choice(target_words, _NOISE_TABLE, p=noise).astype(np.int32),
        np.log(_NOISE_WORDS * noise),
        ((rng.random(4096) > _DROPOUT) / (1 - _DROPOUT)).astype(np.float32),
        np.empty(_INPUTS, np.int64),
        *np.empty((2, _WIDTH), np.float32),
    )
    sentences = row_numbers(text.target)
    for epoch in range(_EPOCHS):
        key = np.uint64(rng.integers(1 << 62))
        _epoch(
            joint,
            text,
            sentences,
            rng.permutation(examples),
            key,
            learner,
            _RATE * (1 - epoch / _EPOCHS),
        )
    return joint
