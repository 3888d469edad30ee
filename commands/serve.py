"""`targman serve`."""

import signal
from contextlib import suppress
from pathlib import Path

import click

from targman import progress
from targman.commands import options


@click.command()
@options.models("for other pairs, or to compare engines")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    help="The page keeps corrections for each address, so keep to one port.",
)
@click.option(
    "--glossary", type=options.FILE, help="Terms and their translations, for the first pair."
)
@click.option(
    "--point", type=options.FILE, help="Add vowels and dots to the first target, as here."
)
@click.option(
    "--allow-host", "hosts", multiple=True, metavar="NAME", help="A name that clients call us by."
)
@click.option(
    "--allow-origin", "origins", multiple=True, metavar="URL", help="A site that may call the API."
)
@click.option("--open", "open_page", is_flag=True, help="Open the page in your browser.")
def command(
    models: tuple[Path, ...],
    host: str,
    port: int,
    glossary: Path | None,
    point: Path | None,
    hosts: tuple[str, ...],
    origins: tuple[str, ...],
    open_page: bool,
) -> None:
    """Serve the workbench page and LibreTranslate's API, and print the address when ready."""
    from targman.web import server
    from targman.web.models import Shelf

    with server.listen(host, port) as listener:
        access = server.allowing((host, *hosts), origins)
        shelf = Shelf.load(models, glossary, point)
        if not server.is_private(listener):
            progress.warn(
                f"whoever can reach {host} can use the models and read their training verses; "
                "there is no password or encryption"
            )
        progress.note("Ready. Stop with Ctrl+C.")
        click.echo(server.address(listener))
        if open_page:
            click.launch(server.address(listener))
        # Exit normally on SIGTERM too, so that unpacked models are cleared away.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            server.create_server(shelf, access).run([listener])
