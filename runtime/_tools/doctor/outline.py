"""What a replay's send tables declare, as they spell it. No codec is needed for that."""

import json
import math
from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any, NamedTuple

from grammar.errors import GrammarError, Malformed
from grammar.records import SendTablesData
from grammar.text import to_text
from grammar.vocabulary.floats import single
from grammar.vocabulary.stream import parse
from runtime._core.records.reader import ReplayReader
from runtime._core.schema.rules import split_type
from runtime._core.spec.protobuf import present
from runtime._core.spec.sections import MessageRole, RecordRole
from runtime._errors import ReplayDataError

Key = tuple[str, int]
"""A serializer's name and version."""

_NUMBERS = {"bits": "bit_count", "low": "low_value", "high": "high_value", "flags": "encode_flags"}
_SYMBOLS = {"encoder": "var_encoder_sym", "var_serializer": "var_serializer_sym"}
_AFTER_SIGN_ON = (RecordRole.SYNC, RecordRole.PACKET, RecordRole.FULL_PACKET, RecordRole.STOP)


class Declared(NamedTuple):
    name: str
    send_node: str
    facts: dict[str, Any]
    """Its `type`, and whichever other attributes the send tables state."""
    holds: list[Key]

    @property
    def bases(self) -> list[str]:
        """The base of its type, and that of the type between the angle brackets."""
        outer = split_type(self.facts["type"])
        return [outer.base, *([split_type(outer.inner).base] if outer.inner else [])]


class Outline:
    def __init__(self, replay_reader: ReplayReader) -> None:
        self.replay_reader = replay_reader
        self.fields = cache(self._fields)
        try:
            self._tables, self.classes = self._read_sign_on()
            self._symbols = [*map(to_text, self._tables.symbols)]
            self._serializers = {
                (self._symbol(one, "serializer_name_sym"), one.serializer_version): one
                for one in self._tables.serializers
            }
            self.declared = [*map(self._declared, self._tables.fields)]
        except GrammarError as error:
            raise ReplayDataError(str(error)) from None

    @cached_property
    def constants(self) -> dict[str, Any]:
        """The widths that the replay states, and the float encoders that its server names."""
        found = {f.name: value for f, value in self._tables.coord_size_params.ListFields()}
        info = self.replay_reader.server_info
        for alias in info.game_session_config.quantized_float_encoder_aliases if info else ():
            numbers = {f.name: _short(value) for f, value in alias.ListFields() if f.name != "name"}
            found[to_text(alias.name)] = numbers
        return found

    def serializers(self) -> Iterator[Key]:
        return iter(self._serializers)

    def _fields(self, key: Key) -> dict[str, Declared]:
        """Return a serializer's fields by name. Names that repeat have their send node too."""
        indices = self._serializers[key].fields_index if key in self._serializers else ()
        if any(not 0 <= index < len(self.declared) for index in indices):
            raise ReplayDataError(f"the serializer {key[0]} refers to a field that is missing")
        fields = [self.declared[index] for index in indices]
        counts = Counter(field.name for field in fields)
        return {f"{f.send_node}.{f.name}" if counts[f.name] > 1 else f.name: f for f in fields}

    def _read_sign_on(self) -> tuple[Any, list[str]]:
        game_spec, tables, classes = self.replay_reader.game_spec, None, []
        for record in self.replay_reader.records():
            role = game_spec.record_roles.get(record.kind)
            if role in _AFTER_SIGN_ON:
                break
            if role not in (
                RecordRole.SEND_TABLES,
                RecordRole.CLASS_INFO,
                RecordRole.SIGNON_PACKET,
            ):
                continue
            message = game_spec.parse(role, record.payload(game_spec.limits["record_bytes"]))
            if role is RecordRole.CLASS_INFO:
                classes = [to_text(one.network_name) for one in message.classes]
            elif role is RecordRole.SEND_TABLES:
                data = parse(SendTablesData, message.data)
                tables = game_spec.parse(MessageRole.SERIALIZERS, data)
            elif tables is None:
                for inner in parse(game_spec.grammar.packet, message.data):
                    if game_spec.message_roles.get(inner.id) is MessageRole.SERIALIZERS:
                        tables = game_spec.parse(MessageRole.SERIALIZERS, inner.payload)
            if tables is not None and classes:
                return tables, classes
        raise Malformed("the replay has no send tables, or no list of classes")

    def _symbol(self, message: Any, key: str) -> str:
        if (index := present(message, key)) is None:
            return ""
        if index not in range(len(self._symbols)):
            raise Malformed(f"the send tables have no symbol {index}")
        return self._symbols[index]

    def _declared(self, field: Any) -> Declared:
        holds = []
        if own := self._symbol(field, "field_serializer_name_sym"):
            holds.append((own, field.field_serializer_version))
        for other in field.polymorphic_types:
            name = self._symbol(other, "polymorphic_field_serializer_name_sym")
            holds.append((name, other.polymorphic_field_serializer_version))
        facts = {
            **{name: self._symbol(field, key) or None for name, key in _SYMBOLS.items()},
            **{name: present(field, key) for name, key in _NUMBERS.items()},
            "signed_enum": field.var_enum_info.is_signed_enum or None,
            "holds": " or ".join(name for name, _ in holds) or None,
        }
        stated = {name: _short(fact) for name, fact in facts.items() if fact is not None}
        return Declared(
            self._symbol(field, "var_name_sym"),
            self._symbol(field, "send_node_sym"),
            {"type": self._symbol(field, "var_type_sym"), **stated},
            holds,
        )


def _short(fact: Any) -> Any:
    """Drop the digits that widening adds to a float32. Infinity and NaN become text, for JSON."""
    if not isinstance(fact, float):
        return fact
    if not math.isfinite(fact):
        return json.dumps(fact)
    return next(near for n in range(1, 18) if single(near := float(f"{fact:.{n}g}")) == fact)
