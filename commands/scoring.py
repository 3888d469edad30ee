"""Options that `score`, `compare` and `human` share."""

import json
from collections.abc import Callable, Sequence
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from targman import progress
from targman.errors import UserError
from targman.files import write_text

if TYPE_CHECKING:
    from targman.eval.tables import Table

_STYLES = {
    ".html": "html",
    ".htm": "html",
    ".json": "json",
    ".md": "markdown",
    ".tex": "latex",
}


def _together(*options: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda command: reduce(lambda done, option: option(done), reversed(options), command)


def _check_outputs(_: click.Context, __: click.Parameter, paths: Sequence[Path]) -> Sequence[Path]:
    for path in paths:
        if path.suffix.lower() not in _STYLES:
            raise UserError(f"{path}: end the name in .html, .json, .md or .tex")
    return paths


output_option = click.option(
    "-o",
    "--output",
    "outputs",
    type=click.Path(path_type=Path, dir_okay=False),
    multiple=True,
    callback=_check_outputs,
    help="Write the report (.html), or the result as .json, .md or .tex. Repeat it for several.",
)
common_option = click.option(
    "--common", is_flag=True, help="Use the verses that every table has, if some lack others."
)

system_options = _together(
    click.argument("systems", nargs=-1, required=True, metavar="[NAME=]MODEL_OR_OUTPUT..."),
    click.option("--src", help="The source language, if no model or header tells it."),
    click.option("--tgt", "--lang", help="The target language, or one version such as fr.darby."),
    common_option,
    click.option("--drop-seen", is_flag=True, help="Leave out verses that a model was trained on."),
)
metric_options = _together(
    click.option(
        "--metric",
        "metrics",
        multiple=True,
        metavar="NAME",
        help="Add ter, multi-bleu, meteor, bertscore, comet or bleurt; the last three take =MODEL. "
        "Add -paper to any of the last four for the Coptic paper's settings; paper means all four.",
    ),
    click.option("--only", is_flag=True, help="Leave out BLEU, chrF and chrF++ unless named."),
    click.option(
        "--tokenize",
        metavar="NAME",
        help="BLEU's tokeniser: 13a, intl, char, zh or none. [default: the language's]",
    ),
    click.option("--lowercase", is_flag=True, help="Ignore letter case."),
)
format_options = _together(
    click.option(
        "--format",
        "style",
        type=click.Choice(["text", "json", "markdown", "latex"], case_sensitive=False),
        default="text",
        help="How to print the result.",
    ),
    click.option("--json", "as_json", is_flag=True, help="The same as --format json."),
)


def metric_names(metrics: Sequence[str], only: bool) -> list[str]:
    """The metrics that --metric and --only ask for. Commas separate names too."""
    from targman.eval.scorer import DEFAULT_METRICS

    named = [name for text in metrics for name in ([text] if "=" in text else text.split(","))]
    return named if only else [*DEFAULT_METRICS, *named]


def write_results(
    style: str,
    outputs: Sequence[Path],
    data: Callable[[], object],
    tables: Sequence["Table"],
    page: Callable[[], str],
) -> None:
    """Print a result in `style`, and write it to each output in the style that its name tells."""

    def render(style: str) -> str:
        if style == "json":
            return json.dumps(data(), ensure_ascii=False, indent=2)
        return page() if style == "html" else "\n\n".join(table.render(style) for table in tables)

    click.echo(render(style))
    for path in outputs:
        write_text(path, render(_STYLES[path.suffix.lower()]) + "\n")
        progress.note(f"Wrote {path}")
