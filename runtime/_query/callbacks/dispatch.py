"""Turning subscriptions into what a pass watches, and its batches into calls."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from runtime._core.engine.batch import Batch, Op
from runtime._core.engine.engine import Engine
from runtime._core.engine.watchlist import Watch, Watchlist
from runtime._core.schema.naming import naming_for
from runtime._core.spec.game_spec import GameSpec
from runtime._query.callbacks.subscriptions import Callback, EntityOp, Subscription
from runtime._query.events.game_events import GameEvents
from runtime._query.events.messages import Message, MessageReader, Sent
from runtime._query.names import Names, require_matches
from runtime._support.globs import any_of

Call = tuple[Callback, tuple[Any, ...]]
_OPS = {Op[op.name].value: op for op in EntityOp}


class Dispatcher:
    """Says what a pass must watch for some subscriptions, and turns its batches into calls.

    A batch ends with the first packet that has something for a callback. So all its calls are for
    that packet, and the engine still stands right after it.

    A game's subclass can add `watches`, which come first in the watchlist, `tables`, and readers of
    messages: those in `calling` end a batch, and those in `silent` do not.
    """

    def __init__(
        self,
        game_spec: GameSpec,
        subscribed: Mapping[str, list[Subscription]],
        *,
        watches: Sequence[Watch] = (),
        tables: Sequence[str] = (),
        calling: Sequence[MessageReader] = (),
        silent: Sequence[MessageReader] = (),
    ) -> None:
        self._subscribed = subscribed
        watches, naming = [*watches], naming_for(game_spec)
        self._entity_calls: list[tuple[int, Callback]] = []
        for callback, classes, fields, _ in subscribed["entity"]:
            parts = naming.with_parts(fields or ())
            watch = Watch(classes, parts, lifecycle=True, every_update=fields is None, pauses=True)
            if watch not in watches:
                watches.append(watch)
            self._entity_calls.append((1 << watches.index(watch), callback))

        self._by_name = [
            (MessageReader.of(game_spec, one.names, missing_ok=one.missing_ok), one.callback)
            for one in subscribed["message"]
        ]
        self._events = events = GameEvents(game_spec)
        self._event_calls = [(any_of(s.names).match, s.callback) for s in subscribed["game_event"]]
        event_ids = [*events.list_ids, *events.event_ids] if self._event_calls else []
        self._event_reader = MessageReader(game_spec, event_ids)

        calling = [*calling, *(reader for reader, _ in self._by_name), self._event_reader]
        self._calling = MessageReader.union(game_spec, calling)
        self.watchlist = Watchlist(
            watches,
            MessageReader.union(game_spec, [*calling, *silent]).watched,
            pausing_ids=self._calling.watched,
            tables=[naming.entity_names, *tables],
        )

    def check(self, engine: Engine) -> None:
        """Refuse names that this replay does not have. Called once, after sign-on."""
        names = Names(engine)
        for one in self._subscribed["entity"]:
            if not one.missing_ok:
                names.kinds(one.names, one.fields or ())
        declared = {descriptor.name for descriptor in self._events.descriptors.values()}
        for one in self._subscribed["game_event"]:
            if engine.has_schema and not one.missing_ok:
                require_matches(one.names, declared, "game event")

    def calls(self, batch: Batch, engine: Engine) -> Iterator[Call]:
        """Yield a batch's calls: for messages, then for entities, then for game events."""
        has_messages = len(batch.messages) > 0
        for sent in self._calling.sent(batch, engine) if has_messages else ():
            yield from self._message_calls(sent, engine)
        if self._entity_calls:
            yield from self._entity_events(batch, engine)
        for sent, message in self._event_reader.parsed(batch, engine) if has_messages else ():
            if event := self._events.read(sent.id, sent.tick, message, engine):
                yield from (
                    (call, (event,)) for wants, call in self._event_calls if wants(event.name)
                )

    def _message_calls(self, sent: Sent, engine: Engine) -> Iterator[Call]:
        if callbacks := [callback for reader, callback in self._by_name if sent.id in reader.ids]:
            name, data = self._calling.name(sent.id), self._calling.parse(sent, engine)
            message = Message(sent.tick, sent.id, name, sent.payload, data)
            yield from ((callback, (message,)) for callback in callbacks)

    def _entity_events(self, batch: Batch, engine: Engine) -> Iterator[Call]:
        """An entity is viewed at its create, so its view is there when it is deleted."""
        events = zip(batch.events.tolist(), batch.watches_by_event(), strict=True)
        for (_, _, _, index, serial, _, op, _), mask in events:
            if op in _OPS and (
                callbacks := [call for bit, call in self._entity_calls if mask & bit]
            ):
                entity = None if op == Op.DELETE else engine.entity(index)
                if entity is None or entity.serial != serial:
                    entity = engine.deleted_entity(index)
                for callback in callbacks:
                    yield callback, (entity, _OPS[op])
