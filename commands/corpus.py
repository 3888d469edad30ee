"""`targman corpus`: build, split, convert and describe parallel corpora."""

import dataclasses
import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from targman import progress
from targman.errors import UserError

if TYPE_CHECKING:
    from targman.corpus.verses import Verse

_FILE = click.Path(dir_okay=False, path_type=Path)
_PARTS = ("train", "tune", "test")


@click.group()
def command() -> None:
    """Build, split and describe parallel corpora."""


@command.command()
@click.argument("texts", metavar="PAIR | LANG=SOURCE...", nargs=-1, required=True)
@click.option("-o", "--output", type=_FILE, required=True, help="The corpus: a .tsv or .tmx file.")
@click.option("--book", help="The book of files that do not name it, or the books to keep.")
@click.option("--words", is_flag=True, help="Split SCRIPTORIUM's bound groups into words.")
@click.option(
    "--corrections",
    type=_FILE,
    help="Your decisions about pairs.  [default: NAME.corrections.tsv beside the corpus]",
)
def build(
    texts: tuple[str, ...], output: Path, book: str | None, words: bool, corrections: Path | None
) -> None:
    """Align a catalogued PAIR, such as en-syr, or your own texts: en=a.tsv syr=b.pdf.

    A SOURCE is anything that `targman extract` reads. Name a language twice to join two sources,
    and give each of several versions a name: fr.darby=FILE. Refs follow the first text.

    Beside NAME.tsv go NAME.dropped.tsv, which says why each verse was left out, and
    NAME.review.html, where you can judge the doubtful pairs.
    """
    from targman.corpus.build import build_corpus, companion, write_build
    from targman.corpus.corrections import read_corrections

    if corrections is None and companion(output, "corrections.tsv").exists():
        corrections = companion(output, "corrections.tsv")
    fixes = read_corrections(corrections) if corrections else []
    if corrections:
        progress.note(f"{len(fixes):,} corrections from {corrections}")
    result = build_corpus(_read_columns(texts, book, words, output), fixes)
    write_build(output, result)
    click.echo("\n".join(result.summary()))
    progress.note(f"Wrote {output}; review it in {companion(output, 'review.html')}")


def _read_columns(
    texts: Sequence[str], book: str | None, words: bool, output: Path
) -> "dict[str, list[Verse]]":
    from targman.corpus.catalogue import get_pair, read_source
    from targman.corpus.table import column_name

    if len(texts) == 1 and "=" not in texts[0]:
        return get_pair(texts[0]).read(book, words=words)
    columns: dict[str, list[Verse]] = {}
    for text in texts:
        language, _, source = text.partition("=")
        name = column_name(language.lower())
        if not name or not source:
            raise UserError(
                f"{text!r} is not LANG=SOURCE; write it as in en=a.tsv or fr.darby=b.zip"
            )
        source = str(Path(source).expanduser()) if source.startswith("~/") else source
        if Path(source).resolve() == output.resolve():
            raise UserError(f"{output} is a source as well; write the corpus to another file")
        columns.setdefault(name, []).extend(read_source(source, name, book, words=words))
    return columns


@command.command()
@click.argument("corpus", type=_FILE)
@click.option(
    "--ratio", type=float, help="The percentage to keep out of the test set.  [default: 95]"
)
@click.option("--test-books", help="Test on these books instead: 1CO,MRK,GAL,HEB.")
@click.option("--tune-books", help='With --test-books, tune on these: "EPH,JAS,JHN 1-4".')
@click.option("--seed", type=int, default=42, show_default=True, help="For the shuffle.")
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="The folder for train.tsv, tune.tsv and test.tsv.",
)
def split(
    corpus: Path,
    ratio: float | None,
    test_books: str | None,
    tune_books: str | None,
    seed: int,
    output: Path,
) -> None:
    """Split a CORPUS into training, tuning and test sets that share no text."""
    from targman.corpus.split import split_by_books, split_by_ratio, write_split
    from targman.corpus.table import read_corpus

    if (ratio is not None and test_books) or (tune_books and not test_books):
        raise UserError("give either --ratio, or --test-books with or without --tune-books")
    if corpus.resolve() in [(output / f"{part}.tsv").resolve() for part in _PARTS]:
        raise UserError(f"the split would overwrite {corpus}; choose another folder")
    whole = read_corpus(corpus)
    if test_books:
        parts = split_by_books(whole, _names(test_books), _names(tune_books or ""), seed)
    else:
        parts = split_by_ratio(whole, 95 if ratio is None else ratio, seed)
    write_split(output, parts)
    click.echo(", ".join(f"{name} {len(part):,}" for name, part in parts._asdict().items()))


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


@command.command()
@click.argument(
    "paths", metavar="CORPUS...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def stats(paths: tuple[Path, ...], as_json: bool) -> None:
    """Show sizes, lengths, unknown words and overlap, for files or for a split's folder.

    Words are unknown when the first file, or train.tsv, lacks them.
    """
    from targman.corpus.stats import describe
    from targman.corpus.table import read_corpus

    files = [file for path in paths for file in _split_files(path)]
    distinct = len({file.stem for file in files}) == len(files)
    columns, overlaps = describe({f.stem if distinct else str(f): read_corpus(f) for f in files})
    if as_json:
        report = {"columns": columns, "overlaps": overlaps}
        click.echo(json.dumps(report, indent=2, ensure_ascii=False, default=dataclasses.asdict))
        return
    header = "part,column,verses,words,types,mean,median,max,repeats,unknown %,unknown types %"
    _print_table(header.split(","), [dataclasses.astuple(column) for column in columns])
    if overlaps:
        click.echo()
        header = "part,overlap with,same refs,same texts"
        _print_table(header.split(","), [dataclasses.astuple(overlap) for overlap in overlaps])


def _split_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = [file for part in _PARTS if (file := path / f"{part}.tsv").exists()]
    if not files:
        raise UserError(f"{path}: no train.tsv, tune.tsv or test.tsv here; name the files")
    return files


def _print_table(header: list[str], rows: Sequence[Sequence[object]]) -> None:
    """Two columns of names, and then numbers."""
    formats = {int: "{:,}", float: "{:.1f}", str: "{}", type(None): "-"}
    cells = [header, *([formats[type(cell)].format(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (f"{c:{'<' if n < 2 else '>'}{widths[n]}}" for n, c in enumerate(row))
        click.echo("  ".join(padded))


@command.command()
@click.argument("corpus", type=_FILE)
@click.option("-o", "--output", type=_FILE, required=True, help="A .tsv or .tmx file.")
def convert(corpus: Path, output: Path) -> None:
    """Write a CORPUS (TSV, CSV or TMX) as TSV or TMX, with every row as it is."""
    from targman.corpus.table import read_corpus, write_corpus

    write_corpus(output, read_corpus(corpus))


@command.command()
def sources() -> None:
    """List the catalogued pairs and texts, with their licences and credit."""
    from targman.corpus.catalogue import PAIRS, SOURCES, TEXTS

    click.echo("Pairs")
    for pair in PAIRS.values():
        click.echo(f"  {pair.name}: " + " ".join(f"{c}={text}" for c, text in pair.columns.items()))
    click.echo("Texts")
    for name, parts in TEXTS.items():
        if source := SOURCES.get(name):
            origin = source.supplied() or source.url or f"no download; supply {source.local}"
            click.echo(f"  {name}: {source.attribution()}\n    {origin}")
        else:
            click.echo(f"  {name}: {' + '.join(parts)}")
