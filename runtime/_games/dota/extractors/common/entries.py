"""Rows of the combat log, as NumPy columns in which names are integer ids."""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cached_property, reduce
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from runtime._games.dota.extractors.common.columns import Names, globs
from runtime._games.dota.live.combat_log import CombatLogEntry
from runtime._games.dota.live.log_columns import TEXTS, expanded, ids_of, names_of, widened
from runtime._model.rows import records_of
from runtime._query.frames.arrays import (
    Mask,
    Vocabulary,
    filled,
    mapped,
    masked,
    positions,
    sums_by,
)
from runtime._support.globs import any_of

NAME, SLOT = np.uint32, np.int16
"""The types that mark a column of names' ids, and one of slots with -1 for no player."""
ROLES = {
    "source_player": ("source", "attacker_team"),
    "attacker_player": ("attacker_name", "attacker_team"),
    "target_player": ("target_name", "target_team"),
}
"""Each column of slots, with the columns of the name and the team that it is found from."""

_FLAGS = ("attacker_is_hero", "attacker_is_illusion", "target_is_hero", "target_is_illusion")
_COLUMNS = (
    *("entry", "tick", "log_type", "attacker_name", "damage_source_name", "target_name"),
    *("inflictor_name", "value_name", "value", *_FLAGS, "attacker_team", "target_team"),
    *("gold_reason", "xp_reason", "damage_type", "stun_duration", "will_reincarnate"),
    *("assist_players", "modifier_duration_s", "modifier_elapsed_duration_s"),
    *("target_source_name", "time", "source", "inflictor", *ROLES, "on_real_hero", "target_key"),
)


class _Log:
    """The columns of a whole log, which all its `Entries` share."""

    def __init__(self, sent: pl.DataFrame) -> None:
        self.sent, self.all_rows = sent, np.arange(sent.height)
        self.names = Vocabulary(names_of(sent))
        self.arrays: dict[str, NDArray[Any]] = {}
        """The columns that are not just as they were sent."""


