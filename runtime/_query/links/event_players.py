"""The players whom game events name, with their places."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum

import numpy as np
import polars as pl

from runtime._core.spec.game_spec import GameSpec
from runtime._query.events.game_events import Descriptor, GameEvent
from runtime._query.frames.arrays import Integers, positions
from runtime._query.links.history import Histories, Moments, first_handles
from runtime._query.links.players import PLAYER_TYPES, Players, typed

_MAIN_ROLE = "player"
_COLUMN_TYPES = {
    **{name.removeprefix("player_"): dtype for name, dtype in PLAYER_TYPES.items()},
    **dict.fromkeys("xyz", pl.Float64()),
}


class _Way(IntEnum):
    """How a key names a player."""

    SLOT = 0
    PAWN_HANDLE = 1
    PAWN_INDEX = 2


class EventPlayers:
    """Makes six columns for each role in which events name a player, such as `attacker`.

    The spec's `[event_players]` says which keys do.
    """

    def __init__(self, game_spec: GameSpec, histories: Histories) -> None:
        self._naming, self._settings = histories.naming, game_spec.settings("event_players")
        self._slot_type = game_spec.spec["event_keys"]["player"]["id"]
        self._players = players = Players(game_spec, histories)
        self._pawns = histories.add(players.settings["pawns"], [*"xyz", *players.fields])
        self._keys: dict[str, list[tuple[str, str, _Way]]] = {}
        """By event, each key that names a player, with its role and its way."""
        self._declared_keys: set[str] = set()
        self.schema: dict[str, pl.DataType] = {}
        """The columns so far."""

    def declare(self, descriptors: Iterable[Descriptor]) -> None:
        """Find the keys that name players in these kinds of event."""
        for name, keys in descriptors:
            ways = ((key, self._way(key, type_number)) for key, type_number in keys)
            self._keys[name] = [(key, self._role(key), way) for key, way in ways if way is not None]
            self._declared_keys.update(key for key, _ in keys)

    def expect(self, event_name: str) -> None:
        """Add an event's columns to the schema, whether it occurs or not."""
        for _, role, _ in self._keys.get(event_name, ()):
            self._column_names(role)

    def columns(self, events: Sequence[GameEvent], moments: Moments) -> Iterator[pl.Series]:
        """Make the columns of the roles that these events have."""
        told: dict[str, Integers] = defaultdict(lambda: np.full((len(_Way), len(events)), -1))
        for row, event in enumerate(events):
            for key, role, way in self._keys.get(event.name, ()):
                if isinstance(value := event.get(key), int) and value < 2**32:
                    told[role][way, row] = value
        if not told:
            return
        # One look-up serves all roles. Most events have few, so it leaves out the others.
        keys = np.stack([*told.values()], axis=1)
        roles, rows = np.nonzero((keys >= 0).any(axis=0))
        found = self._looked_up(keys[:, roles, rows], moments._replace(values=moments.values[rows]))
        places = np.full((len(told), len(events)), -1)
        places[roles, rows] = np.arange(len(rows))
        for role, picked in zip(told, map(positions, places), strict=True):
            for name, column in zip(self._column_names(role), found, strict=True):
                yield column[picked].alias(name)

    def with_team(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Add `team` as samples have it, unless one of the events has a key of that name."""
        own = f"{_MAIN_ROLE}_team"
        if own in frame.columns and "team" not in frame.columns:
            return frame.insert_column(frame.columns.index(own), frame[own].alias("team"))
        return frame

    def _way(self, key: str, type_number: int) -> _Way | None:
        if type_number == self._slot_type or key in self._settings["slot_keys"]:
            return _Way.SLOT
        if key.endswith(self._settings["pawn_suffix"]):
            return _Way.PAWN_HANDLE
        return _Way.PAWN_INDEX if key in self._settings["pawn_index_keys"] else None

    def _role(self, key: str) -> str:
        stem = key.removesuffix(self._settings["pawn_suffix"])
        return str(dict(self._settings["roles"]).get(stem, stem))

    def _column_names(self, role: str) -> list[str]:
        """Name a role's columns. A key of any event keeps its name, so ours give way."""
        names = []
        for part, dtype in _COLUMN_TYPES.items():
            name = part if (role, part) == (_MAIN_ROLE, "steam_id") else f"{role}_{part}"
            names.append(f"{name}_" if name in self._declared_keys else name)
            self.schema.setdefault(names[-1], dtype)
        return names

    def _looked_up(self, told: Integers, moments: Moments) -> list[pl.Series]:
        """Find the controller and the pawn, each from its own key or else from the other."""
        naming, players, height = self._naming, self._players, len(moments.values)
        slots, handles, indexes = told
        slots = np.where(slots >= 0, slots % 2 ** self._settings["slot_bits"], -1)
        seats = np.where(slots >= 0, slots + self._settings["first_controller"], -1)
        controllers = players.controllers.handles_at(seats, moments)
        pawns = naming.known_handles(handles, from_event=True)
        pawns = np.where(pawns >= 0, pawns, self._pawns.handles_at(indexes, moments))
        pawn = self._pawns.by_handle(pawns, moments, lingers=True)
        of_pawns = first_handles(naming, pawn, players.fields, height)
        controllers = np.where(controllers >= 0, controllers, of_pawns)
        controller = players.controllers.by_handle(controllers, moments, lingers=True)
        of_controllers = first_handles(naming, controller, players.settings["pawn"], height)
        pawns = np.where(pawns >= 0, pawns, of_controllers)
        pawn = self._pawns.by_handle(pawns, moments, lingers=True)
        place = (typed(pawn.get(axis), pl.Float64(), height) for axis in "xyz")
        return [*players.named(controller, height), *place]
