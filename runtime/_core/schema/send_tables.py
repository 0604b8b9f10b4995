"""The send tables, turned into structs as classes first need them."""

from collections.abc import Iterable
from copy import copy
from threading import Lock
from typing import Any, Self

from grammar.errors import BadLayout, Malformed, OverLimit
from grammar.text import to_text
from grammar.vocabulary.field_codecs import Codecs, Parameters
from grammar.vocabulary.spec import Spec
from runtime._core.schema.extent import Extents
from runtime._core.schema.nodes import Field, Leaf, Pointer, Struct, Vector
from runtime._core.schema.reach import structs_in
from runtime._core.schema.rules import Declaration, Rules, split_type, value_type
from runtime._errors import ReplayDataError

GUESSED_ENCODER = "encoder "
_NO_SEND_NODE = "(root)"
_MOST_CODECS_KEPT = 16
_Declared = tuple[str, Parameters, Leaf | Vector | Pointer, str]  # a `Field` without its names
_codecs: dict[object, Codecs] = {}


def _shared_codecs(spec: Spec, widths: dict[str, int]) -> Codecs:
    """Return the codecs for a spec and a replay's widths. Replays with the same ones share them."""
    key = id(spec), *widths.items()  # the codecs keep the spec alive, and so its id unique
    if (found := _codecs.get(key)) is None:
        if len(_codecs) >= _MOST_CODECS_KEPT:
            _codecs.clear()
        found = _codecs[key] = Codecs(spec, widths)
    return found


