"""fairseq's training pipeline, as stages with checked outputs."""

import itertools
import json
import math
import re
import shutil
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from targman import progress
from targman.engine import TrainingData
from targman.errors import UserError
from targman.files import read_lines, write_lines
from targman.nmt.batches import PAD, Corpus, Feed
from targman.nmt.codec import SIDES, Codec
from targman.nmt.examples import Examples
from targman.nmt.fairseq.architecture import WEIGHTS, Architecture
from targman.nmt.fairseq.environment import PLUGIN, Environment
from targman.nmt.fairseq.vocabulary import symbols, write_dictionary
from targman.nmt.settings import Settings
from targman.programs import LOGS, BadOutputError, Command, Stage, expect_files

START = "start"

_DRAWS = 8  # of noise and subword dropout, which the epochs take in turn
_PADDING = 1.1  # fairseq counts a batch by its longer side, with padding
_NEVER = 10**9
_LOG_INTERVAL = 5
_MOSTLY = 0.9
_LOG_LINE = re.compile(r"\| (train_inner|valid) \| (\{.*\})$")

Words = list[str | int | float | Path]


def conversion(environment: Environment, root: Path, name: str, *checkpoints: Path) -> Stage:
    """The stage that writes the mean of some checkpoints into `root/name`, with no pickle."""
    command = environment.command("python", PLUGIN / "checkpoints.py", name, *checkpoints, cwd=root)
    files = (root / name / WEIGHTS, root / name / "options.json")
    return Stage(name, f"Converting the {name} checkpoint", [command], lambda: expect_files(*files))


