"""From a recipe to a model folder: prepare, run fairseq, choose the weights, convert them."""

import functools
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save_file

from targman import progress
from targman.engine import TrainingData
from targman.nmt.examples import prepare_start
from targman.nmt.fairseq import base, vocabulary
from targman.nmt.fairseq.architecture import WEIGHTS
from targman.nmt.fairseq.decoder import FairseqDecoder
from targman.nmt.fairseq.environment import Environment
from targman.nmt.fairseq.stages import START, Training, conversion
from targman.nmt.settings import Settings
from targman.nmt.validation import Validator
from targman.programs import LOGS, Stage, describe, run_stages

_BASE = "base"


def commands(data: TrainingData, settings: Settings, work: Path) -> list[str]:
    """The stages of a run as shell lines. A base is read, since the commands repeat its shape."""
    environment, stages = Environment.find(), list[Stage]()
    if settings.base:
        environment.require()
        stages.append(
            conversion(environment, work, _BASE, base.Base.find(settings.base).checkpoint)
        )
    if settings.updates:
        with tempfile.TemporaryDirectory() as scratch:
            start = _start(data, settings, environment, Path(scratch))
            training = Training(data, settings, environment, work, start)
        stages += training.stages()
        stages.append(conversion(environment, work, "best", training.best_checkpoints()[0]))
    return describe(stages)


def train(data: TrainingData, settings: Settings, folder: Path, work: Path) -> dict[str, Any]:
    """Train, or go on from what is in `work`, and write the model into `folder`."""
    environment, work = Environment.find(), work.resolve()
    start = _start(data, settings, environment, work)
    shutil.copytree(start, folder, ignore=shutil.ignore_patterns(WEIGHTS), dirs_exist_ok=True)
    if not settings.updates:
        _store(start / WEIGHTS, folder, settings)
        return {"updates": 0}

    training = Training(data, settings, environment, work, start)
    run_stages(training.stages(), work, environment.variables)
    best, *kept = training.best_checkpoints()
    candidates = {"best": [best]} | ({"averaged": kept} if len(kept) > 1 else {})
    conversions = [conversion(environment, work, name, *candidates[name]) for name in candidates]
    run_stages(conversions, work, environment.variables)

    validator = Validator(data, settings)
    decoders = {
        name: FairseqDecoder(folder, settings, work / name / WEIGHTS) for name in candidates
    }
    with progress.stage("Choosing the weights and the length penalty"):
        chosen = "best"
        if len(decoders) > 1:
            chosen = max(decoders, key=lambda name: validator.judge(decoders[name]).chrf)
        layout = validator.choose_decoding(decoders[chosen])
    layout.save(folder)
    _store(work / chosen / WEIGHTS, folder, settings)
    shutil.copytree(work / LOGS, folder / LOGS)
    device = f"{training.gpus} GPU" if training.gpus else "CPU"
    return training.facts() | {
        "libraries": environment.versions,
        "hardware": f"{device}, {'float16' if training.half else 'float32'}",
        "pairs_too_long": training.examples.too_long,
        "weights": chosen,
        "length_penalty": layout.length_penalty,
        "versions": list(layout.tags),
        "default_version": layout.version,
    }


def _start(data: TrainingData, settings: Settings, environment: Environment, work: Path) -> Path:
    """The folder of the untrained model: its vocabularies, and any pre-trained weights."""
    start = work / START
    if start.exists():
        return start
    if not settings.base:
        prepare_start(data, settings, start, vocabulary.prepare)
        return start
    files = base.Base.find(settings.base)
    run_stages(
        [conversion(environment, work, _BASE, files.checkpoint)], work, environment.variables
    )
    prepare = functools.partial(base.prepare, files, work / _BASE, data.seed)
    prepare_start(data, settings, start, prepare)
    shutil.rmtree(work / _BASE)
    return start


def _store(weights: Path, folder: Path, settings: Settings) -> None:
    """fairseq has no int8, so anything but float32 is stored as float16."""
    kind = np.float32 if settings.quantization == "float32" else np.float16
    save_file(
        {name: array.astype(kind) for name, array in load_file(weights).items()}, folder / WEIGHTS
    )
