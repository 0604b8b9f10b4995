"""The interface through which queries and tools reach what is particular to a game."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from runtime._core.spec.game_spec import GameSpec
    from runtime._query.handler import SampleColumns
    from runtime._query.queries import GameQuery
    from runtime._query.session import Session


class Game:
    """What a game adds in Python to its spec file. This class itself adds nothing.

    A subclass imports its heavy parts inside its methods, since it is looked up for every replay.
    """

    queries: tuple[type[GameQuery], ...] = ()
    """The kinds of query that it answers beyond those that every game does."""
    has_match = False
    """Whether `parse` gives a model of the match."""

    def sample_columns(self, game_spec: GameSpec) -> SampleColumns | None:
        """Make the source of the columns that it adds to every sample of one pass."""
        return None

    def parse(
        self, session: Session, extractors: Iterable[Any], only: str | Iterable[str] | None
    ) -> Any:
        """Build the model of the match. Only a game that `has_match` is asked to."""
        raise NotImplementedError
