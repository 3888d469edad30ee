"""`targman model`."""

from pathlib import Path

import click

from targman.commands import options

_MODEL = click.argument("model", type=click.Path(exists=True, path_type=Path))
_OUTPUT = click.Path(path_type=Path)


@click.group()
def command() -> None:
    """Describe, pack, unpack and import models."""


@command.command()
@_MODEL
def card(model: Path) -> None:
    """Print the card of MODEL, a folder or a packed file: data, licences, scores and limits."""
    from targman.experiment.card import model_card

    click.echo(model_card(model), nl=False)


@command.command()
@_MODEL
@click.option("-o", "--output", type=_OUTPUT, help="The file.  [default: MODEL.targman]")
@click.option("--replace", is_flag=True, help="Replace a file of that name.")
def pack(model: Path, output: Path | None, replace: bool) -> None:
    """Pack the folder MODEL and its card into one file, which `-m` takes as it is."""
    from targman.experiment import packing

    output = output or Path(model.resolve().name + packing.SUFFIX)
    packing.pack(model, output, replace)
    click.echo(output)


@command.command()
@click.argument("packed", type=options.FILE)
@click.option("-o", "--output", type=_OUTPUT, help="The folder.  [default: the file's name]")
def unpack(packed: Path, output: Path | None) -> None:
    """Unpack a model into a new folder, from which it loads faster."""
    from targman.experiment import packing

    output = output or Path(packed.stem)
    packing.unpack(packed, output)
    click.echo(output)


@command.command("import")
@click.argument("checkpoint")
@click.option("--src", "source", required=True, metavar="CODE", help="The language it reads.")
@click.option("--tgt", "target", required=True, metavar="CODE", help="The language it writes.")
@click.option("-o", "--output", required=True, type=_OUTPUT, metavar="MODEL")
@click.option(
    "--recipe",
    "recipe_name",
    default="finetune",
    show_default=True,
    metavar="RECIPE",
    help="Says how the checkpoint expects its text, such as romanised or with a prefix.",
)
@options.engine
@options.overrides
@options.credit
@click.option("--replace", is_flag=True, help="Replace a different model at MODEL.")
def import_(
    checkpoint: str,
    source: str,
    target: str,
    output: Path,
    recipe_name: str,
    engine: str | None,
    overrides: tuple[str, ...],
    credits: tuple[str, ...],
    replace: bool,
) -> None:
    """Make a model of a neural CHECKPOINT, a hub name or a folder, without training it."""
    from targman.experiment.destination import train_model
    from targman.experiment.recipe import load_recipe
    from targman.experiment.training import Job

    recipe = load_recipe(recipe_name, source, target, overrides, engine)
    train_model(Job.importing(checkpoint, recipe, source, target, credits), output, replace)
