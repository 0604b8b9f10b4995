"""The reference engine's queue of samples."""

from collections import deque
from collections.abc import Iterator

from runtime._core.engine.engine import Engine
from runtime._core.engine.schedules import Due, Schedules


class ReferenceSchedules(Schedules):
    """Keeps the waiting samples in a deque."""

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self._queue: deque[Due] = deque()

    def take(self, last_tick: int) -> Iterator[Due]:
        """Take the samples up to a tick off the queue."""
        while self._queue and self._queue[0][0] <= last_tick:
            yield self._queue.popleft()

    def clear(self) -> None:
        self._queue.clear()

    @property
    def _waiting(self) -> deque[Due]:
        return self._queue

    def _set_waiting(self, waiting: list[Due]) -> None:
        self._queue = deque(dict.fromkeys(waiting))

    def _sample_now(self, number: int) -> None:
        self._set_waiting([(self._engine.tick, number), *self._queue])
