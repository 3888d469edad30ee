"""AdamW, Muon (Jordan et al. 2024) and the learning-rate schedules."""

import math
from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn

from targman.nmt.network import Network
from targman.nmt.settings import Settings

_MOMENTUM = 0.95
_ADAM_RMS = 0.2  # Muon's steps are scaled to the size of AdamW's, so one learning rate serves both
# Each step maps a singular value s to a s + b s^3 + c s^5. Together they take 0.005..1 near to 1.
_NEWTON_SCHULZ = ((3.4445, -4.7750, 2.0315),) * 5


def orthogonalize(matrices: Tensor) -> Tensor:
    """[count, rows, columns] with every singular value moved close to 1."""
    tall = matrices.shape[1] > matrices.shape[2]
    x = matrices.mT.contiguous() if tall else matrices
    x = x / (torch.linalg.vector_norm(x, dim=(1, 2), keepdim=True) + 1e-12)
    for a, b, c in _NEWTON_SCHULZ:
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x.mT if tall else x


class MuonAdamW(torch.optim.AdamW):
    """Muon for the groups marked `muon`, and AdamW for the rest.

    Unlike torch's Muon it treats matrices of one shape together, and is a single optimiser, as
    float16 loss scaling needs.
    """

    def __init__(self, groups: list[dict[str, Any]], precision: torch.dtype) -> None:
        super().__init__(groups, betas=(0.9, 0.98), fused=True)
        self._precision = precision
        self._step_supports_amp_scaling = False  # have the scaler skip an overflowed step

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            if group.get("muon"):
                shapes = defaultdict(list)
                for weight in group["params"]:
                    if weight.grad is not None:
                        shapes[weight.shape].append(weight)
                for weights in shapes.values():
                    self._muon(weights, group["lr"], group["weight_decay"])
        return super().step(closure)

    def _muon(self, weights: list[Any], rate: float, decay: float) -> None:
        for weight in weights:
            if not self.state[weight]:
                self.state[weight].update(step=torch.zeros(()), momentum=torch.zeros_like(weight))
        gradients = [weight.grad for weight in weights]
        momenta = [self.state[weight]["momentum"] for weight in weights]
        torch._foreach_lerp_(momenta, gradients, 1 - _MOMENTUM)
        torch._foreach_lerp_(gradients, momenta, _MOMENTUM)  # Nesterov
        steps = orthogonalize(torch.stack(gradients).to(self._precision)).contiguous().float()
        size = rate * _ADAM_RMS * math.sqrt(max(weights[0].shape))
        torch._foreach_mul_(weights, 1 - rate * decay)
        torch._foreach_add_(weights, steps.unbind(), alpha=-size)
        for weight in weights:
            weight.grad = None  # so that AdamW passes over it


def make_optimizer(network: Network, settings: Settings, precision: torch.dtype) -> MuonAdamW:
    """Gains and biases do not decay. Embeddings never take Muon's steps."""
    weights = network.trainable().values()
    tables = {id(layer.weight) for layer in network.modules() if isinstance(layer, nn.Embedding)}
    linear = {id(layer.weight) for layer in network.modules() if isinstance(layer, nn.Linear)}
    hidden = linear - tables
    decay = settings.weight_decay
    groups = [
        {
            "params": [w for w in weights if id(w) in hidden],
            "weight_decay": decay,
            "muon": settings.optimizer == "muon",
        },
        {
            "params": [w for w in weights if id(w) not in hidden and w.dim() > 1],
            "weight_decay": decay,
        },
        {"params": [w for w in weights if w.dim() < 2], "weight_decay": 0.0},
    ]
    return MuonAdamW(groups, precision)


def learning_rate(settings: Settings, update: int, total: int) -> float:
    """The rate of update number `update`, counted from 1, in a budget of `total`."""
    warmup = max(1, round(settings.warmup * total))
    if update <= warmup:
        return settings.learning_rate * update / warmup
    done = (update - warmup) / (total - warmup + 1)
    factors = {
        "linear": 1 - done,
        "cosine": (1 + math.cos(math.pi * done)) / 2,
        "inverse_sqrt": math.sqrt(warmup / update),
    }
    return settings.learning_rate * factors[settings.schedule]
