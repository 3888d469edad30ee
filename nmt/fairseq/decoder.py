"""Translating and scoring with fairseq's own beam search, in a process that stays loaded."""

import dataclasses
import json
import math
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from targman.errors import UserError
from targman.nmt.codec import SIDES, Codec
from targman.nmt.decoder import Candidate, NeuralDecoder, Part, length_classes
from targman.nmt.fairseq.architecture import WEIGHTS, Architecture
from targman.nmt.fairseq.environment import PLUGIN, Environment
from targman.nmt.settings import Settings
from targman.programs import LineServer

_BATCH_TOKENS = 1024


class _AfterCode(Candidate):
    """A candidate that followed a forced token, which fairseq counts in its length."""

    def score(self, length_penalty: float) -> float:
        return self.log_probability / math.pow(len(self.pieces) + 2, length_penalty)


class FairseqDecoder(NeuralDecoder):
    """The neural decoder, with fairseq in the place of CTranslate2."""

    def __init__(self, folder: Path, settings: Settings, weights: Path | None = None) -> None:
        self.codec = Codec(folder)
        self._layout, self._settings = self.codec.layout, settings
        self._target_tokens = list(self.codec.ids["target"])
        self._environment = Environment.find()
        self._environment.require()
        self._setup = {
            "architecture": dataclasses.asdict(Architecture.load(folder)),
            "sizes": [len(self.codec.ids[side]) for side in SIDES],
            "weights": str((weights or folder / WEIGHTS).resolve()),
            "gpu": settings.device != "cpu",
            "half": settings.precision != "float32",
        }
        self._lock = threading.Lock()
        self._server: LineServer | None = None

    def _search(
        self, parts: Sequence[Part], beam: int, *, free: bool = False, attend: bool = False
    ) -> list[list[Candidate]]:
        forced = self._target_ids(())[:-1]
        kind = _AfterCode if forced else Candidate
        found = {}
        for size, batch in _batches([len(part.split.pieces) for part in parts]):
            limit = self._output_limit(size)
            sources = [self._source_ids(parts[index]) for index in batch]
            beams = self._ask(sources=sources, beam=beam, limit=limit, forced=forced, free=free)
            for index, entries in zip(batch, beams, strict=True):
                found[index] = [
                    # fairseq closes a line that reaches the limit.
                    kind(self._pieces(ids[len(forced) : -1]), score, [], len(ids) <= limit)
                    for ids, score in entries
                ]
        return [found[index] for index in range(len(parts))]

    def _piece_scores(
        self, parts: Sequence[Part], targets: Sequence[list[str]]
    ) -> list[list[float]]:
        sources, written = list(map(self._source_ids, parts)), list(map(self._target_ids, targets))
        lengths = [max(map(len, pair)) for pair in zip(sources, written, strict=True)]
        if max(lengths, default=0) > (limit := self._layout.max_positions + 1):
            raise UserError(f"a line of over {limit} pieces is too long for this model to score")
        scores: dict[int, list[float]] = {}
        for _, batch in _batches(lengths):
            values = self._ask(
                sources=[sources[index] for index in batch],
                targets=[written[index] for index in batch],
            )
            scores.update(zip(batch, values, strict=True))
        return [scores[index][len(self._layout.target_prefix) :] for index in range(len(parts))]

    def _source_ids(self, part: Part) -> list[int]:
        return [self.codec.ids["source"][token] for token in self._frame(part)]

    def _target_ids(self, pieces: Sequence[str]) -> list[int]:
        tokens = [*self._layout.target_prefix, *pieces, self._layout.end]
        return [self.codec.ids["target"][token] for token in tokens]

    def _pieces(self, ids: Sequence[int]) -> list[str]:
        return [self._target_tokens[index] for index in ids]

    def _ask(self, **request: object) -> Any:
        with self._lock:
            if not (self._server and self._server.running):
                words = ("-m", f"{PLUGIN.name}.server", json.dumps(self._setup))
                command = self._environment.command("python", *words, cwd=PLUGIN.parent)
                self._server = LineServer(command, self._environment.variables)
            answer = self._server.ask([json.dumps(request)], lambda line: line.startswith("="))
        return json.loads(answer[-1][1:])


def _batches(lengths: Sequence[int]) -> Iterator[tuple[int, list[int]]]:
    """Indices in batches, each with the rounded length of its lines."""
    for size, indices in length_classes(lengths):
        lines = max(1, _BATCH_TOKENS // size)
        for first in range(0, len(indices), lines):
            yield size, indices[first : first + lines]
