"""Runs a command. This is how the library's errors, warnings and log reach the user."""

import logging
import os
import sys
import warnings

import typer

from runtime._cli import read_commands
from runtime._cli.open_replay import Exit
from runtime._cli.output import say
from runtime._errors import ReplayError, ReplayWarning, UnknownNameError


class _ToStandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def run(arguments: list[str] | None) -> None:
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # it was closed, as by 2>&-
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
    log, handler = logging.getLogger("demogram"), _ToStandardError()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", ReplayWarning)
            warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
            try:
                _dispatch(arguments)
            finally:
                sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        say(f"{error.filename}: {error.strerror}" if error.filename else error.strerror or error)
        sys.exit(Exit.UNREADABLE)
    except ReplayError as error:
        say(error)
        sys.exit(Exit.USAGE if isinstance(error, UnknownNameError) else Exit.UNREADABLE)
    finally:
        log.removeHandler(handler)
        log.setLevel(logging.NOTSET)


def _dispatch(arguments: list[str] | None) -> None:
    match sys.argv[1:] if arguments is None else arguments:
        # These need no check, and Typer takes as long to load its checks as `info` takes to answer.
        case ["info" | "decode" as name, file, *rest] if rest in ([], ["--json"]) and (
            os.path.isfile(file) and not file.startswith("-")
        ):
            try:
                getattr(read_commands, name)(file=file, as_json=bool(rest))
            except typer.Exit as stop:
                sys.exit(stop.exit_code)
            sys.exit(0)
        case _:
            from runtime._cli.program import app

            app(arguments, prog_name="demogram")
