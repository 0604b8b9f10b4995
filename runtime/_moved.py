"""Lets `pickle` find the classes that version 0.1.0 stored under the paths of private modules."""

from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

_DECODE, _ENCODE, _RECORDS = "runtime.decode", "runtime.encode", "runtime.records"
_HOMES = {
    "runtime._batch": [_DECODE],
    "runtime._callbacks": [_DECODE],
    "runtime._events": [_DECODE],
    "runtime._export": [_DECODE],
    "runtime._extract": [_DECODE],
    "runtime._fetch": [_DECODE, "runtime._games.dota.fetch.errors"],
    "runtime._match": [_RECORDS, _DECODE],
    "runtime._messages": [_DECODE],
    "runtime._rewrite": [_ENCODE, "runtime._encoder.rewrite.edits"],
    "runtime._state": [_DECODE, "runtime._core.engine.watchlist"],
    "runtime._write": [_ENCODE],
}
"""Each package that is gone, and the modules that now have its classes."""


class MovedModules:
    """An importer that answers for the packages in `_HOMES`, and for any module in them."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if _package(name) not in _HOMES:
            return None
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _MovedModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        """There is no code to run."""


class _MovedModule(ModuleType):
    def __getattr__(self, name: str) -> object:
        for home in map(import_module, _HOMES[_package(self.__name__)]):
            if not name.startswith("_") and name in dir(home):
                return getattr(home, name)
        raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")


def moved_query(name: str) -> object:
    """The `__getattr__` of `runtime._query.queries`, which stayed while Dota's queries moved."""
    if name not in ("CombatLog", "Modifiers"):
        raise AttributeError(f"module 'runtime._query.queries' has no attribute {name!r}")
    return getattr(import_module(_DECODE), name)


def _package(module: str) -> str:
    return ".".join(module.split(".")[:2])
