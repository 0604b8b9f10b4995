"""The reference engine, in which construct interprets the grammars.

It is slow and plain, and the tests compare the kernel with it.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from grammar.entities import Command
from grammar.errors import GrammarError
from grammar.field_paths import Path
from grammar.vocabulary.stream import BitReader, parse
from runtime._core.engine.batch import Batch, Op
from runtime._core.engine.engine import NEVER, Counts, Engine
from runtime._core.engine.faults import LostPackets, Place, Position
from runtime._core.engine.watchlist import Watchlist
from runtime._core.records.framing import Record, read_records
from runtime._core.records.reader import ReplayReader
from runtime._core.reference.batch_builder import BatchBuilder
from runtime._core.reference.budget import Budget
from runtime._core.reference.entity_walker import EntityWalker, Entry
from runtime._core.reference.schedules import ReferenceSchedules
from runtime._core.schema.nodes import Struct
from runtime._core.spec.sections import MessageRole, RecordRole
from runtime._core.state.entity import Entity, path_name
from runtime._core.state.problems import Problem
from runtime._core.state.snapshot import Stored
from runtime._core.state.tables import read_entries, room_left
from runtime._core.state.tree import Tree

_RECORDS_A_BATCH = 256


@dataclass
class EntitySlot:
    serial: int
    tree: Tree
    view: Entity | None = None


class ReferenceEngine(Engine):
    def __init__(self, replay_reader: ReplayReader, watchlist: Watchlist | None = None) -> None:
        super().__init__(replay_reader, watchlist)
        self._tick, self._offset, self._net_tick = -1, 0, 0
        self._records = read_records(self._stream, self.grammar)
        self._next: Record | None = None
        self._known_records, self._known_messages = (
            {row["id"] for row in self.game_spec.spec[section].values()}
            for section in ("records", "messages")
        )
        self._tick_before, self._counts = -1, Counts()
        self._batch = BatchBuilder(self.watchlist)
        self._budget = Budget(self.game_spec.limits)
        self._slots: dict[int, EntitySlot] = {}
        self._deleted: dict[tuple[int, int], EntitySlot] = {}
        self._schedules: ReferenceSchedules = ReferenceSchedules(self)
        self._wake_at = NEVER
        self._class_baselines: dict[int, tuple[bytes, Tree]] = {}
        # In a client's recording, a create starts from the entity as the client last had it.
        self._entity_baselines: list[dict[int, Tree]] = [{}, {}]
        self._entities_tick: int | None = None
        self._entities_at = Position(-1, 0, 0)
        """The latest packet that had entities."""
        self._index: int | None = None
        self._class_name: str | None = None
        self._tree: Tree | None = None

    @property
    def tick(self) -> int:
        return self._tick

    @property
    def offset(self) -> int:
        return self._offset

    @property
    def counts(self) -> Counts:
        return self._counts

    @property
    def tick_before(self) -> int:
        return self._tick_before

    @property
    def net_tick(self) -> int:
        return self._net_tick

    @property
    def next_tick(self) -> int:
        return self._next.tick if self._next else self._tick

    def entity(self, index: int) -> Entity | None:
        return self._view(index, self._slots[index]) if index in self._slots else None

    def deleted_entity(self, index: int, serial: int) -> Entity:
        return self._view(index, self._deleted[index, serial])

    def _view(self, index: int, slot: EntitySlot) -> Entity:
        slot.view = slot.view or Entity(index, slot.serial, slot.tree.struct, slot.tree, self)
        return slot.view

    def indices(self) -> list[int]:
        return sorted(self._slots)

    def full_packets(self) -> Iterator[tuple[int, int | None]]:
        reached = -1
        for record in self.replay_reader.records():
            if (role := self.game_spec.record_roles.get(record.kind)) is RecordRole.STOP:
                return
            if role in (RecordRole.PACKET, RecordRole.FULL_PACKET):
                reached = max(reached, record.tick)
                yield reached, record.offset if role is RecordRole.FULL_PACKET else None

    def indices_for(self, watch: int) -> list[int]:
        roots = {i: self.watchlist.root(slot.tree.struct) for i, slot in self._slots.items()}
        return sorted(i for i, root in roots.items() if self.watchlist.wanted_labels(watch)[root])

    def _stored(self) -> Iterable[Stored]:
        slots = sorted(self._slots.items())
        return [Stored(i, slot.serial, slot.tree.struct, slot.tree.copy()) for i, slot in slots]

    def _remaining_records(self) -> Iterator[Record]:
        return self._records

    def rewind_to(self, position: Position) -> None:
        self._tick, self._net_tick, self._offset = position

    def _move(self) -> None:
        self._records, self._next = read_records(self._stream, self.grammar), None
        self._entities_tick = None
        self._schedules.clear()
        self._batch.wake_due = False

    def _restart(self) -> None:
        self._move()
        self._slots, self._entity_baselines = {}, [{}, {}]

    @contextmanager
    def _going_back(self, tick: int, net_tick: int) -> Iterator[None]:
        counts, viewed = replace(self._counts), self._slots
        self._tick, self._net_tick = tick, net_tick
        self._index = self._class_name = self._tree = None
        self._restart()
        yield
        self._counts = counts
        for index, slot in self._slots.items():
            old = viewed.get(index)
            if old and (old.serial, old.tree.struct) == (slot.serial, slot.tree.struct):
                old.tree.take_over(slot.tree)
                self._slots[index] = old

    def _advance(self, until_tick: int, until_offset: int) -> bool:
        self._deleted.clear()
        for _ in range(_RECORDS_A_BATCH):
            self._check_deadline()
            if self._next is None:
                self._next = next(self._records)
            record, role = self._next, self.game_spec.record_roles.get(self._next.kind)
            is_timed = role in (RecordRole.PACKET, RecordRole.FULL_PACKET)
            if is_timed:
                self._schedules.queue(record.tick, record.tick, record.offset)
                self._sample(min(record.tick - 1, until_tick))
            if record.offset >= until_offset or (is_timed and record.tick > until_tick):
                return True
            self._next, self._offset = None, record.offset
            if is_timed:
                self._tick_before, self._tick = self._tick, record.tick
                if self._entities_tick is not None and self._tick < self._tick_before:
                    raise Problem.TICK_GOES_BACK.error()
            if role in (RecordRole.PACKET, RecordRole.SIGNON_PACKET):
                self._apply_packet(record.payload(self.game_spec.limits["record_bytes"]))
            elif role is RecordRole.FULL_PACKET:
                if self._entities_tick is None:
                    self._apply_packet(self._open_full_packet(record))
            elif role is not None:
                self._apply_record(role, record)
            elif record.kind not in self._known_records:
                self._note_unknown(self.unknown_records, record.kind)
            if self.stop_tick is not None and self._schedules.queued_to is not None:
                self._schedules.queue_end(self.stop_tick, record.offset)
                self._sample(min(self.stop_tick, until_tick))
            if (
                self.stop_tick is not None
                or self._batch.pause_due
                or self.replay_reader.source.is_live
            ):
                break
        return False

    def _sample(self, last_tick: int) -> None:
        for tick, number in self._schedules.take(last_tick):
            self._batch.now = self.offset, tick, self._net_tick
            for index, slot in sorted(self._slots.items()):
                self._batch.sample(number, index, slot.serial, slot.tree)

    def _apply_packet(self, payload: bytes) -> None:
        """Apply a packet, tables first: a message may use an entry that comes later in it."""
        self._budget.refill(len(payload))
        messages = parse(self.grammar.packet, self.game_spec.parse(RecordRole.PACKET, payload).data)
        roles = [(self.game_spec.message_roles.get(m.id), m.payload) for m in messages]
        self._batch.now = self.offset, self.tick, self._net_tick
        for message in messages:
            if message.id not in self._known_messages:
                self._note_unknown(self.unknown_messages, message.id)
        for role, data in roles:
            if role is MessageRole.TICK:
                self._net_tick = self.game_spec.parse(role, data).tick
            elif role is MessageRole.UPDATE_TABLE:
                update = self.game_spec.parse(role, data)
                self._fill_table(update.table_id, update.string_data, update.num_changed_entries)
            elif role is not None and role is not MessageRole.ENTITIES:
                self._apply_message(role, data)
        self._batch.now = self.offset, self.tick, self._net_tick
        for message in messages:
            self._batch.message(message.id, message.payload)
        for role, data in roles:
            if role is MessageRole.ENTITIES:
                self._apply_entities(self.game_spec.parse(role, data))
        self._batch.packet()
        cues = self.watchlist.cues
        is_cued = any(m.id in cues and m.payload.startswith(cues[m.id]) for m in messages)
        is_written, self._batch.wake_due = self._batch.wake_due, False
        if is_written or is_cued or self._net_tick >= self._wake_at:
            self._wake_at, _ = self._schedules.wake(is_written, is_cued)

    def _fill_table(self, table_id: int, data: bytes, count: int) -> None:
        if not 0 <= table_id < len(self._tables):
            raise Problem.NO_SUCH_TABLE.error()
        table = self._tables[table_id]
        entries = list(read_entries(self.grammar, table.format, data, count))
        table.update(entries)
        room_left(self._tables)
        self._batch.table_entries(table.name, entries)

    def _apply_entities(self, message: Any) -> None:
        is_delta = message.legacy_is_delta
        if not is_delta:
            self._entity_baselines = [{}, {}]
        elif self._entities_tick is not None and (
            self._entities_tick < message.delta_from <= self._net_tick
        ):
            raise LostPackets(self._entities_at)
        self._entities_tick = self._net_tick
        self._entities_at = Position(self._tick, self._net_tick, self._offset)
        if message.update_baseline:
            in_use = message.baseline & 1
            self._entity_baselines[1 - in_use] = dict(self._entity_baselines[in_use])

        walker = EntityWalker(self.grammar, message, self.class_count)
        reader, lengths = walker.reader, self._stated_lengths(message)
        alternates = {
            pair.entity_index: pair.baseline_index % 2**32 for pair in message.alternate_baselines
        }
        listed = set()
        for entry in walker.entries():
            self._check_deadline()
            self._index, start = entry.entity, reader.position
            listed.add(entry.entity)
            paths = self._apply_entry(entry, reader, message, alternates.get(entry.entity))
            if paths is not None and (stated := next(lengths, None)) is not None:
                self._check_length(entry.entity, paths, reader.position - start, stated)
            self._index = self._class_name = None

        unlisted = [] if is_delta else sorted(self._slots.keys() - listed)
        for index in (*walker.deleted, *unlisted):
            self._delete(index)

    def _apply_entry(
        self, entry: Entry, reader: BitReader, message: Any, alternate: int | None
    ) -> list[Path] | None:
        """Apply one entity's entry. Return the paths of its field block, if it has one."""
        index, slot = entry.entity, self._slots.get(entry.entity)
        if entry.command is Command.CREATE:
            return self._create(index, entry.header, reader, message, alternate)
        if entry.command is Command.DELETE:
            self._delete(index)
        elif entry.command is Command.LEAVE:
            self._leave(index)
        elif slot is None:
            raise Problem.NO_SUCH_ENTITY.error()
        elif entry.has_block:
            return self._update(index, slot, reader, alternate)
        elif entry.header.get("active"):
            slot.tree.active = True
        else:
            self._leave(index)
        return None

    def _create(
        self, index: int, header: Any, reader: BitReader, message: Any, alternate: int | None
    ) -> list[Path]:
        self._class_name = self.class_names.get(header.class_id)
        struct, in_use = self.class_struct(header.class_id), message.baseline & 1
        own = self._entity_baselines[in_use].get(index)
        if alternate is not None:
            tree = self._new_tree(struct)
            self._read_baseline(tree, self.baselines.alternate(alternate))
        elif own is not None and own.struct is struct:
            tree = self._budget.copy(index, own)
        else:
            tree = self._budget.copy(index, self._class_baseline(header.class_id))
        paths, _ = self._read_block(tree, reader)
        self._budget.charge_memory(index, tree)

        old = self._slots.get(index)
        if old and old.serial == header.serial and old.tree.struct is struct:
            op = Op.RECREATE
            self._counts.recreated += 1
        else:
            op = Op.CREATE
            self._counts.created += 1
            self._remove(index)
        self._counts.fields_written += len(paths)
        slot = self._slots.setdefault(index, EntitySlot(header.serial, tree))
        slot.tree.take_over(tree)
        if message.update_baseline:
            self._entity_baselines[1 - in_use][index] = self._budget.copy((in_use, index), tree)
        self._batch.created(op, index, header.serial, tree)
        return paths

    def _update(
        self, index: int, slot: EntitySlot, reader: BitReader, alternate: int | None
    ) -> list[Path]:
        self._class_name = slot.tree.struct.name
        if alternate is not None:
            laid = self._read_baseline(slot.tree, self.baselines.alternate(alternate))
            self._batch.updated(Op.BASELINE, index, slot.serial, slot.tree, laid)
        paths, written = self._read_block(slot.tree, reader)
        self._budget.charge_memory(index, slot.tree)
        self._batch.updated(Op.UPDATE, index, slot.serial, slot.tree, written)
        slot.tree.active = True
        self._counts.updated += 1
        self._counts.fields_written += len(paths)
        return paths

    def _leave(self, index: int) -> None:
        if (slot := self._slots.get(index)) and slot.tree.active:
            slot.tree.active = False
            self._counts.left += 1
            self._batch.lifecycle(Op.LEAVE, index, slot.serial, slot.tree)

    def _delete(self, index: int) -> None:
        self._remove(index)
        for baselines in self._entity_baselines:
            baselines.pop(index, None)

    def _remove(self, index: int) -> None:
        if slot := self._slots.pop(index, None):
            self._deleted[index, slot.serial], slot.tree.active = slot, False
            self._counts.deleted += 1
            self._batch.lifecycle(Op.DELETE, index, slot.serial, slot.tree)

    def _class_baseline(self, class_id: int) -> Tree:
        data = self.baselines.of_class(class_id, self.class_names[class_id])
        if self._class_baselines.get(class_id, (None,))[0] != data:
            tree = self._new_tree(self.class_struct(class_id))
            self._read_baseline(tree, data)
            self._budget.charge_memory(~class_id, tree)
            self._class_baselines[class_id] = data, tree
        return self._class_baselines[class_id][1]

    def _new_tree(self, struct: Struct) -> Tree:
        limits = self.game_spec.limits
        return Tree(struct, limits["vector_length"], string_limit=limits["string_bytes"])

    def _read_baseline(self, tree: Tree, data: bytes) -> list[tuple[Path, Any]]:
        if not data:
            return []
        _, written = self._read_block(tree, reader := BitReader(data))
        if reader.remaining >= 8:
            raise Problem.BASELINE_BITS_LEFT_OVER.error()
        return written

    def _read_block(
        self, tree: Tree, reader: BitReader
    ) -> tuple[list[Path], list[tuple[Path, Any]]]:
        """Apply a field block. Return its paths, and its writes if any field is watched."""
        tree.variant_paths = [] if self.watchlist.with_fields else None
        self._tree, tree.latest_path, tree.grown = tree, None, 0
        block = self.grammar.field_block.parse_stream(reader, fields=tree)
        self._budget.charge_work(tree.grown)
        self._tree = None
        return list(block.paths), list(zip(tree.variant_paths or (), block.writes, strict=False))

    def _stated_lengths(self, message: Any) -> Iterator[int]:
        """Yield the stated block lengths, if there are any, and -1 once they run out."""
        reader = BitReader(message.serialized_entities)
        while reader.length and self.wrong_length is None:
            try:
                yield self.grammar.block_length.parse_stream(reader)
            except GrammarError:
                yield -1

    def _check_length(self, index: int, paths: list[Path], took: int, stated: int) -> None:
        if took != stated:
            tree = self._slots[index].tree
            names = [path_name(tree, tree.struct, path) for path in paths]
            self._note_wrong_length(self._place(), names, took, stated)

    def _take_batch(self) -> Batch:
        return self._batch.take()

    def _place(self) -> Place:
        tree = self._tree
        field = tree and tree.latest_path and path_name(tree, tree.struct, tree.latest_path)
        return Place(self._index, self._class_name, field or None)

    def _schema_changed(self) -> None:
        self._class_baselines.clear()

    def _tables_changed(self) -> None:
        """Do nothing: cached baselines are compared with their table at every use."""
