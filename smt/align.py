"""Word alignment in both directions, kept in the work folder so that a rerun resumes."""

import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

from targman.cores import thread_count, together
from targman.errors import UserError
from targman.files import atomic_path
from targman.smt.agreement import align_by_agreement
from targman.smt.bitext import Bitext, Ragged, Vocabulary
from targman.smt.kernels import Array
from targman.smt.symmetrize import grow_diag_final_and
from targman.text.subwords import JOINER

T = TypeVar("T")


def align(
    source: Ragged, target: Ragged, method: str, seed: int, work: Path, later: Callable[[], T]
) -> tuple[Bitext, T]:
    """Align each way with one of Thot's methods and symmetrise, or align by agreement.

    Other work, `later`, gets the core that the quicker direction leaves idle.
    """
    if method == "agreement":
        return align_by_agreement(source, target), later()

    def one_way(name: str, given: Ragged, generated: Ragged) -> Array:
        result = work / f"{name}.npy"
        if not result.exists():
            job = work / f"{name}.job.npz"
            work.mkdir(parents=True, exist_ok=True)
            np.savez(
                job,
                source=given.values,
                source_starts=given.starts,
                target=generated.values,
                target_starts=generated.starts,
                method=method,
                seed=seed % 2**31,
            )
            with atomic_path(result) as scratch:
                _run_aligner(job, scratch, method)
            job.unlink()
        places: Array = np.load(result)
        return places

    forward, backward, other = together(
        lambda: one_way("forward", source, target),
        lambda: one_way("backward", target, source),
        later,
    )
    return grow_diag_final_and(source, target, forward, backward), other


def align_stems(
    source: Ragged, target: Ragged, sources: Sequence[str], targets: Sequence[str], size: int
) -> Bitext:
    """Align by agreement with each word cut to `size` letters (0 for all), so that forms pool."""

    def cut(side: Ragged, words: Sequence[str]) -> Ragged:
        stems = Vocabulary()
        numbers = [
            stems[word if JOINER in word else word.lower()[: size or None]] for word in words
        ]
        return Ragged(np.array(numbers, np.int32)[side.values], side.starts)

    stemmed = align_by_agreement(cut(source, sources), cut(target, targets))
    return Bitext(source, target, stemmed.links)


def _run_aligner(job: Path, output: Path, method: str) -> None:
    # Thot's other methods add their parallel sums in a different order on every run.
    threads = max(thread_count() // 2, 1) if method == "eflomal" else 1
    run = subprocess.run(
        [sys.executable, "-P", "-m", "targman.smt.aligner", job, output],
        env=os.environ | {"OMP_NUM_THREADS": str(threads)},
        capture_output=True,
        text=True,
    )
    if run.returncode:
        cause = run.stderr.strip().rpartition("\n")[2] or f"exit status {run.returncode}"
        raise UserError(f"word alignment stopped ({cause}); run the command again to resume")
