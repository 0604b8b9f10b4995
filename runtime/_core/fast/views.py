"""The kernel's entities as Python objects, made only on request."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from runtime._core.fast.kernel.layout import SlotState
from runtime._core.fast.machine import Machine
from runtime._core.fast.readers import ClassReaders, Memory
from runtime._core.fast.schema import LoweredSchema
from runtime._core.fast.words import LiveRegion, Region, region_of
from runtime._core.state.entity import NO_READERS, Entity, World
from runtime._core.state.snapshot import Stored


class EntityViews:
    """The `Entity` objects that have been made for the kernel's entities.

    A viewed entity is pinned. Before the kernel reuses its region, the view gets a copy, so that it
    keeps its last values for as long as someone holds it. The kernel itself pins what it creates
    for a pausing watch, since that may be gone again before the pause.
    """

    def __init__(self, machine: Machine, schema: LoweredSchema, world: World) -> None:
        self._machine, self._lowered_schema, self._world = machine, schema, world
        self._pinned: dict[int, Entity] = {}
        self.released: dict[tuple[int, int], Entity] = {}
        """By index and serial, since the latest batch."""
        self._memory = Memory(machine)
        self._readers: dict[int, ClassReaders] = {}

    def indices(self) -> list[int]:
        states = self._machine.slots.array["state"][: self._machine.m.index_bound]
        return np.flatnonzero(states != SlotState.EMPTY).tolist()

    def copies(self) -> list[Stored]:
        machine, schema, indices = self._machine, self._lowered_schema, self.indices()
        words, marks = (b.array[: machine.heap.used].copy() for b in (machine.heap, machine.marks))
        rows = machine.slots.array[["serial", "root", "start", "state"]][indices].tolist()
        active = int(SlotState.ACTIVE)
        return [
            Stored(
                index,
                serial,
                schema.structs[root],
                Region(schema, words[at:], marks[at:], state == active),
            )
            for index, (serial, root, at, state) in zip(indices, rows, strict=True)
        ]

    def entity(self, index: int) -> Entity | None:
        if (
            not 0 <= index < self._machine.m.index_bound
            or self._machine.slots.array["state"].item(index) == SlotState.EMPTY
        ):
            return None
        return self._view(index)

    def _view(self, index: int) -> Entity:
        if index not in self._pinned:
            slots = self._machine.slots.array
            serial, root = slots[["serial", "root"]].item(index)
            store = LiveRegion(self._lowered_schema, self._machine, index)
            struct = self._lowered_schema.structs[root]
            if root not in self._readers:
                context = self._memory, self._lowered_schema, self._world.naming
                self._readers[root] = ClassReaders(*context, struct)
            entity = self._pinned[index] = Entity(index, serial, struct, store, self._world)
            entity._readers = self._readers[root]
            slots["pinned"][index] = True
        return self._pinned[index]

    def deleted(self, index: int, serial: int) -> Entity:
        return self.released.get((index, serial)) or self._view(index)

    def release(self, index: int) -> None:
        entity = self._view(index)
        self.released[index, entity.serial] = self._pinned.pop(index)
        entity._store = last = region_of(self._lowered_schema, self._machine, index, copy=True)
        last.active, entity._readers = False, NO_READERS
        self._machine.slots.array["pinned"][index] = False

    @contextmanager
    def unpinned(self) -> Iterator[None]:
        """Let the kernel decode again what the views have seen, without releasing any."""
        machine, replaced = self._machine, [index for index, _ in self.released]
        pausing, machine.m.pausing = machine.m.pausing, 0
        machine.slots.array["pinned"][: machine.m.index_bound] = False
        yield
        machine.slots.array["pinned"][[*self._pinned]], machine.m.pausing = True, pausing
        # The bad record took their places, and their deletion is yet to come.
        for index in replaced:
            self.entity(index)
