"""The columns that the kernel writes samples into. Each batch takes them over without a copy."""

from collections.abc import Mapping

import numpy as np

from grammar.errors import OverLimit
from runtime._core.engine.batch import SAMPLE_COLUMNS, Samples
from runtime._core.engine.watchlist import Watchlist
from runtime._core.fast.kernel.layout import NOT_SAMPLED, SAMPLER
from runtime._core.fast.machine import Machine

_FIRST_ROWS, _GROWTH = 256, 4
_NO_CELLS = np.zeros((0, 0), np.int64), np.zeros((0, 0), np.bool_)


class Samplers:
    """The arrays of the kernel's samplers, which have a line for each column."""

    def __init__(self, machine: Machine, watchlist: Watchlist, limits: Mapping[str, int]) -> None:
        self._machine, self._watchlist, self._limits = machine, watchlist, limits
        machine.samplers.append(np.zeros(len(watchlist.sampled), SAMPLER))
        machine.samplers.contents["mask"] = [1 << watchlist.bits[at] for at in watchlist.sampled]
        self._arrays = [_NO_CELLS] * len(watchlist.sampled)
        self._expected_rows = [_FIRST_ROWS] * len(watchlist.sampled)
        self.forget_ticks()

    def forget_ticks(self) -> None:
        """Let each sampler take its latest tick again, after the pass has moved."""
        self._machine.samplers.contents["last_tick"] = NOT_SAMPLED

    def make_room(self, number: int) -> None:
        """Make room for one more row, and for every column that the watchlist has so far."""
        sampler, old = self._machine.samplers.array[number], self._arrays[number]
        (width, capacity), rows = old[0].shape, int(sampler["rows"])
        if rows == capacity:
            capacity = max(_GROWTH * capacity, self._expected_rows[number])
            capacity += capacity // 32  # a power of two would put all columns in one set of a cache
        if width < (wanted := len(SAMPLE_COLUMNS) + len(self._watchlist.columns[number])):
            width = max(wanted, width + width // 2)
        if 8 * _GROWTH * self._machine.m.sampled_words > self._limits["buffer_bytes"]:
            raise OverLimit("decoding needs more for its samples than limits.buffer_bytes")
        claim = "the samples need {} bytes or more"
        OverLimit.check(8 * wanted * rows, self._limits["result_bytes"], "result_bytes", claim)
        new = np.empty((width, capacity), np.int64), np.zeros((width, capacity), np.bool_)
        for name, array, before in zip(("cells", "is_set"), new, old, strict=True):
            array[: len(before), :rows] = before[:, :rows]
            sampler[name] = array.ctypes.data, array.size, 0, 0
        sampler["width"], sampler["capacity"], self._arrays[number] = width, capacity, new

    def take(self) -> dict[int, Samples]:
        """Hand over the rows so far, by the position of their watch."""
        if not self._machine.m.sampled_words:
            return {}
        taken, samplers = {}, self._machine.samplers.contents
        for number, rows in enumerate(samplers["rows"].tolist()):
            if rows:
                fields = tuple(self._watchlist.columns[number])
                taken[self._watchlist.sampled[number]] = Samples(
                    fields, *self._arrays[number]
                ).first(rows)
                self._arrays[number] = _NO_CELLS
                self._expected_rows[number] = max(rows + rows // 4, _FIRST_ROWS)
                sampler = samplers[number]
                sampler["rows"] = sampler["capacity"] = sampler["width"] = 0
        self._machine.m.sampled_words = 0
        return taken
