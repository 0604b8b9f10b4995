"""The bits of a record, each span with the rule that reads it and its value."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

from construct import Construct
from google.protobuf.message import Message

from grammar.errors import GrammarError
from grammar.text import to_text
from grammar.vocabulary.codec import Tracer
from runtime._core.records.framing import Record
from runtime._core.records.reader import ReplayReader
from runtime._core.spec.game_spec import PAYLOADS
from runtime._core.spec.sections import MessageRole, RecordRole
from runtime._core.state.tables import created_table
from runtime._errors import ReplayError, TruncatedReplayError, UnknownNameError
from runtime._tools.doctor.blocks import BlockReader, wording
from runtime._tools.doctor.entity_lines import EntityLines, SpanFilter
from runtime._tools.doctor.layouts import Layouts
from runtime._tools.doctor.lines import Line, heading, problem_line, traced
from runtime._tools.doctor.packets import (
    Baselines,
    EntityData,
    PacketContext,
    live_entities,
    packet_data,
)
from runtime._tools.doctor.trials import engine_for, has_sound_schema, run

_TIMED = (RecordRole.PACKET, RecordRole.FULL_PACKET)
_LONGEST_FRAME = 32  # bytes before a record's payload


@dataclass
class Explanation:
    """The lines that explain some records. Afterwards, `error` is the engine's error in them."""

    replay_reader: ReplayReader
    span_filter: SpanFilter
    error: ReplayError | None = None

    def __post_init__(self) -> None:
        self.replay_reader.keep_unpacked()
        self._game_spec, self._engine = (
            self.replay_reader.game_spec,
            engine_for(self.replay_reader, {}),
        )
        self._grammar = self._game_spec.grammar

    def at_tick(self, tick: int) -> Iterator[Line]:
        """Explain the records of a tick. Sign-on is tick -1, whatever its records say."""
        if tick >= 0:
            self._reach(until_tick=tick - 1)
        start, found, later = self._engine.offset or None, False, None
        try:
            for record in self.replay_reader.records(start):
                is_timed = self._game_spec.record_roles.get(record.kind) in _TIMED
                if is_timed and record.tick > tick:
                    later = record.tick
                    break
                if tick in (record.tick, -1) and (record.offset != start or not is_timed):
                    found = True
                    yield from self._record(record)
                    if self.error is not None:
                        return
        except TruncatedReplayError:
            pass
        except ReplayError as error:
            yield from self.at_offset(error.offset or 0)
            return
        if not found:
            near = f"the next is at {later}" if later else f"the last is at {self._engine.tick}"
            raise UnknownNameError(f"no record has tick {tick}: {near}")

    def at_offset(self, offset: int) -> Iterator[Line]:
        try:
            self._reach(until_offset=offset)
        except ReplayError as error:
            if error.offset != offset:
                raise
        try:
            records = self.replay_reader.records(self._engine.offset or None)
            record = next(record for record in records if record.offset >= offset)
        except ReplayError as error:
            if error.offset != offset:
                raise UnknownNameError(f"no record starts at byte {offset}") from None
            self.error = error
            yield heading(0, f"record at byte {offset}")
            yield from self._frame(offset, 0)
            return
        if record.offset != offset:
            raise UnknownNameError(
                f"no record starts at byte {offset}: one does at {record.offset}"
            )
        yield from self._record(record)

    def _reach(self, **bounds: int) -> None:
        """Decode up to a bound. An update can only be read once its entity is known."""
        error = run(self._engine, **bounds)
        if error is not None and not isinstance(error, TruncatedReplayError):
            error.cause = f"decoding fails before it gets there: {error.cause}"
            raise error

    def _frame(self, offset: int, size: int) -> Iterator[Line]:
        data = self.replay_reader.stream(offset).read(size + _LONGEST_FRAME, 0)
        yield from self._parsed(1, self._grammar.record, Tracer(data), "record")

    def _record(self, record: Record) -> Iterator[Line]:
        engine = self._engine
        self._reach(until_offset=record.offset)
        layouts = Layouts(engine) if has_sound_schema(engine) else None
        entities = live_entities(engine, layouts) if layouts else {}
        # A packet's own table updates come before its entities.
        self.error = run(engine, until_offset=record.offset + 1)
        if isinstance(self.error, TruncatedReplayError) or (
            self.error and self.error.offset != record.offset
        ):
            self.error = None
        (baselines := Baselines()).take(engine)
        self._context, self._layouts = PacketContext(engine, entities, baselines), layouts

        name, payload = self._named("records", record.kind)
        frame = () if self.span_filter.is_set else self._frame(record.offset, len(record.stored))
        title = heading(0, f"record at byte {record.offset}: {name}, tick {record.tick}")
        yield from _under(title, chain(frame, self._contents(record, payload)))

    def _named(self, section: str, number: int) -> tuple[str, str | None]:
        """Return an id's name in the specs, and that of its protobuf message."""
        for name, row in reversed(list(self._game_spec.spec[section].items())):
            if row["id"] == number:
                return name, PAYLOADS.get(row.get("role", "")) or row.get("message")
        return f"{number}, which no spec knows", None

    def _contents(self, record: Record, payload: str | None) -> Iterator[Line]:
        try:
            if (data := packet_data(self._game_spec, record)) is not None:
                yield from self._messages(data, record.offset)
            elif payload and not self.span_filter.is_set:
                unpacked = record.payload(self._game_spec.limits["record_bytes"])
                yield from _protobuf(1, self._game_spec.protos.parse(payload, unpacked))
        except GrammarError as error:
            yield problem_line(1, wording(error))

    def _messages(self, data: bytes, offset: int) -> Iterator[Line]:
        tracer = Tracer(data)
        while tracer.remaining >= 8:
            tracer.spans.clear()
            try:
                framed = self._grammar.message.parse_stream(tracer)
            except GrammarError:
                yield heading(1, "message")
                yield from traced(2, tracer, self._game_spec.spec, "message")
                raise
            name, payload = self._named("messages", framed.id)
            role = self._game_spec.message_roles.get(framed.id)
            if not self.span_filter.shows_message(name, role is MessageRole.ENTITIES):
                continue
            lines = self._message(tracer, role, payload, framed.payload, offset)
            yield from _under(heading(1, f"message {name}"), lines)

    def _message(
        self, frame: Tracer, role: MessageRole | None, name: str | None, data: bytes, offset: int
    ) -> Iterator[Line]:
        is_whole = not (self.span_filter.picks_entities and role is MessageRole.ENTITIES)
        yield from traced(2, frame, self._game_spec.spec, "message") if is_whole else ()
        try:
            if name:
                message = self._game_spec.protos.parse(name, data)
                yield from _protobuf(2, message) if is_whole else ()
                yield from self._inside(role, message, offset)
        except GrammarError as error:
            yield problem_line(2, wording(error))

    def _inside(self, role: MessageRole | None, message: Any, offset: int) -> Iterator[Line]:
        if role is MessageRole.ENTITIES:
            if self._layouts is None:
                raise GrammarError("there are entities, and no sound send tables before them")
            data = EntityData(message, self._context, offset)
            yield from EntityLines(data, BlockReader(self._layouts), self.span_filter).lines()
        elif role is MessageRole.CREATE_TABLE:
            table, entries = created_table(self._grammar, message)
            yield from self._entries(table, entries, message.num_entries)
        elif role is MessageRole.UPDATE_TABLE and 0 <= message.table_id < len(self._engine.tables):
            table = self._engine.tables[message.table_id]
            yield from self._entries(table, message.string_data, message.num_changed_entries)

    def _entries(self, table: Any, data: bytes, count: int) -> Iterator[Line]:
        layout, tracer = self._grammar.table_entry(table.format), Tracer(data)
        for number in range(count):
            yield heading(2, f"entry {number} for {table.name} (bits of string_data, unpacked)")
            lines = self._parsed(3, layout, tracer, "table_entry")
            yield from lines
            if lines and lines[-1].is_trouble:
                return

    def _parsed(self, depth: int, layout: Construct, tracer: Tracer, section: str) -> list[Line]:
        tracer.spans.clear()
        try:
            layout.parse_stream(tracer)
            failure = []
        except GrammarError as error:
            failure = [problem_line(depth, wording(error))]
        return [*traced(depth, tracer, self._game_spec.spec, section), *failure]


def _under(title: Line, lines: Iterator[Line]) -> Iterator[Line]:
    """Yield a title and its lines, or nothing if there are no lines."""
    if (first := next(lines, None)) is not None:
        yield from chain([title, first], lines)


def _protobuf(depth: int, message: Any) -> Iterator[Line]:
    """Yield a message's fields. They have no spans, since the protobuf library reads them."""
    for field, value in message.ListFields():
        rule = f"{message.DESCRIPTOR.name} field {field.number}"
        if isinstance(value, Message):
            yield heading(depth, field.name)
            yield from _protobuf(depth + 1, value)
        elif isinstance(value, bytes):
            is_text = type(text := to_text(value)) is str and text.isprintable()
            yield Line(depth, field.name, rule=rule, value=text if is_text else value)
        elif isinstance(value, int | float | str):
            yield Line(depth, field.name, rule=rule, value=value)
        else:
            yield Line(depth, f"{field.name} (count)", rule=rule, value=len(value))
