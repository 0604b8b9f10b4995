"""Baselines: the field blocks, kept in a string table, from which new entities start."""

from collections.abc import Callable

from grammar.string_tables import TableFormat
from runtime._core.spec.game_spec import GameSpec
from runtime._core.state.tables import Table, baseline_key


class Baselines:
    """Looks up baselines in an engine's tables. A missing one is empty, with a warning."""

    def __init__(
        self, game_spec: GameSpec, tables: list[Table], warn: Callable[[str], None]
    ) -> None:
        self.table_name: str = game_spec.setting("tables", "baselines")
        self._grammar, self._tables, self._warn = game_spec.grammar, tables, warn

    @property
    def table(self) -> Table:
        """The table of baselines, which is empty while the replay has not created it."""
        named = (table for table in self._tables if table.name == self.table_name)
        return next(named, None) or Table(self._grammar, self.table_name, TableFormat())

    def of_class(self, class_id: int, class_name: str) -> bytes:
        table = self.table
        if (data := table.value(table.index_of_key.get(baseline_key(class_id), -1))) is None:
            self._warn(f"{class_name} has no baseline: its entities start empty")
        return data or b""

    def alternate(self, position: int) -> bytes:
        if (data := self.table.value(position)) is None:
            self._warn(f"the alternate baseline {position} is missing: taking it as empty")
        return data or b""
