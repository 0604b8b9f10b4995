"""Who a pawn's player is, in the games whose spec has `[players]`."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from runtime._core.spec.game_spec import GameSpec
from runtime._query.frames.arrays import Integers
from runtime._query.frames.batch_frames import nulls
from runtime._query.links.history import Columns, Histories, Moments, first_handles
from runtime._support.globs import any_of

PLAYER_TYPES = {"player_name": pl.String(), "steam_id": pl.UInt64(), "team": pl.Int64()}
"""The columns that name a player. Each is also the row of `[players]` that has its field."""


class Players:
    """Follows the players' controllers, which hold who they are."""

    def __init__(self, game_spec: GameSpec, histories: Histories) -> None:
        self._naming = histories.naming
        self.settings = settings = game_spec.settings("players")
        self.fields: list[str] = settings["controller"]
        """The fields of a pawn that may point to its controller, the best first."""
        told = [settings[name] for name in PLAYER_TYPES]
        self.controllers = histories.add(settings["controllers"], [*told, *settings["pawn"]])

    @classmethod
    def if_sampled(
        cls, game_spec: GameSpec, histories: Histories, classes: Sequence[str]
    ) -> "Players | None":
        """Make one if these classes take in pawns or controllers."""
        settings = game_spec.settings("players")
        own = [*settings.get("pawns", ()), *settings.get("controllers", ())]
        spellings = (one for name in own for one in histories.naming.class_spellings(name))
        return cls(game_spec, histories) if any_of(classes).among(spellings) else None

    def of_entities(self, columns: Columns, handles: Integers, moments: Moments) -> list[pl.Series]:
        """Name the player of each pawn and controller among some entities, which have `handles`."""
        pawns = [s for name in self.settings["pawns"] for s in self._naming.class_spellings(name)]
        owners = first_handles(self._naming, columns, self.fields, len(handles))
        handles = np.where(columns["class"].is_in(pawns).to_numpy(), owners, handles)
        return self.named(self.controllers.by_handle(handles, moments), len(handles))

    def named(self, controllers: Columns, height: int) -> list[pl.Series]:
        """Make the `PLAYER_TYPES` columns from the values of some controllers."""
        return [
            typed(controllers.get(self.settings[name]), dtype, height).alias(name)
            for name, dtype in PLAYER_TYPES.items()
        ]


def typed(column: pl.Series | None, dtype: pl.DataType, height: int) -> pl.Series:
    """Cast a column. It is all null if the replay lacks its field, or has another kind there."""
    if column is not None and (
        column.dtype == dtype or (column.dtype.is_numeric() and dtype.is_numeric())
    ):
        return column.cast(dtype, strict=False)
    return nulls(dtype, height)
