"""`targman run`."""

import json
from pathlib import Path

import click

from targman.commands import options

STEPS = ("extract", "devocalize", "splits", "bpe", "train", "score")


@click.command()
@click.argument("recipe_name", metavar="RECIPE")
@options.pair
@options.split
@options.corpus
@options.credit
@options.engine
@options.overrides
@options.work
@click.option(
    "--until",
    type=click.Choice(STEPS),
    default="score",
    help="Stop after this step, and print where its result is.",
)
@click.option("--metric", "metrics", metavar="NAME", multiple=True, help="A further metric.")
@click.option("--again", is_flag=True, help="Train afresh. The earlier model is kept.")
@options.dry_run
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON.")
def command(
    recipe_name: str,
    pair: str,
    ratio: int | None,
    corpus: Path | None,
    credits: tuple[str, ...],
    engine: str | None,
    overrides: tuple[str, ...],
    work: Path,
    until: str,
    metrics: tuple[str, ...],
    again: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Go from sources to scores with RECIPE, a built-in name or a TOML file.

    Finished steps are reused, and an interrupted run resumes.
    """
    from targman.experiment.recipe import load_recipe
    from targman.experiment.runs import Material, Run, describe_scores, pair_languages

    recipe = load_recipe(recipe_name, *pair_languages(pair), overrides, engine)
    material = Material.open(pair, work, corpus, credits)
    run = Run(recipe, material, ratio)
    if dry_run:
        click.echo("\n".join(run.job.commands(run.cache)))
    elif until != "score":
        click.echo(run.until(until, again))
    elif as_json:
        click.echo(json.dumps(run.result(again, metrics).scores, indent=2))
    else:
        result = run.result(again, metrics)
        click.echo(
            f"{recipe.name}, {pair}, split {run.split_name}: {describe_scores(result.scores)}"
        )
        click.echo(f"Model: {result.model}\nTranslations: {result.folder / 'test.txt'}")
