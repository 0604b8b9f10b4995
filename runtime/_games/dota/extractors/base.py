"""The `Extractor` and `Context` of a Dota match, for the built-in extractors and for users'."""

from runtime._games.dota.export.parsed_match import ParsedMatch
from runtime._games.dota.model.player import ParsedPlayer
from runtime._model.extractor import BaseContext, BaseExtractor, Frames, Queries, Results
from runtime._query.session import Session, SessionHolder, session_of
from runtime._support.public import public

__all__ = ["Context", "Extractor", "Frames", "Queries", "Results"]


@public("runtime.decode")
class Context(BaseContext[ParsedMatch]):
    """What an extractor is given: the match so far, the clock, the specs and others' results.

    `context[name]` is a result that another extractor returned.
    """

    match: ParsedMatch
    """The match so far. Rely only on the fields that are named in `needs`."""

    def __init__(self, replay: SessionHolder | Session) -> None:
        super().__init__(session_of(replay), ParsedMatch)

    def player(self, replay_player_id: int | None) -> ParsedPlayer | None:
        """Find the player whom an entity or a message means by this id. None for a spectator."""
        return next((p for p in self.match.players if p.replay_player_id == replay_player_id), None)

    def slot(self, replay_player_id: int | None) -> int | None:
        """Find the `player_id` of the player whom an entity or a message means by this id."""
        player = self.player(replay_player_id)
        return None if player is None else player.player_id

    def stamp(self, tick: int) -> int | None:
        """Give the game second that OpenDota gives to an event that is not in the combat log.

        That is the clock as the tick before left it.
        """
        return self.clock.game_seconds_at(max(tick - 1, 0))


@public("runtime.decode")
class Extractor(BaseExtractor[Context]):
    """One step in building a match: it asks queries, and turns their frames into results.

    Subclass it, and give an instance to `parse(path, extractors=[...])`. A name in `provides`,
    `needs` or `listens_after` is a field of the match (`"wards"`), a field of its players
    (`"players.kills"`), or a result that an extractor returns.
    """
