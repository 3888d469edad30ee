"""`targman grid`."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from targman import progress
from targman.commands import options
from targman.errors import UserError

if TYPE_CHECKING:
    from targman.experiment.grid.schedule import Executor
    from targman.experiment.grid.study import Resources


def _assignments(_: click.Context, option: click.Parameter, texts: Sequence[str]) -> dict[str, str]:
    for text in texts:
        if "=" not in text or not text.isprintable():
            raise click.BadParameter(f"{text!r}: write {option.metavar}")
    return {key.lstrip("-"): value for key, _, value in (text.partition("=") for text in texts)}


def _repeated(flag: str, name: str, metavar: str, text: str) -> click.Option:
    return click.Option(
        [flag, name], multiple=True, metavar=metavar, callback=_assignments, help=text
    )


@click.command(
    params=[
        _repeated("--test", "tests", "NAME=FILE", "A test file of yours that the study asks for."),
        _repeated("--resource", "wanted", "KEY=N", "A job's cpus, gpus, memory_gb or minutes."),
        _repeated("--slurm", "sbatch", "KEY=VALUE", "An option of sbatch, as in partition=gpu."),
    ]
)
@click.argument("name", metavar="STUDY")
@click.option("--small", is_flag=True, help="Run the study's preset for two cores.")
@click.option("--pair", help="Source and target.  [default: the study's]")
@options.split
@options.corpus
@options.engine
@options.overrides
@click.option("--metric", "metrics", metavar="NAME", multiple=True, help="In place of the study's.")
@options.work
@click.option(
    "--executor", type=click.Choice(["local", "slurm"]), default="local", show_default=True
)
@click.option("-j", "--jobs", type=click.IntRange(1), help="How many jobs may run at once.")
@click.option("--dry-run", is_flag=True, help="List the jobs and which are done, and run none.")
@click.option("--collect", is_flag=True, help="Report on what is done, and run nothing.")
@click.option("--format", "style", type=click.Choice(["text", "markdown", "latex"]), default="text")
def command(
    name: str,
    small: bool,
    pair: str | None,
    ratio: int | None,
    corpus: Path | None,
    engine: str | None,
    overrides: tuple[str, ...],
    metrics: tuple[str, ...],
    tests: dict[str, str],
    work: Path,
    executor: str,
    jobs: int | None,
    wanted: dict[str, str],
    sbatch: dict[str, str],
    dry_run: bool,
    collect: bool,
    style: str,
) -> None:
    """Run STUDY and print its tables. It is a TOML file, or one of coptic, coptic-strategy,
    coptic-base, coptic-versions, coptic-noise, syriac and demo.

    Finished cells are skipped, killed jobs resume, and a failed one does not stop the rest.
    """
    from targman.experiment.grid.cells import Workspace
    from targman.experiment.grid.plan import Choices, make_plan
    from targman.experiment.grid.report import Report
    from targman.experiment.grid.schedule import run_tasks, tasks_of
    from targman.experiment.grid.study import load_study

    if sbatch and executor != "slurm":
        raise UserError("--slurm is for --executor slurm")
    study, workspace = load_study(name, small), Workspace(work)
    resources = _resources(study.resources, wanted)
    place = None if dry_run or collect else _executor(executor, resources, sbatch, jobs)
    files = {key: Path(file).expanduser() for key, file in tests.items()}
    choices = Choices(pair, corpus, ratio, engine, overrides, files, metrics)
    plan = make_plan(study, choices, workspace)
    tasks = tasks_of(plan, workspace)
    if dry_run:
        for task in tasks:
            click.echo(f"{'done' if task.is_done(workspace) else 'to do':<7}{task.label}")
        return
    failures = run_tasks(tasks, workspace, place) if place else {}
    report = Report(plan, workspace, failures)
    page = report.write(work / "studies" / plan.study.name)
    click.echo(report.render(style), nl=False)
    progress.note(f"Report: {page}")
    if failed := sum(cell in failures for cell in plan.cells()):
        raise UserError(f"{failed} of {len(plan.cells())} cells failed; run again to retry those")


def _resources(resources: "Resources", wanted: dict[str, str]) -> "Resources":
    from targman.settings import from_table

    numbers = {key: int(text) if text.isdecimal() else text for key, text in wanted.items()}
    return from_table(type(resources), dataclasses.asdict(resources) | numbers, "--resource")


def _executor(
    name: str, resources: "Resources", sbatch: dict[str, str], jobs: int | None
) -> "Executor":
    from targman.experiment.grid.local import LocalExecutor
    from targman.experiment.grid.slurm import SlurmExecutor

    return (
        SlurmExecutor(resources, sbatch, jobs)
        if name == "slurm"
        else LocalExecutor(resources, jobs)
    )
