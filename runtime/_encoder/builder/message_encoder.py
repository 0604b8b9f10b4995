"""The encoding of messages, packets and records under one game's spec."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from grammar import snappy
from grammar.errors import DoesNotFit, suggestion
from grammar.string_tables import TableFormat, to_entries
from grammar.vocabulary.members import write_members
from grammar.vocabulary.stream import BitWriter
from runtime._core.spec.game_spec import PAYLOADS, GameSpec
from runtime._core.spec.sections import MessageRole, RecordRole
from runtime._encoder.builder.bit_encoder import BitEncoder, EntityEntry, encoded_members, joined
from runtime._encoder.builder.errors import EncodeError

SentRow = tuple[int, bytes | None, bytes | None]
"""A string-table entry's index, key and value. None is for what is not sent."""


class Message(NamedTuple):
    id: int
    payload: bytes


class MessageEncoder:
    def __init__(self, game_spec: GameSpec) -> None:
        self.game_spec, self.grammar = game_spec, game_spec.grammar
        self.bit_encoder = BitEncoder(self.grammar)
        self.ids: dict[RecordRole | MessageRole, int] = {}
        self.ids.update((role, kind) for kind, role in game_spec.record_roles.items())
        self.ids.update((role, kind) for kind, role in game_spec.message_roles.items())

    def setting(self, name: str) -> Any:
        return self.game_spec.setting("writing", name)

    def new(self, role: RecordRole | MessageRole, **fields: Any) -> Any:
        return self.game_spec.protos.message_class(PAYLOADS[role])(**fields)

    def message(self, role: MessageRole, **fields: Any) -> Message:
        return Message(self.ids[role], self.new(role, **fields).SerializeToString())

    def message_row(self, name: str) -> Mapping[str, Any]:
        if name not in (rows := self.game_spec.spec["messages"]):
            raise EncodeError(f"this game has no message {name!r}.{suggestion(name, rows)}")
        return rows[name]

    def packet_data(self, messages: Iterable[Message]) -> bytes:
        stream = BitWriter()
        for number, payload in messages:
            try:
                write_members(self.grammar.message, {"id": number, "payload": payload}, stream)
            except DoesNotFit as error:
                raise EncodeError(f"the message {number} cannot be framed: {error}") from None
        return stream.to_bytes()

    def packet(self, role: RecordRole, tick: int, messages: Iterable[Message]) -> bytes:
        return self.record_of(role, tick, data=self.packet_data(messages))

    def record_of(self, role: RecordRole, tick: int, **fields: Any) -> bytes:
        payload = self.new(role, **fields).SerializeToString() if role in PAYLOADS else b""
        return self.record(self.ids[role], tick, payload)

    def record(self, kind: int, tick: int, payload: bytes) -> bytes:
        if len(payload) > (limit := self.game_spec.limits["record_bytes"]):
            raise EncodeError(f"a record is over the limit of {limit} bytes", tick=tick)
        is_large = len(payload) >= self.setting("compress_from")
        stored = min(payload, snappy.pack(payload), key=len) if is_large else payload
        record = {
            "command": {"number": kind, "flag": stored is not payload},
            "tick": self.game_spec.setting("record", "no_tick") if tick == -1 else tick,
            "payload": stored,
        }
        try:
            return encoded_members(self.grammar.record, record).to_bytes()
        except DoesNotFit as error:
            raise EncodeError(f"the record {kind} cannot be framed: {error}", tick=tick) from None

    def table_data(
        self,
        name: str,
        table: TableFormat,
        rows: Sequence[SentRow],
        known_key: Callable[[int], bytes | None] = lambda _: None,
    ) -> bytes:
        layout, stream = self.grammar.table_entry(table), BitWriter()
        entries = to_entries(self.grammar.codecs, table, rows, known_key)
        for (index, _, _), entry in zip(rows, entries, strict=True):
            try:
                write_members(layout, entry, stream)
            except DoesNotFit as error:
                raise EncodeError(f"row {index} of {name} does not fit: {error}") from None
        return stream.to_bytes()

    def store_table_data(self, create: Any, data: bytes) -> None:
        """Put entry data into a CSVCMsg_CreateStringTable, compressed if that pays."""
        is_large = len(data) >= self.setting("compress_from")
        create.string_data = stored = min(data, snappy.pack(data), key=len) if is_large else data
        create.data_compressed, create.uncompressed_size = stored is not data, len(data)

    def block_lengths(self, lengths: Iterable[int]) -> bytes:
        codec, encode = self.grammar.block_length, self.bit_encoder.value
        return joined([encode(codec, length)[0] for length in lengths]).to_bytes()

    def entities(
        self, entries: Sequence[EntityEntry], class_count: int, now: int, since: int | None
    ) -> Message:
        """Encode a svc_PacketEntities for the server tick `now`.

        It is a delta from the server tick `since`. Without one, the entries are all that exists.
        """
        assert since is None or since < now, "clarity refuses a delta from its own server tick"
        lengths = [entry.block.length for entry in entries if entry.block]
        return self.message(
            MessageRole.ENTITIES,
            max_entries=self.game_spec.limits["entities"],
            updated_entries=len(entries),
            legacy_is_delta=since is not None,
            delta_from=since,
            entity_data=self.bit_encoder.entity_data(entries, class_count).to_bytes(),
            server_tick=now,
            serialized_entities=self.block_lengths(lengths),
        )


@lru_cache(maxsize=4)
def message_encoder_for(game_spec: GameSpec) -> MessageEncoder:
    return MessageEncoder(game_spec)
