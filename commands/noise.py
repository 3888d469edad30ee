"""`targman noise`: damage text as a manuscript is damaged."""

import sys
from itertools import count
from typing import BinaryIO

import click

from targman import progress
from targman.commands.normalize import converted


@click.command(context_settings={"show_default": True})
@click.argument("files", metavar="[FILE]...", nargs=-1, type=click.File("rb"))
@click.option("--lang", required=True, help="The text's language, such as cop or syr.")
@click.option("--rate", default=1.0, help="The share of lines that are damaged, from 0 to 1.")
@click.option("--seed", default=1, help="The same seed gives the same damage.")
@click.option("--table", default="", metavar="NAME|FILE", help="Other look-alike letters.")
@click.option("--misread", default=0.1, help="The chance that a letter becomes a look-alike.")
@click.option("--lacuna", default=0.02, help="The chance that a character becomes [].")
@click.option("--swap", default=0.02, help="The chance that it changes places with the next.")
def command(files: tuple[BinaryIO, ...], lang: str, seed: int, **chances: float | str) -> None:
    """Print each line of the FILEs, or of standard input, with the Coptic paper's noise.

    In a verses or corpus file, only the language's own columns change.
    """
    from targman.files import stream_lines
    from targman.settings import from_table
    from targman.text.noise import Damager, Noise, look_alikes
    from targman.text.profile import get_profile

    noise, profile, numbers = from_table(Noise, chances, "noise"), get_profile(lang), count()
    if noise.misread and not look_alikes(noise.table, lang):
        progress.warn(f"no look-alikes for {profile.name}, so no letter is misread; give --table")
    damager = Damager(noise, lang, seed)
    for file in files or (sys.stdin.buffer,):
        lines = stream_lines(file, getattr(file, "name", "standard input"))
        damaged = converted(lines, profile.code, lambda text: damager.line(text, next(numbers)))
        sys.stdout.writelines(f"{line}\n" for line in damaged)
