"""The walker of the entity stream, shared by the reference engine, the doctor and the rewriter."""

from collections.abc import Iterator
from itertools import accumulate
from typing import Any, NamedTuple

from construct import Construct, Container, evaluate

from grammar.entities import STREAM_PARAMETERS, Command, least_deletion_bits
from grammar.replay import Grammar
from grammar.vocabulary.stream import BitReader
from runtime._core.state.problems import Problem


class Span(NamedTuple):
    start: int
    end: int


class Entry(NamedTuple):
    """One entity's entry, up to its field block."""

    entity: int
    command: Command
    header: Container
    """Every member of the header by name, without nesting."""
    header_span: Span
    has_block: bool


class EntityWalker:
    """Goes through the `entity_data` of one CSVCMsg_PacketEntities, as `entity_stream` declares it.

    Field blocks are left to the caller, who knows the entities' classes. After an entry that has
    one, the caller must leave `reader` at the end of the block, by reading or by skipping it.
    """

    def __init__(self, grammar: Grammar, message: Any, class_count: int) -> None:
        self.layout = grammar.entity_stream(class_count, bool(message.has_pvs_vis_bits_deprecated))
        self.header: Construct = self.layout.entries.subcon.subcon.header.subcon
        self.reader = BitReader(message.entity_data)
        self.deleted: list[int] = []
        """After the walk, the indices in the trailing list of deletions."""
        self.deletion_gaps: list[int] = []
        """The same list as it was sent."""
        self.deletions_span: Span | None = None
        """After the walk, where that list lies, if there is one."""
        self._fields = {name: getattr(message, name) for name in STREAM_PARAMETERS}
        self._entity_limit = grammar.limits["entities"]
        self._headers: dict[int, tuple[Container, int]] = {}

    def entries(self) -> Iterator[Entry]:
        """Walk from the start. After the last entry, read the rest and check that the data ends."""
        reader = self.reader
        context = Container(_params=self._fields, _parsing=True, _building=False, _sizing=False)
        reader.position, self.deleted, self.deletion_gaps, self.deletions_span = 0, [], [], None
        for member in self.layout.subcons:
            if member.name == "entries":
                yield from self._entries(member.subcon, context)
                continue
            start = reader.position
            value = context[member.name] = member._parsereport(reader, context, "")
            if member.name == "deletions" and value is not None:
                self.deleted = [self._checked(total - 1) for total in accumulate(value)]
                self.deletion_gaps, self.deletions_span = value, Span(start, reader.position)
        most_padding = 8 if self.deletions_span else least_deletion_bits(self.layout)
        if reader.remaining >= most_padding:
            raise Problem.BITS_LEFT_OVER.error()

    def _entries(self, array: Construct, outer: Container) -> Iterator[Entry]:
        reader, index, context = self.reader, -1, Container(outer, _=outer)
        for _ in range(evaluate(array.count, outer)):
            for member in array.subcon.subcons:
                if member.name == "header":
                    start, header = reader.position, self._read_header(context)
                    context["header"], span = header, Span(start, reader.position)
                    index = self._checked(index + header["gap"])
                elif member.name == "block":
                    has_block = evaluate(member.subcon.condfunc, context)
                    yield Entry(index, header["command"], header, span, has_block)
                else:
                    context[member.name] = member._parsereport(reader, context, "")

    def _read_header(self, context: Container) -> Container:
        """Headers are cached by position, since the doctor walks a message many times."""
        if (start := self.reader.position) not in self._headers:
            header = self.header._parsereport(self.reader, context, "")
            self._headers[start] = header, self.reader.position
        header, self.reader.position = self._headers[start]
        return header

    def _checked(self, index: int) -> int:
        if not 0 <= index < self._entity_limit:
            raise Problem.INDEX_TOO_LARGE.error()
        return index
