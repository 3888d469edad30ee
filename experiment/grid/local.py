"""Runs a grid's tasks as processes on this machine."""

import os
import shutil
import subprocess
import sys
import time
from typing import NamedTuple

from targman.cores import thread_count
from targman.experiment.grid import tasks
from targman.experiment.grid.study import Resources
from targman.experiment.grid.tasks import Task

_MOST_BY_DEFAULT = 4  # jobs at once; each may need a few GB
_POLL_SECONDS = 0.05


class _Running(NamedTuple):
    process: subprocess.Popen[bytes]
    places: int
    gpus: list[str]


class LocalExecutor:
    """Jobs share the cores evenly. A neural one has its own GPUs, or else the whole machine."""

    def __init__(self, resources: Resources, jobs: int | None = None) -> None:
        self._gpus = _visible_gpus() if resources.gpus else []
        self._gpus_each = min(resources.gpus, len(self._gpus))
        self._places = jobs or max(min(thread_count(), _MOST_BY_DEFAULT), len(self._gpus))
        self._exclusive = jobs is None and not self._gpus
        self._running: dict[Task, _Running] = {}

    def start(self, task: Task) -> bool:
        """Begin the task if there is room for it."""
        places = self._places if task.is_neural and self._exclusive else 1
        wanted = self._gpus_each if task.is_neural else 0
        busy = self._running.values()
        free = [gpu for gpu in self._gpus if not any(gpu in job.gpus for job in busy)]
        if places + sum(job.places for job in busy) > self._places or wanted > len(free):
            return False
        threads = str(max(1, thread_count() * places // self._places))
        environment = os.environ | {
            "TARGMAN_THREADS": threads,
            "OMP_NUM_THREADS": threads,
            "CUDA_VISIBLE_DEVICES": ",".join(free[:wanted]),
            "PYTHONUTF8": "1",
        }
        with task.log.open("ab") as log:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", tasks.__name__, task.path],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=environment,
            )
        self._running[task] = _Running(process, places, free[:wanted])
        return True

    def wait(self) -> list[Task]:
        """The next tasks to end."""
        while not (
            ended := [t for t, job in self._running.items() if job.process.poll() is not None]
        ):
            time.sleep(_POLL_SECONDS)
        for task in ended:
            del self._running[task]
        return ended

    def stop(self) -> None:
        """End the running tasks. They resume in the next run."""
        while self._running:
            process = self._running.popitem()[1].process
            process.terminate()
            process.wait()


def _visible_gpus() -> list[str]:
    if (setting := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [gpu for gpu in setting.split(",") if gpu not in ("", "-1")]
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    answer = subprocess.run(query, capture_output=True, text=True, check=False)
    return answer.stdout.split() if answer.returncode == 0 else []
