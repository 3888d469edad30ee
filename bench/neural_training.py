"""Training speed of the two neural engines, on the same architecture, text and batch size.

Each trains the `nmt` recipe on bench/en-syr, at the engine's default size. Speed is the median over
stretches of five updates, without the first. TARGMAN_THREADS sets the cores. Only the core-seconds
hold on a busy machine.
"""

import dataclasses
import itertools
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median
from unittest import mock

import click
from rig import BENCHMARKS

from targman.cores import thread_count
from targman.corpus.table import read_corpus
from targman.engine import TrainingData
from targman.eval.tables import Table
from targman.experiment.recipe import load_recipe
from targman.experiment.training import Job
from targman.nmt import engine as ours
from targman.nmt.fairseq import engine as fairseq
from targman.nmt.learner import Learner, Update
from targman.nmt.settings import Settings

DATA = BENCHMARKS / "en-syr"
STRETCH = 5


class _FinishedError(Exception):
    """Ends a run before its validation and export."""


def time_fairseq(data: TrainingData, settings: Settings, work: Path) -> list[float]:
    """Target tokens a second and a core-second, from fairseq's log."""
    facts = fairseq.train(data, settings, work / "model", work)
    return [facts["tokens_per_second"], facts["tokens_per_core_second"]]


def time_ours(data: TrainingData, settings: Settings, work: Path) -> list[float]:
    """The same for our trainer, from the clocks after each update."""
    marks = [(0, 0.0, 0.0)]
    step = Learner.step

    def timed(learner: Learner, update: Update) -> object:
        loss = step(learner, update)
        tokens = marks[-1][0] + sum(batch.tokens for batch in update.batches)
        marks.append((tokens, time.perf_counter(), time.process_time()))
        if len(marks) > settings.updates:
            raise _FinishedError
        return loss

    with mock.patch.object(Learner, "step", timed), suppress(_FinishedError):
        ours.train(data, settings, work / "model", work)
    stretches = list(itertools.pairwise(marks[STRETCH::STRETCH]))
    return [median((b[0] - a[0]) / (b[clock] - a[clock]) for a, b in stretches) for clock in (1, 2)]


RUNS = [
    ("fairseq: Adam, float32", time_fairseq, {"optimizer": "adamw", "word_dropout": 0.0}),
    ("nmt: AdamW, float32", time_ours, {"optimizer": "adamw", "precision": "float32"}),
    ("nmt: AdamW, its own choice of precision", time_ours, {"optimizer": "adamw"}),
    ("nmt: the recipe as it is", time_ours, {}),
]


@click.command(help=__doc__)
@click.option("--updates", type=click.IntRange(2 * STRETCH), default=20, show_default=True)
def main(updates: int) -> None:
    recipe = load_recipe("nmt", "en", "syr")
    train, tune = (read_corpus(DATA / f"{name}.tsv") for name in ("train", "tune"))
    budget = {"updates": updates, "validations": 1, "validation_lines": 2, "length_penalty": 1.0}
    budget |= {"shape": Settings().shape, "batch_tokens": Settings().batch_tokens}
    speeds = {}
    with tempfile.TemporaryDirectory() as scratch:
        data = Job.of(recipe, "en", "syr", train, tune).prepared(Path(scratch)).data
        for number, (label, measure, changes) in enumerate(RUNS):
            settings = dataclasses.replace(
                recipe.engine_settings(), device="cpu", **budget, **changes
            )
            speeds[label] = measure(data, settings, Path(scratch, str(number)))
            click.echo(f"{label}: {speeds[label][1]:,.0f} a core-second", err=True)
    peer = speeds[RUNS[0][0]][1]
    rows = [
        [label, f"{clock:,.0f}", f"{core:,.0f}", f"{core / peer:.1f}"]
        for label, (clock, core) in speeds.items()
    ]
    header = ["Trainer", "Target tokens a second", "A core-second", "Against fairseq"]
    note = f"{updates} updates each; threads: {thread_count()}. The ratio is of core-seconds."
    print(Table(header, rows, [note]).render("markdown"))


if __name__ == "__main__":
    main()
