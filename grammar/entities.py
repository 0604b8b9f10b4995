"""The entity data of svc_PacketEntities: a header for each entity, and blocks of fields.

`entity_stream` is the whole layout. `runtime._core.reference.entity_walker` walks it, the encoder
builds from it, and the fast engine lowers it.
"""

from enum import StrEnum
from typing import Any, Protocol

from construct import (
    Array,
    Construct,
    ExprAdapter,
    If,
    PrefixedArray,
    Struct,
    Switch,
    len_,
    obj_,
    this,
)

from grammar.errors import OverLimit
from grammar.field_paths import FieldPaths, Move, Path
from grammar.vocabulary.codec import Codec, plain
from grammar.vocabulary.field_codecs import Codecs
from grammar.vocabulary.integers import UInt
from grammar.vocabulary.members import Flat
from grammar.vocabulary.stream import BitReader, BitWriter
from grammar.vocabulary.structures import Flag, Never, Tag, UnlessPadding

STREAM_PARAMETERS = ("updated_entries", "legacy_is_delta")
"""The fields of the message that `entity_stream` depends on."""


class Command(StrEnum):
    UPDATE = "update"  # a field block follows
    LEAVE = "leave"  # the entity keeps its state, and goes dormant
    CREATE = "create"  # a field block follows, to be applied to the baseline
    DELETE = "delete"


def entity_stream(header: Construct, block: Construct, deletions: Construct) -> Struct:
    """The `entity_data` of a message. Up to a byte of padding follows it."""
    entry = Struct(
        "header" / Flat(header),
        "block" / If(has_block, block),
    )
    return Struct(
        "entries" / Array(this._params.updated_entries, entry),  # by rising index
        # Until 2024. A last byte's padding must not pass for a list, so one deletion must fit.
        "deletions" / If(this._params.legacy_is_delta, UnlessPadding(deletions, shortest=[1])),
    )


def least_deletion_bits(stream: Struct) -> int:
    """Return how many bits must follow the entries to be more than padding."""
    return stream.deletions.subcon.thensubcon.least_bits


def has_block(entry: Any) -> bool:
    header = entry["header"]
    if header["command"] is Command.UPDATE:
        return not header.get("no_block")
    return header["command"] is Command.CREATE


def entity_header(codecs: Codecs, class_count: int, has_visibility: bool = False) -> Construct:
    """Which entity an entry is for, and what happens to it.

    `has_visibility` is the message's has_pvs_vis_bits.
    """
    numbers = {command: codecs.spec["entity_commands"][command]["value"] for command in Command}
    create = Struct(
        "class_id" / UInt(class_count.bit_length()),
        "serial" / codecs.integer("entity", "serial"),
        "spawn_group" / codecs.integer("entity", "spawn_group"),
    )
    update = Struct(
        "no_block" / (Flag if has_visibility else Never),
        "active" / (Flag if has_visibility else Never),  # counts only where there is no block
    )
    return Struct(
        "gap" / codecs.integer("entity", "gap"),  # from the index before, at first from -1
        "command" / Tag(codecs.integer("entity", "command"), numbers),
        "details" / Switch(this.command, {Command.CREATE: create, Command.UPDATE: update}),
    )


class Fields(Protocol):
    """The entity that a block is applied to. A value can change the codecs of later paths."""

    def codec_at(self, path: Path) -> Codec: ...

    def write(self, path: Path, value: Any) -> None: ...


class FieldValue(Construct):
    """The value for the path at the same position. It needs the parameter `fields=`."""

    def _parse(self, stream: BitReader, context: Any, path: str) -> Any:
        fields, at = _target(context)
        value = fields.codec_at(at)._parsereport(stream, context, path)
        fields.write(at, plain(value))
        return value

    def _build(self, obj: Any, stream: BitWriter, context: Any, path: str) -> Any:
        fields, at = _target(context)
        fields.codec_at(at)._build(obj, stream, context, path)
        fields.write(at, plain(obj))
        return obj


def _target(context: Any) -> tuple[Fields, Path]:
    item = context["paths"][context["_index"]]
    return context["_params"]["fields"], item.path if isinstance(item, Move) else item


def field_block(paths: FieldPaths) -> Struct:
    """The fields that an update, a create or a baseline writes: all paths, then all values."""
    return Struct(
        "paths" / paths,
        "writes" / Array(len_(this.paths), FieldValue()),
    )


def trailing_deletions(codecs: Codecs) -> Construct:
    """Further entities to delete, as the gaps between their indices, counted from -1."""
    most = codecs.spec["limits"]["entities"]["value"]

    def checked(count: Any, _: Any) -> Any:
        OverLimit.check(plain(count), most, "entities", "{} entities are deleted at once")
        return count

    return PrefixedArray(
        ExprAdapter(codecs.integer("entity", "deletion_count"), checked, obj_),
        codecs.integer("entity", "deletion_gap"),
    )
