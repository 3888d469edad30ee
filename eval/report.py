"""The comparison as one HTML page."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from targman.eval.breakdown import Breakdown, by_frequency, by_group, by_length
from targman.eval.charts import bar_chart, heat_map, interval_chart, line_chart
from targman.eval.comparison import P_NOTE, Comparison, difference_cell, p_cell
from targman.eval.metric import Lines
from targman.eval.page import figures, language_attributes, note, page, section
from targman.eval.tables import Table, number
from targman.text.profile import get_profile

_MAX_BOOKS, _BOOKS_IN_A_MAP = 200, 27
_VERSE_VIEW = """<div class="bar">
<input id="search" type="search" dir="auto" placeholder="Search any text" aria-label="Search">
<label>Differences from <select id="against"></select></label>
<label>Order <select id="order"></select></label>
<span id="count" role="status"></span>
</div>
<p class="note"><mark>Shaded</mark> words are not in the chosen text;
<mark class="moved">dotted</mark> words are, in another place.
Translations and references are shown as they were scored.</p>
<noscript>The verses need JavaScript.</noscript>
<div id="verses"></div>
<button id="more" hidden>Show more</button>"""


class CurvePoint(NamedTuple):
    """One model of a recipe that was trained on several amounts of text."""

    recipe: str
    model: str
    ratio: int | None  # the split, if it is known
    pairs: int
    score: float  # by the comparison's first metric


class Curve(NamedTuple):
    """Models scored on the verses that all their test sets share."""

    points: Sequence[CurvePoint] = ()
    verses: int = 0


class Context(NamedTuple):
    """What a report shows besides the systems. Any part may be missing."""

    source: str = "und"  # the source's language
    versions: Sequence[str] = ()  # a name for each reference
    refs: Lines | None = None
    books: Lines | None = None  # for each verse
    training: Lines | None = None  # target text, for word frequencies
    curve: Curve = Curve()


def comparison_page(comparison: Comparison, context: Context) -> str:
    """The report. Its charts show the first metric."""
    metric = next(iter(comparison.scorer.metrics))
    label = comparison.scorer.metrics[metric].label
    lengths = by_length(comparison, metric)
    frequencies = by_frequency(comparison, context.training)
    counted = "the references" if context.training is None else "the training set"
    body = [
        section("Scores", _scores(comparison)),
        section("Training time and speed", _costs(comparison)),
        section("Learning curve", _curve(context.curve, label)),
        section(
            "Scores by length and word frequency",
            figures(
                _bars(comparison, lengths, "By length", "Words in the reference", label),
                _bars(
                    comparison,
                    frequencies,
                    "By word frequency",
                    f"Occurrences in {counted}",
                    "Word F-measure",
                ),
            ),
            _folded(
                "The figures",
                _numbers(comparison, lengths, "Length", "Verses"),
                _numbers(comparison, frequencies, "Frequency", "Words"),
            ),
        ),
        section("Scores by book", _books(comparison, metric, context.books)),
        section("Verses", _VERSE_VIEW),
    ]
    target, source = comparison.scorer.profile.name, get_profile(context.source).name
    title = f"{target} translations" if source == "und" else f"{source} to {target}"
    return page(f"{title}: a comparison", "".join(body), "report.js", _verses(comparison, context))


def _scores(comparison: Comparison) -> str:
    charts = []
    for name, metric in comparison.scorer.metrics.items():
        intervals = {}
        for index, system in enumerate(comparison.names):
            low, high = comparison.interval(name, index)
            intervals[system] = (low, comparison.scores[name][index], high)
        charts.append(interval_chart(f"{metric.label}, with 95% intervals", intervals))
    table = comparison.table()
    parts = [table.render("html"), figures(*charts)]
    if len(comparison.systems) > 1:
        parts.append(_folded("Every pair of systems", _pairs(comparison)))
    parts.append(_folded("LaTeX", f"<pre>{escape(table.render('latex'))}</pre>"))
    return "".join(parts)


def _pairs(comparison: Comparison) -> str:
    metrics = comparison.scorer.metrics
    rows = []
    for a, b in comparison.pairs():
        row = [comparison.names[a], comparison.names[b]]
        for name, metric in metrics.items():
            test = comparison.test(name, a, b)
            row += [difference_cell(test, metric.digits), p_cell(test)]
        rows.append(row)
    header = ["System", "Against", *(cell for m in metrics.values() for cell in (m.label, "p"))]
    notes = [f"Differences with their 95% intervals. p is not corrected for many tests. {P_NOTE}"]
    return Table(header, rows, notes, labels=2).render("html")


def _costs(comparison: Comparison) -> str:
    if not any(system.engine for system in comparison.systems):
        return note("Output files carry no times. Compare model folders to see them.")

    rows = [
        [
            system.name,
            system.engine or "–",
            number(system.training_pairs),
            number(system.training_seconds),
            number(system.verses_per_second, 1),
        ]
        for system in comparison.systems
    ]
    header = ["System", "Engine", "Training pairs", "Training and tuning, s", "Verses a second"]
    notes = ["Training time is from each model's manifest. Speed was measured for this report."]
    return Table(header, rows, notes, labels=2).render("html")


def _curve(curve: Curve, label: str) -> str:
    if not curve.points:
        return note("This needs one recipe trained at several ratios, as make baselines does.")
    series: dict[str, list[tuple[float, float]]] = {}
    rows = []
    for recipe, model, ratio, pairs, score in curve.points:
        series.setdefault(recipe, []).append((pairs, score))
        rows.append(
            [model, f"{ratio}/{100 - ratio}" if ratio else "–", f"{pairs:,}", f"{score:#.4g}"]
        )
    notes = [f"Scored on the {curve.verses:,} verses that all these test sets share."]
    table = Table(["Model", "Split", "Training pairs", label], rows, notes).render("html")
    chart = line_chart(f"{label} by the size of the training set", series, "Training pairs", label)
    return figures(chart, f"<div>{table}</div>")


def _books(comparison: Comparison, metric: str, books: Lines | None) -> str:
    if books is None or len(set(books)) > _MAX_BOOKS:
        return note("This needs a test set whose refs name books, such as 1CO 13:4.")
    groups, sizes, scores = by_group(comparison, metric, books)
    largest_first = sorted(range(len(groups)), key=lambda book: -sizes[book])
    rows = [(f"{groups[i]} ({sizes[i]:,})", scores[:, i].tolist()) for i in largest_first]
    shown, span = comparison.scorer.metrics[metric], (scores.min(), scores.max())
    title, names = f"{shown.label} by book (verses)", comparison.names
    charts = [
        heat_map(title, names, dict(rows[start : start + _BOOKS_IN_A_MAP]), shown.digits, span)
        for start in range(0, len(rows), _BOOKS_IN_A_MAP)
    ]
    return figures(*charts) + note("A score on a few dozen verses or fewer is very uncertain.")


def _bars(comparison: Comparison, parts: Breakdown, title: str, x_title: str, y_title: str) -> str:
    series = dict(zip(comparison.names, parts.scores.tolist(), strict=True))
    return bar_chart(title, parts.groups, series, x_title, y_title)


def _numbers(comparison: Comparison, parts: Breakdown, group: str, unit: str) -> str:
    rows = [
        [name, f"{size:,}", *(f"{score:#.4g}" for score in scores)]
        for name, size, scores in zip(parts.groups, parts.sizes, parts.scores.T, strict=True)
    ]
    return Table([group, unit, *comparison.names], rows).render("html")


def _folded(summary: str, *parts: str) -> str:
    return f"<details><summary>{summary}</summary>{''.join(parts)}</details>"


def _verses(comparison: Comparison, context: Context) -> dict[str, object]:
    """What `report.js` shows. BLEU says little about one verse, so chrF is preferred."""
    scorer = comparison.scorer
    name = next(name for name in ("chrf", "chrf++", *scorer.metrics) if name in scorer.metrics)
    metric = scorer.metrics[name]
    scores = metric.verse_values(comparison.statistics[name]).round(metric.digits - 1).tolist()
    versions = context.versions or [""] * len(scorer.references)
    return {
        "source": language_attributes(get_profile(context.source)),
        "target": language_attributes(scorer.profile),
        "refs": context.refs or [f"Line {row + 1}" for row in range(scorer.verses)],
        "sources": scorer.sources,
        "metric": {"label": metric.label, "sign": -1 if metric.lower_is_better else 1},
        "references": [
            {"name": f"Reference {version}".strip(), "lines": lines}
            for version, lines in zip(versions, scorer.references, strict=True)
        ],
        "systems": [
            {"name": system, "lines": lines, "scores": row}
            for system, lines, row in zip(
                comparison.names, comparison.normalized, scores, strict=True
            )
        ],
    }
