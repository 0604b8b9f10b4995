"""The fast engine, which runs the kernel and answers its requests."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grammar.entities import least_deletion_bits
from grammar.errors import BadLayout, Malformed
from grammar.field_paths import Path
from runtime._core.engine.batch import Batch
from runtime._core.engine.engine import Counts, Engine
from runtime._core.engine.faults import LostPackets, Place, Position
from runtime._core.engine.unknown_ids import COMMON_IDS
from runtime._core.engine.watchlist import Watchlist
from runtime._core.fast.feed import RecordFeed, is_timed
from runtime._core.fast.kernel.layout import (
    DONE,
    ENTITY_SETS,
    NO_BASELINE,
    Role,
    SlotState,
    Status,
    Task,
)
from runtime._core.fast.machine import Buffer
from runtime._core.fast.samplers import Samplers
from runtime._core.fast.schedules import KernelSchedules
from runtime._core.fast.schema import LoweredSchema
from runtime._core.fast.setup import new_machine
from runtime._core.fast.structures import ENTITY_HEADER, TABLE_ENTRY, stream_parts
from runtime._core.fast.table_log import apply_log, log_set_aside
from runtime._core.fast.views import EntityViews
from runtime._core.fast.words import WordValues, region_of
from runtime._core.records.framing import Record
from runtime._core.records.reader import ReplayReader
from runtime._core.spec.sections import RecordRole
from runtime._core.state.entity import Entity, path_name
from runtime._core.state.problems import Problem
from runtime._core.state.snapshot import Stored
from runtime._core.state.tables import Table, baseline_key
from runtime._support.collector import collector_paused

# With callbacks the kernel returns at each packet, and looking up an enum's member is slow.
_RUN, _OK, _PAUSED = Task.RUN, Status.OK.value, Status.PAUSED.value
_NOT_REQUESTS = frozenset((_OK, _PAUSED, Status.YIELD.value))
_TABLE_LOG_WORDS = 1 << 19
_TABLE_LOG_ENTRIES = 1 << 16


def _with_entry(table: Buffer, number: int) -> NDArray[Any]:
    """Extend a table by id so that `number` has its own entry. The last serves all higher ids."""
    table.append(np.repeat(table.contents[-1:], max(number + 2 - table.used, 0)))
    return table.array


class FastEngine(Engine):
    def __init__(self, replay_reader: ReplayReader, watchlist: Watchlist | None = None) -> None:
        super().__init__(replay_reader, watchlist)
        try:
            self._machine, self._program = new_machine(replay_reader, self.watchlist)
        except Malformed as error:
            raise BadLayout(f"the limits leave no room to work in: {error}") from None
        self._m = self._machine.m
        self._lowered_schema = LoweredSchema(self._machine, self._program)
        self._feed = RecordFeed(self._machine, self._stream, self.grammar)
        self._views = EntityViews(self._machine, self._lowered_schema, self)
        self._samplers = Samplers(self._machine, self.watchlist, self.game_spec.limits)
        self._schedules: KernelSchedules = KernelSchedules(self, self._machine)
        self._first_class = ENTITY_SETS * self._m.entities
        self._decoded_baselines: set[bytes] = set()
        self._send_watch_nodes()

    @property
    def tick(self) -> int:
        return self._m.tick

    @property
    def offset(self) -> int:
        return self._m.offset

    @property
    def counts(self) -> Counts:
        return Counts(*(getattr(self._m, count.name) for count in fields(Counts)))

    @property
    def tables(self) -> list[Table]:
        apply_log(self._machine, self._tables)
        return self._tables

    @property
    def tick_before(self) -> int:
        return self._m.tick_before

    @property
    def net_tick(self) -> int:
        return self._m.net_tick

    @property
    def next_tick(self) -> int:
        return int(self._machine.records.array["tick"][self._m.next_record])

    @property
    def has_skipped(self) -> bool:
        return bool(self._m.is_skipping)

    def entity(self, index: int) -> Entity | None:
        return self._views.entity(index)

    def deleted_entity(self, index: int, serial: int) -> Entity:
        return self._views.deleted(index, serial)

    def indices(self) -> list[int]:
        return self._views.indices()

    def full_packets(self) -> Iterator[tuple[int, int | None]]:
        machine, _ = new_machine(self.replay_reader, Watchlist())
        feed = RecordFeed(machine, self.replay_reader.stream(), self.grammar)
        stops = [
            kind for kind, role in self.game_spec.record_roles.items() if role is RecordRole.STOP
        ]
        reached = -1
        while True:
            feed.refill()
            records = machine.records.contents
            ticks = np.where(is_timed(records), records["tick"], -1)
            records["tick"] = np.maximum.accumulate(ticks).clip(reached)
            before_stop = records[np.cumsum(np.isin(records["kind"], stops)) == 0]
            yield from before_stop[["tick", "offset"]][
                before_stop["role"] == Role.FULL_PACKET
            ].tolist()
            if len(before_stop) < len(records):
                return
            yield (reached := int(records["tick"][-1])), None

    def indices_for(self, watch: int) -> list[int]:
        slots = self._machine.slots.array[: self._m.index_bound]
        is_wanted = self.watchlist.wanted_labels(watch)[slots["watch_node"]]
        return np.flatnonzero(is_wanted & (slots["state"] != SlotState.EMPTY)).tolist()

    def _stored(self) -> Iterable[Stored]:
        return self._views.copies()

    def _remaining_records(self) -> Iterator[Record]:
        while True:
            yield from map(self._feed.record, range(self._m.next_record, self._m.records.used))
            self._feed.refill()

    def rewind_to(self, position: Position) -> None:
        self._m.tick, self._m.net_tick, self._m.offset = position

    def _move(self) -> None:
        self._feed = RecordFeed(self._machine, self._stream, self.grammar)
        self._m.has_entities = self._m.in_packet = 0
        self._schedules.clear()
        self._samplers.forget_ticks()

    def _restart(self) -> None:
        self._move()
        self._machine.slots.array["state"][: self._m.index_bound] = SlotState.EMPTY

    @contextmanager
    def _going_back(self, tick: int, net_tick: int) -> Iterator[None]:
        m, counts = self._m, self.counts
        m.in_entities = m.sample_index = m.pause_due = 0
        m.table_entries.used = m.table_text.used = 0
        m.tick, m.net_tick, m.offset = tick, net_tick, 0
        m.check_lengths = self.wrong_length is None
        self._restart()
        with self._views.unpinned():
            yield
        for name, count in asdict(counts).items():
            setattr(m, name, count)

    def _advance(self, until_tick: int, until_offset: int) -> bool:
        m = self._m
        m.until_tick, m.until_offset = until_tick, until_offset
        self._views.released.clear()
        while self.stop_tick is None:
            if m.next_record >= m.records.used:
                self._refill()
            status = self._run(_RUN)
            if status != _OK or self.replay_reader.source.is_live:
                return status == _PAUSED
        return False

    def _run(self, task: Task) -> int:
        """Run until the kernel is done, pauses or yields, or the replay has stopped."""
        while (status := self._machine.call(task)) not in _NOT_REQUESTS:
            self._handle_request(status)
            if task is _RUN and self.stop_tick is not None:
                break
        return status

    def _refill(self) -> None:
        m = self._m
        if m.table_text.used > _TABLE_LOG_WORDS or m.table_entries.used > _TABLE_LOG_ENTRIES:
            apply_log(self._machine, self._tables)
        m.supplied_baseline = NO_BASELINE
        self._feed.refill()
        self._schedules.queue_records(self._feed)

    def _handle_request(self, status: int) -> None:
        m = self._m
        match status:
            case Status.WAKE:
                self._schedules.answer_wake()
            case Status.NEED_SAMPLE_ROOM:
                self._samplers.make_room(m.subject)
            case Status.FAILED:
                raise Problem(m.problem).error()
            case Status.RECORD:
                self._handle_record()
            case Status.MESSAGE:
                message_id, _, _, start, size = self._machine.queue.array[m.next_message - 1].item()
                if (role := self.game_spec.message_roles.get(message_id)) is None:
                    self._note_unknown_message(message_id)
                else:
                    self._apply_message(role, self._feed.bytes_at(start, size))
            case Status.TABLE:
                self._apply_eager_entries(m.subject)
            case Status.NEED_HEADER:
                self._lower_entity_stream()
            case Status.NEED_CLASS:
                with collector_paused():
                    self._lower_class(m.subject)
            case Status.RELEASE:
                self._views.release(m.subject)
            case Status.NEED_BASELINE:
                self._supply_baseline(m.subject)
            case Status.NEED_WATCH_NODES:
                for watch_node, position in self._machine.missing_children.contents.tolist():
                    self._send_children(watch_node, position)
            case Status.WRONG_LENGTH:
                self._note_wrong_length(self._place(), self._block_names(), m.subject, m.detail)
            case Status.GAP:
                raise LostPackets(
                    Position(m.entities_record_tick, m.entities_tick, m.entities_offset)
                )

    def _note_unknown_message(self, message_id: int) -> None:
        self._note_unknown(self.unknown_messages, message_id)
        if 0 <= message_id < COMMON_IDS:
            _with_entry(self._machine.message_kinds, message_id)["role"][message_id] = Role.SKIP
            queue = self._machine.queue.contents
            queue["role"][queue["id"] == message_id] = Role.SKIP

    def _note_unknown_record(self, kind: int) -> None:
        self._note_unknown(self.unknown_records, kind)
        if 0 <= kind < COMMON_IDS:
            _with_entry(self._machine.record_roles, kind)[kind] = Role.SKIP
            records = self._machine.records.contents
            records["role"][records["kind"] == kind] = Role.SKIP

    def _handle_record(self) -> None:
        number, records = self._m.next_record, self._machine.records.array
        record = self._feed.record(number)
        role, limit = self.game_spec.record_roles.get(record.kind), self._m.record_bytes
        if role in (RecordRole.FULL_PACKET, RecordRole.PACKET, RecordRole.SIGNON_PACKET):
            is_full = role is RecordRole.FULL_PACKET
            start, end = self._feed.append(
                self._open_full_packet(record) if is_full else record.payload(limit)
            )
            kernel_role = Role.PACKET if is_full else records["role"][number]
            records[["role", "compressed", "start", "size"]][number] = (
                kernel_role,
                0,
                start,
                end - start,
            )
        else:
            if role is None:
                self._note_unknown_record(record.kind)
            else:
                self._apply_record(role, record)
            self._m.next_record += 1
        if self.stop_tick is not None and self._schedules.queued_to is not None:
            self._schedules.queue_end(self.stop_tick, record.offset)
            self._m.until_tick = min(self.stop_tick, self._m.until_tick)
            self._run(Task.SAMPLE)

    def _apply_eager_entries(self, first: int) -> None:
        log = self._machine.table_entries.contents[first:]
        table = self._tables[log["table"].item(0)] if len(log) else None
        changed = log["index"].tolist()
        apply_log(self._machine, self._tables, first)
        if table and table.name == self.baselines.table_name:
            self._forget_baselines(table.rows[index].key for index in changed)

    def _lower_class(self, class_id: int) -> None:
        """Lower a class for the kernel. One that is only ever skipped needs just its name."""
        watchlist = self.watchlist
        watch_node = watchlist.root(self.class_struct(class_id, with_fields=False))
        skippable = not watchlist.labels[watch_node].mask & watchlist.needs_blocks
        root = (
            0
            if skippable and self._m.is_skipping
            else self._lowered_schema.root(self.class_struct(class_id), self.schema)
        )
        slot = self._machine.slots.array[self._first_class + class_id]
        slot["root"], slot["watch_node"], slot["skippable"] = root, watch_node, skippable
        self._send_watch_nodes()

    def _send_children(self, watch_node: int, position: int) -> None:
        watch_children, distance = [], 0
        for child in reversed(self.watchlist.children(watch_node, position)):
            distance = 0 if child else distance + 1
            watch_children.append(child or -distance)
        self._send_watch_nodes()
        first = self._machine.watch_children.append(watch_children[::-1])
        node = self._machine.watch_nodes.array[watch_node]
        node["first"], node["count"] = first, len(watch_children)

    def _lower_entity_stream(self) -> None:
        m, program, count = self._m, self._program, self.class_count
        stream = self.grammar.entity_stream(count, False)
        parts = stream_parts(stream)
        with_visibility = stream_parts(self.grammar.entity_stream(count, True))
        m.visibility_header_step = program.structure_step(with_visibility.header, ENTITY_HEADER)
        m.deletion_count_step = program.value_step(parts.deletion_count)
        m.deletion_gap_step = program.value_step(parts.deletion_gap)
        m.least_deletion_bits = least_deletion_bits(stream)
        m.header_step = program.structure_step(parts.header, ENTITY_HEADER)
        m.class_ids = 1 << count.bit_length()
        self._machine.slots.reserve(self._first_class + m.class_ids)

    def _supply_baseline(self, subject: int) -> None:
        if subject < 0:
            data = self.baselines.alternate(~subject)
        else:
            data = self.baselines.of_class(subject, self.class_names[subject])
            self._decoded_baselines.add(baseline_key(subject))
        self._m.baseline_start, self._m.baseline_end = self._feed.append(data)
        self._m.supplied_baseline = subject

    def _send_watch_nodes(self) -> None:
        if not (new := self.watchlist.labels[self._machine.watch_nodes.used :]):
            return
        self._machine.watch_nodes.append([(node.bits, 0, 0) for node in new])
        if self.watchlist.sampled:
            self._machine.watch_columns.append([column for node in new for column in node.columns])

    def _fill_table(self, table_id: int, data: bytes, count: int) -> None:
        m, table = self._m, self._tables[table_id]
        if self._ignores(table.name):
            self._machine.tables.append([(DONE, False, -1)])
            return
        step = self._program.structure_step(self.grammar.table_entry(table.format), TABLE_ENTRY)
        logged = self.watchlist.table_writes
        logged_as = logged.index(table.name) if table.name in logged else -1
        is_eager = table.name in self._eager_tables
        self._machine.tables.append([(step, is_eager, logged_as)])
        m.subject, m.detail = table_id, count
        m.start, m.end = self._feed.append(data)
        self._handle_request(self._machine.call(Task.TABLE))

    def _apply_snapshot(self, snapshot: Any) -> None:
        with log_set_aside(self._machine, self._tables), collector_paused():
            super()._apply_snapshot(snapshot)

    def _tables_changed(self) -> None:
        self._machine.tables.used, self._m.table_budget = len(self._tables), 0
        self._forget_baselines(self._decoded_baselines)

    def _forget_baselines(self, keys: Iterable[bytes]) -> None:
        self._m.supplied_baseline = NO_BASELINE
        for key in self._decoded_baselines.intersection(keys):
            self._machine.slots.array["state"][self._first_class + int(key)] = SlotState.EMPTY
            self._decoded_baselines.remove(key)

    def _schema_changed(self) -> None:
        self._m.header_step, self._m.supplied_baseline = DONE, NO_BASELINE
        self._machine.slots.array[self._first_class :].view(np.int64)[:] = 0
        self._decoded_baselines.clear()

    def _take_batch(self) -> Batch:
        machine = self._machine
        return Batch(
            machine.events.take(self.lends_batches),
            machine.writes.take(),
            WordValues(machine.extra.take()),
            machine.messages.take(self.lends_batches),
            machine.table_writes.take(),
            machine.payloads.take_bytes(),
            machine.packets.take(),
            self._samplers.take(),
            self.watchlist,
        )

    def _last_batch(self) -> Batch:
        """Also give back the batches' memory, since a finished engine is kept for its state."""
        batch = super()._last_batch()
        for name in (
            "events",
            "writes",
            "extra",
            "messages",
            "table_writes",
            "payloads",
            "packets",
        ):
            getattr(self._machine, name).release()
        return batch

    def _place(self) -> Place:
        m = self._m
        if m.index < 0:
            return Place()
        if m.class_id >= 0:
            class_name = self.class_names.get(m.class_id)
        elif m.root and self._machine.slots.array["state"][m.index] != SlotState.EMPTY:
            class_name = self._lowered_schema.structs[m.root].name
        else:
            class_name = None
        return Place(m.index, class_name, self._name(self._path(m.path)) if m.path >= 0 else None)

    def _block_names(self) -> list[str]:
        names, at = [], 0
        while at < self._machine.paths.used:
            names.append(self._name(path := self._path(at)))
            at += 1 + len(path)
        return names

    def _path(self, at: int) -> Path:
        paths = self._machine.paths.array
        return tuple(paths[at + 1 : at + 1 + paths[at]].tolist())

    def _name(self, path: Path) -> str:
        return path_name(
            region_of(self._lowered_schema, self._machine, self._m.slot),
            self._lowered_schema.structs[self._m.root],
            path,
        )
