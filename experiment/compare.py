"""Models and output files on one test set: the checks that make a comparison fair, and the run."""

import dataclasses
import time
import zipfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from targman import progress
from targman.corpus.books import book_name
from targman.corpus.table import Corpus
from targman.corpus.verses import Ref
from targman.errors import UserError
from targman.eval.comparison import System
from targman.eval.scorer import Scorer
from targman.experiment.model import find_seen
from targman.experiment.outputs import UNKNOWN, line_up, only_text, other_column, read_texts
from targman.files import read_json
from targman.text.profile import get_profile

if TYPE_CHECKING:
    from targman.experiment.translator import Translator

_SAMPLE = 100  # verses that show which text an output translates


@dataclass(frozen=True)
class Contest:
    """A test set and the systems to run on it, checked but not yet run."""

    test: Corpus
    source: str | None  # None for a test set that has references alone
    target: str
    entries: dict[str, "Translator | list[str]"]  # a model, or the lines of an output file

    @classmethod
    def open(
        cls,
        requests: Sequence[str],
        test: Path,
        source: str | None = None,
        target: str | None = None,
        *,
        common: bool = False,
        drop_seen: bool = False,
        scored: bool = True,
    ) -> "Contest":
        """Each request is `PATH` or `NAME=PATH`, for a model or an output file.

        `common` keeps the verses that every output table has. `drop_seen` leaves out those that
        a model trained or tuned on. Without them, either fault is an error. A test set that is
        not `scored` needs no references.
        """
        paths = name_paths(requests)
        models = _load_models(paths)
        source, target = _model_languages(models, source, target)
        whole = read_texts(test, (target if scored else source) or UNKNOWN)
        if UNKNOWN in whole.columns:
            mend = "give --tgt" if scored else "give --src and --tgt"
            raise UserError(f"{test} has no header of language codes: add one, or {mend}")
        files = {name: path for name, path in paths.items() if name not in models}
        language = target or whole.languages[-1]
        corpus, *outputs = line_up(whole, [read_texts(p, language) for p in files.values()], common)
        lines = {name: only_text(o, language) for name, o in zip(files, outputs, strict=True)}
        target = target or _likeliest_language(corpus, list(lines.values()), source)
        source = source or other_column(corpus, target)
        sides = [source] if source else []
        if scored or get_profile(target).code in corpus.languages:
            sides.append(target)
            for name, path in files.items():
                _check_output(path, lines[name], whole, corpus, target)
        refs = corpus.refs or [""] * len(corpus)
        refs = [ref or f"Line {number}" for number, ref in enumerate(refs, 1)]
        corpus = dataclasses.replace(corpus, refs=refs)
        everything = cls(corpus, source, target, {n: models.get(n) or lines[n] for n in paths})
        return everything.select(_fair_rows(everything, sides, models, drop_seen))

    def select(self, rows: Sequence[int]) -> "Contest":
        """The same systems on some of the verses."""
        entries = {
            name: [entry[row] for row in rows] if isinstance(entry, list) else entry
            for name, entry in self.entries.items()
        }
        return dataclasses.replace(self, test=self.test.select(rows), entries=entries)

    @property
    def sources(self) -> list[str] | None:
        """The text to translate."""
        return first_version(self.test, self.source) if self.source else None

    @property
    def references(self) -> list[list[str]]:
        """A list of lines for each version."""
        return list(self.test.texts(self.target).values())

    def seen_by(self, model: Path) -> list[int]:
        """The rows that a model of this language pair learnt from or was tuned on."""
        from targman.experiment.preparation import Bitext

        has_target = get_profile(self.target).code in self.test.languages
        targets = self.test.texts(self.target) if has_target else {}
        refs, sources = self.test.refs or [], self.sources or []
        return find_seen(model, Bitext(self.source or "", self.target, refs, sources, targets))

    def books(self) -> list[str] | None:
        """The name of each verse's book, if the refs tell."""
        refs = [Ref.parse(ref) for ref in self.test.refs or ()]
        if not any(ref.chapter for ref in refs):
            return None
        return [book_name(ref.book) if ref.chapter else "Other" for ref in refs]

    def run(self) -> list[System]:
        """Translate with each model in turn."""
        return [
            System(name, entry)
            if isinstance(entry, list)
            else _run(name, entry, self.sources or [])
            for name, entry in self.entries.items()
        ]


def first_version(corpus: Corpus, language: str) -> list[str]:
    """Each row's first text in a language."""
    return [
        next(filter(None, row), "") for row in zip(*corpus.texts(language).values(), strict=True)
    ]


