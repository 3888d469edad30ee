"""One update of the weights, on one process or shared among several, through accelerate."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.state import AcceleratorState, GradientState
from torch import Tensor

from targman.errors import UserError
from targman.files import atomic_path
from targman.nmt.batches import Batch
from targman.nmt.hardware import Hardware, tune_process
from targman.nmt.network import Network
from targman.nmt.optimizers import make_optimizer
from targman.nmt.settings import Settings

_MIXED_PRECISION = {"float32": "no", "bfloat16": "bf16", "float16": "fp16"}


class Update(NamedTuple):
    """Everything that a process needs to take its part in one update."""

    batches: Sequence[Batch]  # process k of n takes every nth, from the kth
    learning_rate: float
    seed: int  # of the dropout, so that resuming needs no generator's state


class Learner:
    """A network with its optimiser."""

    def __init__(self, network: Network, settings: Settings, hardware: Hardware) -> None:
        self.network, self._settings = network, settings
        self._accelerator = Accelerator(
            cpu=hardware.device == "cpu",
            mixed_precision=_MIXED_PRECISION[hardware.precision],
            kwargs_handlers=[
                DistributedDataParallelKwargs(find_unused_parameters=network.skips_layers)
            ],
        )
        tune_process(hardware)
        network.to(self._accelerator.device).train()
        precision = torch.bfloat16 if hardware.precision == "bfloat16" else torch.float32
        self._model, self._optimizer = self._accelerator.prepare(
            network, make_optimizer(network, settings, precision)
        )

    def step(self, update: Update) -> Tensor:
        """Learn from an update. Returns the loss per token of this process's batches."""
        accelerator = self._accelerator
        rank, processes = accelerator.process_index, accelerator.num_processes
        torch.default_generator.manual_seed(update.seed * processes + rank)
        if accelerator.device.type == "cuda":
            torch.cuda.manual_seed(update.seed * processes + rank)
        mine = update.batches[rank::processes]
        share = processes / sum(batch.tokens for batch in update.batches)
        losses = []
        for batch in mine:
            last = batch is mine[-1]
            with contextlib.nullcontext() if last else accelerator.no_sync(self._model):
                source, target = (
                    torch.from_numpy(ids).to(accelerator.device, non_blocking=True) for ids in batch
                )
                loss = self._model(source, target, self._settings.label_smoothing)
                accelerator.backward(loss * share)
            losses.append(loss.detach())
        if self._settings.clip_norm:
            accelerator.clip_grad_norm_(self._model.parameters(), self._settings.clip_norm)
        for group in self._optimizer.param_groups:
            group["lr"] = update.learning_rate
        self._optimizer.step()
        self._optimizer.zero_grad()
        return torch.stack(losses).sum() / sum(batch.tokens for batch in mine)

    def weights(self) -> dict[str, Tensor]:
        """The trainable weights, on the CPU."""
        return {name: weight.detach().cpu() for name, weight in self.network.trainable().items()}

    def set_weights(self, weights: dict[str, Tensor]) -> None:
        """Replace the trainable weights."""
        for name, weight in self.network.trainable().items():
            weight.data.copy_(weights[name])

    def save(self, path: Path, progress: dict[str, Any]) -> None:
        """Write all that is needed to go on, with the trainer's `progress`."""
        scaler = self._accelerator.scaler
        state = {
            "weights": self.weights(),
            "optimizer": self._optimizer.state_dict(),
            "scaler": scaler.state_dict() if scaler else {},
            "progress": progress,
        }
        with atomic_path(path) as scratch, scratch.open("wb") as file:
            torch.save(state, file)

    def resume(self, path: Path) -> dict[str, Any]:
        """Take up the state in `path` and return its progress, which is empty without the file."""
        if not path.exists():
            return {}
        try:
            state = torch.load(path, map_location="cpu", weights_only=True)
        except (RuntimeError, EOFError, OSError):
            raise UserError(f"{path}: damaged checkpoint; delete it to train afresh") from None
        self.set_weights(state["weights"])
        self._optimizer.load_state_dict(state["optimizer"])
        if self._accelerator.scaler and state["scaler"]:
            self._accelerator.scaler.load_state_dict(state["scaler"])
        return dict(state["progress"])


@contextlib.contextmanager
def fresh_accelerate() -> Iterator[None]:
    """accelerate keeps one set-up per process. Forget it, so that the next run can differ."""
    try:
        yield
    finally:
        AcceleratorState._reset_state(reset_partial_state=True)
        GradientState._reset_state()
