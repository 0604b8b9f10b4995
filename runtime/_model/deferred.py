"""Fields that hold a long list as columns until it is first read, and are plain lists from then."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import polars as pl

from runtime._model.rows import records_of


@dataclass(frozen=True, slots=True)
class _Unread:
    """What such a field holds before it is read."""

    frame: pl.DataFrame
    items_of: Callable[[pl.DataFrame], Iterable[Any]]


def numbers(column: pl.Series) -> Any:
    """Stand for the list of a column's values."""
    return _Unread(column.to_frame(), lambda frame: frame.to_series().to_list())


def tuples(frame: pl.DataFrame) -> Any:
    """Stand for a list with a tuple for each row."""
    return _Unread(frame, lambda frame: zip(*map(pl.Series.to_list, frame), strict=True))


def records(kind: type, frame: pl.DataFrame) -> Any:
    """Stand for a list with a record for each row. The frame is like that of `Rows`."""
    return _Unread(frame, lambda frame: records_of(kind, frame))


class _DeferredField:
    """Wraps the slot of a field, and makes its list when it is read."""

    def __init__(self, slot: Any) -> None:
        self.slot = slot

    def __get__(self, record: object, owner: type | None = None) -> Any:
        if record is None:
            return self
        if isinstance(value := self.slot.__get__(record), _Unread):
            self.slot.__set__(record, value := list(value.items_of(value.frame)))
        return value

    def __set__(self, record: object, value: Any) -> None:
        self.slot.__set__(record, value)

    def __delete__(self, record: object) -> None:
        self.slot.__delete__(record)


def allow(kind: type, names: Iterable[str]) -> None:
    """Let these fields of a dataclass with slots be given `numbers`, `tuples` or `records`."""
    for name in names:
        setattr(kind, name, _DeferredField(vars(kind)[name]))


def peek(record: object, name: str) -> list[Any]:
    """Give a field's list to look at. If it has not been read, it stays columns."""
    held = getattr(type(record), name).slot.__get__(record)
    return list(held.items_of(held.frame)) if isinstance(held, _Unread) else held


def is_allowed(kind: type) -> bool:
    """Say whether any field of a class can be deferred."""
    return any(isinstance(field, _DeferredField) for field in vars(kind).values())


def columns_of(record: object, name: str) -> pl.DataFrame | None:
    """Give a field's columns if it has not been read. Once it has, its list may have changed."""
    field = getattr(type(record), name, None)
    if isinstance(field, _DeferredField) and isinstance(
        held := field.slot.__get__(record), _Unread
    ):
        return held.frame
    return None
