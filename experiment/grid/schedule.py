"""Runs a plan's tasks in order of need, on any executor, and outlasts those that fail."""

import time
from collections import Counter
from collections.abc import Sequence
from typing import Protocol

from targman import progress
from targman.experiment.grid.cells import Cell, Model, Workspace
from targman.experiment.grid.plan import Plan
from targman.experiment.grid.tasks import Task

TRIES = 3  # for a job that is killed; one that reports an error is not tried again

Failures = dict[Model | Cell, str]


class Executor(Protocol):
    """Somewhere to run tasks."""

    def start(self, task: Task) -> bool:
        """Begin a task whose file is written, or return False if it must wait for room."""

    def wait(self) -> list[Task]:
        """Block until at least one task has ended, in whatever way, and return those that have."""

    def stop(self) -> None:
        """End every task that is still running."""


def tasks_of(plan: Plan, workspace: Workspace) -> list[Task]:
    """A task for each model, then one for each chain of models that is tested."""
    work = str(workspace.work.resolve())
    chains: dict[tuple[Model, ...], list[Cell]] = {}
    for cell in plan.cells():
        chains.setdefault(cell.models, []).append(cell)
    tests = [Task(work, models, tuple(cells)) for models, cells in chains.items()]
    return [Task(work, (model,)) for model in plan.models()] + tests


def run_tasks(tasks: Sequence[Task], workspace: Workspace, executor: Executor) -> Failures:
    """Do what is not done yet, and say why for each model and cell that is still missing."""
    waiting = [task for task in tasks if not task.is_done(workspace)]
    progress.note(f"{len(tasks) - len(waiting)} of {len(tasks)} jobs are already done")
    unbuilt = {task.models[0] for task in waiting if not task.cells}
    failures: Failures = {}
    running: dict[Task, float] = {}
    tries: Counter[Task] = Counter()
    try:
        while waiting or running:
            # Tests go first, so that results come early.
            for task in sorted(waiting, key=lambda task: not task.cells):
                if task.cells and (lost := [failures[m] for m in task.models if m in failures]):
                    failures |= dict.fromkeys(task.cells, lost[0])
                    waiting.remove(task)
                elif not (task.cells and unbuilt.intersection(task.models)):
                    task.prepare()
                    if not executor.start(task):
                        break
                    progress.note(f"Started: {task.label}")
                    waiting.remove(task)
                    running[task], tries[task] = time.monotonic(), tries[task] + 1
            for task in executor.wait() if running else ():
                seconds = time.monotonic() - running.pop(task)
                if task.is_done(workspace):
                    unbuilt.difference_update(task.models)
                    left = len(waiting) + len(running)
                    progress.note(f"Done in {seconds:.0f} s: {task.label}; {left} to go")
                elif not task.error() and tries[task] < TRIES:
                    progress.warn(f"a job died, and will be resumed: {task.label}")
                    waiting.insert(0, task)
                else:
                    failures |= _failed(task, workspace)
    finally:
        executor.stop()
    return failures


def _failed(task: Task, workspace: Workspace) -> Failures:
    reason = task.error() or f"it died {TRIES} times, perhaps for lack of memory"
    progress.warn(f"could not {task.label}: {reason} (see {task.log})")
    if not task.cells:
        return {task.models[0]: reason}
    return {cell: reason for cell in task.cells if not workspace.is_scored(cell)}
