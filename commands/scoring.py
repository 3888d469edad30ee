"""Options that `score`, `compare` and `human` share."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

common_option = click.option(
    "--common", is_flag=True, help="Use the verses that every table has, if some lack others."
)

_METRIC_OPTIONS = (
    click.option(
        "--metric",
        "metrics",
        multiple=True,
        metavar="NAME",
        help="Add ter, multi-bleu, meteor, bertscore, comet or bleurt; the last three take =MODEL. "
        "Add -paper to any of the last four for the Coptic paper's settings, or give paper for all.",
    ),
    click.option("--only", is_flag=True, help="Leave out BLEU, chrF and chrF++ unless named."),
    click.option(
        "--tokenize",
        metavar="NAME",
        help="BLEU's tokeniser: 13a, intl, char, zh or none. [default: the language's]",
    ),
    click.option("--lowercase", is_flag=True, help="Ignore letter case."),
)
_FORMAT_OPTIONS = (
    click.option(
        "--format",
        "style",
        type=click.Choice(["text", "json", "markdown", "latex"], case_sensitive=False),
        default="text",
        help="How to print the result.",
    ),
    click.option("--json", "as_json", is_flag=True, help="The same as --format json."),
)


def _together(options: Sequence[Callable[[F], F]]) -> Callable[[F], F]:
    def add(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return add


def metric_options(command: F) -> F:
    """Add --metric, --only, --tokenize and --lowercase."""
    return _together(_METRIC_OPTIONS)(command)


def format_options(command: F) -> F:
    """Add --format and --json."""
    return _together(_FORMAT_OPTIONS)(command)


def metric_names(metrics: Sequence[str], only: bool) -> list[str]:
    """The metrics that --metric and --only ask for. Commas separate names too."""
    from targman.eval.scorer import DEFAULT_METRICS

    named = [name for text in metrics for name in ([text] if "=" in text else text.split(","))]
    return named if only else [*DEFAULT_METRICS, *named]
