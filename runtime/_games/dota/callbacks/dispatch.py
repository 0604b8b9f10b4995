"""The calls for Dota's combat log, chat and neutral items."""

from collections.abc import Mapping
from typing import Any

from runtime._core.engine.batch import MESSAGE, Batch
from runtime._core.engine.engine import Engine
from runtime._core.spec.game_spec import GameSpec
from runtime._games.dota.callbacks import records
from runtime._games.dota.callbacks.log_entries import LogEntries
from runtime._games.dota.live.combat_log import CombatLogReader
from runtime._games.dota.live.progress import Progress
from runtime._query.callbacks.caller import Caller
from runtime._query.callbacks.dispatch import Dispatcher, Row
from runtime._query.callbacks.subscriptions import Subscription
from runtime._query.events.messages import MessageReader, Sent

_ID = (MESSAGE.names or ()).index("id")
_PAYLOADS = {
    "chat_message": (records.CHAT, records.OLD_CHAT),
    "chat_event": (records.CHAT_EVENT,),
    "neutral_item": (records.NEUTRAL_ITEM,),
}


class DotaDispatcher(Dispatcher):
    """Adds Dota's calls, and keeps `progress` up to date whether or not anyone subscribes."""

    def __init__(
        self,
        game_spec: GameSpec,
        subscribed: Mapping[str, list[Subscription]],
        caller: Caller,
        progress: Progress,
    ) -> None:
        self._progress, log = progress, CombatLogReader(game_spec)
        subscribers = [one.callback for one in subscribed["combat_log"]]
        self._entries = LogEntries(log, progress, subscribers, caller)
        self._readers = {
            kind: MessageReader.of(game_spec, names, missing_ok=True)
            for kind, names in _PAYLOADS.items()
            if subscribed[kind]
        }
        super().__init__(
            game_spec,
            subscribed,
            caller,
            watches=progress.watches,
            tables=log.tables if subscribers else (),
            calling=[*self._readers.values()],
            pausing=[log.reader] if subscribers else [],
            silent=[progress.results, log.reader],
        )

    def _read(self, batch: Batch, rows: list[Row], is_watched: bool, engine: Engine) -> None:
        progress = self._progress
        if is_watched:
            progress.read_rules(batch, engine)
        for row in rows:
            if row[_ID] in progress.results.watched:
                progress.read_results(row, batch.payloads, engine)
        if rows and not self._entries.subscribers:  # this calls nothing, and tells the time
            self._entries.read(rows, batch.payloads, engine)

    def _call_last(self, rows: list[Row], payloads: bytes, engine: Engine) -> None:
        if self._entries.subscribers:
            self._entries.read(rows, payloads, engine)

    def _call_for_message(self, sent: Sent, engine: Engine) -> None:
        super()._call_for_message(sent, engine)
        for kind, reader in self._readers.items():
            if sent.id in reader.ids and (data := reader.parse(sent, engine)) is not None:
                arguments: tuple[Any, ...] = data, sent.tick
                if kind == "chat_message":
                    arguments = (records.chat_message(sent.tick, data, engine),)
                elif kind == "neutral_item":
                    arguments = (records.neutral_item(sent.tick, data),)
                self._caller.call([one.callback for one in self._subscribed[kind]], *arguments)
