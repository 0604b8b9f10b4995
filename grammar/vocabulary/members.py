"""Reading and writing a structure's members by name, whatever their order and nesting.

Code that goes through this module keeps working when a member is moved or added.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from construct import (
    Construct,
    Container,
    IfThenElse,
    Renamed,
    Struct,
    Subconstruct,
    Switch,
    evaluate,
)

from grammar.vocabulary.stream import BitReader, BitWriter

_ZEROS = bytes(1024)


class Scope(dict[str, Any]):
    """Members by name, as the context of a condition. All levels of nesting share one scope."""

    def __missing__(self, name: str) -> Any:
        if name != "_":
            raise KeyError(name)
        return self


class Flat(Subconstruct):
    """A structure whose value is one mapping, with the members of nested structures merged in."""

    def _parse(self, stream: BitReader, context: Any, path: str) -> Container:
        return _flattened(self.subcon._parsereport(stream, context, path))

    def _build(self, obj: Any, stream: BitWriter, context: Any, path: str) -> Any:
        write_members(self.subcon, obj, stream)
        return obj


def _flattened(parsed: Container) -> Container:
    flat = Container()
    for name, value in parsed.items():
        if isinstance(value, Container):
            flat.update(_flattened(value))
        elif value is not None and not name.startswith("_"):
            flat[name] = value
    return flat


def chosen_branch(layout: IfThenElse | Switch, scope: Scope) -> Construct:
    """Return the branch of an `If` or a `Switch` that these members select."""
    if isinstance(layout, Switch):
        return layout.cases.get(evaluate(layout.keyfunc, scope), layout.default)
    return layout.thensubcon if evaluate(layout.condfunc, scope) else layout.elsesubcon


def write_members(layout: Construct, values: Mapping[str, Any], stream: BitWriter) -> None:
    """Build a structure from values by name, given flat or nested.

    A member with no value is written as its `Default`, or else as zero bits.
    """
    _write(layout, "", Scope(values), stream)


def _write(layout: Construct, name: str, scope: Scope, stream: BitWriter) -> None:
    if isinstance(layout, Renamed):
        _write(layout.subcon, layout.name, scope, stream)
    elif isinstance(layout, Struct):
        scope.update(scope.get(name) or ())
        for member in layout.subcons:
            _write(member, "", scope, stream)
    elif isinstance(layout, IfThenElse | Switch):
        _write(chosen_branch(layout, scope), name, scope, stream)
    else:
        if (value := scope.get(name)) is None and not layout.flagbuildnone:
            value = _zero_value(layout)
        built = layout._build(value, stream, scope, name)
        scope[name] = built if value is None else value


@lru_cache(maxsize=64)
def _zero_value(layout: Construct) -> Any:
    return layout.parse_stream(BitReader(_ZEROS))


def split_at(layout: Struct, name: str) -> tuple[Struct, Struct]:
    """Return the members before the named one, and those after it."""
    position = [member.name for member in layout.subcons].index(name)
    return Struct(*layout.subcons[:position]), Struct(*layout.subcons[position + 1 :])
