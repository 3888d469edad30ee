"""A study's scores as the papers' tables and plots."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from targman.eval import charts
from targman.eval.tables import Best, Table, number
from targman.experiment.grid.cells import Cell, Scores
from targman.experiment.grid.plan import Row
from targman.experiment.grid.study import Question

_VARIANT_TITLES = {"noise.rate": "Train noise", "versions": "Training set"}


class Finding(NamedTuple):
    """One of a study's tables, with what is derived from it."""

    title: str
    notes: list[str]
    tables: list[tuple[str, Table]]  # each under its caption
    charts: list[str]  # SVG


class _Line(NamedTuple):
    """One row's scores in one condition: a rate of test noise, or a version to score against."""

    row: Row
    condition: str
    rate: float
    test: str  # the test set's fingerprint
    values: dict[str, float]  # by metric


Metrics = dict[str, dict[str, Any]]


def find(question: Question, rows: Sequence[Row], scores: Callable[[Cell], Scores]) -> Finding:
    """Tabulate and plot whatever scores there are."""
    metrics = {name: s for row in rows for cell in row.cells for name, s in scores(cell).items()}
    lines = [line for row in rows for line in _lines(question, row, scores)]
    notes = [question.note] * bool(question.note)
    notes += [f"{row.system.name} is left out: {row.left_out}." for row in rows if row.left_out]
    finding = Finding(question.title, notes, [], [])
    if not metrics:
        notes += ["No scores yet."] * any(row.cells for row in rows)
    elif question.by_version or len(question.test_noise) > 1:
        _add_conditions(finding, question, lines, metrics)
    else:
        finding.tables.append(("", _comparison(lines, metrics)))
        finding.charts.extend(_bars(lines, metrics))
    return finding


def _lines(question: Question, row: Row, scores: Callable[[Cell], Scores]) -> Iterator[_Line]:
    for cell in row.cells:
        found, rate = scores(cell), cell.noise.rate
        signatures: dict[str, str] = next((entry["signatures"] for entry in found.values()), {})
        for version in sorted(signatures) if question.by_version else [""]:
            condition = version.capitalize() if question.by_version else f"{rate:.0%}"
            test = signatures.get(version, "").rpartition("test:")[2][:8]
            values = {name: entry["values"][version] for name, entry in found.items()}
            yield _Line(row, condition, rate, test, values)


def _name(row: Row) -> str:
    return f"{row.system.name}, {row.variant}" if row.variant else row.system.name


def _cells(line: _Line, rivals: Sequence[_Line], metrics: Metrics) -> list[str]:
    """A line's scores. The best of several on the same test set are bold."""
    cells = []
    for name, metric in metrics.items():
        value = line.values.get(name)
        field = [r.values[name] for r in rivals if r.test == line.test and name in r.values]
        best = len(field) > 1 and value == (min if metric["lower_is_better"] else max)(field)
        cells.append((Best if best else str)(number(value, metric["digits"])))
    return cells


def _labels(metrics: Metrics) -> list[str]:
    return [metric["label"] for metric in metrics.values()]


def _mixed(lines: Sequence[_Line]) -> bool:
    return len({line.test for line in lines if line.test}) > 1


def _comparison(lines: Sequence[_Line], metrics: Metrics) -> Table:
    mixed = _mixed(lines)
    published = list(dict.fromkeys(key for line in lines for key in line.row.system.published))
    rows = [
        [
            _name(line.row),
            *[line.test] * mixed,
            *_cells(line, lines, metrics),
            *(_figure(line.row.system.published.get(key)) for key in published),
        ]
        for line in lines
    ]
    header = [
        "System",
        *["Test set"] * mixed,
        *_labels(metrics),
        *(f"Paper: {k}" for k in published),
    ]
    notes = ["Compare only rows that share a test set."] * mixed
    notes += ["The paper's figures are on its own data."] * bool(published)
    return Table(header, rows, notes, labels=1 + mixed)


