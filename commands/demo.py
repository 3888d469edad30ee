"""`targman demo`."""

import shlex
from pathlib import Path

import click

from targman.commands import options


@click.command()
@options.engine
@options.overrides
@options.work
@options.dry_run
def command(engine: str | None, overrides: tuple[str, ...], work: Path, dry_run: bool) -> None:
    """Split, train, tune, translate and score on a synthetic English-Syriac sample.

    It needs no network. The sample comes from a small grammar, so its scores say that the
    pipeline works, and nothing about real text.
    """
    from targman.experiment.recipe import load_recipe
    from targman.experiment.runs import Run, describe_scores
    from targman.experiment.sample import grammar, sample_material
    from targman.experiment.translator import Translator

    material = sample_material(work)
    run = Run(load_recipe("demo", material.source, material.target, overrides, engine), material)
    if dry_run:
        click.echo("\n".join(run.job.commands(run.cache)))
        return
    result, examples = run.result(), grammar()["examples"]
    translations = Translator.load(result.model).translate(examples)
    for example, translation in zip(examples, translations, strict=True):
        click.echo(f"{example}\n{translation}\n")
    click.echo(f"Synthetic test set: {describe_scores(result.scores)}\n")
    model = shlex.quote(str(result.model))
    click.echo(f"Try it: echo {shlex.quote(examples[0])} | targman translate -m {model}")
