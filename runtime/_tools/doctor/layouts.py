"""The codec of each path of a class, under any choices of rows."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache, partial

from grammar.errors import BadLayout, GrammarError
from grammar.field_paths import Path
from grammar.text import to_text
from grammar.vocabulary.codec import Codec
from grammar.vocabulary.field_codecs import Codecs, Parameters
from grammar.vocabulary.spec import Row
from runtime._core.engine.engine import Engine
from runtime._core.schema.nodes import Field, Leaf, Node, Pointer, Struct, Vector, child_name
from runtime._core.schema.rules import FieldKeys, split_type
from runtime._core.schema.send_tables import Schema
from runtime._core.spec.sections import Container
from runtime._errors import ReplayError
from runtime._tools.doctor.overlay import rows_as_toml
from runtime._tools.doctor.spec_keys import (
    KEEP,
    KINDS,
    Choices,
    SpecKey,
    fields_in,
    leaf_of,
    rows_over,
    type_of,
)

Variants = frozenset[tuple[Path, int]]
"""Which serializer each polymorphic pointer of an entity has chosen."""
Kinds = frozenset[tuple[SpecKey, str]]


@dataclass(slots=True, eq=False)
class FieldSlot:
    """The field or element that a path leads to."""

    path: Path
    name: str
    field: Field | None
    node: Node | None
    codec: Codec | None
    """Its codec, or None if the path leads to no value."""
    kinds: tuple[SpecKey, ...] = ()
    """The unknown containers on the way."""
    rows: tuple[SpecKey, ...] = ()
    """The rows that could set its codec, by rank."""
    new: tuple[SpecKey, ...] = ()
    """Those of `rows` whose name no spec knows."""


class Layouts:
    """The schema as the search sees it. The engine must have been through sign-on."""

    def __init__(self, engine: Engine) -> None:
        self.replay_reader, self.spec = engine.replay_reader, engine.game_spec.spec
        self.length_limit = engine.game_spec.limits["vector_length"]
        self._schema, self._tables = engine.schema, engine.sign_on.declared.serializers
        config = engine.server_info and engine.server_info.game_session_config
        self._aliases = config.quantized_float_encoder_aliases if config else ()
        self._alias_names = {to_text(alias.name) for alias in self._aliases}
        widths = self._tables.coord_size_params.ListFields()
        self._codecs = Codecs(self.spec, {field.name: value for field, value in widths})
        self._rows_over = partial(rows_over, self.spec, FieldKeys(self.spec))
        self.asked_for: dict[str, Struct] = {}
        self.slot = cache(self._slot)
        self.codec = cache(self._codec)
        self.new_names = cache(self._new_names)
        self.polymorphic_paths = cache(self._polymorphic_paths)
        self._schema_with = cache(self._schema_with_kind)
        self._is_container = cache(self._is_listed_container)
        self._with_new_names = cache(self._fields_with_new_names)
        self._new: dict[Node, tuple[SpecKey, ...]] = {}

    def struct(self, class_name: str) -> Struct:
        if class_name not in self.asked_for:
            self.asked_for[class_name] = self._schema.struct(class_name)
        return self.asked_for[class_name]

    def slot_codec(self, slot: FieldSlot, choices: Choices) -> Codec | None:
        """Return a slot's codec under these choices, or None if they make none for it."""
        for spec_key in slot.rows:
            if (spec_key in choices or spec_key in slot.new) and choices[spec_key] != KEEP:
                assert slot.field is not None
                return self.field_codec(slot.field, choices[spec_key])
        return slot.codec

    def field_codec(self, field: Field, expression: str) -> Codec | None:
        return self.codec(expression, field.parameters._replace(type=type_of(field)))

    def _codec(self, expression: str, parameters: Parameters) -> Codec | None:
        try:
            return self._codecs.of(Row({"wire": expression}, "the search", expression), parameters)
        except BadLayout:
            return None

    def users(self, classes: Iterable[str], choices: Choices) -> dict[SpecKey, dict[str, Field]]:
        """Return the fields, as `Serializer.field`, of each new name and of each chosen row."""
        found: dict[SpecKey, dict[str, Field]] = {}
        revised = {spec_key for spec_key in choices if not self.is_new(spec_key)}
        structs = tuple(self.structs(classes))
        for owner, declared in fields_in(structs) if revised else self._with_new_names(structs):
            kind = self._kind_key(declared)
            position = owner.fields.index(declared) if kind and choices.get(kind) else None
            field = declared if position is None else self._field(owner, position, choices)
            rows = revised.intersection(self._rows_over(owner, field) if revised else ())
            for spec_key in (*filter(None, [kind]), *self._new_rows(owner, field), *rows):
                found.setdefault(spec_key, {})[f"{owner.name}.{field.name}"] = field
        return found

    def _fields_with_new_names(self, structs: tuple[Struct, ...]) -> list[tuple[Struct, Field]]:
        return [pair for pair in fields_in(structs) if self._unknown_keys(*pair)]

    def structs(self, classes: Iterable[str]) -> list[Struct]:
        """Return the classes' structs. Broken ones are left for decoding to report."""
        structs = []
        for name in classes:
            with suppress(GrammarError, ReplayError):
                structs.append(self.struct(name))
        return structs

    def is_new(self, spec_key: SpecKey) -> bool:
        section, name = spec_key
        row = self.spec[section].get(name)
        if section == KINDS:
            return not self._is_container(name)
        is_named = section == "types" or (section == "encoders" and name not in self._alias_names)
        return is_named and (row is None or bool(row.get("guess")))

    def _new_names(self, class_name: str) -> frozenset[SpecKey]:
        pairs = self._with_new_names(tuple(self.structs([class_name])))
        return frozenset(spec_key for pair in pairs for spec_key in self._unknown_keys(*pair))

    def _unknown_keys(self, owner: Struct, field: Field) -> tuple[SpecKey, ...]:
        if (known := self._new.get(field.node)) is None:
            kind = filter(None, [self._kind_key(field)])
            known = self._new[field.node] = (*kind, *self._new_rows(owner, field))
        return known

    def _new_rows(self, owner: Struct, field: Field) -> tuple[SpecKey, ...]:
        if (leaf := leaf_of(field)) is None or not (leaf.guessed or field.parameters.encoder):
            return ()
        rows = filter(self.is_new, self._rows_over(owner, field))
        return tuple(row for row in rows if leaf.guessed or row.section != "types")

    def _kind_key(self, field: Field) -> SpecKey | None:
        declared = split_type(field.declared_type)
        is_known = declared.is_pointer if leaf_of(field) is None else self._is_value(declared.base)
        is_known |= self._is_container(declared.base)
        return None if is_known or not declared.base else SpecKey(KINDS, declared.base)

    def _is_value(self, base: str) -> bool:
        return not self.is_new(SpecKey("types", base))

    def _is_listed_container(self, base: str) -> bool:
        rows = self.spec[KINDS]
        return base in rows or any(fnmatchcase(base, key) for key in rows if "*" in key)

    def other_kind(self, field: Field) -> Container:
        """Return what a field of an unknown container is, if not what it is taken for."""
        if leaf_of(field) is None:
            return Container.POINTER
        return Container.VECTOR if split_type(field.declared_type).size is None else Container.VALUE

    def _field(self, owner: Struct, position: int, kinds: Mapping[SpecKey, str]) -> Field:
        field = owner.fields[position]
        if kinds and (spec_key := self._kind_key(field)) and (kind := kinds.get(spec_key)):
            schema = self._schema_with(spec_key, kind)
            return schema.struct(owner.name, owner.version).fields[position]
        return field

    def _schema_with_kind(self, spec_key: SpecKey, kind: str) -> Schema:
        replay_reader = self.replay_reader
        layers = replay_reader.layers.with_text("the search", rows_as_toml({spec_key: kind}))
        return Schema(
            layers.merged(replay_reader.game, replay_reader.build), self._tables, self._aliases
        )

    def _slot(self, struct: Struct, path: Path, kinds: Kinds, variants: Variants) -> FieldSlot:
        """Make a path's slot from its parent's, which is cached."""
        node: Node | None = struct
        on_the_way: tuple[SpecKey, ...] = ()
        name, field = "", None
        if len(path) > 1:
            above = self.slot(struct, path[:-1], kinds, variants)
            node, name, field, on_the_way = above.node, above.name, above.field, above.kinds
        if isinstance(node, Pointer):
            chosen = dict(variants).get(path[:-1], 0)
            node = node.variants[chosen] if chosen < len(node.variants) else None
        position = path[-1]
        if isinstance(node, Struct) and 0 <= position < len(node.fields):
            name, field = child_name(name, node, position), node.fields[position]
            if (asked := self._unknown_keys(node, field)) and asked[0].section == KINDS:
                on_the_way = (*on_the_way, asked[0])
                field = self._field(node, position, dict(kinds))
            new = asked and self._new_rows(node, field)
            rows = self._rows_over(node, field) if leaf_of(field) else ()
            return FieldSlot(path, name, field, field.node, field.node.codec, on_the_way, rows, new)
        if isinstance(node, Vector) and 0 <= position < self.length_limit:
            codec = node.element.codec if isinstance(node.element, Leaf) else None
            name = child_name(name, node, position)
            return FieldSlot(
                path, name, field, node.element, codec, on_the_way, above.rows, above.new
            )
        return FieldSlot(path, f"{name}/{position}".lstrip("/"), field, None, None, on_the_way)

    def _polymorphic_paths(self, struct: Struct, depth: int = 4) -> list[Path]:
        """Return the paths of a struct's polymorphic pointers, through plain pointers too."""
        paths: list[Path] = []
        for position, field in enumerate(struct.fields if depth else ()):
            if isinstance(field.node, Pointer) and len(field.node.variants) > 1:
                paths.append((position,))
            elif isinstance(field.node, Pointer):
                inner = self.polymorphic_paths(field.node.variants[0], depth - 1)
                paths += [(position, *path) for path in inner]
        return paths
