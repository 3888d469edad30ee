"""fairseq's translation task, with a forced first token and validation by chrF."""

import re
import time
from dataclasses import dataclass, field
from typing import Any

import torch
from fairseq.logging import metrics
from fairseq.sequence_generator import SequenceGenerator
from fairseq.tasks import register_task
from fairseq.tasks.translation import TranslationConfig, TranslationTask
from sacrebleu.metrics import CHRF
from safetensors.torch import load_file

_MEASURES = ("chrf", "empty", "unknown")
_NOT_TEXT = re.compile(r"@@|▁|<\S*%20\S*>")  # subword marks, and the symbols of tags and spare rows


def load_weights(model: Any, path: str) -> None:
    """Give a model the weights in a safetensors file, which must be exactly its own."""
    weights, parameters = load_file(path), dict(model.named_parameters())
    for name in sorted(weights.keys() | parameters.keys()):
        if name not in weights or name not in parameters:
            raise ValueError(f"not the weights of a plain fairseq Transformer: see {name}")
        with torch.no_grad():
            parameters[name].copy_(weights[name].view_as(parameters[name]))


def repeated(token: int, like: torch.Tensor) -> torch.Tensor:
    """[lines, 1] of one token, for a batch of the same lines as `like`."""
    return like.new_full((len(like), 1), token)


@dataclass
class Config(TranslationConfig):  # type: ignore[misc]
    """The task's further command-line options."""

    initial_weights: str = field(default="", metadata={"help": "safetensors file to start from"})
    forced_first: str = field(default="", metadata={"help": "symbol that opens every target"})


@register_task("targman_translation", dataclass=Config)
class Task(TranslationTask):  # type: ignore[misc]
    """Language codes are ordinary symbols of the dictionary, and stand first in each line."""

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Any:
        model = super().build_model(cfg, from_checkpoint)
        if self.cfg.initial_weights and not from_checkpoint:
            load_weights(model, self.cfg.initial_weights)
        return model

    def inference_step(self, generator: Any, models: Any, sample: Any, **options: Any) -> Any:
        if self.cfg.forced_first:
            first = self.tgt_dict.indices[self.cfg.forced_first]
            options["prefix_tokens"] = repeated(first, sample["net_input"]["src_tokens"])
        return super().inference_step(generator, models, sample, **options)

    def valid_step(self, sample: Any, model: Any, criterion: Any) -> Any:
        loss, size, log = super().valid_step(sample, model, criterion)
        longest = 2 * sample["target"].shape[1] + 8
        greedy = SequenceGenerator([model], self.tgt_dict, beam_size=1, max_len_b=longest)
        outputs = [beam[0]["tokens"] for beam in self.inference_step(greedy, [model], sample)]
        pairs = zip(map(self._text, outputs), map(self._text, sample["target"]), strict=True)
        log["chrf"] = sum(CHRF().sentence_score(ours, [theirs]).score for ours, theirs in pairs)
        log["empty"] = sum(not self._text(tokens).strip() for tokens in outputs)
        log["unknown"] = sum(self.tgt_dict.unk() in tokens for tokens in outputs)
        return loss, size, log

    def reduce_metrics(self, logs: Any, criterion: Any) -> None:
        super().reduce_metrics(logs, criterion)
        metrics.log_scalar("cpu", time.process_time(), weight=0, round=2)
        if any("chrf" in log for log in logs):
            lines = float(sum(log.get("nsentences", 0) for log in logs))
            for name in _MEASURES:
                total = float(sum(log.get(name, 0) for log in logs))
                metrics.log_scalar(name, total / lines, lines, round=3)

    def _text(self, tokens: torch.Tensor) -> str:
        """The letters of a line. chrF ignores spaces, so subwords need not be joined."""
        ids = tokens.tolist()[bool(self.cfg.forced_first) :]
        symbols = (self.tgt_dict[index] for index in ids if index >= self.tgt_dict.nspecial)
        return " ".join(_NOT_TEXT.sub("", symbol) for symbol in symbols)
