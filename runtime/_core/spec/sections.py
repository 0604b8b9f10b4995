"""Which sections a spec file may have, and what their rows may say."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from grammar.vocabulary.field_codecs import Parameters
from runtime._core.spec.built_in import GAME_PATHS, split_sections


class RecordRole(StrEnum):
    """What the decoder does with a kind of record."""

    HEADER = "header"
    SUMMARY = "summary"
    SYNC = "sync"
    STOP = "stop"
    SEND_TABLES = "send_tables"
    CLASS_INFO = "class_info"
    STRING_TABLES = "string_tables"
    SIGNON_PACKET = "signon_packet"
    PACKET = "packet"
    FULL_PACKET = "full_packet"


class MessageRole(StrEnum):
    """What the decoder does with a kind of message."""

    TICK = "tick"
    SERVER_INFO = "server_info"
    SERIALIZERS = "serializers"
    CREATE_TABLE = "create_table"
    UPDATE_TABLE = "update_table"
    CLEAR_TABLES = "clear_tables"
    ENTITIES = "entities"


class Container(StrEnum):
    """How a type holds other values."""

    POINTER = "pointer"
    VECTOR = "vector"
    VALUE = "value"


class Personal(StrEnum):
    """How `--anonymize` treats a value. specs/engine/personal.toml explains each."""

    NAME = "name"
    STEAM_ID = "steam_id"
    ACCOUNT_ID = "account_id"
    TEXT = "text"
    MENTION = "mention"
    HOST = "host"
    DIRECTORY = "directory"
    DROP = "drop"
    KEEP = "keep"


class Expression(str):
    """Marks a key whose text is in the language of `grammar.vocabulary.expressions`."""


@dataclass(frozen=True)
class Section:
    """What the rows of one section may say."""

    keys: Mapping[str, Any]
    """Each key's type. `name = x` is short for a row whose first key is x."""
    required: tuple[str, ...] = ()
    fixed: bool = False
    """The engine asks for these rows by name, and each keeps the keys and types it has there."""
    closed: bool = False
    """Code asks for these rows by name too, but it is a game's file that has them."""
    sample: Mapping[str, Any] = field(default_factory=dict)
    """Stand-ins for what this section's conditions can name, to check them with."""
    inherits: bool = False
    """A row keeps the keys that it does not give from the row that it replaces."""


_PARTS = Section({"wire": Expression, "value": object}, fixed=True)
_SETTINGS = Section({"value": object}, required=("value",), closed=True)
_ALIASES = Section({"same_as": str}, required=("same_as",))
_PERSONAL = Section({"kind": Personal}, required=("kind",))
_PROTO_KEYS = Section({"field": str}, required=("field",))

_ENGINE_SECTIONS: Mapping[str, Section] = {
    "about": _PARTS,
    "record": _PARTS,
    "message": _PARTS,
    "table_entry": _PARTS,
    "tables": _PARTS,
    "entity": _PARTS,
    "entity_commands": _PARTS,
    "handles": _PARTS,
    "writing": _PARTS,
    "pseudonyms": _PARTS,
    "personal_fields": _PERSONAL,
    "personal_messages": _PERSONAL,
    "personal_events": _PERSONAL,
    "personal_tables": Section({"message": str, "key": Personal, "value": Personal}),
    "limits": _PARTS,
    "broadcast": _PARTS,
    "world": _PARTS,
    "clock": _SETTINGS,
    "proto_keys": Section({"message": str}, required=("message",)),
    "event_keys": Section({"id": int, "field": str}, required=("id", "field")),
    "field_aliases": _ALIASES,
    "class_aliases": _ALIASES,
    "field_path": Section(
        {
            "steps": str,
            "number": int,
            "weight": int,
            "rank": int,
            "when": Expression,
            "valve_name": str,
        },
        required=("steps", "number", "weight"),
        sample={"step": 1, "pushed": 0},
    ),
    "constants": Section({"value": int}, required=("value",)),
    "codecs": Section({"wire": Expression}, required=("wire",)),
    "types": Section({"wire": Expression, "guess": bool}, required=("wire",)),
    "var_serializers": Section({"wire": Expression}),
    "encoders": Section({"wire": Expression, "guess": bool}),
    "fields": Section({"wire": Expression, "kind": Container, "type": str, "encoder": str}),
    "containers": Section({"kind": Container}, required=("kind",)),
    "quirks": Section(
        {"fields": list, "when": Expression, "set": dict},
        required=("fields", "set"),
        sample=Parameters()._asdict(),
    ),
    "records": Section({"id": int, "message": str, "role": RecordRole}, ("id",), inherits=True),
    "messages": Section({"id": int, "message": str, "role": MessageRole}, ("id",), inherits=True),
    "proto_fields": Section({"number": int, "type": str, "repeated": bool}),
    "enum_values": Section({"number": int}, required=("number",)),
}


def _game_sections() -> dict[str, Section]:
    """Return the sections that only a game's built-in files know. Each holds settings, unless the
    file's `[proto_keys]` says that its rows name the fields of a protobuf message."""
    found = {}
    for path in GAME_PATHS:
        texts = split_sections(path).sections
        keyed = tomllib.loads(texts.get("proto_keys", b"").decode()).get("proto_keys", ())
        for name in (name for name in texts if name not in _ENGINE_SECTIONS):
            found[name] = _PROTO_KEYS if name in keyed else _SETTINGS
    return found


SECTIONS: Mapping[str, Section] = {**_ENGINE_SECTIONS, **_game_sections()}
COMMON_KEYS: Mapping[str, Any] = {"doc": str, "ref": str, "builds": list}
ID_SECTIONS = ("records", "messages")
PROTO_SECTIONS = ("proto_fields", "enum_values")
"""The sections whose built-in rows come from protos/."""
ALIAS_SECTIONS = ("field_aliases", "class_aliases")

# The game and the build are read through these, so these cannot depend on them.
FRAMING = ("record", "message", "broadcast")
