"""The program that `comet.py` starts in COMET's environment, where targman is not installed."""

import json
import os
import sys
from pathlib import Path
from typing import Any


class Requests:
    """Each method answers the request of its name."""

    _model: Any

    def find(self, model: str) -> dict[str, str]:
        if (folder := Path(model).expanduser()).is_dir():
            return {"folder": str(folder)}
        from huggingface_hub import snapshot_download

        try:
            return {"folder": snapshot_download(model)}
        except (OSError, ValueError) as error:
            return {"reason": type(error).__name__}

    def load(self, folder: str) -> str:
        import comet

        self._model = comet.load_from_checkpoint(Path(folder, "checkpoints", "model.ckpt"))
        return str(comet.__version__)

    def unknown(self, words: list[str]) -> list[bool]:
        tokenizer = self._model.encoder.tokenizer
        return [tokenizer.unk_token_id in ids for ids in tokenizer(words).input_ids]

    def score(self, samples: list[dict[str, str]]) -> list[float]:
        import torch

        gpus = int(torch.cuda.is_available())
        result = self._model.predict(samples, gpus=gpus, progress_bar=False, num_workers=0)
        return list(result.scores)


def main() -> None:
    """Answer until standard input ends. What libraries print goes to standard error."""
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    requests = Requests()
    for line in sys.stdin:
        name, argument = json.loads(line)
        print(json.dumps(getattr(requests, name)(argument)), file=answers, flush=True)


if __name__ == "__main__":
    main()
