"""Turning subscriptions into what a pass watches, and its batches into calls."""

from collections.abc import Mapping, Sequence
from functools import reduce
from operator import or_
from struct import Struct

from runtime._core.engine.batch import MESSAGE, Batch
from runtime._core.engine.engine import Engine
from runtime._core.engine.watchlist import Watch, Watchlist
from runtime._core.schema.naming import naming_for
from runtime._core.spec.game_spec import GameSpec
from runtime._query.callbacks.caller import Caller
from runtime._query.callbacks.entity_calls import EntityCalls
from runtime._query.callbacks.subscriptions import Callback, Subscription
from runtime._query.events.game_events import GameEvents
from runtime._query.events.messages import Message, MessageReader, Sent
from runtime._query.names import Names, require_matches
from runtime._support.globs import any_of

Row = tuple[int, int, int, int, int, int]
"""One of a batch's `messages`."""
_rows_in = Struct(f"{len(MESSAGE.names or ())}q").iter_unpack  # quicker than `tolist`


class Dispatcher:
    """Says what a pass must watch for some subscriptions, and makes the calls for its batches.

    A batch ends with the first packet that has something for a callback. So all its calls are for
    that packet, and the engine still stands right after it.

    A game's subclass can add `watches`, which come first in the watchlist, `tables`, and readers of
    messages. Those in `calling` end a batch and go to `_call_for_message`. The subclass reads the
    others itself: those in `pausing` end a batch, and those in `silent` do not.
    """

    def __init__(
        self,
        game_spec: GameSpec,
        subscribed: Mapping[str, list[Subscription]],
        caller: Caller,
        *,
        watches: Sequence[Watch] = (),
        tables: Sequence[str] = (),
        calling: Sequence[MessageReader] = (),
        pausing: Sequence[MessageReader] = (),
        silent: Sequence[MessageReader] = (),
    ) -> None:
        self._subscribed, self._caller = subscribed, caller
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

    def dispatch(self, batch: Batch, engine: Engine) -> None:
        """Make a batch's calls: for messages, for entities, for game events, and the game's."""
        rows: list[Row] = [*_rows_in(batch.messages.tobytes())]
        masks, watches, are_masks_equal = [], 0, True
        if len(batch.events):
            masks = batch.watches_by_event()
            are_masks_equal = masks.count(masks[0]) == len(masks)
            watches = masks[0] if are_masks_equal else reduce(or_, set(masks))
        self._read(batch, rows, watches & self._own_watches != 0, engine)
        if rows and self._calling.watched:
            for sent in self._calling.sent_in(rows, batch.payloads, engine):
                self._call_for_message(sent, engine)
        if self._entity_subscribers:
            if (calls := self._entity_calls) is None:
                calls = self._entity_calls = EntityCalls(
                    self._entity_subscribers, engine, self._caller
                )
            if engine.error is not None:
                calls.forget()
            if masks:
                calls.call(batch.events, masks, are_masks_equal)
            if engine.error is not None:
                calls.forget()
        if rows:
            if self._event_calls:
                self._call_for_game_events(batch, engine)
            self._call_last(rows, batch.payloads, engine)

    def _read(self, batch: Batch, rows: list[Row], is_watched: bool, engine: Engine) -> None:
        """Let the game take in a batch before any call.

        `rows` are its messages, and `is_watched` says whether the game's watches have events in it.
        """

    def _call_last(self, rows: list[Row], payloads: bytes, engine: Engine) -> None:
        """Let the game make the calls that come after all others, for a batch's messages."""

    def _call_for_message(self, sent: Sent, engine: Engine) -> None:
        if callbacks := [callback for reader, callback in self._by_name if sent.id in reader.ids]:
            name, data = self._calling.name(sent.id), self._calling.parse(sent, engine)
            self._caller.call(callbacks, Message(sent.tick, sent.id, name, sent.payload, data))

    def _call_for_game_events(self, batch: Batch, engine: Engine) -> None:
        for sent, message in self._event_reader.parsed(batch, engine):
            if event := self._events.read(sent.id, sent.tick, message, engine):
                callbacks = [call for wants, call in self._event_calls if wants(event.name)]
                self._caller.call(callbacks, event)
