"""The field blocks of a replay: its baselines, and the entity data of its records."""

from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from grammar.entities import Command
from grammar.errors import GrammarError
from grammar.pointers import pointer_size
from grammar.vocabulary.stream import BitReader, parse
from runtime._core.engine.engine import Engine
from runtime._core.records.framing import Record
from runtime._core.reference import entity_walker
from runtime._core.spec.game_spec import GameSpec
from runtime._core.spec.sections import MessageRole, RecordRole
from runtime._core.state.problems import Problem, ProblemError
from runtime._tools.doctor.blocks import NOTHING, Block, BlockReader, ReadResult, ValueSpan, wording
from runtime._tools.doctor.layouts import Layouts, Variants
from runtime._tools.doctor.spec_keys import Choices, SpecKey

# Without lengths, a lost reader gets through so many blocks at most before it fails.
BLOCKS_IN_DOUBT = 6


def packet_data(game_spec: GameSpec, record: Record) -> bytes | None:
    """Return the messages of a record, or None if it is of a kind that has none."""
    role = game_spec.record_roles.get(record.kind)
    if role not in (RecordRole.PACKET, RecordRole.SIGNON_PACKET, RecordRole.FULL_PACKET):
        return None
    message = game_spec.parse(role, record.payload(game_spec.limits["record_bytes"]))
    return bytes((message.packet if role is RecordRole.FULL_PACKET else message).data)


def entity_messages(game_spec: GameSpec, record: Record) -> list[Any]:
    messages = parse(game_spec.grammar.packet, packet_data(game_spec, record) or b"")
    role = MessageRole.ENTITIES
    return [
        game_spec.parse(role, m.payload)
        for m in messages
        if game_spec.message_roles.get(m.id) is role
    ]


class Baselines:
    """Blocks for the rows of the baseline table. Equal rows are one block, and are parsed once."""

    def __init__(self) -> None:
        self._block = cache(lambda name, data: Block(name, BitReader(data), 0))
        self.by_row: dict[int, Block] = {}
        self.by_class: dict[str, Block] = {}

    def take(self, engine: Engine) -> None:
        table, self.by_row, self.by_class = engine.baselines.table, {}, {}
        for index, row in table.rows.items():
            number, is_alternate, _ = row.key.partition(b":")
            with suppress(GrammarError, ValueError, KeyError):
                if data := table.value(index):
                    name = engine.class_names[int(number)]
                    self.by_row[index] = self._block(name, data)
                    if not is_alternate:
                        self.by_class[name] = self.by_row[index]


class LiveEntity(NamedTuple):
    """As much of an entity as it takes to read its updates."""

    class_name: str
    variants: Variants = NOTHING


def live_entities(engine: Engine, layouts: Layouts) -> dict[int, LiveEntity]:
    """Return the engine's entities, by index."""
    found = {}
    for index in engine.indices():
        if (entity := engine.entity(index)) is not None:
            paths = layouts.polymorphic_paths(layouts.struct(entity.class_name))
            fields = entity._typed_fields(shape=True) if paths else ()
            chosen = {
                (f.path, max(pointer_size(f.value) - 1, 0)) for f in fields if f.path in paths
            }
            found[index] = LiveEntity(entity.class_name, frozenset(chosen))
    return found


@dataclass
class PacketContext:
    """The classes, entities and baselines that a record's entity data refers to."""

    engine: Engine
    entities: Mapping[int, LiveEntity]
    baselines: Baselines


class Entry(NamedTuple):
    entity: int
    command: Command
    class_name: str
    """The entity's class, which is empty for a leave or a delete of an empty slot."""
    start: int
    block: Block | None


