"""The application of the string-table entries that the kernel has logged."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grammar.string_tables import Entry, SentKey
from runtime._core.fast.machine import Machine
from runtime._core.state.tables import Table, room_left

_MOST_LOGGED_BYTES = 1 << 26


def apply_log(machine: Machine, tables: Sequence[Table], first: int = 0) -> None:
    """Apply the logged entries from `first` on, and take them off the log.

    The kernel has only an upper bound on the tables' growth. When that passes its budget, all
    entries are applied and the tables are measured.
    """
    first = 0 if machine.m.table_budget < 0 else first
    log = machine.table_entries.contents[first:]
    if not len(log):
        return
    messages = log["message"]
    needed, whole = log, {messages.item(0)}
    if messages.item(-1) not in whole:
        needed, whole = _drop_overwritten(log, tables, machine.m.table_rows)
    text = machine.table_text.array.data.cast("B")
    for (table, message), entries in groupby(needed.tolist(), lambda entry: entry[:2]):
        has_keys = message in whole
        tables[table].update(_entry(text, has_keys, *entry[2:]) for entry in entries)
    machine.table_text.used = first and log["key_start"].item(0) // 8
    machine.table_entries.used = first
    if machine.m.table_budget < 0:
        machine.m.table_budget = min(room_left(tables), _MOST_LOGGED_BYTES)


@contextmanager
def log_set_aside(machine: Machine, tables: Sequence[Table]) -> Iterator[None]:
    """Hold back the log while a snapshot is applied, and drop the entries of replaced tables."""
    log, before = machine.table_entries.take(), [table.rows for table in tables]
    try:
        yield
    finally:
        is_kept = [table.rows is rows for table, rows in zip(tables, before, strict=True)]
        machine.table_entries.append(log.compress(np.array(is_kept, np.bool_)[log["table"]]))


def _drop_overwritten(
    log: NDArray[Any], tables: Sequence[Table], row_limit: int
) -> tuple[NDArray[Any], set[int]]:
    """Return the log without the entries that later ones overwrite.

    A match rewrites a few thousand rows some hundred thousand times. A message that adds a row is
    kept whole, since its keys need the history. The numbers of those messages are returned too.
    """
    rows = log["table"] * row_limit + log["index"]
    earliest = np.unique(rows, return_index=True)[1]
    # An entry that keeps the old value replaces nothing.
    counted = np.flatnonzero((log["data_size"] >= 0) | (not tables[0].keeps_value))[::-1]
    latest = counted[np.unique(rows[counted], return_index=True)[1]]
    places = log[["table", "index", "message"]][earliest].tolist()
    whole = {message for table, index, message in places if index not in tables[table].rows}
    needed = np.isin(log["message"], list(whole))
    needed[latest] = True
    return log[needed], whole


def _entry(
    text: memoryview,
    has_keys: bool,
    index: int,
    key_start: int,
    key_size: int,
    slot: int,
    shared: int,
    data_start: int,
    data_size: int,
    packed: int,
) -> Entry:
    key = None
    if has_keys and key_size >= 0:
        key = SentKey(
            None if slot < 0 else slot, shared, bytes(text[key_start : key_start + key_size])
        )
    if data_size < 0:
        return Entry(index, key, None, False)
    return Entry(index, key, bytes(text[data_start : data_start + data_size]), bool(packed))
