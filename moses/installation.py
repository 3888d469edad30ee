"""Where Moses, its word aligners and KenLM are installed."""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from targman.errors import UserError

MEND = "set MOSES_HOME to a compiled Moses, or use the Docker image (make docker)"

# train-model.perl picks each program's calling convention by these very names.
ALIGNERS = {
    "giza++": ("GIZA++", "snt2cooc.out", "mkcls"),
    "mgiza": ("mgiza", "snt2cooc", "mkcls", "merge_alignment.py"),
}

_SCRIPTS = {
    "clean-corpus-n.perl": "training",
    "train-model.perl": "training",
    "mert-moses.pl": "training",
    "OSM-Train.perl": "OSM",
    "multi-bleu.perl": "generic",
}
_BINARIES = (
    *("moses", "lmplz", "build_binary"),
    *("symal", "extract", "score", "consolidate", "lexical-reordering-score", "generateSequences"),
    *("extractor", "mert", "pro", "kbmira", "evaluator"),
)


def is_plain(path: Path) -> bool:
    """Whether Moses' scripts, which paste paths into shell lines and split on `,:`, can take it."""
    return re.fullmatch(r"[A-Za-z0-9_./+-]+", str(path)) is not None


@dataclass(frozen=True)
class Installation:
    """Moses' folder, with bin/ and scripts/, and the folder of the word aligners."""

    home: Path
    tools: Path

    @classmethod
    def find(cls) -> "Installation":
        """`MOSES_HOME`, or around the `moses` on the path, or where the Docker image has it."""
        decoder = Path(shutil.which("moses") or "/opt/moses/bin/moses").resolve()
        home = Path(os.environ.get("MOSES_HOME") or decoder.parent.parent).resolve()
        return cls(home, Path(os.environ.get("MOSES_TOOLS") or home / "tools").resolve())

    def program(self, name: str) -> Path:
        """The path of one of Moses' programs or scripts."""
        if name in _SCRIPTS:
            return self.home / "scripts" / _SCRIPTS[name] / name
        return self.home / "bin" / name

    @property
    def can_decode(self) -> bool:
        """Whether the decoder is there, which is all that translation needs."""
        return _runs(self.program("moses"))

    @property
    def aligners(self) -> list[str]:
        """The word aligners that are complete, GIZA++ first."""
        return [name for name in ALIGNERS if not self._missing_tools(name)]

    def aligner(self, wanted: str) -> str:
        """The aligner that a setting means here. `auto` prefers GIZA++, which is repeatable."""
        return wanted if wanted in ALIGNERS else (*self.aligners, "giza++")[0]

    def require(self, aligner: str = "auto") -> None:
        """Stop, naming what is missing, unless a model can be trained."""
        if not self.can_decode:
            raise UserError(f"Moses is not installed (no {self.program('moses')}): {MEND}")
        programs = [self.program(name) for name in (*_BINARIES, *_SCRIPTS)]
        if missing := [str(path.relative_to(self.home)) for path in programs if not _runs(path)]:
            raise UserError(f"{self.home} lacks {', '.join(missing)}: {MEND}")
        if missing := self._missing_tools(self.aligner(aligner)):
            raise UserError(
                f"{self.tools} lacks {', '.join(missing)}: copy them there, or set MOSES_TOOLS"
            )
        for folder in (self.home, self.tools):
            if not is_plain(folder):
                raise UserError(
                    f"{folder}: Moses' scripts fail in a path with spaces or punctuation; move it"
                )

    def _missing_tools(self, aligner: str) -> list[str]:
        return [name for name in ALIGNERS[aligner] if not _runs(self.tools / name)]


def _runs(path: Path) -> bool:
    return path.is_file() and os.access(path, os.X_OK)