class Schema:
    """The structs of a CSVCMsg_FlattenedSerializer. `aliases` are the server's float encoders."""

    def __init__(self, spec: Spec, message: Any, aliases: Iterable[Any] = ()) -> None:
        self._limits, self._fields_listed = spec["limits"], 0
        declared = len(message.fields) + len(message.serializers)
        self._check(declared, "schema_declarations", "the send tables have {} declarations")
        self._texts: dict[int, str] = {}
        widths = {field.name: value for field, value in message.coord_size_params.ListFields()}
        self._rules = Rules(_shared_codecs(spec, widths))
        self._extents = Extents(spec)
        self._aliases = {to_text(alias.name): alias for alias in aliases}
        self._encoders = spec["encoders"]
        self._symbols, self._declared_fields = message.symbols, message.fields
        self._serializers = {
            (self._symbol(one, "serializer_name_sym"), one.serializer_version): one
            for one in message.serializers
        }
        self._structs: dict[tuple[str, int], Struct] = {}
        self._shared_fields: dict[int, Field] = {}
        self._nameless = type(message)().fields.add()
        self._shared_nodes: dict[bytes, _Declared] = {}
        self._guessed: dict[Leaf | Vector | Pointer, list[str]] = {}
        self._referenced: set[Struct] = set()
        self._unfilled: list[Struct] = []
        self._lock = Lock()
        self._needed: set[Struct] = set()
        self.original: Schema | None = None
        """For a schema from `shared`, the one whose structs it has."""

    @property
    def fits_limits(self) -> bool:
        """Whether all the serializers could be in use at once."""
        listed = sum(len(one.fields_index) for one in self._serializers.values())
        return bool(listed <= self._limits["schema_fields"]["value"])

    def shared(self) -> Self:
        """Return a schema with the same structs, for another pass in any thread.

        It has guesses of its own. What it does not fill itself, it does not count towards
        `limits.schema_fields`, so share only a schema that `fits_limits`.
        """
        other = copy(self)
        other.original, other._needed, other._fields_listed = self, set(), 0
        return other

    def struct(self, name: str, version: int = 0) -> Struct:
        """Return a serializer with all that it refers to. A class's has its name, and version 0."""
        with self._lock:
            self._needed.add(root := self._reference(name, version))
            self._fill_referenced()
            self._extents.check(root)
        return root

    def _fill_referenced(self) -> None:
        try:
            for struct in self._unfilled:  # which grows meanwhile
                self._fill(struct)
        except BaseException:
            # So that the fault comes again for each class that holds it, and for no other.
            self._referenced.difference_update(self._unfilled)
            self._shared_fields.clear()
            self._shared_nodes.clear()
            raise
        finally:
            self._unfilled.clear()

    def named(self, name: str, version: int = 0) -> Struct:
        """Return the same object as `struct`, but perhaps still without its fields."""
        if (name, version) not in self._structs:
            if (name, version) not in self._serializers:
                raise Malformed(f"the send tables lack the serializer {name}, version {version}")
            self._structs.setdefault((name, version), Struct(name, version))
        return self._structs[name, version]

    @property
    def guesses(self) -> dict[str, list[str]]:
        """The types and encoders that no spec knows, in the classes needed so far.

        An encoder's key is `encoder NAME`. Each has a list of its fields, as `Serializer.field`.
        """
        found: dict[str, dict[str, None]] = {}
        needed = structs_in(*self._needed) if self._guessed else ()
        for struct in sorted(needed, key=lambda one: (one.name, one.version)):
            for field in struct.fields:
                for name in self._guessed.get(field.node, ()):
                    found.setdefault(name, {})[f"{struct.name}.{field.name}"] = None
        return {name: list(fields) for name, fields in found.items()}

    def _reference(self, name: str, version: int) -> Struct:
        if (struct := self.named(name, version)) not in self._referenced:
            self._referenced.add(struct)
            self._unfilled.append(struct)
        return struct

    def _fill(self, struct: Struct) -> None:
        listed = self._serializers[struct.name, struct.version].fields_index
        self._fields_listed += len(listed)
        self._check(self._fields_listed, "schema_fields", "the serializers in use list {} fields")
        made = {} if struct.name in self._rules.special_serializers else self._shared_fields
        indices = listed[:]
        for index in sorted(set(indices).difference(made)):
            made[index] = self._field(struct.name, index)
        struct.fields = [made[index] for index in indices]

    def _symbol(self, message: Any, key: str) -> str:
        if not (index := getattr(message, key)) and not message.HasField(key):
            return ""
        if index not in self._texts:
            if not 0 <= index < len(self._symbols):
                raise Malformed(f"the send tables refer to symbol {index}, which they lack")
            symbol = self._symbols[index]
            self._check(len(symbol), "name_bytes", "a name in the send tables has {} bytes")
            self._texts[index] = to_text(symbol)
        return self._texts[index]

    def _check(self, size: int, row: str, claim: str) -> None:
        OverLimit.check(size, self._limits[row]["value"], row, claim)

    def _field(self, serializer: str, index: int) -> Field:
        """Make a field. Those that are declared alike but for their names share one node."""
        if not 0 <= index < len(self._declared_fields):
            raise Malformed(
                f"the serializer {serializer} refers to field {index}, which is missing"
            )
        field, nameless = self._declared_fields[index], self._nameless
        name, send_node = self._symbol(field, "var_name_sym"), self._symbol(field, "send_node_sym")
        if name in self._rules.named_fields:
            declared = self._declared(serializer, name, field)
        else:
            nameless.CopyFrom(field)
            nameless.var_name_sym = nameless.send_node_sym = 0
            if (key := nameless.SerializeToString()) not in self._shared_nodes:
                self._shared_nodes[key] = self._declared(serializer, name, field)
            declared = self._shared_nodes[key]
        return Field(name, "" if send_node == _NO_SEND_NODE else send_node, *declared)

    def _declared(self, serializer: str, name: str, field: Any) -> _Declared:
        declared_type = self._symbol(field, "var_type_sym")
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
        if isinstance(leaf := node.element if isinstance(node, Vector) else node, Leaf):
            if leaf.guessed:
                self._guessed[node] = [value_type(declared_type, node)]
            encoder = parameters.encoder
            row = self._encoders.get(encoder)
            if encoder and encoder not in self._aliases and (row is None or row.get("guess")):
                self._guessed.setdefault(node, []).append(GUESSED_ENCODER + encoder)
        elif isinstance(node, Vector) and node.guessed:
            self._guessed[node] = [parameters.type]
        return declared_type, parameters, node, declaration.var_serializer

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