def _figure(value: float | None) -> str:
    return number(value, 3 if value is not None and value < 1 else 2)


def _bars(lines: Sequence[_Line], metrics: Metrics) -> Iterator[str]:
    """Systems on different test sets are not drawn against each other."""
    if len(lines) > 1 and not _mixed(lines):
        for name, metric in metrics.items():
            series = {_name(line.row): [line.values.get(name)] for line in lines}
            yield charts.bar_chart(metric["label"], [""], series, "", metric["label"])


def _add_conditions(
    finding: Finding, question: Question, lines: Sequence[_Line], metrics: Metrics
) -> None:
    """A table for each system that has variants, and one for all those that have none."""
    condition = "Test set" if question.by_version else "Test noise"
    groups: dict[str, list[_Line]] = {}
    for line in lines:
        groups.setdefault(line.row.system.name if line.row.variant else "", []).append(line)
    conditions = list(dict.fromkeys(line.condition for line in lines))
    down = _varied(lines) or "System"
    for caption, group in groups.items():
        header = [condition, _varied(group) or "System", *_labels(metrics)]
        rows = []
        for label in conditions:
            rivals = [line for line in group if line.condition == label]
            rows += [[label, _variant(line), *_cells(line, rivals, metrics)] for line in rivals]
        finding.tables.append((caption, Table(header, rows, labels=2)))
    for name, metric in metrics.items():
        scored = [line for line in lines if name in line.values]
        grid = {_name(line.row): dict.fromkeys(conditions) for line in scored}
        for line in scored:
            grid[_name(line.row)][line.condition] = line.values[name]
        title = f"{metric['label']}: {down.lower()} against {condition.lower()}"
        cells = {row: list(values.values()) for row, values in grid.items()}
        finding.charts.append(charts.heat_map(title, conditions, cells, metric["digits"]))
    if not question.by_version:
        finding.tables.append(_drops(question, lines, metrics))
        finding.charts.extend(_curves(groups, metrics))


def _varied(lines: Sequence[_Line]) -> str:
    """The title of what the rows vary, if they do."""
    key = next((line.row.system.vary for line in lines if line.row.variant), "")
    return _VARIANT_TITLES.get(key, key)


def _variant(line: _Line) -> str:
    return line.row.variant or line.row.system.name


def _drops(question: Question, lines: Sequence[_Line], metrics: Metrics) -> tuple[str, Table]:
    """How much of its score each row loses between the least and the most test noise."""
    low, high = question.test_noise[0], question.test_noise[-1]
    varied = _varied(lines)
    rows = []
    ends = ([line for line in lines if line.rate == rate] for rate in (low, high))
    for first, last in zip(*ends, strict=True):
        cells = [first.row.system.name, *[first.row.variant] * bool(varied)]
        for name, metric in metrics.items():
            before, after = first.values.get(name), last.values.get(name)
            sign = -1 if metric["lower_is_better"] else 1
            known = before and after is not None
            cells.append(f"{sign * (before - after) / abs(before):.1%}" if known else number(None))
        rows.append(cells)
    header = ["System", *[varied] * bool(varied), *_labels(metrics)]
    caption = f"Relative drop from {low:.0%} to {high:.0%} test noise"
    return caption, Table(header, rows, labels=1 + bool(varied))


def _curves(groups: dict[str, list[_Line]], metrics: Metrics) -> Iterator[str]:
    """The last metric against test noise, with a line for each variant."""
    name, metric = list(metrics.items())[-1]
    for caption, group in groups.items():
        series: dict[str, list[tuple[float, float]]] = {}
        for line in (line for line in group if name in line.values):
            label = f"{_varied(group)} {_variant(line)}".strip()
            series.setdefault(label, []).append((100 * line.rate, line.values[name]))
        if series:
            heading = caption or metric["label"]
            yield charts.line_chart(heading, series, "Test noise, %", metric["label"])
