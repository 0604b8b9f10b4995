"""The engine: one pass over a replay, from its records to entities, string tables and batches.

This class holds all that the reference engine and the fast engine share, which is everything that
is rare. Each of them adds the loop over packets, entities and table entries.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from typing import Any

from grammar.errors import BadLayout, GrammarError, OverLimit
from grammar.records import SendTablesData
from grammar.text import to_text
from grammar.vocabulary.stream import parse
from runtime._core.engine.baselines import Baselines
from runtime._core.engine.batch import Batch
from runtime._core.engine.faults import LostPackets, Place, Position, locate, wrong_length
from runtime._core.engine.gaps import Gap
from runtime._core.engine.recovery import Checkpoint, Recovery
from runtime._core.engine.schedules import NEVER as NEVER
from runtime._core.engine.schedules import Schedules
from runtime._core.engine.sign_on import SignOn
from runtime._core.engine.unknown_ids import COMMON_IDS, UnknownIds
from runtime._core.engine.watchlist import Watchlist
from runtime._core.records.ending import Ending
from runtime._core.records.framing import Record
from runtime._core.records.reader import FAULTS, ReplayReader
from runtime._core.schema.naming import naming_for
from runtime._core.schema.nodes import Struct
from runtime._core.schema.send_tables import Schema
from runtime._core.spec.sections import MessageRole, RecordRole
from runtime._core.state.entity import Entity
from runtime._core.state.snapshot import Snapshot, Stored
from runtime._core.state.tables import Table, check_snapshot, created_table, key_in, room_left
from runtime._errors import (
    LimitError,
    ReplayDataError,
    ReplayError,
    SpecError,
    TruncatedReplayError,
)


@dataclass
class Counts:
    """Counts of entity operations. They are incomplete when unwatched entities are skipped."""

    created: int = 0
    recreated: int = 0
    updated: int = 0
    left: int = 0
    deleted: int = 0
    fields_written: int = 0


class Engine(ABC):
    """One pass over a replay. `run` can be called again, to go further."""

    _schedules: Schedules

    def __init__(self, replay_reader: ReplayReader, watchlist: Watchlist | None = None) -> None:
        self.replay_reader, self.game_spec = replay_reader, replay_reader.game_spec
        self.grammar = self.game_spec.grammar
        self.watchlist = watchlist or Watchlist()
        self.naming = self.watchlist.naming = naming_for(self.game_spec)
        self.watchlist.most_labels = self.game_spec.limits["query_fields"]
        self.resumes = False
        """Whether to go on at the next full packet after damage."""
        self.allows_gaps = False
        """Whether lost packets are a gap to go on after. If not, they are an error."""
        self.lends_batches = False
        """Whether a batch's arrays need only hold until the pass goes on, which spares a copy."""
        self.stop_tick: int | None = None
        """The tick of the stop record, once the pass has reached it."""
        self.error: ReplayError | None = None
        self.wrong_length: ReplayDataError | None = None
        """The first field block that is not as long as `serialized_entities` says. That alone
        refuses no file, but it is where to look if the packet then fails."""
        self.warnings: list[str] = []
        self._tables: list[Table] = []
        self._found_tables: dict[str, Table] = {}
        """Those that have been asked for, by name."""
        self.sign_on = SignOn(self.game_spec, self._schema_changed)
        self.baselines = Baselines(self.game_spec, self._tables, self.warn)
        self._recovery, self._unknown = Recovery(self), UnknownIds()
        self.gaps = self._recovery.gaps
        self.unknown_records, self.unknown_messages = self._unknown.records, self._unknown.messages
        # With a batch for each packet, applying these at once beats looking for what is pending.
        self._eager_tables = {
            self.baselines.table_name,
            *(self.watchlist.tables if self.watchlist.pausing else ()),
        }
        self._check_deadline = replay_reader.source.deadline.check
        self._stream = replay_reader.stream()
        self._ending: Ending | None = None
        self._untimed_offset = -1
        """The offset of the latest record that is no packet."""
        self._steps, self._has_signed_on = 0, False
        if not self.game_spec.setting("about", "title"):
            self.warn(
                f"no spec describes the game {replay_reader.game!r}: using the engine's alone"
            )

    # Running

    def run(self, until_tick: int = NEVER, until_offset: int = NEVER) -> Iterator[Batch]:
        """Apply records up to and including a tick, or up to an offset, or to the end.

        On an error, all that came before its record is yielded first. The entities may then hold
        part of that record. With `resumes`, only an error that no full packet follows is raised.
        """
        while True:
            try:
                yield from self._batches(until_tick, until_offset)
                break
            except BadLayout as error:
                raise SpecError(str(error)) from None
            except MemoryError:
                raise LimitError("there is not as much memory as the limits allow") from None
            except FAULTS as fault:
                is_mid_replay, self.stop_tick = self.stop_tick is None, None
                lost = fault if isinstance(fault, LostPackets) and is_mid_replay else None
                self.error = self._locate(fault)
            last_good = -1 if self.error.last_good_tick is None else self.error.last_good_tick
            yield self._take_batch().before(self.error.offset or 0, last_good)
            if lost:
                goes_on = self._recovery.pass_lost_packets(lost, self.error)
            else:
                goes_on = self._recovery.pass_damage(self.error)
            if not goes_on:
                self.replay_reader.blame_archive(self.error, self._stream)
                if isinstance(self.error, TruncatedReplayError):
                    self._warn_of_lengths()
                raise self.error from None
        self._warn_of_lengths()

    def _batches(self, until_tick: int, until_offset: int) -> Iterator[Batch]:
        while self.stop_tick is None:
            self._check_deadline()
            is_paused = self._advance(until_tick, until_offset)
            yield self._take_batch() if self.stop_tick is None else self._last_batch()
            if is_paused:
                break
        if self.stop_tick is not None and self._ending:
            for text in self._ending.check_rest():
                self.warn(text)

    def _last_batch(self) -> Batch:
        """Check the stop record that has just been read, and take what came before it."""
        assert self._ending is not None
        ending, stop = self._ending, self._ending.stop
        if fault := ending.fault(self.tick, has_signed_on=self._has_signed_on):
            raise fault
        if not ending.lacks_packets(self.tick):
            return self._take_batch()
        lost = LostPackets(Position(self.tick, self.net_tick, stop.offset))
        if not self.allows_gaps:
            raise lost
        self._recovery.note_lost_end(lost, stop.tick, stop.offset)
        return self._take_batch().before(NEVER, self.tick)

    def _locate(self, fault: GrammarError | ReplayError) -> ReplayError:
        if isinstance(fault, TruncatedReplayError) and fault.offset != self._untimed_offset:
            fault = self.replay_reader.cut_or_damage(fault, self._stream.offset)
        is_placed = isinstance(fault, ReplayError) and fault.offset is not None
        place = Place() if is_placed else self._place()
        error = locate(fault, self, place, is_at_packet=self.offset != self._untimed_offset)
        self._unknown.forget_from(error.offset or 0)
        return error

    def jump(self, offset: int, tables: Sequence[Table]) -> None:
        """Forget all entities, and go on from the full packet at `offset` with these tables."""
        self.tables[:], self._found_tables = tables, {}
        self._tables_changed()
        self.stop_tick, self._steps = None, 0
        self._stream = self.replay_reader.stream(offset)
        self._restart()

    # The moves that recovery makes

    def checkpoint(self, offset: int) -> Checkpoint:
        """Save what is needed to decode from `offset` again, where no entity needs to exist."""
        tables, declared = [table.copy() for table in self.tables], self.sign_on.declared
        ticks = self.tick, self.net_tick, self._schedules.queued_to
        return Checkpoint(offset, tables, declared, *ticks)

    def decode_again(self, checkpoint: Checkpoint, until_offset: int) -> None:
        """Decode from a checkpoint and report nothing. Nothing else undoes half a record."""
        if self.wrong_length and (self.wrong_length.offset or 0) >= until_offset:
            self.wrong_length = None
        self._stream = self.replay_reader.stream(checkpoint.offset)
        self._schedules.queued_to, self._schedules.are_asleep = checkpoint.queued_to, True
        with self._going_back(checkpoint.tick, checkpoint.net_tick):
            self.sign_on.restore(checkpoint.declared)
            self._tables[:], self._found_tables = [], {}
            self._tables_changed()
            for table in checkpoint.tables:
                self._tables.append(table.copy())
                self._fill_table(len(self._tables) - 1, b"", 0)
            with suppress(*FAULTS):  # the damaged record may not even be read as far as its offset
                while self.stop_tick is None and not self._advance(NEVER, until_offset):
                    self._check_deadline()
                    self._take_batch()
            self._take_batch()
        self._schedules.are_asleep = False

    def continue_after(self, gap: Gap) -> None:
        """Go on from the end of a gap, with the entities as they stand."""
        self.error = None
        self._schedules.queued_to = max(gap.resume_tick - 1, gap.last_good_tick)
        self._stream = self.replay_reader.stream(gap.resume_offset)
        self._move()

    # What the pass has found so far

    @property
    def partial_reason(self) -> ReplayError | None:
        """Why this pass has not given the whole replay: its error, or else its first gap."""
        return self.error or self._recovery.first_gap_as_error()

    @property
    def tables(self) -> list[Table]:
        """The string tables, by id."""
        return self._tables

    def table(self, name: str) -> Table | None:
        """Return the first table of this name, up to date."""
        tables = self._tables if name in self._eager_tables else self.tables
        if name not in self._found_tables:
            if (found := next((one for one in tables if one.name == name), None)) is None:
                return None
            self._found_tables[name] = found
        return self._found_tables[name]

    def key_at(self, table: str, index: int) -> str | None:
        return key_in(self.table(table), index)

    def snapshot(self) -> Snapshot:
        """Copy the entities and tables, so that further decoding does not change them."""
        return Snapshot(self.naming, self._stored(), [table.copy() for table in self.tables])

    def entities(self) -> dict[int, Entity]:
        return self.snapshot().entities

    def summary(self) -> Any:
        """Return the CDemoFileInfo after the stop record, or None if the pass has not found one."""
        return self._ending.summary() if self._ending and self.stop_tick is not None else None

    @property
    def server_info(self) -> Any:
        return self.sign_on.declared.server_info

    @property
    def class_names(self) -> dict[int, str]:
        return self.sign_on.declared.class_names

    @property
    def class_count(self) -> int:
        return self.sign_on.class_count

    def class_struct(self, class_id: int, *, with_fields: bool = True) -> Struct:
        return self.sign_on.class_struct(class_id, with_fields=with_fields)

    @property
    def has_schema(self) -> bool:
        return self.sign_on.has_schema

    @property
    def schema(self) -> Schema:
        return self.sign_on.schema

    @property
    def guesses(self) -> dict[str, list[str]]:
        """For each type that no spec knows, the fields that were decoded by a default so far."""
        return self.sign_on.guesses

    def warn(self, text: str) -> None:
        if text not in self.warnings:
            self.warnings.append(text)

    def all_warnings(self) -> list[str]:
        """Return the warnings, with those of gaps and of unknown ids.

        Messages that were asked for are not named. Nor are any where only the engine's spec lists
        messages, since that would name all of the game's own.
        """
        lists_messages = len({row.origin for row in self.game_spec.spec["messages"].values()}) > 1
        expected = self.watchlist.message_ids if lists_messages else self.unknown_messages
        return [*self.warnings, *self._unknown.warnings(expected), *map(str, self.gaps)]

    def _warn_of_lengths(self) -> None:
        if self.wrong_length is not None:
            self.warn(f"going on without the entity lengths: {self.wrong_length}")

    # What each engine supplies

    @property
    @abstractmethod
    def tick(self) -> int:
        """The tick of the latest packet, or -1 during sign-on, whose ticks mean nothing."""

    @property
    @abstractmethod
    def tick_before(self) -> int:
        """The tick of the packet before the latest."""

    @property
    @abstractmethod
    def next_tick(self) -> int:
        """The tick of the packet before which a run stopped for its `until_tick`."""

    @property
    @abstractmethod
    def net_tick(self) -> int:
        """The server's own tick."""

    @property
    @abstractmethod
    def offset(self) -> int:
        """The offset of the latest record."""

    @property
    @abstractmethod
    def counts(self) -> Counts: ...

    @property
    def has_skipped(self) -> bool:
        """Whether the pass has skipped any entity by its stated length."""
        return False

    @abstractmethod
    def entity(self, index: int) -> Entity | None:
        """Return a live view, which is the same object for as long as the entity exists."""

    @abstractmethod
    def deleted_entity(self, index: int, serial: int) -> Entity:
        """Return an entity whose deletion the latest batch reports to a watch that pauses."""

    @abstractmethod
    def indices(self) -> list[int]:
        """Return the indices of the entities that exist, in rising order."""

    @abstractmethod
    def full_packets(self) -> Iterator[tuple[int, int | None]]:
        """Yield each full packet's (tick, offset), from a separate scan that decodes nothing.

        Now and then a (tick, None) shows how far the scan has come. A tick is the highest so far,
        since a pass to any lower one stops before that point.
        """

    @abstractmethod
    def rewind_to(self, position: Position) -> None:
        """Take an earlier packet for the latest, once the entities stand as it left them."""

    @abstractmethod
    def indices_for(self, watch: int) -> list[int]:
        """Return the indices of the entities whose class a watch wants, in rising order."""

    @abstractmethod
    def _stored(self) -> Iterable[Stored]:
        """Copy every entity."""

    @abstractmethod
    def _remaining_records(self) -> Iterator[Record]:
        """Yield the records that follow the latest one, without applying them."""

    @abstractmethod
    def _move(self) -> None:
        """Go on from the new `_stream`, and apply the next full packet to the entities."""

    @abstractmethod
    def _restart(self) -> None:
        """Go on from the new `_stream`, with no entities."""

    @abstractmethod
    def _going_back(self, tick: int, net_tick: int) -> AbstractContextManager[None]:
        """Drop what is half done, and restart. Views and counts come through unchanged."""

    @abstractmethod
    def _advance(self, until_tick: int, until_offset: int) -> bool:
        """Apply some records, and return whether the next one is past a bound."""

    @abstractmethod
    def _take_batch(self) -> Batch:
        """Hand over all that has been reported since the last batch."""

    @abstractmethod
    def _place(self) -> Place:
        """Return the entity and field that are being decoded."""

    @abstractmethod
    def _fill_table(self, table_id: int, data: bytes, count: int) -> None:
        """Apply the entries of a table that has just been created."""

    @abstractmethod
    def _schema_changed(self) -> None:
        """Forget whatever was derived from the schema."""

    @abstractmethod
    def _tables_changed(self) -> None:
        """Forget whatever was derived from the string tables."""

    # What each engine calls: the rules for rare records and messages

    def _apply_record(self, role: RecordRole, record: Record) -> None:
        """Apply any record but a packet."""
        self._untimed_offset, replay_reader = record.offset, self.replay_reader
        self._count_step()
        match role:
            case RecordRole.SYNC:
                self._has_signed_on = True
                self._recovery.note_end_of_sign_on(record.offset)
            case RecordRole.STOP:
                following = self._remaining_records()
                self._ending = Ending(replay_reader, record, following, self._stream)
                self.stop_tick = record.tick
            case RecordRole.SEND_TABLES:
                data = parse(SendTablesData, replay_reader.parse(role, record).data)
                self._apply_message(MessageRole.SERIALIZERS, data)
            case RecordRole.CLASS_INFO:
                self.sign_on.read_class_info(record.payload(self.game_spec.limits["record_bytes"]))
            case RecordRole.STRING_TABLES:
                self._apply_snapshot(replay_reader.parse(role, record))

    def _open_full_packet(self, record: Record) -> bytes:
        """Apply a full packet's tables, and return its CDemoPacket.

        It repeats what the packets before it have built, so an engine only wants one at its start
        or after a move.
        """
        self._count_step()
        message = self.replay_reader.parse(RecordRole.FULL_PACKET, record)
        self._apply_snapshot(message.string_table)
        return bytes(message.packet.SerializeToString())

    def _apply_message(self, role: MessageRole, payload: bytes) -> None:
        """Apply a message of sign-on."""
        self._count_step()
        match role:
            case MessageRole.SERVER_INFO:
                self.sign_on.read_server_info(payload)
            case MessageRole.SERIALIZERS:
                self.sign_on.read_serializers(payload)
            case MessageRole.CLEAR_TABLES:
                self.game_spec.parse(role, payload)
                self.tables[:], self._found_tables = [], {}
                self._tables_changed()
            case MessageRole.CREATE_TABLE:
                message = self.game_spec.parse(role, payload)
                table, data = created_table(self.grammar, message, self._check_deadline)
                self._tables.append(table)
                room_left(self._tables)
                self._fill_table(len(self._tables) - 1, data, message.num_entries)

    def _apply_snapshot(self, snapshot: Any) -> None:
        """Replace the rows of each table in a CDemoStringTables."""
        check_snapshot(self.grammar, snapshot)
        for sent in snapshot.tables:
            name = to_text(sent.table_name)
            if not self._ignores(name) and (table := self.table(name)) is not None:
                table.replace_all(sent.items)
                room_left(self.tables)
        self._tables_changed()

    def _ignores(self, table: str) -> bool:
        wanted = (self.baselines.table_name, *self.watchlist.tables, *self.watchlist.table_writes)
        return self.watchlist.may_skip and table not in wanted

    def _note_wrong_length(self, place: Place, fields: list[str], took: int, stated: int) -> None:
        self.wrong_length = wrong_length(self, place, fields, took, stated)

    def _note_unknown(self, among: set[int], number: int) -> None:
        if not 0 <= number < COMMON_IDS:
            self._count_step()
        self._unknown.note(among, number, self.offset)

    def _count_step(self) -> None:
        """Bound the work done in Python, since an archive of a few bytes can hold millions."""
        self._steps += 1
        claim = "there are {} records and messages of sign-on"
        OverLimit.check(self._steps, self.game_spec.limits["sign_on_steps"], "sign_on_steps", claim)
