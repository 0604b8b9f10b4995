"""Which match this is and who won, from the best source that the replay has."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from runtime._core.spec.game_spec import GameSpec

METADATA, DETAILS = "CDOTAMatchMetadataFile", "CMsgDOTAMatch"


class Identity(NamedTuple):
    """The facts that say which match a replay holds, and who won."""

    match_id: int | None = None
    game_mode: int | None = None
    leagueid: int | None = None
    radiant_win: bool | None = None


def match_identity(
    game_spec: GameSpec, summary: Any, details: Any, metadata: Any, rules: Mapping[str, Any] | None
) -> Identity:
    """Combine a CDemoFileInfo, the two post-game messages and the rules. Any may be None."""
    if not (names := game_spec.settings("identity")):
        return Identity()
    file = summary and summary.game_info.dota

    def best(fact: str) -> int | None:
        """Take the first source that is not 0. It is 0 only if one says so and none says more."""
        told = [getattr(m, fact) for m in (file, details, metadata) if _has(m, fact)]
        told.append(rules.get(names[fact]) if rules else None)
        return next(filter(None, told), 0 if 0 in told and fact != "match_id" else None)

    winners = [file and file.game_winner, details and details.match_outcome]
    winners.append(rules.get(names["winner"]) if rules else None)
    winner = next((team for team in winners if team in (names["radiant"], names["dire"])), None)
    radiant_win = None if winner is None else winner == names["radiant"]
    return Identity(best("match_id"), best("game_mode"), best("leagueid"), radiant_win)


def _has(message: Any, name: str) -> bool:
    return (
        message is not None and name in message.DESCRIPTOR.fields_by_name and message.HasField(name)
    )
