"""Sign-on, which is all before the sync record: made for a script, or taken from a replay."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from grammar.errors import GrammarError
from grammar.records import MAGIC, SendTablesData
from grammar.vocabulary.stream import build, parse
from runtime._core.records.framing import Record
from runtime._core.records.reader import ReplayReader
from runtime._core.spec.builds import BuildFields, fields_stating
from runtime._core.spec.game_spec import GameSpec
from runtime._core.spec.sections import MessageRole, RecordRole
from runtime._encoder.builder.errors import EncodeError
from runtime._encoder.builder.message_encoder import Message, MessageEncoder
from runtime._encoder.builder.protobuf import fill
from runtime._errors import ReplayDataError

TABLE_ROLES = (MessageRole.CLEAR_TABLES, MessageRole.CREATE_TABLE, MessageRole.UPDATE_TABLE)


@dataclass
class SignOn:
    """The records of sign-on, without the string tables, which go between `head` and `tail`."""

    head: list[bytes] = field(default_factory=list)
    tail: list[bytes] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)
    """The messages in `tail`."""

    def records(
        self, message_encoder: MessageEncoder, tables: Sequence[Message], last: Sequence[Message]
    ) -> Iterator[bytes]:
        """Return the records. `tables` create the string tables, and `last` precedes the sync."""
        yield from self.head
        cleared = message_encoder.message(MessageRole.CLEAR_TABLES)
        yield message_encoder.packet(RecordRole.SIGNON_PACKET, -1, [cleared, *tables])
        yield from self.tail
        if last:
            yield message_encoder.packet(RecordRole.SIGNON_PACKET, -1, last)
        yield message_encoder.record_of(RecordRole.SYNC, -1)


def build_fields(game_spec: GameSpec) -> BuildFields:
    """Return the fields in which a replay states this spec's game and build."""
    spec = game_spec.spec
    if (fields := fields_stating(spec["about"], spec.game or "", spec.build)) is None:
        raise EncodeError(f"a replay of {spec.game} has no place for a build number")
    return fields


def from_script(
    message_encoder: MessageEncoder,
    header: Mapping[str, Any],
    server_info: Any,
    serializers: Any,
    class_names: Sequence[str],
) -> SignOn:
    stamps = {"demo_file_stamp": MAGIC.decode(), **message_encoder.setting("header")}
    info = Message(message_encoder.ids[MessageRole.SERVER_INFO], server_info.SerializeToString())
    send_tables = build(SendTablesData, serializers.SerializeToString())
    classes = [{"class_id": i, "network_name": name} for i, name in enumerate(class_names)]
    return SignOn(
        [message_encoder.record_of(RecordRole.HEADER, -1, **{**stamps, **header})],
        [
            message_encoder.packet(RecordRole.SIGNON_PACKET, -1, [info]),
            message_encoder.record_of(RecordRole.SEND_TABLES, -1, data=send_tables),
            message_encoder.record_of(RecordRole.CLASS_INFO, -1, classes=classes),
        ],
    )


@contextmanager
def reading(record: Record) -> Iterator[None]:
    """Add a record's offset and tick to any error in decoding it."""
    try:
        yield
    except GrammarError as error:
        raise ReplayDataError(str(error), offset=record.offset, tick=record.tick) from None


def from_replay(
    message_encoder: MessageEncoder, replay_reader: ReplayReader, stated: BuildFields | None = None
) -> tuple[SignOn, int]:
    """Return a replay's sign-on, and the offset of its end. `stated` replaces its build."""
    game_spec, sign_on = message_encoder.game_spec, SignOn()
    for record in replay_reader.records():
        role = game_spec.record_roles.get(record.kind)
        if role in (RecordRole.SYNC, RecordRole.PACKET, RecordRole.FULL_PACKET, RecordRole.STOP):
            break
        with reading(record):
            payload = record.payload(game_spec.limits["record_bytes"])
            if role is RecordRole.HEADER and stated:
                payload = fill(game_spec.parse(role, payload), stated.header).SerializeToString()
            if role is RecordRole.SIGNON_PACKET:
                if messages := _without_tables(message_encoder, payload, stated):
                    sign_on.tail.append(message_encoder.packet(role, record.tick, messages))
                    sign_on.messages += messages
            elif role is not RecordRole.STRING_TABLES:
                part = sign_on.head if role is RecordRole.HEADER else sign_on.tail
                part.append(message_encoder.record(record.kind, record.tick, payload))
    return sign_on, record.offset


def _without_tables(
    message_encoder: MessageEncoder, packet: bytes, stated: BuildFields | None
) -> list[Message]:
    game_spec, kept = message_encoder.game_spec, []
    for message in parse(game_spec.grammar.packet, game_spec.parse(RecordRole.PACKET, packet).data):
        role, payload = game_spec.message_roles.get(message.id), message.payload
        if role is MessageRole.SERVER_INFO and stated:
            payload = fill(game_spec.parse(role, payload), stated.server_info).SerializeToString()
        if role not in TABLE_ROLES:
            kept.append(Message(message.id, payload))
    return kept
