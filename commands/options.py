"""Options that several commands have in common."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

engine = click.option("--engine", metavar="NAME", help="smt, moses, nmt or fairseq.")
overrides = click.option(
    "--set",
    "overrides",
    metavar="KEY=VALUE",
    multiple=True,
    help="Change a key of the recipe, as in settings.stack=200.",
)
dry_run = click.option(
    "--dry-run", is_flag=True, help="Print the commands of Moses or fairseq, and run none."
)
credit = click.option(
    "--credit",
    "credits",
    metavar="TEXT",
    multiple=True,
    help="Where your text came from and its licence, for the model's card.",
)
work = click.option(
    "--work",
    type=click.Path(file_okay=False, path_type=Path),
    default="work",
    envvar="TARGMAN_WORK",
    show_default=True,
    help="The folder for cached steps, models and results.",
)
pair = click.option("--pair", default="en-syr", show_default=True, help="Source and target.")
split = click.option(
    "--split",
    "ratio",
    type=click.IntRange(1, 99),
    help="The percentage not held out for testing.  [default: the recipe's, or the pair's books]",
)
corpus = click.option("--corpus", type=FILE, help="Your own corpus, in place of the catalogue's.")


def models(purpose: str) -> Callable[[Any], Any]:
    """`-m`, which may be repeated for this `purpose`."""
    text = f"A model folder or a packed model. Repeat it {purpose}."
    kind = click.Path(path_type=Path)
    return click.option(
        "-m", "--model", "models", required=True, multiple=True, type=kind, help=text
    )
