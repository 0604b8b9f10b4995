"""Warnings that point at the user's code."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from runtime._errors import ReplayWarning

# Ours, and the standard library's wrappers that our calls go through.
_NOT_THE_USERS = {"runtime", "grammar", "contextlib", "functools"}
_given: ContextVar[list[str] | None] = ContextVar("given", default=None)


@contextmanager
def each_once(given: list[str]) -> Iterator[None]:
    """Within this, `warn` adds each text to a replay's list, and is silent if it is there."""
    token = _given.set(given)
    try:
        yield
    finally:
        _given.reset(token)


def warn(text: str) -> None:
    """Give a `ReplayWarning` at the line that called into the library.

    By default Python shows a text once for each line, which in a loop over replays would hide all
    but the first. So this keeps no registry of what was shown: `each_once` does, for one replay.
    """
    if (given := _given.get()) is not None:
        if text in given:
            return
        given.append(text)
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").split(".")[0] in _NOT_THE_USERS:
        frame = frame.f_back
    module = frame.f_globals.get("__name__", "<string>")
    warnings.warn_explicit(text, ReplayWarning, frame.f_code.co_filename, frame.f_lineno, module)
