"""Applying the string-table entries that the kernel has logged."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from grammar.string_tables import Entry, SentKey
from runtime._fast.machine import Machine
from runtime._state.tables import Table


def apply_log(machine: Machine, tables: Sequence[Table], first: int = 0) -> None:
    """Apply the entries from `first` on, and take them off the log.

    A match rewrites a few thousand rows some hundred thousand times. So only each row's last entry
    is applied, beside the whole of any message that brings a new row, whose key needs the history.
    """
    log = machine.table_entries.contents[first:]
    if not len(log):
        return
    rows = log["table"] * machine.m.table_rows + log["index"]
    earliest = np.unique(rows, return_index=True)[1]
    latest = len(log) - 1 - np.unique(rows[::-1], return_index=True)[1]
    places = log[["table", "index", "message"]][earliest].tolist()
    with_new_rows = {message for table, index, message in places if index not in tables[table].rows}
    needed = np.isin(log["message"], list(with_new_rows))
    needed[latest] = True

    text = machine.table_text.array.data.cast("B")
    for (table, message), entries in groupby(log[needed].tolist(), lambda entry: entry[:2]):
        has_keys = message in with_new_rows
        tables[table].update(_entry(text, has_keys, *entry[2:]) for entry in entries)
    machine.table_text.used = int(log["key_start"][0]) // 8
    machine.table_entries.used = first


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
