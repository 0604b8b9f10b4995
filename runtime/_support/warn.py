"""Warnings that point at the user's code."""

import sys
import warnings

from runtime._errors import ReplayWarning

# Ours, and the standard library's wrappers that our calls go through.
_NOT_THE_USERS = {"runtime", "grammar", "contextlib", "functools"}


def warn(text: str) -> None:
    """Give a `ReplayWarning` at the line that called into the library.

    By default Python shows a text once for each line, which in a loop over replays would hide all
    but the first. So this keeps no registry, and callers see to it that a replay says a thing once.
    """
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").split(".")[0] in _NOT_THE_USERS:
        frame = frame.f_back
    module = frame.f_globals.get("__name__", "<string>")
    warnings.warn_explicit(text, ReplayWarning, frame.f_code.co_filename, frame.f_lineno, module)
