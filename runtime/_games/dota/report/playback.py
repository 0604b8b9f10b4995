"""What changes on the map as the slider moves. A frame is a snapshot: a second of play."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from typing import Any, NamedTuple

from runtime._games.dota.model.match import MatchData
from runtime._games.dota.model.player import ParsedPlayer
from runtime._games.dota.report.settings import GAME
from runtime._games.dota.report.story import SIDES, death_text, hero_title, teamfights, time_text

# Finer than a pixel of the map, and it keeps each coordinate to three digits.
_UNITS_A_STEP = 20
_FRAMES_IN_A_GAP = 200


class Mark(NamedTuple):
    """Something that lies on the map from one tick until another, or to the end."""

    kind: str
    team: int | None
    x: float
    y: float
    start: int
    end: int | None
    text: str
    player_id: int | None = None


def playback(match: MatchData) -> dict[str, Any] | None:
    """For the page's script. None if no hero was seen."""
    seen = {tick for player in match.players for tick in player.times}
    if not seen:
        return None
    gaps = [range(gap.last_good_tick + 1, gap.resume_tick) for gap in match.gaps]
    # A gap has no snapshots, but takes its share of the slider.
    fillers = (tick for gap in gaps for tick in gap[:: len(gap) // _FRAMES_IN_A_GAP + 1])
    clocks: dict[str, int] = {}
    # A pause has many snapshots and one time.
    for tick in sorted({*seen, *fillers}):
        clocks.setdefault(time_text(match, tick), tick)
    ticks = list(clocks.values())
    lost = {tick for tick in ticks if any(tick in gap for gap in gaps)}
    # The last frame stands for all that follows it, such as the Ancient's fall.
    end = max(ticks[-1], match.post_game_tick or match.game_end_tick or 0)
    return {
        "ticks": [*ticks[:-1], end],
        "clocks": [*list(clocks)[:-1], time_text(match, end)],
        "lost": [frame for frame, tick in enumerate(ticks) if tick in lost],
        "openingTick": next((fight.start_tick for fight in teamfights(match)), end),
        "unitsAStep": _UNITS_A_STEP,
        "longestMove": GAME["map"]["longest_step"],
        "heroes": {p.player_id: _track(p, ticks, lost) for p in match.players if p.times},
    }


def _track(player: ParsedPlayer, ticks: list[int], lost: set[int]) -> dict[str, list[Any]]:
    def by_frame(known: dict[int, Any]) -> list[Any]:
        return [None if tick in lost else known.get(tick) for tick in ticks]

    def series(values: list[Any]) -> list[Any]:
        return by_frame(dict(zip(player.times, values, strict=False)))

    places = [(tick, x, y) for tick, x, y in player.position_log if math.isfinite(x + y)]
    return {
        "x": by_frame({tick: round(x / _UNITS_A_STEP) for tick, x, _ in places}),
        "y": by_frame({tick: round(y / _UNITS_A_STEP) for tick, _, y in places}),
        "dead": series([int(hp == 0) for hp in player.hp_t]),
        "level": series(player.level_t),
        "worth": series(player.net_worth_t),
    }


def marks(match: MatchData) -> list[Mark]:
    """The lowest first."""
    found = [*_wards(match), *_buildings(match), *_deaths(match)]
    return [mark for mark in found if math.isfinite(mark.x + mark.y)]


def _buildings(match: MatchData) -> Iterator[Mark]:
    for one in match.buildings:
        fell = one.destroyed_tick
        fate = "" if fell is None else f", fallen by {time_text(match, fell)}"
        text = f"{SIDES.get(one.team, 'Neutral')} {one.kind}{fate}"
        yield Mark(one.kind, one.team, one.x, one.y, 0, fell, text)


def _wards(match: MatchData) -> Iterator[Mark]:
    for ward in match.wards:
        if ward.x is None or ward.y is None:
            continue
        placer = f" by {hero_title(ward.placer)}" if ward.placer else ""
        text = f"{ward.ward_type.title()} placed{placer} at {time_text(match, ward.tick)}"
        if ward.left_tick is not None:
            fate = "destroyed" if ward.expires_tick is None else "expired"
            text += f", {fate} at {time_text(match, ward.left_tick)}"
        place = ward.ward_type, ward.team, ward.x, ward.y
        yield Mark(*place, ward.tick, ward.left_tick, text, ward.player_id)


def _deaths(match: MatchData) -> Iterator[Mark]:
    """Each lasts until the hero is next seen alive."""
    for player in match.players:
        for death in player.deaths_log:
            if death.time is not None and (place := player.position_at_tick(death.tick)):
                after = bisect_right(player.times, death.tick) + 1
                later = zip(player.times[after:], player.hp_t[after:], strict=False)
                back = next((tick for tick, hp in later if hp), None)
                text = f"{death_text(match, player, death)} at {time_text(match, death.tick)}"
                yield Mark("death", player.team, *place, death.tick, back, text, player.player_id)
