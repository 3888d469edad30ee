"""`targman train`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from targman.commands import options

if TYPE_CHECKING:
    from targman.corpus.table import Corpus

F = TypeVar("F", bound=Callable[..., Any])

_SETS = ("--train", "--tune", "--test")


class _Command(click.Command):
    """Reads `--train a.en a.syr` as `--train a.en --train a.syr`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spelt_out: list[str] = []
        for index, word in enumerate(args):
            second = index > 1 and args[index - 2] in _SETS and not word.startswith("-")
            if second and not word.endswith(".toml") and Path(word).is_file():
                spelt_out.append(args[index - 2])
            spelt_out.append(word)
        return super().parse_args(ctx, spelt_out)


def _set_option(name: str, purpose: str, required: bool = False) -> Callable[[F], F]:
    return click.option(
        name, type=options.FILE, multiple=True, required=required, metavar="FILE", help=purpose
    )


@click.command(cls=_Command)
@click.argument("recipe_name", metavar="[RECIPE]", required=False)
@click.option("--src", "source", required=True, metavar="CODE", help="The language to read.")
@click.option("--tgt", "target", required=True, metavar="CODE", help="The language to write.")
@_set_option("--train", "A corpus, or two line-aligned files: source, then target.", True)
@_set_option("--tune", "The tuning set, likewise.  [default: a tenth, at most 1,000 pairs]")
@_set_option("--test", "A test set to score the model on, for its card.")
@click.option("-o", "--output", required=True, type=click.Path(path_type=Path), metavar="MODEL")
@options.engine
@options.overrides
@options.credit
@click.option("--replace", is_flag=True, help="Replace a different model at MODEL.")
@click.option(
    "--work",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep steps and logs here.  [default: in MODEL.unfinished, until the model is whole]",
)
@options.dry_run
def command(
    recipe_name: str | None,
    source: str,
    target: str,
    train: tuple[Path, ...],
    tune: tuple[Path, ...],
    test: tuple[Path, ...],
    output: Path,
    engine: str | None,
    overrides: tuple[str, ...],
    credits: tuple[str, ...],
    replace: bool,
    work: Path | None,
    dry_run: bool,
) -> None:
    """Train a model with RECIPE, a built-in name or a TOML file.

    After an interruption, the same command resumes.
    """
    from targman.experiment.destination import dry_commands, train_model
    from targman.experiment.model import record_scores
    from targman.experiment.preparation import Bitext
    from targman.experiment.recipe import default_recipe, load_recipe
    from targman.experiment.runs import describe_scores, evaluate
    from targman.experiment.training import Job, separate

    recipe = load_recipe(recipe_name or default_recipe(engine), source, target, overrides, engine)
    tuning, testing = (_read(paths, source, target) if paths else None for paths in (tune, test))
    tested = None if testing is None else Bitext.of(testing, source, target)
    sets = separate(_read(train, source, target), tuning, testing, source, recipe.seed)
    job = Job.of(recipe, source, target, *sets, credits)
    if dry_run:
        click.echo("\n".join(dry_commands(job, output, work)))
        return
    train_model(job, output, replace, work)
    if tested is not None:
        _, scores = evaluate(output, tested)
        record_scores(output, "test", scores)
        click.echo(describe_scores(scores))


def _read(paths: tuple[Path, ...], source: str, target: str) -> "Corpus":
    from targman.corpus.table import read_aligned, read_corpus

    if len(paths) > 2:
        raise click.UsageError("give one corpus, or two line-aligned files: source, then target")
    if len(paths) == 1:
        return read_corpus(paths[0])
    if [path.suffix[1:].lower() for path in paths] == [target.lower(), source.lower()]:
        paths = paths[::-1]  # the names say which is which
    return read_aligned(list(zip((source.lower(), target.lower()), paths, strict=True)))
