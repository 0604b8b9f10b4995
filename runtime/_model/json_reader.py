"""Reading a match's JSON back into its model.

msgspec decodes and checks each field against a mirror of the model's annotations. The mirror is
more lenient than they are, so that what an earlier release wrote still loads: any scalar may be
null, and a choice of texts may be any text.
"""

import json
import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import MISSING, Field, fields, is_dataclass
from functools import cache
from itertools import repeat
from pathlib import Path
from types import NoneType
from typing import IO, Any, get_args, get_origin, get_type_hints

import msgspec
import polars as pl
from msgspec.structs import asdict, astuple

from runtime._errors import ReplayError
from runtime._model import json_extras
from runtime._model.record_columns import hints_of, plain_hint, schema_of
from runtime._model.rows import EXTRA, Rows
from runtime._model.version import require_readable
from runtime._support.collector import collector_paused
from runtime._support.forks import require_polars
from runtime._support.warn import warn

JsonInput = str | bytes | os.PathLike[str] | IO[str] | IO[bytes]

_NUMBER_AS_TEXT = re.compile(r"-?\d{16,20}|-?Infinity|NaN")
_BAD_VALUE = (
    *(AttributeError, LookupError, OSError, OverflowError, TypeError, ValueError),
    *(RecursionError, pl.exceptions.PolarsError),
)


def read_fields(
    source: JsonInput, model: type, *, marker: str, computed: Collection[str] = ()
) -> dict[str, Any]:
    """Read the arguments for the dataclass `model` from what `json_pieces` wrote.

    `marker` is a field that tells this export from others. The `computed` members are ignored.
    """
    require_polars()
    what, document = _document(source)
    require_readable(_plain(document.pop("format_version", None)), what)
    if marker not in document:
        raise ReplayError(f"{what} was not written by to_json(): no other export can be loaded")
    hints, found = get_type_hints(model), {}
    unknown = {f"{model.__name__}.{name}" for name in document.keys() - {*hints, *computed}}
    try:
        extras = _plain(document.pop("extras", {}))
        found["extras"] = {name: json_extras.read(value) for name, value in extras.items()}
    except _BAD_VALUE as error:
        raise ReplayError(f"{what} is damaged: its extras cannot be read: {error}") from None
    for name in filter(document.__contains__, hints):
        try:
            with collector_paused():
                found[name] = _field(document[name], hints[name], unknown)
        except msgspec.DecodeError as error:
            problem = str(error) if "`$" in str(error) else f"{error} - at `$`"
            raise ReplayError(f"{what} is damaged: {problem.replace('`$', f'`{name}')}") from None
        except _BAD_VALUE as error:
            raise ReplayError(
                f"{what} is damaged: {name} holds a value that does not fit: {error}"
            ) from None
    if unknown:
        names = ", ".join(sorted(unknown))
        warn(f"{what} has fields that this demogram does not know, which are left out: {names}")
    return found


def _document(source: JsonInput) -> tuple[str, dict[str, Any]]:
    """Return what to call the source, and its top-level members, as a rule still undecoded."""
    what = "the JSON"
    if isinstance(source, bytes) or (isinstance(source, str) and _is_json(source)):
        text = source
    elif isinstance(source, str | os.PathLike):
        what = os.fspath(source)
        try:
            text = Path(source).read_bytes()
        except OSError as error:
            raise ReplayError(f"cannot read {what[:200]}: {error.strerror}") from None
    else:
        text = source.read()
    if text[:5] == b"PBDEM":
        raise ReplayError(f"{what} is a replay, not JSON: give it to parse()")
    try:
        return what, msgspec.json.decode(text, type=dict[str, msgspec.Raw])
    except (ValueError, RecursionError):
        pass
    # Python's slower reader also takes UTF-16, a byte-order mark and lone surrogates.
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ReplayError(f"{what} is not valid JSON: {error}") from None
    return what, document if isinstance(document, dict) else {}


def _plain(member: Any) -> Any:
    return json.loads(bytes(member)) if isinstance(member, msgspec.Raw) else member


def _typed(member: Any, mirror: Any) -> Any:
    """Convert JSON to a type. Numbers may come as text, as large and infinite ones do."""
    if isinstance(member, msgspec.Raw):
        return msgspec.json.decode(member, type=mirror, strict=False)
    return msgspec.convert(member, mirror, strict=False, str_keys=True)


