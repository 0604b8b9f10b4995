"""Whose a Dota entity is, and whether it is a player's real hero, tick by tick."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from runtime._messages.dialect import Dialect
from runtime._query.wide import Wide, first_of
from runtime._schema.nodes import Leaf
from runtime._state.batch import Batch
from runtime._state.engine import Engine
from runtime._state.watching import Watch


class Roster:
    def __init__(self, dialect: Dialect) -> None:
        self._settings = settings = dialect.settings("roster")
        self.fields = (*settings["player_id"], settings["owner"])
        """What it needs of each entity that it is asked about."""
        self.watches = [
            Watch((settings["players"],), (settings["hero_handles"],), initial=True),
            Watch(tuple(settings["owners"]), tuple(settings["player_id"]), initial=True),
        ]
        self._heroes: dict[str, int] = {}
        self._is_hero: list[tuple[int, int, bool]] = []
        self._player_ids: list[tuple[int, int, int]] = []

    def read(self, batch: Batch, engine: Engine, first_watch: int) -> None:
        for (_, tick, *_), name, handle in _numbers(batch, engine, first_watch):
            before, self._heroes[name] = self._heroes.get(name), handle
            if before is not None and before not in self._heroes.values():
                self._is_hero.append((tick, before, False))
            if before != handle:
                self._is_hero.append((tick, handle, True))
        for (_, tick, _, index, serial, *_), _, player in _numbers(batch, engine, first_watch + 1):
            self._player_ids.append((tick, engine.naming.handle(index, serial), player))

    def columns(self, entities: pl.DataFrame, wide: Wide, engine: Engine) -> list[pl.Series]:
        ticks = entities["tick"]
        ids = [wide.numbers(name) for name in self._settings["player_id"]]
        player_id = _first_id(ids)
        if player_id.has_nulls() and (owners := wide.numbers(self._settings["owner"])).count():
            player_id = _first_id([player_id, _as_of(ticks, owners, self._player_ids, pl.Int64)])
        handles = engine.naming.handle(entities["index"], entities["serial"])
        is_hero = _as_of(ticks, handles, self._is_hero, pl.Boolean).fill_null(False)
        return [player_id.alias("player_id"), is_hero.alias("is_real_hero")]


def _first_id(columns: list[pl.Series]) -> pl.Series:
    told = [column for column in columns if column.null_count() < len(column)]
    return first_of([column.set(column < 0, None) for column in told] or columns[:1])


def _numbers(batch: Batch, engine: Engine, watch: int) -> Iterator[tuple[Any, str, int]]:
    """(event, field, value) for a watch that has few writes, all of integers."""
    for event, number, reference, _ in batch.writes[batch.writes_for(watch)].tolist():
        label = engine.watchlist.labels[number]
        if isinstance(label.node, Leaf) and label.node.wire.is_integer:
            value = int(batch.values.take(np.array([reference]), label.node.wire)[0])
            yield batch.events[event].item(), label.name, min(value, 2**62)


def _as_of(ticks: pl.Series, handles: pl.Series, history: list[Any], dtype: Any) -> pl.Series:
    """What the history's (tick, handle, fact) rows last said of each handle."""
    told = pl.DataFrame(
        history, {"tick": pl.Int64, "handle": pl.Int64, "fact": dtype}, orient="row"
    )
    asked = pl.DataFrame({"tick": ticks, "handle": handles})
    return asked.join_asof(told, on="tick", by="handle", check_sortedness=False)["fact"]
