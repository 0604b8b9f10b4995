"""The kernel's entities as Python objects, made only on request."""

import numpy as np

from runtime._core.fast.kernel.layout import Life
from runtime._core.fast.machine import Machine
from runtime._core.fast.shapes import Shapes
from runtime._core.fast.words import LiveRegion, Region, region_of
from runtime._core.state.entity import Entity, World
from runtime._core.state.snapshot import Stored


class Views:
    """A viewed entity is pinned. Before the kernel reuses its region, the view gets a copy, so
    that it keeps its last values for as long as someone holds it."""

    def __init__(self, machine: Machine, shapes: Shapes, world: World) -> None:
        self._machine, self._shapes, self._world = machine, shapes, world
        self._pinned: dict[int, Entity] = {}
        self.released: dict[int, Entity] = {}

    def indices(self) -> list[int]:
        lives = self._machine.holders.array["life"][: self._machine.m.index_bound]
        return np.flatnonzero(lives != Life.EMPTY).tolist()

    def copies(self) -> list[Stored]:
        machine, shapes, indices = self._machine, self._shapes, self.indices()
        words, marks = (b.array[: machine.heap.used].copy() for b in (machine.heap, machine.marks))
        rows = machine.holders.array[["serial", "root", "start", "life"]][indices].tolist()
        active = int(Life.ACTIVE)
        return [
            Stored(
                index,
                serial,
                shapes.structs[root],
                Region(shapes, words[at:], marks[at:], life == active),
            )
            for index, (serial, root, at, life) in zip(indices, rows, strict=True)
        ]

    def entity(self, index: int) -> Entity | None:
        holders = self._machine.holders.array
        if (
            not 0 <= index < self._machine.m.index_bound
            or holders["life"].item(index) == Life.EMPTY
        ):
            return None
        if index not in self._pinned:
            serial, root = holders[["serial", "root"]].item(index)
            store = LiveRegion(self._shapes, self._machine, index)
            self._pinned[index] = Entity(
                index, serial, self._shapes.structs[root], store, self._world
            )
            holders["pinned"][index] = True
        return self._pinned[index]

    def deleted(self, index: int) -> Entity:
        return self.released.get(index) or self._pinned[index]

    def release(self, index: int) -> None:
        entity = self.released[index] = self._pinned.pop(index)
        entity._store = last = region_of(self._shapes, self._machine, index, copy=True)
        last.active = False
        self._machine.holders.array["pinned"][index] = False
