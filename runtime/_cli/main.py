"""The program: its commands, and how errors and warnings reach the user."""

import logging
import sys
import warnings
from typing import Annotated

import typer

from runtime import __version__
from runtime._cli import (
    batch,
    doctor,
    example,
    fetch,
    match,
    querying,
    reading,
    report,
    specs,
    warm,
    writing,
)
from runtime._cli.opening import Exit
from runtime._cli.output import say
from runtime._errors import ReplayError, ReplayWarning, UnknownNameError

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False)
app.add_typer(match.commands)
app.add_typer(reading.commands)
app.add_typer(querying.commands)
app.add_typer(writing.commands)
app.add_typer(example.commands)
app.add_typer(report.commands)
app.add_typer(batch.commands)
app.add_typer(fetch.commands)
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
) -> None:
    """Read Source 2 replays: Dota 2, Counter-Strike 2 and Deadlock.

    Exit status: 0 done, 1 unreadable input, 2 wrong usage, 3 partial result.
    """


class _ToStandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def main(arguments: list[str] | None = None) -> None:
    log, handler = logging.getLogger("demogram"), _ToStandardError()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", ReplayWarning)
            warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
            app(arguments, prog_name="demogram")
    except (ReplayError, OSError) as error:
        say(error)
        sys.exit(Exit.USAGE if isinstance(error, UnknownNameError) else Exit.UNREADABLE)
    finally:
        log.removeHandler(handler)
