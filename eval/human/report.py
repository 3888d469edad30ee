"""The results of a study as tables, and as a page with plots."""

from html import escape
from typing import Any

from targman.eval.charts import bar_chart
from targman.eval.comparison import P_NOTE, difference_cell, p_cell
from targman.eval.human.study import SCALES, Study
from targman.eval.page import figures, language_attributes, page, section
from targman.eval.significance import Difference
from targman.eval.tables import Table, number
from targman.text.profile import get_profile

Results = dict[str, Any]

_POINTS = ("1", "2", "3", "4", "5")
_TITLES = [scale.title() for scale in SCALES]


def result_tables(results: Results) -> dict[str, Table]:
    """The tables by heading, without any that would be empty."""
    tables = {
        "Scores": _scores(results),
        "Differences": _differences(results),
        "Agreement between raters": _agreement(results),
        "Distribution": _distribution(results),
        "Raters": Table(
            ["Rater", *_TITLES, "Overall", "Items rated"],
            [[rater["name"], *_means(rater)] for rater in results["raters"]],
        ),
        "Sentences": Table(
            ["Sentence", "System", *_TITLES, "Overall", "Raters"],
            [[s["sentence"], ", ".join(s["systems"]), *_means(s)] for s in _ranked(results)],
            labels=2,
        ),
    }
    return {heading: table for heading, table in tables.items() if table.rows}


def results_page(study: Study, results: Results) -> str:
    """The tables, the distribution as a plot, each sentence with its translations, and comments."""
    parts = {heading: table.render("html") for heading, table in result_tables(results).items()}
    parts["Distribution"] = figures(*_plots(results)) + parts["Distribution"]
    parts["Sentences"] = "".join(_sentence(study, sentence) for sentence in _ranked(results))
    if comments := results["comments"]:
        rows = [[c["sentence"], ", ".join(c["systems"]), c["rater"], c["text"]] for c in comments]
        table = Table(["Sentence", "System", "Rater", "Comment"], rows, labels=4)
        parts["Comments"] = table.render("html")
    title = f"{get_profile(study.source).name} to {get_profile(study.target).name}: ratings"
    return page(title, "".join(section(heading, part) for heading, part in parts.items()))


def _scores(results: Results) -> Table:
    rows = []
    for system in results["systems"]:
        for scale in SCALES:
            found = system[scale]
            span = " to ".join(number(end, 2) for end in found["interval"] or [None])
            cells = [number(found["mean"], 2), number(found["deviation"], 2), span]
            rows.append([system["name"], scale, number(found["ratings"]), *cells])
    each = ", ".join(f"{s['name']} {number(s['correlation'], 3)}" for s in results["systems"])
    notes = [
        f"Correlation of adequacy and fluency: r = {number(results['correlation'], 3)}"
        + (f" ({each})." if len(results["systems"]) > 1 else "."),
        "Intervals come from resampling the sentences, and hold for these raters.",
    ]
    header = ["System", "Scale", "Ratings", "Mean", "Deviation", "95% interval"]
    return Table(header, rows, notes, labels=2)


def _differences(results: Results) -> Table:
    rows = []
    for pair in results["pairs"]:
        test = Difference(*(pair[field] for field in Difference._fields))
        names = [pair["system"], pair["other"], pair["scale"]]
        rows.append([*names, difference_cell(test, 2), p_cell(test)])
    notes = [f"p is from paired resampling of the sentences. {P_NOTE}"]
    return Table(["System", "Against", "Scale", "Difference", "p"], rows, notes, labels=3)


def _agreement(results: Results) -> Table:
    rows = [
        [scale, number(found["alpha"], 3), number(found["kappa"], 3)]
        + [f"{found[share]:.1%}" for share in ("exact", "within_one")]
        for scale, found in results["agreement"].items()
        if found["exact"] is not None
    ]
    header = ["Scale", "Krippendorff's α (ordinal)", "Fleiss' κ", "Same rating", "Within one"]
    return Table(header, rows)


def _shares(system: Results, scale: str) -> list[float]:
    return [100 * n / max(1, system[scale]["ratings"]) for n in system[scale]["distribution"]]


def _distribution(results: Results) -> Table:
    rows = [
        [system["name"], scale, *(f"{share:.1f}%" for share in _shares(system, scale))]
        for system in results["systems"]
        for scale in SCALES
    ]
    return Table(["System", "Scale", *_POINTS], rows, labels=2)


def _plots(results: Results) -> list[str]:
    """A plot for each scale. One system has its two scales in one plot, as in the Syriac paper."""
    systems = results["systems"]
    if len(systems) == 1:
        plots = {systems[0]["name"]: {s.title(): _shares(systems[0], s) for s in SCALES}}
    else:
        plots = {s.title(): {each["name"]: _shares(each, s) for each in systems} for s in SCALES}
    return [
        bar_chart(name, _POINTS, bars, "Rating", "% of ratings") for name, bars in plots.items()
    ]


def _means(row: Results) -> list[str]:
    return [*(number(row[key], 2) for key in (*SCALES, "overall")), number(row["ratings"])]


def _ranked(results: Results) -> list[Results]:
    return sorted(results["sentences"], key=lambda sentence: -(sentence["overall"] or 0))


def _sentence(study: Study, sentence: Results) -> str:
    texts = ""
    for key, language in (("source", study.source), ("translation", study.target)):
        attributes = language_attributes(get_profile(language)).items()
        opening = " ".join(f'{name}="{value}"' for name, value in attributes)
        texts += f'<p class="text" {opening}>{escape(sentence[key])}</p>'
    names = (*SCALES, "overall", "raters")
    scores = " · ".join(" ".join(pair) for pair in zip(names, _means(sentence), strict=True))
    heading = escape(f"{sentence['sentence']}: {', '.join(sentence['systems'])}")
    return (
        f'<article class="card"><h3>{heading}</h3><div class="label">{scores}</div>'
        f'<div class="sides">{texts}</div></article>\n'
    )
