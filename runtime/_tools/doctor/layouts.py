"""Which codec each path of a class has, under any answers."""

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
    Answers,
    Question,
    fields_in,
    leaf_of,
    rows_over,
    type_of,
)

Variants = frozenset[tuple[Path, int]]
"""Which serializer each polymorphic pointer of an entity has chosen."""
Kinds = frozenset[tuple[Question, str]]


@dataclass(slots=True, eq=False)
class Slot:
    """Where a path leads."""

    path: Path
    name: str
    field: Field | None
    node: Node | None
    codec: Codec | None
    """None if the path leads to no value."""
    kinds: tuple[Question, ...] = ()
    """The unknown containers on the way."""
    rows: tuple[Question, ...] = ()
    """The rows that could set its codec, by rank."""
    new: tuple[Question, ...] = ()
    """Those of them whose name no spec knows."""


class Layouts:
    """Of an engine that has been through sign-on."""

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
        self.choosing_paths = cache(self._choosing_paths)
        self._schema_with = cache(self._schema_with_kind)
        self._is_container = cache(self._is_listed_container)
        self._with_new_names = cache(self._fields_with_new_names)
        self._new: dict[Node, tuple[Question, ...]] = {}

    def struct(self, class_name: str) -> Struct:
        if class_name not in self.asked_for:
            self.asked_for[class_name] = self._schema.struct(class_name)
        return self.asked_for[class_name]

    def slot_wire(self, slot: Slot, answers: Answers) -> Codec | None:
        """None if its answer makes no codec for this field."""
        for question in slot.rows:
            if (question in answers or question in slot.new) and answers[question] != KEEP:
                assert slot.field is not None
                return self.field_codec(slot.field, answers[question])
        return slot.codec

    def field_codec(self, field: Field, expression: str) -> Codec | None:
        return self.codec(expression, field.parameters._replace(type=type_of(field)))

    def _codec(self, expression: str, parameters: Parameters) -> Codec | None:
        try:
            return self._codecs.of(Row({"wire": expression}, "the search", expression), parameters)
        except BadLayout:
            return None

    def users(self, classes: Iterable[str], answers: Answers) -> dict[Question, dict[str, Field]]:
        """The fields, as `Serializer.field`, of each new name and of each answered row."""
        found: dict[Question, dict[str, Field]] = {}
        revised = {question for question in answers if not self.is_new(question)}
        structs = tuple(self.structs(classes))
        for owner, declared in fields_in(structs) if revised else self._with_new_names(structs):
            kind = self._kind_question(declared)
            position = owner.fields.index(declared) if kind and answers.get(kind) else None
            field = declared if position is None else self._field(owner, position, answers)
            rows = revised.intersection(self._rows_over(owner, field) if revised else ())
            for question in (*filter(None, [kind]), *self._new_rows(owner, field), *rows):
                found.setdefault(question, {})[f"{owner.name}.{field.name}"] = field
        return found

    def _fields_with_new_names(self, structs: tuple[Struct, ...]) -> list[tuple[Struct, Field]]:
        return [pair for pair in fields_in(structs) if self._questions(*pair)]

    def structs(self, classes: Iterable[str]) -> list[Struct]:
        """Without those whose send tables are broken: decoding says so if it ever matters."""
        structs = []
        for name in classes:
            with suppress(GrammarError, ReplayError):
                structs.append(self.struct(name))
        return structs

    def is_new(self, question: Question) -> bool:
        section, name = question
        row = self.spec[section].get(name)
        if section == KINDS:
            return not self._is_container(name)
        is_named = section == "types" or (section == "encoders" and name not in self._alias_names)
        return is_named and (row is None or bool(row.get("guess")))

    def _new_names(self, class_name: str) -> frozenset[Question]:
        pairs = self._with_new_names(tuple(self.structs([class_name])))
        return frozenset(question for pair in pairs for question in self._questions(*pair))

    def _questions(self, owner: Struct, field: Field) -> tuple[Question, ...]:
        if (known := self._new.get(field.node)) is None:
            kind = filter(None, [self._kind_question(field)])
            known = self._new[field.node] = (*kind, *self._new_rows(owner, field))
        return known

    def _new_rows(self, owner: Struct, field: Field) -> tuple[Question, ...]:
        if (leaf := leaf_of(field)) is None or not (leaf.guessed or field.parameters.encoder):
            return ()
        rows = filter(self.is_new, self._rows_over(owner, field))
        return tuple(row for row in rows if leaf.guessed or row.section != "types")

    def _kind_question(self, field: Field) -> Question | None:
        declared = split_type(field.declared_type)
        is_known = declared.is_pointer if leaf_of(field) is None else self._is_value(declared.base)
        is_known |= self._is_container(declared.base)
        return None if is_known or not declared.base else Question(KINDS, declared.base)

    def _is_value(self, base: str) -> bool:
        return not self.is_new(Question("types", base))

    def _is_listed_container(self, base: str) -> bool:
        rows = self.spec[KINDS]
        return base in rows or any(fnmatchcase(base, key) for key in rows if "*" in key)

    def other_kind(self, field: Field) -> Container:
        """What a field of an unknown container is, if not what it is taken for."""
        if leaf_of(field) is None:
            return Container.POINTER
        return Container.VECTOR if split_type(field.declared_type).size is None else Container.VALUE

    def _field(self, owner: Struct, position: int, kinds: Mapping[Question, str]) -> Field:
        field = owner.fields[position]
        if kinds and (question := self._kind_question(field)) and (kind := kinds.get(question)):
            schema = self._schema_with(question, kind)
            return schema.struct(owner.name, owner.version).fields[position]
        return field

    def _schema_with_kind(self, question: Question, kind: str) -> Schema:
        replay_reader = self.replay_reader
        layers = replay_reader.layers.with_text("the search", rows_as_toml({question: kind}))
        return Schema(
            layers.merged(replay_reader.game, replay_reader.build), self._tables, self._aliases
        )

    def _slot(self, struct: Struct, path: Path, kinds: Kinds, variants: Variants) -> Slot:
        """The slots of a path's beginnings are cached too, so this takes one step."""
        node: Node | None = struct
        on_the_way: tuple[Question, ...] = ()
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
            if (asked := self._questions(node, field)) and asked[0].section == KINDS:
                on_the_way = (*on_the_way, asked[0])
                field = self._field(node, position, dict(kinds))
            new = asked and self._new_rows(node, field)
            rows = self._rows_over(node, field) if leaf_of(field) else ()
            return Slot(path, name, field, field.node, field.node.codec, on_the_way, rows, new)
        if isinstance(node, Vector) and 0 <= position < self.length_limit:
            codec = node.element.codec if isinstance(node.element, Leaf) else None
            name = child_name(name, node, position)
            return Slot(path, name, field, node.element, codec, on_the_way, above.rows, above.new)
        return Slot(path, f"{name}/{position}".lstrip("/"), field, None, None, on_the_way)

    def _choosing_paths(self, struct: Struct, depth: int = 4) -> list[Path]:
        """Of its polymorphic pointers, as far as plain pointers lead to them."""
        paths: list[Path] = []
        for position, field in enumerate(struct.fields if depth else ()):
            if isinstance(field.node, Pointer) and len(field.node.variants) > 1:
                paths.append((position,))
            elif isinstance(field.node, Pointer):
                inner = self.choosing_paths(field.node.variants[0], depth - 1)
                paths += [(position, *path) for path in inner]
        return paths
