"""`targman translate`."""

import io
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Literal, cast

import click

from targman import progress
from targman.commands import options
from targman.errors import UserError

if TYPE_CHECKING:
    from targman.experiment.documents import Document, Reading

_INPUT = click.Path(exists=True, allow_dash=True, path_type=Path)
_COUNT = click.IntRange(0, 100)


@click.command()
@click.argument("files", nargs=-1, type=_INPUT)
@options.models("to pivot through another language")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--glossary", type=_INPUT, help="A table of terms and their translations.")
@click.option("--version", default="", metavar="NAME", help="The target version to write like.")
@click.option("--point", type=_INPUT, help="Add vowels and dots as this pointed text has them.")
@click.option(
    "--split",
    type=click.Choice(["long", "always"]),
    default="long",
    help="Split lines into sentences when they outgrow the training lines, or always.",
)
@click.option(
    "--read",
    "reading",
    type=click.Choice(["auto", "verses", "paragraphs"]),
    default="auto",
    help="Take USFM or numbered text as a table of verses, or a PDF as paragraphs.",
)
@click.option("--with-source", is_flag=True, help="Put the source before the translation.")
@click.option("--confidence", is_flag=True, help="Add the expected chrF and the doubtful words.")
@click.option("--unknown", is_flag=True, help="Add the source words that training never saw.")
@click.option("--alignments", is_flag=True, help="Add which word translates which.")
@click.option("--restored", is_flag=True, help="Add the damaged words and what was read instead.")
@click.option("--no-restore", is_flag=True, help="Take damaged text as it stands.")
@click.option("--alternatives", type=_COUNT, default=0, metavar="N", help="Add N other readings.")
@click.option("--similar", type=_COUNT, default=0, metavar="N", help="Add N closest verses.")
@click.option("--json", "as_json", is_flag=True, help="Write one JSON object a line, in full.")
def command(
    files: tuple[Path, ...],
    models: tuple[Path, ...],
    output: Path | None,
    glossary: Path | None,
    version: str,
    point: Path | None,
    split: Literal["long", "always"],
    reading: "Reading",
    with_source: bool,
    confidence: bool,
    unknown: bool,
    alignments: bool,
    restored: bool,
    no_restore: bool,
    alternatives: int,
    similar: int,
    as_json: bool,
) -> None:
    """Translate standard input or FILES.

    Text gives one line for each line. CSV, TSV, PDF and SCRIPTORIUM files give a table with their
    refs, and USFM gives USFM with its markers.
    """
    from targman.experiment.drafting import Details, Drafter, load_pointer
    from targman.experiment.translator import Translator
    from targman.files import atomic_path

    inputs = [path for path in (*files, *models, glossary, point) if path and path.exists()]
    if output and output.is_file() and any(map(output.samefile, inputs)):
        raise UserError(f"{output}: is also an input; choose another name for the output")
    translator = Translator.load(*models)
    if restored and not translator.restores:
        raise UserError(f"{models[0]}: restores nothing; train it with --set restore=true")
    if translator.restores and not (restored or no_restore or as_json):
        progress.note("This model restores damaged text; --restored shows what it changed")
    terms = None
    if glossary:
        from targman.experiment.glossary import read_glossary

        terms = read_glossary(glossary, translator.manifest.source, translator.target)
    named = output or (files[0] if files else Path())
    drafter = Drafter(
        translator,
        Details(confidence, unknown, alignments, alternatives, similar, restored),
        terms,
        version,
        split,
        load_pointer(point, translator.target) if point else None,
        with_source,
        "json" if as_json else "csv" if named.suffix.lower() == ".csv" else "tsv",
        restore=not no_restore,
    )
    drafter.translate([])  # refuses an option that the model cannot honour, before any input
    parts = drafter.write(_documents(files or (Path("-"),), translator.source, reading))
    if output:
        with atomic_path(output) as scratch, scratch.open("w", encoding="utf-8", newline="") as out:
            out.writelines(parts)
    else:
        for part in parts:
            sys.stdout.write(part)
            sys.stdout.flush()


def _documents(files: tuple[Path, ...], language: str, reading: "Reading") -> Iterator["Document"]:
    from targman.experiment.documents import open_document, open_stream

    for path in files:
        if str(path) != "-":
            yield from open_document(path, language, reading)
        elif reading == "verses":
            raise UserError("--read verses takes a file: name one")
        else:
            yield open_stream(cast(io.BufferedIOBase, sys.stdin.buffer), "standard input", language)
