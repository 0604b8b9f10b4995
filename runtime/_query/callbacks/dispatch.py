"""From subscriptions to what a pass watches, and from its batches to calls."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from runtime._core.engine.batch import Batch, Op
from runtime._core.engine.engine import Engine
from runtime._core.engine.watchlist import Watch, Watchlist
from runtime._core.schema.naming import naming_for
from runtime._core.spec.game_spec import GameSpec
from runtime._games.dota.live.combat_log import CombatLog, CombatLogEntry
from runtime._games.dota.live.progress import Progress
from runtime._query.callbacks import records
from runtime._query.callbacks.records import EntityOp
from runtime._query.callbacks.subscriptions import Callback, Subscription
from runtime._query.events.game_events import GameEvents
from runtime._query.events.messages import Message, MessageReader, message_ids
from runtime._query.names import Names, require_matches
from runtime._support.globs import any_of

Call = tuple[Callback, tuple[Any, ...]]
_OPS = {Op[op.name].value: op for op in EntityOp}
_PAYLOADS = {
    "chat_message": (records.CHAT, records.OLD_CHAT),
    "chat_event": (records.CHAT_EVENT,),
    "neutral_item": (records.NEUTRAL_ITEM,),
}


class Dispatcher:
    """A batch ends with the first packet that has something for a callback. So all its calls are
    for that packet, and the engine still stands right after it."""

    def __init__(
        self, game_spec: GameSpec, subscribed: Mapping[str, list[Subscription]], progress: Progress
    ) -> None:
        self._subscribed, self._progress = subscribed, progress
        watches, naming = [*progress.watches], naming_for(game_spec)
        self._entity_calls: list[tuple[int, Callback]] = []
        for callback, classes, fields, _ in subscribed["entity"]:
            parts = naming.with_parts(fields or ())
            watch = Watch(classes, parts, lifecycle=True, every_update=fields is None, pauses=True)
            watches += [watch] * (watch not in watches)
            self._entity_calls.append((1 << watches.index(watch), callback))

        def reader(names: Sequence[Any], missing_ok: bool = True) -> MessageReader:
            return MessageReader(game_spec, message_ids(game_spec, names, missing_ok=missing_ok))

        self._typed = {k: reader(names) for k, names in _PAYLOADS.items() if subscribed[k]}
        self._by_name = [(reader(s.names, s.missing_ok), s.callback) for s in subscribed["message"]]
        self._events, self._log = GameEvents(game_spec), CombatLog(game_spec)
        self._event_calls = [(any_of(s.names).match, s.callback) for s in subscribed["game_event"]]
        self._event_reader = reader(
            [*self._events.list_ids, *self._events.event_ids] * bool(self._event_calls)
        )

        loud = [*self._typed.values(), *(one for one, _ in self._by_name), self._event_reader]
        loud += [self._log.reader] * bool(subscribed["combat_log"])
        self._loud = MessageReader.union(game_spec, loud)
        everything = MessageReader.union(game_spec, [*loud, self._log.reader, progress.results])
        tables = [naming.entity_names, *self._log.tables]
        self.watchlist = Watchlist(
            watches, everything.watched, pausing_ids=self._loud.watched, tables=tables
        )

    def check(self, engine: Engine) -> None:
        """After sign-on."""
        names = Names(engine)
        for one in self._subscribed["entity"]:
            if not one.missing_ok:
                names.kinds(one.names, one.fields or ())
        declared = {descriptor.name for descriptor in self._events.descriptors.values()}
        for one in self._subscribed["game_event"]:
            if engine.has_schema and not one.missing_ok:
                require_matches(one.names, declared, "game event")

    def calls(self, batch: Batch, engine: Engine) -> Iterator[Call]:
        """Other messages, then entities, then game events and the combat log."""
        self._progress.read(batch, engine)
        has_messages = len(batch.messages) > 0
        log = [row for _, row in self._log.rows(batch, engine)] if has_messages else []
        for row in () if self._subscribed["combat_log"] else log:
            self._progress.read_entry(row)
        if has_messages:
            yield from self._message_calls(batch, engine)
        if self._entity_calls:
            yield from self._entity_events(batch, engine)
        for sent, message in self._event_reader.parsed(batch, engine) if has_messages else ():
            if event := self._events.read(sent.id, sent.tick, message, engine):
                yield from (
                    (call, (event,)) for wants, call in self._event_calls if wants(event.name)
                )
        for row in log if self._subscribed["combat_log"] else ():
            self._progress.read_entry(row)
            entry = CombatLogEntry.from_row(row)
            yield from ((one.callback, (entry,)) for one in self._subscribed["combat_log"])

    def _message_calls(self, batch: Batch, engine: Engine) -> Iterator[Call]:
        for sent in self._loud.sent(batch, engine):
            callbacks = [callback for reader, callback in self._by_name if sent.id in reader.ids]
            kinds = [kind for kind, reader in self._typed.items() if sent.id in reader.ids]
            data = self._loud.parse(sent, engine) if callbacks or kinds else None
            for callback in callbacks:
                yield (
                    callback,
                    (Message(sent.tick, sent.id, self._loud.name(sent.id), sent.payload, data),),
                )
            for kind in kinds if data is not None else ():
                arguments: tuple[Any, ...] = data, sent.tick
                if kind == "chat_message":
                    arguments = (records.chat_message(sent.tick, data, engine),)
                elif kind == "neutral_item":
                    arguments = (records.neutral_item(sent.tick, data),)
                yield from ((one.callback, arguments) for one in self._subscribed[kind])

    def _entity_events(self, batch: Batch, engine: Engine) -> Iterator[Call]:
        """An entity is viewed at its create, so its view is there when it is deleted."""
        for _, _, _, index, serial, _, op, mask in batch.events.tolist():
            if op in _OPS and (
                callbacks := [call for bit, call in self._entity_calls if mask & bit]
            ):
                entity = None if op == Op.DELETE else engine.entity(index)
                if entity is None or entity.serial != serial:
                    entity = engine.deleted_entity(index)
                for callback in callbacks:
                    yield callback, (entity, _OPS[op])
