"""Many protobuf messages of one type, read by the kernel into columns."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from runtime._core.fast.kernel.layout import DATA_PADDING, SCANNED_TAG, SPAN, Scan, Task
from runtime._core.fast.machine import Machine
from runtime._support.deadline import Deadline

_NO_LIMIT = 2**62  # the columns take room in proportion to the messages, which are in memory
_GROUP, _GROUP_END, _MOST_TAGS = 3, 4, 1 << 14


class ScannedWords(NamedTuple):
    """What the kernel has read of each message."""

    cells: NDArray[np.uint32]
    """By column and message. `Scan` says how many columns a field takes."""
    is_set: NDArray[np.bool_]
    """By a field's first column, and message. Column 0 marks the messages that were not read."""
    occurs: NDArray[np.bool_]
    """By a field's first column, so that the memory of the others need not be touched."""
    elements: NDArray[Any]
    """The message (`event`), first column (`label`) and `value` of each element of a list."""


def scan_messages(
    tags: Mapping[int, tuple[Scan, int]], width: int, data: bytes, starts: Any, sizes: Any
) -> ScannedWords:
    """Read the messages in `data`. `tags` says what to do with each tag, and in which column."""
    machine, height = Machine(_NO_LIMIT, Deadline()), len(starts)
    table = np.zeros(min(max(tags, default=0) | 1023, _MOST_TAGS - 1) + 1, SCANNED_TAG)
    table["kind"][_GROUP::8] = table["kind"][_GROUP_END::8] = Scan.LEAVE
    for tag, entry in tags.items():
        if tag < len(table):
            table[tag] = *entry, False
    machine.scanned_tags.append(table)
    spans = np.empty(height, SPAN)
    spans["start"], spans["size"] = starts, sizes
    if (spans["start"] + spans["size"] > len(data)).any():  # the kernel trusts them
        raise ValueError("a message lies outside the data")
    machine.spans.append(spans)
    machine.data.reserve(len(data) + DATA_PADDING)
    machine.data.append(np.frombuffer(data, np.uint8))
    machine.scanned_cells.extend(width * height)
    machine.scanned_marks.extend(width * height)
    machine.call(Task.SCAN)
    occurs, table = np.zeros(width, np.bool_), machine.scanned_tags.contents
    occurs[table["column"][table["occurs"] != 0]] = True
    cells = machine.scanned_cells.contents.reshape(width, height)
    is_set = machine.scanned_marks.contents.view(np.bool_).reshape(width, height)
    return ScannedWords(cells, is_set, occurs, machine.writes.contents)
