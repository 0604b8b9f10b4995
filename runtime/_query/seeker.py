"""The state at any tick, from the full packet before it."""

from bisect import bisect_right
from contextlib import suppress
from functools import lru_cache
from typing import Any

from grammar.errors import GrammarError
from grammar.text import to_text
from runtime._core.engine.engine import Engine
from runtime._core.spec.sections import RecordRole
from runtime._core.state.tables import Table, check_snapshot
from runtime._errors import ReplayError


class Seeker:
    """Keeps one engine, with its schema lowered, and moves it from tick to tick."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        engine.resumes = engine.allows_gaps = False
        self._scan = self._engine.full_packets()
        self._scanned_to = -1
        self._ticks: list[int] = []
        self._offsets: list[int] = []
        self._opening_tables: list[Table] | None = None
        self._table_names: dict[int, set[str]] = {}
        self._table_at = lru_cache(maxsize=64)(self._read_table)
        self._snapshot = lru_cache(maxsize=2)(self._read_snapshot)
        self._position: tuple[int, int] | None = None
        """The full packet that the engine came from, and the tick that it was taken to."""
        self.is_spoiled = False

    def engine_at(self, tick: int) -> Engine | None:
        """Bring the engine to a tick, or return None if the replay must be read from its start.

        That is so before the second full packet (the first is the start), and wherever anything
        goes wrong, since reading from the start gives the right error.
        """
        self.is_spoiled = True  # and so it stays after an error, or Ctrl-C
        number = self._full_packet_before(tick)
        if number < 1:
            self.is_spoiled = False
            return None
        try:
            if self._position is None or self._position[0] != number or self._position[1] > tick:
                tables = self._tables_before(number)
                self._engine.jump(self._offsets[number], tables)
            self._position = number, tick
            for _ in self._engine.run(tick):
                pass
        except (ReplayError, GrammarError):
            return None
        self.is_spoiled = False
        return self._engine

    def _full_packet_before(self, tick: int) -> int:
        with suppress(StopIteration, ReplayError):
            while self._scanned_to <= tick:
                self._scanned_to, offset = next(self._scan)
                if offset is not None:
                    self._ticks.append(self._scanned_to)
                    self._offsets.append(offset)
        return bisect_right(self._ticks, tick) - 1

    def _tables_before(self, number: int) -> list[Table]:
        """Gather the latest of each table. A full packet has only those that have changed."""
        if self._opening_tables is None:
            for _ in self._engine.run(until_offset=self._offsets[0]):
                pass
            self._opening_tables = [table.copy() for table in self._engine.tables]
        latest: dict[str, int] = {}
        for offset in self._offsets[: number + 1]:
            if offset not in self._table_names:
                self._table_names[offset] = set(self._snapshot(offset))
            latest |= dict.fromkeys(self._table_names[offset], offset)
        if latest.keys() - {table.name for table in self._opening_tables}:
            raise GrammarError(
                "a table was created in mid-replay, and full packets lack its format"
            )
        for name in self._table_names[self._offsets[number]]:
            del latest[name]  # the engine takes these from the packet itself
        return [
            (self._table_at(latest[table.name], table) if table.name in latest else table).copy()
            for table in self._opening_tables
        ]

    def _read_snapshot(self, offset: int) -> dict[str, Any]:
        record = next(self._engine.replay_reader.records(offset))
        snapshot = self._engine.replay_reader.parse(RecordRole.FULL_PACKET, record).string_table
        check_snapshot(self._engine.grammar, snapshot)
        return {to_text(table.table_name): table.items for table in snapshot.tables}

    def _read_table(self, offset: int, opening: Table) -> Table:
        table = opening.copy()
        table.replace_all(self._snapshot(offset)[table.name])
        return table
