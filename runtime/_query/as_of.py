"""Looking up the latest row about something at a moment, for many moments at once."""

import numpy as np

from runtime._query.arrays import Integers


class AsOf:
    """An index over rows that each have a key and a time. Of two at one time, the later counts."""

    def __init__(self, keys: Integers, times: Integers) -> None:
        self._keys, ranks = np.unique(keys, return_inverse=True)
        self._before, self._last = int(times.min(initial=0)) - 1, int(times.max(initial=0))
        places = self._places(ranks, times)
        self._order = places.argsort(kind="stable")
        self._sorted, self._ranks = places[self._order], ranks[self._order]

    def rows(self, keys: Integers, times: Integers) -> Integers:
        """Find for each key and time the latest row up to that time, or -1. They may broadcast."""
        if not len(self._keys):
            return np.full(np.broadcast(keys, times).shape, -1)
        ranks = np.minimum(self._keys.searchsorted(keys), len(self._keys) - 1)
        latest = self._sorted.searchsorted(self._places(ranks, times), "right") - 1
        is_found = (latest >= 0) & (self._ranks[latest] == ranks) & (self._keys[ranks] == keys)
        return np.where(is_found, self._order[latest], -1)

    def last_rows(self) -> Integers:
        """List the last row of each key."""
        return self._order[np.diff(self._ranks, append=-1) != 0]

    def _places(self, ranks: Integers, times: Integers) -> Integers:
        span = self._last - self._before + 1
        return ranks * span + (np.clip(times, self._before, self._last) - self._before)
