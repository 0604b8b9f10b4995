"""Gives the page's script each hero's place and state in each of the map's frames."""

import math
from typing import Any

from runtime._games.dota.model.match import MatchData
from runtime._games.dota.model.player import ParsedPlayer
from runtime._games.dota.report.deaths import Fall
from runtime._games.dota.report.frames import Frames, Scene
from runtime._games.dota.report.settings import GAME

# Near a pixel of a fight's view, and it keeps each coordinate to three digits.
_UNITS_A_STEP = 10
_STATES = {
    "alive": "",
    "death": "dead",
    "aegis": "Aegis used",
    "reincarnation": "reincarnating",
}
_ALIVE, _DEAD = 0, 1


def playback(
    match: MatchData, frames: Frames, falls: list[Fall], fights: list[Scene]
) -> dict[str, Any] | None:
    """Gather what the script plays. None if no hero was seen."""
    if not frames.ticks:
        return None
    lost = {
        frame
        for gap in match.gaps
        for frame in range(frames.at(gap.last_good_tick) + 1, frames.at(gap.resume_tick))
    }
    spans = [(frames.at(fight.first_tick), frames.at(fight.last_tick)) for fight in fights]
    return {
        "seconds": frames.seconds,
        "clocks": frames.labels(),
        "lost": sorted(lost),
        "fights": spans,
        "opening": spans[0][0] if spans else len(frames.ticks) - 1,
        "unitsAStep": _UNITS_A_STEP,
        "longestMove": GAME["map"]["longest_step"],
        "states": list(_STATES.values()),
        "heroes": {p.player_id: _track(p, frames, lost, falls) for p in match.players if p.times},
    }


def _track(
    player: ParsedPlayer, frames: Frames, lost: set[int], falls: list[Fall]
) -> dict[str, list[Any]]:
    # A pause can shift the snapshots so that a second has none. It then shows the one before.
    own = dict(zip(frames.of_each(player.times), player.times, strict=True))
    shown = [
        None if frame in lost else own.get(frame, own.get(frame - 1))
        for frame in range(len(frames.ticks))
    ]

    def by_frame(known: dict[int, Any]) -> list[Any]:
        return [None if tick is None else known.get(tick) for tick in shown]

    def series(values: list[Any]) -> list[Any]:
        return by_frame(dict(zip(player.times, values, strict=False)))

    states = [_DEAD if health == 0 else _ALIVE for health in series(player.hp_t)]
    for fall in (fall for fall in falls if fall.player is player):
        first = frames.at(fall.tick)
        end = next((at for at in range(first + 1, len(states)) if not states[at]), len(states))
        states[first:end] = [list(_STATES).index(fall.kind)] * (end - first)
    places = [(tick, x, y) for tick, x, y in player.position_log if math.isfinite(x + y)]
    return {
        "x": by_frame({tick: round(x / _UNITS_A_STEP) for tick, x, _ in places}),
        "y": by_frame({tick: round(y / _UNITS_A_STEP) for tick, _, y in places}),
        "state": states,
        "level": series(player.level_t),
        "worth": series(player.net_worth_t),
    }
