"""The one training loop, for a new Transformer and a pre-trained checkpoint alike."""

import dataclasses
import functools
import math
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from targman import progress
from targman.engine import Pairs, TrainingData
from targman.errors import UserError
from targman.files import atomic_path, write_json
from targman.nmt.batches import Feed
from targman.nmt.curve import plot_curve
from targman.nmt.decoder import NeuralDecoder
from targman.nmt.examples import Examples, prepare_start
from targman.nmt.export import export
from targman.nmt.hardware import choose_hardware
from targman.nmt.learner import Learner, Update
from targman.nmt.network import open_network
from targman.nmt.optimizers import learning_rate
from targman.nmt.settings import Settings
from targman.nmt.team import START, STATE, team
from targman.nmt.validation import Quality, Validator

_LOSS_POINTS = 200
_SECONDS_BETWEEN_NOTES = 30
_SECONDS_BETWEEN_SAVES = 60
_SAVING_SHARE = 0.05  # of the time, at most: large models are saved less often


@dataclass
class History:
    """How far training has come. It is saved with the weights."""

    update: int = 0
    position: tuple[int, int] = (0, 0)  # of the feed
    tokens: int = 0
    seconds: float = 0  # in updates alone
    elapsed: float = 0  # with validating and saving
    stopped: str = ""  # why training is over: "budget", "patience" or "time"
    losses: list[tuple[int, float]] = field(default_factory=list)
    validations: list[tuple[int, float, float]] = field(default_factory=list)  # update, chrF, BLEU

    def best(self, count: int) -> list[int]:
        """The updates of the best validations, best first. The later of two equals wins."""
        ranking = sorted(self.validations, key=lambda row: (row[1], row[0]), reverse=True)
        return [update for update, *_ in ranking[:count]]


@contextmanager
def _exhaustion_explained() -> Iterator[None]:
    """Report a full GPU or disk, which torch and safetensors raise as errors of their own."""
    try:
        yield
    except torch.OutOfMemoryError:
        raise UserError(
            "the GPU ran out of memory: lower pass_tokens, or set gradient_checkpointing = true "
            "or a lora_rank in the recipe"
        ) from None
    except SafetensorError as error:
        raise UserError(f"cannot store or read weights ({error}); is the disk full?") from None
    except RuntimeError as error:
        if isinstance(error.__context__, OSError):
            raise error.__context__ from None
        raise


@_exhaustion_explained()
def train(data: TrainingData, settings: Settings, folder: Path, work: Path) -> dict[str, Any]:
    """Train, or go on from the state in `work`, and write the model into `folder`."""
    hardware = choose_hardware(settings)
    start = work / START
    work.mkdir(parents=True, exist_ok=True)
    for leftover in [*work.glob(".partial-*"), *work.glob("validation-*")]:
        shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()
    if not start.exists():
        prepare_start(data, settings, start, _prepare)
    if not settings.updates:
        network = open_network(start, settings, data.seed)
        export(network, start, folder, settings.quantization)
        network.save_checkpoint(folder)
        return {"updates": 0}
    examples = Examples(data, settings, start)
    feed = Feed(
        examples.draw, data.seed, settings.batch_tokens, hardware.pass_tokens, hardware.processes
    )
    validator = Validator(data, settings)
    with team(work, settings, hardware, data.seed) as (learner, share):
        run = _Run(learner, feed, validator, settings, work)
        size = sum(weight.numel() for weight in learner.network.trainable().values())
        progress.note(
            f"Training {size:,} weights for {run.total:,} updates on {hardware.describe()}"
        )
        run.finish(share, data.seed)
    averaged = run.take_best_weights()
    export(learner.network, start, folder, settings.quantization)
    layout = validator.choose_decoding(_open_on_cpu(folder, settings))
    layout.save(folder)
    learner.network.save_checkpoint(folder)
    history = run.history
    write_json(folder / "curve.json", {"loss": history.losses, "tuning": history.validations})
    plot_curve(history.losses, history.validations, folder / "curve.png")
    return {
        "hardware": hardware.describe(),
        "trainable_weights": size,
        "pairs_too_long": examples.too_long,
        "updates": history.update,
        "epochs": round(history.update / feed.updates_per_epoch, 2),
        "stopped_by": history.stopped,
        "target_tokens": history.tokens,
        "tokens_per_second": round(history.tokens / history.seconds),
        "weights_from_updates": averaged,
        "length_penalty": layout.length_penalty,
        "versions": list(layout.tags),
        "default_version": layout.version,
    }


def _prepare(pairs: Pairs, versions: Sequence[str], settings: Settings, start: Path) -> None:
    if settings.base:
        from targman.nmt.checkpoints import prepare
    else:
        from targman.nmt.scratch import prepare
    prepare(pairs, versions, settings, start)


def _open_on_cpu(folder: Path, settings: Settings) -> NeuralDecoder:
    """A decoder that leaves the GPU's memory to the training."""
    return NeuralDecoder(folder, dataclasses.replace(settings, device="cpu"))


