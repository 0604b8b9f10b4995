"""The calls for Dota's combat log, chat and neutral items."""

from collections.abc import Iterator, Mapping
from typing import Any

from runtime._core.engine.batch import Batch
from runtime._core.engine.engine import Engine
from runtime._core.spec.game_spec import GameSpec
from runtime._games.dota.callbacks import records
from runtime._games.dota.live.combat_log import CombatLogEntry, CombatLogReader
from runtime._games.dota.live.progress import Progress
from runtime._query.callbacks.dispatch import Call, Dispatcher
from runtime._query.callbacks.subscriptions import Subscription
from runtime._query.events.messages import MessageReader, Sent

_PAYLOADS = {
    "chat_message": (records.CHAT, records.OLD_CHAT),
    "chat_event": (records.CHAT_EVENT,),
    "neutral_item": (records.NEUTRAL_ITEM,),
}


class DotaDispatcher(Dispatcher):
    """Adds Dota's calls, and keeps `progress` up to date whether or not anyone subscribes."""

    def __init__(
        self, game_spec: GameSpec, subscribed: Mapping[str, list[Subscription]], progress: Progress
    ) -> None:
        self._progress, self._log = progress, CombatLogReader(game_spec)
        self._readers = {
            kind: MessageReader.of(game_spec, names, missing_ok=True)
            for kind, names in _PAYLOADS.items()
            if subscribed[kind]
        }
        calling, silent = [*self._readers.values()], [progress.results]
        (calling if subscribed["combat_log"] else silent).append(self._log.reader)
        super().__init__(
            game_spec,
            subscribed,
            watches=progress.watches,
            tables=self._log.tables,
            calling=calling,
            silent=silent,
        )

    def calls(self, batch: Batch, engine: Engine) -> Iterator[Call]:
        """Yield a batch's calls, with those for the combat log last."""
        self._progress.read(batch, engine)
        log = [row for _, row in self._log.rows(batch, engine)] if len(batch.messages) else []
        subscribers = self._subscribed["combat_log"]
        for row in () if subscribers else log:
            self._progress.read_entry(row)
        yield from super().calls(batch, engine)
        for row in log if subscribers else ():
            self._progress.read_entry(row)
            entry = CombatLogEntry.from_row(row)
            yield from ((one.callback, (entry,)) for one in subscribers)

    def _message_calls(self, sent: Sent, engine: Engine) -> Iterator[Call]:
        yield from super()._message_calls(sent, engine)
        for kind, reader in self._readers.items():
            if sent.id in reader.ids and (data := reader.parse(sent, engine)) is not None:
                arguments: tuple[Any, ...] = data, sent.tick
                if kind == "chat_message":
                    arguments = (records.chat_message(sent.tick, data, engine),)
                elif kind == "neutral_item":
                    arguments = (records.neutral_item(sent.tick, data),)
                yield from ((one.callback, arguments) for one in self._subscribed[kind])
