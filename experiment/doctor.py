"""What this machine can run, and how to get the rest."""

import importlib.util
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from targman.cores import thread_count
from targman.errors import UserError

_NMT = ("torch", "transformers", "accelerate", "ctranslate2", "sentencepiece", "matplotlib")
_FAIRSEQ = """import fairseq, safetensors, torch
print(f"fairseq {fairseq.__version__}, torch {torch.__version__}")"""
_GPUS = """import torch
print(", ".join(map(torch.cuda.get_device_name, range(torch.cuda.device_count()))))"""


class Finding(NamedTuple):
    """One thing that targman can use."""

    name: str
    usable: bool
    detail: str  # what was found, or how to get it


def examine() -> list[Finding]:
    """Look for every engine, device and optional program. Nothing is installed or changed."""
    probes: dict[str, Callable[[], str]] = {
        "engine smt": lambda: _versions("numba", "sil-thot"),
        "engine moses": _moses,
        "engine nmt": _nmt,
        "engine fairseq": _fairseq,
        "CPU": _cpu,
        "GPU for nmt": _gpu,
        "GPU for fairseq": _fairseq_gpu,
        "KenLM programs": _kenlm,
        "OCR of Syriac": _ocr,
        "BERTScore, BLEURT": lambda: _extra("metrics", "torch", "transformers"),
        "COMET": _comet,
        "METEOR": _wordnet,
        "Arabic text": lambda: _extra("arabic", "pyarabic"),
        "Slurm": lambda: f"{_extra('slurm', 'submitit')}, {_program('sbatch', 'a cluster')}",
    }

    def examine_one(name: str) -> Finding:
        try:
            return Finding(name, True, probes[name]())
        except UserError as error:
            return Finding(name, False, str(error))

    return list(map(examine_one, probes))


def _versions(*distributions: str) -> str:
    try:
        return ", ".join(f"{name} {metadata.version(name)}" for name in distributions)
    except metadata.PackageNotFoundError as error:
        raise UserError(f"no {error.name}: install targman again") from None


def _extra(extra: str, *modules: str) -> str:
    if missing := [name for name in modules if importlib.util.find_spec(name) is None]:
        raise UserError(f'no {", ".join(missing)}: in the checkout, run pip install ".[{extra}]"')
    return _versions(*modules[:3])


def _program(name: str, home: str) -> str:
    if path := shutil.which(name):
        return path
    raise UserError(f"no {name}: it is found on {home}")


def _python(python: str | os.PathLike[str], script: str, env: dict[str, str] | None = None) -> str:
    """What a script prints in another process, where a broken library can do no harm."""
    result = subprocess.run(
        [python, "-I", "-c", script], capture_output=True, text=True, errors="replace", env=env
    )
    if result.returncode:
        cause = (result.stderr.strip().splitlines() or ["it crashed"])[-1]
        raise UserError(f"installed but broken ({cause}): install it again")
    return result.stdout.strip().rpartition("\n")[2]


def _moses() -> str:
    from targman.moses.installation import Installation

    moses = Installation.find()
    moses.require()
    return f"{moses.home}, with {' and '.join(map(str.upper, moses.aligners))}"


def _nmt() -> str:
    return _extra("nmt", *_NMT)


def _fairseq() -> str:
    from targman.nmt.fairseq.environment import Environment

    environment = Environment.find()
    environment.require()
    _nmt()
    versions = _python(environment.prefix / "bin/python", _FAIRSEQ, environment.variables)
    return f"{versions}, in {environment.prefix}"


def _cpu() -> str:
    return f"{thread_count()} threads; TARGMAN_THREADS sets another number"


def _card() -> None:
    if not shutil.which("nvidia-smi"):
        raise UserError("no NVIDIA driver; in Docker, add --gpus all")


def _gpu() -> str:
    _card()
    _nmt()
    if names := _python(sys.executable, _GPUS):
        return names
    raise UserError("torch sees no card: install a build of torch for this driver's CUDA")


def _fairseq_gpu() -> str:
    from targman.nmt.fairseq.environment import Environment

    _card()
    environment = Environment.find()
    environment.require()
    if names := _python(environment.prefix / "bin/python", _GPUS, environment.variables):
        return names
    raise UserError(f"delete {environment.prefix}, then run make fairseq TORCH=cuda")


def _kenlm() -> str:
    folders = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    if path := shutil.which("lmplz", path=folders):
        return path
    raise UserError("run make kenlm; only the tests that compare with KenLM need them")


def _ocr() -> str:
    from targman.corpus.pdf.ocr import obstacle
    from targman.text.profile import get_profile

    if mend := obstacle(get_profile("syr")):
        raise UserError(mend)
    return "Tesseract and Poppler"


def _comet() -> str:
    from targman.eval.learned.comet import comet_python

    return str(comet_python())


def _wordnet() -> str:
    from targman.eval.wordnet import load_wordnet

    load_wordnet()
    return "WordNet"
