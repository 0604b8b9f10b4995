"""The send tables, turned into structs as classes first need them."""

from collections.abc import Iterable
from typing import Any

from grammar.codecs import Codecs, Parameters
from grammar.errors import BadLayout, Malformed
from grammar.spec import Spec
from grammar.text import to_text
from runtime._errors import ReplayDataError
from runtime._schema.nodes import Field, Struct
from runtime._schema.rules import Declaration, Rules, split_type

_NO_SEND_NODE = "(root)"


class Schema:
    """Of a CSVCMsg_FlattenedSerializer. `aliases` are the server's named float encoders."""

    def __init__(self, spec: Spec, message: Any, aliases: Iterable[Any] = ()) -> None:
        widths = {field.name: value for field, value in message.coord_size_params.ListFields()}
        self._rules = Rules(Codecs(spec, widths))
        self._aliases = {to_text(alias.name): alias for alias in aliases}
        self._symbols = [to_text(symbol) for symbol in message.symbols]
        self._declared_fields = message.fields
        self.serializers = {
            (
                self._symbol(serializer, "serializer_name_sym"),
                serializer.serializer_version,
            ): serializer
            for serializer in message.serializers
        }
        self._structs: dict[tuple[str, int], Struct] = {}
        self._shared_fields: dict[int, Field] = {}
        self._referenced: set[Struct] = set()
        self._unfilled: list[Struct] = []

    def struct(self, name: str, version: int = 0) -> Struct:
        """A serializer with all that it refers to. A class's is the one of its name, version 0."""
        root = self._reference(name, version)
        while self._unfilled:
            struct = self._unfilled[0]
            is_special = struct.name in self._rules.special_serializers
            made = {} if is_special else self._shared_fields
            indices = self.serializers[struct.name, struct.version].fields_index[:]
            for index in sorted(set(indices) - made.keys()):
                made[index] = self._field(struct.name, index)
            struct.fields = [made[index] for index in indices]
            del self._unfilled[0]
        return root

    def named(self, name: str, version: int = 0) -> Struct:
        """The same object as `struct` gives, but perhaps still without its fields."""
        if (name, version) not in self._structs:
            if (name, version) not in self.serializers:
                raise Malformed(f"the send tables lack the serializer {name}, version {version}")
            self._structs[name, version] = Struct(name, version)
        return self._structs[name, version]

    def _reference(self, name: str, version: int) -> Struct:
        if (struct := self.named(name, version)) not in self._referenced:
            self._referenced.add(struct)
            self._unfilled.append(struct)
        return struct

    def _symbol(self, message: Any, key: str) -> str:
        if not message.HasField(key):
            return ""
        if not 0 <= (index := getattr(message, key)) < len(self._symbols):
            raise Malformed(f"the send tables refer to symbol {index}, which they lack")
        return self._symbols[index]

    def _field(self, serializer: str, index: int) -> Field:
        if not 0 <= index < len(self._declared_fields):
            raise Malformed(
                f"the serializer {serializer} refers to field {index}, which is missing"
            )
        field = self._declared_fields[index]
        name, declared_type = (
            self._symbol(field, "var_name_sym"),
            self._symbol(field, "var_type_sym"),
        )
        declaration = Declaration(
            name,
            declared_type,
            self._parameters(field, declared_type),
            self._symbol(field, "var_serializer_sym"),
            self._variants(field),
        )
        try:
            parameters, node = self._rules.apply(serializer, declaration)
        except BadLayout as error:
            raise ReplayDataError(f"a field has no codec: {error}", field=name) from None
        send_node = self._symbol(field, "send_node_sym")
        return Field(
            name, "" if send_node == _NO_SEND_NODE else send_node, declared_type, parameters, node
        )

    def _parameters(self, field: Any, declared_type: str) -> Parameters:
        encoder = self._symbol(field, "var_encoder_sym")
        high = field.high_value if field.HasField("high_value") else 1.0
        numbers = field.bit_count, field.encode_flags, field.low_value, high
        if (alias := self._aliases.get(encoder)) is not None and not field.HasField("bit_count"):
            high = alias.max_value if alias.HasField("max_value") else 1.0
            numbers = alias.bit_count, alias.encode_flags, alias.min_value, high
        base = split_type(declared_type).base
        return Parameters(base, encoder, *numbers, field.var_enum_info.is_signed_enum)

    def _variants(self, field: Any) -> list[Struct]:
        if not field.HasField("field_serializer_name_sym"):
            return []
        keys = [(self._symbol(field, "field_serializer_name_sym"), field.field_serializer_version)]
        for other in field.polymorphic_types:
            name = self._symbol(other, "polymorphic_field_serializer_name_sym")
            keys.append((name, other.polymorphic_field_serializer_version))
        return [self._reference(*key) for key in keys]
