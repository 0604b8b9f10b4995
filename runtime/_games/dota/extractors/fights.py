"""Fights: hero deaths that were close in time and place, and what each player did near them."""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

import numpy as np
import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames
from runtime._games.dota.extractors.combat import felt_damage
from runtime._games.dota.extractors.deaths import real_deaths
from runtime._games.dota.extractors.log import entries, told_players
from runtime._games.dota.extractors.snapshots import position_of, with_nearest
from runtime._games.dota.model.fights import Fight, FightPlayer
from runtime._games.dota.model.player import nearest
from runtime._model.bounds import with_deadline

Deed = tuple[pl.DataFrame, str, str | None]
"""Log entries, the column of the player that they count for, and the column by which they are
counted. Without one, their values are added up."""
_WINDOWS_AT_ONCE = 32
"""Windows may overlap, and each has its own copy of its deeds."""


def deeds_of(deeds: dict[str, Deed]) -> pl.DataFrame:
    """Give all deeds as rows of `tick`, `time`, `player_id`, `field`, `key` and `amount`."""
    pieces = [
        rows.lazy().select(
            "tick",
            "time",
            player_id=player,
            field=pl.lit(field),
            key=pl.col(key) if key else pl.lit(None, pl.String),
            amount=pl.lit(1, pl.Int64) if key else pl.col("value"),
        )
        for field, (rows, player, key) in deeds.items()
    ]
    together = pl.concat(pieces).drop_nulls("player_id").collect(engine="in-memory")
    return together.sort("tick", maintain_order=True)


def within(
    rows: pl.DataFrame, column: str, windows: Sequence[tuple[int, int]]
) -> Iterator[pl.DataFrame]:
    """The rows between each window's first and last value, with its place in the list as `fight`.
    Each frame has several whole windows, whose rows keep their order."""
    values = rows[column].to_numpy()
    order = np.argsort(values, kind="stable")
    firsts, lasts = np.array(windows, np.int64).reshape(-1, 2).T
    starts = np.searchsorted(values, firsts, "left", order)
    ends = np.searchsorted(values, lasts, "right", order)
    for at in range(0, len(windows), _WINDOWS_AT_ONCE):
        fights = np.arange(at, min(at + _WINDOWS_AT_ONCE, len(windows)))
        chosen = [np.sort(order[starts[fight] : ends[fight]]) for fight in fights]
        numbers = pl.Series("fight", np.repeat(fights, [*map(len, chosen)]))
        yield rows[np.concatenate(chosen)].hstack([numbers])


def credit(fights: Sequence[Any], deeds: pl.DataFrame) -> None:
    """Write the sums of a frame that `within` gave into each fight's players."""
    groups = deeds.group_by("fight", "player_id", "field", "key", maintain_order=True)
    for fight, slot, field, key, amount in groups.agg(pl.sum("amount")).iter_rows():
        if key is None:
            setattr(fights[fight].players[slot], field, amount)
        else:
            getattr(fights[fight].players[slot], field)[key] = amount


class Fights(Extractor):
    """Groups deaths into fights, and sums what each player did in them."""

    provides = ("fights",)
    needs = ("log", "_deaths", "snapshots", "players.position_log", "players.buybacks")

    def extract(self, context: Context, frames: Frames) -> None:
        match, radius = context.match, context.spec.match_rules.fight_radius
        if not (fights := _group_deaths(context)):
            return
        actions = _deeds(context)
        deeds = with_nearest(context, deeds_of(actions), "x", "y")
        centres = pl.DataFrame(
            [(fight.centroid_x, fight.centroid_y) for fight in fights],
            dict.fromkeys("xy", pl.Float64),
            orient="row",
        )
        windows = [(fight.start_tick, fight.end_tick) for fight in fights]
        for during in with_deadline(context, within(deeds, "tick", windows)):
            x, y = centres[during["fight"]]
            squares = (pl.col("x") - x) ** 2 + (pl.col("y") - y) ** 2
            credit(fights, during.filter((squares <= radius**2).fill_null(True)))
        _clear_unknown_sums(context, fights, actions)
        for fight in fights:
            _sum_up(context, fight)
        match.fights = fights
        for player in match.players:
            for buyback in with_deadline(context, player.buybacks):
                if holding := match.fight_at_tick(buyback.tick):
                    holding.players[player.player_id].buybacks += 1


