"""Quick reads of a live entity's numbers. Each name is resolved to its cell once a class."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from grammar.vocabulary.codec import Kind
from runtime._core.fast.kernel.layout import LENGTH, START, Mark
from runtime._core.fast.machine import Machine
from runtime._core.fast.schema import LoweredSchema
from runtime._core.schema.naming import Naming
from runtime._core.schema.nodes import Leaf, Node, Pointer, Struct
from runtime._core.state.entity import Reader, no_value

_MOST_NAMES = 1 << 14
_SET = int(Mark.SET)
_NUMBERS = (Kind.INT, Kind.UINT, Kind.FLOAT)


class Memory:
    """The kernel's arrays as memory views, which give Python's numbers quicker than NumPy does."""

    def __init__(self, machine: Machine) -> None:
        self._buffers = machine.slots, machine.heap, machine.marks
        for buffer in self._buffers:
            buffer.on_move = self._follow
        self._follow()

    def _follow(self) -> None:
        slots, heap, marks = self._buffers
        self.starts, self.marks = slots.array["start"].data, marks.array.data
        self.words = heap.array.data
        self.numbers = (
            self.words,
            heap.array.view(np.uint64).data,
            heap.array.view(np.float32)[::2].data,
        )


class _Place(NamedTuple):
    """Where a leaf is in an entity's words."""

    containers: tuple[tuple[int, int], ...]
    """The cell of each vector or pointer on the way, and the position that it must hold."""
    cell: int
    kind: Kind


class _VariesError(Exception):
    """A name leads through a polymorphic pointer, so its place is not the same in each entity."""


class ClassReaders(dict[str, Reader]):
    """The readers of one class's fields, by name. Each is made when it is first asked for."""

    def __init__(
        self, memory: Memory, schema: LoweredSchema, naming: Naming, struct: Struct
    ) -> None:
        self._memory, self._schema, self._naming, self._struct = memory, schema, naming, struct

    def __missing__(self, name: Any) -> Reader:
        if not isinstance(name, str) or len(self) >= _MOST_NAMES:
            return no_value
        try:
            reader = self[name] = self._reader(name)
        except _VariesError:
            reader = self[name] = no_value
        return reader

    def _reader(self, name: str) -> Reader:
        if place := self._place_of(name):
            if place.kind is Kind.BOOL:
                return _bool_reader(_number_reader(self._memory, place._replace(kind=Kind.INT)))
            return _number_reader(self._memory, place) if place.kind in _NUMBERS else no_value
        if self._naming.can_be_carried(self._struct.name):
            return no_value
        match [*map(self._place_of, self._naming.axes.get(name, ()))]:
            case [_Place() as cell, _Place() as offset] if (
                cell.containers == offset.containers and {cell.kind, offset.kind} <= {*_NUMBERS}
            ):
                return _axis_reader(self._memory, cell, offset, self._naming.coordinate)
        return no_value

    def _place_of(self, name: str) -> _Place | None:
        return next(filter(None, map(self._place, self._naming.field_spellings(name))), None)

    def _place(self, name: str) -> _Place | None:
        """Find a dotted name as `look_up` does, but in the schema alone."""
        node: Node = self._struct
        containers, cell = [], 0
        while not isinstance(node, Leaf):
            if isinstance(node, Struct):
                if (found := node.find(name)) is None:
                    return None
                position, name = found
                cell += self._schema.offsets[node][position]
                node = node.fields[position].node
            elif isinstance(node, Pointer):
                if len(node.variants) != 1:
                    raise _VariesError
                containers.append((cell, 0))
                cell, node = 0, node.variants[0]
            else:
                digits, _, name = name.partition(".")
                if not digits.isdecimal():
                    return None
                containers.append((cell, int(digits)))
                cell, node = int(digits) * self._schema.words(node.element), node.element
        return None if name else _Place(tuple(containers), cell, node.codec.kind)


def _number_reader(memory: Memory, place: _Place) -> Reader:
    containers, cell, kind = place.containers, place.cell, _NUMBERS.index(place.kind)

    def read(index: int) -> Any:
        at = start = memory.starts[index]
        for container, position in containers:
            if memory.words[at + container + LENGTH] <= position:
                return None
            at = start + memory.words[at + container + START]
        at += cell
        return memory.numbers[kind][at] if memory.marks[at] == _SET else None

    return read


def _bool_reader(number: Reader) -> Reader:
    return lambda index: None if (word := number(index)) is None else word != 0


def _axis_reader(
    memory: Memory, cell: _Place, offset: _Place, coordinate: Callable[[Any, Any], Any]
) -> Reader:
    """Read a world coordinate. Its two parts are in the same container, which is entered once."""
    containers, first, second = cell.containers, cell.cell, offset.cell
    first_kind, second_kind = _NUMBERS.index(cell.kind), _NUMBERS.index(offset.kind)

    def read(index: int) -> Any:
        at = start = memory.starts[index]
        for container, position in containers:
            if memory.words[at + container + LENGTH] <= position:
                return None
            at = start + memory.words[at + container + START]
        if memory.marks[one := at + first] == memory.marks[other := at + second] == _SET:
            return coordinate(memory.numbers[first_kind][one], memory.numbers[second_kind][other])
        return None

    return read
