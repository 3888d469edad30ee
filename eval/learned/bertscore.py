"""BERTScore's F1 (Zhang et al. 2020) without idf or rescaling, equal to bert-score's."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from targman import progress
from targman.errors import UserError
from targman.eval.learned.base import Learned, cannot_fetch, length_batches, model_name
from targman.eval.learned.encoder import ready, run, start_torch
from targman.eval.means import Pair

MODEL = "google-bert/bert-base-multilingual-cased"
_LAYER = 9
_PAIRS_AT_ONCE = 1_200  # their vectors take about 200 MB


class _Line(NamedTuple):
    vectors: NDArray[np.float32]  # [token, width], each of length 1
    counted: NDArray[np.bool_]  # the marks around a line can be matched, but are not scored


class BertScore(Learned):
    """`model` is a hub name or a folder, with `@LAYER` after it for another layer than 9."""

    def __init__(self, model: str, paper: bool) -> None:
        start_torch("BERTScore")
        name, at, layer = model.rpartition("@")
        name, depth = (name, int(layer)) if at and layer.isdecimal() else (model, _LAYER)
        self._tokenizer, self._model = _load(name or MODEL, depth)
        settings = f"model:{model_name(name or MODEL)}|layer:{depth}|idf:no|rescale:no"
        super().__init__("BERTScore", settings, paper=paper, best=not paper)

    def unknown(self, words: list[str]) -> list[bool]:
        return [self._tokenizer.unk_token_id in ids for ids in self._tokenizer(words).input_ids]

    def score_pairs(self, pairs: Sequence[Pair]) -> list[float]:
        scores = []
        starts = range(0, len(pairs), _PAIRS_AT_ONCE)
        for start in progress.track(starts, self.label, len(starts)):
            some = pairs[start : start + _PAIRS_AT_ONCE]
            lines = self._embed(list(dict.fromkeys(line for pair in some for line in pair[:2])))
            scores += [_f1(lines[pair.hypothesis], lines[pair.reference]) for pair in some]
        return scores

    def _embed(self, lines: list[str]) -> dict[str, _Line]:
        limit = min(self._tokenizer.model_max_length, self._model.config.max_position_embeddings)
        ids = self._tokenizer(lines, truncation=True, max_length=limit).input_ids
        marks = [self._tokenizer.cls_token_id, self._tokenizer.sep_token_id]
        embedded = {}
        for batch in length_batches(ids):
            states = run(self._model, input_ids=[ids[index] for index in batch])
            states /= np.linalg.norm(states, axis=-1, keepdims=True)
            for index, vectors in zip(batch, states, strict=True):
                counted = ~np.isin(ids[index], marks)
                embedded[lines[index]] = _Line(vectors[: len(counted)], counted)
        return embedded


def _f1(given: _Line, wanted: _Line) -> float:
    if not given.counted.any() or not wanted.counted.any():
        return 0.0
    similarity = given.vectors @ wanted.vectors.T
    precision = similarity.max(axis=1)[given.counted].mean()
    recall = similarity.max(axis=0)[wanted.counted].mean()
    return float(2 * precision * recall / (precision + recall))


@lru_cache(1)
def _load(model: str, layer: int) -> tuple[Any, Any]:
    """The tokenizer, and the encoder without its layers above `layer`."""
    from transformers import AutoConfig, AutoModel, AutoTokenizer

    try:
        config = AutoConfig.from_pretrained(model)
        if not 1 <= layer <= config.num_hidden_layers:
            raise UserError(
                f"{model} has no layer {layer}: give bertscore={model}@LAYER, "
                f"from 1 to {config.num_hidden_layers}"
            )
        config.num_hidden_layers = layer
        encoder = AutoModel.from_pretrained(model, config=config)
        return AutoTokenizer.from_pretrained(model), ready(encoder)
    except (OSError, ValueError) as error:
        raise UserError(cannot_fetch(model, type(error).__name__)) from None
