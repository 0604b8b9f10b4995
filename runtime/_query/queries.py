"""The questions that one pass can answer together. Each gives a Polars frame."""

import operator
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, TypedDict

from runtime._moved import moved_query
from runtime._support.public import public

Globs = str | Iterable[str] | None
_FARTHEST_TICK = 2**40


def as_tuple(given: Any, default: tuple[Any, ...] = ("*",)) -> tuple[Any, ...]:
    if given is None:
        return default
    return (given,) if isinstance(given, str | int) else tuple(given)


def as_tick(given: int) -> int:
    return max(-_FARTHEST_TICK, min(operator.index(given), _FARTHEST_TICK))


class QueryOptions(TypedDict, total=False):
    from_tick: int | None
    to_tick: int | None
    missing_ok: bool


@public("runtime.decode")
@dataclass
class Query:
    _: KW_ONLY
    from_tick: int | None = None
    to_tick: int | None = None
    """Both ends are included."""
    missing_ok: bool = False
    """A name that matches nothing in this replay is then no error."""

    def __post_init__(self) -> None:
        self.from_tick, self.to_tick = (
            None if tick is None else as_tick(tick) for tick in (self.from_tick, self.to_tick)
        )
        if (
            self.from_tick is not None
            and self.to_tick is not None
            and self.from_tick > self.to_tick
        ):
            raise ValueError(f"from_tick {self.from_tick} is after to_tick {self.to_tick}")
        # A generator would be used up by the first replay.
        for name, value in vars(self).items():
            if isinstance(value, Iterable) and not isinstance(value, str):
                setattr(self, name, tuple(value))


@public("runtime.decode")
@dataclass
class Changes(Query):
    """A row for each write. What a create or a baseline sets counts, unless `initial` is false."""

    classes: Globs = None
    fields: Globs = None
    _: KW_ONLY
    initial: bool = True


@public("runtime.decode")
@dataclass
class Lifecycle(Query):
    """A row for each create, recreate, leave and delete."""

    classes: Globs = None


@public("runtime.decode")
@dataclass
class Sample(Query):
    """A row for each entity at each sampled tick, and a column for each field.

    Give one of: `every` so many ticks (30 by default); `every_seconds` of the game clock; a list of
    `ticks`; or `on_change`, for a row whenever one of those fields is written or an entity comes or
    goes.
    """

    classes: Globs = None
    fields: Globs = None
    every: int | None = None
    _: KW_ONLY
    every_seconds: float | None = None
    ticks: Iterable[int] | None = None
    on_change: Globs = None

    def __post_init__(self) -> None:
        super().__post_init__()
        ways = (self.every, self.every_seconds, self.ticks, self.on_change)
        if sum(way is not None for way in ways) > 1:
            raise ValueError("give only one of every, every_seconds, ticks and on_change")
        if self.every is not None and operator.index(self.every) < 1:
            raise ValueError("every must be 1 or more")
        if self.every_seconds is not None and not 0.001 <= self.every_seconds < 1e9:
            raise ValueError("every_seconds must be from 0.001 to a billion")


@public("runtime.decode")
@dataclass
class Events(Query):
    """A row for each game event of these names, and a column for each key."""

    names: Globs = None


@public("runtime.decode")
@dataclass
class Messages(Query):
    """A row for each message of these names or ids.

    If they all hold one protobuf message, there is a column for each of its fields. Otherwise, or
    with `payload`, there are the raw bytes.
    """

    names: str | int | Iterable[str | int] | None = None
    _: KW_ONLY
    payload: bool = False


class GameQuery(Query):
    """A query that one game's package defines. Only a `Game` that lists it has the rows."""

    _subject = ""
    """What it asks for, to tell a user that another game has none."""
    _handler = ""
    """Its `QueryHandler` as `module:class`, imported late because handlers load Polars."""


if not TYPE_CHECKING:
    __getattr__ = moved_query
