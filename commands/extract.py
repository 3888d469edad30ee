"""`targman extract`: any source to a verses file."""

from pathlib import Path

import click

from targman import progress
from targman.errors import UserError


@click.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option("--lang", required=True, help="The language to read, such as syr or cop.")
@click.option(
    "--book",
    help="The book of a file that does not name it, or the books to keep: RUT or RUT,JON.",
)
@click.option("--words", is_flag=True, help="Split SCRIPTORIUM's bound groups into words.")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The verses file to write.  [default: standard output]",
)
def command(
    sources: tuple[str, ...], lang: str, book: str | None, words: bool, output: Path | None
) -> None:
    """Read verses from each SOURCE, and write them with their refs.

    A SOURCE is a PDF, USFM, SWORD module, SCRIPTORIUM document (TreeTagger, PAULA or CoNLL-U),
    numbered text, CSV, TSV or TMX file, a folder or zip of these, or a name that
    `targman corpus sources` lists. `--lang en` reads a SCRIPTORIUM document's translation.
    """
    from targman.corpus.catalogue import read_source
    from targman.corpus.verses import format_verses, write_verses

    if output and output.resolve() in [Path(source).resolve() for source in sources]:
        raise UserError(f"{output} is a source as well; write the verses to another file")
    verses = [verse for source in sources for verse in read_source(source, lang, book, words=words)]
    if output:
        write_verses(output, verses)
    else:
        click.echo(format_verses(verses), nl=False)
    progress.note(f"{sum(bool(verse.text) for verse in verses):,} verses")
