"""The errors of writing a replay."""

from collections.abc import Iterator
from contextlib import contextmanager

from grammar.errors import OverLimit
from runtime._errors import ReplayError
from runtime._support.public import public


@public("runtime.encode")
class EncodeError(ReplayError, ValueError):
    """Something cannot be written: a value does not fit its codec, or a name means nothing."""


@contextmanager
def within_limits() -> Iterator[None]:
    """Raise `EncodeError` where a script passes a limit that its reader will have."""
    try:
        yield
    except OverLimit as error:
        raise EncodeError(str(error)) from None
