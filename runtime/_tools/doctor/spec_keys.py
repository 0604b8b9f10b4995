"""What the search may change: spec rows, and the codec or kind that is chosen for each."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from grammar.vocabulary.spec import Spec
from runtime._core.schema.nodes import Field, Leaf, Struct, Vector, inner_structs
from runtime._core.schema.rules import FieldKeys, codec_rows, value_type

KEEP = ""
"""The choice that leaves a row as the specs have it."""
KINDS = "containers"


class SpecKey(NamedTuple):
    """The section and name of a spec row."""

    section: str
    name: str

    def __str__(self) -> str:
        return f"{self.section}.{self.name}"


class Undecided(Exception):
    """Reading cannot go on until a choice is made for this row."""

    def __init__(self, spec_key: SpecKey) -> None:
        self.spec_key = spec_key


class Choices(dict[SpecKey, str]):
    """The codec or kind chosen for each row. A row with no choice is kept as it is."""

    def __missing__(self, spec_key: SpecKey) -> str:
        return KEEP

    @property
    def changes(self) -> dict[SpecKey, str]:
        return {spec_key: choice for spec_key, choice in self.items() if choice != KEEP}


class OpenChoices(Choices):
    """Choices that are being made. Looking up a row that has none raises `Undecided`."""

    def __missing__(self, spec_key: SpecKey) -> str:
        raise Undecided(spec_key)


def leaf_of(field: Field) -> Leaf | None:
    node = field.node.element if isinstance(field.node, Vector) else field.node
    return node if isinstance(node, Leaf) else None


def type_of(field: Field) -> str:
    return value_type(field.declared_type, field.node)


def fields_in(roots: Iterable[Struct]) -> Iterator[tuple[Struct, Field]]:
    """Yield the fields of these structs and of all that they hold, each struct once."""
    waiting = list(dict.fromkeys(roots))
    seen = set(waiting)
    for struct in waiting:
        for field in struct.fields:
            yield struct, field
            if type(field.node) is not Leaf:
                waiting += (new := [one for one in inner_structs(field.node) if one not in seen])
                seen.update(new)


def rows_over(spec: Spec, keys: FieldKeys, owner: Struct, field: Field) -> tuple[SpecKey, ...]:
    """Return the rows that could give a field's values their codec, highest rank first."""
    parameters = field.parameters._replace(type=type_of(field))
    rows = codec_rows(spec, keys.of(owner.name, field.name), field.var_serializer, parameters)
    return tuple(SpecKey(*row) for row in rows)
