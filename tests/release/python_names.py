"""The surface in Python: every public module, with its functions and classes."""

import dataclasses
import inspect
import pkgutil
import sys
from enum import Enum
from functools import cache
from importlib import import_module
from pathlib import PurePath

import runtime
from runtime import decode, encode, gem

_PROTOCOLS = ["__contains__", "__enter__", "__exit__", "__getitem__", "__iter__", "__len__"]
_PROTOCOLS += ["__setitem__", "_repr_html_", "_repr_svg_"]
_MADE_BY_DEMOGRAM = {
    *(decode.Entity, decode.Scouting, decode.State, decode.records.Rows),
    *(encode.EditableTable, encode.ScriptedEntity, gem.state.EntityManager, gem.state.GameEvent),
}
"""Only demogram has what their constructors take, so those are not described."""
_PLUMBING = {("Rows", "kind")}


def public_modules(package=runtime):
    """Each module that has no part with a leading underscore, by its name below `runtime`."""
    found = {}
    for one in pkgutil.iter_modules(package.__path__):
        if not one.name.startswith("_"):
            module = import_module(f"{package.__name__}.{one.name}")
            found[module.__name__.removeprefix("runtime.")] = module
            if one.ispkg:
                found |= public_modules(module)
    return found


def exported():
    """Each public thing, under each of its names."""
    return {
        f"{prefix}.{name}": getattr(module, name)
        for prefix, module in _modules().items()
        for name in module.__all__
    }


def describe(clip, batch):
    modules, things, specimens = _modules(), exported(), _specimens(clip, batch)
    found = {f"module {prefix}": sorted(module.__all__) for prefix, module in modules.items()}
    found["import"] = sorted(
        name for name, one in [*sys.modules.items()] if one in modules.values()
    )
    for name, one in things.items():
        if inspect.isroutine(one):
            found[f"function {name}"] = _signature(one)
    classes = {name: one for name, one in things.items() if isinstance(one, type)}
    classes |= {"Failure": decode.Failure, "Rows": decode.records.Rows}  # as 0.1.0 has them
    public = set(classes.values())
    described = {
        kind: _class(kind, [one for one in specimens if type(one) is kind], public)
        for kind in public
    }
    for name, kind in classes.items():
        found |= {f"class {name} {aspect}": facts for aspect, facts in described[kind].items()}
    return found


def _modules():
    """The public modules. Release 0.1.0 had `records` only as an attribute of `decode`."""
    return public_modules() | {"decode.records": decode.records}


def _specimens(clip, batch):
    """Objects that show the attributes that `__init__` sets."""
    seen = []

    class Witness(decode.Extractor):
        def extract(self, context, frames):
            seen.append(context)

    match = decode.parse(clip, extractors=[Witness], only=["courier_snapshots"])
    parsers = decode.ReplayParser(clip), gem.parser.ReplayParser(clip)
    builder = encode.ReplayBuilder()
    builder.declare_class("CHero", {"m_iHealth": "int32"})
    with decode.open(clip) as replay:
        state = replay.state()
    errors = [one("why") for one in exported().values() if is_subclass(one, BaseException)]
    return [
        *(replay, state, state.find()[0], *parsers, match, match.courier_snapshots, *seen),
        *(decode.GameEvent("name", 0, {}, {}), decode.LossyText(b"\xff"), *errors),
        *(builder, builder.create("CHero"), builder.table("EntityNames"), encode.Edit()),
        *(batch, decode.Failure("a.dem", "why")),
    ]


def is_subclass(value, base):
    return isinstance(value, type) and issubclass(value, base)


def _is_ours(kind):
    return kind.__module__.partition(".")[0] in ("runtime", "grammar")


def _class(kind, specimens, public):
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
    found = {aspect: some for aspect, some in facts.items() if some}
    has_own = inspect.isfunction(kind.__init__) or inspect.isfunction(kind.__new__)
    if has_own and kind not in _MADE_BY_DEMOGRAM and not issubclass(kind, Enum):
        found["constructor"] = _signature(kind)
    for method in methods:
        has_self = inspect.isfunction(inspect.getattr_static(kind, method))
        found[f"method {method}"] = _signature(getattr(kind, method), has_self)
    return found


@cache
def _signature(function, has_self=False):
    """As in a `def`, without annotations. A dataclass's default factory shows what it makes."""
    signature = inspect.signature(function)
    fields = dataclasses.fields(function) if dataclasses.is_dataclass(function) else ()
    factories = {f.name: f.default_factory for f in fields if callable(f.default_factory)}
    parameters = []
    for one in [*signature.parameters.values()][has_self:]:
        default = factories[one.name]() if one.name in factories else one.default
        parameters.append(one.replace(annotation=one.empty, default=literal(default)))
    return str(inspect.Signature(parameters))


def literal(value):
    """A default as it is written down. A record stands for its class, which has its own items."""
    if dataclasses.is_dataclass(value):
        return f"a {type(value).__name__}"
    if isinstance(value, list):
        return [*map(literal, value)]
    if isinstance(value, Enum):
        return value.value
    return value.as_posix() if isinstance(value, PurePath) else value