class Training:
    """One run's commands. They name files relative to `root`, since fairseq splits paths at `:`."""

    def __init__(
        self,
        data: TrainingData,
        settings: Settings,
        environment: Environment,
        root: Path,
        start: Path,
    ) -> None:
        self._data, self._settings, self._environment, self._root = (
            data,
            settings,
            environment,
            root,
        )
        self._codec, self._architecture = Codec(start), Architecture.load(start)
        self._symbols = {side: symbols(list(self._codec.ids[side])) for side in SIDES}
        self.examples = Examples(data, settings, start)
        self.gpus = 0 if settings.device == "cpu" else environment.gpus
        if settings.device == "cuda" and not self.gpus:
            raise UserError(f"the torch in {environment.prefix} sees no GPU: see targman doctor")
        if (settings.processes or 1) > max(1, self.gpus):
            raise UserError(f"fairseq runs one process for each GPU, and there are {self.gpus}")
        self.gpus = min(self.gpus, settings.processes or self.gpus)
        self.half = bool(self.gpus) and settings.precision != "float32"

        # The same target tokens in an update, and so the same budget, as in the other engine.
        tokens = settings.batch_tokens
        per_epoch = Feed(self.examples.draw, data.seed, tokens, tokens, 1).updates_per_epoch
        self.updates = min(settings.updates, math.ceil((settings.epochs or _NEVER) * per_epoch))
        self._draws = min(_DRAWS, math.ceil(self.updates / per_epoch)) if data.redraw else 1
        self._interval = math.ceil(self.updates / settings.validations)
        self._validation = self._validation_pairs()
        lengths = [max(map(len, pair)) for pair in _pairs(self.examples.draw(0))]
        share = _PADDING * sum(lengths) / per_epoch / max(1, self.gpus)
        self._passes = math.ceil(share / (settings.pass_tokens or share))
        self._pass_tokens = max(round(share / self._passes), settings.max_length)

    def stages(self) -> list[Stage]:
        """From text to checkpoints."""
        return [self._preprocess(), self._train()]

    def best_checkpoints(self) -> list[Path]:
        """The checkpoint to use, alone or first among those that may be averaged."""
        folder = self._root / "train"
        if not self._data.tune_sources:
            return [folder / "checkpoint_last.pt"]
        return [folder / "checkpoint_best.pt", *sorted(folder.glob("checkpoint.best_*.pt"))]

    def facts(self) -> dict[str, Any]:
        """What fairseq's log says of the run."""
        entries = [entry for line in read_lines(self._log) if (entry := _entry(line))]
        validations = {
            int(e["valid_num_updates"]): e["valid_chrf"] for e in entries if "valid_chrf" in e
        }
        return {
            "updates": max(validations),
            **_speeds([entry for entry in entries if "wpb" in entry]),
            "validation_chrf": list(map(list, validations.items())),
        }

    @property
    def _log(self) -> Path:
        return self._root / LOGS / "train.log"

    def _command(self, program: str, words: Words) -> Command:
        languages = ("--source-lang", "source", "--target-lang", "target")
        return self._environment.command(program, *words, *languages, cwd=self._root)

    def _validation_pairs(self) -> list[tuple[list[int], list[int]]]:
        """Tuning pairs spread over the set or, if there are none, a few training pairs."""
        data, limit = self._data, min(self._settings.max_length, self._codec.layout.max_positions)
        rows = zip(data.tune_sources, data.tune_references, strict=True)
        encoded = (self._codec.encode(source, references[0], "") for source, references in rows)
        pairs = [(s, t[1:]) for s, t in encoded if max(len(s), len(t) - 1) <= limit]
        pairs = pairs or list(_pairs(self.examples.draw(0)))[:20]
        return pairs[:: math.ceil(len(pairs) / self._settings.validation_lines)]

    def _preprocess(self) -> Stage:
        folder = self._root / "data"
        commands = [
            self._command(
                "fairseq-preprocess",
                [
                    *("--trainpref", f"data/train{draw}", "--destdir", f"data/{draw}"),
                    *(("--validpref", "data/valid") if draw == 0 else ()),
                    *("--srcdict", "data/source.dict", "--tgtdict", "data/target.dict"),
                ],
            )
            for draw in range(self._draws)
        ]

        def write() -> None:
            for side in SIDES:
                write_dictionary(folder / f"{side}.dict", list(self._codec.ids[side]))
            self._write_text(folder / "valid", self._validation)
            for draw in range(self._draws):
                self._write_text(folder / f"train{draw}", _pairs(self.examples.draw(draw)))

        def check() -> None:
            for stem in ("0/valid", *(f"{draw}/train" for draw in range(self._draws))):
                expect_files(*(folder / f"{stem}.source-target.{side}.idx" for side in SIDES))

        return Stage("data", "Binarising the text", commands, check, write)

    def _write_text(self, stem: Path, pairs: Iterable[tuple[list[int], list[int]]]) -> None:
        """Both sides as symbols, less the end token, which fairseq adds."""
        for side, lines in zip(SIDES, zip(*pairs, strict=True), strict=True):
            spelt = self._symbols[side]
            text = (" ".join([spelt[index] for index in line[:-1]]) for line in lines)
            write_lines(stem.with_suffix(f".{side}"), text)

    def _train(self) -> Stage:
        words: Words = [":".join(f"data/{draw}" for draw in range(self._draws))]
        words += [*self._model_flags(), *self._learning_flags(), *self._choosing_flags()]
        words += ["--seed", self._data.seed, "--num-workers", 0, "--log-format", "json"]
        words += ["--log-interval", _LOG_INTERVAL]
        words += ["--distributed-world-size", self.gpus] if self.gpus else ["--cpu"]
        words += ["--fp16"] * self.half
        command = self._command("fairseq-train", words)

        def check() -> None:
            for path in self.best_checkpoints():
                if not zipfile.is_zipfile(path):
                    raise BadOutputError(f"{path.name} is missing or cut short")

        def resume() -> list[Command]:
            return [command] * _mend_checkpoints(self._root / "train")

        title = f"Training for {self.updates:,} updates with fairseq"
        return Stage("train", title, [command], check, watch=self._watch, resume=resume)

    def _model_flags(self) -> Words:
        settings = self._settings
        words: Words = ["--user-dir", PLUGIN, "--task", "targman_translation"]
        words += self._architecture.flags()
        if settings.dropout is not None:
            words[words.index("--dropout") + 1] = settings.dropout
        if settings.base:
            words += ["--initial-weights", f"{START}/{WEIGHTS}"]
        for token in self._codec.layout.target_prefix:
            words += ["--forced-first", self._symbols["target"][self._codec.ids["target"][token]]]
        return words + ["--checkpoint-activations"] * settings.gradient_checkpointing

    def _learning_flags(self) -> Words:
        settings = self._settings
        warmup = max(1, round(settings.warmup * self.updates))
        decay = self.updates - warmup + 1
        schedules: dict[str, Words] = {
            "linear": ["polynomial_decay", "--total-num-update", self.updates + 1],
            "cosine": ["cosine", "--warmup-init-lr", 0, "--lr-period-updates", decay],
            "inverse_sqrt": ["inverse_sqrt", "--warmup-init-lr", 0],
        }
        return [
            *("--optimizer", "adam", "--adam-betas", "(0.9, 0.98)", "--lr", settings.learning_rate),
            *("--lr-scheduler", *schedules[settings.schedule], "--max-update", self.updates),
            *("--warmup-updates", warmup),
            *("--weight-decay", settings.weight_decay, "--clip-norm", settings.clip_norm),
            *("--criterion", "label_smoothed_cross_entropy"),
            *("--label-smoothing", settings.label_smoothing),
            *("--max-tokens", self._pass_tokens, "--update-freq", self._passes),
            *("--required-batch-size-multiple", 8 if self.half else 1),
            *(("--stop-time-hours", settings.minutes / 60) if settings.minutes else ()),
        ]

    def _choosing_flags(self) -> Words:
        settings, held_out = self._settings, bool(self._data.tune_sources)
        return [
            *("--save-dir", "train", "--no-epoch-checkpoints", "--keep-interval-updates", 1),
            *("--save-interval", _NEVER, "--save-interval-updates", self._interval),
            *("--validate-interval", _NEVER, "--validate-interval-updates", self._interval),
            *("--best-checkpoint-metric", "chrf", "--maximize-best-checkpoint-metric"),
            *(("--patience", settings.patience) if held_out else ()),
            *(("--keep-best-checkpoints", settings.average) if settings.average > 1 else ()),
        ]

    def _watch(self, line: str) -> None:
        entry = _entry(line)
        if not math.isfinite(entry.get("loss", 0)):
            raise UserError("the loss is not a number: lower learning_rate in the recipe")
        if "valid_chrf" not in entry:
            return
        update = int(entry["valid_num_updates"])
        progress.note(
            f"Update {update:,}: loss {entry['valid_loss']:.2f}, chrF {entry['valid_chrf']:.1f}"
        )
        if update <= self._interval and entry["valid_empty"] >= _MOSTLY:
            cause = "it ends each line at once; raise updates, or change learning_rate"
            if entry["valid_unknown"] >= _MOSTLY:
                cause = "it writes the unknown token, so its vocabulary lacks the target's letters"
            raise UserError(f"the model writes empty lines: {cause}")


