"""Each ward's life, its end, and what it saw."""

import math

import numpy as np
import numpy.typing as npt

from runtime._games.dota.analysis import needs
from runtime._games.dota.analysis.geography import HALVES
from runtime._games.dota.analysis.results.vision import WardEnding, WardLife
from runtime._games.dota.analysis.smokes import smoked_spans
from runtime._games.dota.analysis.view import ENEMY, MatchView, reasons, seen_by
from runtime._games.dota.analysis.vision import ward_end
from runtime._games.dota.model.vision import WardEvent

_STATES = ("visible", "hidden", "smoked", "unknown")
_VISIBLE, _HIDDEN, _SMOKED, _UNKNOWN = range(len(_STATES))


@needs.reading(needs.WARDS, "wards' lives")
def ward_lives(view: MatchView) -> list[WardLife]:
    return [_life(view, index, ward) for index, ward in enumerate(view.match.wards)]


def _life(view: MatchView, index: int, ward: WardEvent) -> WardLife:
    full_end, enemy = ward_end(view, ward), ENEMY.get(ward.team)
    end = max(min(full_end, view.end_tick), ward.tick)
    region = None if ward.x is None or ward.y is None else view.map.region_of(ward.x, ward.y)
    ending = _ending(view, ward)
    names = ward.left_attacker, ward.killer
    killers = [
        p for p in view.side(enemy) if ending == "killed" and p.hero_name and p.hero_name in names
    ]
    life = WardLife(
        ward_index=index,
        ward_type=ward.ward_type,
        team=ward.team,
        player_id=ward.player_id,
        tick=ward.tick,
        end_tick=ward.left_tick,
        lifetime_seconds=view.seconds_between(ward.tick, end),
        ending=ending,
        killer=ward.killer,
        killer_player_id=killers[0].player_id if len(killers) == 1 else None,
        x=ward.x,
        y=ward.y,
        region=region,
        in_enemy_half=region == HALVES[enemy] if region and enemy else None,
        # The placing of a ward that came in a gap has the tick at which decoding went on.
        evidence_gaps=view.missing(ward.tick - 1, full_end)
        + reasons(ward_facts_missing=region is None or enemy is None),
    )
    if region is None or enemy is None:
        return life
    if ward.ward_type == "sentry":
        life.wards_cleared = sum(_is_cleared(view, ward, end, other) for other in view.match.wards)
        return life
    counts = samples_in_range(view, ward)
    life.enemies_in_range = len(counts)
    life.seen_player_ids = [slot for slot, own in counts.items() if own[_VISIBLE]]
    seconds = view.rules.match_rules.snapshot_ticks / view.clock.ticks_per_second
    for at, state in enumerate(_STATES):
        setattr(life, f"seconds_{state}", seconds * sum(own[at] for own in counts.values()))
    life.evidence_gaps += reasons(visibility_unknown=life.seconds_unknown)
    return life


def _ending(view: MatchView, ward: WardEvent) -> WardEnding:
    if ward.left_tick is None:
        return "standing" if ward_end(view, ward) >= view.end_tick else "unknown"
    if view.has_gap(ward.left_tick - 1, ward.left_tick):
        return "unknown"
    return "killed" if ward.expires_tick is None else "expired"


def _is_cleared(view: MatchView, sentry: WardEvent, end: int, ward: WardEvent) -> bool:
    if ward.team == sentry.team or ward.killed_tick is None or ward.x is None or ward.y is None:
        return False
    distance = math.dist((sentry.x or 0, sentry.y or 0), (ward.x, ward.y))
    is_near = distance <= view.rules.analysis_vision.sentry_radius
    return is_near and sentry.tick <= ward.killed_tick <= end and _ending(view, ward) == "killed"


def samples_in_range(view: MatchView, ward: WardEvent) -> dict[int, list[int]]:
    """Count each living enemy's samples in an observer's range, for each of `_STATES`."""
    counts: dict[int, list[int]] = {}
    if ward.ward_type != "observer" or ward.x is None or ward.y is None:
        return counts
    last, radius = ward_end(view, ward) - 1, view.rules.analysis_vision.observer_radius
    for enemy in view.side(ENEMY.get(ward.team)):
        whole = view.tracks[enemy.player_id]
        track = whole.between(ward.tick, last)
        is_near = track.is_alive & (np.hypot(track.x - ward.x, track.y - ward.y) <= radius)
        if is_near.any():
            at = np.searchsorted(whole.tick, track.tick[is_near])
            states = view.once(_states)[enemy.player_id][at]
            counts[enemy.player_id] = np.bincount(states, minlength=len(_STATES)).tolist()
    return counts


def _states(view: MatchView) -> dict[int, npt.NDArray[np.int64]]:
    """Tell for each sample of each hero how it stood to its enemy's sight."""
    found = {}
    for player in view.match.players:
        ticks, events = view.tracks[player.player_id].tick, view.sightings[player.player_id]
        enemy = ENEMY.get(player.team)
        changes = np.array([_UNKNOWN, *(_STATES.index(seen_by(enemy, event)) for event in events)])
        states = changes[np.searchsorted([event.tick for event in events], ticks, "right")]
        for span in view.once(smoked_spans)[player.player_id]:
            states[(span.first <= ticks) & (ticks < span.end) & (states != _VISIBLE)] = _SMOKED
        found[player.player_id] = states
    return found
