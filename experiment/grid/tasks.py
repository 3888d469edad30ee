"""What one job of a grid does. `python -m targman.experiment.grid.tasks FILE` does it."""

import dataclasses
import sys
import traceback
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from targman import progress
from targman.errors import UserError
from targman.experiment.engines import engine_entry
from targman.experiment.grid.cells import Cell, Model, Workspace
from targman.experiment.steps import step_key
from targman.files import read_json, read_text, write_json, write_text
from targman.settings import from_table

_LEARNED_METRICS = ("bertscore", "bleurt", "comet", "paper")


@dataclass(frozen=True)
class Task:
    """Build one model, or else translate and score cells that share their models."""

    work: str
    models: tuple[Model, ...]
    cells: tuple[Cell, ...] = ()

    @property
    def label(self) -> str:
        """What it does, for a reader."""
        names = " + ".join(f"{model.recipe.name} ({model.pair})" for model in self.models)
        return (
            f"{'test' if self.cells else 'train' if self.models[0].trained else 'import'} {names}"
        )

    @property
    def is_neural(self) -> bool:
        """Whether it can use a GPU."""
        metrics = (metric.lower() for cell in self.cells for metric in cell.metrics)
        return any(metric.startswith(_LEARNED_METRICS) for metric in metrics) or any(
            "ctranslate2" in engine_entry(model.recipe.engine).libraries for model in self.models
        )

    @cached_property
    def path(self) -> Path:
        """Its file. Beside it are its `.log` and, once it has failed, its `.error`."""
        name = f"{'test' if self.cells else 'train'}-{self.models[0].recipe.name}"
        key = step_key(dataclasses.asdict(self))
        return Path(self.work) / "grid" / "jobs" / f"{name}-{key[:10]}.json"

    @property
    def log(self) -> Path:
        """What it has printed, in every try."""
        return self.path.with_suffix(".log")

    def prepare(self) -> None:
        """Write its file, and forget an earlier failure."""
        write_json(self.path, dataclasses.asdict(self))
        self.path.with_suffix(".error").unlink(missing_ok=True)

    def error(self) -> str:
        """Why it failed. One that was killed has had no time to say."""
        path = self.path.with_suffix(".error")
        return read_text(path) if path.exists() else ""

    def is_done(self, workspace: Workspace) -> bool:
        """Whether its results are all there."""
        built = all(map(workspace.is_built, self.models))
        return built and all(map(workspace.is_scored, self.cells))


def perform(path: Path) -> bool:
    """Do the task in a file. A failure is written beside it, and gives False."""
    try:
        task = from_table(Task, read_json(path), str(path))
        progress.note(f"Starting to {task.label}")
        workspace = Workspace(Path(task.work))
        if task.cells:
            workspace.score(task.cells)
        else:
            workspace.build(task.models[0])
    except Exception as error:
        expected = isinstance(error, UserError)
        message = str(error) if expected else f"{type(error).__name__}: {error}"
        print(message if expected else traceback.format_exc(), file=sys.stderr, flush=True)
        write_text(path.with_suffix(".error"), " ".join(message.split()))
        return False
    return True


if __name__ == "__main__":
    progress.enable()
    sys.exit(not perform(Path(sys.argv[1])))
