"""gem's errors. Each is also a `runtime.decode.ReplayError`."""

from collections.abc import Iterator
from contextlib import contextmanager

from runtime import decode

__all__ = [
    "EntityStateError",
    "ReplayDataError",
    "TruncatedReplayError",
    "UnknownStringTableError",
    "UnsupportedReplayError",
    "VarintOverflowError",
]


class ReplayDataError(decode.ReplayDataError, ValueError):
    """The file is no replay, or is damaged."""


class TruncatedReplayError(ReplayDataError, EOFError):
    """The replay is cut short."""


UnknownStringTableError = decode.UnknownTableError
# Here the text tells the kinds of damage apart.
EntityStateError = UnsupportedReplayError = VarintOverflowError = ReplayDataError


def _translated(error: decode.ReplayError) -> decode.ReplayError:
    """Give the error that gem's users catch, with the same text and facts."""
    if isinstance(error, decode.TruncatedReplayError):
        kind: type[ReplayDataError] = TruncatedReplayError
    elif isinstance(error, decode.ReplayDataError | decode.NotAReplayError):
        kind = ReplayDataError
    else:
        return error
    translated = kind.__new__(kind, *error.args)
    vars(translated).update(vars(error))
    return translated


@contextmanager
def _translating() -> Iterator[None]:
    """Raise gem's errors for ours, and the system's own for a file that cannot be opened."""
    try:
        yield
    except (decode.TruncatedReplayError, decode.ReplayDataError, decode.NotAReplayError) as error:
        if isinstance(error, decode.NotAReplayError) and isinstance(error.__context__, OSError):
            raise error.__context__ from None
        raise _translated(error) from None
