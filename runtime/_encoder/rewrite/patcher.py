"""The patching of the records that a change touches."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grammar.errors import Malformed
from grammar.vocabulary.stream import parse
from runtime._core.engine.engine import NEVER, Engine
from runtime._core.records.framing import Record
from runtime._core.records.reader import ReplayReader
from runtime._core.spec.sections import MessageRole, RecordRole
from runtime._encoder.builder.message_encoder import Message, message_encoder_for
from runtime._encoder.builder.sign_on import reading
from runtime._encoder.rewrite.affected_packets import AffectedPackets
from runtime._encoder.rewrite.blocks import BlockEditor
from runtime._encoder.rewrite.changes import Changes
from runtime._encoder.rewrite.index import RecordIndex
from runtime._encoder.rewrite.table_data import TableEditor
from runtime._errors import TruncatedReplayError

_PACKETS = (RecordRole.PACKET, RecordRole.SIGNON_PACKET)
_SNAPSHOTS = (RecordRole.STRING_TABLES, RecordRole.FULL_PACKET)


class Patcher:
    def __init__(
        self,
        replay_reader: ReplayReader,
        engine_class: type[Engine],
        changes: Changes,
        until_tick: int = NEVER,
    ) -> None:
        self._game_spec, self._changes = replay_reader.game_spec, changes
        self._message_encoder = message_encoder_for(replay_reader.game_spec)
        affected = AffectedPackets(replay_reader, engine_class, changes, until_tick)
        changes.prepare(affected.engine)
        self.warnings = affected.engine.warnings
        self._touched = affected.touched
        self._trusts_lengths = affected.engine.wrong_length is None
        self._blocks = BlockEditor(self._message_encoder, changes)
        self._tables = TableEditor(self._message_encoder, changes, self._blocks, affected.engine)
        self._follower = engine_class(replay_reader)
        """An engine that knows each entity's class. It runs only as far as is needed."""

    def wanted(self, index: RecordIndex) -> NDArray[np.bool_]:
        """Return a mask of the records that `visit` must see."""
        changes = self._changes
        kinds = [
            kind for kind in np.unique(index.kinds).tolist() if changes.may_change_record(kind)
        ]
        wanted = np.isin(index.offsets[:-1], list(self._touched)) | np.isin(index.kinds, kinds)
        return wanted if changes.restates_creates else wanted | index.having(*_SNAPSHOTS)

    def visit(self, record: Record) -> bytes | None:
        role = self._game_spec.record_roles.get(record.kind)
        with reading(record):
            old = record.payload(self._game_spec.limits["record_bytes"])
            if role is not None and role in (*_PACKETS, *_SNAPSHOTS):
                message = self._game_spec.parse(role, old)
                is_changed = self._edit_record(record, role, message)
                new = message.SerializeToString() if is_changed else old
            else:
                new = self._changes.record(record.kind, old)
        if new is None:
            return b""
        is_kept = new == old and not self._changes.reencodes
        return None if is_kept else self._message_encoder.record(record.kind, record.tick, new)

    def _edit_record(self, record: Record, role: RecordRole, message: Any) -> bool:
        if role is RecordRole.STRING_TABLES:
            return self._tables.snapshot(message)
        if role is RecordRole.FULL_PACKET:
            tables_changed = self._tables.snapshot(message.string_table)
            return self._edit_packet(record, message.packet, None) or tables_changed
        indices = None if self._changes.reencodes else self._touched.get(record.offset, set())
        return self._edit_packet(record, message, indices)

    def _edit_packet(self, record: Record, packet: Any, indices: set[int] | None) -> bool:
        old = [Message(m.id, m.payload) for m in parse(self._game_spec.grammar.packet, packet.data)]
        new = []
        for kind, payload in old:
            if (edited := self._edited(record, kind, payload, indices)) is not None:
                new.append(Message(kind, edited))
        if is_changed := (new != old or self._changes.reencodes):
            packet.data = self._message_encoder.packet_data(new)
        return is_changed

    def _edited(
        self, record: Record, kind: int, payload: bytes, indices: set[int] | None
    ) -> bytes | None:
        changes, role = self._changes, self._game_spec.message_roles.get(kind)
        if role is MessageRole.ENTITIES:
            has_fields = changes.watches or changes.reencodes
            if not (has_fields if indices is None else indices):
                return payload
            message = self._game_spec.parse(role, payload)
            after = self._after(record)
            is_changed = self._blocks.edit(message, after, indices, self._trusts_lengths)
        elif changes.restates_creates:
            return payload
        elif role is MessageRole.CREATE_TABLE:
            is_changed = self._tables.create(message := self._game_spec.parse(role, payload))
        elif role is MessageRole.UPDATE_TABLE:
            is_changed = self._tables.update(message := self._game_spec.parse(role, payload))
        else:
            if role is MessageRole.CLEAR_TABLES:
                self._tables.clear()
            return changes.message(kind, payload) if changes.may_change_message(kind) else payload
        return message.SerializeToString() if is_changed else payload

    def _after(self, record: Record) -> Engine:
        with suppress(TruncatedReplayError):
            for _ in self._follower.run(until_offset=record.offset + 1):
                pass
        return self._follower


class Reencoding(Changes):
    """Changes that encode everything anew. What cannot be parsed is carried as bytes."""

    reencodes = True

    def __init__(self, replay_reader: ReplayReader) -> None:
        self._protos = replay_reader.game_spec.protos
        self._records, self._messages = (
            {
                row["id"]: row.get("message")
                for row in replay_reader.game_spec.spec[section].values()
            }
            for section in ("records", "messages")
        )

    def may_change_message(self, kind: int) -> bool:
        return True

    def may_change_record(self, kind: int) -> bool:
        return True

    def message(self, kind: int, payload: bytes) -> bytes:
        return self._again(self._messages.get(kind), payload)

    def record(self, kind: int, payload: bytes) -> bytes:
        return self._again(self._records.get(kind), payload)

    def _again(self, name: str | None, payload: bytes) -> bytes:
        with suppress(Malformed):
            return self._protos.parse(name, payload).SerializeToString() if name else payload
        return payload
