"""Gives the heading, scoreboard and draft as plain text, for the terminal and the page alike."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import NamedTuple

from runtime._games.dota.model import catalog
from runtime._games.dota.model.match import MatchData, late_start
from runtime._games.dota.model.player import ParsedPlayer
from runtime._games.dota.model.teams import DIRE, RADIANT
from runtime._games.dota.report.settings import GAME
from runtime._games.dota.report.story import (
    SIDES,
    hero_title,
    item_title,
    time_text,
    winner,
)
from runtime._query.clock.game_clock import clock_text

# By heading, the most telling first.
FIGURES = {
    "Lvl": ["level"],
    "K/D/A": ["kills", "deaths", "assists"],
    "LH/DN": ["last_hits", "denies"],
    "Net": ["net_worth"],
    "GPM": ["gold_per_min"],
    "XPM": ["xp_per_min"],
    "Damage": ["hero_damage"],
    "Towers": ["tower_damage"],
    "Heal": ["hero_healing"],
    "Wards": ["obs_placed", "sen_placed"],
}


class Side(NamedTuple):
    """The Radiant or the Dire, with the name of the team that played it."""

    team: int
    title: str
    name: str | None
    score: int | None
    players: list[ParsedPlayer]


class DraftRow(NamedTuple):
    """One side's picks, or its bans."""

    title: str
    team: int | None
    is_pick: bool
    heroes: dict[int, str]
    """The heroes' titles, by their place in the whole draft, from 1."""


def sides(match: MatchData) -> list[Side]:
    return [
        Side(team, SIDES[team], name, score, [p for p in match.players if p.team == team])
        for team, name, score in (
            (RADIANT, match.radiant_team_name, match.radiant_score),
            (DIRE, match.dire_team_name, match.dire_score),
        )
    ]


def facts(match: MatchData) -> list[str]:
    found = [
        f"Match {match.match_id or '(no id)'}",
        catalog.game_mode_title(match.game_mode) if match.game_mode else None,
        f"league {match.leagueid}" if match.leagueid else None,
        f"{datetime.fromtimestamp(match.start_time, UTC):%Y-%m-%d %H:%M} UTC"
        if match.start_time
        else None,
        f"build {match.build}" if match.build else None,
    ]
    return [fact for fact in found if fact]


def outcome(match: MatchData) -> str:
    if won := winner(match):
        after = "" if match.duration is None else f" after {clock_text(match.duration)}"
        return f"{SIDES[won]} victory{after}"
    if match.game_start_tick is None or match.game_end_tick is None:
        return "No result: the replay ends before the horn"
    return f"No result: the replay ends at {time_text(match, match.game_end_tick)}"


def is_partial(match: MatchData) -> bool:
    """Tell whether a stretch of the match is missing from the replay."""
    return bool(match.gaps or match.parse_error) or late_start(match) is not None


def caveats(match: MatchData) -> list[str]:
    """Name each part of the match that the replay lacks, or that could not be read."""
    found = [
        f"Nothing is known from {time_text(match, gap.last_good_tick)} to "
        f"{time_text(match, gap.resume_tick)}: {gap.cause}"
        for gap in match.gaps
    ]
    if (last := match.truncated_at_tick) is not None:
        cause = (match.parse_error or "").removeprefix("".join(f"{gap}; " for gap in match.gaps))
        found.append(f"Nothing is known after {time_text(match, last)}: {cause}")
    elif match.parse_error and not found:
        found.append(match.parse_error)
    if (first := late_start(match)) is not None:
        found.insert(0, f"The recording starts at {time_text(match, first)}, after the horn")
    return found + [text[:1].upper() + text[1:] for text in match.caveats]


def figures(*players: ParsedPlayer) -> list[str]:
    """Write each of `FIGURES` for one player, or summed over several."""
    totals = (
        [total(getattr(player, field) for player in players) for field in group]
        for group in FIGURES.values()
    )
    return [_joined(group) for group in totals]


def total(values: Iterable[int | None]) -> int | None:
    """Add up values. The sum is None if any of them is."""
    parts = list(values)
    return None if None in parts else sum(filter(None, parts))


def _joined(values: Iterable[int | None]) -> str:
    shown = ["-" if value is None else f"{value:,}" for value in values]
    return "-" if set(shown) == {"-"} else "/".join(shown)


def lane_title(player: ParsedPlayer) -> str | None:
    return GAME["lane_roles"].get(str(player.lane_role))


def item_titles(match: MatchData, player: ParsedPlayer) -> dict[str, str]:
    """Name the final inventory, neutral items and backpack, by the slot's name."""
    held = {key: player.final_items.get(slot) for key, slot in match.item_slots.items()}
    return {
        key: item_title(item) + (" (backpack)" if place == "backpack" else "")
        for place, keys in GAME["items"].items()
        for key in keys
        if (item := held.get(key))
    }


def draft_rows(match: MatchData) -> list[DraftRow]:
    rows = {
        (is_pick, team): DraftRow(
            f"{SIDES.get(team, '')} {word}".strip().capitalize(), team, is_pick, {}
        )
        for is_pick, word in ((True, "picks"), (False, "bans"))
        for team in (*SIDES, None)
    }
    for place, step in enumerate(match.draft, 1):
        row = rows[step.is_pick, step.team if step.team in SIDES else None]
        row.heroes[place] = hero_title(step.hero_name or f"hero {step.hero_id}")
    return [row for row in rows.values() if row.heroes]
