"""Marks a class as public: it is named by the module that users import it from, and documented."""

import ast
import dataclasses
import inspect
import sys
import textwrap
from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise
from typing import Any, ForwardRef, NamedTuple, TypeVar

Class = TypeVar("Class", bound=type)
_source_modules: dict[type, str] = {}


class Attribute(NamedTuple):
    name: str
    annotation: str
    doc: str


def public(home: str) -> Callable[[Class], Class]:
    """Name a class by `home`, the public module that exports it.

    Pickles, reprs and tracebacks then hold no private path, so the class's file is free to move.
    `help()` also lists the class's attributes, whose docstrings Python itself drops. A pickle
    of a dataclass goes on opening when the class gains a field with a default.
    """

    def mark(cls: Class) -> Class:
        source = _source_modules[cls] = cls.__module__
        # Otherwise `typing.get_type_hints` would look these names up in the new home.
        for name, hint in (hints := vars(cls).get("__annotations__", {})).items():
            if isinstance(hint, str):
                hints[name] = ForwardRef(hint, module=source)
        cls.__module__ = home
        cls.__doc__ = _DocWithAttributes()  # type: ignore[assignment]
        if dataclasses.is_dataclass(cls) and not _restores_itself(cls):
            cls.__setstate__ = _restore  # type: ignore[attr-defined]
        return cls

    return mark


def summary(cls: type) -> str:
    """The class's docstring as it is written, without its attributes."""
    return ast.get_docstring(_definition(cls)) or ""


def attributes(cls: type) -> list[Attribute]:
    """The public fields, members and instance attributes of a class, its bases' first."""
    found: dict[str, Attribute] = {}
    for base in reversed(cls.__mro__):
        if base.__module__.startswith(("runtime.", "grammar.")):
            found |= {one.name: one for one in _declared(_definition(base).body)}
    return [one for name, one in found.items() if not name.startswith("_")]


class _DocWithAttributes:
    """A class's `__doc__`, read from its source only when someone asks for it."""

    def __get__(self, _: object, cls: type) -> str:
        lines = []
        for name, annotation, doc in attributes(cls):
            lines.append(f"{name}: {annotation}" if annotation else name)
            lines += textwrap.wrap(doc, 92, initial_indent="    ", subsequent_indent="    ")
        listed = textwrap.indent("\n".join(lines), "    ")
        return f"{summary(cls)}\n\nAttributes:\n{listed}" if lines else summary(cls)


def _restores_itself(cls: type) -> bool:
    own = getattr(cls, "__setstate__", None)
    return own is not None and own.__module__ != dataclasses.__name__


def _restore(self: Any, state: Any) -> None:
    """Unpickle a dataclass, and give the fields that the pickle lacks their defaults."""
    fields = self.__dataclass_fields__
    match state:
        case list():  # frozen, with slots
            state = dict(zip(fields, state, strict=False))
        case (in_dict, in_slots):
            state = (in_dict or {}) | in_slots
    for name, value in state.items():
        object.__setattr__(self, name, value)
    for name in fields.keys() - state.keys():
        field = fields[name]
        if field.default_factory is not dataclasses.MISSING:
            object.__setattr__(self, name, field.default_factory())
        elif field.default is not dataclasses.MISSING:
            object.__setattr__(self, name, field.default)


def _definition(cls: type) -> ast.ClassDef:
    return _classes(_source_modules.get(cls, cls.__module__))[cls.__name__]


@cache
def _classes(module: str) -> dict[str, ast.ClassDef]:
    tree = ast.parse(inspect.getsource(sys.modules[module]))
    return {node.name: node for node in tree.body if isinstance(node, ast.ClassDef)}


def _declared(body: list[Any], in_init: bool = False) -> Iterator[Attribute]:
    for statement, following in pairwise([*body, None]):
        match statement:
            case ast.FunctionDef(name="__init__"):
                yield from _declared(statement.body, in_init=True)
                continue
            case ast.AnnAssign(target=target):
                annotation = ast.unparse(statement.annotation)
            case ast.Assign(targets=[target]):
                annotation = ""
            case _:
                continue
        match following:
            case ast.Expr(ast.Constant(str(text))):
                doc = " ".join(text.split())
            case _:
                doc = ""
        match target:
            case ast.Name(name) if not in_init:
                yield Attribute(name, annotation, doc)
            case ast.Attribute(ast.Name("self"), name) if doc:
                yield Attribute(name, annotation, doc)
