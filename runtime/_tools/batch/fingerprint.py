"""A digest of settings and of users' code that is the same in every process, as a pickle is not."""

import dis
import hashlib
from collections.abc import Mapping
from dataclasses import is_dataclass
from datetime import date, timedelta
from enum import Enum
from numbers import Number
from pathlib import PurePath
from re import Pattern
from types import CodeType, FunctionType
from typing import Any

_PLAIN = (type(None), Number, str, bytes, range, Enum, PurePath, Pattern, date, timedelta)


def fingerprint(value: object) -> str:
    return _digest(_Walk(None).text(value))


def code_fingerprint(instance: object) -> str:
    """Of its attributes, its methods, and the functions and constants of their module that they
    name. Other objects, such as frames, count only by their type."""
    walk = _Walk(type(instance).__module__)
    return _digest(walk.text([type(instance), vars(instance)]))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


class _Walk:
    def __init__(self, module: str | None) -> None:
        self._module = module
        self._open: list[int] = []

    def text(self, value: Any) -> str:
        if isinstance(value, _PLAIN):
            return repr(value)
        if id(value) in self._open:
            return "..."
        self._open.append(id(value))
        parts = [*map(self.text, self._parts(value))]
        self._open.pop()
        is_unordered = isinstance(value, set | frozenset | Mapping)
        return f"({','.join(sorted(parts) if is_unordered else parts)})"

    def _parts(self, value: Any) -> list[Any]:
        match value:
            case list() | tuple() | set() | frozenset():
                return [*value]
            case Mapping():
                return [*value.items()]
            case CodeType():
                return [value.co_code, value.co_consts, value.co_names]
            case FunctionType() if value.__module__ == self._module:
                used = {name: value.__globals__.get(name) for name in _globals(value.__code__)}
                enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
                return [value.__code__, value.__defaults__, value.__kwdefaults__, used, enclosed]
            case type() if value.__module__ == self._module:
                members = {k: v for k, v in vars(value).items() if _is_written(k, v)}
                return [value.__name__, value.__bases__, members]
            case type() | FunctionType():
                return [value.__name__]
            case staticmethod() | classmethod():
                return [value.__func__]
            case property():
                return [value.fget]
        is_readable = is_dataclass(value) or type(value).__module__ == self._module
        return [type(value), getattr(value, "__dict__", None) if is_readable else None]


def _is_written(name: str, member: object) -> bool:
    """And not put in the class by Python, such as the number of its first line."""
    return isinstance(member, FunctionType) or not name.startswith("__")


def _globals(code: CodeType) -> set[str]:
    own = {step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"}
    return own.union(*(_globals(one) for one in code.co_consts if isinstance(one, CodeType)))
