"""What the search may change: a row is a question, and a codec or a kind is its answer."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from grammar.vocabulary.spec import Spec
from runtime._core.schema.nodes import Field, Leaf, Struct, Vector, inner_structs
from runtime._core.schema.rules import FieldKeys, codec_rows, value_type

KEEP = ""
"""The answer that leaves a row as the specs have it."""
KINDS = "containers"


class Question(NamedTuple):
    section: str
    name: str

    def __str__(self) -> str:
        return f"{self.section}.{self.name}"


class Undecided(Exception):
    """Reading cannot go on without an answer."""

    def __init__(self, question: Question) -> None:
        self.question = question


class Answers(dict[Question, str]):
    """Whatever has no answer is kept."""

    def __missing__(self, question: Question) -> str:
        return KEEP

    @property
    def changes(self) -> dict[Question, str]:
        return {question: answer for question, answer in self.items() if answer != KEEP}


class OpenAnswers(Answers):
    """Whatever has no answer must be asked."""

    def __missing__(self, question: Question) -> str:
        raise Undecided(question)


def leaf_of(field: Field) -> Leaf | None:
    node = field.node.element if isinstance(field.node, Vector) else field.node
    return node if isinstance(node, Leaf) else None


def type_of(field: Field) -> str:
    return value_type(field.declared_type, field.node)


def fields_in(roots: Iterable[Struct]) -> Iterator[tuple[Struct, Field]]:
    """Of these structs and all that they hold, each struct once."""
    waiting = list(dict.fromkeys(roots))
    seen = set(waiting)
    for struct in waiting:
        for field in struct.fields:
            yield struct, field
            if type(field.node) is not Leaf:
                waiting += (new := [one for one in inner_structs(field.node) if one not in seen])
                seen.update(new)


def rows_over(spec: Spec, keys: FieldKeys, owner: Struct, field: Field) -> tuple[Question, ...]:
    """Return the rows that could give a field's values their codec, highest rank first."""
    parameters = field.parameters._replace(type=type_of(field))
    rows = codec_rows(spec, keys.of(owner.name, field.name), field.var_serializer, parameters)
    return tuple(Question(*row) for row in rows)
