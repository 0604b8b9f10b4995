"""The numbers that the game keeps for each player, such as gold and kills, at any tick."""

import weakref
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Queries, Results
from runtime._games.dota.extractors.common.columns import ELEMENT, Names, globs, kind_of
from runtime._games.dota.extractors.common.flat_arrays import flat_names, in_any_layout
from runtime._games.dota.model.player import ParsedPlayer
from runtime._model.bounds import require_within
from runtime._query.clock.game_clock import LARGEST_NUMBER
from runtime._query.frames.arrays import Integers, distinct, masked
from runtime._query.handlers.numbers import NumberChanges
from runtime._support.globs import any_of

Floats = NDArray[np.float64]
_RADIANT, _DIRE, _SPECTATOR, _RESOURCE = _OWNERS = range(4)
"""The places of the classes in the query."""


class Numbers(Extractor):
    """Follows the spec's scoreboard, economy, counter and ledger fields. `_numbers` is their
    `PlayerNumbers`. Taking every write lets the ticks of interest be chosen after the pass."""

    provides = ("_numbers",)
    needs = ("players",)
    _long_answers = ("writes",)

    def listens(self, context: Context) -> Queries:
        classes = context.spec.match_classes
        sides = classes.radiant_data, classes.dire_data
        owners = *sides, classes.spectator_data, context.spec.roster.players
        fields = globs(*in_any_layout(context, _fields(context)).values())
        return {"writes": NumberChanges(owners, tuple(fields))}

    def extract(self, context: Context, frames: Frames) -> Results:
        return {"_numbers": PlayerNumbers(context, frames["writes"])}


def _fields(context: Context) -> dict[str, Names]:
    spec = context.spec
    sections = spec.scoreboard_fields, spec.economy_fields, spec.counter_fields, spec.ledger_fields
    return {field: names for section in sections for field, names in vars(section).items()}


class PlayerNumbers:
    """Every write to each player's numbers, by the fields' short names.

    A value that is too large to mean anything counts as absent, and absent is NaN.
    """

    def __init__(self, context: Context, writes: pl.DataFrame) -> None:
        # The context holds this object, and a cycle would keep all results past the parse.
        self._context, self.fields = weakref.proxy(context), _fields(context)
        self._ticks, values = writes["tick"].to_numpy(), writes["value"].to_numpy()
        self._values = np.where(np.abs(values) <= LARGEST_NUMBER, values, np.nan)
        arrays = _by_array(writes)
        self._rows: dict[str, list[Integers]] = {}
        """By field and slot, the places of its writes."""
        for field, names in self.fields.items():
            # A build has one of a field's names, and today's come first.
            spellings = globs(names, flat := flat_names(context, names))
            found = ((glob, array) for glob in spellings for array in any_of([glob]).among(arrays))
            glob, array = next(found, ("", ""))
            self._rows[field] = [
                _merged(arrays[array].get(seat) for seat in _seats(player, glob in flat) if array)
                for player in context.match.players
            ]

    def at(self, field: str, ticks: Any) -> Floats:
        """Give a field's value after each of some rising ticks, by slot and then by tick."""
        by_slot, ticks = self._rows[field], np.asarray(ticks, np.int64)
        found = np.full((len(by_slot), len(ticks)), np.nan)
        for slot, rows in enumerate(by_slot):
            if len(rows):
                counts = self._ticks.take(rows).searchsorted(ticks, "right")
                told = counts.searchsorted(1)
                found[slot, told:] = self._values.take(rows.take(counts[told:] - 1))
        return found

    def values_at(self, field: str, ticks: Any) -> list[list[Any]]:
        """Give the same as `at`, as Python's values of the field's type, or None."""
        found, convert = self.at(field, ticks), kind_of(field).to_python()
        return [[None if one != one else convert(one) for one in own] for own in found.tolist()]

    def of_player(self, field: str, slot: int) -> tuple[Integers, Integers]:
        """Give the ticks and the values of the writes to one player's count."""
        rows = self._rows[field][slot]
        rows = rows[~np.isnan(self._values[rows])]
        return self._ticks[rows], self._values[rows].astype(np.int64)

    def history(self, field: str) -> list[tuple[int, int, int]]:
        """List the tick, slot and value of each write to a count that seldom changes, in order."""
        by_slot = self._rows[field]
        require_within(self._context, "match_records", sum(map(len, by_slot)), f"writes to {field}")
        writes = sorted((row, slot) for slot, rows in enumerate(by_slot) for row in rows.tolist())
        told = ((self._ticks.item(row), slot, self._values.item(row)) for row, slot in writes)
        return [(tick, slot, int(value)) for tick, slot, value in told if value == value]

    def rises(self, field: str) -> list[tuple[int, int, int]]:
        """List the tick, slot and size of each growth of such a count."""
        latest: dict[int, int] = {}
        found = []
        for tick, slot, value in self.history(field):
            if value > latest.get(slot, value):
                found.append((tick, slot, value - latest[slot]))
            latest[slot] = value
        return found


def column_of(field: str, values: Floats) -> pl.Series:
    """Make a column, in the field's own type, of values from `PlayerNumbers.at`."""
    is_set = ~np.isnan(values)
    return masked(field, np.where(is_set, values, 0).astype(kind_of(field).to_python()), is_set)


def _by_array(writes: pl.DataFrame) -> dict[str, dict[tuple[int, int], Integers]]:
    """Group the writes by the name of their array's first element, then by owner and element."""
    names = writes["name"].dtype.categories.to_list()  # type: ignore[attr-defined]
    ids = writes["name"].to_physical().to_numpy().astype(np.int64)
    keys, places = distinct(ids * len(_OWNERS) + writes["owner"].to_numpy())
    # NumPy sorts small integers in linear time.
    order = places.astype(np.min_scalar_type(len(keys))).argsort(kind="stable")
    runs = np.split(order, np.bincount(places).cumsum())
    arrays: dict[str, dict[tuple[int, int], Integers]] = defaultdict(dict)
    for key, rows in zip(keys.tolist(), runs, strict=False):
        name, owner = names[key // len(_OWNERS)], key % len(_OWNERS)
        if element := ELEMENT.search(name):
            first = f"{name[: element.start(1)]}0000{name[element.end(1) :]}"
            arrays[first][owner, int(element[1])] = rows
    return arrays


def _seats(player: ParsedPlayer, is_flat: bool) -> list[Any]:
    """List the owners and elements that may hold a player's number.

    In the flat arrays of 2015, a side's data has an element for every player, and is right only
    about its own.
    """
    side, own_id = _RADIANT if player.is_radiant else _DIRE, player.replay_player_id
    if is_flat:
        return [(side, own_id), (_SPECTATOR, own_id), (_RESOURCE, own_id)]
    return [(side, player.team_slot), (_RESOURCE, own_id)]


def _merged(runs: Iterable[Integers | None]) -> Integers:
    found = [rows for rows in runs if rows is not None]
    return found[0] if len(found) == 1 else np.sort(np.concatenate([np.zeros(0, int), *found]))
