"""`targman compare`."""

from pathlib import Path

import click

from targman.commands.scoring import (
    format_options,
    metric_names,
    metric_options,
    output_option,
    system_options,
    write_results,
)

_FILE = click.Path(path_type=Path, dir_okay=False)


@click.command()
@system_options
@click.option("--test", type=_FILE, required=True, help="The test set: a corpus file.")
@output_option
@click.option(
    "--train",
    type=_FILE,
    help="The training set, for word frequencies. [default: train.tsv beside the test set]",
)
@metric_options
@click.option("--resamples", type=click.IntRange(100, 100_000), default=1000, show_default=True)
@click.option("--seed", type=click.IntRange(0), default=12345, show_default=True)
@format_options
def command(
    systems: tuple[str, ...],
    test: Path,
    outputs: tuple[Path, ...],
    src: str | None,
    tgt: str | None,
    train: Path | None,
    metrics: tuple[str, ...],
    only: bool,
    tokenize: str | None,
    lowercase: bool,
    common: bool,
    drop_seen: bool,
    resamples: int,
    seed: int,
    style: str,
    as_json: bool,
) -> None:
    """Compare systems on one test set, with confidence intervals and paired bootstrap tests.

    Each system is a model or a file of its translations. The first is the baseline.
    """
    from targman.eval.comparison import Comparison
    from targman.eval.scorer import Scorer
    from targman.experiment.compare import Contest
    from targman.experiment.report import report_page, training_text

    contest = Contest.open(systems, test, src, tgt, common=common, drop_seen=drop_seen)
    scorer = Scorer(
        contest.references,
        contest.target,
        metric_names(metrics, only),
        sources=contest.sources,
        tokenizer=tokenize,
        lowercase=lowercase,
    )
    training = training_text(train, test, contest.target) if outputs else None
    comparison = Comparison(scorer, contest.run(), resamples, seed)
    write_results(
        "json" if as_json else style,
        outputs,
        comparison.to_json,
        [comparison.table()],
        lambda: report_page(contest, comparison, test, training),
    )
