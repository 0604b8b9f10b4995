"""All that a sample's rows take from other entities."""

from collections.abc import Sequence

import polars as pl

from runtime._core.schema.naming import naming_for
from runtime._core.spec.game_spec import GameSpec
from runtime._query.frames.batch_frames import Rows
from runtime._query.frames.field_columns import field_columns
from runtime._query.frames.wide_frames import ColumnNames, Wide
from runtime._query.links.carriers import Carriers
from runtime._query.links.handles import FollowedFields
from runtime._query.links.history import Columns, Histories, Moments
from runtime._query.links.players import PLAYER_TYPES, Players
from runtime._query.queries import FOLLOW


class SampleLinks:
    """Adds players, carriers' places and followed fields. It watches only what a sample needs."""

    def __init__(self, game_spec: GameSpec, classes: Sequence[str], fields: Sequence[str]) -> None:
        self._naming = naming_for(game_spec)
        self.histories = histories = Histories(self._naming)
        self._players = Players.if_sampled(game_spec, histories, classes)
        self._carriers = Carriers.if_needed(histories, classes, fields)
        self._followed = FollowedFields(histories, [name for name in fields if FOLLOW in name])
        self.names = [*PLAYER_TYPES] if self._players else []
        """The columns that it adds to every frame."""
        self.fields = [*self._followed.handles]
        """The fields that it needs of each sampled entity."""
        if self._players:
            self.fields += self._players.fields
        if self._carriers:
            self.fields.append(self._carriers.parent)
        self._own_names = ColumnNames(())

    def completed(
        self, columns: list[pl.Series], rows: Rows, wide: Wide, unit: str, names: ColumnNames
    ) -> list[pl.Series]:
        """Add to a batch's columns, and correct their places. `unit` is that of `Moments`."""
        if not self.fields:
            return columns
        made: Columns = {column.name: column for column in columns}
        links = field_columns(wide, self.fields, self._naming, self._own_names)
        own, moments = {column.name: column for column in links}, Moments(unit, rows[unit])
        added = [*self._followed.columns(own, moments, names)]
        if self._players:
            handles = self._naming.handle(rows["index"], rows["serial"])
            added += self._players.of_entities(made | own, handles, moments)
        if self._carriers:
            made |= self._carriers.placed(made | own, moments)
        return [*made.values(), *added]
