"""Running other toolkits' programs: as checked, logged, resumable stages, or as a line server."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, cast

from targman import progress
from targman.errors import UserError

LOGS = "logs"

_LOG_TAIL_BYTES = 4000
_COMPLAINT = re.compile(
    r"error|exception|\bthrew\b|\bdied\b|failed|not found|no such|can't|cannot|no space|"
    r"segmentation fault|killed",
    re.IGNORECASE,
)


class BadOutputError(Exception):
    """A program ended without making what it should. The message says what is wrong."""


@dataclass(frozen=True)
class Command:
    """One call of a program. No shell reads it."""

    words: Sequence[str | int | float | Path]
    stdin: Path | None = None
    stdout: Path | None = None
    cwd: Path | None = None

    @property
    def name(self) -> str:
        """The program's file name."""
        return Path(str(self.words[0])).name

    def __str__(self) -> str:
        line = shlex.join(map(str, self.words))
        for sign, path in (("<", self.stdin), (">", self.stdout)):
            line += f" {sign} {shlex.quote(str(path))}" if path else ""
        return f"(cd {shlex.quote(str(self.cwd))} && {line})" if self.cwd else line

    def start(self, **options: Any) -> "subprocess.Popen[bytes]":
        """Start the program, with `subprocess.Popen`'s options."""
        try:
            return subprocess.Popen(list(map(str, self.words)), cwd=self.cwd, **options)
        except OSError as error:
            raise UserError(f"{self.words[0]}: {error.strerror}; see targman doctor") from None


@dataclass(frozen=True)
class Stage:
    """Commands that fill the folder `name`, and the check that they really did."""

    name: str
    title: str
    commands: Sequence[Command]
    check: Callable[[], object]  # raises BadOutputError
    prepare: Callable[[], object] = lambda: None  # writes the commands' inputs
    watch: Callable[[str], object] = lambda line: None  # sees each line that they print
    resume: Callable[[], Sequence[Command]] = tuple  # commands that finish an interrupted run


def describe(stages: Sequence[Stage]) -> list[str]:
    """The stages as lines of a shell script."""
    return [line for stage in stages for line in (f"# {stage.title}", *map(str, stage.commands))]


def run_stages(stages: Sequence[Stage], root: Path, environment: Mapping[str, str]) -> None:
    """Run the stages that have no sound result under `root` yet, and all that follow one."""
    (root / LOGS).mkdir(parents=True, exist_ok=True)
    with _held(root / "lock") as lock:
        for number, stage in enumerate(stages):
            if _is_done(stage, root):
                progress.note(f"{stage.title}: done before")
                continue
            resumption = stage.resume()
            for stale in stages[number:]:
                _marker(stale, root).unlink(missing_ok=True)
                if stale is not stage or not resumption:
                    shutil.rmtree(root / stale.name, ignore_errors=True)
            with progress.stage(stage.title):
                _run_stage(stage, resumption, root, environment, lock)
            _marker(stage, root).write_text(str(root), encoding="utf-8")


def expect_files(*paths: Path) -> None:
    """Raise BadOutputError unless each file exists and has something in it."""
    for path in paths:
        if not path.is_file() or not path.stat().st_size:
            raise BadOutputError(f"{path.name} is missing or empty")


def find_cause(log: IO[bytes]) -> str:
    """What the end of a log says went wrong, on one line."""
    log.seek(max(0, log.seek(0, os.SEEK_END) - _LOG_TAIL_BYTES))
    text = log.read().decode(errors="replace")
    lines = [line.strip() for line in text.splitlines() if line.strip() and line[:2] != "$ "]
    # Python ends with the cause; a chain of scripts starts with it, and then each caller gives up.
    if not re.search(r'^  File ".*", line \d+', text, re.MULTILINE):
        for number, line in enumerate(lines):
            if _COMPLAINT.search(line):
                return " ".join(lines[number : number + 2])[:500]
    return lines[-1][:500] if lines else "it printed nothing"


