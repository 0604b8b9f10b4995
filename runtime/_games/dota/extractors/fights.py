"""Fights: hero deaths that were close in time and place, and what each player did near them."""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from runtime._games.dota.extractors.base import Context, Extractor, Frames
from runtime._games.dota.extractors.combat import felt
from runtime._games.dota.extractors.common.entries import Entries
from runtime._games.dota.extractors.deaths import real_deaths
from runtime._games.dota.extractors.log import told_players
from runtime._games.dota.extractors.snapshots import Track
from runtime._games.dota.model.fights import Fight, FightPlayer
from runtime._games.dota.model.match import MatchData
from runtime._games.dota.model.player import ParsedPlayer, nearest
from runtime._model import deferred
from runtime._model.bounds import with_deadline
from runtime._query.clock.game_clock import GameClock

Deed = tuple[Entries, str, str | None]
"""Log entries, the column of the player that they count for, and the column by which they are
counted. Without one, their values are added up."""
Windows = Sequence[tuple[int, int]]
_ROWS_AT_ONCE = 1 << 16
"""Windows may overlap, and each has its own copy of its deeds."""


def within(rows: Entries, column: str, windows: Windows) -> Iterator[Entries]:
    """Yield the rows between each window's first and last value, with its place as `fight`.

    Each piece has several whole windows, whose rows keep their order.
    """
    values = rows[column]
    order = np.argsort(values, kind="stable")
    firsts, lasts = np.array(windows, np.int64).reshape(-1, 2).T
    starts = np.searchsorted(values, firsts, "left", order)
    ends = np.searchsorted(values, lasts, "right", order)
    sizes = np.maximum(ends - starts, 0)
    pieces = (np.cumsum(sizes) - sizes) // _ROWS_AT_ONCE
    for fights in np.split(np.arange(len(windows)), np.flatnonzero(np.diff(pieces)) + 1):
        if len(fights):
            numbers = np.repeat(fights, sizes[fights])
            chosen = [np.sort(order[starts[one] : ends[one]]) for one in fights.tolist()]
            yield rows.take(np.concatenate(chosen)).with_columns(fight=numbers)


def credit(fights: Sequence[Any], field: str, deed: Deed) -> None:
    """Write the sums of entries that `within` gave into a field of each fight's players."""
    rows, player, key = deed
    rows = rows.where(rows[player] >= 0)
    if key is None:
        for fight, slot, amount in rows.sums_by("fight", player, amount="value"):
            setattr(fights[fight].players[slot], field, amount)
    else:
        for fight, slot, name, count in rows.sums_by("fight", player, key):
            getattr(fights[fight].players[slot], field)[name] = count


class Fights(Extractor):
    """Groups deaths into fights, and sums what each player did in them."""

    provides = ("fights",)
    needs = ("log", "_deaths", "_tracks", "players.buybacks")

    def extract(self, context: Context, frames: Frames) -> None:
        rules = context.spec.match_rules
        reach = rules.fight_ticks, rules.fight_radius
        builder = FightBuilder(context.match, context.clock, context["_tracks"], *reach)
        for death in with_deadline(context, real_deaths(context)):
            if not death.in_gap:
                builder.add_death(death.tick, death.victim)
        if not builder.fights:
            return
        kinds = fight_deeds(context["_log"], context.spec.match_ids.absorbed_damage)
        for field, deed in with_deadline(context, builder.pieces(kinds)):
            builder.credit_near(field, deed)
        told = {
            field: {player.player_id for player in told_players(context, rows, role)}
            for field, (rows, role, key) in kinds.items()
            if key is None
        }
        context.match.fights = builder.finish(told)


