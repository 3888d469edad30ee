"""COMET (Rei et al. 2020), run by unbabel-comet in its own environment.

That package needs older versions of NumPy and transformers than the rest of targman.
"""

import json
import os
import sys
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from targman import progress
from targman.cores import thread_count
from targman.errors import UserError
from targman.eval.learned.base import Learned, cannot_fetch, model_name
from targman.eval.means import Pair
from targman.programs import Command, LineServer

MODEL = "Unbabel/wmt22-comet-da"
_PAIRS_AT_ONCE = 512


class Comet(Learned):
    """`model` is a hub name or a folder. The paper gives the reference in place of the source."""

    def __init__(self, model: str, paper: bool) -> None:
        model = model or MODEL
        self.reads_source = not paper
        self._worker = _worker(comet_python(), model)
        settings = (
            f"model:{model_name(model)}|src:{'reference' if paper else 'source'}"
            f"|comet:{self._worker.version}"
        )
        super().__init__("COMET", settings, paper=paper, best=False)

    def unknown(self, words: list[str]) -> list[bool]:
        return list(self._worker.ask("unknown", words))

    def score_pairs(self, pairs: Sequence[Pair]) -> list[float]:
        samples = [
            {"src": source if self.reads_source else wanted, "mt": given, "ref": wanted}
            for given, wanted, source in pairs
        ]
        scores = []
        starts = range(0, len(samples), _PAIRS_AT_ONCE)
        for start in progress.track(starts, self.label, len(starts)):
            scores += self._worker.ask("score", samples[start : start + _PAIRS_AT_ONCE])
        return scores


def comet_python() -> Path:
    """`TARGMAN_COMET_PYTHON`, or the Python in the environment that `make install-comet` makes."""
    beside = Path(f"{sys.prefix}-comet", "bin", "python")
    python = Path(os.environ.get("TARGMAN_COMET_PYTHON") or beside)
    if not python.is_file():
        raise UserError(
            f"COMET needs its own environment, and there is no {python}: run make install-comet, "
            "or set TARGMAN_COMET_PYTHON to a Python that has unbabel-comet"
        )
    return python


class _Worker:
    """A process that holds the model, and answers each line of JSON with another."""

    def __init__(self, python: Path, model: str) -> None:
        command = Command([python, "-I", Path(__file__).with_name("comet_worker.py")])
        self._server = LineServer(command, os.environ | {"OMP_NUM_THREADS": str(thread_count())})
        found = self.ask("find", model)
        if "reason" in found:
            raise UserError(cannot_fetch(model, found["reason"]))
        self.version = self.ask("load", found["folder"])

    def ask(self, request: str, argument: object) -> Any:
        try:
            (answer,) = self._server.ask([json.dumps([request, argument])], lambda _: True)
        except UserError as error:
            _worker.cache_clear()
            raise UserError(
                f"COMET failed ({error}): check the checkpoint, and that make install-comet works"
            ) from None
        return json.loads(answer)


_worker = lru_cache(1)(_Worker)
