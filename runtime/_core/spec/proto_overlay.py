"""Applies `[proto_fields]` and `[enum_values]` to the descriptors of protos/."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from itertools import count
from typing import Any

from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorSet

from grammar.errors import BadLayout, suggestion
from grammar.vocabulary.spec import Row
from runtime._core.spec.merge import by_number
from runtime._core.spec.protobuf import Protos, built_in_files

_FAMILIES = {
    "an integer": "int32 int64 uint32 uint64 sint32 sint64 fixed32 fixed64 sfixed32 sfixed64",
    "a float": "float double",
    "a bool": "bool",
    "a string": "string",
    "bytes": "bytes",
}
_SCALARS = {name: family for family, names in _FAMILIES.items() for name in names.split()}
# Code reads fields by name, so one that is removed keeps its name, under a number from here on
# that nothing sends. The kernel's tables of tags grow with the numbers, so it is no higher.
_FIRST_PARKED = 2000
_MOST_NESTING, _MOST_COLUMNS = 16, 20_000


def type_of(field: Any) -> str:
    """Return a field's type as a spec spells it."""
    if field.type_name:
        return str(field.type_name.lstrip("."))
    name = FieldDescriptorProto.Type.Name(field.type).removeprefix("TYPE_").lower()
    return "string" if field.options.debug_redact else str(name)


