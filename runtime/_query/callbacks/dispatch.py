"""Turning subscriptions into what a pass watches, and its batches into calls."""

from collections.abc import Iterator, Mapping, Sequence

from runtime._core.engine.batch import Batch
from runtime._core.engine.engine import Engine
from runtime._core.engine.watchlist import Watch, Watchlist
from runtime._core.schema.naming import naming_for
from runtime._core.spec.game_spec import GameSpec
from runtime._query.callbacks.entity_calls import EntityCalls
from runtime._query.callbacks.subscriptions import Call, Callback, Calls, Subscription
from runtime._query.events.game_events import GameEvents
from runtime._query.events.messages import Message, MessageReader, Sent
from runtime._query.names import Names, require_matches
from runtime._support.globs import any_of

Row = tuple[int, int, int, int, int, int]
"""One of a batch's `messages`."""


class Dispatcher:
    """Says what a pass must watch for some subscriptions, and turns its batches into calls.

    A batch ends with the first packet that has something for a callback. So all its calls are for
    that packet, and the engine still stands right after it.

    A game's subclass can add `watches`, which come first in the watchlist, `tables`, and readers of
    messages. Those in `calling` end a batch and go to `_message_calls`. The subclass reads the
    others itself: those in `pausing` end a batch, and those in `silent` do not.
    """

    def __init__(
        self,
        game_spec: GameSpec,
        subscribed: Mapping[str, list[Subscription]],
        *,
        watches: Sequence[Watch] = (),
        tables: Sequence[str] = (),
        calling: Sequence[MessageReader] = (),
        pausing: Sequence[MessageReader] = (),
        silent: Sequence[MessageReader] = (),
    ) -> None:
        self._subscribed = subscribed
        watches, naming = [*watches], naming_for(game_spec)
        self._own_watches = (1 << len(watches)) - 1
        self._entity_subscribers: list[tuple[int, Callback]] = []
        self._entity_calls: EntityCalls | None = None
        for callback, classes, fields, _ in subscribed["entity"]:
            parts = naming.with_parts(fields or ())
            watch = Watch(classes, parts, lifecycle=True, every_update=fields is None, pauses=True)
            if watch not in watches:
                watches.append(watch)
            self._entity_subscribers.append((1 << watches.index(watch), callback))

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
            MessageReader.union(game_spec, [*calling, *pausing, *silent]).watched,
            pausing_ids=MessageReader.union(game_spec, [*calling, *pausing]).watched,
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

    def calls(self, batch: Batch, engine: Engine) -> Iterator[Calls]:
        """Yield a batch's calls: for messages, for entities, for game events, and the game's."""
        rows, events = batch.messages.tolist(), batch.events
        masks = batch.watches_by_event() if len(events) else []
        distinct = set(masks)
        is_watched = bool(masks) and any(mask & self._own_watches for mask in distinct)
        last = self._read(batch, rows, is_watched, engine)
        if rows and self._calling.watched:
            for sent in self._calling.sent_in(rows, batch.payloads, engine):
                yield [*self._message_calls(sent, engine)]
        if self._entity_subscribers:
            if self._entity_calls is None:
                self._entity_calls = EntityCalls(self._entity_subscribers, engine)
            if masks:
                yield self._entity_calls.of(events, masks, distinct)
            if engine.error is not None:
                self._entity_calls.forget()
        if rows and self._event_calls:
            for sent, message in self._event_reader.parsed(batch, engine):
                if event := self._events.read(sent.id, sent.tick, message, engine):
                    yield [
                        (call, (event,)) for wants, call in self._event_calls if wants(event.name)
                    ]
        if last:
            yield last

    def _read(self, batch: Batch, rows: list[Row], is_watched: bool, engine: Engine) -> Calls:
        """Let the game take in a batch before any call, and give the calls that come last.

        `rows` are its messages, and `is_watched` says whether the game's watches have events in it.
        """
        return ()

    def _message_calls(self, sent: Sent, engine: Engine) -> Iterator[Call]:
        if callbacks := [callback for reader, callback in self._by_name if sent.id in reader.ids]:
            name, data = self._calling.name(sent.id), self._calling.parse(sent, engine)
            message = Message(sent.tick, sent.id, name, sent.payload, data)
            yield from ((callback, (message,)) for callback in callbacks)
