"""What the two engines share: the rules for all that is rare, and how a pass starts and ends."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from grammar.errors import BadLayout, GrammarError, Malformed, OutOfBits
from grammar.records import SendTablesData
from grammar.stream import parse
from grammar.string_tables import TableFormat
from grammar.text import to_text
from runtime._errors import ReplayDataError, ReplayError, SpecError, TruncatedReplayError
from runtime._messages.recording import Recording
from runtime._schema.naming import naming_for
from runtime._schema.nodes import Struct
from runtime._schema.send_tables import Schema
from runtime._spec.sections import MessageRole, RecordRole
from runtime._state.batch import Batch
from runtime._state.entity import Entity
from runtime._state.gaps import Gap
from runtime._state.problems import Problem
from runtime._state.snapshot import Snapshot, Stored
from runtime._state.tables import Table, baseline_key, created_table, key_in
from runtime._state.watching import Watchlist
from runtime._stream.container import Stream
from runtime._stream.records import Record

NEVER = 2**62
_FIELDS_SHOWN = 8


@dataclass
class Counts:
    created: int = 0
    recreated: int = 0
    updated: int = 0
    left: int = 0
    deleted: int = 0
    fields_written: int = 0


class Place(NamedTuple):
    """Where in a message an engine is."""

    entity: int | None = None
    class_name: str | None = None
    field: str | None = None


class Engine(ABC):
    """One pass over a replay. `run` can be called again, to go further."""

    def __init__(self, recording: Recording, watchlist: Watchlist | None = None) -> None:
        self.recording, self.dialect = recording, recording.dialect
        self.grammar = self.dialect.grammar
        self.watchlist = watchlist or Watchlist()
        self.stop_tick: int | None = None
        """Set when the replay has turned out to be complete."""
        self.error: ReplayError | None = None
        self.warnings: list[str] = []
        self.resumes = False
        """Whether to go on at the next full packet after damage."""
        self.gaps: list[Gap] = []
        self.unknown_records: set[int] = set()
        self.unknown_messages: set[int] = set()
        """The kinds and ids met so far that no spec knows."""
        self.server_info: Any = None
        self.class_names: dict[int, str] = {}
        self._schema: Schema | None = None
        self._serializers: Any = None
        self._tables: list[Table] = []
        self._baseline_table: str = self.dialect.setting("tables", "baselines")
        self.naming = self.watchlist.naming = naming_for(self.dialect)
        # With a batch for each packet, applying these at once beats looking for what is pending.
        self._eager_tables = {
            self._baseline_table,
            *(self.watchlist.tables if self.watchlist.pausing else ()),
        }
        self._sampled_to: int | None = None
        self._stream = Stream(recording.source)
        self._summaries: list[Any] = []
        self._synced = False
        self._wrong_length: ReplayDataError | None = None
        if not self.dialect.setting("about", "title"):
            self.warn(f"no spec describes the game {recording.game!r}: using the engine's alone")

    def run(self, until_tick: int = NEVER, until_offset: int = NEVER) -> Iterator[Batch]:
        """Apply records up to and including a tick, or up to an offset, or to the end.

        On an error, all that came before its record is yielded first. The entities may then hold
        part of that record.
        """
        try:
            while self.stop_tick is None:
                self.recording.source.deadline.check()
                paused = self._advance(until_tick, until_offset)
                yield self._take_batch()
                if paused:
                    break
            if self.stop_tick is not None and self._stream.has_checksum:
                self._check_archive()
        except BadLayout as error:
            raise SpecError(str(error)) from None
        except (GrammarError, ReplayError) as error:
            self.error = self._located(error)
            if isinstance(self.error, TruncatedReplayError):
                self._warn_of_lengths()
            yield self._take_batch().before(self.error.offset or 0)
            raise self.error from None
        self._warn_of_lengths()

    @property
    def tables(self) -> list[Table]:
        """By id."""
        return self._tables

    def table(self, name: str) -> Table | None:
        tables = self._tables if name in self._eager_tables else self.tables
        return next((table for table in tables if table.name == name), None)

    def key_at(self, table: str, index: int) -> str | None:
        return key_in(self.table(table), index)

    def snapshot(self) -> Snapshot:
        """A copy, which further decoding does not change."""
        return Snapshot(self.naming, self._stored(), [table.copy() for table in self.tables])

    def entities(self) -> dict[int, Entity]:
        return self.snapshot().entities

    def summary(self) -> Any:
        """Once the replay is complete: the CDemoFileInfo after its stop record, or None."""
        if not self._summaries:
            self._summaries.append(self._read_summary())
        return self._summaries[0]

    def _read_summary(self) -> Any:
        with suppress(ReplayError, GrammarError):
            for record in self._remaining_records():
                role = self.dialect.record_roles.get(record.kind)
                if role in (RecordRole.SUMMARY, RecordRole.STOP):  # padding reads as stops
                    return self._parsed(role, record) if role is RecordRole.SUMMARY else None
        return None

    def jump(self, offset: int, tables: Sequence[Table]) -> None:
        """Forget all entities, and go on from the full packet at `offset` with these tables."""
        self.tables[:] = tables
        self._tables_changed()
        self.stop_tick = None
        self._stream = Stream(self.recording.source)
        self._stream.skip_to(offset)
        self._restart()

    @property
    def has_schema(self) -> bool:
        return self._serializers is not None and bool(self.class_names)

    @property
    def schema(self) -> Schema:
        if self._schema is None:
            if self._serializers is None:
                raise Malformed("there are entities, and no send tables before them")
            config = self.server_info and self.server_info.game_session_config
            aliases = config.quantized_float_encoder_aliases if config else ()
            self._schema = Schema(self.dialect.spec, self._serializers, aliases)
        return self._schema

    @property
    def guesses(self) -> dict[str, list[str]]:
        """For each type that no spec knows, the fields that were decoded by a default so far."""
        guessed = getattr(self._schema, "guesses", {})
        return {name: sorted(fields) for name, fields in sorted(guessed.items())}

    @property
    def class_count(self) -> int:
        count = (self.server_info and self.server_info.max_classes) or len(self.class_names)
        if not 0 <= count <= self.dialect.limits["classes"]:
            raise Malformed(f"the replay claims {count} classes, which is over limits.classes")
        return int(count)

    def class_struct(self, class_id: int, *, with_fields: bool = True) -> Struct:
        if class_id not in self.class_names:
            raise Problem.NO_SUCH_CLASS.error()
        return (self.schema.struct if with_fields else self.schema.named)(
            self.class_names[class_id]
        )

    def warn(self, text: str) -> None:
        if text not in self.warnings:
            self.warnings.append(text)

    @property
    @abstractmethod
    def tick(self) -> int:
        """Of the latest packet, or -1 during sign-on, whose records' ticks mean nothing."""

    @property
    @abstractmethod
    def offset(self) -> int:
        """Of the latest record."""

    @property
    @abstractmethod
    def counts(self) -> Counts: ...

    @property
    @abstractmethod
    def tick_before(self) -> int:
        """Of the packet before the latest."""

    @property
    @abstractmethod
    def net_tick(self) -> int:
        """The server's own."""

    @property
    @abstractmethod
    def next_tick(self) -> int:
        """After a run that stopped at its `until_tick`: that of the packet which it left."""

    @property
    def has_skipped(self) -> bool:
        """Whether it has passed over any entity by its stated length."""
        return False

    @abstractmethod
    def entity(self, index: int) -> Entity | None:
        """A live view, the same object for as long as the entity exists."""

    @abstractmethod
    def deleted_entity(self, index: int) -> Entity:
        """The one whose deletion the latest batch reports, if it was ever viewed."""

    @abstractmethod
    def indices(self) -> list[int]:
        """Of the entities that exist, rising."""

    @abstractmethod
    def full_packets(self) -> Iterator[tuple[int, int | None]]:
        """From a pass of its own, which decodes nothing: each full packet's (tick, offset), and
        now and then a (tick, None) to show how far it has come."""

    @abstractmethod
    def _stored(self) -> Iterable[Stored]: ...

    @abstractmethod
    def _remaining_records(self) -> Iterator[Record]: ...

    @abstractmethod
    def _restart(self) -> None: ...

    @abstractmethod
    def _advance(self, until_tick: int, until_offset: int) -> bool:
        """Apply some records. True if the next is past a bound."""

    @abstractmethod
    def _take_batch(self) -> Batch: ...

    @abstractmethod
    def _place(self) -> Place: ...

    @abstractmethod
    def _fill_table(self, table_id: int, data: bytes, count: int) -> None: ...

    @abstractmethod
    def _schema_changed(self) -> None: ...

    @abstractmethod
    def _tables_changed(self) -> None: ...

    def _apply_record(self, role: RecordRole, record: Record) -> None:
        """Any record but a packet."""
        match role:
            case RecordRole.SYNC:
                self._synced = True
            case RecordRole.STOP:
                # Zeros read as a stop at tick 0, and an unfinished download can end in zeros.
                if record.tick < self.tick or not (self._synced or self.tick >= 0):
                    raise TruncatedReplayError("the replay is cut short", offset=record.offset)
                self.stop_tick = record.tick
            case RecordRole.SEND_TABLES:
                data = parse(SendTablesData, self._parsed(role, record).data)
                self._apply_message(MessageRole.SERIALIZERS, data)
            case RecordRole.CLASS_INFO:
                classes = self._parsed(role, record).classes
                self.class_names = {item.class_id: to_text(item.network_name) for item in classes}
                self._schema_changed()
            case RecordRole.STRING_TABLES:
                self._apply_snapshot(self._parsed(role, record))

    def _samples_through(self, first_tick: int, last_tick: int) -> list[tuple[int, int]]:
        """(tick, mask) of those not yet asked for. They start at the first packet's tick."""
        after = first_tick - 1 if self._sampled_to is None else self._sampled_to
        if last_tick - after > self.dialect.limits["tick_jump"] and self.watchlist.on_sample:
            raise Malformed("the ticks jump by more than limits.tick_jump")
        self._sampled_to = max(after, last_tick)
        return self.watchlist.samples(after, last_tick)

    def _open_full_packet(self, record: Record) -> bytes:
        """Apply its tables and return its CDemoPacket. It repeats what the packets before it have
        built, so an engine only wants one while it has had no entities."""
        message = self._parsed(RecordRole.FULL_PACKET, record)
        self._apply_snapshot(message.string_table)
        return bytes(message.packet.SerializeToString())

    def _apply_message(self, role: MessageRole, payload: bytes) -> None:
        """The messages of sign-on."""
        message = self.dialect.parse(role, payload)
        match role:
            case MessageRole.SERVER_INFO | MessageRole.SERIALIZERS:
                if role is MessageRole.SERVER_INFO:
                    self.server_info = message
                else:
                    self._serializers = message
                self._schema = None
                self._schema_changed()
            case MessageRole.CLEAR_TABLES:
                self.tables.clear()
                self._tables_changed()
            case MessageRole.CREATE_TABLE:
                table, data = created_table(self.grammar, message)
                self._tables.append(table)
                self._fill_table(len(self._tables) - 1, data, message.num_entries)

    def _apply_snapshot(self, snapshot: Any) -> None:
        for sent in snapshot.tables:
            name = to_text(sent.table_name)
            if not self._ignores(name) and (table := self.table(name)) is not None:
                table.replace_all(sent.items)
        self._tables_changed()

    def _ignores(self, table: str) -> bool:
        wanted = (self._baseline_table, *self.watchlist.tables, *self.watchlist.table_writes)
        return self.watchlist.may_skip and table not in wanted

    def _parsed(self, role: RecordRole, record: Record) -> Any:
        return self.dialect.parse(role, record.payload(self.dialect.limits["record_bytes"]))

    def _baselines(self) -> Table:
        """An empty table while the replay has none."""
        named = (table for table in self._tables if table.name == self._baseline_table)
        return next(named, None) or Table(self.grammar, self._baseline_table, TableFormat())

    def _required_baseline(self, class_id: int) -> bytes:
        table = self._baselines()
        if (data := table.value(table.index_of_key.get(baseline_key(class_id), -1))) is None:
            self.warn(f"{self.class_names[class_id]} has no baseline: its entities start empty")
        return data or b""

    def _alternate_baseline(self, position: int) -> bytes:
        if (data := self._baselines().value(position)) is None:
            self.warn(f"the alternate baseline {position} is missing: taking it as empty")
        return data or b""

    def _note_wrong_length(self, place: Place, fields: list[str], took: int, stated: int) -> None:
        """The first block that is not as long as `serialized_entities` says. That alone refuses
        no file, but it is where to look if the packet then fails."""
        shown = ", ".join(fields[:_FIELDS_SHOWN]) + ", ..." * (len(fields) > _FIELDS_SHOWN)
        said = "no length" if stated < 0 else str(stated)
        self._wrong_length = ReplayDataError(
            f"an entity's fields [{shown}] take {took} bits, and the replay states {said}",
            offset=self.offset,
            tick=self.tick,
            entity=place.entity,
            class_name=place.class_name,
            field=fields[0] if len(fields) == 1 else None,
        )

    def _warn_of_lengths(self) -> None:
        if self._wrong_length is not None:
            self.warn(f"going on without the entity lengths: {self._wrong_length}")

    def _check_archive(self) -> None:
        """Its checksum is at its very end, and damage can unpack to bits that still decode."""
        self.summary()
        try:
            self._stream.read_to_the_end()
        except Malformed as error:
            self.stop_tick = None
            raise Malformed(f"{error}. Any part of the replay may be wrong") from None

    def _note_gap(self) -> None:
        self.warn(f"packets are missing before tick {self.tick}: entities may be wrong from there")

    def _located(self, error: GrammarError | ReplayError) -> ReplayError:
        if isinstance(error, GrammarError):
            cause = Problem.UNREADABLE.error() if isinstance(error, OutOfBits) else error
            error = ReplayDataError(str(cause))
        error.tick = self.tick if error.tick is None else error.tick
        if error.offset is None:
            error.offset = self.offset
            error.entity, error.class_name, field = self._place()
            error.field = error.field or field
        if (first := self._wrong_length) is None or isinstance(error, TruncatedReplayError):
            return error
        if first.offset == error.offset:
            first.cause = f"{first.cause}; after that, {error.cause}"
            return first
        error.cause = f"{error.cause}; before that, {first}"
        return error
