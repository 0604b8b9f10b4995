"""The conversion of the kernel's 64-bit words to values, in an entity's region and in a batch."""

from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grammar.text import to_text
from grammar.vocabulary.codec import Codec, Kind
from grammar.vocabulary.floats import bits_as_float
from grammar.vocabulary.integers import wrap
from runtime._core.fast.kernel.layout import ENTITY_SLOT, LENGTH, START, Mark, SlotState
from runtime._core.fast.machine import Machine
from runtime._core.fast.schema import LoweredSchema
from runtime._core.schema.nodes import Leaf, Pointer, Struct, Vector

_PLACE_AND_STATE = itemgetter(*map(list(ENTITY_SLOT.names or ()).index, ("start", "used", "state")))


def _number(word: int, kind: Kind) -> Any:
    if kind is Kind.FLOAT:
        return bits_as_float(word)
    return word != 0 if kind is Kind.BOOL else wrap(word, kind)


def _text(data: bytes, kind: Kind) -> str | bytes:
    return to_text(data) if kind is Kind.STRING else data


class Region:
    """A `Store` over one entity's words. A place is a cell."""

    root = 0

    def __init__(
        self,
        schema: LoweredSchema,
        words: NDArray[np.int64],
        marks: NDArray[np.uint8],
        active: bool,
    ) -> None:
        self._lowered_schema, self._words, self._marks, self.active = schema, words, marks, active

    def size(self, place: int) -> int:
        return self._words.item(place + LENGTH)

    def child(self, node: Struct | Vector | Pointer, place: int, position: int) -> int:
        start = place if isinstance(node, Struct) else self._words.item(place + START)
        if isinstance(node, Vector):
            return start + position * self._lowered_schema.words(node.element)
        return start + self._lowered_schema.offsets[node][position]

    def value(self, leaf: Leaf, place: int) -> Any:
        kind = leaf.codec.kind
        if self._marks.item(place) != Mark.SET:
            return None
        if kind is Kind.VECTOR:
            parts = enumerate(leaf.codec.parts, place)
            return tuple(_number(self._words.item(at), part) for at, part in parts)
        if kind in (Kind.STRING, Kind.BYTES):
            contents = self._words[self._words.item(place + START) :].view(np.uint8)
            return _text(contents[: self.size(place)].tobytes(), kind)
        return _number(self._words.item(place), kind)


class LiveRegion:
    """A `Store` over the kernel's own words for an entity, wherever they have moved to."""

    root = 0

    def __init__(self, schema: LoweredSchema, machine: Machine, index: int) -> None:
        self._lowered_schema, self._machine, self._index = schema, machine, index
        self._seen_at = -1

    def current(self) -> Region:
        if self._seen_at != self._machine.calls:
            self._region = region_of(self._lowered_schema, self._machine, self._index)
            self._seen_at = self._machine.calls
        return self._region

    @property
    def active(self) -> bool:
        return self.current().active

    def size(self, place: int) -> int:
        return self.current().size(place)

    def child(self, node: Struct | Vector | Pointer, place: int, position: int) -> int:
        return self.current().child(node, place, position)

    def value(self, leaf: Leaf, place: int) -> Any:
        return self.current().value(leaf, place)


def region_of(schema: LoweredSchema, machine: Machine, slot: int, *, copy: bool = False) -> Region:
    start, used, state = _PLACE_AND_STATE(machine.slots.array.item(slot))
    words, marks = (
        machine.heap.array[start : start + used],
        machine.marks.array[start : start + used],
    )
    if copy:
        words, marks = words.copy(), marks.copy()
    return Region(schema, words, marks, state == SlotState.ACTIVE)


class WordValues:
    """The values of a batch.

    A write holds a number itself, or where a longer value is in `extra`.
    """

    def __init__(self, extra: NDArray[np.int64]) -> None:
        self._extra = extra

    def take(self, references: NDArray[np.int64], codec: Codec) -> Any:
        if codec.kind is Kind.VECTOR:
            parts = enumerate(codec.parts)
            columns = [_numbers(self._extra[references + at], part) for at, part in parts]
            return np.stack(columns, axis=1).astype(np.float64)
        if codec.kind in (Kind.STRING, Kind.BYTES):
            data = self._extra.tobytes()
            spans = zip(
                (8 * references + 8).tolist(), self._extra[references].tolist(), strict=True
            )
            return [_text(data[start : start + size], codec.kind) for start, size in spans]
        return _numbers(references, codec.kind)


def _numbers(words: NDArray[np.int64], kind: Kind) -> NDArray[Any]:
    if kind is Kind.FLOAT:
        with np.errstate(invalid="ignore"):  # a signalling NaN is a value like any other
            return np.ascontiguousarray(words).view(np.float32)[::2].astype(np.float64)
    if kind is Kind.BOOL:
        return words != 0
    # A copy, since a view would keep all the columns of a batch's samples alive.
    return words.astype(np.uint64 if kind is Kind.UINT else np.int64)
