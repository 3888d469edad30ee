"""fairseq's beam search and scoring on a converted model, which stays loaded.

    python -m plugin.server SETUP

SETUP and each request are JSON. An answer is one line: `=` and JSON. Tokens travel as ids.
"""

import argparse
import json
import math
import sys
from types import SimpleNamespace
from typing import Any

import torch
from fairseq.data import Dictionary
from fairseq.data.data_utils import collate_tokens
from fairseq.models.transformer import TransformerModel
from fairseq.sequence_generator import SequenceGenerator

from .task import load_weights, repeated


class Server:
    """A model, on the GPU in half precision if it may and can be."""

    def __init__(
        self, architecture: dict[str, Any], sizes: list[int], weights: str, gpu: bool, half: bool
    ) -> None:
        source, self._target = map(_dictionary, sizes)
        task = SimpleNamespace(source_dictionary=source, target_dictionary=self._target)
        self._model = TransformerModel.build_model(argparse.Namespace(**architecture), task).eval()
        load_weights(self._model, weights)
        self._device = "cuda" if gpu and torch.cuda.is_available() else "cpu"
        self._model.to(self._device, torch.half if half and self._device == "cuda" else None)

    def search(
        self, sources: list[list[int]], beam: int, limit: int, forced: list[int], free: bool
    ) -> list[list[tuple[list[int], float]]]:
        """Each source's final beam: tokens up to the end of the line, and their log probability."""
        generator = SequenceGenerator(
            [self._model],
            self._target,
            beam_size=beam,
            max_len_b=limit,
            min_len=0 if free else len(forced) + 1,
            unk_penalty=0 if free else math.inf,
        )
        encoded = self._inputs(sources)
        prefix = repeated(forced[0], encoded["src_tokens"]) if forced else None
        beams = generator.generate([self._model], {"net_input": encoded}, prefix_tokens=prefix)
        return [
            [(one["tokens"].tolist(), float(one["positional_scores"].sum())) for one in found]
            for found in beams
        ]

    def score(self, sources: list[list[int]], targets: list[list[int]]) -> list[list[float]]:
        """The log probability of each token of each target, which ends with the end of the line."""
        written = self._padded(targets)
        previous = self._padded(targets, move_eos_to_beginning=True)
        logits = self._model(**self._inputs(sources), prev_output_tokens=previous)[0]
        values = logits.float().log_softmax(-1).gather(-1, written[..., None])[..., 0].tolist()
        return [row[: len(target)] for row, target in zip(values, targets, strict=True)]

    def _inputs(self, sources: list[list[int]]) -> dict[str, torch.Tensor]:
        lengths = torch.tensor([len(source) for source in sources], device=self._device)
        return {"src_tokens": self._padded(sources, left_pad=True), "src_lengths": lengths}

    def _padded(self, lines: list[list[int]], **options: bool) -> Any:
        tensors = [torch.tensor(line) for line in lines]
        return collate_tokens(tensors, self._target.pad(), **options).to(self._device)


def _dictionary(size: int) -> Any:
    dictionary = Dictionary()
    for index in range(len(dictionary), size):
        dictionary.add_symbol(str(index))
    return dictionary


if __name__ == "__main__":
    with torch.no_grad():
        server = Server(**json.loads(sys.argv[1]))
        for request in map(json.loads, sys.stdin):
            answer = (server.score if "targets" in request else server.search)(**request)
            print("=" + json.dumps(answer), flush=True)