def _is_json(text: str) -> bool:
    return re.match(r'\s*\{\s*["}]', text) is not None


def _field(member: Any, hint: Any, unknown: set[str]) -> Any:
    """Decode one field of the match. Members that the model lacks are added to `unknown`."""
    try:
        value = _typed(member, _mirror(hint, True))
    except msgspec.ValidationError:
        value = _typed(member, _mirror(hint, False))
        unknown.update(_unknown_members(hint, _plain(member)))
    convert = _converter(hint)
    return value if convert is None or value is None else convert(value)


@cache
def _mirror(hint: Any, refuses_unknown: bool) -> Any:
    """Make the type that msgspec decodes for an annotation. Each dataclass becomes a Struct."""
    plain = plain_hint(hint)
    if plain in (bool, int, float, str):
        return plain | None
    shape, mirror = get_origin(plain), plain
    inner = [_mirror(one, refuses_unknown) for one in get_args(plain)]
    if is_dataclass(plain):
        hints = get_type_hints(plain)
        members = [
            (f.name, _mirror(hints[f.name], refuses_unknown), _default(f)) for f in fields(plain)
        ]
        mirror = msgspec.defstruct(
            "Record", members, kw_only=True, gc=False, forbid_unknown_fields=refuses_unknown
        )
    elif shape is dict:
        mirror = shape[plain_hint(get_args(plain)[0]), inner[1]]
    elif shape is not None:
        mirror = (list if shape is Sequence else shape)[*inner]
    return mirror | None if NoneType in get_args(hint) else mirror


def _default(field: Field[Any]) -> Any:
    if field.default_factory is not MISSING:
        return msgspec.field(default_factory=field.default_factory)
    return msgspec.NODEFAULT if field.default is MISSING else field.default


@cache
def _converter(hint: Any) -> Callable[[Any], Any] | None:
    """Make the function from a mirror's value to the model's, or None if they are the same."""
    hint = plain_hint(hint)
    if hint is Any:
        return _number_if_text
    if isinstance(hint, type) and is_dataclass(hint):
        nested = [(n, c) for n, inner in hints_of(hint).items() if (c := _converter(inner))]

        def record(struct: Any) -> Any:
            members = asdict(struct)
            for name, convert in nested:
                if members[name] is not None:
                    members[name] = convert(members[name])
            return hint(**members)

        return record
    shape, inner = get_origin(hint), get_args(hint)
    if shape is Sequence:
        return lambda structs: _rows(inner[0], structs)
    if shape not in (list, dict) or (convert := _converter(inner[-1])) is None:
        return None
    if shape is list:
        return lambda items: [None if item is None else convert(item) for item in items]
    return lambda items: {k: None if v is None else convert(v) for k, v in items.items()}


def _number_if_text(value: Any) -> Any:
    """Undo the quoting of large and infinite numbers, where no annotation gives the type."""
    is_number = isinstance(value, str) and _NUMBER_AS_TEXT.fullmatch(value)
    return json.loads(value) if is_number else value


def _rows(kind: type, structs: list[Any]) -> Rows[Any]:
    """Turn a long list of records straight into columns."""
    names, schema = [*hints_of(kind)], schema_of(kind)
    values = dict(zip(names, zip(*map(astuple, structs), strict=True), strict=False))
    columns = [pl.Series(name, values.get(name, ()), dtype) for name, dtype in schema.items()]
    extras = values.get(EXTRA, ())
    for name in sorted(set().union(*extras) - schema.keys()):
        column = [*map(dict.get, extras, repeat(name))]
        if str in map(type, column):
            column = [*map(_number_if_text, column)]
        columns.append(pl.Series(name, column))
    return Rows(kind, pl.DataFrame(columns))


def _unknown_members(hint: Any, value: Any) -> Iterator[str]:
    """Find the members of plain JSON that the model lacks, as `Class.member`."""
    hint = plain_hint(hint)
    if isinstance(hint, type) and is_dataclass(hint) and value:
        hints = hints_of(hint)
        for name, member in value.items():
            if name not in hints:
                yield f"{hint.__name__}.{name}"
            elif isinstance(member, list | dict):
                yield from _unknown_members(hints[name], member)
    elif get_origin(hint) in (list, Sequence, dict) and value:
        for item in value.values() if isinstance(value, dict) else value:
            yield from _unknown_members(get_args(hint)[-1], item)
