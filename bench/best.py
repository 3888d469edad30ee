"""model5, smt-best and best on five tasks, with paired tests: best.py [FOLDER [TASK ...]].

Models and outputs in FOLDER are kept and reused. Without a GPU each task takes an hour or two.
"""

import random
import sys
import tempfile
from pathlib import Path

from rig import BENCHMARKS, targman

from targman.corpus.split import Split, hold_out, split_by_books, write_split
from targman.corpus.table import read_corpus
from targman.files import write_lines

TASKS = {
    "en-syr": ("en", "syr"),
    "syr-en": ("syr", "en"),
    "books": ("en", "syr"),
    "small": ("en", "syr"),
    "cop-fr": ("cop", "fr"),
}
RECIPES = "model5", "nmt", "smt-best", "best"


def split_for(task: str) -> Split:
    data = BENCHMARKS / ("cop-fr" if task == "cop-fr" else "en-syr")
    train, tune, test = (read_corpus(data / f"{name}.tsv") for name in ("train", "tune", "test"))
    if task == "books":
        return split_by_books(train, ["JDG", "AMO", "ACT"])
    if task == "small":
        rows = random.Random(42).sample(range(len(train)), 2000)
        return hold_out(train.select(sorted(rows)))._replace(test=test)
    return Split(train, tune, test, [])


def prepare(task: str, folder: Path) -> None:
    split = split_for(task)
    write_split(folder, split)
    write_lines(folder / "source.txt", split.test.columns[TASKS[task][0]])


def translate(task: str, recipe: str, folder: Path) -> Path:
    output, (source, target) = folder / f"{recipe}.txt", TASKS[task]
    if not output.exists():
        options = [f"--{name}={folder / name}.tsv" for name in ("train", "tune")]
        options += [f"--set=guide={folder / 'nmt'}"] * (recipe == "best")
        targman("train", recipe, "--src", source, "--tgt", target, *options, "-o", folder / recipe)
        targman("translate", "-m", folder / recipe, folder / "source.txt", "-o", output)
    return output


def measure(task: str, folder: Path) -> None:
    prepare(task, folder)
    outputs = [translate(task, recipe, folder) for recipe in RECIPES]
    options = ["--test", folder / "test.tsv", "--tgt", TASKS[task][1], "--format=markdown"]
    print(f"\n### {task}\n", flush=True)
    targman("compare", *options, *outputs)
    if task == "cop-fr":
        published = sorted((BENCHMARKS / task).glob("published-*.tsv"))
        targman("compare", *options, "--common", *outputs, *published)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for task in sys.argv[2:] or TASKS:
            measure(task, Path(sys.argv[1] if sys.argv[1:] else scratch).resolve() / task)