def _deeds(context: Context) -> dict[str, Deed]:
    between_heroes = pl.col("attacker_is_hero") & pl.col("on_real_hero")
    on_another = pl.col("attacker_name") != pl.col("target_name")
    is_use = ~pl.col("attacker_is_illusion") & (pl.col("inflictor_name") != "")
    damage = felt_damage(context).filter(between_heroes)
    healing = entries(context, "HEAL").filter(between_heroes, on_another)
    casts, uses = (entries(context, kind).filter(is_use) for kind in ("ABILITY", "ITEM"))
    return {
        "damage_dealt": (damage, "source_player", None),
        "damage_taken": (damage, "target_player", None),
        "healing": (healing, "attacker_player", None),
        "gold_delta": (entries(context, "GOLD"), "target_player", None),
        "ability_uses": (casts, "attacker_player", "inflictor_name"),
        "item_uses": (uses, "attacker_player", "inflictor_name"),
    }


def _clear_unknown_sums(context: Context, fights: list[Fight], deeds: dict[str, Deed]) -> None:
    """Set to None the sums that the log does not tell."""
    for field, (rows, role, key) in deeds.items():
        if key is None:
            told = {player.player_id for player in told_players(context, rows, role)}
            for part in (p for fight in fights for p in fight.players if p.player_id not in told):
                setattr(part, field, None)


def _group_deaths(context: Context) -> list[Fight]:
    rules, players = context.spec.match_rules, context.match.players
    fights: list[Fight] = []
    places: dict[int, list[tuple[float, float]]] = {}
    deaths = [(death.tick, death.victim) for death in real_deaths(context) if not death.in_gap]
    for tick, slot in with_deadline(context, deaths):
        x, y = position_of(context, slot, tick)
        place = None if x is None or y is None else (x, y)
        fight = _joined([f for f in fights if tick < f.end_tick], place, rules.fight_radius)
        if fight is None:
            fight = Fight(_ticks_away(context, tick, -rules.fight_ticks), tick, tick, 0, tick)
            fight.players = [FightPlayer(player.player_id) for player in players]
            fights.append(fight)
        fight.deaths += 1
        fight.last_death_tick = tick
        fight.end_tick = _ticks_away(context, tick, rules.fight_ticks)
        if slot is not None:
            fight.players[slot].deaths += 1
        if place:
            known = places.setdefault(id(fight), [])
            known.append(place)
            fight.centroid_x, fight.centroid_y = map(fmean, zip(*known, strict=True))
            fight.centroid_n = len(known)
    return fights


def _ticks_away(context: Context, tick: int, count: int) -> int:
    """The tick that is `count` ticks of play later, or earlier. Pauses do not count."""
    clock = context.clock
    wanted = tick - clock.paused_ticks_before(tick) + count
    for pause in clock.pauses:
        if pause.start_tick < wanted:
            end = clock.last_tick if pause.end_tick is None else pause.end_tick
            wanted += end - pause.start_tick
    return max(wanted, 0)


def _joined(going: list[Fight], place: tuple[float, float] | None, radius: float) -> Fight | None:
    """The open fight that a death at this place joins."""
    if place is None:
        return max(reversed(going), key=lambda fight: fight.last_death_tick, default=None)

    def distance(fight: Fight) -> float:
        if fight.centroid_x is None or fight.centroid_y is None:
            return radius
        return math.dist(place, (fight.centroid_x, fight.centroid_y))

    return min((fight for fight in going if distance(fight) <= radius), key=distance, default=None)


def _sum_up(context: Context, fight: Fight) -> None:
    for player, part in zip(context.match.players, fight.players, strict=True):
        if player.is_radiant:
            fight.dire_kills += part.deaths
        else:
            fight.radiant_kills += part.deaths
        if player.times:
            first, last = (
                player.total_earned_xp_t[nearest(player.times, tick)]
                for tick in (fight.start_tick, fight.end_tick)
            )
            part.xp_delta = None if first is None or last is None else last - first
    if fight.radiant_kills or fight.dire_kills:
        lead = fight.radiant_kills - fight.dire_kills
        fight.winner = "radiant" if lead > 0 else "dire" if lead < 0 else "draw"
