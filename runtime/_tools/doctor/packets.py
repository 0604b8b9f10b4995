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
from runtime._core.state.problems import Problem
from runtime._tools.doctor.blocks import NOTHING, Block, BlockReader, Mark, Reading, wording
from runtime._tools.doctor.layouts import Layouts, Variants
from runtime._tools.doctor.spec_keys import Answers, Question

# Without lengths, a lost reader gets through so many blocks at most before it fails.
BLOCKS_IN_DOUBT = 6


def packet_data(game_spec: GameSpec, record: Record) -> bytes | None:
    """The messages of a record, if it is of a kind that has any."""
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


class Living(NamedTuple):
    class_name: str
    variants: Variants = NOTHING


def living(engine: Engine, layouts: Layouts) -> dict[int, Living]:
    """As much of the entities as it takes to read their updates."""
    found = {}
    for index in engine.indices():
        if (entity := engine.entity(index)) is not None:
            paths = layouts.choosing_paths(layouts.struct(entity.class_name))
            fields = entity._typed_fields(shape=True) if paths else ()
            chosen = {
                (f.path, max(pointer_size(f.value) - 1, 0)) for f in fields if f.path in paths
            }
            found[index] = Living(entity.class_name, frozenset(chosen))
    return found


@dataclass
class Cast:
    """What a record's entity data refers to."""

    engine: Engine
    entities: Mapping[int, Living]
    baselines: Baselines


class Entry(NamedTuple):
    entity: int
    command: Command
    class_name: str
    """Empty for a leave or a delete of nothing."""
    start: int
    block: Block | None


class EntityData:
    """One svc_PacketEntities."""

    def __init__(self, message: Any, cast: Cast, offset: int, trusts_lengths: bool = True) -> None:
        self.message, self.offset, self._cast = message, offset, cast
        self._grammar = cast.engine.grammar
        self.walker = entity_walker.EntityWalker(self._grammar, message, cast.engine.class_count)
        self.bits = self.walker.reader
        self._alternates = {p.entity_index: p.baseline_index for p in message.alternate_baselines}
        self._by_row, self._by_class = cast.baselines.by_row, cast.baselines.by_class
        self._entries: dict[tuple[int, int, int], Entry] = {}
        self.lengths: list[int] = []
        if trusts_lengths:
            with suppress(GrammarError):
                self.lengths = parse(self._grammar.block_lengths, message.serialized_entities)
        self.latest: list[Block] = []
        """The blocks that the latest reading came through last."""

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
        entity, class_names = self._cast.entities.get(index), self._cast.engine.class_names
        baseline = self._by_row.get(self._alternates.get(index, -1))
        if command is Command.CREATE:
            if header.class_id not in class_names:
                raise Problem.NO_SUCH_CLASS.error()
            entity = Living(class_names[header.class_id])
            baseline = baseline or self._by_class.get(entity.class_name)
        elif command is Command.UPDATE and entity is None:
            raise Problem.NO_SUCH_ENTITY.error()
        class_name, variants = entity or Living("")
        block = None
        if has_block:
            length = self.lengths[blocks_before] if blocks_before < len(self.lengths) else None
            start = self.bits.position
            block = Block(
                class_name, self.bits, start, length, index, self.offset, variants, baseline
            )
        return Entry(index, command, class_name, header_span.start, block)

    def separate_blocks(self) -> list[Block] | None:
        """Each to be read on its own, if the stated lengths lead through all the data."""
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
        self, reader: BlockReader, answers: Answers, marks: list[Mark] | None = None
    ) -> Reading:
        """All of it in order, as an engine would, with each baseline before its first use."""
        self.latest, seen, problem = [], set(), None
        doubts: deque[frozenset[Question]] = deque(maxlen=BLOCKS_IN_DOUBT)
        try:
            for *_, block in self.entries():
                for one in (block.baseline, block) if block else ():
                    if one is not None and one not in seen:
                        seen.add(one)
                        self.latest.append(one)
                        reading = reader.read(one, answers, marks)
                        if reading.blamed and (one is block or reading.problem):
                            doubts.append(reading.blamed)
                        if reading.problem:
                            return reading._replace(blamed=NOTHING.union(*doubts))
                        if one is block:
                            self.bits.position = reading.end
        except GrammarError as error:
            problem = wording(error)
        return Reading(self.bits.position, problem, NOTHING.union(*doubts))

    @property
    def size(self) -> int:
        return self.bits.length


Exhibit = Block | EntityData
"""Bits that must read to a known end."""


def read(
    reader: BlockReader, exhibit: Exhibit, answers: Answers, marks: list[Mark] | None = None
) -> Reading:
    if isinstance(exhibit, Block):
        return reader.read(exhibit, answers, marks)
    return exhibit.read(reader, answers, marks)
