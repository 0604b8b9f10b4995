"""Whose a Dota entity is, and whether it is a player's real hero, tick by tick."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from grammar.vocabulary.codec import Kind
from runtime._core.engine.batch import Batch, Op
from runtime._core.engine.engine import Engine
from runtime._core.engine.watchlist import Watch, Watchlist
from runtime._core.schema.naming import naming_for
from runtime._core.schema.nodes import Leaf
from runtime._core.spec.game_spec import GameSpec
from runtime._query.frames.arrays import AsOf, Integers, masked
from runtime._query.frames.batch_frames import Rows
from runtime._query.frames.field_columns import entity_names
from runtime._query.frames.wide_frames import LARGEST_ID, Wide
from runtime._query.queries import as_tuple

_LABELS = 2**32  # more than a pass has


class _Facts:
    """The facts that a pass has found about each key, with the tick of each."""

    def __init__(self) -> None:
        self._pieces: list[Integers] = []
        self._index: tuple[AsOf, Integers] | None = None

    def add(self, keys: Integers | int, ticks: Integers | int, facts: Integers | int) -> None:
        piece = np.column_stack(np.broadcast_arrays(keys, ticks, facts))
        if len(piece):
            self._pieces.append(piece)
            self._index = None

    def as_of(self, keys: Integers, ticks: Integers) -> Integers:
        """Look up the latest fact about each key by its tick, or -1."""
        if not (self._pieces and len(keys)):
            return np.full(len(keys), -1)
        if self._index is None:
            self._pieces = [np.concatenate(self._pieces)]
            known, since, facts = self._pieces[0].T
            self._index = AsOf(known, since), np.append(facts, -1)
        index, facts = self._index
        return facts[index.rows(keys, ticks)]


class _Writes(NamedTuple):
    """The integers that a batch wrote for one watch."""

    ticks: Integers
    handles: Integers
    """Of the entities that were written to."""
    labels: Integers
    values: Integers


class Roster:
    """The `SampleColumns` of Dota: each entity's name, its player, and whether it is a hero."""

    names: Sequence[str] = ("entity_name", "player_id", "is_real_hero")

    def __init__(self, game_spec: GameSpec) -> None:
        self._settings = settings = game_spec.settings("roster")
        self._naming = naming = naming_for(game_spec)
        self._owners = settings["owner"], settings["controller"]
        self.fields: Sequence[str] = (naming.name_index, *settings["player_id"], *self._owners)
        self.tables: Sequence[str] = [naming.entity_names]
        handles = settings["hero_handles"], game_spec.setting("flat_arrays", "m_hSelectedHero")
        owners, abilities = (
            tuple(settings["owners"]),
            game_spec.setting("match_fields", "abilities"),
        )
        self.watches: Sequence[Watch] = [
            Watch((settings["players"],), handles, initial=True),
            Watch(owners, tuple(settings["player_id"]), initial=True),
            Watch(owners, as_tuple(abilities), initial=True, lifecycle=True),
        ]
        self._heroes: dict[str, int] = {}
        self._is_hero, self._player_ids, self._exists = _Facts(), _Facts(), _Facts()
        self._slots, self._abilities = _Facts(), _Facts()
        """The slot that each ability was last put in, and the ability that each slot holds."""

    def read(self, batch: Batch, watchlist: Watchlist, first_watch: int) -> None:
        for tick, _, label, handle in np.column_stack(self._writes(batch, first_watch)).tolist():
            name = watchlist.labels[label].name
            before, self._heroes[name] = self._heroes.get(name), handle
            if before is not None and before not in self._heroes.values():
                self._is_hero.add(before, tick, False)
            if before != handle:
                self._is_hero.add(handle, tick, True)
        ids = self._writes(batch, first_watch + 1)
        self._player_ids.add(ids.handles, ids.ticks, ids.values)
        if batch.has_events_for(first_watch + 2):
            self._read_abilities(batch, first_watch + 2)

    def columns(self, events: Rows, wide: Wide, engine: Engine) -> list[pl.Series]:
        ticks, ids = events["tick"], wide.ids(*self._settings["player_id"])
        handles = self._naming.handle(events["index"], events["serial"])
        for field in self._owners:
            owners = wide.ids(field)
            owned = np.flatnonzero((ids < 0) & (owners >= 0))
            ids[owned] = self._player_ids.as_of(owners[owned], ticks[owned])
        rest = np.flatnonzero((ids < 0) & (events["op"] != Op.DELETE))
        ids[rest] = self._ability_owners(handles[rest], ticks[rest])
        return [
            entity_names(wide, engine),
            masked("player_id", ids, ids >= 0),
            pl.Series("is_real_hero", self._is_hero.as_of(handles, ticks) == 1),
        ]

    def _read_abilities(self, batch: Batch, watch: int) -> None:
        events = batch.events.compress(batch.events_for(watch))
        holders = self._naming.handle(events["index"], events["serial"])
        self._exists.add(holders, events["tick"], events["op"] != Op.DELETE)
        ticks, holders, labels, abilities = self._writes(batch, watch)
        slots, is_filled = holders * _LABELS + labels, self._naming.known_handles(abilities) >= 0
        self._slots.add(abilities[is_filled], ticks[is_filled], slots[is_filled])
        self._abilities.add(slots, ticks, abilities)

    def _ability_owners(self, handles: Integers, ticks: Integers) -> Integers:
        """Find the player whose hero has each ability, or -1. An ability does not say so itself.

        A later entity may get the same handle, so the slot must hold it still.
        """
        ids, slots = np.full(len(handles), -1), self._slots.as_of(handles, ticks)
        rows = np.flatnonzero(slots >= 0)
        slots, holders, ticks = slots[rows], slots[rows] // _LABELS, ticks[rows]
        is_held = self._abilities.as_of(slots, ticks) == handles[rows]
        is_held &= self._exists.as_of(holders, ticks) == 1
        ids[rows] = np.where(is_held, self._player_ids.as_of(holders, ticks), -1)
        return ids

    def _writes(self, batch: Batch, watch: int) -> _Writes:
        if not len(writes := batch.writes.take(batch.writes_for(watch))):
            return _Writes(*np.zeros((4, 0), np.int64))
        values, is_integer = np.zeros(len(writes), np.int64), np.zeros(len(writes), np.bool_)
        labels_by_codec = defaultdict(list)
        for number in np.unique(writes["label"]).tolist():
            node = batch.watchlist.labels[number].node
            if isinstance(node, Leaf) and node.codec.is_integer:
                labels_by_codec[node.codec.kind].append((number, node.codec))
        for kind, labels in labels_by_codec.items():
            rows = np.isin(writes["label"], [number for number, _ in labels])
            taken = batch.values.take(writes["value"][rows], labels[0][1])
            numbers = np.asarray(taken, np.uint64 if kind is Kind.UINT else np.int64)
            values[rows], is_integer[rows] = np.minimum(numbers, LARGEST_ID), True
        events = batch.events.take(writes["event"][is_integer])
        handles = self._naming.handle(events["index"], events["serial"])
        return _Writes(events["tick"], handles, writes["label"][is_integer], values[is_integer])
