"""Runs a command, and shows the library's errors, warnings and log to the user."""

import errno
import logging
import os
import sys
import warnings

from runtime._cli.open_replay import Exit
from runtime._cli.output import say
from runtime._cli.program import program
from runtime._errors import ReplayError, ReplayWarning, UnknownNameError


class _ToStandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def run(arguments: list[str] | None) -> None:
    """Run the command that `arguments` give, or the process's own. It ends in `SystemExit`."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # it was closed, as by 2>&-
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
    app = program(*(sys.argv[1:] if arguments is None else arguments)[:1])
    log, handler = logging.getLogger("demogram"), _ToStandardError()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", ReplayWarning)
            warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
            try:
                # Windows would have Typer expand a glob such as --field '*' into file names.
                app(arguments, prog_name="demogram", windows_expand_args=False)
            finally:
                sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        if sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename:
            raise BrokenPipeError from None  # that is how Windows reports a closed pipe
        say(f"{error.filename}: {error.strerror}" if error.filename else error.strerror or error)
        sys.exit(Exit.UNREADABLE)
    except ReplayError as error:
        say(error)
        sys.exit(Exit.USAGE if isinstance(error, UnknownNameError) else Exit.UNREADABLE)
    finally:
        log.removeHandler(handler)
        log.setLevel(logging.NOTSET)
