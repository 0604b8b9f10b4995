"""Parses a match for gem's users, and gives ours back for the analyses."""

from typing import Any

from runtime import decode, records
from runtime._games.dota.model.teams import DIRE
from runtime.gem._match_records import ParsedMatch
from runtime.gem._records import as_rows, from_ours, keep_ours, to_ours
from runtime.gem.errors import _translating

_FIRST_DIRE_SLOT = 128


def parse(path: Any) -> ParsedMatch:
    """Parse a whole match. One that is cut short or damaged warns, and has `parse_error` set."""
    return parsed(path)


def parsed(source: Any, **options: Any) -> ParsedMatch:
    with _translating():
        return from_ours(decode.parse(source, **options))


def our_match(match: ParsedMatch) -> decode.ParsedMatch:
    """Give the match as `decode` has it. One that was loaded or made by hand is converted once."""
    if not isinstance(match, ParsedMatch):
        raise TypeError(
            f"expected a match from runtime.gem, not {type(match).__module__}."
            f"{type(match).__name__}: those of decode.parse() go to decode.analysis"
        )
    ours = to_ours(match)
    if not hasattr(match, "_source"):
        for theirs, player in zip(match.players, ours.players, strict=True):
            if not hasattr(theirs, "_source"):
                _complete(player, ours)
                keep_ours(theirs, player)
        ours.combat_log = as_rows(decode.CombatLogEntry, ours.combat_log)
        keep_ours(match, ours)
    return ours


def _complete(player: decode.ParsedPlayer, match: decode.ParsedMatch) -> None:
    """Work out what the analyses read of a player, and gem does not store."""
    if player.player_slot is None:
        before = sum(other.team == player.team for other in match.players[: player.player_id])
        player.player_slot = before + (_FIRST_DIRE_SLOT if player.team == DIRE else 0)
    if not player.deaths_log and player.hero_name:
        # By tick, since each of Meepo's clones has an entry.
        deaths = {
            entry.tick: entry
            for entry in match.combat_log
            if entry.log_type == "DEATH"
            and entry.target_name == player.hero_name
            and not (entry.target_is_illusion or entry.will_reincarnate)
        }
        player.deaths_log = [
            records.HeroDeath(tick, entry.game_time_s, entry.damage_source_name, None, None, None)
            for tick, entry in deaths.items()
        ]
