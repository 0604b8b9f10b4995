"""Makes gem's dataclasses from ours, and converts records in both directions.

A converted record keeps the one that it came from, and converts each field when it is first read.
"""

import copy
import dataclasses
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Enum
from functools import cache
from itertools import repeat
from operator import attrgetter
from typing import Any, ClassVar, NamedTuple, get_args, get_origin, get_type_hints

import polars as pl

from runtime._model.record_columns import plain_hint, schema_of
from runtime._support.public import summary
from runtime.gem import _enums
from runtime.gem._conversions import HINTS, conversion_for, same
from runtime.records import Rows

Convert = Callable[[Any], Any]
_TYPES = {"int": int, "str": str, "bool": bool, **vars(_enums)}
_CLASSES: dict[type, Any] = {}
"""gem's class for each of ours."""


class Field(NamedTuple):
    """One of gem's fields, and how it follows from ours."""

    name: str
    hint: Any
    """Its annotation, without `| None`."""
    inputs: tuple[str, ...]
    read: Callable[..., Any]
    write: Convert | None
    empty: Callable[[], Any]
    """Makes what gem has where we have None."""

    def of(self, ours: object) -> Any:
        value = self.read(*[getattr(ours, name) for name in self.inputs])
        return self.empty() if value is None else value


class _Storage:
    __slots__ = ("__dict__", "__weakref__", "_beyond", "_given", "_source")


_stored: Callable[[Any], dict[str, Any]] = vars(_Storage)["__dict__"].__get__
_store = vars(_Storage)["__dict__"].__set__
_set_source = vars(_Storage)["_source"].__set__


class Record(_Storage):
    """The base of gem's dataclasses."""

    __slots__ = ()
    _ours: ClassVar[Any]
    _fields: ClassVar[dict[str, Field]]
    _source: Any
    """Our record, if this was converted from one or to one."""
    _given: dict[str, Any]
    """A copy of each list and dictionary as it was handed out, to tell if it has been changed."""
    _beyond: dict[str, Any]
    """Without a `_source`: values for those of our fields that gem lacks."""

    @property
    def __dict__(self) -> dict[str, Any]:  # type: ignore[override]
        """All fields, for `vars`."""
        stored = _stored(self)
        whole = {name: getattr(self, name) for name in self._fields} | stored
        stored.clear()
        stored.update(whole)
        return stored

    def __getstate__(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in _Storage.__slots__[2:] if hasattr(self, name)}
        return _stored(self) | own

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            object.__setattr__(self, name, dict(value) if name == "_given" else value)


class _Unread:
    """Converts a field at its first reading. From then on the record's own value hides this."""

    def __init__(self, field: Field) -> None:
        self._name, self._read, self._empty = field.name, field.read, field.empty
        self._get: Convert = attrgetter(*field.inputs) if field.inputs else lambda _: None
        self._has_several = len(field.inputs) > 1

    def __get__(self, record: Record | None, owner: type | None = None) -> Any:
        if record is None:
            return self
        value = self._get(record._source)
        if self._has_several:
            value = self._read(*value)
        elif self._read is not same:
            value = self._read(value)
        if value is None:
            value = self._empty()
        if isinstance(value, (list, dict)):
            _remember(record, self._name, value)
        _stored(record)[self._name] = value
        return value


def _remember(record: Record, name: str, value: Any) -> None:
    if not hasattr(record, "_given"):
        object.__setattr__(record, "_given", {})
    record._given[name] = value.copy()


def record(
    ours: type,
    required: str,
    optional: str = "",
    *,
    frozen: bool = False,
    sequence: type | None = None,
    base: type[Record] = Record,
    defaults: Mapping[str, Any] = {},
) -> Any:
    """Make gem's dataclass for one of ours. Its annotations are ours, unless a field says more.

    `required` and `optional` list the fields in gem's order, each as `name`, `name:Type`, and with
    `?` if it can be None. An optional field defaults to None if it can, and else to what is empty
    for its type, unless `defaults` has a value or a factory. `sequence` is what a list becomes: by
    default a tuple if the class is `frozen`. `base` has the methods.
    """
    our_hints, sequence = get_type_hints(ours), sequence or (tuple if frozen else list)
    fields, declared = {}, []
    for at, (name, given, mark) in enumerate(
        re.findall(r"(\w+):?(\w*)(\??)", f"{required} {optional}")
    ):
        hint = _TYPES.get(given) or HINTS.get(name) or _hint_for(our_hints[name], sequence)
        is_optional = at >= len(required.split())
        empty = _empty_maker(hint, bool(mark), defaults.get(name))
        default: dict[str, Any] = {}
        if is_optional:
            is_mutable = isinstance(empty(), list | dict | Record)
            default = {"default_factory": empty} if is_mutable else {"default": empty()}
        declared.append((name, hint | None if mark else hint, dataclasses.field(**default)))
        if hint is int and not mark and name.endswith(("player_id", "player_slot")):
            empty = repeat(-1).__next__
        if conversion := conversion_for(ours.__name__, name):
            read, write, inputs = conversion
        elif name in our_hints:
            read, write, inputs = _reader(hint), _to_our_value, ()
        else:
            fields[name] = Field(name, hint, (), lambda _=None: None, None, empty)
            continue
        fields[name] = Field(name, hint, inputs or (name,), read, write, empty)
    namespace = {"__doc__": summary(ours).partition("\n\n")[0], "_ours": ours, "_fields": fields}
    cls = _CLASSES[ours] = dataclasses.make_dataclass(
        ours.__name__,
        declared,
        bases=(base,),
        namespace=namespace,
        frozen=frozen,
        repr="__repr__" not in vars(base),
    )
    is_analysis = ours.__module__ == "runtime.analysis"
    cls.__module__ = "runtime.gem.analysis" if is_analysis else "runtime.gem.results"
    for name, field in fields.items():
        setattr(cls, name, _Unread(field))
    return cls