class LineServer:
    """A program that stays loaded, reads lines and answers with lines. It ends with this object."""

    def __init__(self, command: Command, environment: Mapping[str, str]) -> None:
        self._name = command.name
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = command.start(
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log, env=environment
        )
        self.close = weakref.finalize(self, _stop, self._process, self._log)

    @property
    def running(self) -> bool:
        """Whether it can still answer."""
        return self._process.poll() is None

    def ask(self, lines: Sequence[str], is_last: Callable[[str], bool]) -> list[str]:
        """Send lines, and return what is printed up to the line that `is_last` accepts."""
        # From a thread, since the answer may fill its pipe before the question has been read.
        threading.Thread(target=self._send, args=(lines,), daemon=True).start()
        answer = []
        try:
            for raw in cast(IO[bytes], self._process.stdout):
                answer.append(raw.decode(errors="replace").removesuffix("\n"))
                if is_last(answer[-1]):
                    return answer
            raise UserError(
                f"{self._name} {_ending(self._process.wait())}: {find_cause(self._log)}"
            )
        except BaseException:
            self.close()  # the rest of this answer must not be taken for the next
            raise

    def _send(self, lines: Sequence[str]) -> None:
        pipe = cast(IO[bytes], self._process.stdin)
        with suppress(OSError, ValueError):  # it has ended, which `ask` reports
            pipe.write("".join(f"{line}\n" for line in lines).encode())
            pipe.flush()


def _stop(process: "subprocess.Popen[bytes]", log: IO[bytes]) -> None:
    process.kill()
    with suppress(OSError), log, process:
        pass  # leaving these closes the files and waits


def _ending(status: int) -> str:
    return f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"


def _marker(stage: Stage, root: Path) -> Path:
    return root / f"{stage.name}.done"


def _is_done(stage: Stage, root: Path) -> bool:
    """Results hold absolute paths, so they count only in the folder where they were made."""
    marker = _marker(stage, root)
    if not marker.is_file() or marker.read_text(encoding="utf-8") != str(root):
        return False
    try:
        stage.check()
    except BadOutputError:
        return False
    return True


@contextmanager
def _held(path: Path) -> Iterator[int]:
    """A lock that the programs inherit, so that those of a killed run are waited for."""
    import fcntl

    with path.open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            progress.warn(f"waiting for programs of an earlier run, which still hold {path}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield lock.fileno()


def _run_stage(
    stage: Stage, resumption: Sequence[Command], root: Path, env: Mapping[str, str], lock: int
) -> None:
    folder, path = root / stage.name, root / LOGS / f"{stage.name}.log"
    folder.mkdir(exist_ok=True)
    stage.prepare()
    with path.open("a+b" if resumption else "w+b", buffering=0) as log:
        try:
            for command in resumption or stage.commands:
                log.write(f"$ {command}\n".encode())
                if status := _call(command, log, stage.watch, env=env, pass_fds=[lock]):
                    raise BadOutputError(f"{command.name} {_ending(status)}")
            stage.check()
        except BadOutputError as error:
            afresh = f", or delete {folder} to repeat this step" if resumption else ""
            raise UserError(
                f"{stage.title} failed: {error} ({find_cause(log)}); see {path}, "
                f"then run again to resume{afresh}"
            ) from None


def _call(command: Command, log: IO[bytes], watch: Callable[[str], object], **options: Any) -> int:
    with Path(command.stdin or os.devnull).open("rb") as source:
        if command.stdout:
            with command.stdout.open("wb") as sink:
                process = command.start(
                    stdin=source, stdout=sink, stderr=subprocess.PIPE, **options
                )
        else:
            process = command.start(
                stdin=source, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options
            )
    with process:
        try:
            for line in process.stdout or process.stderr or ():
                log.write(line)
                watch(line.decode(errors="replace").rstrip())
        except BaseException:
            process.terminate()
            raise
    return process.returncode
