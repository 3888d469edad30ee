"""The `targman` command. Each subcommand lives in `commands/` and is imported when it runs."""

import importlib
import os
import sys
from typing import Any

import click

from targman import __version__, progress
from targman.errors import UserError

# Each name is a module in commands/ with a `command`.
COMMANDS = {
    "extract": "Read verses from a PDF, USFM, SCRIPTORIUM or other source.",
    "normalize": "Print text as training sees it.",
    "corpus": "Build, split and describe parallel corpora.",
    "noise": "Damage text as a manuscript is damaged.",
    "train": "Train a model from a recipe.",
    "translate": "Translate text or documents.",
    "score": "Score translations against references.",
    "compare": "Compare systems on one test set.",
    "human": "Make and read adequacy and fluency forms.",
    "run": "Go from sources to scores with one recipe.",
    "table": "Print the Syriac paper's six-model table.",
    "demo": "Run the whole pipeline on a synthetic sample.",
    "grid": "Run a study: many recipes, one report.",
    "model": "Describe, pack, unpack and import models.",
    "moses": "Run and write models in Moses' formats.",
    "serve": "Serve the workbench page and the HTTP API.",
    "doctor": "Say which engines, programs and devices are usable.",
}


class _Commands(click.Group):
    """Loads subcommands on use, and prints a user's mistake as one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f"targman.commands.{cmd_name}")
        command: click.Command = module.command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click exits quietly
        except UserError as error:
            raise click.ClickException(str(error)) from None
        except OSError as error:
            place = f"{os.fsdecode(error.filename)}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}") from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="targman")
@click.option("-q", "--quiet", is_flag=True, help="Show no progress.")
def main(quiet: bool) -> None:
    """Turn a few thousand verses of an ancient language into a tested translator."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8")
    progress.enable(not quiet)


if __name__ == "__main__":
    main()
