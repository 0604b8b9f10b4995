"""Fights: hero deaths that were close in time and place, and what each player did near them."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from statistics import fmean
from typing import Any

import numpy as np
import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames
from runtime._games.dota.extractors.combat import felt_damage
from runtime._games.dota.extractors.deaths import real_deaths
from runtime._games.dota.extractors.log import entries, told_players
from runtime._games.dota.extractors.snapshots import with_nearest
from runtime._games.dota.model.fights import Fight, FightPlayer
from runtime._games.dota.model.match import MatchData
from runtime._games.dota.model.player import nearest
from runtime._model.bounds import with_deadline
from runtime._query.clock import GameClock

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
        rules = context.spec.match_rules
        builder = FightBuilder(context.match, context.clock, rules.fight_ticks, rules.fight_radius)
        for death in with_deadline(context, real_deaths(context)):
            if not death.in_gap:
                builder.add_death(death.tick, death.victim)
        if not builder.fights:
            return
        kinds = fight_deeds(partial(entries, context), felt_damage(context))
        deeds = with_nearest(context, deeds_of(kinds), "x", "y")
        for during in with_deadline(context, builder.windows(deeds)):
            builder.credit_near(during)
        told = {
            field: {player.player_id for player in told_players(context, rows, role)}
            for field, (rows, role, key) in kinds.items()
            if key is None
        }
        context.match.fights = builder.finish(told)


def fight_deeds(of_type: Callable[[str], pl.DataFrame], damage: pl.DataFrame) -> dict[str, Deed]:
    """Pick the log's entries that count towards each field of a `FightPlayer`."""
    between_heroes = pl.col("attacker_is_hero") & pl.col("on_real_hero")
    on_another = pl.col("attacker_name") != pl.col("target_name")
    is_use = ~pl.col("attacker_is_illusion") & (pl.col("inflictor_name") != "")
    damage = damage.filter(between_heroes)
    healing = of_type("HEAL").filter(between_heroes, on_another)
    casts, uses = (of_type(kind).filter(is_use) for kind in ("ABILITY", "ITEM"))
    return {
        "damage_dealt": (damage, "source_player", None),
        "damage_taken": (damage, "target_player", None),
        "healing": (healing, "attacker_player", None),
        "gold_delta": (of_type("GOLD"), "target_player", None),
        "ability_uses": (casts, "attacker_player", "inflictor_name"),
        "item_uses": (uses, "attacker_player", "inflictor_name"),
    }


class FightBuilder:
    """Makes fights in three steps: it takes the deaths in order, then the deeds, then finishes."""

    def __init__(self, match: MatchData, clock: GameClock, ticks: int, radius: float) -> None:
        self._match, self._clock, self._ticks, self._radius = match, clock, ticks, radius
        self._places: dict[int, list[tuple[float, float]]] = {}
        self.fights: list[Fight] = []

    def add_death(self, tick: int, slot: int | None) -> None:
        players = self._match.players
        place = None if slot is None else players[slot].position_at_tick(tick)
        fight = _joined([f for f in self.fights if tick < f.end_tick], place, self._radius)
        if fight is None:
            fight = Fight(self._clock.ticks_after(tick, -self._ticks), tick, tick, 0, tick)
            fight.players = [FightPlayer(player.player_id) for player in players]
            self.fights.append(fight)
        fight.deaths += 1
        fight.last_death_tick = tick
        fight.end_tick = self._clock.ticks_after(tick, self._ticks)
        if slot is not None:
            fight.players[slot].deaths += 1
        if place:
            known = self._places.setdefault(id(fight), [])
            known.append(place)
            fight.centroid_x, fight.centroid_y = map(fmean, zip(*known, strict=True))
            fight.centroid_n = len(known)

    def windows(self, deeds: pl.DataFrame) -> Iterator[pl.DataFrame]:
        """Give the deeds in the fights' windows, each with its fight's centre."""
        centres = pl.DataFrame(
            [(fight.centroid_x, fight.centroid_y) for fight in self.fights],
            dict.fromkeys(("centre_x", "centre_y"), pl.Float64),
            orient="row",
        )
        for during in within(deeds, "tick", [(f.start_tick, f.end_tick) for f in self.fights]):
            yield during.hstack(centres[during["fight"]])

    def credit_near(self, during: pl.DataFrame) -> None:
        """Count those deeds of a frame from `windows` that were done near their fight."""
        squares = (pl.col("x") - pl.col("centre_x")) ** 2 + (pl.col("y") - pl.col("centre_y")) ** 2
        credit(self.fights, during.filter((squares <= self._radius**2).fill_null(True)))

    def finish(self, told: dict[str, set[int]]) -> list[Fight]:
        """Give the fights. `told` has, for each sum, the players for whom the log tells it."""
        for fight in self.fights:
            for field, slots in told.items():
                for part in (part for part in fight.players if part.player_id not in slots):
                    setattr(part, field, None)
            _sum_up(self._match, fight)
        for player in self._match.players:
            for buyback in player.buybacks:
                holding = (f for f in self.fights if f.start_tick <= buyback.tick <= f.end_tick)
                if first := next(holding, None):
                    first.players[player.player_id].buybacks += 1
        return self.fights


def _joined(going: list[Fight], place: tuple[float, float] | None, radius: float) -> Fight | None:
    """The open fight that a death at this place joins."""
    if place is None:
        return max(reversed(going), key=lambda fight: fight.last_death_tick, default=None)

    def distance(fight: Fight) -> float:
        if fight.centroid_x is None or fight.centroid_y is None:
            return radius
        return math.dist(place, (fight.centroid_x, fight.centroid_y))

    return min((fight for fight in going if distance(fight) <= radius), key=distance, default=None)


def _sum_up(match: MatchData, fight: Fight) -> None:
    for player, part in zip(match.players, fight.players, strict=True):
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
