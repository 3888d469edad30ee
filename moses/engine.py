"""The `moses` engine: training with the real Moses, GIZA++ or MGIZA, and KenLM.

A model folder holds the model twice. moses/ has Moses' own text files, and embedded/ has the same
tables and weights for the embedded decoder, which translates where Moses is not installed.
"""

import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

from targman import progress
from targman.engine import Decoder, TrainingData
from targman.errors import UserError
from targman.files import read_lines, read_text, write_lines, write_text
from targman.moses.installation import Installation, is_plain
from targman.moses.process import VOCABULARY, MosesDecoder
from targman.moses.settings import Settings, check_honoured
from targman.moses.stages import Training
from targman.programs import LOGS, describe, run_stages

__all__ = ["Settings", "check", "commands", "load", "train"]


def check(settings: Settings) -> None:
    """Stop unless Moses is installed and can honour the settings."""
    check_honoured(settings)
    Installation.find().require(settings.giza)


def commands(data: TrainingData, settings: Settings, work: Path) -> list[str]:
    """The commands that `train` runs, as shell lines. Nothing is written or run."""
    check_honoured(settings)
    root = work.resolve() / "moses"
    if not is_plain(root):
        root = Path(tempfile.gettempdir()) / "targman-moses-XXXXXXXX"
    return describe(Training(data, settings, Installation.find(), root).stages())


def train(data: TrainingData, settings: Settings, folder: Path, work: Path) -> dict[str, Any]:
    """Run Moses' pipeline, resuming from `work`, and write the model into `folder`."""
    from targman.moses.reader import import_model

    check(settings)
    moses, root = Installation.find(), _plain_root(work)
    training = Training(data, settings, moses, root)
    run_stages(training.stages(), root, os.environ | {"TMPDIR": str(root)})

    sources = read_lines(training.sources)
    if dropped := len(data.train.sources) - len(sources):
        progress.warn(f"clean-corpus-n.perl dropped {dropped:,} long or lopsided training pairs")
    _collect(training, folder / "moses")
    words = {word for line in sources for word in line.split(" ")}
    write_lines(folder / "moses" / VOCABULARY, sorted(words))
    shutil.copytree(root / LOGS, folder / LOGS)
    with progress.stage("Converting for the embedded decoder"):
        (folder / "embedded").mkdir()
        import_model(folder / "moses" / "moses.ini", folder / "embedded")

    facts: dict[str, Any] = {"aligner": training.aligner, "aligned_pairs": len(sources)}
    if (revisions := moses.home / "REVISIONS").is_file():  # the Docker image has one
        facts["revisions"] = read_lines(revisions)
    if data.tune_sources:
        facts["tune_bleu"] = training.tuning_bleu()
    if (work / "moses").is_symlink():
        shutil.rmtree(root)
    return facts


def load(folder: Path, settings: Settings) -> Decoder:
    """The model on Moses' decoder if that is installed, and on the embedded one if not."""
    moses = Installation.find()
    if moses.can_decode:
        return MosesDecoder(moses.program("moses"), folder / "moses")
    from targman.smt import engine as embedded

    progress.note("Moses is not installed: translating with the embedded decoder")
    return embedded.load(folder / "embedded", settings)


def _plain_root(work: Path) -> Path:
    """A folder that Moses' scripts can work in: in `work`, or else temporary and linked from it."""
    root = work.resolve() / "moses"
    if is_plain(root):
        return root
    if root.is_symlink() and root.is_dir() and root.stat().st_uid == os.getuid():
        return root.resolve()
    temporary = Path(tempfile.gettempdir()).resolve()
    if not is_plain(temporary):
        raise UserError(
            f"Moses' scripts cannot work in {work} or {temporary}: "
            "set TMPDIR to a folder with no spaces or punctuation in its path"
        )
    work.mkdir(parents=True, exist_ok=True)
    if root.is_symlink():
        root.unlink()
    shutil.rmtree(root, ignore_errors=True)  # made under an earlier, plain name of `work`
    root.symlink_to(tempfile.mkdtemp(prefix="targman-moses-", dir=temporary))
    return root.resolve()


def _collect(training: Training, folder: Path) -> None:
    """Copy the model's text files, with an ini that names them by relative path."""
    files = {
        "PhraseDictionaryMemory": (training.phrase_table, "phrase-table.gz"),
        "LexicalReordering": (training.reordering_table, "reordering-table.gz"),
        "KENLM": (training.language_model, "lm.arpa"),
        "OpSequenceModel": (training.operation_model, "osm.arpa"),
    }
    folder.mkdir()
    # The comments and the tuner's flags describe the machine that tuned it.
    ini = re.sub(r"^#.*\n|^\[(threads|v)\]\n.*\n", "", read_text(training.ini), flags=re.MULTILINE)
    for feature, (source, name) in files.items():
        ini, found = re.subn(rf"^({feature} .*\bpath=)\S+", rf"\1{name}", ini, flags=re.MULTILINE)
        if found:
            shutil.copyfile(source, folder / name)
    write_text(folder / "moses.ini", ini.lstrip())
