"""OpenDota's teamfights from a list of log entries.

A parsed match has them as `opendota_teamfights`, from an extractor that needs the replay. This
applies the same rows of the spec to whatever a gem user has collected.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from runtime._core.spec.game_spec import game_spec_for
from runtime._core.spec.layers import Layers
from runtime._games.dota.analysis.rules import load_rules
from runtime._query.clock.game_clock import round_half_up
from runtime.gem._clock import GameClock
from runtime.gem._match_records import (
    AegisEvent,
    CombatLogEntry,
    OpenDotaTeamfight,
    OpenDotaTeamfightPlayer,
)
from runtime.gem._snapshots import PlayerStateSnapshot

_CELL = game_spec_for(Layers(), "dota", None).setting("world", "cell_width")
_SUMS = {"DAMAGE": "damage", "HEAL": "healing", "GOLD": "gold_delta", "XP": "xp_delta"}
_USES = {"ABILITY": "ability_uses", "ITEM": "item_uses"}
_Timed = list[tuple[int, CombatLogEntry]]
_States = dict[int, dict[int, tuple[Any, ...]]]
"""By slot and game second: x, y and earned XP."""


def detect_opendota_teamfights(
    combat_log: list[CombatLogEntry],
    hero_to_slot: dict[str, int] | None = None,
    player_snapshots: dict[int, list[PlayerStateSnapshot]] | None = None,
    *,
    game_start_tick: int | None = None,
    duration_s: int | None = None,
    game_clock: GameClock | None = None,
    interval_samples: Sequence[Sequence[Any]] | None = None,
    aegis_events: Iterable[AegisEvent] = (),
    aegis_pickups_s: Iterable[tuple[int, int]] | None = None,
) -> list[OpenDotaTeamfight]:
    """Find the runs of three or more hero deaths, and what each player did during them.

    Places and XP come from `interval_samples`, which start with (tick, second, slot, x, y, XP), or
    else from `player_snapshots`. `aegis_pickups_s` has (second, slot).
    """
    rules, slots = load_rules(None).match_rules, hero_to_slot or {}
    seconds_at = (game_clock or GameClock(game_start_tick or 0)).game_seconds_at

    def second_of(one: Any) -> Any:
        return seconds_at(one.tick) if one.game_time_s is None else one.game_time_s

    timed = [(time, entry) for entry in combat_log if (time := second_of(entry)) is not None]
    if aegis_pickups_s is None:
        taken = (event for event in aegis_events if event.event_type != "denied")
        aegis_pickups_s = [(seconds_at(event.tick) or 0, event.player_id) for event in taken]
    deaths = list(_real_deaths(timed, slots, list(aegis_pickups_s), rules.aegis_seconds))
    states: _States = defaultdict(dict)
    for slot, snapshots in (player_snapshots or {}).items():
        states[slot] = {second_of(s): (s.x, s.y, s.total_earned_xp) for s in snapshots}
    for _, second, slot, *state in interval_samples or ():
        states[slot][second] = tuple(state[:3])

    fights: list[OpenDotaTeamfight] = []
    for time, _ in deaths:
        if not fights or time >= fights[-1].end:
            fights.append(OpenDotaTeamfight(time - rules.teamfight_seconds, time, time, 0))
        fight = fights[-1]
        fight.last_death, fight.end = time, time + rules.teamfight_seconds
        fight.deaths += 1
    fights = [fight for fight in fights if fight.deaths >= rules.teamfight_deaths]
    for fight in fights:
        fight.end = min(fight.end, duration_s or fight.end)
        fight.players = [OpenDotaTeamfightPlayer() for _ in range(rules.players)]
        _credit_deeds(fight, _during(fight, timed), slots)
        _credit_deaths(fight, _during(fight, deaths), slots, states)
    return fights


def _real_deaths(
    timed: _Timed, slots: dict[str, int], pickups: list[tuple[int, int]], aegis_seconds: int
) -> Iterator[tuple[int, CombatLogEntry]]:
    for time, entry in timed:
        if entry.log_type == "DEATH" and entry.target_is_hero and not entry.target_is_illusion:
            slot = slots.get(entry.target_name)
            held = [one for one in pickups if one[1] == slot and 0 <= time - one[0] < aegis_seconds]
            if held:
                pickups.remove(held[0])
            elif not entry.will_reincarnate and entry.attacker_name != entry.target_name:
                yield time, entry


def _during(fight: OpenDotaTeamfight, timed: _Timed) -> _Timed:
    return [pair for pair in timed if fight.start <= pair[0] <= fight.end]


def _count(counts: dict[str, int], key: str) -> None:
    counts[key] = counts.get(key, 0) + 1


def _credit_deeds(fight: OpenDotaTeamfight, timed: _Timed, slots: dict[str, int]) -> None:
    players = {name: fight.players[slot] for name, slot in slots.items()}
    for _, entry in timed:
        kind = entry.log_type
        if kind in ("GOLD", "XP"):
            player = players.get(entry.target_name)
        elif kind in _USES:
            player = players.get(entry.attacker_name)
        elif kind in _SUMS and entry.target_is_hero and not entry.target_is_illusion:
            player = players.get(entry.damage_source_name or entry.attacker_name)
        else:
            if kind == "BUYBACK" and slots and entry.value in range(len(fight.players)):
                fight.players[entry.value].buybacks += 1
            continue
        if player and kind in _USES:
            _count(getattr(player, _USES[kind]), entry.inflictor_name.removeprefix("item_"))
        elif player:
            setattr(player, _SUMS[kind], getattr(player, _SUMS[kind]) + entry.value)


def _credit_deaths(
    fight: OpenDotaTeamfight, deaths: _Timed, slots: dict[str, int], states: _States
) -> None:
    for slot, player in enumerate(fight.players):
        if fight.start in states[slot] and fight.end in states[slot]:
            player.xp_start, player.xp_end = (
                states[slot][fight.start][2],
                states[slot][fight.end][2],
            )
    for time, entry in deaths:
        if (killer := slots.get(entry.damage_source_name or entry.attacker_name)) is not None:
            _count(fight.players[killer].killed, entry.target_name)
        if (victim := slots.get(entry.target_name)) is not None:
            fight.players[victim].deaths += 1
            if None not in (place := states[victim].get(time, (None,))[:2]):
                x, y = (str(round_half_up(value / _CELL)) for value in place)
                _count(fight.players[victim].deaths_pos.setdefault(x, {}), y)
