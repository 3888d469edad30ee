"""`targman normalize`: text as training sees it."""

import sys
from collections.abc import Callable, Iterator
from typing import BinaryIO

import click


@click.command()
@click.argument("files", metavar="[FILE]...", nargs=-1, type=click.File("rb"))
@click.option("--lang", required=True, help="The text's language, such as syr or cop.")
@click.option("--romanize", is_flag=True, help="Then write it in Latin letters, with uroman.")
def command(files: tuple[BinaryIO, ...], lang: str, romanize: bool) -> None:
    """Print each line of the FILEs, or of standard input, as training sees it.

    Syriac and Arabic lose their vowels. Coptic loses its strokes and capitals, and has its sacred
    names written out. In a verses or corpus file, only the language's own columns change.
    """
    from targman.files import stream_lines
    from targman.text import romanize as uroman
    from targman.text.profile import get_profile

    profile = get_profile(lang)

    def convert(text: str) -> str:
        text = profile.normalize(text)
        return uroman.romanize(text, profile.code) if romanize else text

    for file in files or (sys.stdin.buffer,):
        lines = stream_lines(file, getattr(file, "name", "standard input"))
        sys.stdout.writelines(f"{line}\n" for line in converted(lines, profile.code, convert))


def converted(lines: Iterator[str], code: str, convert: Callable[[str], str]) -> Iterator[str]:
    """Each line converted, or only the language's columns if the first line is a header."""
    from targman.corpus.table import text_columns

    first = next(lines, None)
    if first is None:
        return
    columns = text_columns(first, code)
    yield first if columns else convert(first)
    for line in lines:
        if columns:
            cells = enumerate(line.split("\t"))
            yield "\t".join(convert(cell) if index in columns else cell for index, cell in cells)
        else:
            yield convert(line)