class EntityData:
    """The entity data of one svc_PacketEntities."""

    def __init__(
        self, message: Any, context: PacketContext, offset: int, trusts_lengths: bool = True
    ) -> None:
        self.message, self.offset, self._context = message, offset, context
        self._grammar = context.engine.grammar
        self.walker = entity_walker.EntityWalker(self._grammar, message, context.engine.class_count)
        self.bits = self.walker.reader
        self._alternates = {p.entity_index: p.baseline_index for p in message.alternate_baselines}
        self._by_row, self._by_class = context.baselines.by_row, context.baselines.by_class
        self._entries: dict[tuple[int, int, int], Entry] = {}
        self.lengths: list[int] = []
        if trusts_lengths:
            with suppress(GrammarError):
                self.lengths = parse(self._grammar.block_lengths, message.serialized_entities)
        self.latest: list[Block] = []
        """The blocks that the latest `read` went through."""

    def entries(self) -> Iterator[Entry]:
        """Walk the data. After each entry, the caller must leave `bits` at the end of its block."""
        blocks = 0
        for walked in self.walker.entries():
            if (key := (walked.header_span.start, walked.entity, blocks)) not in self._entries:
                self._entries[key] = self._entry(walked, blocks)
            blocks += walked.has_block
            yield self._entries[key]

    def _entry(self, walked: entity_walker.Entry, blocks_before: int) -> Entry:
        index, command, header, header_span, has_block = walked
        entity, class_names = self._context.entities.get(index), self._context.engine.class_names
        baseline = self._by_row.get(self._alternates.get(index, -1))
        if command is Command.CREATE:
            if header.class_id not in class_names:
                raise Problem.NO_SUCH_CLASS.error()
            entity = LiveEntity(class_names[header.class_id])
            baseline = baseline or self._by_class.get(entity.class_name)
        elif command is Command.UPDATE and entity is None:
            raise Problem.NO_SUCH_ENTITY.error()
        class_name, variants = entity or LiveEntity("")
        block = None
        if has_block:
            length = self.lengths[blocks_before] if blocks_before < len(self.lengths) else None
            start = self.bits.position
            block = Block(
                class_name, self.bits, start, length, index, self.offset, variants, baseline
            )
        return Entry(index, command, class_name, header_span.start, block)

    def separate_blocks(self) -> list[Block] | None:
        """Return the blocks, to be read apart, if the stated lengths span all the data."""
        blocks = []
        try:
            for *_, block in self.entries():
                if block is not None:
                    if block.length is None or block.length > self.bits.remaining:
                        return None
                    blocks.append(block)
                    self.bits.position += block.length
        except GrammarError:
            return None
        return blocks

    def read(
        self, reader: BlockReader, choices: Choices, value_spans: list[ValueSpan] | None = None
    ) -> ReadResult:
        """Read everything in order, as an engine would, with each baseline before its first use."""
        self.latest, seen, problem, lacks_entity = [], set(), None, False
        doubts: deque[frozenset[SpecKey]] = deque(maxlen=BLOCKS_IN_DOUBT)
        try:
            for *_, block in self.entries():
                for one in (block.baseline, block) if block else ():
                    if one is not None and one not in seen:
                        seen.add(one)
                        self.latest.append(one)
                        result = reader.read(one, choices, value_spans)
                        if result.blamed and (one is block or result.problem):
                            doubts.append(result.blamed)
                        if result.problem:
                            return result._replace(blamed=NOTHING.union(*doubts))
                        if one is block:
                            self.bits.position = result.end
        except GrammarError as error:
            problem = wording(error)
            lacks_entity = (
                isinstance(error, ProblemError) and error.problem is Problem.NO_SUCH_ENTITY
            )
        blamed = NOTHING.union(*doubts)
        return ReadResult(self.bits.position, problem, blamed, lacks_entity=lacks_entity)

    @property
    def size(self) -> int:
        return self.bits.length


TestCase = Block | EntityData
"""Bits that must read to a known end under the right codecs."""


def read(
    reader: BlockReader,
    test_case: TestCase,
    choices: Choices,
    value_spans: list[ValueSpan] | None = None,
) -> ReadResult:
    if isinstance(test_case, Block):
        return reader.read(test_case, choices, value_spans)
    return test_case.read(reader, choices, value_spans)
