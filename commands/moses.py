"""`targman moses`: models in Moses' own formats."""

from pathlib import Path

import click

_LINES_AT_ONCE = 256


@click.group()
def command() -> None:
    """Run and write models in Moses' formats."""


@command.command()
@click.option("-f", "--config", type=Path, required=True, help="The model's moses.ini.")
@click.option(
    "--n-best-list",
    type=(Path, click.IntRange(1, 1000)),
    metavar="FILE N",
    help="Also write up to N distinct translations of each line, with their features.",
)
def decode(config: Path, n_best_list: tuple[Path, int] | None) -> None:
    """Translate standard input with a Moses model, on the embedded decoder.

    The input is tokenised and escaped as the model's training text was.
    """
    import os
    import sys
    from itertools import islice

    from targman.files import atomic_path, stream_lines
    from targman.moses.decode import MosesModel

    model = MosesModel(config)
    lines = stream_lines(sys.stdin.buffer, "standard input")
    listing, size = n_best_list or (Path(os.devnull), 1)
    at_once = 1 if sys.stdin.isatty() else _LINES_AT_ONCE
    with atomic_path(listing) as scratch, scratch.open("w", encoding="utf-8") as out:
        number = 0
        while batch := list(islice(lines, at_once)):
            for candidates in model.decode(batch, size):
                click.echo(candidates[0].text)
                out.writelines(f"{candidate.n_best_line(number)}\n" for candidate in candidates)
                number += 1


@command.command()
@click.option("-m", "--model", type=Path, required=True, help="A phrase-based model folder.")
@click.option("-o", "--output", type=Path, required=True, help="A new folder.")
def export(model: Path, output: Path) -> None:
    """Write a model as a moses.ini with text tables and ARPA files."""
    from targman.experiment.export import export_to_moses

    click.echo(export_to_moses(model, output))
