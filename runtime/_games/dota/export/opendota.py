"""A match in the shape that OpenDota's parser gives, with what its API adds to that."""

import math
from dataclasses import asdict
from typing import Any

import numpy as np

from runtime._games.dota.export import opendota_api
from runtime._games.dota.model import catalog
from runtime._games.dota.model.match import MatchData
from runtime._games.dota.model.player import ParsedPlayer
from runtime._games.dota.model.teams import RADIANT
from runtime._games.dota.model.vision import WardEvent
from runtime._model.version import FORMAT_VERSION
from runtime._query.clock.game_clock import GameClock, round_half_up

Json = dict[str, Any]

_PARSER_VERSION = 22
# OpenDota's key, then the model's field if that has another name.
_OF_MATCH = """match_id leagueid start_time duration pre_game_duration first_blood_time game_mode
    lobby_type cluster series_id series_type match_seq_num radiant_win radiant_score dire_score
    radiant_team_id dire_team_id radiant_name=radiant_team_name dire_name=dire_team_name
    tower_status_radiant tower_status_dire barracks_status_radiant barracks_status_dire pauses
    objectives radiant_gold_adv radiant_xp_adv cosmetics parse_error truncated_at_tick"""
_OF_PLAYER = """player_slot obs_placed sen_placed observers_placed creeps_stacked camps_stacked
    rune_pickups firstblood_claimed towers_killed=tower_kills roshans_killed max_hero_hit
    times=game_times_min gold_t=gold_t_min lh_t=lh_t_min dn_t=dn_t_min xp_t=xp_t_min
    networth_t=net_worth_t_min camps_stacked_t=camps_stacked_t_min
    hero_damage_t=total_hero_damage_t_min hero_healing_t=total_hero_healing_t_min
    tower_damage_t=total_tower_damage_t_min obs_left_log sen_left_log lane_pos obs sen actions
    purchase gold_reasons xp_reasons killed ability_uses ability_targets damage_targets hero_hits
    damage damage_taken damage_inflictor runes killed_by kill_streaks multi_kills life_state healing
    damage_inflictor_received randomed repicked pred_vict

    account_id personaname=player_name hero_id hero_variant team_slot isRadiant=is_radiant win kills
    deaths assists kda kills_per_min level last_hits denies gold gold_spent net_worth gold_per_min
    xp_per_min total_gold total_xp hero_damage tower_damage hero_healing leaver_status
    ability_upgrades_arr aghanims_scepter aghanims_shard moonshard hero_kills neutral_kills
    ancient_kills lane_kills courier_kills observer_kills sentry_kills roshan_kills
    observer_uses sentry_uses lane lane_role is_roaming lane_efficiency_pct position_est
    lane_efficiency purchase_time first_purchase_time life_state_dead"""
# What OpenDota makes from the log. Empty, these would say that nothing happened.
_FROM_LOG = """purchase purchase_log purchase_time first_purchase_time gold_reasons xp_reasons
    killed killed_by kills_log buyback_log buyback_count ability_uses ability_targets item_uses
    damage damage_taken damage_targets damage_inflictor damage_inflictor_received hero_hits healing
    kill_streaks multi_kills hero_damage_t hero_healing_t tower_damage_t"""
_NOT_FROM_LOG = ("chat_event", "counter")
"""The sources of the buybacks that the log lacks."""
_CHARGES_IN_ONE_PURCHASE = {"tango": 3}


def opendota_shape(match: MatchData) -> Json:
    """Give the match as OpenDota would. What is unknown is left out."""
    shape = {
        "version": _PARSER_VERSION,
        "format_version": FORMAT_VERSION,
        **_copied(match, _OF_MATCH),
        "teamfights": [*map(asdict, match.opendota_teamfights)] if match.has_combat_log else None,
        "chat": _chat(match),
        "picks_bans": _picks_and_bans(match),
        "human_players": sum(not player.is_bot for player in match.players),
        **_teams(match),
        "players": [_player(match, player) for player in match.players],
    }
    shape = _without_unknowns(shape)
    shape["draft_timings"] = [*map(asdict, match.draft_timings)]  # a ban's player_slot stays null
    opendota_api.add_derived(shape)
    return shape


def _copied(source: object, keys: str) -> Json:
    names = (key.partition("=") for key in keys.split())
    return {key: getattr(source, field or key) for key, _, field in names}


def _without_unknowns(value: Any) -> Any:
    """Copy a value without its nulls, which OpenDota leaves out."""
    if isinstance(value, dict):
        return {key: _without_unknowns(one) for key, one in value.items() if _is_known(one)}
    return [*map(_without_unknowns, value)] if isinstance(value, list) else value


def _is_known(value: Any) -> bool:
    return math.isfinite(value) if isinstance(value, float) else value is not None


def _stamp(match: MatchData, tick: int) -> int | None:
    """OpenDota stamps what is not in the log with the clock as the tick before left it."""
    return (match.game_clock or GameClock()).game_seconds_at(max(tick - 1, 0))


def _seat(player: ParsedPlayer | None) -> Json:
    return {"slot": player.player_id, "player_slot": player.player_slot} if player else {}


def _short(name: str | None) -> str | None:
    return name and name.removeprefix("item_")


def as_float32(value: float | None) -> float | None:
    """Round to the digits that the game's 32 bits hold."""
    return None if value is None else float(str(np.float32(value)))


