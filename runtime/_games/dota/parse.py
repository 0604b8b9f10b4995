"""A replay in, a match out."""

import warnings
from collections.abc import Iterable

from runtime._errors import ReplayError, ReplayWarning
from runtime._games.dota.export.parsed_match import ParsedMatch
from runtime._games.dota.extractors.built_in import ALWAYS, BUILT_IN
from runtime._games.dota.extractors.needs import renames
from runtime._model.extractor import Context, Extractor
from runtime._model.plan import Plan
from runtime._query.replay import Replay


def parse_replay(
    replay: Replay,
    extractors: Iterable[Extractor | type[Extractor]] = (),
    only: str | Iterable[str] | None = None,
) -> ParsedMatch:
    own = [checked_extractor(extractor) for extractor in extractors]
    wanted = BUILT_IN if only is None else [only] if isinstance(only, str) else list(only)
    plan = Plan([*BUILT_IN, *own], [*ALWAYS, *wanted, *own])
    _require_dota(replay)
    replay._replay_reader.keep_unpacked()
    context = Context(replay)
    returned = plan.run(context)
    match = context.match
    for extractor in own:
        match.extras |= returned[extractor]
    match.gaps, match.guesses = replay.gaps, replay.guesses
    causes = [str(gap) for gap in match.gaps]
    if (error := replay._ending) is not None:
        causes.append(str(error))
        match.truncated_at_tick = match.game_end_tick
        text = f"the match holds only what came up to tick {match.game_end_tick}: {error}"
        warnings.warn(text, ReplayWarning, stacklevel=3)
    match.parse_error = "; ".join(causes) or None
    _warn_of_renames(replay)
    return match


def _warn_of_renames(replay: Replay) -> None:
    """What is renamed would otherwise pass for a fact that the replay does not hold."""
    if (engine := replay._completed) is None or not engine.has_schema:
        return
    if found := [f"{old} to {new}" for old, new in renames(engine).items()]:
        text = (
            f"a patch seems to have renamed {', '.join(found)}, so parts of the match are "
            "missing or wrong. `demogram doctor` suggests the aliases"
        )
        warnings.warn(text, ReplayWarning, stacklevel=4)


def checked_extractor(given: object) -> Extractor:
    extractor = given() if isinstance(given, type) and issubclass(given, Extractor) else given
    if not isinstance(extractor, Extractor):
        raise TypeError(f"an extractor must derive from decode.Extractor, and {given!r} does not")
    for names in ("provides", "needs", "listens_after"):
        if isinstance(getattr(extractor, names), str):
            raise TypeError(f"{type(extractor).__name__}.{names} must be a list of names, not text")
    return extractor


def _require_dota(replay: Replay) -> None:
    game_spec = replay._replay_reader.game_spec
    if not game_spec.spec["match_classes"]:
        raise ReplayError(
            f"this is a replay of {game_spec.setting('about', 'title')}, and only Dota 2 replays "
            "can be parsed into a match. Query it instead: decode.open(path) has state(), "
            "changes(), sample() and events(), and so has the demogram command"
        )
