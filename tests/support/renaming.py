"""A replay as it would be after a patch that renames classes, fields or types."""

import io

import runtime.decode as decode
from grammar.records import SendTablesData
from grammar.text import to_text
from grammar.vocabulary.stream import build, parse
from runtime._core.spec.sections import MessageRole, RecordRole
from runtime._encoder.builder.file import ReplayFile
from runtime._encoder.builder.message_encoder import message_encoder_for
from runtime._query.session import session_of


def renamed(data, new_names):
    with decode.open(data) as replay:
        game_spec, records = session_of(replay).game_spec, session_of(replay).reader.records()
        message_encoder, file = message_encoder_for(game_spec), ReplayFile(buffer := io.BytesIO())
        for record in records:
            role = game_spec.record_roles.get(record.kind)
            if role is RecordRole.SYNC:
                break
            payload = record.payload(len(data) << 8)
            if role in (RecordRole.SEND_TABLES, RecordRole.CLASS_INFO):
                payload = _renamed(game_spec, role, payload, new_names)
            file.write(message_encoder.record(record.kind, record.tick, payload))
        stated = int.from_bytes(data[8:12], "little")
        file.write(data[record.offset : stated])
        file.summary_is_next()
        file.write(data[stated:])
    file.finish()
    return buffer.getvalue()


def _renamed(game_spec, role, payload, new_names):
    def new(name):
        return new_names[to_text(name)].encode() if to_text(name) in new_names else name

    message = game_spec.parse(role, payload)
    if role is RecordRole.CLASS_INFO:
        for one in message.classes:
            one.network_name = new(one.network_name)
    else:
        tables = game_spec.parse(MessageRole.SERIALIZERS, parse(SendTablesData, message.data))
        tables.symbols[:] = map(new, tables.symbols[:])
        message.data = build(SendTablesData, tables.SerializeToString())
    return message.SerializeToString()