def _hint_for(ours: Any, sequence: type) -> Any:
    hint = plain_hint(ours)
    if get_origin(hint) in (list, Sequence):
        item = _hint_for(get_args(hint)[0], sequence)
        return list[item] if sequence is list else tuple[item, ...]  # type: ignore[valid-type]
    return _CLASSES.get(hint, hint)


def _empty_maker(hint: Any, is_nullable: bool, default: Any) -> Callable[[], Any]:
    if callable(default):
        return default
    if default is not None:
        return repeat(hint(default)).__next__
    if is_nullable or _is(hint, Enum):
        return type(None)
    return get_origin(hint) or hint


def _is(hint: Any, kind: type) -> bool:
    return isinstance(hint, type) and issubclass(hint, kind)


# ---- From ours ----


def from_ours(value: Any) -> Any:
    """Convert one of our records, or a list of them. None stays None."""
    if value is None:
        return None
    if isinstance(value, Rows):
        return _from_rows(value)
    if isinstance(value, list):
        return [from_ours(one) for one in value]
    converted = object.__new__(_CLASSES[value.__class__])
    _set_source(converted, value)
    return converted


def converter(cls: Any) -> Convert:
    """Give a `from_ours` for one class, which is quicker."""

    def convert(value: object) -> Any:
        _set_source(converted := new(cls), value)
        return converted

    new = object.__new__
    return convert


def _from_rows(rows: Rows[Any]) -> list[Any]:
    """Convert a long list by the column, which is several times quicker."""
    cls = _CLASSES[rows.kind]
    values = cache(lambda name: rows.frame[name].to_list())
    columns = []
    for field in cls._fields.values():
        column: Iterable[Any] = values(field.inputs[0])
        if field.read is not same:
            column = map(field.read, *map(values, field.inputs))
        if (empty := field.empty()) is not None:
            column = [empty if value is None else value for value in column]
        columns.append(column)
    converted = list(map(object.__new__, repeat(cls, len(rows))))
    for one, row in zip(converted, zip(*columns, strict=True), strict=True):
        _store(one, dict(zip(cls._fields, row, strict=False)))
    return converted


def _reader(hint: Any) -> Convert:
    kind, item = get_origin(hint), next(iter(get_args(hint)), None)
    if _is(hint, Record):
        return from_ours
    if _is(hint, Enum):
        return lambda value: value and hint(value)
    if kind in (list, tuple) and _is(item, Record):
        return lambda values: kind(from_ours(values or []))
    if kind is list and item in (int, float):
        return lambda values: [item() if value is None else value for value in values or ()]
    if kind is tuple:
        return lambda values: tuple(values or ())
    return copy.deepcopy if kind else same


# ---- To ours ----


def to_ours(record: Record) -> Any:
    """Give our record for one of gem's, with the fields that were set and the lists that changed.

    Of the records inside it, only the players are searched for changes.
    """
    if (source := getattr(record, "_source", None)) is None:
        return _built(record)
    changes, given = {}, getattr(record, "_given", {})
    for name, value in _stored(record).items():
        if (field := record._fields.get(name)) is None or field.write is None:
            continue
        if name == "players":
            players = [to_ours(one) for one in value]
            if list(map(id, players)) != list(map(id, source.players)):
                changes[name] = players
        elif value != (given[name] if name in given else field.of(source)):
            changes[field.inputs[0]] = field.write(value)
    return dataclasses.replace(source, **changes) if changes else source


def keep_ours(record: Record, ours: Any) -> None:
    """Let `to_ours` start from this from now on."""
    _set_source(record, ours)
    for name, value in _stored(record).items():
        if isinstance(value, list | dict):
            _remember(record, name, value)


def _built(record: Record) -> Any:
    values = dict.fromkeys(_required(record._ours)) | getattr(record, "_beyond", {})
    for name, field in record._fields.items():
        if field.write is not None and values.get(field.inputs[0]) is None:
            value = getattr(record, name)
            is_nobody = value == -1 and field.empty() == -1
            values[field.inputs[0]] = None if is_nobody else field.write(value)
    return record._ours(**values)


@cache
def _required(ours: Any) -> list[str]:
    fields = dataclasses.fields(ours)
    return [one.name for one in fields if one.default is one.default_factory is dataclasses.MISSING]


def _to_our_value(value: Any) -> Any:
    if isinstance(value, Record):
        return to_ours(value)
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, list | tuple):
        return [_to_our_value(one) for one in value]
    return value


def to_rows(cls: Any, records: Sequence[Record]) -> Rows[Any]:
    """Turn a long list of flat records back by the column."""
    schema, columns = schema_of(cls._ours), {}
    for name, field in cls._fields.items():
        if field.write is not None:
            values = list(map(attrgetter(name), records))
            is_same = field.write is _to_our_value and not _is(field.hint, Enum)
            columns[name] = values if is_same else list(map(cache(field.write), values))
    absent = [None] * len(records)
    return Rows(cls._ours, pl.DataFrame({n: columns.get(n, absent) for n in schema}, dict(schema)))
