"""The ways to subscribe to a `ReplayParser`."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from runtime._core.state.entity import Entity
from runtime._games.dota.live.combat_log import CombatLogEntry
from runtime._query.callbacks.records import ChatMessage, EntityOp, NeutralItemFound
from runtime._query.queries import Globs, as_tuple

Callback = Callable[..., object]


class Subscription(NamedTuple):
    callback: Callback
    names: tuple[Any, ...] = ()
    fields: tuple[str, ...] | None = None
    missing_ok: bool = False


class Subscriptions:
    """Each returns the callback. Those that take nothing else can be decorators."""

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
        """`callback(entity, op)` when one comes, goes or is updated. With `fields`, only for the
        updates that write one of them."""
        _require_callable(callback)
        only = None if fields is None else as_tuple(fields)
        return self._add("entity", Subscription(callback, as_tuple(classes), only, missing_ok))

    def on_combat_log_entry(self, callback: Callable[[CombatLogEntry], object]) -> Callback:
        return self._add("combat_log", Subscription(callback))

    def on_game_event(
        self, names: Globs | Callback, callback: Callback | None = None, *, missing_ok: bool = False
    ) -> Callback:
        """`callback(event)` for the events of these names. Given just a callback, for all."""
        return self._add("game_event", _named(names, callback, missing_ok))

    def on_message(
        self,
        names: str | int | Iterable[str | int] | Callback,
        callback: Callback | None = None,
        *,
        missing_ok: bool = False,
    ) -> Callback:
        """`callback(message)` for the messages of these names or ids, or for all."""
        return self._add("message", _named(names, callback, missing_ok))

    def on_chat_message(self, callback: Callable[[ChatMessage], object]) -> Callback:
        return self._add("chat_message", Subscription(callback))

    def on_chat_event(self, callback: Callable[[Any, int], object]) -> Callback:
        """`callback(event, tick)`, with the CDOTAUserMsg_ChatEvent."""
        return self._add("chat_event", Subscription(callback))

    def on_neutral_item_found(self, callback: Callable[[NeutralItemFound], object]) -> Callback:
        return self._add("neutral_item", Subscription(callback))

    def on_game_start(self, callback: Callable[[int], object]) -> Callback:
        """`callback(tick)` once, when the replay first says that the horn has sounded."""
        return self._add("game_start", Subscription(callback))

    def on_game_end(self, callback: Callable[[int], object]) -> Callback:
        """`callback(tick)` once, when the tick on which the post-game begins has been applied."""
        return self._add("game_end", Subscription(callback))

    def on_tick(self, callback: Callable[[int], object]) -> Callback:
        """`callback(tick)` after the last packet of each tick that has any."""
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
