"""From sources to scores, in cached steps under a work folder:

PAIR/corpus/corpus.tsv                          extract
PAIR/normalized/corpus.tsv                      devocalize
PAIR/split-95/data/{train,tune,test}.tsv        splits
PAIR/split-95/prepared/RECIPE/                  bpe
PAIR/split-95/models/RECIPE/                    train
PAIR/split-95/results/RECIPE/                   score
cache/                                          what unfinished and later steps reuse
"""

import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from targman import progress
from targman.corpus.duplicates import Drop
from targman.corpus.split import SEED, split_by_books, split_by_ratio, write_split
from targman.corpus.table import Corpus, read_corpus, write_corpus
from targman.errors import UserError
from targman.experiment.model import Manifest, record_scores
from targman.experiment.preparation import Bitext
from targman.experiment.recipe import Recipe
from targman.experiment.steps import locked, step, step_key
from targman.experiment.system import TARGET
from targman.experiment.training import Job
from targman.experiment.translator import Translator
from targman.files import fingerprint, read_json, read_lines, write_json, write_lines
from targman.tables import write_table
from targman.text.pipeline import Pipeline
from targman.text.profile import get_profile

_SETS = ("train", "tune", "test")


@dataclass(frozen=True)
class Material:
    """A corpus in one direction, and what is known about it."""

    source: str
    target: str
    corpus: Corpus
    path: Path  # the corpus file
    folder: Path  # where its steps go
    credits: tuple[str, ...] = ()
    test_books: tuple[str, ...] = ()
    tune_books: tuple[str, ...] = ()

    @classmethod
    def open(
        cls, pair: str, work: Path, path: Path | None = None, credits: Sequence[str] = ()
    ) -> "Material":
        """The corpus at `path`, or else the catalogue's, built from its sources if need be."""
        source, target = pair_languages(pair)
        if path is not None:
            folder = work / f"{path.stem}-{source}-{target}"
            return cls(source, target, read_corpus(path), path, folder, tuple(credits))
        from targman.corpus.catalogue import get_pair
        from targman.corpus.corrections import read_corrections

        entry = get_pair(f"{source}-{target}")

        path = work / entry.name / "corpus" / "corpus.tsv"
        corrections = path.with_name("corpus.corrections.tsv")  # saved from the review page
        fixes = read_corrections(corrections) if corrections.exists() else []

        def build(folder: Path) -> None:
            from targman.corpus.build import build_pair, write_build

            write_build(folder / "corpus.tsv", build_pair(entry, fixes))
            if corrections.exists():
                shutil.copy(corrections, folder)

        with step(path.parent, step_key(entry.fingerprint(), repr(fixes)), build):
            corpus = read_corpus(path)
        return cls(
            source,
            target,
            corpus,
            path,
            work / f"{source}-{target}",
            (*entry.credits(), *credits),
            tuple(entry.test_books),
            tuple(entry.tune_books),
        )

    @cached_property
    def fingerprint(self) -> str:
        """Identifies the corpus."""
        return self.corpus.fingerprint()

    def normalized(self) -> Path:
        """Write the corpus as training and scoring see it."""

        def build(folder: Path) -> None:
            columns = {
                name: list(map(get_profile(name).normalize, texts))
                for name, texts in self.corpus.columns.items()
            }
            write_corpus(folder / "corpus.tsv", Corpus(columns, self.corpus.refs))

        with step(self.folder / "normalized", step_key(self.fingerprint), build) as folder:
            return folder / "corpus.tsv"


def pair_languages(pair: str) -> tuple[str, str]:
    """The source and the target of `en-syr`."""
    if pair.count("-") != 1:
        raise UserError(f"{pair!r} is not a language pair: write source-target, as in en-syr")
    source, target = pair.split("-")
    return get_profile(source).code, get_profile(target).code


class Result(NamedTuple):
    """A trained model's translation of its test set."""

    model: Path
    manifest: Manifest
    folder: Path
    test: Bitext
    hypotheses: list[str]
    scores: dict[str, Any]


