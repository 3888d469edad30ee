"""What the trainer needs of a model, and the loss that it minimises."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from targman.nmt.batches import PAD
from targman.nmt.settings import Settings


class Network(nn.Module):
    """An encoder-decoder. Ids are those of the model's source and target vocabulary files."""

    skips_layers = False  # whether a forward pass may leave some weights unused

    def logits(self, source: Tensor, target: Tensor) -> Tensor:
        """A row of logits for each target id, and perhaps spare rows after them.

        Ids are [lines, length], padded with `PAD`.
        """
        raise NotImplementedError

    def specification(self) -> Any:
        """A copy of the weights as a CTranslate2 `TransformerSpec`, which quantises in place."""
        raise NotImplementedError

    def save_checkpoint(self, folder: Path) -> None:
        """Write whatever else a finished model keeps beside its export."""

    def forward(self, source: Tensor, target: Tensor, smoothing: float) -> Tensor:
        """The negative log likelihood of `target`, whose gradient is label-smoothed."""
        logits = self.logits(source, target[:, :-1])
        labels = target[:, 1:].flatten()
        labels = nn.functional.pad(labels, (0, len(logits) - len(labels)), value=PAD)
        loss: Tensor = _Loss.apply(logits, labels[:, None], smoothing)  # type: ignore[no-untyped-call]
        return loss

    def trainable(self) -> dict[str, nn.Parameter]:
        """The weights that learn, by name."""
        return {name: weight for name, weight in self.named_parameters() if weight.requires_grad}


class _Loss(torch.autograd.Function):
    """Cross-entropy from one softmax in the logits' own precision: a third of torch's time."""

    @staticmethod
    def forward(context: Any, logits: Tensor, labels: Tensor, smoothing: float) -> Tensor:
        real, labels = labels != PAD, labels.clamp(min=0)
        # float16 cannot hold small probabilities; bfloat16 can.
        precision = torch.float32 if logits.dtype == torch.float16 else logits.dtype
        gradient = logits.softmax(-1, dtype=precision)
        right = gradient.gather(1, labels).float()
        gradient -= smoothing / logits.shape[1]
        own = right - (1 - smoothing) - smoothing / logits.shape[1]
        context.save_for_backward(gradient.scatter_(1, labels, own.to(precision)), real)
        return -(right.clamp(min=1e-30).log() * real).sum()

    @staticmethod
    def backward(context: Any, *outer: Tensor) -> tuple[Tensor, None, None]:
        gradient, real = context.saved_tensors
        return gradient.mul_((outer[0] * real).to(gradient.dtype)), None, None


def open_network(start: Path, settings: Settings, seed: int) -> Network:
    """The untrained network that the folder `start` describes."""
    torch.manual_seed(seed)
    if settings.base:
        from targman.nmt.pretrained import Pretrained

        return Pretrained(start, settings)
    from targman.nmt.transformer import Transformer

    return Transformer(start, settings)
