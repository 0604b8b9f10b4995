"""Record kinds and message ids that no spec knows."""

from collections.abc import Container

COMMON_IDS = 1 << 16
"""An unknown id below this is noted once, and costs nothing from then on."""
_SHOWN = 8


class UnknownIds:
    """Collects the unknown record kinds and message ids that a pass meets, in order."""

    def __init__(self) -> None:
        self.records: set[int] = set()
        self.messages: set[int] = set()
        self._met: list[tuple[int, set[int], int]] = []

    def note(self, among: set[int], number: int, offset: int) -> None:
        if number not in among:
            among.add(number)
            self._met.append((offset, among, number))

    def forget_from(self, offset: int) -> None:
        """Forget the ids met from a damaged record on, which may be mere noise."""
        while self._met and self._met[-1][0] >= offset:
            _, among, number = self._met.pop()
            among.remove(number)

    def warnings(self, expected_messages: Container[int]) -> list[str]:
        named = [
            f"{'record kind' if among is self.records else 'message id'} {number}"
            for _, among, number in self._met
            if among is self.records or number not in expected_messages
        ]
        if len(named) > _SHOWN:
            named[_SHOWN:] = ["further ids"]
        return [f"passing over {name}, which no spec knows" for name in named]
