"""All the commands, as one program."""

import logging
from typing import Annotated

import typer

from runtime import __version__
from runtime._cli import (
    batch,
    doctor,
    example,
    fetch,
    match,
    query_commands,
    read_commands,
    report,
    scout,
    serve,
    specs,
    warm,
    write_commands,
)

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"]},
)
app.add_typer(match.commands)
app.add_typer(read_commands.commands)
app.add_typer(query_commands.commands)
app.add_typer(write_commands.commands)
app.add_typer(example.commands)
app.add_typer(report.commands)
app.add_typer(batch.commands)
app.add_typer(fetch.commands)
app.add_typer(scout.commands)
app.add_typer(serve.commands)
app.add_typer(doctor.commands)
app.add_typer(specs.commands)
app.add_typer(warm.commands)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"demogram {__version__}")
        raise typer.Exit


@app.callback()
def demogram(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
    verbose: Annotated[
        bool, typer.Option("--verbose", "-v", help="Say what is being done, on standard error.")
    ] = False,
) -> None:
    """Read Source 2 replays: Dota 2, Counter-Strike 2 and Deadlock.

    Exit status: 0 done, 1 unreadable input, 2 wrong usage, 3 partial result.

    Example: demogram parse match.dem
    """
    if verbose:
        logging.getLogger("demogram").setLevel(logging.DEBUG)