class Run:
    """One recipe on one corpus. Each method makes the steps that it needs, or finds them done."""

    def __init__(self, recipe: Recipe, material: Material, ratio: int | None = None) -> None:
        """`ratio` asks for a split by ratio, whatever the recipe and the catalogue say."""
        self.recipe, self.material = recipe, material
        self.ratio = ratio or recipe.split
        books = material.test_books if recipe.test_books is None else recipe.test_books
        self._test_books = () if ratio else books
        self._tune_books = material.tune_books if books == material.test_books else ()
        self.split_name = "books" if self._test_books else str(self.ratio)
        if self._test_books and books != material.test_books:
            self.split_name += f"-{fingerprint(books)[:6]}"
        if recipe.seed != SEED:
            self.split_name += f"-seed{recipe.seed}"
        self.folder = material.folder / f"split-{self.split_name}"
        self.cache = material.folder.parent / "cache"

    @cached_property
    def sets(self) -> tuple[Corpus, ...]:
        """The training, tuning and test sets, which every engine reads from the same files."""
        corpus, seed = self.material.corpus, self.recipe.seed

        def build(folder: Path) -> None:
            with progress.stage("Splitting the corpus"):
                if self._test_books:
                    split = split_by_books(corpus, self._test_books, self._tune_books, seed)
                else:
                    split = split_by_ratio(corpus, self.ratio, seed)
            write_split(folder, split)
            write_table(folder / "dropped.tsv", Drop._fields, split.dropped)

        how = (self._test_books, self._tune_books) if self._test_books else self.ratio
        key = step_key(self.material.fingerprint, how, seed)
        with step(self.folder / "data", key, build) as folder:
            return tuple(read_corpus(folder / f"{name}.tsv") for name in _SETS)

    @cached_property
    def job(self) -> Job:
        """The training job."""
        pair = self.material.source, self.material.target
        return Job.of(self.recipe, *pair, self.sets[0], self.sets[1], self.material.credits)

    @cached_property
    def test(self) -> Bitext:
        """The test set, with every version of the target."""
        return Bitext.of(self.sets[2], self.material.source, self.material.target)

    def until(self, name: str, again: bool = False) -> Path:
        """Make the steps up to the named one, and return where its result is."""
        if name == "train":
            with self.model(again) as folder:
                return folder
        if name == "splits":
            sizes = (f"{name} {len(rows):,}" for name, rows in zip(_SETS, self.sets, strict=True))
            progress.note(f"Verses: {', '.join(sizes)}")
            return self.folder / "data"
        if name == "devocalize":
            return self.material.normalized()
        return self.prepared() if name == "bpe" else self.material.path

    def prepared(self) -> Path:
        """Write the three sets in the engine's tokens."""

        def build(folder: Path) -> None:
            text = self.job.prepared(self.cache)
            write_lines(folder / f"train.{self.test.source}", text.data.train.sources)
            write_lines(folder / f"train.{self.test.target}", text.data.train.targets)
            for name, rows in (("tune", self.job.tune), ("test", self.test)):
                write_lines(
                    folder / f"{name}.{rows.source}", map(text.source.prepare, rows.sources)
                )
                for version, lines in rows.targets.items():
                    path = folder / f"{name}.{rows.target}.{version}".rstrip(".")
                    write_lines(path, map(text.target.prepare, lines))

        key = step_key(self.job.key, self.test.fingerprint())
        with step(self.folder / "prepared" / self.recipe.name, key, build) as folder:
            return folder

    @contextmanager
    def model(self, again: bool = False) -> Iterator[Path]:
        """The trained model's folder. With `again`, training starts afresh."""
        if again:
            with locked(self.job.engine_work(self.cache)):
                shutil.rmtree(self.job.engine_work(self.cache), ignore_errors=True)
        folder = self.folder / "models" / self.recipe.name
        with step(folder, self.job.key, lambda new: self.job.build(new, self.cache), again):
            yield folder

    def result(self, again: bool = False, metrics: Sequence[str] = ()) -> Result:
        """Train, translate the test set and score it."""
        with self.model(again) as model:
            manifest = Manifest.read(model)

            def build(folder: Path) -> None:
                hypotheses, scores = evaluate(model, self.test, metrics)
                write_lines(folder / "test.txt", hypotheses)
                write_json(folder / "scores.json", scores)

            # The training time tells a model from one trained again on the same inputs.
            key = step_key(manifest.key, manifest.seconds, self.test.fingerprint(), metrics)
            with step(self.folder / "results" / self.recipe.name, key, build) as folder:
                hypotheses = read_lines(folder / "test.txt")
                scores = read_json(folder / "scores.json")
            record_scores(model, "test", scores)
        return Result(model, manifest, folder, self.test, hypotheses, scores)


def evaluate(
    model: Path, test: Bitext, metrics: Sequence[str] = ()
) -> tuple[list[str], dict[str, Any]]:
    """A model's translation of a test set, and its scores."""
    from targman.eval.scorer import Scorer, score

    with progress.stage(f"Translating {len(test.sources):,} test verses"):
        start = time.perf_counter()
        translator = Translator.load(model)
        hypotheses = translator.translate(test.sources)
        seconds = time.perf_counter() - start
    references = list(test.targets.values())
    scores = score(hypotheses, references, test.target, metrics, sources=test.sources)
    prepare = Pipeline.load(model / TARGET).prepare
    subwords = Scorer([list(map(prepare, r)) for r in references], test.target, ["multi-bleu"])
    return hypotheses, scores | {
        "subword_bleu": subwords.score(list(map(prepare, hypotheses)))["multi-bleu"],
        "translation_seconds": round(seconds, 3),
        "model": translator.manifest.key,
    }


def describe_scores(scores: dict[str, Any]) -> str:
    """Scores for a reader, with their signature."""
    precisions = "/".join(f"{precision:.1f}" for precision in scores["precisions"])
    others = (f"{name} {scores[name]:.2f}" for name in scores["signatures"] if name != "bleu")
    return (
        f"BLEU {scores['bleu']:.2f} ({precisions}), {', '.join(others).replace('chrf', 'chrF')} "
        f"on {scores['verses']:,} verses\n{scores['signature']}"
    )
