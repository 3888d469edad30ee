"""BLEURT (Sellam et al. 2020), from checkpoints in the format of bleurt-pytorch.

That package no longer imports, but the network is one that transformers has: RemBERT for
BLEURT-20, and BERT for the older checkpoints.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from targman import progress
from targman.errors import UserError, require
from targman.eval.learned.base import Learned, find_checkpoint, length_batches, model_name
from targman.eval.learned.encoder import ready, run, start_torch
from targman.eval.means import Pair
from targman.files import read_json

MODEL = "lucadiliello/BLEURT-20"
_WEIGHTS = ("model.safetensors", "pytorch_model.bin")


class _Vocabulary(NamedTuple):
    encode: Callable[[str], list[int]]
    start: int
    separator: int
    unknown: int


class Bleurt(Learned):
    """`model` is a hub name or a folder."""

    def __init__(self, model: str, paper: bool) -> None:
        start_torch("BLEURT")
        self._vocabulary, self._model = _load(model or MODEL)
        super().__init__("BLEURT", f"model:{model_name(model or MODEL)}", paper=paper, best=False)

    def unknown(self, words: list[str]) -> list[bool]:
        return [self._vocabulary.unknown in self._vocabulary.encode(word) for word in words]

    def score_pairs(self, pairs: Sequence[Pair]) -> list[float]:
        ids, kinds = zip(*map(self._encode, pairs), strict=True)
        scores = np.zeros(len(pairs))
        batches = list(length_batches(ids))
        for batch in progress.track(batches, self.label, len(batches)):
            inputs = {"input_ids": [ids[i] for i in batch]}
            scores[batch] = run(self._model, **inputs, token_type_ids=[kinds[i] for i in batch])[
                :, 0
            ]
        return list(scores)

    def _encode(self, pair: Pair) -> tuple[list[int], list[int]]:
        """The reference, then the hypothesis. If they do not fit, the longer one is cut."""
        encode, start, separator, _ = self._vocabulary
        wanted, given = encode(pair.reference), encode(pair.hypothesis)
        room = self._model.config.max_position_embeddings - 3
        given = given[: max(room // 2, room - len(wanted))]
        first, second = [start, *wanted[: room - len(given)], separator], [*given, separator]
        return first + second, [0] * len(first) + [1] * len(second)


@lru_cache(1)
def _load(model: str) -> tuple[_Vocabulary, Any]:
    folder = find_checkpoint(model, ("*.json", "spm.model", "vocab.txt", *_WEIGHTS))
    weights = next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)
    if weights is None or read_json(folder / "config.json").get("model_type") != "bleurt":
        raise UserError(f"{model} is not a PyTorch BLEURT checkpoint: use one such as {MODEL}")
    return _vocabulary(folder), ready(_network(read_json(folder / "config.json"), weights))


def _network(settings: dict[str, Any], weights: Path) -> Any:
    import transformers

    settings = {key: value for key, value in settings.items() if key != "model_type"}
    if width := settings.get("embedding_size"):
        config = transformers.RemBertConfig(**settings, input_embedding_size=width)
        kind = transformers.RemBertForSequenceClassification
    else:
        config = transformers.BertConfig(**settings)
        kind = transformers.BertForSequenceClassification
    config.num_labels = 1
    state = {}
    for name, tensor in transformers.modeling_utils.load_state_dict(str(weights)).items():
        name = name.replace("embedding_projection", "embedding_hidden_mapping_in")
        state[name.replace("bleurt.", f"{kind.base_model_prefix}.")] = tensor
    network, report = kind.from_pretrained(
        None, config=config, state_dict=state, output_loading_info=True
    )
    if report["missing_keys"]:
        raise UserError(f"{weights} lacks {min(report['missing_keys'])}: download it again")
    return network


def _vocabulary(folder: Path) -> _Vocabulary:
    marks = ["[CLS]", "[SEP]"]
    if (folder / "spm.model").is_file():
        require("sentencepiece", "metrics", "BLEURT")
        from sentencepiece import SentencePieceProcessor

        pieces = SentencePieceProcessor(model_file=str(folder / "spm.model"))
        start, separator = pieces.piece_to_id(marks)
        return _Vocabulary(pieces.encode, start, separator, pieces.unk_id())
    if not (folder / "vocab.txt").is_file():
        raise UserError(f"{folder} has neither spm.model nor vocab.txt: download it again")
    from transformers import BertTokenizer

    words = BertTokenizer.from_pretrained(folder)
    start, separator = words.convert_tokens_to_ids(marks)
    return _Vocabulary(
        lambda line: words.encode(line, add_special_tokens=False),
        start,
        separator,
        words.unk_token_id,
    )
