"""Training into a folder that the user names, with nothing of theirs ever lost."""

import shutil
from pathlib import Path

from targman import progress
from targman.errors import UserError
from targman.experiment import steps
from targman.experiment.training import Job

_MARKER = ".targman"


def train_model(job: Job, output: Path, replace: bool = False, work: Path | None = None) -> None:
    """Train into `output`, or resume, unless it holds this very model.

    Unfinished work lies beside `output` until the model is whole, or else in `work`, for good.
    """
    output = output.resolve()
    scratch = _scratch_for(output)
    with steps.locked(output):
        if steps.is_finished(output, job.key):
            progress.note(f"{output} is up to date")
            if scratch.is_dir() and (steps.is_vacant(scratch) or _last_key(scratch) == job.key):
                _clear(scratch)
            return
        _check_destination(output, replace)
        _claim_scratch(output, job)
        built, cache = scratch / f"model-{job.key}", work / "cache" if work else scratch
        steps.build_sealed(built, job.key, lambda folder: job.build(folder, cache))
        _check_destination(output, replace)
        if not steps.is_vacant(output):
            shutil.rmtree(scratch / "replaced", ignore_errors=True)
            output.rename(scratch / "replaced")
        built.replace(output)
        _clear(scratch)
    progress.note(f"The model is in {output}")


def dry_commands(job: Job, output: Path, work: Path | None = None) -> list[str]:
    """The commands that `train_model` would give an outside toolkit."""
    with steps.locked(output):
        return job.commands(work / "cache" if work else _claim_scratch(output.resolve(), job))


def _check_destination(output: Path, replace: bool) -> None:
    if output.is_mount() or output == Path.cwd():
        raise UserError(f"{output}: a model needs a folder of its own; name one inside this one")
    if steps.is_vacant(output):
        return
    seal = steps.read_seal(output)
    if seal is None or "format" not in seal:
        raise UserError(f"{output}: exists and is not a targman model; choose another name")
    if not replace:
        raise UserError(
            f"{output}: holds a model from other data or settings, or a damaged one; "
            "choose another name, or add --replace"
        )
    if others := sorted(steps.file_sizes(output).keys() - seal["files"].keys()):
        raise UserError(f"{output / others[0]}: not part of the model; move it before --replace")


def _scratch_for(output: Path) -> Path:
    return output.with_name(f"{output.name}.unfinished")


def _claim_scratch(output: Path, job: Job) -> Path:
    """A folder that outlives a failure, so that the next attempt resumes."""
    scratch = _scratch_for(output)
    if not steps.is_vacant(scratch) and _last_key(scratch) is None:
        raise UserError(f"{scratch}: targman did not make this; move it, or choose another name")
    scratch.mkdir(exist_ok=True)
    (scratch / _MARKER).write_text(job.key)
    return scratch


def _last_key(scratch: Path) -> str | None:
    """The job that last used a scratch folder of ours."""
    return (scratch / _MARKER).read_text() if (scratch / _MARKER).is_file() else None


def _clear(scratch: Path) -> None:
    """The marker goes last, so that an interrupted clearing leaves the folder ours."""
    for path in sorted(scratch.iterdir(), key=lambda path: path.name == _MARKER):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    scratch.rmdir()
