"""The outcome as the stream alone tells it, by Valve's rules."""

import math
from collections.abc import Iterable
from typing import Any

from runtime._games.dota.extractors.base import Context, Extractor, Frames
from runtime._games.dota.extractors.common.columns import is_any
from runtime._games.dota.extractors.common.witnesses import is_whole
from runtime._games.dota.extractors.death_reports import Death
from runtime._games.dota.extractors.deaths import real_deaths
from runtime._games.dota.extractors.log import entries
from runtime._games.dota.extractors.objectives import deaths_of, side_of, team_of
from runtime._games.dota.model import catalog
from runtime._games.dota.model.player import ParsedPlayer
from runtime._games.dota.model.results import MatchResult, PlayerResult
from runtime._query.clock.game_clock import LARGEST_NUMBER, round_half_up

# Times are 32-bit floats, so the difference of two can fall this far short of a whole second.
_FLOAT_ERROR = 0.002


class Derived(Extractor):
    """Fills `derived`, without a look at Valve's own results."""

    provides = ("derived",)
    needs = (
        *("timeline", "final_rules", "scoreboard", "log_totals", "_deaths", "_first_blood"),
        *("_building_masks", "_team_kills", "upgrades", "players.final_items"),
    )

    def extract(self, context: Context, frames: Frames) -> None:
        match, ids = context.match, context.spec.match_ids
        duration = _since_horn(context, _end_time(context))
        match.derived = MatchResult(
            radiant_win=_radiant_win(context),
            duration=duration,
            pre_game_duration=_pre_game_duration(context),
            first_blood_time=_first_blood_time(context),
            radiant_score=_score(context, ids.radiant),
            dire_score=_score(context, ids.dire),
            players=[_player(context, player, duration) for player in match.players],
            **context["_building_masks"],
        )


def _sum(values: Iterable[int | None]) -> int | None:
    listed = list(values)
    return None if not listed or None in listed else sum(filter(None, listed))


def _since_horn(context: Context, raw_time: float | None) -> int | None:
    """Give the seconds since the horn as Valve does: cut, where OpenDota rounds both ends."""
    clock = context.clock
    if not raw_time or not abs(raw_time) < LARGEST_NUMBER or clock.start_time is None:
        return None
    return math.floor(raw_time - clock.start_time + _FLOAT_ERROR)


def _end_time(context: Context) -> Any:
    """Give the raw clock at the end of play: by the log, or else the rules, or else our clock."""
    tick, post_game = context.match.post_game_tick, context.spec.clock.post_game_state
    if context.clock.is_scheduled:
        return None
    states = entries(context, "GAME_STATE").tuples("entry", "value")
    logged = next((_timestamp(context, at) for at, state in states if state == post_game), None)
    by_clock = None if tick is None else float(context.clock.raw_times(tick))
    return logged or context["final_rules"]["end_time"] or by_clock


def _timestamp(context: Context, entry: int) -> Any:
    return context["_sent_log"]["timestamp_s"][entry]


def _pre_game_duration(context: Context) -> int | None:
    clock, start = context.clock, context["final_rules"]["pre_game_start_time"]
    if not start or clock.start_time is None or clock.is_scheduled:
        return None
    return round_half_up(clock.start_time - start)


def _first_blood_time(context: Context) -> int | None:
    if (death := context["_first_blood"]) is None or death.time is None:
        return None
    logged = death.entry and _timestamp(context, death.entry["entry"])
    return _since_horn(context, logged or float(context.clock.raw_times(death.tick)))


def _radiant_win(context: Context) -> bool | None:
    """Go by the rules' winner, or else by the Ancient that fell: in the log, or as an entity."""
    ids, winner = context.spec.match_ids, context["final_rules"]["winner"]
    if winner in (ids.radiant, ids.dire):
        return bool(winner == ids.radiant)
    for death in deaths_of(context, context.spec.match_names.ancient):
        return bool(side_of(context, death["target_name"]) == ids.dire)
    ancients = (one for one in context.match.buildings if one.kind == "ancient")
    losers = [one.team for one in ancients if one.destroyed_tick is not None]
    return losers == [ids.dire] if losers in ([ids.radiant], [ids.dire]) else None


def _score(context: Context, team: int) -> int | None:
    """Count the enemy heroes that a side's heroes, towers and creeps killed."""
    own = [player.player_id for player in context.match.players if player.team == team]
    kills = _sum(context["scoreboard"][slot].get("kills") for slot in own)
    deaths = real_deaths(context)
    found = sum(_scoring_team(context, death) == team for death in deaths)
    is_logged = context.match.has_combat_log and all(death.entry for death in deaths)
    if own and is_logged and is_whole(context):
        return max(found, kills or 0)
    # Each of these is the score, or the score without some kills of towers and creeps.
    told = [count for count in (kills, context["_team_kills"].get(team)) if count is not None]
    return max(found, *told) if told else None


def _scoring_team(context: Context, death: Death) -> int | None:
    """Tell whose score a death adds to. None for a deny, a death to neutrals, or if unknown."""
    ids, names, entry = context.spec.match_ids, context.spec.match_names, death.entry
    if death.killer is not None or entry is None:
        return team_of(context, death.killer)
    victim = team_of(context, death.victim) or entry["target_team"]
    enemy = {ids.radiant: ids.dire, ids.dire: ids.radiant}.get(victim)
    if attacker := entry["attacker_team"] or team_of(context, entry["source_player"]):
        return enemy if attacker == enemy else None
    # Old logs have no teams. What is left are towers, creeps, fountains and neutrals.
    return enemy if entry["source"] and not is_any(entry["source"], names.neutral_unit) else None


def _player(context: Context, player: ParsedPlayer, duration: int | None) -> PlayerResult:
    slot, board = player.player_id, context["scoreboard"][player.player_id]

    def per_minute(name: str) -> int | None:
        return board[name] * 60 // duration if duration and board.get(name) is not None else None

    result = PlayerResult(
        player_slot=player.player_slot or 0,
        account_id=player.account_id,
        hero_id=player.hero_id,
        **{name: board.get(name) for name in ("kills", "deaths", "assists", "level", "net_worth")},
        last_hits=board.get("lh"),
        denies=board.get("dn"),
        gold=_sum(map(board.get, ("reliable_gold", "unreliable_gold"))),
        gold_spent=_sum(map(board.get, ("spent_on_items", "spent_on_consumables"))),
        gold_per_min=per_minute("total_earned_gold"),
        xp_per_min=per_minute("total_earned_xp"),
        **context["log_totals"].get(slot, {}),
    )
    if slot in context["heroes"]["player_id"]:
        reported = context.spec.match_ids.reported_slots
        result.items = {at: item for at, item in player.final_items.items() if at in reported}
        ids = {at: catalog.item_id(item) for at, item in result.items.items()}
        result.item_ids = {at: item for at, item in ids.items() if item is not None}
        learnt = map(catalog.ability_id, context["upgrades"][slot])
        result.ability_upgrades_arr = [ability for ability in learnt if ability is not None]
    return result
