"""`targman score` and `targman compare` beside sacreBLEU's command, on the same files.

The six compared outputs are synthetic: 10,000 real verses, with some words replaced or swapped.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from rig import BENCHMARKS

from targman.corpus.table import Corpus, read_corpus, write_corpus
from targman.eval.tables import Table
from targman.files import write_lines

PROGRAMS = Path(sys.executable).parent
VERSES = 10_000
DAMAGE = (0.2, 0.22, 0.25, 0.3, 0.35, 0.4)


def damaged(lines: list[str], rate: float) -> list[str]:
    """The lines with about `rate` of their words replaced, and half as many swapped."""
    draw, words = random.Random(rate), " ".join(lines).split()
    output = []
    for line in lines:
        kept = [draw.choice(words) if draw.random() < rate else word for word in line.split()]
        for index in range(len(kept) - 1):
            if draw.random() < rate / 2:
                kept[index : index + 2] = kept[index + 1], kept[index]
        output.append(" ".join(kept))
    return output


def write_outputs(folder: Path, pair: str, source: str, target: str) -> list[str]:
    """Write `test.tsv`, its references in `ref.txt`, and the outputs, whose names are returned."""
    corpus = read_corpus(BENCHMARKS / pair / "train.tsv")
    corpus = corpus.select(
        [row for row, text in enumerate(corpus.columns[target]) if text][:VERSES]
    )
    columns = {name: corpus.columns[name] for name in (source, target)}
    write_corpus(folder / "test.tsv", Corpus(columns, corpus.refs))
    write_lines(folder / "ref.txt", columns[target])
    for rate in DAMAGE:
        write_lines(folder / f"{rate}.txt", damaged(columns[target], rate))
    return [f"{rate}.txt" for rate in DAMAGE]


def seconds(folder: Path, command: str, runs: int) -> tuple[float, float]:
    """Processor time and wall time, for the cheapest of some runs of a command."""
    program, *arguments = command.split()
    words, times = [PROGRAMS / program, *arguments], []
    for _ in range(runs):
        used, start = sum(os.times()[2:4]), time.perf_counter()
        subprocess.run(words, cwd=folder, check=True, capture_output=True)
        times.append((sum(os.times()[2:4]) - used, time.perf_counter() - start))
    return min(times)


def row(folder: Path, job: str, ours: str, theirs: str, runs: int, report: bool) -> list[str]:
    """One job's times."""
    own, peer = seconds(folder, ours, runs), seconds(folder, theirs, runs)
    page = f"{seconds(folder, f'{ours} -o report.html', 1)[0]:.2f}" if report else ""
    ratios = [f"{b / a:.1f}x" for a, b in zip(own, peer, strict=True)]
    return [job, f"{peer[0]:.2f}", f"{own[0]:.2f}", page, *ratios]


def main() -> None:
    """Print a Markdown table."""
    argparse.ArgumentParser(description=__doc__).parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_lines(folder / "thot.ref", read_corpus(BENCHMARKS / "en-syr/test.tsv").columns["syr"])
        (folder / "thot.txt").symlink_to(BENCHMARKS / "en-syr/thot.test.txt")
        for job, ours, theirs, runs in (
            ("BLEU, chrF++", "", "bleu chrf --chrf-word-order 2", 3),
            ("TER", "--only --metric ter", "ter", 1),
        ):
            ours = f"targman score --lang syr --hyp thot.txt --ref thot.ref {ours}"
            theirs = f"sacrebleu thot.ref -i thot.txt -tok none -m {theirs}"
            rows.append(row(folder, f"Score 1,696 Syriac verses: {job}", ours, theirs, runs, False))
        for language, pair, source, target, tokenizer, metrics in (
            ("Syriac", "en-syr", "en", "syr", "none", "bleu"),
            ("Syriac", "en-syr", "en", "syr", "none", "bleu chrf"),
            ("French", "cop-fr", "cop", "fr.segond", "13a", "bleu"),
        ):
            files = " ".join(write_outputs(folder, pair, source, target))
            asked = metrics.replace(" ", ",")
            ours = f"targman compare {files} --test test.tsv --tgt {target} --only --metric {asked}"
            theirs = (
                f"sacrebleu ref.txt -i {files} -tok {tokenizer} -m {metrics} --paired-bs -f text"
            )
            job = f"Compare six, {VERSES:,} {language} verses: {metrics.replace(' ', ', ')}"
            rows.append(row(folder, job, ours, theirs, 1, True))
    header = ["Job", "sacreBLEU, CPU s", "targman", "With the report", "Ratio", "Wall ratio"]
    print(Table(header, rows).render("markdown"))


if __name__ == "__main__":
    main()
