"""The fast engine: runs the kernel, and gives it what it asks for."""

from collections.abc import Iterable
from dataclasses import fields

import numpy as np

from grammar.field_paths import Path
from runtime._fast import flow
from runtime._fast.feed import Feed
from runtime._fast.setup import new_machine
from runtime._fast.shapes import Shapes
from runtime._fast.table_log import apply_log
from runtime._fast.words import Region, WordValues
from runtime._kernel.layout import DONE, ENTITY_SETS, NO_OFFER, REGISTER, Life, Role, Status, Task
from runtime._messages.recording import Recording
from runtime._spec.sections import RecordRole
from runtime._state.batch import Batch
from runtime._state.engine import Counts, Engine, Place
from runtime._state.entity import Entity, path_name
from runtime._state.problems import Problem
from runtime._state.tables import Table, baseline_key
from runtime._state.watching import Watchlist
from runtime._stream.container import Stream

_TABLE_LOG_WORDS = 1 << 19
_TABLE_LOG_ENTRIES = 1 << 16


class FastEngine(Engine):
    def __init__(self, recording: Recording, watchlist: Watchlist | None = None) -> None:
        super().__init__(recording, watchlist)
        self._machine, self._program = new_machine(self.dialect, self.watchlist)
        self._m = self._machine.m
        self._shapes = Shapes(self._machine, self._program)
        self._feed = Feed(self._machine, Stream(recording.source), self.grammar)
        self._first_class = ENTITY_SETS * self._m.entities
        self._decoded_baselines: set[bytes] = set()
        self._table_steps: dict[object, int] = {}
        self._send_labels()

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

    def entities(self) -> dict[int, Entity]:
        holders = self._machine.holders.array[: self._m.entities]
        alive = np.flatnonzero(holders["life"] != Life.EMPTY)
        return {
            index: Entity(
                index, serial, life == Life.ACTIVE, self._shapes.structs[root], self._region(index)
            )
            for index, (serial, life, root) in zip(
                alive.tolist(), holders[["serial", "life", "root"]][alive].tolist(), strict=True
            )
        }

    def entity(self, index: int) -> Entity | None:
        serial, life, root = self._machine.holders.array[["serial", "life", "root"]][index].item()
        if life == Life.EMPTY:
            return None
        struct = self._shapes.structs[root]
        return Entity(index, serial, life == Life.ACTIVE, struct, self._region(index))

    def _region(self, holder: int) -> Region:
        start, used = self._machine.holders.array[["start", "used"]][holder].item()
        buffers = self._machine.heap, self._machine.marks
        return Region(
            self._shapes, *(buffer.array[start : start + used].copy() for buffer in buffers)
        )

    def _advance(self, until_tick: int, until_offset: int) -> bool:
        m, machine = self._m, self._machine
        m.until_tick, m.until_offset = until_tick, until_offset
        if m.next_record >= m.records.used:
            if m.table_text.used > _TABLE_LOG_WORDS or m.table_entries.used > _TABLE_LOG_ENTRIES:
                apply_log(machine, self._tables)
            m.offered = NO_OFFER
            self._feed.refill()
        while self.stop_tick is None:
            status = machine.call(Task.RUN)
            if status in (Status.OK, Status.PAUSED):
                return status == Status.PAUSED
            self._serve(status)
        return False

    def _serve(self, status: int) -> None:
        m = self._m
        match status:
            case Status.FAILED:
                raise Problem(m.problem).error()
            case Status.RECORD:
                self._serve_record()
            case Status.MESSAGE:
                message_id, _, _, start, size = self._machine.queue.array[m.next_message - 1].item()
                role = self.dialect.message_roles[message_id]
                self._apply_message(role, self._feed.bytes_at(start, size))
            case Status.TABLE:
                changed = self._machine.table_entries.contents["index"][m.subject :].tolist()
                apply_log(self._machine, self._tables, m.subject)
                rows = self._baselines().rows
                self._forget_baselines(rows[index].key for index in changed if index in rows)
            case Status.NEED_HEADER:
                self._lower_entity_header()
            case Status.NEED_CLASS:
                struct = self.class_struct(m.subject)
                ids = self._shapes.root(struct), self.watchlist.root(struct)
                self._machine.holders.array[["root", "label"]][self._first_class + m.subject] = ids
                self._send_labels()
            case Status.NEED_BASELINE:
                self._offer_baseline(m.subject)
            case Status.NEED_LABELS:
                children = self.watchlist.children(m.subject, m.detail)
                self._send_labels()
                links = self._machine.links.append(children), len(children)
                self._machine.labels.array[["first", "count"]][m.subject] = links
            case Status.WRONG_LENGTH:
                self._note_wrong_length(self._place(), self._block_names(), m.subject, m.detail)
            case Status.GAP:
                self._note_gap()

    def _serve_record(self) -> None:
        number, records = self._m.next_record, self._machine.records.array
        record = self._feed.record(number)
        if (role := self.dialect.record_roles[record.kind]) is RecordRole.FULL_PACKET:
            start, end = self._feed.append(self._open_full_packet(record))
            records[["role", "start", "size"]][number] = Role.PACKET, start, end - start
        else:
            self._apply_record(role, record)
            self._m.next_record += 1

    def _lower_entity_header(self) -> None:
        count = self.class_count
        # Room for every id that the header can spell, so that the kernel need not check them.
        self._machine.holders.reserve(self._first_class + (1 << count.bit_length()))
        always_absent = ("no_block", "active")
        plain = {name: number for name, number in REGISTER.items() if name not in always_absent}
        for name, has_visibility in (("header_step", False), ("visibility_header_step", True)):
            layout = self.grammar.entity_header(count, has_visibility)
            lowered = flow.structure(layout, REGISTER if has_visibility else plain)
            setattr(self._m, name, self._program.step(lowered))

    def _offer_baseline(self, subject: int) -> None:
        if subject < 0:
            data = self._alternate_baseline(~subject)
        else:
            data = self._required_baseline(subject)
            self._decoded_baselines.add(baseline_key(subject))
        self._m.offer_start, self._m.offer_end = self._feed.append(data)
        self._m.offered = subject

    def _send_labels(self) -> None:
        new = self.watchlist.labels[self._machine.labels.used :]
        self._machine.labels.append([(label.mask, 0, 0) for label in new])

    def _fill_table(self, table_id: int, data: bytes, count: int) -> None:
        m, table = self._m, self._tables[table_id]
        if table.format not in self._table_steps:
            lowered = flow.structure(self.grammar.table_entry(table.format), REGISTER)
            self._table_steps[table.format] = self._program.step(lowered)
        is_eager = table.name == self._baseline_table
        self._machine.tables.append([(self._table_steps[table.format], is_eager)])
        m.subject, m.detail = table_id, count
        m.start, m.end = self._feed.append(data)
        self._serve(self._machine.call(Task.TABLE))

    def _tables_changed(self) -> None:
        self._machine.tables.used = len(self._tables)
        self._forget_baselines(self._decoded_baselines)

    def _forget_baselines(self, keys: Iterable[bytes]) -> None:
        self._m.offered = NO_OFFER
        for key in self._decoded_baselines.intersection(keys):
            self._machine.holders.array["life"][self._first_class + int(key)] = Life.EMPTY
            self._decoded_baselines.remove(key)

    def _schema_changed(self) -> None:
        self._m.header_step, self._m.offered = DONE, NO_OFFER
        self._machine.holders.array[["root", "life"]][self._first_class :] = 0, Life.EMPTY
        self._decoded_baselines.clear()

    def _take_batch(self) -> Batch:
        machine = self._machine
        return Batch(
            machine.events.take(),
            machine.writes.take(),
            WordValues(machine.extra.take()),
            machine.messages.take(),
            machine.payloads.take().tobytes(),
        )

    def _place(self) -> Place:
        m = self._m
        if m.index < 0:
            return Place()
        if m.class_id >= 0:
            class_name = self.class_names.get(m.class_id)
        elif self._machine.holders.array["life"][m.index] != Life.EMPTY:
            class_name = self._shapes.structs[m.root].name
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
        return path_name(self._region(self._m.holder), self._shapes.structs[self._m.root], path)
