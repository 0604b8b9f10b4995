"""Whose a Dota entity is, and whether it is a player's real hero, tick by tick."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from runtime._core.engine.batch import Batch
from runtime._core.engine.engine import Engine
from runtime._core.engine.watchlist import Watch, Watchlist
from runtime._core.schema.naming import naming_for
from runtime._core.schema.nodes import Leaf
from runtime._core.spec.game_spec import GameSpec
from runtime._core.state.tables import key_in
from runtime._query.frames import Rows, with_nulls
from runtime._query.wide_frames import LARGEST_ID, Wide

_TICKS = 2**33  # more than there are, the -1 of sign-on included


class _History:
    """The facts that a pass has found about each handle, with the tick of each."""

    def __init__(self) -> None:
        self.facts: list[tuple[int, int, int]] = []
        """(handle, tick, fact)"""
        self._sorted = np.zeros((0, 3), np.int64)

    def as_of(self, handles: NDArray[np.int64], ticks: NDArray[np.int64]) -> NDArray[np.int64]:
        """Look up the latest fact about each handle by its tick, or -1."""
        if not self.facts:
            return np.full(len(handles), -1)
        if len(self._sorted) < len(self.facts):
            self._sorted = np.array(sorted(self.facts, key=lambda row: row[:2]), np.int64)
        known, since, facts = self._sorted.T
        keys = known.searchsorted(known) * _TICKS + since
        latest = keys.searchsorted(known.searchsorted(handles) * _TICKS + ticks, "right") - 1
        return np.where((latest >= 0) & (known[latest] == handles), facts[latest], -1)


class Roster:
    """The `SampleColumns` of Dota: each entity's name, its player, and whether it is a hero."""

    names: Sequence[str] = ("entity_name", "player_id", "is_real_hero")

    def __init__(self, game_spec: GameSpec) -> None:
        self._settings = settings = game_spec.settings("roster")
        self._naming = naming = naming_for(game_spec)
        self.fields: Sequence[str] = (naming.name_index, *settings["player_id"], settings["owner"])
        self.tables: Sequence[str] = [naming.entity_names]
        handles = settings["hero_handles"], game_spec.setting("flat_arrays", "m_hSelectedHero")
        self.watches: Sequence[Watch] = [
            Watch((settings["players"],), handles, initial=True),
            Watch(tuple(settings["owners"]), tuple(settings["player_id"]), initial=True),
        ]
        self._heroes: dict[str, int] = {}
        self._is_hero, self._player_ids = _History(), _History()

    def read(self, batch: Batch, watchlist: Watchlist, first_watch: int) -> None:
        for (_, tick, *_), name, handle in _numbers(batch, watchlist, first_watch):
            before, self._heroes[name] = self._heroes.get(name), handle
            if before is not None and before not in self._heroes.values():
                self._is_hero.facts.append((before, tick, False))
            if before != handle:
                self._is_hero.facts.append((handle, tick, True))
        for (_, tick, _, index, serial, *_), _, id_ in _numbers(batch, watchlist, first_watch + 1):
            self._player_ids.facts.append((self._naming.handle(index, serial), tick, id_))

    def columns(self, events: Rows, wide: Wide, engine: Engine) -> list[pl.Series]:
        ticks, ids = events["tick"], wide.ids(*self._settings["player_id"])
        owners = wide.ids(self._settings["owner"])
        owned = np.flatnonzero((ids < 0) & (owners >= 0))
        ids[owned] = self._player_ids.as_of(owners[owned], ticks[owned])
        is_hero = self._is_hero.as_of(self._naming.handle(events["index"], events["serial"]), ticks)
        return [
            self._entity_names(wide, engine),
            with_nulls("player_id", ids, ids >= 0),
            pl.Series("is_real_hero", is_hero == 1),
        ]

    def _entity_names(self, wide: Wide, engine: Engine) -> pl.Series:
        indices, places = np.unique(wide.ids(self._naming.name_index), return_inverse=True)
        table = engine.table(self._naming.entity_names) if indices.max(initial=-1) >= 0 else None
        keys = [key_in(table, index) for index in indices.tolist()]
        names = [None if key is None else str(key) for key in keys]
        return pl.Series("entity_name", names, pl.String).gather(places)


def _numbers(batch: Batch, watchlist: Watchlist, watch: int) -> Iterator[tuple[Any, str, int]]:
    """Yield (event, field, value) for each write to a watch that has few, all of integers."""
    for event, number, reference, _ in batch.writes.take(batch.writes_for(watch)).tolist():
        label = watchlist.labels[number]
        if isinstance(label.node, Leaf) and label.node.codec.is_integer:
            value = int(batch.values.take(np.array([reference]), label.node.codec)[0])
            yield batch.events[event].item(), label.name, min(value, LARGEST_ID)
