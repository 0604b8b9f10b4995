"""Small conversions of names, levels, places and OpenDota's figures."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from runtime._games.dota.analysis.rules import load_rules
from runtime._games.dota.model import catalog
from runtime._games.dota.model.draft import DraftEvent
from runtime._games.dota.model.match import MatchData
from runtime._games.dota.model.player import ParsedPlayer

Match = TypeVar("Match", bound=MatchData)
_API_FIGURES = (
    *("gold_per_min", "xp_per_min", "total_gold", "total_xp"),
    *("hero_damage", "tower_damage", "hero_healing"),
)
_API_BUFFS = ("aghanims_scepter", "aghanims_shard", "moonshard")


def format_npc_name(name: str) -> str:
    """Shorten a unit's name for a reader: `npc_dota_goodguys_tower1_mid` is `tower1 mid`."""
    for part in ("npc_dota_", "goodguys_", "badguys_"):
        name = name.replace(part, "")
    return name.replace("_", " ")


def hero_npc_name(name: str) -> str | None:
    """Give the game's name for a hero that is spelled as `Anti-Mage` or `antimage`, in any case."""
    return next((hero for _, hero, _ in catalog.look_up("hero", name)), None)


def xp_to_next_level(level: int, current_xp: int) -> int | None:
    """Give the XP that a hero of this level still needs. None at the highest level."""
    starts = load_rules(None).analysis_levels.xp
    return max(starts[level] - current_xp, 0) if 0 <= level < len(starts) else None


def resolve_pick_team(event: DraftEvent, players: Iterable[ParsedPlayer]) -> int | None:
    """Give the team of the player who has a pick's hero, or else the event's own team."""
    teams = (p.team for p in players if event.is_pick and p.hero_id == event.hero_id)
    return next(teams, event.team)


def world_to_map_image(x: float, y: float, width: float, height: float) -> tuple[float, float]:
    """Turn a position into pixels of a picture that has the map as a square in its middle."""
    west, south, east, north = load_rules(None).analysis_map.image_bounds
    side = min(width, height)
    across, down = (x - west) / (east - west), (north - y) / (north - south)
    return width / 2 + (across - 0.5) * side, height / 2 + (down - 0.5) * side


def map_image_to_world(px: float, py: float, width: float, height: float) -> tuple[float, float]:
    """Turn pixels of such a picture back into a position."""
    west, south, east, north = load_rules(None).analysis_map.image_bounds
    side = min(width, height)
    across, down = (px - width / 2) / side + 0.5, (py - height / 2) / side + 0.5
    return west + across * (east - west), north - down * (north - south)


def apply_api_rates(match: Match, opendota_match: Mapping[str, Any]) -> Match:
    """Overwrite the players' rates, totals, damage, healing and buffs with those of OpenDota's API.

    `opendota_match` is its answer for this match. The match is changed in place, and returned.
    """
    theirs = opendota_match.get("match_id")
    if theirs and match.match_id and theirs != match.match_id:
        raise ValueError(f"these figures are of match {theirs}, and not of {match.match_id}")
    rows = {row.get("player_slot"): row for row in opendota_match.get("players") or ()}
    duration = opendota_match.get("duration") or match.duration
    for player in match.players:
        row = rows.get(player.player_slot, {})
        for total, rate in (("total_gold", "gold_per_min"), ("total_xp", "xp_per_min")):
            if duration and row.get(rate) is not None:
                setattr(player, total, row[rate] * duration // 60)
        for name in (*_API_FIGURES, *_API_BUFFS):
            if row.get(name) is not None:
                setattr(player, name, row[name])
    return match
