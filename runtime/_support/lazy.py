"""Polars and NumPy, imported when an attribute is first read.

Each takes longer to load than many replays take to decode. With `from __future__ import
annotations`, a module can name them in annotations that `typing.get_type_hints` can resolve.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = ["LazyModule", "np", "npt", "pl"]


class LazyModule:
    """Unlike `importlib.util.LazyLoader`, it puts nothing into the process's `sys.modules`."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("_"):  # what `inspect` and `pickle` probe for
            raise AttributeError(attribute)
        value = vars(self)[attribute] = getattr(import_module(self._name), attribute)
        return value


if TYPE_CHECKING:
    import numpy as np
    import numpy.typing as npt
    import polars as pl
else:
    np, npt, pl = map(LazyModule, ("numpy", "numpy.typing", "polars"))
