"""Handles Ctrl-C, SIGTERM and a closed pipe: no traceback, and the status that a shell expects."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_BY_SIGNAL = 128
_CLOSED_PIPE = 141


@contextmanager
def ending_quietly(owns_process: bool) -> Iterator[None]:
    """Turn an interruption of the block into an exit status."""
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        """Raise an exception, so that unfinished files are deleted on the way out."""
        received.append(number)
        raise KeyboardInterrupt

    usual: dict[int, Any] = {
        signal.SIGINT: signal.default_int_handler,
        signal.SIGTERM: signal.SIG_DFL,
    }
    taken = [number for number, handler in usual.items() if signal.getsignal(number) == handler]
    try:
        for one in taken:
            signal.signal(one, interrupt)
        yield
    except BaseException as error:
        # Native code that is interrupted, in an import above all, can raise anything at all.
        if received or isinstance(error, KeyboardInterrupt):
            number = (received or [signal.SIGINT])[0]
            if owns_process and number == signal.SIGINT:
                # Python then dies of the signal, and only that stops a shell's loop over files.
                sys.excepthook = lambda *_: None
                raise KeyboardInterrupt from None
            sys.exit(_BY_SIGNAL + number)
        # Typer and Rich turn a closed pipe into status 1, which here means unreadable input.
        if isinstance(error.__context__ if type(error) is SystemExit else error, BrokenPipeError):
            sys.exit(_CLOSED_PIPE)
        raise
    finally:
        for one in taken:
            signal.signal(one, usual[one])
        _drop_what_cannot_be_written()


def let_ctrl_c_end_waits() -> None:
    """Let Ctrl-C interrupt a wait for a pipe again. Importing Polars turns that off."""
    if sys.platform != "win32":
        signal.siginterrupt(signal.SIGINT, True)


def _drop_what_cannot_be_written() -> None:
    """Discard output that cannot be flushed, or Python would complain of it as it exits."""
    for stream in filter(None, (sys.__stdout__, sys.__stderr__)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
