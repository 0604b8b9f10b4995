"""All the commands, as one program."""

import logging
from importlib import import_module
from typing import Annotated

import typer

from runtime import __version__

_MODULES = (
    *("match", "read_commands", "query_commands", "write_commands", "example", "report", "batch"),
    *("fetch", "scout", "serve", "doctor", "specs", "warm"),
)
"""Those that have `commands`, in the order of the help."""


def program(command: str | None = None) -> typer.Typer:
    """Make the program. Given the name of a command, it leaves the other modules out, for speed."""
    groups = []
    for module in _MODULES:
        groups.append(group := import_module(f"runtime._cli.{module}").commands)
        if command in (one.name or one.callback.__name__ for one in group.registered_commands):
            groups = [group]
            break
    app = typer.Typer(
        callback=demogram,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["--help", "-h"]},
    )
    for group in groups:
        app.add_typer(group)
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"demogram {__version__}")
        raise typer.Exit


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
