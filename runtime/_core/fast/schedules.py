"""The kernel's queue of samples."""

import numpy as np

from runtime._core.engine.engine import Engine
from runtime._core.engine.schedules import Due, Schedules
from runtime._core.fast.feed import RecordFeed, is_timed
from runtime._core.fast.machine import Machine


class KernelSchedules(Schedules):
    """Keeps the waiting samples in the kernel's stack, and answers its requests to wake."""

    def __init__(self, engine: Engine, machine: Machine) -> None:
        super().__init__(engine)
        self._machine = machine
        machine.m.wake_sampler = min(self._schedulers, default=0)

    def queue_records(self, feed: RecordFeed) -> None:
        """Queue the samples that fall among the framed records.

        A tick far ahead waits until its record is the next, since it may be damage.
        """
        records = self._machine.records.contents
        if not (self._ticks and len(timed := np.flatnonzero(is_timed(records)))):
            return
        ticks = records["tick"][timed]
        after = ticks[0] - 1 if self.queued_to is None else self.queued_to
        if len(far := np.flatnonzero(ticks - after > self._longest_jump)):
            if timed[far[0]]:
                feed.keep(int(timed[far[0]]))
            ticks = ticks[: far[0] if timed[far[0]] else 1]
        if len(ticks):
            self.queue(int(ticks[0]), int(ticks.max()), int(records["offset"][0]))

    def answer_wake(self) -> None:
        m = self._machine.m
        m.wake_at, m.wake_period = self.wake(m.is_written != 0, m.is_cued != 0, m.spared_wakes)
        if not self.are_asleep:
            m.spared_wakes = 0
        m.wake_due = m.is_written = m.is_cued = 0

    def clear(self) -> None:
        m = self._machine.m
        m.samples.used = m.wake_due = m.is_written = m.is_cued = 0

    @property
    def _waiting(self) -> list[Due]:
        return self._machine.samples.contents[::-1].tolist()

    def _set_waiting(self, waiting: list[Due]) -> None:
        self._machine.samples.used = 0
        self._machine.samples.append(waiting[::-1])

    def _sample_now(self, number: int) -> None:
        top = self._machine.samples.extend(1)
        self._machine.samples.array[top] = self._machine.m.tick, number