def name_paths(requests: Sequence[str]) -> dict[str, Path]:
    """Name each path as asked, or else by the last of its parts that tell it from the others."""
    paths, choices = [], []
    for request in requests:
        name, _, rest = request.partition("=")
        named = bool(name and rest) and not Path(request).exists()
        path = Path(rest if named else request).expanduser()
        if not path.exists():
            raise UserError(f"{path}: no such model or file")
        full = path.absolute() if path.is_file() else path.resolve()
        parts = [
            full.stem if path.is_file() else full.name,
            *reversed(full.parent.parts),
            full.name,
        ]
        if parts[0] == "test" and len(parts) > 3:
            parts.pop(0)  # results/NAME/test.txt
        paths.append(path)
        choices.append([name] if named else parts)
    names = [parts[0] for parts in choices]
    for index, parts in enumerate(choices):
        rivals = [other for other in choices if other is not parts and other[0] == parts[0]]
        if rivals:
            own = [part for part in parts if not any(part in other for other in rivals)]
            if not own:
                raise UserError(f"two systems are called {parts[0]}: give each as NAME=PATH")
            names[index] = f"{own[0]}/{parts[0]}"
    return dict(zip(names, paths, strict=True))


def _load_models(paths: dict[str, Path]) -> dict[str, "Translator"]:
    """The models among the paths: folders, and packed ones."""
    found = {
        name: path for name, path in paths.items() if path.is_dir() or zipfile.is_zipfile(path)
    }
    if not found:
        return {}
    from targman.experiment.translator import Translator

    return {name: Translator.load(path) for name, path in found.items()}


def _model_languages(
    models: dict[str, "Translator"], source: str | None, target: str | None
) -> tuple[str | None, str | None]:
    """The source and target that were asked for or that the models have, which must agree."""
    for name, model in models.items():
        own = get_profile(model.source).code, get_profile(model.target).code
        source, target = source or model.source, target or own[1]
        if own != (get_profile(source).code, get_profile(target).code):
            raise UserError(
                f"{name} translates {own[0]} to {own[1]}, not {source} to {target}: "
                "compare systems of one language pair"
            )
    return source, target


def _fair_rows(
    contest: Contest, languages: list[str], models: dict[str, "Translator"], drop_seen: bool
) -> list[int]:
    """The rows that have both sides, and that no model has seen."""
    test = contest.test
    sides = [first_version(test, language) for language in languages]
    rows = {row for row, texts in enumerate(zip(*sides, strict=True)) if all(texts)}
    if len(rows) < len(test):
        progress.warn(f"left out {len(test) - len(rows):,} rows of {test.name} that lack a side")
    for name, model in models.items():
        if seen := sorted(rows.intersection(contest.seen_by(model.folder))):
            where = (test.refs or sides[0])[seen[0]]
            problem = f"{name} was trained or tuned on {len(seen):,} of the verses of {test.name}"
            if not drop_seen:
                raise UserError(
                    f"{problem}, such as {where}: use a test set that it has not seen, "
                    "or give --drop-seen to leave them out for every system"
                )
            progress.warn(f"{problem}; they are left out for every system")
            rows.difference_update(seen)
    if not rows:
        raise UserError(f"{test.name} has no verse left to compare on: give another test set")
    return sorted(rows)


def _run(name: str, model: "Translator", sources: list[str]) -> System:
    with progress.stage(f"Translating with {name}"):
        model.translate(sources[:1])  # loading and compiling are not part of the speed
        start = time.perf_counter()
        lines = model.translate(sources)
        speed = len(sources) / (time.perf_counter() - start)
    manifest = model.manifest
    engine, pairs = manifest.recipe["engine"], manifest.data.get("pairs")
    return System(name, lines, engine, pairs, manifest.seconds, speed)


def _sample_chrf(lines: list[str], references: list[str], language: str) -> float:
    try:
        scorer = Scorer([references[:_SAMPLE]], language, ["chrf"])
    except UserError:  # no words to score against
        return 0.0
    return float(scorer.score(lines[:_SAMPLE])["chrf"])


def _likeliest_language(test: Corpus, outputs: list[list[str]], source: str | None) -> str:
    """The language that most outputs resemble. A tie goes to the later column."""
    known = source and get_profile(source).code
    texts = {code: first_version(test, code) for code in test.languages[::-1] if code != known}
    if not texts:
        raise UserError(
            f"{test.name} has no column for the target language: add one, or give --tgt"
        )
    votes = Counter(max(texts, key=lambda c: _sample_chrf(o, texts[c], c)) for o in outputs)
    target = max(texts, key=votes.__getitem__)
    progress.note(f"The outputs are taken to be {get_profile(target).name}; --tgt says otherwise")
    return target


def _check_output(path: Path, lines: list[str], whole: Corpus, test: Corpus, target: str) -> None:
    """Go by the record that `targman run` leaves beside an output, or else by the text itself."""
    record = path.with_name("scores.json")
    if path.name == "test.txt" and record.is_file():
        every = list(whole.texts(get_profile(target).code).values())
        if read_json(record).get("test_set") not in (None, Scorer(every, target).test_set):
            raise UserError(
                f"{path} translates another test set than {test.name}, as {record} shows: "
                "give the model in its place"
            )
    elif len(test) >= _SAMPLE:
        wanted = first_version(test, target)
        if _sample_chrf(lines, wanted, target) <= 1.1 * _sample_chrf(lines, wanted[::-1], target):
            progress.warn(
                f"{path} fits the verses of {test.name} no better than in a random order; "
                "check that it translates this test set"
            )
