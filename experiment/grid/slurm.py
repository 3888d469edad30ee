"""Runs a grid's tasks as Slurm jobs, through submitit. The nodes must share the work folder."""

import os
import shutil
import subprocess
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from targman import progress
from targman.errors import UserError, require
from targman.experiment.grid.study import Resources
from targman.experiment.grid.tasks import Task, perform

_MOST_TIMEOUTS = 50  # times that one job may run out of time and go back into the queue
_POLL_SECONDS = 1.0, 30.0  # the first pause between looks at the queue, and the longest


@dataclass(frozen=True)
class _Submission:
    """What submitit calls. Since it has `checkpoint`, a pre-empted job is queued again."""

    path: Path

    def __call__(self) -> None:
        progress.enable()
        if not perform(self.path):
            raise SystemExit(1)

    def checkpoint(self) -> Any:
        """The same call again: every step resumes from what it finds in the work folder."""
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self)


class SlurmExecutor:
    """One job for each task. Jobs are known by name, so a new run adopts those of an old one."""

    def __init__(
        self, resources: Resources, options: Mapping[str, str], jobs: int | None = None
    ) -> None:
        """`options` go to sbatch, as `partition` does. `jobs` bounds the length of the queue."""
        require("submitit", "slurm", "running on Slurm")
        if not all(map(shutil.which, ("sbatch", "srun", "squeue", "scancel"))):
            raise UserError("Slurm's commands are not here: use a login node, or --executor local")
        self._resources, self._options, self._jobs = resources, dict(options), jobs
        self._running: list[Task] = []
        self._found = _queue()
        if self._found is None:
            raise UserError("Slurm does not answer: see what squeue says, or use --executor local")

    def start(self, task: Task) -> bool:
        """Submit the task, unless it is in the queue already."""
        import submitit

        if self._jobs and len(self._running) >= self._jobs:
            return False
        if self._found and _name(task) in self._found:
            self._found.remove(_name(task))
        else:
            executor = submitit.SlurmExecutor(task.path.parent / "slurm", _MOST_TIMEOUTS)
            executor.update_parameters(**job_parameters(task, self._resources, self._options))
            try:
                job = executor.submit(_Submission(task.path))
            except submitit.core.utils.FailedJobError as error:
                if self._running:  # perhaps a limit on queued jobs, which their end will lift
                    return False
                raise UserError(
                    f"Slurm refused to {task.label}: {' '.join(str(error).split())}; change the "
                    "study's [resources], or give --resource or --slurm"
                ) from None
            task.log.unlink(missing_ok=True)
            task.log.symlink_to(os.path.relpath(job.paths.stdout, task.log.parent))
        self._running.append(task)
        return True

    def wait(self) -> list[Task]:
        """The next tasks to leave the queue. A pre-empted one stays in it."""
        pause, longest = _POLL_SECONDS
        while True:
            time.sleep(pause)
            queue = _queue()
            ended = [t for t in self._running if queue is not None and _name(t) not in queue]
            if ended:
                self._running = [task for task in self._running if task not in ended]
                return ended
            pause = min(1.05 * pause, longest)

    def stop(self) -> None:
        """Cancel the jobs that are left. They resume in the next run."""
        while self._running:
            name = _name(self._running.pop())
            subprocess.run(["scancel", f"--user={os.getuid()}", f"--name={name}"], check=False)


def job_parameters(task: Task, wanted: Resources, options: Mapping[str, str]) -> dict[str, Any]:
    """What submitit is to ask for."""
    threads = f"export TARGMAN_THREADS={wanted.cpus} OMP_NUM_THREADS={wanted.cpus} PYTHONUTF8=1"
    return {
        "job_name": _name(task),
        "time": wanted.minutes,
        "cpus_per_task": wanted.cpus,
        "mem": f"{wanted.memory_gb}G",
        "gres": f"gpu:{wanted.gpus}" if wanted.gpus and task.is_neural else None,
        "stderr_to_stdout": True,
        "setup": [threads],
        "srun_args": [f"--cpus-per-task={wanted.cpus}"],  # srun does not always inherit it
        "additional_parameters": {"requeue": True, **options},
    }


def _name(task: Task) -> str:
    return f"targman-{'test' if task.cells else 'train'}-{task.path.stem.rpartition('-')[2]}"


def _queue() -> set[str] | None:
    """The names of the user's jobs, or None while Slurm does not answer.

    submitit asks sacct, which needs an accounting database that not every cluster has.
    """
    command = ["squeue", "--all", "--noheader", f"--user={os.getuid()}", "--format=%j"]
    answer = subprocess.run(command, capture_output=True, text=True, check=False)
    return set(answer.stdout.split()) if answer.returncode == 0 else None
