"""The ways to subscribe to a parser, in any game."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from enum import StrEnum
from typing import Any, NamedTuple

from runtime._core.state.entity import Entity
from runtime._query.queries import Globs, as_tuple
from runtime._support.public import public

Callback = Callable[..., object]


@public("runtime.decode")
class EntityOp(StrEnum):
    """What has happened to an entity. Each member equals its name in lower case."""

    CREATE = "create"
    """It has come into being."""
    RECREATE = "recreate"
    """A create came for an entity that still exists, and its state was rebuilt."""
    UPDATE = "update"
    """Some of its fields were written."""
    LEAVE = "leave"
    """It has gone dormant: it exists, but is no longer sent."""
    DELETE = "delete"
    """It is gone."""


class Subscription(NamedTuple):
    callback: Callback
    names: tuple[Any, ...] = ()
    fields: tuple[str, ...] | None = None
    missing_ok: bool = False


class Subscriptions:
    """The `on_` methods. Each returns the callback, so the simple ones can be decorators."""

    def __init__(self) -> None:
        self._subscribed: dict[str, list[Subscription]] = defaultdict(list)
        self._has_started = False

    def on_entity(
        self,
        callback: Callable[[Entity, EntityOp], object],
        classes: Globs = None,
        fields: Globs = None,
        *,
        missing_ok: bool = False,
    ) -> Callback:
        """Call `callback(entity, op)` when an entity of these classes comes, goes or is updated.

        With `fields`, an update counts only if it writes one of them. A name that matches nothing
        is an error, unless `missing_ok`.
        """
        _require_callable(callback)
        only = None if fields is None else as_tuple(fields)
        return self._add("entity", Subscription(callback, as_tuple(classes), only, missing_ok))

    def on_game_event(
        self, names: Globs | Callback, callback: Callback | None = None, *, missing_ok: bool = False
    ) -> Callback:
        """Call `callback(event)` for the events of these names. With no names, for all."""
        return self._add("game_event", _named(names, callback, missing_ok))

    def on_message(
        self,
        names: str | int | Iterable[str | int] | Callback,
        callback: Callback | None = None,
        *,
        missing_ok: bool = False,
    ) -> Callback:
        """Call `callback(message)` for the messages of these names or ids, or for all."""
        return self._add("message", _named(names, callback, missing_ok))

    def on_game_start(self, callback: Callable[[int], object]) -> Callback:
        """Call `callback(tick)` once, when the replay first says that play has begun (the horn)."""
        return self._add("game_start", Subscription(callback))

    def on_game_end(self, callback: Callable[[int], object]) -> Callback:
        """Call `callback(tick)` once, after the tick on which the post-game begins."""
        return self._add("game_end", Subscription(callback))

    def on_tick(self, callback: Callable[[int], object]) -> Callback:
        """Call `callback(tick)` after the last packet of each tick that has any."""
        return self._add("tick", Subscription(callback))

    def _add(self, kind: str, subscription: Subscription) -> Callback:
        if self._has_started:
            raise RuntimeError("subscribe before parse()")
        _require_callable(subscription.callback)
        self._subscribed[kind].append(subscription)
        return subscription.callback


def _require_callable(callback: object) -> None:
    if not callable(callback):
        raise TypeError(f"a callback must be callable, and {callback!r} is not")


def _named(names: Any, callback: Any, missing_ok: bool) -> Subscription:
    if callable(names):
        names, callback = callback, names
    return Subscription(callback, as_tuple(names), missing_ok=missing_ok)
