"""The outcome as entities and the log alone tell it."""

import math
from collections.abc import Iterable

import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames
from runtime._games.dota.extractors.columns import is_any
from runtime._games.dota.extractors.deaths import IS_SUICIDE
from runtime._games.dota.extractors.log import announced
from runtime._games.dota.extractors.objectives import deaths_of, side_of
from runtime._games.dota.model import catalog
from runtime._games.dota.model.player import ParsedPlayer
from runtime._games.dota.model.results import MatchResult, PlayerResult
from runtime._query.clock import round_half_up


class Derived(Extractor):
    provides = ("derived",)
    needs = (
        *("timeline", "final_rules", "scoreboard", "log_totals", "hero_deaths", "announcements"),
        *("towers", "barracks", "upgrades", "players.final_items"),
    )

    def extract(self, context: Context, frames: Frames) -> None:
        match, ids = context.match, context.spec.match_ids
        timeline = context["timeline"]
        result = match.derived = MatchResult(radiant_win=_radiant_win(context))
        result.duration = timeline.duration
        if result.duration is None:
            result.duration = _since_horn(context, "end_time")
        if (pre_game := _since_horn(context, "pre_game_start_time")) is not None:
            result.pre_game_duration = -pre_game
        result.players = [_player(context, player, result.duration) for player in match.players]
        for side in ("radiant", "dire"):
            team, pairs = getattr(ids, side), zip(match.players, result.players, strict=True)
            setattr(result, f"{side}_score", _sum(own.kills for p, own in pairs if p.team == team))
            # A recording that starts late has missed what fell before.
            if not timeline.began_late:
                last = match.post_game_tick or math.inf  # creeps fight on after the end
                towers = [k.tower_name for k in match.towers if k.team == team and k.tick <= last]
                barracks = [
                    k.barracks_name for k in match.barracks if k.team == team and k.tick <= last
                ]
                setattr(result, f"tower_status_{side}", _standing(ids.tower_bits, towers))
                setattr(result, f"barracks_status_{side}", _standing(ids.barracks_bits, barracks))
        result.first_blood_time = _first_blood(context)


def _sum(values: Iterable[int | None]) -> int | None:
    listed = list(values)
    return None if not listed or None in listed else sum(filter(None, listed))


def _since_horn(context: Context, field: str) -> int | None:
    clock, time = context.clock, context["final_rules"][field]
    if not time or clock.start_time is None or clock.is_scheduled:
        return None
    return round_half_up(time) - round_half_up(clock.start_time)


def _radiant_win(context: Context) -> bool | None:
    ids, winner = context.spec.match_ids, context["final_rules"]["winner"]
    if winner in (ids.radiant, ids.dire):
        return winner == ids.radiant
    for death in deaths_of(context, context.spec.match_names.ancient):
        return side_of(context, death["target_name"]) == ids.dire
    return None


def _standing(bits: list[str], fallen: list[str]) -> int:
    standing = dict(enumerate(bits))
    for name in fallen:
        standing.pop(next((bit for bit in standing if is_any(name, standing[bit])), -1), None)
    return sum(1 << bit for bit in standing)


def _first_blood(context: Context) -> int | None:
    deaths = context["hero_deaths"].filter(~pl.col("is_undone"))
    for event in announced(context, "first_blood"):
        distance = (pl.col("tick") - event["tick"]).abs()
        near = deaths.filter(distance <= context.spec.match_rules.announcement_ticks)
        if near.height:
            return near.sort(distance, maintain_order=True)["time"][0]
    return None if context["timeline"].began_late else deaths.filter(~IS_SUICIDE)["time"].first()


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
