"""fairseq's own environment: where it is, and how its programs are called."""

import os
import subprocess
import sys
from dataclasses import dataclass
from functools import cached_property
from importlib import metadata
from pathlib import Path

from targman.cores import thread_count
from targman.errors import UserError
from targman.programs import Command

MEND = "run make fairseq, or set TARGMAN_FAIRSEQ to an environment that has it"
PLUGIN = Path(__file__).resolve().with_name("plugin")


@dataclass(frozen=True)
class Environment:
    """A conda or virtual environment with fairseq 0.12 and safetensors."""

    prefix: Path

    @classmethod
    def find(cls) -> "Environment":
        """`TARGMAN_FAIRSEQ`, or the folder beside our own environment: .venv-fairseq for .venv."""
        return cls(Path(os.environ.get("TARGMAN_FAIRSEQ") or f"{sys.prefix}-fairseq").resolve())

    @property
    def installed(self) -> bool:
        """Whether fairseq's programs are there."""
        return (self.prefix / "bin" / "fairseq-train").is_file()

    @property
    def versions(self) -> dict[str, str]:
        """The versions of its fairseq and torch."""
        folders = [str(folder) for folder in self.prefix.glob("lib/python*/site-packages")]
        return {
            name: found.version
            for name in ("fairseq", "torch")
            for found in metadata.distributions(name=name, path=folders)
        }

    def require(self) -> None:
        """Stop unless it is installed."""
        if not self.installed:
            raise UserError(f"fairseq is not installed in {self.prefix}: {MEND}")

    @property
    def variables(self) -> dict[str, str]:
        """The environment variables of its programs, which must not see our Python's packages."""
        ours = ("PYTHONPATH", "PYTHONHOME", "PYTHONSAFEPATH", "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD")
        return {name: value for name, value in os.environ.items() if name not in ours} | {
            "OMP_NUM_THREADS": str(thread_count()),
            "PYTHONNOUSERSITE": "1",
            "PYTHONUNBUFFERED": "1",
            "PYTHONUTF8": "1",
            "PYTHONWARNINGS": "ignore",
            "LOGLEVEL": "INFO",
        }

    def command(self, program: str, *words: str | int | float | Path, cwd: Path) -> Command:
        """A call of one of its programs, such as python or fairseq-train."""
        return Command([self.prefix / "bin" / program, *words], cwd=cwd)

    @cached_property
    def gpus(self) -> int:
        """How many GPUs its torch can use."""
        if not self.installed:
            return 0
        script = "import torch; print(torch.cuda.device_count())"
        process = self.command("python", "-c", script, cwd=PLUGIN).start(
            stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=self.variables
        )
        answer = process.communicate()[0].strip()
        if not answer.isdigit():
            raise UserError(f"{self.prefix} cannot import torch: delete it, then {MEND}")
        return int(answer)
