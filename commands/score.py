"""`targman score`."""

import json
from pathlib import Path

import click

from targman.commands.scoring import common_option, metric_names, metric_options

_FILE = click.Path(path_type=Path, allow_dash=True)


@click.command()
@click.option("--lang", required=True, help="The language of the translations, such as syr or fr.")
@click.option("--hyp", type=_FILE, default="-", help="The translations. [default: standard input]")
@click.option(
    "--ref",
    "refs",
    type=_FILE,
    required=True,
    multiple=True,
    help="A reference. Repeat it for several, or give a corpus to use every version in it.",
)
@click.option("--source", type=_FILE, help="The source text, for COMET.")
@metric_options
@common_option
@click.option("--multi-bleu", is_flag=True, help="Print only the line that multi-bleu.perl prints.")
@click.option("--sentences", is_flag=True, help="Print a table of each verse's scores.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(
    lang: str,
    hyp: Path,
    refs: tuple[Path, ...],
    source: Path | None,
    metrics: tuple[str, ...],
    only: bool,
    tokenize: str | None,
    lowercase: bool,
    common: bool,
    multi_bleu: bool,
    sentences: bool,
    as_json: bool,
) -> None:
    """Score translations against references.

    A file has one line for each verse, or is a table with refs, whose rows are matched by ref.
    """
    from targman.eval.scorer import Scorer
    from targman.eval.summary import multi_bleu_line, score_text, verse_scores
    from targman.experiment.outputs import read_scoring_files
    from targman.tables import format_table

    names = ["multi-bleu", *metrics] if multi_bleu else metric_names(metrics, only)
    files = read_scoring_files(hyp, refs, source, lang, common)
    scorer = Scorer(
        files.references,
        lang,
        names,
        sources=files.sources,
        tokenizer=tokenize,
        lowercase=lowercase,
    )
    if sentences:
        rows = verse_scores(scorer, files.hypotheses, files.refs)
        table = format_table(list(rows[0]), ([str(cell) for cell in r.values()] for r in rows))
        click.echo(json.dumps(rows, ensure_ascii=False) if as_json else table, nl=as_json)
        return
    scores = scorer.score(files.hypotheses)
    if as_json:
        click.echo(json.dumps(scores, ensure_ascii=False, indent=2))
    else:
        click.echo(multi_bleu_line(scores) if multi_bleu else score_text(scorer, scores))
