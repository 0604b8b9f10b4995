"""Dota's `Game`: the one way from the game-neutral code into this package."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from runtime._games.dota.live.queries import CombatLog, Modifiers
from runtime._query.game import Game

if TYPE_CHECKING:
    from runtime._core.spec.game_spec import GameSpec
    from runtime._games.dota.export.parsed_match import ParsedMatch
    from runtime._query.handler import SampleColumns
    from runtime._query.session import Session


class Dota(Game):
    """Dota 2 adds two queries, each entity's player in samples, and a model of the match."""

    queries = (CombatLog, Modifiers)
    has_match = True

    def sample_columns(self, game_spec: GameSpec) -> SampleColumns:
        from runtime._games.dota.live.roster import Roster

        return Roster(game_spec)

    def parse(
        self, session: Session, extractors: Iterable[Any], only: str | Iterable[str] | None
    ) -> ParsedMatch:
        from runtime._games.dota.parse import parse_replay

        return parse_replay(session, extractors, only)
