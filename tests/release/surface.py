"""Describe what demogram offers its users, and find what it has lost since a release.

A surface maps each item, such as `table wards`, to a signature or to a list of facts. Later code
may add items, facts and optional parameters. `tests.release.record` stores a release's surface.
"""

import ast
import dataclasses
import inspect
import json
import re
from enum import Enum
from pathlib import PurePath
from typing import Literal, get_args, get_origin, get_type_hints

import polars as pl

from runtime import decode, encode
from tests.release.files import copied, stored
from tests.support.command import commands, demogram

_PROTOCOLS = ["__contains__", "__enter__", "__exit__", "__getitem__", "__iter__", "__len__"]
_PROTOCOLS += ["__setitem__", "_repr_html_"]
_MADE_BY_DEMOGRAM = {"EditableTable", "Entity", "Rows", "ScriptedEntity", "State"}
"""Only demogram has what their constructors take, so those are not described."""
_PLUMBING = {("Rows", "kind")}
_OPENDOTA_RECORDS = {"radiant_team", "dire_team", "max_hero_hit"}
"""The keys of OpenDota's other dictionaries, outside lists, are data: heroes, items and so on."""
_HEROES = "CDOTA_Unit_Hero_*"


def describe(release, folder):
    """The surface of the code that is running, as seen on a release's stored match and replay."""
    match = decode.load_json(stored(release, "match.json"))
    clip = copied(release, "clip.dem", folder)
    batch = decode.parse_many([clip], folder / "dataset", workers=1)
    with decode.open(clip) as replay:
        return {
            **_python(_specimens(clip, replay, batch)),
            **_commands(),
            **_tables(match, folder),
            **_queries(replay),
            **_opendota(match.to_opendota()),
        }


