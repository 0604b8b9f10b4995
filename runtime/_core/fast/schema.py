"""The lowering of the schema: each serializer once, unexpanded, when a class first needs it."""

from collections.abc import Iterable
from itertools import accumulate
from struct import Struct as Packing
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from grammar.vocabulary.codec import Kind
from runtime._core.fast.kernel.layout import CONTAINER_WORDS, DONE, NODE, Shape
from runtime._core.fast.machine import Machine
from runtime._core.fast.program import Program
from runtime._core.schema.nodes import Leaf, Node, Pointer, Struct, Vector
from runtime._core.schema.send_tables import Schema

# A declared size is only a first capacity, and a larger one is not worth believing.
_LARGEST_EXPECTED_SIZE = 64
_PACK_NODE = Packing("".join(NODE[name].char for name in NODE.names or ())).pack
_LEAF_SHAPES = {Kind.STRING: Shape.TEXT, Kind.BYTES: Shape.TEXT, Kind.VECTOR: Shape.NUMBERS}


class _Kept(NamedTuple):
    """What an earlier pass has lowered of a schema."""

    program: tuple[np.ndarray, ...]
    """The rows and scales that the nodes refer to."""
    nodes: np.ndarray
    tables: list[dict[Any, Any]]


_kept: WeakKeyDictionary[Schema, _Kept] = WeakKeyDictionary()


class LoweredSchema:
    """The kernel's schema nodes, and where each field lies in an entity's words.

    It starts from what earlier passes lowered of the same shared schema.
    """

    def __init__(self, machine: Machine, program: Program) -> None:
        self._nodes, self._program = machine.nodes, program
        self._nodes.used = 1  # a root of 0 means none
        self.offsets: dict[Struct | Pointer, list[int]] = {}
        """The offset of each field or variant, and then their total size, in words."""
        self.structs: dict[int, Struct] = {}
        """The classes, by their root nodes."""
        self._rows: dict[Node, bytes] = {}
        self._words: dict[Node, int] = {}
        self._unfilled: list[tuple[Struct, int]] = []
        self._roots: dict[Struct, int] = {}
        self._tables: list[dict[Any, Any]] = [
            *(self.offsets, self.structs, self._rows, self._words, self._roots)
        ]
        self._only_schema: Schema | None = None
        """The shared schema that all the nodes are from, while they are whole."""

    def root(self, struct: Struct, schema: Schema) -> int:
        """Return the root node of one of the schema's classes."""
        if self._nodes.used == 1 and schema.original:
            self._start_from(schema.original)
        if struct not in self._roots:
            only, self._only_schema = self._only_schema, None
            self._roots[struct] = self._lower(struct)
            if only is not None and only is schema.original:
                # Views will do: nodes are only ever appended.
                tables = [table.copy() for table in self._tables]
                _kept[only] = _Kept(self._program.contents, self._nodes.contents, tables)
                self._only_schema = only
        return self._roots[struct]

    def _start_from(self, schema: Schema) -> None:
        self._only_schema = schema
        if (kept := _kept.get(schema)) and self._program.starts_with(kept.program):
            self._nodes.append(kept.nodes[1:])
            for table, earlier in zip(self._tables, kept.tables, strict=True):
                table.update(earlier)

    def _lower(self, struct: Struct) -> int:
        root = self._place([struct], [0])
        while self._unfilled:
            inner, first = self._unfilled.pop()
            rows = self._array([field.node for field in inner.fields], self.offsets[inner])
            self._nodes.put(first, rows)
        self.structs[root] = struct
        return root

    def words(self, node: Node) -> int:
        if node not in self._words:
            if isinstance(node, Struct):
                words = self._lay_out(node, [field.node for field in node.fields])
            elif isinstance(node, Leaf) and node.codec.kind not in (Kind.STRING, Kind.BYTES):
                words = len(node.codec.parts) or 1
            else:
                words = CONTAINER_WORDS
            self._words[node] = words
        return self._words[node]

    def _lay_out(self, parent: Struct | Pointer, children: Iterable[Node]) -> int:
        known = self._words
        self.offsets[parent] = [0, *accumulate([known.get(n) or self.words(n) for n in children])]
        return self.offsets[parent][-1]

    def _place(self, nodes: Iterable[Node], offsets: list[int]) -> int:
        return self._nodes.append(self._array(nodes, offsets))

    def _array(self, nodes: Iterable[Node], offsets: list[int]) -> np.ndarray:
        known = self._rows
        rows = np.frombuffer(bytearray().join([known.get(n) or self._row(n) for n in nodes]), NODE)
        rows["offset"] = offsets[: len(rows)]
        return rows

    def _row(self, node: Node) -> bytes:
        codec = None if isinstance(node, Struct) else node.codec
        step = DONE if codec is None else self._program.value_step(codec)
        match node:
            case Struct():
                # Filled in later, since a serializer may hold itself.
                first = self._nodes.extend(len(node.fields))
                self._unfilled.append((node, first))
                row = Shape.STRUCT, first, len(node.fields), self.words(node)
            case Pointer():
                # Variants lie side by side, so that each keeps the storage of its own containers.
                stride = self._lay_out(node, node.variants)
                row = (
                    Shape.POINTER,
                    self._place(node.variants, self.offsets[node]),
                    len(node.variants),
                    stride,
                )
            case Vector():
                expected = min(node.size or 0, _LARGEST_EXPECTED_SIZE)
                row = (
                    Shape.VECTOR,
                    self._place([node.element], [0]),
                    expected,
                    self.words(node.element),
                )
            case Leaf():
                row = _LEAF_SHAPES.get(node.codec.kind, Shape.NUMBER), 0, len(node.codec.parts), 0
        self._rows[node] = _PACK_NODE(row[0], 0, step, *row[1:])
        return self._rows[node]
