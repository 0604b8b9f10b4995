"""A replay as a tree of parts, which can be put together again with any of them changed.

Lengths, protobuf framing and compression are made anew around a change. Otherwise nearly every
mutation would be refused at the outermost layer.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from grammar import lzss, snappy
from grammar.records import FileHeader, SendTablesData
from grammar.vocabulary.integers import Varint
from grammar.vocabulary.stream import BitReader, build, parse
from tests.support.recipes import game_spec

VARINT, FIXED64, BYTES, FIXED32 = 0, 1, 2, 5
_VARINT = Varint(64)
_NO_LIMIT = 1 << 30


@dataclass(eq=False)
class Part:
    kind: str
    """Which mutations suit it."""
    name: str
    value: Any
    inner: Sequence["Part"] = ()
    join: Callable[[list[Any]], Any] | None = None
    """From the values of its inner parts to its own."""

    def walk(self, outer: tuple["Part", ...] = ()) -> Iterator[tuple["Part", ...]]:
        """Each part, behind those that hold it."""
        yield (here := (*outer, self))
        for part in self.inner:
            yield from part.walk(here)

    def rebuilt(self, changes: Mapping["Part", Callable[[Any], Any] | None]) -> Any:
        """`changes` also has the parts that hold a changed one. A list's change gets its items."""
        if self not in changes:
            return self.value
        change = changes[self] or (lambda value: value)
        if self.join is None:
            return change(self.value)
        values = [part.rebuilt(changes) for part in self.inner]
        return self.join(change(values)) if self.kind in LISTS else change(self.join(values))


LISTS = ("records", "messages", "fields")


def varint(number: int) -> bytes:
    return build(_VARINT, number % 2**64)


def split(replay: bytes) -> Part:
    reader, records = BitReader(replay), []
    header = FileHeader.parse_stream(reader)
    while reader.remaining:
        records.append(_record(game_spec().grammar.record.parse_stream(reader)))
    # The summary's offset goes stale when a length changes, which is one more thing to cope with.
    start = build(FileHeader, header)
    listed = Part("records", "records", replay, records, lambda made: start + b"".join(made))
    return _wrapped("framing", "file", replay, listed, lambda data: data)


def _wrapped(kind: str, name: str, value: Any, inner: Part, wrap: Callable[[Any], Any]) -> Part:
    return Part(kind, name, value, [inner], lambda values: wrap(*values))


def _record(record: Any) -> Part:
    def join(values: list[Any]) -> bytes:
        kind, tick, payload = values
        command = {"number": kind % 64, "flag": record.command.flag}
        made = {"command": command, "tick": tick % 2**32, "payload": payload}
        return build(game_spec().grammar.record, made)

    content = partial(_payload, "records", record.command.number)
    inner = [
        Part("id", "record kind", record.command.number),
        Part("number", "record tick", record.tick),
        (_packed if record.command.flag else _plain)(record.payload, content),
    ]
    return Part("record", "record", join([part.value for part in inner]), inner, join)


def _plain(data: bytes, content: Callable[[bytes], Part]) -> Part:
    return content(data)


def _packed(data: bytes, content: Callable[[bytes], Part]) -> Part:
    codec = lzss if data.startswith(lzss.MAGIC) else snappy
    inner = content(codec.unpack(data, _NO_LIMIT))
    return _wrapped("framing", codec.__name__, data, inner, codec.pack)


def _payload(section: str, number: int, data: bytes) -> Part:
    rows = game_spec().spec[section].values()
    name = next((row.get("message") for row in rows if row["id"] == number), None)
    return _protobuf(name, data) if name else Part("bits", "payload", data)


def _packet(data: bytes) -> Part:
    def join(pairs: list[Any]) -> bytes:
        return build(layout, [{"id": number % 2**32, "payload": made} for number, made in pairs])

    layout, messages = game_spec().grammar.packet, []
    for one in parse(layout, data):
        inner = [Part("id", "message id", one.id), _payload("messages", one.id, one.payload)]
        messages.append(Part("message", "message", (one.id, one.payload), inner, tuple))
    listed = Part("messages", "messages", data, messages, join)
    return _wrapped("framing", "packet", data, listed, lambda made: made)


def _protobuf(name: str, data: bytes) -> Part:
    message, reader, fields = game_spec().protos.parse(name, data), BitReader(data), []
    while reader.remaining:
        start = reader.position // 8
        tag = _VARINT.parse_stream(reader)
        field = message.DESCRIPTOR.fields_by_number[tag >> 3]
        if tag & 7 == VARINT:
            inner, spell = Part("number", field.full_name, _VARINT.parse_stream(reader)), varint
        elif tag & 7 == BYTES:
            content = reader.read_bytes(8 * _VARINT.parse_stream(reader))
            inner, spell = _content(message, field, content), lambda new: varint(len(new)) + new
        else:
            content = reader.read_bytes(32 if tag & 7 == FIXED32 else 64)
            inner, spell = Part("float", field.full_name, content), bytes
        wrap = partial(lambda tag, spell, new: varint(tag) + spell(new), tag, spell)
        fields.append(_wrapped("field", name, data[start : reader.position // 8], inner, wrap))
    listed = Part("fields", name, data, fields, b"".join)
    return _wrapped("framing", name, data, listed, lambda made: made)


def _content(message: Any, field: Any, data: bytes) -> Part:
    name = field.full_name
    if field.message_type:
        return _protobuf(field.message_type.full_name, data)
    if name == "CDemoPacket.data":
        return _packet(data)
    if name == "CDemoSendTables.data":
        inner = _protobuf("CSVCMsg_FlattenedSerializer", parse(SendTablesData, data))
        return _wrapped("framing", name, data, inner, partial(build, SendTablesData))
    if field.name == "string_data":
        unwrap = _packed if getattr(message, "data_compressed", False) else _plain
        return unwrap(data, partial(Part, "table entries", name))
    kinds = {"entity_data": "entity data", "serialized_entities": "bits", "data": "bits"}
    return Part(kinds.get(field.name, "text"), name, data)
