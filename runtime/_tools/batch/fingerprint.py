"""Digests of settings and of users' extractors, by which a second run knows what has changed.

A pickle would not do: it differs from one process to the next, and with a function's line number.
"""

import ast
import dis
import hashlib
import linecache
from collections.abc import Iterator, Mapping
from dataclasses import is_dataclass
from datetime import date, timedelta
from enum import Enum
from numbers import Number
from pathlib import PurePath
from re import Pattern
from types import CodeType, FunctionType, ModuleType
from typing import Any

import polars as pl

_PLAIN = (type(None), Number, str, bytes, range, Enum, PurePath, Pattern, date, timedelta)


def fingerprint(value: object) -> str:
    """Digest plain data: numbers, text, containers and dataclasses."""
    return _Describer(None).digest(value)


def source_fingerprint(extractor: object) -> str:
    """Digest an extractor's attributes, the source of its methods, and the functions and
    constants of their module that they use. Comments and layout do not count."""
    return _SourceDescriber(type(extractor).__module__).digest([type(extractor), vars(extractor)])


def old_fingerprint(extractor: object) -> str:
    """Digest an extractor as demogram 0.1.0 did, to recognise it in a dataset of that version."""
    return _Describer(type(extractor).__module__).digest([type(extractor), vars(extractor)])


class _Describer:
    """Turns a value into text that is the same in every process. Datasets store digests of this
    text, so it must not change. Functions and classes outside `module` count by name alone."""

    def __init__(self, module: str | None) -> None:
        self._module = module
        self._parents: list[int] = []

    def digest(self, value: object) -> str:
        return _hash(self._text(value))

    def _text(self, value: Any) -> str:
        if isinstance(value, _PLAIN):
            return repr(value)
        if id(value) in self._parents:
            return "..."
        self._parents.append(id(value))
        parts = [*map(self._text, self._parts(value))]
        self._parents.pop()
        is_unordered = isinstance(value, set | frozenset | Mapping)
        return f"({','.join(sorted(parts) if is_unordered else parts)})"

    def _parts(self, value: Any) -> list[Any]:
        match value:
            case list() | tuple() | set() | frozenset():
                return [*value]
            case Mapping():
                return [*value.items()]
            case CodeType():
                return self._code_parts(value)
            case FunctionType() if value.__module__ == self._module:
                used = {name: value.__globals__.get(name) for name in _globals(value.__code__)}
                enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
                return [value.__code__, value.__defaults__, value.__kwdefaults__, used, enclosed]
            case type() if value.__module__ == self._module:
                members = {k: v for k, v in vars(value).items() if _is_users_member(k, v)}
                return [value.__name__, value.__bases__, members]
            case type() | FunctionType():
                return [value.__name__]
            case staticmethod() | classmethod():
                return [value.__func__]
            case property():
                return [value.fget]
        return [type(value), self._state(value)]

    def _code_parts(self, code: CodeType) -> list[Any]:
        return [code.co_code, code.co_consts, code.co_names]

    def _state(self, value: Any) -> Any:
        is_readable = is_dataclass(value) or type(value).__module__ == self._module
        return getattr(value, "__dict__", None) if is_readable else None


class _SourceDescriber(_Describer):
    """Describes a function by its source, and any other object by what a pickle of it holds."""

    def __init__(self, module: str) -> None:
        super().__init__(module)
        self._seen: dict[int, tuple[object, str]] = {}

    def _text(self, value: Any) -> str:
        """Describe each object once, or a web of objects would be walked along every path."""
        if isinstance(value, _PLAIN) or id(value) in self._parents:
            return super()._text(value)
        if id(value) not in self._seen:  # which keeps the object, so that its id is not reused
            self._seen[id(value)] = value, _hash(super()._text(value))
        return self._seen[id(value)][1]

    def _code_parts(self, code: CodeType) -> list[Any]:
        sources = [*_definitions(code)]
        # What is typed at Python's prompt, or given to exec(), has no source.
        return sources if len(sources) == 1 else super()._code_parts(code)

    def _state(self, value: Any) -> Any:
        match value:
            case ModuleType():
                return value.__name__
            case pl.DataFrame():  # its pickle depends on how the rows lie in memory
                return str(value.schema), repr(value.rows())
            case pl.Series():
                return value.to_frame()
            case object(__wrapped__=function):  # as under functools.cache
                return function
        try:
            pickled = value.__reduce_ex__(4)
        except Exception:  # such as a lock, or an open file
            return None
        return [[*part] if isinstance(part, Iterator) else part for part in pickled]


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _definitions(code: CodeType) -> Iterator[str]:
    """Yield the source of each function that starts where `code` does, without comments.
    `linecache` has the cells of a notebook as well as files."""
    linecache.checkcache(code.co_filename)
    try:
        module = ast.parse("".join(linecache.getlines(code.co_filename)))
    except SyntaxError:
        return
    for node in ast.walk(module):
        if isinstance(node, ast.FunctionDef | ast.Lambda):
            line = min(part.lineno for part in [node, *getattr(node, "decorator_list", ())])
            if (line, getattr(node, "name", "<lambda>")) == (code.co_firstlineno, code.co_name):
                yield ast.unparse(node)


def _is_users_member(name: str, member: object) -> bool:
    """Python adds members of its own to a class, such as the number of its first line."""
    return isinstance(member, FunctionType) or not name.startswith("__")


def _globals(code: CodeType) -> set[str]:
    own = {step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"}
    return own.union(*(_globals(one) for one in code.co_consts if isinstance(one, CodeType)))
