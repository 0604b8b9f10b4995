"""All that comes before the sync record: made up, or taken from a recording at some tick."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from grammar.errors import GrammarError
from grammar.records import MAGIC, SendTablesData
from grammar.stream import build, parse
from grammar.text import from_text
from runtime._errors import ReplayDataError
from runtime._messages.recording import Recording
from runtime._spec.sections import MessageRole, RecordRole
from runtime._stream.records import Record
from runtime._write.composer import Composer, Message
from runtime._write.errors import EncodeError

TABLE_ROLES = (MessageRole.CLEAR_TABLES, MessageRole.CREATE_TABLE, MessageRole.UPDATE_TABLE)


@dataclass
class SignOn:
    """Without its string tables, which go between `head` and `tail`."""

    head: list[bytes] = field(default_factory=list)
    tail: list[bytes] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)
    """Those in `tail`."""

    def records(
        self, composer: Composer, tables: Sequence[Message], last: Sequence[Message]
    ) -> Iterator[bytes]:
        """`tables` create the string tables, and `last` goes just before the sync record."""
        yield from self.head
        cleared = composer.message(MessageRole.CLEAR_TABLES)
        yield composer.packet(RecordRole.SIGNON_PACKET, -1, [cleared, *tables])
        yield from self.tail
        if last:
            yield composer.packet(RecordRole.SIGNON_PACKET, -1, last)
        yield composer.record_of(RecordRole.SYNC, -1)


def game_directory(composer: Composer, game: str, build_number: int | None) -> bytes:
    prefix = composer.dialect.setting("about", "build_prefix")
    if build_number is not None and not prefix:
        raise EncodeError(f"a replay of {game} has no place for a build number")
    return from_text(f"/{prefix}{build_number}/{game}" if build_number is not None else f"/{game}")


def made_up(
    composer: Composer,
    header: Mapping[str, Any],
    server_info: Any,
    serializers: Any,
    class_names: Sequence[str],
) -> SignOn:
    stamps = {"demo_file_stamp": MAGIC.decode(), **composer.setting("header")}
    info = Message(composer.ids[MessageRole.SERVER_INFO], server_info.SerializeToString())
    send_tables = build(SendTablesData, serializers.SerializeToString())
    classes = [{"class_id": i, "network_name": name} for i, name in enumerate(class_names)]
    return SignOn(
        [composer.record_of(RecordRole.HEADER, -1, **{**stamps, **header})],
        [
            composer.packet(RecordRole.SIGNON_PACKET, -1, [info]),
            composer.record_of(RecordRole.SEND_TABLES, -1, data=send_tables),
            composer.record_of(RecordRole.CLASS_INFO, -1, classes=classes),
        ],
    )


@contextmanager
def reading(record: Record) -> Iterator[None]:
    """Say where a record does not decode."""
    try:
        yield
    except GrammarError as error:
        raise ReplayDataError(str(error), offset=record.offset, tick=record.tick) from None


def taken_from(
    composer: Composer, recording: Recording, directory: bytes | None = None
) -> tuple[SignOn, int]:
    """And the offset at which it ends. `directory` replaces the server's game directory."""
    dialect, sign_on = composer.dialect, SignOn()
    for record in recording.records():
        role = dialect.record_roles.get(record.kind)
        if role in (RecordRole.SYNC, RecordRole.PACKET, RecordRole.FULL_PACKET, RecordRole.STOP):
            break
        with reading(record):
            payload = record.payload(dialect.limits["record_bytes"])
            if role is RecordRole.SIGNON_PACKET:
                if messages := _without_tables(composer, payload, directory):
                    sign_on.tail.append(composer.packet(role, record.tick, messages))
                    sign_on.messages += messages
            elif role is not RecordRole.STRING_TABLES:
                part = sign_on.head if role is RecordRole.HEADER else sign_on.tail
                part.append(composer.record(record.kind, record.tick, payload))
    return sign_on, record.offset


def _without_tables(composer: Composer, packet: bytes, directory: bytes | None) -> list[Message]:
    dialect, kept = composer.dialect, []
    for message in parse(dialect.grammar.packet, dialect.parse(RecordRole.PACKET, packet).data):
        role, payload = dialect.message_roles.get(message.id), message.payload
        if role is MessageRole.SERVER_INFO and directory is not None:
            info = dialect.parse(role, payload)
            info.game_dir = directory
            payload = info.SerializeToString()
        if role not in TABLE_ROLES:
            kept.append(Message(message.id, payload))
    return kept
