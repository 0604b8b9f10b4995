"""The reference engine's account of the memory and the work that entities take.

Each engine counts for its own way of storing them, so near a limit one may refuse before the other.
"""

from collections.abc import Hashable, Mapping

from runtime._core.state.problems import WORK_BUDGET_BYTES, Problem
from runtime._core.state.tree import Tree


class Budget:
    """What is left of `limits.entity_bytes` and `limits.work_per_byte`."""

    def __init__(self, limits: Mapping[str, int]) -> None:
        self._words_left, self._work_per_byte = limits["entity_bytes"] // 8, limits["work_per_byte"]
        self._work_left = WORK_BUDGET_BYTES * self._work_per_byte
        self._largest: dict[Hashable, int] = {}

    def refill(self, packet_bytes: int) -> None:
        """Top up the work budget for a packet of this size."""
        saved = min(self._work_left, WORK_BUDGET_BYTES * self._work_per_byte)
        self._work_left = saved + min(packet_bytes, WORK_BUDGET_BYTES) * self._work_per_byte

    def charge_work(self, words: int) -> None:
        self._work_left -= words
        if self._work_left < 0:
            raise Problem.TOO_MUCH_WORK.error()

    def charge_memory(self, place: Hashable, tree: Tree) -> None:
        """Charge for a tree. Each place counts as the largest tree that it has held."""
        if (more := tree.words - self._largest.get(place, 0)) > 0:
            self._words_left, self._largest[place] = self._words_left - more, tree.words
            if self._words_left < 0:
                raise Problem.TOO_MUCH_STATE.error()

    def copy(self, place: Hashable, tree: Tree) -> Tree:
        self.charge_memory(place, tree)
        self.charge_work(tree.words)
        return tree.copy()
