"""The reference engine's account of the memory and the work that entities take.

Each engine counts for its own way of storing them, so near a limit one may refuse before the other.
"""

from collections.abc import Hashable, Mapping

from runtime._core.state.problems import CREDIT_BYTES, Problem
from runtime._core.state.tree import Tree


class Allowance:
    def __init__(self, limits: Mapping[str, int]) -> None:
        self._room, self._work_per_byte = limits["entity_bytes"] // 8, limits["work_per_byte"]
        self._credit = CREDIT_BYTES * self._work_per_byte
        self._largest: dict[Hashable, int] = {}

    def earn(self, packet_bytes: int) -> None:
        saved = min(self._credit, CREDIT_BYTES * self._work_per_byte)
        self._credit = saved + min(packet_bytes, CREDIT_BYTES) * self._work_per_byte

    def spend(self, words: int) -> None:
        self._credit -= words
        if self._credit < 0:
            raise Problem.TOO_MUCH_WORK.error()

    def hold(self, place: Hashable, tree: Tree) -> None:
        """A place counts as the largest tree that it has held."""
        if (more := tree.words - self._largest.get(place, 0)) > 0:
            self._room, self._largest[place] = self._room - more, tree.words
            if self._room < 0:
                raise Problem.TOO_MUCH_STATE.error()

    def copy(self, place: Hashable, tree: Tree) -> Tree:
        self.hold(place, tree)
        self.spend(tree.words)
        return tree.copy()