def as_text(surface):
    """JSON with one line for each item."""
    lines = (f"{json.dumps(item)}: {json.dumps(facts)}" for item, facts in surface.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def losses(then, now):
    """A sentence for each thing that worked with the surface `then`, and fails with `now`."""
    for item, facts in then.items():
        if item not in now:
            yield f"{item} is gone"
        elif isinstance(facts, str):
            yield from (f"{item}: {change}" for change in _broken_calls(facts, now[item]))
        elif item.endswith(" requires"):
            yield from (f"{item} {fact} now" for fact in now[item] if fact not in facts)
        else:
            yield from (f"{item} has lost {fact}" for fact in facts if fact not in now[item])


def _broken_calls(then, now):
    old, new = _parameters(then), _parameters(now)
    for name, (position, is_named, default) in old.items():
        if name not in new:
            yield f"{name} is gone"
            continue
        new_position, is_still_named, new_default = new[name]
        if position not in (None, new_position):
            yield f"{name} is no longer at position {position}"
        if is_named and not is_still_named:
            yield f"{name} can no longer be given by name"
        if default not in (None, new_default):
            yield f"the default of {name} was {default}, and is {new_default or 'gone'}"
    for name, (*_, default) in new.items():
        if name not in old and default is None:
            yield f"{name} is new and required"


def _parameters(signature):
    """By name: the position or None, whether it can be named, and the default's text or None."""
    given = ast.parse(f"def _{signature}: ...").body[0].args
    ordered = given.posonlyargs + given.args
    defaults = [None] * (len(ordered) - len(given.defaults)) + given.defaults + given.kw_defaults
    found = {
        one.arg: (
            ordered.index(one) if one in ordered else None,
            one not in given.posonlyargs,
            default and ast.unparse(default),
        )
        for one, default in zip(ordered + given.kwonlyargs, defaults, strict=True)
    }
    if given.vararg:
        found["*args"] = len(ordered), False, "()"
    if given.kwarg:
        found["**kwargs"] = None, False, "{}"
    return found


# Python.


def _specimens(clip, replay, batch):
    """Objects that show the attributes that `__init__` sets, and the classes that lack a name."""
    seen = []

    class Witness(decode.Extractor):
        def extract(self, context, frames):
            seen.append(context)

    match = decode.parse(clip, extractors=[Witness], only=["courier_snapshots"])
    parser = decode.ReplayParser(clip)
    builder = encode.ReplayBuilder()
    builder.declare_class("CHero", {"m_iHealth": "int32"})
    state = replay.state()
    errors = [one("why") for one in _exported().values() if _is_subclass(one, BaseException)]
    return [
        *(replay, state, state.find()[0], parser, match, match.courier_snapshots, *seen),
        *(decode.GameEvent("name", 0, {}, {}), decode.LossyText(b"\xff"), *errors),
        *(builder, builder.create("CHero"), builder.table("EntityNames"), encode.Edit()),
        *(batch, failure_class()("a.dem", "why")),
    ]


def failure_class():
    """The class of the items of `BatchResult.failures`."""
    return get_args(get_type_hints(decode.BatchResult)["failures"])[0]


def _modules():
    return {"decode": decode, "encode": encode, "decode.records": decode.records}


def _exported():
    return {
        f"{prefix}.{name}": getattr(module, name)
        for prefix, module in _modules().items()
        for name in module.__all__
    }


def _is_subclass(value, base):
    return isinstance(value, type) and issubclass(value, base)


def _is_ours(kind):
    return kind.__module__.partition(".")[0] in ("runtime", "grammar")


def _python(specimens):
    found = {f"module {prefix}": sorted(module.__all__) for prefix, module in _modules().items()}
    exported = _exported()
    classes = {name: one for name, one in exported.items() if isinstance(one, type)}
    for name, one in exported.items():
        if callable(one) and name not in classes:
            found[f"function {name}"] = _signature(one)
    # These two may be given a public name, and their items must then keep theirs.
    reached = {type(one).__name__: type(one) for one in specimens}
    classes |= {name: reached[name] for name in ("Failure", "Rows") if name in reached}
    for name, kind in classes.items():
        own = [one for one in specimens if type(one) is kind]
        found |= _class(name, kind, own, classes.values())
    return found


def _class(name, kind, specimens, public):
    bases = [base for base in kind.__mro__[1:-1] if base in public or not _is_ours(base)]
    names = {one for base in kind.__mro__ if _is_ours(base) for one in vars(base)}
    names.update(*(getattr(one, "__dict__", ()) for one in specimens))
    fields = getattr(kind, "_fields", [])
    if dataclasses.is_dataclass(kind):
        fields = [field.name for field in dataclasses.fields(kind)]
    names = {one for one in {*names, *fields} if not one.startswith("_")}
    names = sorted(one for one in names if (kind.__name__, one) not in _PLUMBING)
    methods = [one for one in names if inspect.isroutine(getattr(kind, one, None))]
    methods = [one for one in methods if callable(getattr(kind, one))]
    facts = {
        "bases": [base.__name__ for base in bases if base.__name__ not in ("Generic", "ReprEnum")],
        "fields": [one for one in fields if not one.startswith("_")],
        "attributes": [one for one in names if one not in methods],
        "supports": [one for one in _PROTOCOLS if any(one in vars(b) for b in kind.__mro__)],
    }
    if dataclasses.is_dataclass(kind) and kind.__hash__:
        facts["supports"].append("__hash__")
    if issubclass(kind, Enum):
        facts["members"] = [f"{key} = {one.value!r}" for key, one in kind.__members__.items()]
    found = {f"class {name} {aspect}": some for aspect, some in facts.items() if some}
    has_own = inspect.isfunction(kind.__init__) or inspect.isfunction(kind.__new__)
    if has_own and kind.__name__ not in _MADE_BY_DEMOGRAM and not issubclass(kind, Enum):
        found[f"class {name} constructor"] = _signature(kind)
    for method in methods:
        has_self = inspect.isfunction(inspect.getattr_static(kind, method))
        found[f"class {name} method {method}"] = _signature(getattr(kind, method), has_self)
    return found


def _signature(function, has_self=False):
    """As in a `def`, without annotations. A dataclass's default factory shows what it makes."""
    signature = inspect.signature(function)
    fields = dataclasses.fields(function) if dataclasses.is_dataclass(function) else ()
    factories = {f.name: f.default_factory for f in fields if callable(f.default_factory)}
    parameters = []
    for one in [*signature.parameters.values()][has_self:]:
        default = factories[one.name]() if one.name in factories else one.default
        parameters.append(one.replace(annotation=one.empty, default=_literal(default)))
    return str(inspect.Signature(parameters))


def _literal(value):
    if isinstance(value, Enum):
        return value.value
    return value.as_posix() if isinstance(value, PurePath) else value


# The command.


def _commands():
    found = {"command demogram": sorted({*re.findall(r"--[a-z-]+", _plain_help())})}
    for name, command in sorted(commands().items()):
        facts, required, position = [], [], 0
        for one in command.params:
            if one.param_type_name == "argument":
                labels = [f"argument {(position := position + 1)}"]
                facts.append(f"{labels[0]} is {(one.metavar or one.name).strip('[].').upper()}")
            else:
                labels = [*one.opts, *one.secondary_opts]
                takes = "no value" if one.is_flag else "a value"
                facts += [f"{label} takes {takes}" for label in labels]
            label = next((label for label in labels if label.startswith("--")), labels[0])
            if one.multiple or one.nargs == -1:
                facts.append(f"{label} repeats")
            facts += [f"{label} may be {_literal(choice)}" for choice in _choices(one)]
            if one.required:
                required.append(label)
            else:
                default = None if one.default in ((), []) else _literal(one.default)
                facts.append(f"{label} defaults to {default!r}")
        found |= {f"command {name}": facts, f"command {name} requires": required}
    return found


def _choices(parameter):
    if hasattr(parameter, "type"):  # the versions of Typer that keep Click's types
        return getattr(parameter.type, "choices", ())
    hint = parameter.type_descriptor.annotation
    if get_origin(hint) is Literal:
        return get_args(hint)
    return [one for kind in (hint, *get_args(hint)) if _is_subclass(kind, Enum) for one in kind]


def _plain_help():
    """Only the lines of `demogram --help` that list an option, and without colours."""
    text = re.sub(r"\x1b\[[\d;]*m", "", demogram("--help").out)
    return " ".join(re.findall(r"^\W*?(--[a-z-]+)", text, re.MULTILINE))


# Tables and keys.


def _columns(schema):
    return [f"{name}: {dtype}" for name, dtype in schema.items()]


def _tables(match, folder):
    schemas = {
        "table": {name: frame.schema for name, frame in match.to_dataframes().items()},
        "pandas": {name: frame.dtypes for name, frame in match.to_dataframes(pandas=True).items()},
        "parquet": {
            path.stem: pl.read_parquet_schema(path) for path in match.to_parquet(folder / "parquet")
        },
        "dataset": {
            path.parent.name: pl.read_parquet_schema(path)
            for path in sorted((folder / "dataset").glob("*/*.parquet"))
        },
    }
    return {
        f"{kind} {name}": _columns(schema)
        for kind, tables in schemas.items()
        for name, schema in tables.items()
    }


def _queries(replay):
    queries = {
        "changes": decode.Changes(_HEROES, "m_iHealth"),
        "lifecycle": decode.Lifecycle(),
        "sample": decode.Sample(_HEROES, ["x", "y", "m_iHealth", "m_flMana"]),
        "sample every_seconds": decode.Sample(_HEROES, "m_iHealth", every_seconds=1),
        "sample on_change": decode.Sample(_HEROES, "m_iHealth", on_change="m_lifeState"),
        "combat_log": decode.CombatLog(),
        "events": decode.Events(),
        "messages": decode.Messages(),
        "messages of one kind": decode.Messages("DOTA_UM_ChatMessage"),
        "messages payload": decode.Messages("DOTA_UM_ChatMessage", payload=True),
        "modifiers": decode.Modifiers(missing_ok=True),
    }
    frames = dict(zip(queries, replay.query(*queries.values()), strict=True))
    frames["fields"] = replay.fields(_HEROES)
    return {f"query {name}": _columns(frame.schema) for name, frame in frames.items()}


def _opendota(shape):
    found = {}

    def visit(record, place):
        found.setdefault(f"opendota {place}", set()).update(record)
        for key, value in record.items():
            if key in _OPENDOTA_RECORDS and isinstance(value, dict):
                visit(value, f"{place}.{key}")
            for item in value if isinstance(value, list) else ():
                if isinstance(item, dict):
                    visit(item, f"{place}.{key}[]")

    visit(shape, "match")
    return {item: sorted(keys) for item, keys in sorted(found.items())}
