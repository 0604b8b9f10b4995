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
    return series.zip_with(pl.Series(is_set), pl.Series([None], dtype=series.dtype))


def filled(column: pl.Series, absent: Any) -> NDArray[Any]:
    """Give a column of numbers or flags as an array, with `absent` in place of null."""
    if column.has_nulls():
        column = column.fill_null(absent)
    return column.to_numpy()


def _table_size(rows: int) -> int:
    """Give the size up to which a table by number is quicker than sorting so many rows."""
    return max(8 * rows, _ALWAYS_DENSE)


def _span(numbers: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Give rising numbers that include all of these, and each one's place among them."""
    low, high = int(numbers.min(initial=0)), int(numbers.max(initial=0))
    if high - low >= _table_size(len(numbers)):
        return np.unique(numbers, return_inverse=True)
    return np.arange(low, high + 1), np.subtract(numbers, low, dtype=np.intp)


def distinct(numbers: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Find the distinct numbers, and each one's place among them. Small ones need no sort."""
    span, places = _span(numbers)
    occurs = np.bincount(places, minlength=len(span)) > 0
    return span[occurs], places if occurs.all() else (np.cumsum(occurs) - 1).take(places)


def mapped(numbers: NDArray[Any], function: Callable[[Any], Any], dtype: Any) -> NDArray[Any]:
    """Apply a function to each number. It is called once for each distinct one."""
    span, places = _span(numbers)
    occurring, table = np.flatnonzero(np.bincount(places)), np.zeros(len(span), dtype)
    table[occurring] = [*map(function, span[occurring].tolist())]
    return table.take(places)


class AsOf:
    """An index over rows that each have a key and a time. Of two at one time, the later counts."""

    def __init__(self, keys: Integers, times: Integers) -> None:
        self._keys, ranks = distinct(keys)
        self._before, self._last = int(times.min(initial=0)) - 1, int(times.max(initial=0))
        places = self._places(ranks, times)
        self._order = places.argsort(kind="stable")
        self._sorted, self._ranks = places[self._order], ranks[self._order]

    def rows(self, keys: Integers, times: Integers) -> Integers:
        """Find for each key and time the latest row up to that time, or -1. They may broadcast."""
        if not len(self._keys):
            return np.full(np.broadcast(keys, times).shape, -1)
        ranks = np.minimum(self._keys.searchsorted(keys), len(self._keys) - 1)
        latest = self._sorted.searchsorted(self._places(ranks, times), "right") - 1
        is_found = (latest >= 0) & (self._ranks[latest] == ranks) & (self._keys[ranks] == keys)
        return np.where(is_found, self._order[latest], -1)

    def last_rows(self) -> Integers:
        """List the last row of each key."""
        return self._order[np.diff(self._ranks, append=-1) != 0]

    def _places(self, ranks: Integers, times: Integers) -> Integers:
        span = self._last - self._before + 1
        return ranks * span + (np.clip(times, self._before, self._last) - self._before)


def latest_rows(keys: Integers, ticks: Integers, known_keys: Integers, since: Integers) -> Integers:
    """For each key and tick, find the last known row of that key up to then, or -1."""
    return AsOf(known_keys, since).rows(keys, ticks)


def sums_by(*keys: NDArray[Any], amounts: NDArray[Any] | None = None) -> list[list[Any]]:
    """Sum amounts, or count rows, by some integer keys.

    Returns a list for each key and one of the sums, with the groups in the order of their first
    rows.
    """
    groups, count = np.zeros(len(keys[0]), np.int64), 1
    for key in keys:
        span, places = _span(key)
        if count * len(span) > _table_size(len(groups)):
            (occurring, groups), (span, places) = distinct(groups), distinct(key)
            count = len(occurring)
        groups, count = groups * len(span) + places, count * len(span)
    occurring, groups = distinct(groups)
    firsts = np.full(len(occurring), len(groups))
    np.minimum.at(firsts, groups, np.arange(len(groups)))
    sums = np.zeros(len(occurring), np.int64 if amounts is None else amounts.dtype)
    np.add.at(sums, groups, 1 if amounts is None else amounts)
    order = np.argsort(firsts)
    return [*(key[firsts[order]].tolist() for key in keys), sums[order].tolist()]
