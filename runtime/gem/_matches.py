"""Parses a match for gem's users, and gives ours back for the analyses."""

from typing import Any

import polars as pl

from runtime import decode, records
from runtime._games.dota.model.teams import DIRE
from runtime.gem._match_records import CombatLogEntry, ParsedMatch
from runtime.gem._records import from_ours, keep_ours, to_ours, to_rows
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
    if hasattr(match, "_source"):
        return to_ours(match)
    log = to_rows(CombatLogEntry, match.combat_log)
    match._beyond = getattr(match, "_beyond", {}) | {"combat_log": log}
    ours = to_ours(match)
    deaths = log.frame.filter(log_type="DEATH", target_is_illusion=False, will_reincarnate=False)
    for theirs, player in zip(match.players, ours.players, strict=True):
        if not hasattr(theirs, "_source"):
            _complete(player, ours, deaths)
            keep_ours(theirs, player)
    keep_ours(match, ours)
    return ours


def _complete(player: decode.ParsedPlayer, match: decode.ParsedMatch, deaths: pl.DataFrame) -> None:
    """Work out what the analyses read of a player, and gem does not store."""
    if player.player_slot is None:
        before = sum(other.team == player.team for other in match.players[: player.player_id])
        player.player_slot = before + (_FIRST_DIRE_SLOT if player.team == DIRE else 0)
    if not player.deaths_log and player.hero_name:
        # One a tick, since each of Meepo's clones has an entry.
        own = deaths.filter(target_name=player.hero_name).unique("tick", keep="first").sort("tick")
        player.deaths_log = [
            records.HeroDeath(tick, time, killer, None, None, None)
            for tick, time, killer in own["tick", "game_time_s", "damage_source_name"].iter_rows()
        ]