def _pairs(corpus: Corpus) -> Iterator[tuple[list[int], list[int]]]:
    """The ids of each source and target, each up to its end token."""
    for lines in corpus.groups(1 << 16, np.random.default_rng(0)):
        for source, target in zip(*corpus.batch(lines), strict=True):
            yield source[source != PAD].tolist(), target[target != PAD][1:].tolist()


def _entry(line: str) -> dict[str, float]:
    """The figures in a line of fairseq-train's log."""
    found = _LOG_LINE.search(line)
    return {k: float(v) for k, v in json.loads(found[2]).items() if v is not None} if found else {}


def _speeds(steps: Sequence[dict[str, float]]) -> dict[str, int]:
    """Target tokens a second, by the clock and by processor time, after the first log line.

    Medians, since some stretches between log lines hold a validation or a restart.
    """
    stretches = [
        (step["wps"], step["wpb"] * _LOG_INTERVAL / (step["cpu"] - before["cpu"]))
        for before, step in itertools.pairwise(steps)
        if step["cpu"] > before["cpu"]
    ]
    speeds = np.median(stretches, axis=0).round().astype(int).tolist() if stretches else []
    return dict(zip(("tokens_per_second", "tokens_per_core_second"), speeds, strict=False))


def _mend_checkpoints(folder: Path) -> bool:
    """Undo what a kill leaves while fairseq copies a checkpoint. Says whether one is left."""
    whole = [path for path in folder.glob("*.pt") if zipfile.is_zipfile(path)]
    if not whole:
        return False
    newest = max(whole, key=lambda path: path.stat().st_mtime_ns)
    best, last = folder / "checkpoint_best.pt", folder / "checkpoint_last.pt"
    for path in ({*folder.glob("*.pt"), best} - set(whole) | {last}) - {newest}:
        shutil.copyfile(newest, path)
    return True
