"""What the two engines share: their interface, and the rules for all that is rare."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from grammar.errors import Malformed, OverLimit
from grammar.records import SendTablesData
from grammar.string_tables import TableFormat
from grammar.text import to_text
from grammar.vocabulary.stream import parse
from runtime._core.engine.batch import Batch
from runtime._core.engine.gaps import Checkpoint, Gap
from runtime._core.engine.unknown_ids import COMMON_IDS, UnknownIds
from runtime._core.engine.watchlist import Watchlist
from runtime._core.records.framing import Record
from runtime._core.records.reader import FAULTS, NEAR_AN_END, ReplayReader
from runtime._core.schema.naming import naming_for
from runtime._core.schema.nodes import Struct
from runtime._core.schema.send_tables import Schema
from runtime._core.spec.sections import MessageRole, RecordRole
from runtime._core.state.entity import Entity
from runtime._core.state.problems import Problem
from runtime._core.state.snapshot import Snapshot, Stored
from runtime._core.state.tables import (
    Table,
    baseline_key,
    check_snapshot,
    created_table,
    key_in,
    room_left,
)
from runtime._errors import (
    LimitError,
    ReplayDataError,
    ReplayError,
)

_FIELDS_SHOWN = 8


@dataclass
class Counts:
    """They mean nothing in a pass that skips."""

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


class Core(ABC):
    """The state of one pass over a replay."""

    def __init__(self, replay_reader: ReplayReader, watchlist: Watchlist | None = None) -> None:
        self.replay_reader, self.game_spec = replay_reader, replay_reader.game_spec
        self.grammar = self.game_spec.grammar
        self._check_deadline = replay_reader.source.deadline.check
        self.watchlist = watchlist or Watchlist()
        self.stop_tick: int | None = None
        """Set when the replay has turned out to be complete."""
        self.error: ReplayError | None = None
        self.warnings: list[str] = []
        self.resumes = False
        """Whether to go on at the next full packet after damage."""
        self.gaps: list[Gap] = []
        self._unknown = UnknownIds()
        self.unknown_records, self.unknown_messages = self._unknown.records, self._unknown.messages
        """The kinds and ids met so far that no spec knows."""
        self.server_info: Any = None
        self.class_names: dict[int, str] = {}
        self._schema: Schema | None = None
        self._serializers: Any = None
        self._tables: list[Table] = []
        self._baseline_table: str = self.game_spec.setting("tables", "baselines")
        self.naming = self.watchlist.naming = naming_for(self.game_spec)
        self.watchlist.most_labels = self.game_spec.limits["query_fields"]
        # With a batch for each packet, applying these at once beats looking for what is pending.
        self._eager_tables = {
            self._baseline_table,
            *(self.watchlist.tables if self.watchlist.pausing else ()),
        }
        self._sampled_to: int | None = None
        self._stream = replay_reader.stream()
        self._untimed_offset = -1
        """Of the latest record that is no packet."""
        self._stop_has_data = False
        self._checkpoints: list[Checkpoint] = []
        self._resumptions = self._steps = 0
        self._summaries: list[Any] = []
        self._synced = False
        self._wrong_length: ReplayDataError | None = None
        if not self.game_spec.setting("about", "title"):
            self.warn(
                f"no spec describes the game {replay_reader.game!r}: using the engine's alone"
            )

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
        with suppress(*FAULTS):
            for record in islice(self._remaining_records(), NEAR_AN_END):
                role = self.game_spec.record_roles.get(record.kind)
                if role in (RecordRole.SUMMARY, RecordRole.STOP):  # padding reads as stops
                    return self._parsed(role, record) if role is RecordRole.SUMMARY else None
        return None

    def jump(self, offset: int, tables: Sequence[Table]) -> None:
        """Forget all entities, and go on from the full packet at `offset` with these tables."""
        self.tables[:] = tables
        self._tables_changed()
        self.stop_tick, self._steps = None, 0
        self._stream = self.replay_reader.stream(offset)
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
            self._schema = Schema(self.game_spec.spec, self._serializers, aliases)
        return self._schema

    @property
    def guesses(self) -> dict[str, list[str]]:
        """For each type that no spec knows, the fields that were decoded by a default so far."""
        guessed = getattr(self._schema, "guesses", {})
        return {name: sorted(fields) for name, fields in sorted(guessed.items())}

    @property
    def class_count(self) -> int:
        count = (self.server_info and self.server_info.max_classes) or len(self.class_names)
        if count < 0:
            raise Malformed(f"the replay claims {count} classes")
        OverLimit.check(count, self.game_spec.limits["classes"], "classes", "there are {} classes")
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
        now and then a (tick, None) to show how far it has come. A tick is the highest so far, since
        a pass to any lower one stops before that point.
        """

    @abstractmethod
    def _stored(self) -> Iterable[Stored]: ...

    @abstractmethod
    def _remaining_records(self) -> Iterator[Record]: ...

    @abstractmethod
    def _move(self) -> None:
        """Go on from the new `_stream`, and apply the next full packet to the entities."""

    @abstractmethod
    def _restart(self) -> None:
        """The same, with no entities."""

    @abstractmethod
    def _going_back(self, tick: int, net_tick: int) -> AbstractContextManager[None]:
        """Drop what is half done, and restart. Views and counts come through unchanged."""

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
        self._untimed_offset = record.offset
        self._count_step()
        match role:
            case RecordRole.SYNC:
                self._synced = True
                if self.resumes and not (self._checkpoints or self.indices()):
                    self._checkpoints.append(self._checkpoint(record.offset))
            case RecordRole.STOP:
                self._stop_has_data = bool(record.payload(self.game_spec.limits["record_bytes"]))
                self.stop_tick = record.tick
            case RecordRole.SEND_TABLES:
                data = parse(SendTablesData, self._parsed(role, record).data)
                self._apply_message(MessageRole.SERIALIZERS, data)
            case RecordRole.CLASS_INFO:
                limits = self.game_spec.limits
                self._check_schema_size(payload := record.payload(limits["record_bytes"]))
                classes = self.game_spec.parse(role, payload).classes
                OverLimit.check(len(classes), limits["classes"], "classes", "there are {} classes")
                self.class_names = {item.class_id: to_text(item.network_name) for item in classes}
                self._schema_changed()
            case RecordRole.STRING_TABLES:
                self._apply_snapshot(self._parsed(role, record))

    def _samples_through(self, first_tick: int, last_tick: int, at: int) -> list[tuple[int, int]]:
        """(tick, mask) of those not yet asked for. They start at the first packet's tick. `at` is
        the offset of the record to blame if they are too many."""
        after = first_tick - 1 if self._sampled_to is None else self._sampled_to
        if last_tick - after > self.game_spec.limits["tick_jump"] and self.watchlist.on_sample:
            raise LimitError("the ticks jump by more than limits.tick_jump", offset=at)
        self._sampled_to = max(after, last_tick)
        return self.watchlist.samples(after, last_tick)

    def _open_full_packet(self, record: Record) -> bytes:
        """Apply its tables and return its CDemoPacket. It repeats what the packets before it have
        built, so an engine only wants one while it has had no entities."""
        self._count_step()
        message = self._parsed(RecordRole.FULL_PACKET, record)
        self._apply_snapshot(message.string_table)
        return bytes(message.packet.SerializeToString())

    def _apply_message(self, role: MessageRole, payload: bytes) -> None:
        """The messages of sign-on."""
        self._count_step()
        if role is MessageRole.SERIALIZERS:
            self._check_schema_size(payload)
        message = self.game_spec.parse(role, payload)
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
                table, data = created_table(self.grammar, message, self._check_deadline)
                self._tables.append(table)
                room_left(self._tables)
                self._fill_table(len(self._tables) - 1, data, message.num_entries)

    def _check_schema_size(self, payload: bytes) -> None:
        """Parsed, it can take fifty times as much."""
        most = self.game_spec.limits["schema_bytes"]
        OverLimit.check(len(payload), most, "schema_bytes", "the schema takes {} bytes")

    def _apply_snapshot(self, snapshot: Any) -> None:
        check_snapshot(self.grammar, snapshot)
        for sent in snapshot.tables:
            name = to_text(sent.table_name)
            if not self._ignores(name) and (table := self.table(name)) is not None:
                table.replace_all(sent.items)
                room_left(self.tables)
        self._tables_changed()

    def _ignores(self, table: str) -> bool:
        wanted = (self._baseline_table, *self.watchlist.tables, *self.watchlist.table_writes)
        return self.watchlist.may_skip and table not in wanted

    def _parsed(self, role: RecordRole, record: Record) -> Any:
        return self.game_spec.parse(role, record.payload(self.game_spec.limits["record_bytes"]))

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

    def _count_step(self) -> None:
        """Each takes Python's time, and an archive of a few bytes can hold millions."""
        self._steps += 1
        claim = "there are {} records and messages of sign-on"
        OverLimit.check(self._steps, self.game_spec.limits["sign_on_steps"], "sign_on_steps", claim)

    def _note_unknown(self, among: set[int], number: int) -> None:
        if not 0 <= number < COMMON_IDS:
            self._count_step()
        self._unknown.note(among, number, self.offset)

    def all_warnings(self) -> list[str]:
        """With those of gaps and of unknown ids.

        Not of messages that were asked for, nor where only the engine's spec lists messages:
        all of the game's own would be named.
        """
        lists_messages = len({row.origin for row in self.game_spec.spec["messages"].values()}) > 1
        expected = self.watchlist.message_ids if lists_messages else self.unknown_messages
        return [*self.warnings, *self._unknown.warnings(expected), *map(str, self.gaps)]

    def _note_gap(self) -> None:
        self.warn(f"packets are missing before tick {self.tick}: entities may be wrong from there")

    def _checkpoint(self, offset: int, after: ReplayError | None = None) -> Checkpoint:
        sign_on = self.server_info, self._serializers, self.class_names
        tables, ticks = [table.copy() for table in self.tables], (self.tick, self.net_tick)
        return Checkpoint(offset, tables, sign_on, ticks, self._sampled_to, after)
