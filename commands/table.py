"""`targman table`."""

from pathlib import Path

import click

from targman.commands import options


@click.command()
@options.pair
@options.split
@options.corpus
@options.engine
@options.overrides
@options.work
@click.option("--format", "style", type=click.Choice(["text", "markdown", "latex"]), default="text")
def command(
    pair: str,
    ratio: int | None,
    corpus: Path | None,
    engine: str | None,
    overrides: tuple[str, ...],
    work: Path,
    style: str,
) -> None:
    """Print the Syriac paper's six-model table, training the models that are not there yet."""
    from targman.experiment.recipe import load_recipe
    from targman.experiment.runs import Material, Run, pair_languages
    from targman.experiment.six_models import PAPER_BLEU, six_model_table

    recipes = [load_recipe(name, *pair_languages(pair), overrides, engine) for name in PAPER_BLEU]
    material = Material.open(pair, work, corpus)
    runs = [Run(recipe, material, ratio or recipe.split) for recipe in recipes]
    click.echo(six_model_table(runs).render(style))
