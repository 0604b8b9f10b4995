"""Pickles a job for the workers, with the user's code in it where they could not import that."""

import io
import pickle
import site
import sys
import sysconfig
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

import cloudpickle

from runtime._support.bundled import PACKAGE

_CACHED_FUNCTION = type(cache(print))


def pickle_job(job: object, modules_to_send: Iterable[str]) -> bytes:
    """Pickle `job`. Code from a script, a notebook or `modules_to_send` goes by value."""
    with ExitStack() as undo:
        for name in set(modules_to_send) - cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(sys.modules[name])
            undo.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        try:
            _Pickler(file := io.BytesIO()).dump(job)
        except (pickle.PicklingError, TypeError) as error:
            raise TypeError(
                f"an extractor cannot be sent to the workers: {error}. Open files and "
                "connections inside extract(), and keep them out of its attributes"
            ) from error
    return file.getvalue()


def uninstalled_modules(instances: Iterable[object]) -> set[str]:
    """Name the modules of these objects' classes that another machine will not have."""
    stdlib = sysconfig.get_path("stdlib")
    installed = [*site.getsitepackages(), site.getusersitepackages(), stdlib, str(PACKAGE)]
    return {
        kind.__module__
        for instance in instances
        for kind in type(instance).mro()
        if (file := getattr(sys.modules.get(kind.__module__), "__file__", None))
        and not any(map(Path(file).is_relative_to, installed))
    }


class _Pickler(cloudpickle.Pickler):
    """Adds the caching decorators of `functools`, which cloudpickle cannot send by value."""

    def reducer_override(self, value: Any) -> Any:
        if type(value) is _CACHED_FUNCTION and not _is_importable(value):
            return _cached_function, (value.__wrapped__, value.cache_parameters())
        if type(value) is cached_property:
            return cached_property, (value.func,), {"attrname": value.attrname}
        return super().reducer_override(value)


def _is_importable(function: Any) -> bool:
    by_value = {"__main__", *cloudpickle.list_registry_pickle_by_value()}
    module = None if function.__module__ in by_value else sys.modules.get(function.__module__)
    return getattr(module, getattr(function, "__qualname__", ""), None) is function


def _cached_function(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)
