"""`ReplayParser`, the public parser with callbacks."""

from collections.abc import Callable, Mapping
from typing import Any

from runtime._core.input.source import Input
from runtime._core.spec.layers import SpecPaths
from runtime._games import GAMES
from runtime._games.dota.callbacks.dispatch import DotaDispatcher
from runtime._games.dota.callbacks.records import ChatMessage, NeutralItemFound
from runtime._games.dota.live.combat_log import CombatLogEntry
from runtime._games.dota.live.identity import DETAILS, METADATA, Identity, match_identity
from runtime._games.dota.live.progress import Progress
from runtime._query.callbacks.parser import CallbackParser
from runtime._query.callbacks.subscriptions import Callback, Subscription
from runtime._query.session import Session, refuse_strict_resume
from runtime._support.public import public


@public("runtime.decode")
class ReplayParser(CallbackParser):
    """A parser that calls your code as it reads. Subscribe with the `on_` methods, then `parse()`.

    In a callback, the parser and its entities stand right after the packet that caused it. A fact
    that the replay has not told yet is None. It reads any game, but only Dota's replays tell the
    facts of the match, its clock and its combat log.

    A replay that is cut short or damaged sets `parse_error` and warns. With `strict`, the error is
    raised. The other arguments are as for `decode.open`.
    """

    def __init__(
        self,
        source: Input,
        *,
        specs: SpecPaths = (),
        engine: str = "fast",
        follow: bool | float = False,
        strict: bool = False,
        resume: bool = False,
        limits: Mapping[str, int] | None = None,
        timeout: float | None = None,
    ) -> None:
        refuse_strict_resume(strict, resume)
        session = Session(
            source,
            GAMES,
            specs=specs,
            engine=engine,
            partial=not strict,
            follow=follow,
            resume=resume,
            limits=limits,
            timeout=timeout,
        )
        super().__init__(session)
        self._progress = Progress(session.reader)

    def on_combat_log_entry(self, callback: Callable[[CombatLogEntry], object]) -> Callback:
        """Call `callback(entry)` for each entry of the combat log."""
        return self._add("combat_log", Subscription(callback))

    def on_chat_message(self, callback: Callable[[ChatMessage], object]) -> Callback:
        """Call `callback(message)` for each line that a player types."""
        return self._add("chat_message", Subscription(callback))

    def on_chat_event(self, callback: Callable[[Any, int], object]) -> Callback:
        """Call `callback(event, tick)` for each announcement, with its CDOTAUserMsg_ChatEvent."""
        return self._add("chat_event", Subscription(callback))

    def on_neutral_item_found(self, callback: Callable[[NeutralItemFound], object]) -> Callback:
        """Call `callback(found)` for each neutral item that a player finds."""
        return self._add("neutral_item", Subscription(callback))

    @property
    def match_id(self) -> int | None:
        """The match's id: from the summary, else the post-game messages, else the game rules."""
        return self._identity().match_id

    @property
    def game_mode(self) -> int | None:
        """Valve's number for the game mode, from the same sources as `match_id`."""
        return self._identity().game_mode

    @property
    def leagueid(self) -> int | None:
        """The league's id, or 0 for a match in none, from the same sources as `match_id`."""
        return self._identity().leagueid

    @property
    def radiant_win(self) -> bool | None:
        """Whether Radiant won. None until the match is decided."""
        return self._identity().radiant_win

    @property
    def match_metadata(self) -> Any:
        """The CDOTAMatchMetadataFile that ends a complete replay."""
        return self._progress.post_game.get(METADATA)

    @property
    def match_details(self) -> Any:
        """Valve's own results, a CMsgDOTAMatch."""
        return self._progress.post_game.get(DETAILS)

    @property
    def game_start_tick(self) -> int | None:
        """The tick at which the replay first said that the horn had sounded."""
        return self._progress.start_tick

    @property
    def game_time_s(self) -> int | None:
        """Whole seconds since the horn, without pauses."""
        return self._progress.game_time_s(self._engine) if self._engine else None

    @property
    def combat_log_time_s(self) -> int | None:
        """Whole seconds from the horn to the latest entry of the combat log."""
        return self._progress.combat_log_time_s

    @property
    def duration_s(self) -> int | None:
        """Whole seconds from the horn to the end of play."""
        return self._progress.duration_s

    def _identity(self) -> Identity:
        sources = self._summary, self.match_details, self.match_metadata, self._progress.rules
        return match_identity(self._session.game_spec, *sources)

    def _dispatcher(self) -> DotaDispatcher:
        return DotaDispatcher(
            self._session.game_spec, self._subscribed, self._caller, self._progress
        )

    def _game_ticks(self) -> tuple[int | None, int | None]:
        return self._progress.start_tick, self._progress.end_tick
