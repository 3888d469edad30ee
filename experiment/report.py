"""What a report takes from the files around a test set: training text and a learning curve."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from targman.corpus.table import read_corpus
from targman.errors import UserError
from targman.eval.comparison import Comparison
from targman.eval.report import Context, Curve, CurvePoint, comparison_page
from targman.experiment.compare import Contest, first_version
from targman.experiment.model import Manifest
from targman.experiment.outputs import UNKNOWN, read_texts
from targman.files import read_json, read_lines

_SPLIT = re.compile(r"split-(?P<ratio>\d+)(?P<seed>-seed\d+)?")  # as `targman run` names them
_NOT_METHOD = ("name", "description", "split", "test_books")


class _Run(NamedTuple):
    name: str
    folder: Path
    manifest: Manifest
    translations: dict[str, str]  # by source line

    @property
    def method(self) -> str:
        """The recipe, apart from its name and how much text it is given."""
        recipe = self.manifest.recipe | dict.fromkeys(_NOT_METHOD)
        return json.dumps(recipe, sort_keys=True)


def report_page(
    contest: Contest, comparison: Comparison, test: Path, training: list[str] | None
) -> str:
    """The HTML report. `test` is the file that `contest` was opened with."""
    context = Context(
        contest.source or UNKNOWN,
        list(contest.test.texts(contest.target)),
        contest.test.refs,
        contest.books(),
        training,
        learning_curve(contest, comparison, test),
    )
    return comparison_page(comparison, context)


def training_text(train: Path | None, test: Path, target: str) -> list[str] | None:
    """Every target line of `train`, or else of any fitting `train.tsv` beside `test`."""
    try:
        versions = read_texts(train or test.with_name("train.tsv"), target).texts(target)
    except UserError:
        if train:
            raise
        return None
    return [line for lines in versions.values() for line in lines]


def learning_curve(contest: Contest, comparison: Comparison, test: Path) -> Curve:
    """The compared models, with the results of `targman run` at the other ratios beside `test`.

    Test sets nest, so every model is scored again on the verses that they all translated.
    """
    if contest.source is None or (sources := contest.sources) is None:
        return Curve()
    runs = [
        _Run(
            system.name, entry.folder, entry.manifest, dict(zip(sources, system.lines, strict=True))
        )
        for system, entry in zip(comparison.systems, contest.entries.values(), strict=True)
        if not isinstance(entry, list)
    ]
    methods: dict[str, dict[int, _Run]] = {}
    for run in (*runs, *_other_splits(test.resolve(), contest.source, contest)):
        methods.setdefault(run.method, {}).setdefault(run.manifest.data.get("pairs", 0), run)
    series = [dict(sorted(sizes.items())) for sizes in methods.values() if len(sizes) > 1]
    runs = [run for sizes in series for run in sizes.values()]
    rows = [i for i, line in enumerate(sources) if all(line in run.translations for run in runs)]
    if not runs or not rows:
        return Curve()
    scorer, metric = comparison.scorer.select(rows), next(iter(comparison.scorer.metrics))
    points = []
    for sizes in series:
        recipe = sizes[max(sizes)].manifest.name
        for pairs, (name, folder, _, translations) in sizes.items():
            score = scorer.score([translations[sources[row]] for row in rows])[metric]
            split = _SPLIT.fullmatch(folder.resolve().parent.parent.name)
            ratio = int(split["ratio"]) if split else None
            points.append(CurvePoint(recipe, name, ratio, pairs, score))
    return Curve(points, len(rows))


def _other_splits(test: Path, source: str, contest: Contest) -> Iterator[_Run]:
    """Finished results under the same seed, from models that saw none of the shared verses."""
    own = _SPLIT.fullmatch(test.parent.parent.name)
    if own is None:
        return
    for folder in sorted(test.parents[2].glob("split-*/results/*")):
        split, model = folder.parents[1], folder.parents[1] / "models" / folder.name
        named = _SPLIT.fullmatch(split.name)
        if not named or named["seed"] != own["seed"]:
            continue
        try:
            manifest, record = Manifest.read(model), read_json(folder / "scores.json")
            sources = first_version(read_corpus(split / "data" / "test.tsv"), source)
            translations = dict(zip(sources, read_lines(folder / "test.txt"), strict=True))
        except (UserError, ValueError):  # unfinished, or its split has changed since
            continue
        shared = {row for row, line in enumerate(contest.sources or ()) if line in translations}
        current = record.get("model") == manifest.key
        if current and shared and shared.isdisjoint(contest.seen_by(model)):
            yield _Run(folder.name, model, manifest, translations)
