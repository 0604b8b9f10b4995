"""A long list of records, kept as columns."""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from itertools import starmap
from typing import Any, TypeVar, overload

import polars as pl

Record = TypeVar("Record")


def records_of(kind: type[Record], frame: pl.DataFrame) -> Iterator[Record]:
    """A record for each row. The frame has a column for each field, or what `from_row` takes."""
    if from_row := getattr(kind, "from_row", None):
        return map(from_row, frame.iter_rows(named=True))
    names = [field.name for field in fields(kind)]  # type: ignore[arg-type]
    return starmap(kind, frame.select(names).iter_rows())


class Rows(Sequence[Record]):
    """Reads like a list, and equals one, but makes each record only when it is asked for.

    A match has some 200,000 log entries: as objects they would cost more than all the decoding.
    `frame` is the same data as a Polars frame.
    """

    def __init__(self, kind: type[Record], frame: pl.DataFrame) -> None:
        self.kind = kind
        self.frame = frame

    def __len__(self) -> int:
        return self.frame.height

    def __iter__(self) -> Iterator[Record]:
        return records_of(self.kind, self.frame)

    @overload
    def __getitem__(self, at: int) -> Record: ...
    @overload
    def __getitem__(self, at: slice) -> list[Record]: ...
    def __getitem__(self, at: int | slice) -> Record | list[Record]:
        if isinstance(at, slice):
            return list(records_of(self.kind, self.frame[at]))
        if not -len(self) <= at < len(self):
            raise IndexError(f"there is no record {at} among {len(self)}")
        return next(records_of(self.kind, self.frame.slice(at, 1)))

    def __eq__(self, other: Any) -> bool:
        if not isinstance(other, Rows | list):
            return NotImplemented
        return len(self) == len(other) and all(a == b for a, b in zip(self, other, strict=True))

    def __repr__(self) -> str:
        return f"<{len(self)} {self.kind.__name__} records>"
