"""`targman human`."""

from pathlib import Path

import click

from targman import progress
from targman.commands.scoring import format_options, output_option, system_options, write_results

_PATH = click.Path(path_type=Path)


@click.group()
def command() -> None:
    """Make and read adequacy and fluency forms."""


@command.command()
@system_options
@click.option(
    "--test",
    "--source",
    type=_PATH,
    required=True,
    help="A test set, or a file with a source sentence on each line.",
)
@click.option("-o", "--output", type=_PATH, required=True, help="A new folder for the study.")
@click.option(
    "-n",
    "--sentences",
    type=click.IntRange(1),
    default=20,
    show_default=True,
    help="How many to draw at random.",
)
@click.option(
    "--raters",
    type=click.IntRange(1, 200),
    default=1,
    help="Make this many forms, each in its own order. [default: one form for everybody]",
)
@click.option("--show-reference", is_flag=True, help="For raters who do not read the source.")
@click.option("--seed", type=int, default=42, show_default=True)
def make(
    systems: tuple[str, ...],
    src: str | None,
    tgt: str | None,
    common: bool,
    drop_seen: bool,
    test: Path,
    output: Path,
    sentences: int,
    raters: int,
    show_reference: bool,
    seed: int,
) -> None:
    """Make blinded, shuffled forms for models or files of their translations."""
    from targman.eval.human.forms import check_destination, write_study
    from targman.experiment.human import design_study

    check_destination(output)
    study = design_study(
        systems,
        test,
        src,
        tgt,
        count=sentences,
        raters=raters,
        seed=seed,
        show_reference=show_reference,
        common=common,
        drop_seen=drop_seen,
    )
    write_study(study, output)
    progress.note(
        f"Translations to rate: {len(study.items):,}. Send each rater a page or a spreadsheet from "
        f"{output / 'forms'}, and keep {output / 'key.json'} to yourself.\n"
        f"Put what comes back in {output / 'returned'}, then run: targman human report {output}"
    )


@command.command()
@click.argument("study", type=_PATH)
@click.argument("returned", type=_PATH, nargs=-1)
@output_option
@format_options
def report(
    study: Path, returned: tuple[Path, ...], outputs: tuple[Path, ...], style: str, as_json: bool
) -> None:
    """Report on the ratings in STUDY/returned, or in the files and folders named."""
    from targman.eval.human.ratings import read_ratings
    from targman.eval.human.report import result_tables, results_page
    from targman.eval.human.results import results
    from targman.eval.human.study import Study

    key = Study.load(study)
    folder = study if study.is_dir() else study.parent
    found = results(key, read_ratings(key, returned or [folder / "returned"]))
    write_results(
        "json" if as_json else style,
        outputs,
        lambda: found,
        list(result_tables(found).values()),
        lambda: results_page(key, found),
    )