class _Run:
    """The updates, with validations and saves between them."""

    def __init__(
        self, learner: Learner, feed: Feed, validator: Validator, settings: Settings, work: Path
    ) -> None:
        self._learner, self._feed, self._validator = learner, feed, validator
        self._settings, self._work = settings, work
        self.total = settings.updates
        if settings.epochs:
            self.total = min(self.total, math.ceil(settings.epochs * feed.updates_per_epoch))
        self.history = History(**learner.resume(work / STATE))
        feed.position = self.history.position
        self._losses: list[torch.Tensor] = []
        self._began = time.perf_counter() - self.history.elapsed
        self._next_note = 0.0
        self._next_save = self.history.elapsed + _SECONDS_BETWEEN_SAVES

    def finish(self, share: Callable[[Update], None], seed: int) -> None:
        """Train until the budget, the patience or the time runs out."""
        history, settings = self.history, self._settings
        if history.update:
            progress.note(f"Resuming after update {history.update:,}")
        updates = iter(self._feed)
        while not history.stopped:
            began = time.perf_counter()
            history.update += 1
            rate = learning_rate(settings, history.update, self.total)
            update = Update(next(updates), rate, (seed * 1_000_003 + history.update) % (1 << 31))
            share(update)
            self._losses.append(self._learner.step(update))
            history.position = self._feed.position
            history.tokens += sum(batch.tokens for batch in update.batches)
            history.elapsed = time.perf_counter() - self._began
            if history.update == self.total:
                history.stopped = "budget"
            elif settings.minutes is not None and history.elapsed >= 60 * settings.minutes:
                history.stopped = "time"
            validating = history.stopped or self._due(settings.validations)
            saving = validating or history.elapsed >= self._next_save
            if saving or self._due(_LOSS_POINTS):
                self._record_loss()
            history.seconds += time.perf_counter() - began
            if validating:
                self._validate()
            if saving:
                self._save()

    def _due(self, times: int) -> bool:
        """Whether this update ends one of `times` equal stretches of the budget."""
        return self.history.update * times % self.total < times

    def _record_loss(self) -> None:
        history = self.history
        loss = float(torch.stack(self._losses).mean())
        self._losses.clear()
        if not math.isfinite(loss):
            raise UserError(
                f"the loss is not a number at update {history.update}: lower learning_rate, "
                'or set precision = "float32" in the recipe'
            )
        history.losses.append((history.update, round(loss, 4)))
        if history.elapsed >= self._next_note and history.seconds:
            self._next_note = history.elapsed + _SECONDS_BETWEEN_NOTES
            minutes = history.elapsed * (self.total / history.update - 1) / 60
            progress.note(
                f"Update {history.update:,} of {self.total:,}: loss {loss:.2f}, "
                f"{history.tokens / history.seconds:,.0f} tokens a second, {minutes:.0f} min left"
            )

    def _validate(self) -> None:
        history, settings = self.history, self._settings
        quality = self._measure(first=not history.validations)
        history.validations.append((history.update, quality.chrf, quality.bleu))
        progress.note(
            f"Update {history.update:,}: chrF {quality.chrf:.1f}, BLEU {quality.bleu:.1f}"
        )
        if not self._validator.held_out:
            return
        if history.update in history.best(settings.average):
            with atomic_path(self._kept(history.update)) as scratch:
                save_file(self._learner.weights(), scratch)
        scores = [chrf for _, chrf, _ in history.validations]
        since = len(scores) - 1 - scores.index(max(scores))  # an equal score is no gain
        if not history.stopped and 0 < settings.patience <= since:
            history.stopped = "patience"

    def _measure(self, *, first: bool = False) -> Quality:
        """Export the present weights and judge that, so that validation sees what users will."""
        with tempfile.TemporaryDirectory(prefix="validation-", dir=self._work) as name:
            network, folder = self._learner.network, Path(name)
            export(network, self._work / START, folder, self._settings.quantization)
            return self._validator.judge(_open_on_cpu(folder, self._settings), first=first)

    def _kept(self, update: int) -> Path:
        return self._work / f"weights-{update}.safetensors"

    def _save(self) -> None:
        began = time.perf_counter()
        self._learner.save(self._work / STATE, dataclasses.asdict(self.history))
        kept = {self._kept(update) for update in self.history.best(self._settings.average)}
        for path in set(self._work.glob("weights-*")) - kept:
            path.unlink()
        pause = max(_SECONDS_BETWEEN_SAVES, (time.perf_counter() - began) / _SAVING_SHARE)
        self._next_save = time.perf_counter() - self._began + pause

    def take_best_weights(self) -> list[int]:
        """Give the network the best weights, or the best few's mean, and name their updates."""
        if not self._validator.held_out:
            return [self.history.update]
        best = self.history.best(self._settings.average)
        if len(best) > 1:
            sums = functools.reduce(
                lambda total, more: {name: total[name] + more[name] for name in total},
                (load_file(self._kept(update)) for update in best),
            )
            self._learner.set_weights({name: total / len(best) for name, total in sums.items()})
            quality = self._measure()
            progress.note(
                f"Mean of the best {len(best)}: chrF {quality.chrf:.1f}, BLEU {quality.bleu:.1f}"
            )
            if quality.chrf >= max(chrf for _, chrf, _ in self.history.validations):
                return sorted(best)
        self._learner.set_weights(load_file(self._kept(best[0])))
        return best[:1]
