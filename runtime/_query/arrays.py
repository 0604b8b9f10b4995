"""Columns from NumPy arrays, and sums by group, without Polars' query engine.

An expression costs a tenth of a millisecond however few its rows, and most methods of a Series,
`gather` among them, run one. Those that are used here do not.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]

_ALWAYS_DENSE = 2**14


class Vocabulary:
    """Numbers names as it meets them, so that a column can hold integer ids in their place."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self.names = list(names)
        """The names, by id."""
        self._ids = {name: at for at, name in enumerate(self.names)}

    def id_of(self, name: str) -> int:
        """Give a name's id. A new name gets the next."""
        if name not in self._ids:
            self._ids[name] = len(self.names)
            self.names.append(name)
        return self._ids[name]

    def texts(self) -> pl.Series:
        """Give the names as a column, which a column of ids (`UInt32`) indexes."""
        return pl.Series(self.names, dtype=pl.String)

    def enum(self) -> pl.Series:
        """Give the same as an enum. What is picked from it holds the ids, and all the names."""
        return self.texts().cast(pl.Enum(self.names))


def positions(rows: NDArray[Any]) -> pl.Series:
    """Make the index with which `series[index]` picks these rows. A negative one gives null."""
    return masked("", rows.astype(np.uint32), rows >= 0)


def masked(name: str, values: NDArray[Any], is_set: Mask) -> pl.Series:
    """Make a column that is null wherever `is_set` is false."""
    series = pl.Series(name, values)
    if is_set.all():
        return series
    return series.zip_with(pl.Series(is_set), series.clear(1))


def filled(column: pl.Series, absent: Any) -> NDArray[Any]:
    """Give a column of numbers or flags as an array, with `absent` in place of null."""
    if column.has_nulls():
        column = column.fill_null(absent)
    return column.to_numpy()


def distinct(numbers: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Find the distinct numbers, and each one's place among them. Small ones need no sort."""
    if not len(numbers) or numbers.min() < 0 or numbers.max() > max(len(numbers), _ALWAYS_DENSE):
        return np.unique(numbers, return_inverse=True)
    occurs = np.bincount(numbers) > 0
    return np.flatnonzero(occurs), (np.cumsum(occurs) - 1).take(numbers)


def mapped(numbers: NDArray[Any], function: Callable[[Any], Any], dtype: Any) -> NDArray[Any]:
    """Apply a function to each number. It is called once for each distinct one."""
    known, places = distinct(numbers)
    return np.array([*map(function, known.tolist())], dtype).take(places)


def latest_rows(keys: Integers, ticks: Integers, known_keys: Integers, since: Integers) -> Integers:
    """For each key and tick, find the last known row of that key up to then, or -1."""
    if not len(since):
        return np.full(len(keys), -1)
    order = np.lexsort((since, known_keys))
    known_keys, span = known_keys[order], 2**34  # more than there are ticks
    moments = known_keys.searchsorted(known_keys) * span + since[order]
    last = moments.searchsorted(known_keys.searchsorted(keys) * span + ticks, "right") - 1
    return np.where((last >= 0) & (known_keys[last] == keys), order[last], -1)


def sums_by(*keys: NDArray[Any], amounts: NDArray[Any] | None = None) -> list[list[Any]]:
    """Sum amounts, or count rows, by some integer keys.

    Returns a list for each key and one of the sums, with the groups in the order of their first
    rows.
    """
    groups = np.zeros(len(keys[0]), np.int64)
    for key in keys:
        known, places = distinct(key)
        occurring, groups = distinct(groups * len(known) + places)
    firsts = np.full(len(occurring), len(groups))
    np.minimum.at(firsts, groups, np.arange(len(groups)))
    sums = np.zeros(len(occurring), np.int64 if amounts is None else amounts.dtype)
    np.add.at(sums, groups, 1 if amounts is None else amounts)
    order = np.argsort(firsts)
    return [*(key[firsts[order]].tolist() for key in keys), sums[order].tolist()]
