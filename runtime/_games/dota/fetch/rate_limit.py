"""Keeps calls to a server within its limit for one minute."""

import logging
from collections import deque
from time import monotonic, sleep

_log = logging.getLogger("demogram")
# A second more than a minute, since the server counts a call a little after it is sent.
_WINDOW_SECONDS = 61


class RateLimit:
    """Remembers when the latest calls were made, and delays the next until it is allowed."""

    def __init__(self, calls_a_minute: int) -> None:
        self._limit = calls_a_minute
        self._times: deque[float] = deque(maxlen=calls_a_minute)

    def delay(self, calls: int) -> float:
        """Give the seconds that must pass before so many more calls are allowed."""
        if (excess := len(self._times) + calls - self._limit) <= 0:
            return 0
        return max(self._times[excess - 1] + _WINDOW_SECONDS - monotonic(), 0)

    def spend(self, calls: int) -> None:
        """Wait until so many calls are allowed, and count them as made."""
        if seconds := self.delay(calls):
            _log.info("waiting %.0f s, to keep within %d calls a minute", seconds, self._limit)
            sleep(seconds)
        self._times.extend([monotonic()] * calls)