def declared(scope: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the messages and enums of a file or a message, by their full names."""
    yield from ((prefix + enum.name, enum) for enum in scope.enum_type)
    for message in scope.nested_type if prefix else scope.message_type:
        yield prefix + message.name, message
        yield from declared(message, f"{prefix}{message.name}.")


def is_repeated(field: Any) -> bool:
    return bool(field.label == field.LABEL_REPEATED)


class ProtoOverlay:
    """A copy of the built-in descriptors, which rows can change.

    A message can be new only if it is in `named`, or is the type of a field. The kernel reads the
    `fixed` messages without protobuf's help, so only the numbers of their fields can change.
    """

    def __init__(self, named: Collection[str], fixed: Collection[str]) -> None:
        files = FileDescriptorSet()
        # In one file, any message can use any other. All have the same edition and options.
        self._file = files.file.add()
        for file in built_in_files().file:
            if not file.name.startswith("google/"):
                self._file.MergeFrom(file)
        self._file.ClearField("dependency")
        self._files, self._named, self._fixed = files, {*named}, fixed
        self._types = dict(declared(self._file))

    def apply(self, fields: Mapping[str, Row], values: Mapping[str, Row]) -> Protos:
        self._named.update(row["type"] for row in fields.values() if "type" in row)
        enums, messages = self._grouped(values, "value"), self._grouped(fields, "field")
        for owner, rows in enums.items():
            self._change_enum(self._types[owner], rows)
        for owner, rows in messages.items():
            self._change_message(owner, rows)
        sizes: dict[str, int] = {}
        for owner, rows in messages.items():
            with next(iter(rows.values())).blamed():
                self._columns(owner, (), sizes)
        try:
            return Protos(self._files)
        except TypeError as error:
            rows = {**fields, **values}
            named = (row for name, row in rows.items() if name.rpartition(".")[2] in str(error))
            with next(named, next(iter(rows.values()))).blamed():
                raise BadLayout(f"protobuf refuses it: {error}") from None

    def _grouped(self, rows: Mapping[str, Row], member: str) -> dict[str, dict[str, Row]]:
        groups: dict[str, dict[str, Row]] = defaultdict(dict)
        what = "message" if member == "field" else "enum"
        for name, row in rows.items():
            owner, _, own = name.rpartition(".")
            if owner in self._named and owner not in self._types and "." not in owner:
                holder = self._file.message_type if member == "field" else self._file.enum_type
                self._types[owner] = holder.add(name=owner)
            with row.blamed():
                if not hasattr(self._types.get(owner), member):
                    known = [name for name, one in self._types.items() if hasattr(one, member)]
                    raise BadLayout(
                        f"there is no {what} {owner}, and no other row asks for a new one."
                        + suggestion(owner, known)
                    )
                members = [one.name for one in getattr(self._types[owner], member)]
                is_whole = "number" in row and ("type" in row or member == "value")
                if own not in members and not is_whole:
                    needs = "" if "remove" in row else ", and a new one needs number and type"
                    near = suggestion(own, members)
                    raise BadLayout(f"{owner} has no {member} {own}{needs}.{near}")
            groups[owner][own] = row
        return groups

    def _change_enum(self, enum: Any, rows: Mapping[str, Row]) -> None:
        taken = by_number(rows, "number")
        kept = {v.name: v.number for v in enum.value if not (v.name in rows or v.number in taken)}
        kept |= {name: row["number"] for name, row in rows.items() if "number" in row}
        if 0 not in kept.values():  # an open enum must start at 0
            kept[f"{enum.name}_UNSPECIFIED"] = 0
        enum.ClearField("value")
        for name, number in sorted(kept.items(), key=lambda pair: pair[1] != 0):
            enum.value.add(name=name, number=number)
        enum.options.allow_alias = len({*kept.values()}) < len(kept)

    def _change_message(self, owner: str, rows: Mapping[str, Row]) -> None:
        message, taken = self._types[owner], by_number(rows, "number")
        fields = {field.name: field for field in message.field}
        used = {*taken, *(field.number for field in fields.values())}
        parking = (number for number in count(_FIRST_PARKED) if number not in used)
        for name, field in fields.items():
            row: Mapping[str, Any] = rows.get(name, {})
            if "remove" in row or (field.number in taken and "number" not in row):
                field.number, field.options.deprecated = next(parking), True
        for name, given in rows.items():
            with given.blamed():
                if name in fields:
                    self._change_field(fields[name], given, owner in self._fixed)
                else:
                    field = message.field.add(name=name, number=given["number"])
                    field.label = (
                        field.LABEL_REPEATED if given.get("repeated") else field.LABEL_OPTIONAL
                    )
                    self._set_type(field, given["type"])

    def _change_field(self, field: Any, row: Row, is_fixed: bool) -> None:
        field.number, old = row.get("number", field.number), type_of(field)
        if is_fixed and field.number >= _FIRST_PARKED:
            raise BadLayout(f"in this message, its number must be below {_FIRST_PARKED}")
        if (new := row.get("type", old)) != old:
            self._set_type(field, new)
        if is_fixed and new != old:
            raise BadLayout(f"the decoder relies on its being {old}: only its number can change")
        if _SCALARS.get(new, new) != _SCALARS.get(old, old) or (
            row.get("repeated", is_repeated(field)) != is_repeated(field)
        ):
            kind = _SCALARS.get(old, old)
            raise BadLayout(
                f"it must stay {f'a list of {kind}' if is_repeated(field) else kind}. "
                f"For another kind of value, give the number {field.number} to a new name"
            )

    def _set_type(self, field: Any, name: str) -> None:
        if name == "string":  # as protos/ declares players' text, which need not be UTF-8
            field.type, field.options.debug_redact = field.TYPE_BYTES, True
        elif name in _SCALARS:
            field.type = getattr(field, f"TYPE_{name.upper()}")
        elif name in self._types:
            is_message = hasattr(self._types[name], "field")
            field.type = field.TYPE_MESSAGE if is_message else field.TYPE_ENUM
            field.type_name = f".{name}"
        else:
            near = suggestion(name, [*_SCALARS, *self._types])
            raise BadLayout(f"there is no protobuf type {name!r}.{near}")

    def _columns(self, name: str, outer: tuple[str, ...], sizes: dict[str, int]) -> int:
        """Count the columns that a table of this message has, and refuse too many."""
        if name in outer or len(outer) > _MOST_NESTING:
            raise BadLayout(f"{name} would hold itself, or be nested too deeply")
        if name not in sizes:
            fields = self._types[name].field
            inner = [type_of(field) for field in fields if field.type == field.TYPE_MESSAGE]
            sizes[name] = len(fields) + sum(self._columns(n, (*outer, name), sizes) for n in inner)
            if sizes[name] > _MOST_COLUMNS:
                raise BadLayout(f"{name} would expand to over {_MOST_COLUMNS} fields")
        return sizes[name]