def fight_deeds(log: Entries, absorbed_type: int) -> dict[str, Deed]:
    """Pick the log's entries that count towards each field of a `FightPlayer`."""

    def between_heroes(rows: Entries) -> Entries:
        return rows.where(rows["attacker_is_hero"], rows["on_real_hero"])

    damage = between_heroes(felt(log.of_type("DAMAGE"), absorbed_type))
    healing = between_heroes(log.of_type("HEAL"))
    healing = healing.where(healing["attacker_name"] != healing["target_name"])
    casts, uses = (
        rows.where(~rows["attacker_is_illusion"], ~rows.is_among("inflictor_name", ""))
        for rows in map(log.of_type, ("ABILITY", "ITEM"))
    )
    return {
        "damage_dealt": (damage, "source_player", None),
        "damage_taken": (damage, "target_player", None),
        "healing": (healing, "attacker_player", None),
        "gold_delta": (log.of_type("GOLD"), "target_player", None),
        "ability_uses": (casts, "attacker_player", "inflictor_name"),
        "item_uses": (uses, "attacker_player", "inflictor_name"),
    }


class FightBuilder:
    """Makes fights in three steps: it takes the deaths in order, then the deeds, then finishes."""

    def __init__(
        self, match: MatchData, clock: GameClock, tracks: Sequence[Track], ticks: int, radius: float
    ) -> None:
        self._match, self._clock, self._ticks, self._radius = match, clock, ticks, radius
        self._tracks = tracks
        self._places: dict[int, list[tuple[float, float]]] = {}
        self.fights: list[Fight] = []

    def add_death(self, tick: int, slot: int | None) -> None:
        players = self._match.players
        place = None if slot is None else self._tracks[slot].place_at(tick)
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

    def pieces(self, deeds: dict[str, Deed]) -> Iterator[tuple[str, Deed]]:
        """Yield the part of each field's deeds that is in the fights' windows, in pieces."""
        windows = [(fight.start_tick, fight.end_tick) for fight in self.fights]
        for field, (rows, player, key) in deeds.items():
            for during in within(rows, "tick", windows):
                yield field, (during, player, key)

    def credit_near(self, field: str, deed: Deed) -> None:
        """Count those deeds of one of the `pieces` that are not known to be far from the fight."""
        rows, player, key = deed
        ticks, slots, (x, y) = rows["tick"], rows[player], np.full((2, len(rows)), np.nan)
        for slot, track in enumerate(self._tracks):
            if len(track.tick) and len(own := np.flatnonzero(slots == slot)):
                at = track.nearest(ticks[own])
                x[own], y[own] = track.x[at], track.y[at]
        centres = np.array([(fight.centroid_x, fight.centroid_y) for fight in self.fights], float)
        centre_x, centre_y = centres[rows["fight"]].T
        is_far = (x - centre_x) ** 2 + (y - centre_y) ** 2 > self._radius**2
        credit(self.fights, field, (rows.where(~is_far), player, key))

    def finish(self, told: dict[str, set[int]]) -> list[Fight]:
        """Give the fights. `told` has, for each sum, the players for whom the log tells it."""
        for fight in self.fights:
            for field, slots in told.items():
                for part in (part for part in fight.players if part.player_id not in slots):
                    setattr(part, field, None)
            _sum_up(self._match, fight)
        for player in self._match.players:
            _add_xp(player, self.fights)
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


def _add_xp(player: ParsedPlayer, fights: list[Fight]) -> None:
    times, earned = deferred.peek(player, "times"), deferred.peek(player, "total_earned_xp_t")
    for fight in fights if times else ():
        first, last = (earned[nearest(times, tick)] for tick in (fight.start_tick, fight.end_tick))
        gained = None if first is None or last is None else last - first
        fight.players[player.player_id].xp_delta = gained


def _sum_up(match: MatchData, fight: Fight) -> None:
    for player, part in zip(match.players, fight.players, strict=True):
        if player.is_radiant:
            fight.dire_kills += part.deaths
        else:
            fight.radiant_kills += part.deaths
    if fight.radiant_kills or fight.dire_kills:
        lead = fight.radiant_kills - fight.dire_kills
        fight.winner = "radiant" if lead > 0 else "dire" if lead < 0 else "draw"
