"""The kernel's own snappy, on any bytes."""

from runtime._core.engine.watchlist import Watchlist
from runtime._core.fast.feed import RecordFeed
from runtime._core.fast.kernel.layout import Role, Task
from runtime._core.fast.setup import new_machine


def unpacked_by_kernel(reader, packed):
    """Give a record's payload as the kernel unpacks it, or None if it leaves that to Python."""
    machine, _ = new_machine(reader, Watchlist())
    feed = RecordFeed(machine, reader.stream(), reader.game_spec.grammar)
    feed.refill()
    start, end = feed.append(packed)
    machine.records.used, machine.m.until_offset = 0, 1
    machine.records.append([(0, 0, Role.SIGNON_PACKET, True, 0, start, end - start)])
    machine.call(Task.RUN)
    record = feed.record(0)
    return None if record.compressed else record.stored