class Entries:
    """Some rows of the combat log, in order. `entries[name]` is a column of `log` as an array.

    Names are ids, flags and `value` are never absent, and any other absent number is NaN.
    """

    def __init__(self, sent: pl.DataFrame, item_prefix: str, owners: Mapping[str, int]) -> None:
        """Take all rows of an answer to `CombatLogIds`. `owners` has the slot of each hero."""
        self._log = _Log(sent)
        self._rows = self._log.all_rows
        self._own: dict[str, NDArray[Any]] = {}
        """The columns that only these rows have."""
        arrays = self._log.arrays
        arrays |= {name: ids_of(sent[name]).to_numpy() for name in TEXTS}
        arrays |= {name: filled(sent[name], False) for name in _FLAGS}
        arrays |= {"entry": self._rows, "value": filled(sent["value"], 0).astype(np.int64)}
        owner, is_illusion = arrays["damage_source_name"], arrays["target_is_illusion"]
        arrays["source"] = np.where(owner != self.id_of(""), owner, arrays["attacker_name"])
        arrays["inflictor"] = self.renamed(
            "inflictor_name", lambda name: name.removeprefix(item_prefix) or "null"
        )
        arrays["on_real_hero"] = arrays["target_is_hero"] & ~is_illusion
        arrays["target_key"] = self.as_illusions("target_name", is_illusion)
        for role, (column, _) in ROLES.items():
            arrays[role] = self._by_name(column, lambda name: owners.get(name, -1), SLOT)

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name in self._own:
            return self._own[name]
        if name in self._log.arrays:
            column = self._log.arrays[name]
            return column if self._rows is self._log.all_rows else column.take(self._rows)
        return self._sent_column(name).to_numpy()

    # Choosing rows

    def where(self, *masks: Mask) -> Self:
        """Keep the rows that all these masks mark."""
        return self.take(np.flatnonzero(reduce(np.logical_and, masks)))

    def take(self, kept: NDArray[np.intp]) -> Self:
        """Give the rows at these places."""
        return self._with(
            self._rows.take(kept), {n: own.take(kept) for n, own in self._own.items()}
        )

    def of_type(self, *log_types: str) -> Self:
        """Keep the entries of these types."""
        return self.where(self.is_among("log_type", *log_types))

    def id_of(self, name: str) -> int:
        """Give the id by which the columns hold a name."""
        return self._log.names.id_of(name)

    def is_among(self, column: str, *names: str) -> Mask:
        """Mark the rows in which a column has one of these names."""
        ids = self[column]
        return reduce(
            np.logical_or, (ids == self.id_of(n) for n in names), np.zeros(len(ids), bool)
        )

    def matches(self, column: str, patterns: Names) -> Mask:
        """Mark the rows in which a column's name matches a glob."""
        return self.marks(column, any_of(globs(patterns)).match)

    def marks(self, column: str, holds: Callable[[str], bool]) -> Mask:
        """Mark the rows of whose name in a column something holds."""
        return self._by_name(column, holds, np.bool_)

    # Making columns

    def with_columns(self, **columns: NDArray[Any]) -> Self:
        """Add or replace columns, for these rows alone."""
        return self._with(self._rows, self._own | columns)

    def set_slots(self, role: str, slots: Collection[int]) -> None:
        """Say whom these rows mean in a role, for the whole log."""
        self._log.arrays[role][self._rows] = slots

    def renamed(self, column: str, rename: Callable[[str], str]) -> NDArray[np.uint32]:
        """Give a column with other names."""
        return self._by_name(column, lambda name: self.id_of(rename(name)), NAME)

    def as_illusions(self, column: str, is_illusion: Mask) -> NDArray[np.uint32]:
        """Give a column with the names of some rows marked as those of illusions."""
        ids = self[column].copy()
        ids[is_illusion] = self.where(is_illusion).renamed(column, "illusion_{}".format)
        return ids

    # Reading rows

    def values(self, name: str) -> list[Any]:
        """Give a column as Python's values, with names as text and None for what is absent."""
        if name in self._own or name in self._log.arrays:
            return self._spelled(self[name].tolist(), self[name].dtype)
        return self._sent_column(name).to_list()

    def tuples(self, *names: str) -> Iterator[tuple[Any, ...]]:
        """Yield the `values` of these columns, row by row."""
        return zip(*map(self.values, names), strict=True)

    def dicts(self) -> list[dict[str, Any]]:
        """List the `values` of all columns, row by row."""
        names = [*self._column_names] if len(self) else []
        return [dict(zip(names, row, strict=True)) for row in self.tuples(*names)]

    def sums_by(self, *names: str, amount: str | None = None) -> Iterator[tuple[Any, ...]]:
        """Yield the `values` of each group of rows, and their sum of `amount` or their count."""
        keys = [self[name] for name in names]
        *groups, sums = sums_by(*keys, amounts=None if amount is None else self[amount])
        spelled = map(self._spelled, groups, (key.dtype for key in keys))
        return zip(*spelled, sums, strict=True)

    def frame(self) -> pl.DataFrame:
        """Give the rows as users' extractors get them."""
        texts, columns = self._log.names.texts(), []
        for name in self._column_names:
            if name not in self._own and name not in self._log.arrays:
                column = self._sent_column(name)
            elif (array := self[name]).dtype == SLOT:
                column = masked(name, array.astype(np.int64), array >= 0)
            else:
                column = texts[pl.Series(array)] if array.dtype == NAME else pl.Series(array)
            columns.append(column.alias(name))
        return pl.DataFrame(columns)

    def as_sent(self) -> pl.DataFrame:
        """Give the rows of `raw_log`."""
        return expanded(pl.DataFrame([column[self._index] for column in self._log.sent]))

    def records(self) -> Iterator[CombatLogEntry]:
        """Yield a record of each row, with all that was sent."""
        return records_of(CombatLogEntry, self.as_sent()) if len(self) else iter(())

    def _sent_column(self, name: str) -> pl.Series:
        column = self._log.sent["game_time_s" if name == "time" else name]
        return widened(column if self._rows is self._log.all_rows else column[self._index])

    @cached_property
    def _index(self) -> pl.Series:
        return positions(self._rows)

    @property
    def _column_names(self) -> Collection[str]:
        return dict.fromkeys((*_COLUMNS, *self._own))

    def _with(self, rows: NDArray[np.intp], own: dict[str, NDArray[Any]]) -> Self:
        other = object.__new__(type(self))
        other._log, other._rows, other._own = self._log, rows, own
        return other

    def _by_name(self, column: str, function: Callable[[str], Any], dtype: Any) -> NDArray[Any]:
        names = self._log.names.names
        return mapped(self[column], lambda at: function(names[at]), dtype)

    def _spelled(self, values: list[Any], dtype: Any) -> list[Any]:
        if dtype == NAME:
            return [*map(self._log.names.names.__getitem__, values)]
        return [None if slot < 0 else slot for slot in values] if dtype == SLOT else values
