"""A long list of records, kept as columns."""

from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import fields
from itertools import repeat, starmap
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, overload

import polars as pl

from runtime._support.forks import require_polars
from runtime._support.public import public

Record = TypeVar("Record")
EXTRA = "extra"
"""The last field of a log entry, for what the model does not name. In a frame those are columns."""


def extra_columns(frame: pl.DataFrame, own: Container[str]) -> list[pl.Series]:
    """Pick the columns that hold something for `extra`. `own` names the records' fields."""
    return [one for one in frame if one.name not in own and one.name != "game_time" and one.count()]


def records_of(kind: type[Record], frame: pl.DataFrame) -> Iterator[Record]:
    """Make a record of each row. The frame has a column for each field but `extra`."""
    names = [field.name for field in fields(kind)]  # type: ignore[arg-type]
    if EXTRA not in names:
        return starmap(kind, frame[names].iter_rows())
    names.remove(EXTRA)
    others = extra_columns(frame, names)
    rows = pl.DataFrame(others).iter_rows(named=True) if others else repeat({}, frame.height)
    extras = ({name: value for name, value in row.items() if value is not None} for row in rows)
    both = zip(frame[names].iter_rows(), extras, strict=True)
    return (kind(*own, extra) for own, extra in both)  # type: ignore[call-arg]


class _Unread(NamedTuple):
    """The way to a frame that has not been made yet."""

    height: int
    compact: Callable[[], pl.DataFrame]
    """Makes it in types that take less room, such as enums for texts."""
    expand: Callable[[pl.DataFrame], pl.DataFrame]
    """Casts that to the types that users get."""


@public("runtime.records")
class Rows(Sequence[Record]):
    """A long list of records, kept as columns. Each record is made when it is read.

    It reads like a list, and equals one. A match has some 200,000 log entries, which as objects
    would cost more than all the decoding.
    """

    kind: type[Record]
    """The class of the records."""
    frame: pl.DataFrame
    """The same data as a Polars frame."""
    _unread: _Unread

    def __init__(self, kind: type[Record], frame: pl.DataFrame) -> None:
        self.kind = kind
        self.frame = frame

    @classmethod
    def _later(
        cls,
        kind: type[Record],
        count: int,
        compact: Callable[[], pl.DataFrame],
        expand: Callable[[pl.DataFrame], pl.DataFrame],
    ) -> "Rows[Record]":
        """Stand for `count` records, whose frame is made when it is first read."""
        rows = object.__new__(cls)
        vars(rows).update(kind=kind, _unread=_Unread(count, compact, expand))
        return rows

    def _compact_frame(self) -> pl.DataFrame:
        """Give the frame if it has been read, and otherwise its values in types that are small."""
        unread = vars(self).get("_unread")
        return self.frame if unread is None or "frame" in vars(self) else unread.compact()

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name == "frame" and (unread := vars(self).get("_unread")):
                self.frame = unread.expand(unread.compact())
                vars(self).pop("_unread", None)
            return object.__getattribute__(self, name)

    def __len__(self) -> int:
        return self.frame.height if "frame" in vars(self) else self._unread.height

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

    def __getstate__(self) -> dict[str, Any]:
        require_polars()  # which pickles a frame in its threads
        return {"kind": self.kind, "frame": self.frame}

    def __repr__(self) -> str:
        return f"<{len(self)} {self.kind.__name__} records>"
