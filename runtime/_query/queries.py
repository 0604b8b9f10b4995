"""The queries that every game answers. One pass can answer several, with a Polars frame each."""

import operator
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, TypedDict

from runtime._moved import moved_query
from runtime._support.public import public

Globs = str | Iterable[str] | None
FOLLOW = "/"
"""In a sample's field, this stands between a handle and a field of the entity that it points to."""
_FARTHEST_TICK = 2**40


def as_tuple(given: Any, default: tuple[Any, ...] = ("*",)) -> tuple[Any, ...]:
    if given is None:
        return default
    return (given,) if isinstance(given, str | int) else tuple(given)


def as_tick(given: int) -> int:
    return max(-_FARTHEST_TICK, min(operator.index(given), _FARTHEST_TICK))


def _refuse_following(globs: Globs, where: str) -> None:
    for glob in as_tuple(globs):
        if isinstance(glob, str) and FOLLOW in glob:
            raise ValueError(
                f"{glob!r} follows a handle, which {where} cannot do: ask for it among the fields "
                "of a sample"
            )


class QueryOptions(TypedDict, total=False):
    """The arguments of `Query`, for the methods that pass them on."""

    from_tick: int | None
    to_tick: int | None
    missing_ok: bool


@public("runtime.decode")
@dataclass
class Query:
    """The base of all queries, with the keyword arguments that each of them takes."""

    _: KW_ONLY
    from_tick: int | None = None
    """The first tick to give rows for. None is the start."""
    to_tick: int | None = None
    """The last tick to give rows for, which is included. None is the end."""
    missing_ok: bool = False
    """If true, a name that matches nothing in the replay is no error."""
    _is_lean = False
    """If true, a sample lacks `game_time` and the columns that have no value. Finding the types of
    those can take every class's fields."""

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
    """Asks for a row for each write to a field."""

    classes: Globs = None
    """The classes of entity, as one glob or several. None is all."""
    fields: Globs = None
    """The fields, as one glob or several, or `x`, `y` and `z` for the position. None is all."""
    _: KW_ONLY
    initial: bool = True
    """Whether the values that a create or a baseline sets count as writes."""

    def __post_init__(self) -> None:
        super().__post_init__()
        _refuse_following(self.fields, "changes")


@public("runtime.decode")
@dataclass
class Lifecycle(Query):
    """Asks for a row for each create, recreate, leave and delete of an entity."""

    classes: Globs = None
    """The classes of entity, as one glob or several. None is all."""


@public("runtime.decode")
@dataclass
class Sample(Query):
    """Asks for a row for each entity at each sampled tick, with a column for each field.

    Give at most one of `every`, `every_seconds`, `ticks` and `on_change`. With none, it samples
    every 30 ticks.
    """

    classes: Globs = None
    """The classes of entity, as one glob or several. None is all."""
    fields: Globs = None
    """The fields, as one glob or several, or `x`, `y` and `z` for the position. None is all.
    `handle/field` is a field of the entity that a handle points to."""
    every: int | None = None
    """Sample at each multiple of this many ticks."""
    _: KW_ONLY
    every_seconds: float | None = None
    """Sample at each multiple of this many seconds of the game clock, and so not in pauses."""
    ticks: Iterable[int] | None = None
    """Sample at these ticks."""
    on_change: Globs = None
    """Sample an entity whenever one of these fields is written, and when it comes or goes."""

    def __post_init__(self) -> None:
        super().__post_init__()
        _refuse_following(self.on_change, "on_change")
        ways = (self.every, self.every_seconds, self.ticks, self.on_change)
        if sum(way is not None for way in ways) > 1:
            raise ValueError("give only one of every, every_seconds, ticks and on_change")
        if self.every is not None and operator.index(self.every) < 1:
            raise ValueError("every must be 1 or more")
        if self.every_seconds is not None and not 0.001 <= self.every_seconds < 1e9:
            raise ValueError("every_seconds must be from 0.001 to a billion")


class BareSample(Sample):
    """A sample without the columns that a game adds, for an extractor that reads none of them."""


@public("runtime.decode")
@dataclass
class Events(Query):
    """Asks for a row for each game event, with a column for each key."""

    names: Globs = None
    """The names of the events, as one glob or several. None is all."""


@public("runtime.decode")
@dataclass
class Messages(Query):
    """Asks for a row for each message.

    If they all hold one kind of protobuf message, there is a column for each of its fields.
    Otherwise there are the raw bytes.
    """

    names: str | int | Iterable[str | int] | None = None
    """The messages, by id or by a glob for their own or their protobuf name. None is all."""
    _: KW_ONLY
    payload: bool = False
    """If true, the raw bytes are given beside the fields too."""


class GameQuery(Query):
    """A query that one game's package defines. Only a `Game` that lists it has the rows."""

    _subject = ""
    """What it asks for, to tell a user that another game has none."""
    _handler = ""
    """Its `QueryHandler` as `module:class`, imported late because handlers load Polars."""


if not TYPE_CHECKING:
    __getattr__ = moved_query
