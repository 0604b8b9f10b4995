"""A quick pass that finds the few packets, and the entities in them, that a change touches."""

from collections import defaultdict
from contextlib import suppress

import numpy as np

from grammar.errors import GrammarError
from grammar.text import to_text
from runtime._core.engine.batch import Batch, Op
from runtime._core.engine.engine import NEVER, Engine
from runtime._core.engine.watchlist import Watch, Watchlist
from runtime._core.records.reader import ReplayReader
from runtime._core.schema.nodes import Leaf
from runtime._core.spec.sections import MessageRole
from runtime._encoder.builder.bit_encoder import exact_key
from runtime._encoder.builder.sign_on import TABLE_ROLES
from runtime._encoder.rewrite.changes import Changes
from runtime._encoder.rewrite.table_data import concerns_table
from runtime._errors import ReplayDataError, TruncatedReplayError


class _AllBut:
    def __init__(self, ids: set[int]) -> None:
        self._ids = ids

    def __contains__(self, number: object) -> bool:
        return number not in self._ids


class AffectedPackets:
    def __init__(
        self,
        replay_reader: ReplayReader,
        engine_class: type[Engine],
        changes: Changes,
        until_tick: int = NEVER,
    ) -> None:
        self.touched: dict[int, set[int]] = defaultdict(set)
        """The indices of the entities that change, by their packet's offset."""
        self._game_spec, self._changes = replay_reader.game_spec, changes
        self._concerned_tables: list[bool] = []
        constant = (MessageRole.TICK, MessageRole.ENTITIES)
        ids = _AllBut({n for n, role in self._game_spec.message_roles.items() if role in constant})
        watches = [Watch(lifecycle=True)] if changes.restates_creates else _merged(changes)
        self.engine = engine_class(replay_reader, Watchlist(watches, ids))
        # Whether a replay may be cut short was settled when its records were found.
        with suppress(TruncatedReplayError):
            for batch in self.engine.run(until_tick):
                self._note_entities(batch)
                self._note_messages(batch)

    def _note_entities(self, batch: Batch) -> None:
        events, writes, labels = batch.events, batch.writes, self.engine.watchlist.labels
        if self._changes.restates_creates:
            changed = np.flatnonzero(np.isin(events["op"], (Op.CREATE, Op.RECREATE))).tolist()
        else:
            values = np.empty(len(writes), object)
            for number in np.unique(writes["label"]).tolist():
                rows, node = np.flatnonzero(writes["label"] == number), labels[number].node
                assert isinstance(node, Leaf)
                taken = batch.values.take(writes["value"][rows], node.codec)
                plain = taken.tolist() if isinstance(taken, np.ndarray) else taken
                values[rows] = np.fromiter(plain, object, len(rows))
            changed = [
                event
                for (event, number, *_), value in zip(writes.tolist(), values, strict=True)
                if exact_key(value)
                != exact_key(
                    self._changes.field(labels[number].class_name, labels[number].name, value)
                )
            ]
        for offset, index in events[["offset", "index"]][changed].tolist():
            self.touched[offset].add(index)

    def _note_messages(self, batch: Batch) -> None:
        roles, changes, messages = self._game_spec.message_roles, self._changes, batch.messages
        kinds = np.unique(messages["id"]).tolist()
        wanted = [n for n in kinds if roles.get(n) in TABLE_ROLES or changes.may_change_message(n)]
        for offset, tick, _, kind, start, size in messages[
            np.isin(messages["id"], wanted)
        ].tolist():
            payload, role = batch.payloads[start : start + size], roles.get(kind)
            try:
                if role is not None and role in TABLE_ROLES:
                    is_touched = self._is_table_touched(role, payload)
                else:
                    is_touched = changes.changes_message(kind, payload)
            except GrammarError as error:
                raise ReplayDataError(str(error), offset=offset, tick=tick) from None
            if is_touched:
                self.touched.setdefault(offset, set())

    def _is_table_touched(self, role: MessageRole, payload: bytes) -> bool:
        message = self._game_spec.parse(role, payload)
        if role is MessageRole.UPDATE_TABLE:
            return self._concerned_tables[message.table_id]
        if role is MessageRole.CLEAR_TABLES:
            self._concerned_tables.clear()
        else:
            name, baselines = to_text(message.name), self._game_spec.setting("tables", "baselines")
            self._concerned_tables.append(concerns_table(self._changes, name, baselines))
        return True


def _merged(changes: Changes) -> list[Watch]:
    """Merge all edits' watches into one. It may report more than they want."""
    classes = {glob: None for watch in changes.watches for glob in watch.classes}
    fields = {glob: None for watch in changes.watches for glob in watch.fields}
    return [Watch(tuple(classes), tuple(fields), initial=True)] if fields else []
