"""The time that a caller allows."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from runtime._errors import ReplayTimeoutError


class Deadline:
    """A timeout that long loops check as they go. With no seconds, it never passes."""

    def __init__(self, seconds: float | None = None) -> None:
        if seconds is not None and not seconds > 0:
            raise ValueError(f"timeout must be a number of seconds above 0, not {seconds!r}")
        self._seconds = math.inf if seconds is None else seconds
        self._end = time.monotonic() + self._seconds

    def check(self) -> None:
        if time.monotonic() > self._end:
            raise ReplayTimeoutError(f"the timeout of {self._seconds:g} s has passed")

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Leave the time spent in the block uncounted."""
        start = time.monotonic()
        yield
        self._end += time.monotonic() - start
