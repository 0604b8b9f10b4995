"""A replay as it would be after a patch that renames classes, fields or types."""

import io

import runtime.decode as decode
from grammar.records import SendTablesData
from grammar.stream import build, parse
from grammar.text import to_text
from runtime._spec.sections import MessageRole, RecordRole
from runtime._write.composer import composer_for
from runtime._write.file import ReplayFile


def renamed(data, new_names):
    with decode.open(data) as replay:
        dialect, records = replay._recording.dialect, replay._recording.records()
        composer, file = composer_for(dialect), ReplayFile(buffer := io.BytesIO())
        for record in records:
            role = dialect.record_roles.get(record.kind)
            if role is RecordRole.SYNC:
                break
            payload = record.payload(len(data) << 8)
            if role in (RecordRole.SEND_TABLES, RecordRole.CLASS_INFO):
                payload = _renamed(dialect, role, payload, new_names)
            file.write(composer.record(record.kind, record.tick, payload))
        stated = int.from_bytes(data[8:12], "little")
        file.write(data[record.offset : stated])
        file.summary_is_next()
        file.write(data[stated:])
    file.finish()
    return buffer.getvalue()


def _renamed(dialect, role, payload, new_names):
    def new(name):
        return new_names[to_text(name)].encode() if to_text(name) in new_names else name

    message = dialect.parse(role, payload)
    if role is RecordRole.CLASS_INFO:
        for one in message.classes:
            one.network_name = new(one.network_name)
    else:
        tables = dialect.parse(MessageRole.SERIALIZERS, parse(SendTablesData, message.data))
        tables.symbols[:] = map(new, tables.symbols[:])
        message.data = build(SendTablesData, tables.SerializeToString())
    return message.SerializeToString()
