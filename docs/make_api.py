"""Write docs/api.md from the docstrings of the public modules. With --check, only compare."""

import dataclasses
import inspect
import re
import sys
from collections.abc import Iterator
from functools import cached_property
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from runtime._support.public import attributes, summary

PAGE = Path(__file__).with_name("api.md")
MODULES = tuple(f"runtime.{name}" for name in ("decode", "records", "analysis", "names", "encode"))
_HEAD = """# API reference

Every public name, with what `help()` says of it. This page is made from the docstrings by
`python docs/make_api.py`: edit those, and not the page. A type that is named and not listed is
private: `MatchData` is the base of `ParsedMatch`, and `Layers` holds specs that are already loaded.
"""
_LINE_WIDTH = 100


def page() -> str:
    sections = (block for name in MODULES for block in _module(import_module(name)))
    return "\n\n".join([_HEAD.strip(), *filter(None, sections)]) + "\n"


def exported(module: ModuleType) -> dict[str, Any]:
    """A module's public functions, then its classes and types."""
    found = {name: getattr(module, name) for name in module.__all__}
    ordered = sorted(found.items(), key=lambda item: not inspect.isfunction(item[1]))
    return {name: thing for name, thing in ordered if not inspect.ismodule(thing)}


def members(cls: type) -> dict[str, Any]:
    """A class's public methods and properties, with those that it inherits from our own classes."""
    ours = [base for base in cls.__mro__ if base.__module__.startswith(("runtime.", "grammar."))]
    found = {name: _function(it) for base in ours[::-1] for name, it in vars(base).items()}
    return {name: it for name, it in found.items() if it and not name.startswith("_")}


def _function(member: Any) -> Any:
    match member:
        case property():
            return member.fget
        case cached_property():
            return member.func
        case classmethod() | staticmethod():
            return member.__func__
    return member if inspect.isfunction(member) else None


def _module(module: ModuleType) -> Iterator[str]:
    yield f"## {module.__name__}"
    yield _prose(inspect.getdoc(module))
    things = exported(module)
    yield ", ".join(f"[{name}](#{name.lower()})" for name in things)
    for name, thing in things.items():
        yield f"### {name}"
        if inspect.isfunction(thing):
            yield _code(_signature(name, thing))
            yield _prose(inspect.getdoc(thing))
        elif inspect.isclass(thing):
            yield from _class(thing)
        else:
            yield _code(f"{name} = {_type(thing)}")


def _class(cls: Any) -> Iterator[str]:
    bases = [base.__name__ for base in cls.__bases__ if _is_known_to_users(base)]
    yield _prose(summary(cls))
    if bases:
        yield f"A kind of `{'` and `'.join(bases)}`."
    if "__init__" in vars(cls) and not dataclasses.is_dataclass(cls) and cls.__init__.__doc__:
        yield _code(_signature(cls.__name__, cls.__init__).removesuffix(" -> None"))
        yield _prose(inspect.getdoc(cls.__init__))
    rows = [(one.name, one.annotation, one.doc) for one in attributes(cls)]
    methods = {}
    for name, function in members(cls).items():
        if isinstance(inspect.getattr_static(cls, name), property | cached_property):
            returned = _type(function.__annotations__["return"])
            rows.append((name, returned, " ".join((function.__doc__ or "").split())))
        else:
            methods[name] = function
    if rows:
        lines = (_row(f"`{name}`", kind and f"`{kind}`", doc) for name, kind, doc in rows)
        yield "\n".join(["| attribute | type | meaning |", "|---|---|---|", *lines])
    for name, function in methods.items():
        yield _code(_signature(f"{cls.__name__}.{name}", function))
        yield _prose(inspect.getdoc(getattr(cls, name)))


def _is_known_to_users(base: type) -> bool:
    return base.__module__ in (*MODULES, "builtins") and base is not object


def _signature(name: str, function: Any) -> str:
    signature = inspect.signature(function, eval_str=True)
    parameters, is_keyword_only = [], False
    for one in signature.parameters.values():
        if one.name in ("self", "cls") or one.name.startswith("_"):
            continue
        if one.kind is one.KEYWORD_ONLY and not is_keyword_only:
            parameters.append("*")
        is_keyword_only = one.kind in (one.KEYWORD_ONLY, one.VAR_POSITIONAL)
        parameters.append(_without_modules(str(one)))
    returned = f" -> {_type(signature.return_annotation)}"
    if len(line := f"{name}({', '.join(parameters)}){returned}") <= _LINE_WIDTH:
        return line
    return "\n".join([f"{name}(", *(f"    {one}," for one in parameters), f"){returned}"])


def _type(annotation: Any) -> str:
    text = annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)
    return _without_modules(text)


def _without_modules(text: str) -> str:
    text = re.sub(r"\bpolars\.[a-z_.]+\.(?=[A-Z])", "pl.", text)
    return re.sub(r"\b(runtime|grammar|collections|pathlib|os|typing)[\w.]*\.(?=\w)", "", text)


def _prose(doc: str | None) -> str:
    """A docstring as Markdown. Its indented paragraphs are code."""
    return re.sub(r"(?m)(?<=\n\n)(^    .*\n*)+", _indented_code, doc or "").strip()


def _indented_code(found: re.Match[str]) -> str:
    return _code(inspect.cleandoc("\n" + found[0])) + "\n\n"


def _code(text: str) -> str:
    return f"```text\n{text}\n```"


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def main() -> None:
    if "--check" not in sys.argv:
        PAGE.write_text(page(), encoding="utf-8")
    elif PAGE.read_text(encoding="utf-8") != page():
        sys.exit("docs/api.md is out of date: run python docs/make_api.py")


if __name__ == "__main__":
    main()