def _chat(match: MatchData) -> list[Json]:
    players: dict[int | None, ParsedPlayer] = {p.player_id: p for p in match.players}
    lines = [
        (line.tick, line.player_slot, {"type": "chat", "unit": line.speaker_name, "key": line.text})
        for line in match.chat
        if line.channel == "all"
    ]
    lines += [
        (line.tick, line.player_id, {"type": "chatwheel", "key": str(line.message_id or 0)})
        for line in match.chat_wheel
    ]
    return [
        {"time": _stamp(match, tick), **line, **_seat(players.get(slot))}
        for tick, slot, line in sorted(lines, key=lambda line: line[0])
    ]


def _side(team: int | None) -> int | None:
    return None if team is None else team - RADIANT


def _picks_and_bans(match: MatchData) -> list[Json]:
    return [
        {"is_pick": step.is_pick, "hero_id": step.hero_id, "team": _side(step.team), "order": order}
        for order, step in enumerate(match.draft)
    ]


def _teams(match: MatchData) -> Json:
    keys = "team_id={0}_id name={0}_name tag={0}_tag"
    teams = {side: _copied(match, keys.format(side)) for side in ("radiant_team", "dire_team")}
    return {side: team for side, team in teams.items() if team["team_id"]}


def _player(match: MatchData, player: ParsedPlayer) -> Json:
    seat = _seat(player)
    buybacks = [entry for entry in player.buyback_log if entry.source not in _NOT_FROM_LOG]
    shape = {
        **_copied(player, _OF_PLAYER),
        **_inventory(match, player),
        "team_number": _side(player.team),
        "stuns": as_float32(player.stuns),
        "teamfight_participation": as_float32(player.teamfight_participation),
        "pings": {"0": player.pings} if player.pings else {},
        "performance_others": player.performance_others or None,
        "item_uses": {_short(item): count for item, count in player.item_uses.items()},
        "obs_log": [_ward(match, ward, "obs_log") | seat for ward in player.obs_log],
        "sen_log": [_ward(match, ward, "sen_log") | seat for ward in player.sen_log],
        "purchase_log": _purchases(player),
        **_deaths(player),
        "buyback_log": [
            {"time": entry.game_time_s, "type": "buyback_log", **seat} for entry in buybacks
        ],
        "buyback_count": None if player.buyback_count is None else len(buybacks),
        "runes_log": [
            {"time": entry.game_time_s, "key": str(entry.rune_type)} for entry in player.runes_log
        ],
        "connection_log": [
            {"time": _stamp(match, one.tick), "type": "connection_log", "event": one.event, **seat}
            for one in player.connection_log
        ],
        "neutral_tokens_log": [_copied(one, "time key") for one in player.neutral_tokens_log],
        "neutral_item_history": [
            _copied(one, "time item_neutral item_neutral_enhancement")
            for one in player.neutral_item_history
        ],
    }
    if player.opendota:
        shape |= _copied(player.opendota, "killed killed_by hero_damage_t")
        if player.hero_kills is not None:
            shape["hero_kills"] = len(player.opendota.kills_log)
    return shape if match.has_combat_log else shape | dict.fromkeys(_FROM_LOG.split())


def _inventory(match: MatchData, player: ParsedPlayer) -> Json:
    """The ids of the final items, with 0 for an empty slot, and the permanent buffs."""
    official = match.official.players if match.official else []
    theirs = next((one for one in official if one.player_slot == player.player_slot), None)
    found: Json = {}
    if theirs and theirs.permanent_buffs is not None:
        found["permanent_buffs"] = [
            {"permanent_buff": buff, "stack_count": count}
            for buff, count in theirs.permanent_buffs.items()
        ]
    if theirs and theirs.item_ids is not None:
        ids: dict[int, Any] = theirs.item_ids
    elif player.final_items or player.times:
        ids = {slot: catalog.item_id(item) for slot, item in player.final_items.items()}
    else:
        return found
    return found | {key: ids.get(slot, 0) for key, slot in match.item_slots.items()}


def _ward(match: MatchData, ward: WardEvent, kind: str) -> Json:
    row: Json = {"time": _stamp(match, ward.tick), "type": kind}
    if ward.cell is not None:
        x, y, z = ward.cell
        row |= {"key": f"[{round_half_up(x)},{round_half_up(y)}]", "x": x, "y": y, "z": z}
    return row | {"entityleft": False, "ehandle": ward.handle}


def _purchases(player: ParsedPlayer) -> list[Json]:
    rows, starting = [], list(player.starting_items)
    for entry in player.purchase_log:
        item = _short(entry.value_name) or ""
        rows.append(row := {"time": entry.game_time_s, "key": item})
        held = [one for one in starting if (one.tick, one.item) == (entry.tick, entry.value_name)]
        for one in held[:1]:
            starting.remove(one)
            if (one.charges or 0) > _CHARGES_IN_ONE_PURCHASE.get(item, 1):
                row["charges"] = one.charges
    return rows


def _deaths(player: ParsedPlayer) -> Json:
    kills = player.opendota.kills_log if player.opendota else player.hero_kills_log
    return {
        "kills_log": [
            _copied(kill, "time key=victim tracked_sourcename=tracked_by")
            | {"smoke": kill.smoke or None, "tracked_death": True if kill.tracked_by else None}
            for kill in kills
        ],
        "assists_log": [_copied(assist, "time key=victim") for assist in player.assists_log],
        "deaths_log": [
            _copied(death, "time key=killer gold_lost gold_fed")
            | {"time_dead": None if death.respawned is False else death.time_dead}
            for death in player.deaths_log
        ],
    }
