"""Gathers what the page tells of a teamfight: each player's part, and what happened in order."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from runtime._games.dota.analysis.api import build_fight_timeline
from runtime._games.dota.analysis.results.timeline import FightTimeline, TimelineCast
from runtime._games.dota.analysis.view import MatchView
from runtime._games.dota.model.economy import BuybackEvent
from runtime._games.dota.model.fights import Fight, FightPlayer
from runtime._games.dota.model.player import ParsedPlayer
from runtime._games.dota.report import story
from runtime._games.dota.report.deaths import Fall
from runtime._games.dota.report.frames import Scene
from runtime._games.dota.report.leads import difference
from runtime._games.dota.report.overview import Side, sides, total
from runtime._games.dota.report.settings import GAME

Figures = dict[str, int | None]
"""A row of a fight's table, by heading."""
_RULES = GAME["fights"]
_SOURCES_IN_A_RECAP = 3


class Line(NamedTuple):
    """A line of a fight's timeline."""

    tick: int
    player: ParsedPlayer
    text: str
    detail: str = ""
    is_major: bool = True


class SidePart(NamedTuple):
    """One side's rows of a fight's table."""

    side: Side
    rows: list[tuple[ParsedPlayer, Figures]]
    totals: Figures


class Teamfight(NamedTuple):
    """All that the page shows of one fight."""

    fight: Fight
    scene: Scene
    parts: list[SidePart]
    lines: list[Line]
    lacks: list[str]
    has_estimate: bool
    """Whether a buyback's cost is estimated."""

    def swing(self, heading: str) -> int | None:
        """Give the Radiant's total of a column, less the Dire's."""
        radiant, dire = self.parts
        return difference(radiant.totals.get(heading), dire.totals.get(heading))


def teamfight(view: MatchView, fight: Fight, falls: list[Fall]) -> Teamfight:
    match = view.match
    timeline = build_fight_timeline(match, fight.start_tick, fight.end_tick)
    falls = [fall for fall in falls if _is_part_of(view, fight, fall)]
    places = [fall.player.position_at_tick(fall.tick) for fall in falls]
    scene = Scene(
        view.seconds_after(fight.first_death_tick, -_RULES["seconds_before"]),
        view.seconds_after(fight.last_death_tick, _RULES["seconds_after"]),
        [place for place in places if place],
    )
    parts = []
    for side in sides(match):
        rows = [(p, _figures(view, fight, fight.players[p.player_id], p)) for p in side.players]
        headings = rows[0][1] if rows else {}
        totals = {heading: total(figures[heading] for _, figures in rows) for heading in headings}
        parts.append(SidePart(side, rows, totals))
    buybacks = [(player, one) for player in match.players for one in _buybacks(fight, player)]
    lines = [
        *_casts(view, fight, timeline),
        *(Line(f.tick, f.player, f.text, f"{_recap(timeline, f)} {f.costs}") for f in falls),
        *(Line(one.tick, player, story.buyback_text(player, one)) for player, one in buybacks),
    ]
    lines.sort(key=lambda line: line.tick)
    has_estimate = any(one.cost and not one.cost_exact for _, one in buybacks)
    return Teamfight(fight, scene, parts, lines, timeline.evidence_gaps, has_estimate)


def _is_near(view: MatchView, fight: Fight, player: ParsedPlayer, tick: int) -> bool:
    """Tell whether what a hero did at a tick counts for a fight, by the rule of `match.fights`."""
    place = player.position_at_tick(tick)
    if place is None or fight.centroid_x is None or fight.centroid_y is None:
        return True
    distance = math.dist(place, (fight.centroid_x, fight.centroid_y))
    return distance <= view.rules.match_rules.fight_radius


def _is_part_of(view: MatchView, fight: Fight, fall: Fall) -> bool:
    if fall.kind == "death":
        return story.fell_in(fight, fall.player, fall.tick)
    is_during = fight.start_tick <= fall.tick <= fight.end_tick
    return is_during and _is_near(view, fight, fall.player, fall.tick)


def _buybacks(fight: Fight, player: ParsedPlayer) -> list[BuybackEvent]:
    """List the buybacks that count for a fight. Of fights that overlap, only one gets each."""
    during = [one for one in player.buybacks if fight.start_tick <= one.tick <= fight.end_tick]
    return during[: fight.players[player.player_id].buybacks]


def _figures(view: MatchView, fight: Fight, part: FightPlayer, player: ParsedPlayer) -> Figures:
    cost = total(one.cost for one in _buybacks(fight, player))
    gold = difference(part.gold_delta, _logged_buyback_gold(view, fight, player))
    return {
        "Deaths": part.deaths,
        "Gold": gold,
        "Buyback": difference(0, cost),
        "Net gold": difference(gold, cost),
        "XP": part.xp_delta,
        "Damage": part.damage_dealt,
        "Taken": part.damage_taken,
        "Healing": part.healing,
    }


def _logged_buyback_gold(view: MatchView, fight: Fight, player: ParsedPlayer) -> int:
    """Sum what `gold_delta` holds of buybacks already, since some logs list their cost."""
    return sum(
        value or 0
        for tick, hero, value in view.once(_buyback_entries)
        if hero == player.hero_name
        and fight.start_tick <= tick <= fight.end_tick
        and _is_near(view, fight, player, tick)
    )


def _buyback_entries(view: MatchView) -> list[tuple[int, str, int | None]]:
    entries = view.log.filter(log_type="GOLD", gold_reason=_RULES["buyback_gold_reason"])
    return entries.select("tick", "target_name", "value").rows()


def _recap(timeline: FightTimeline, fall: Fall) -> str:
    """Name those who dealt the most damage just before a death."""
    damage = Counter[str]()
    for death in timeline.deaths:
        if (death.tick, death.victim) == (fall.tick, fall.player.hero_name):
            for taken in death.recent_damage:
                damage[story.hero_title(taken.attacker_hero or taken.attacker)] += taken.damage
    most = [f"{amount:,} from {who}" for who, amount in damage.most_common(_SOURCES_IN_A_RECAP)]
    return f"Took {', '.join(most)}." if most else ""


def _casts(view: MatchView, fight: Fight, timeline: FightTimeline) -> Iterator[Line]:
    """Give a line for each run of casts by one hero near the fight, within one second."""
    heroes = {player.hero_name: player for player in view.match.players}
    casts = (
        cast
        for cast in timeline.casts
        if cast.ability not in _RULES["unlisted_casts"]
        and _is_near(view, fight, heroes[cast.caster], cast.tick)
    )
    runs = groupby(casts, lambda cast: (cast.caster, view.clock.game_seconds_at(cast.tick)))
    for (hero, _), grouped in runs:
        run = list(grouped)
        text = f"{story.hero_title(hero)}: {'; '.join(dict.fromkeys(map(_cast_text, run)))}"
        yield Line(run[0].tick, heroes[hero], text, is_major=False)


def _cast_text(cast: TimelineCast) -> str:
    text = story.ability_title(cast.ability, cast.caster)
    aimed_at = [cast.target] if cast.target_is_hero and cast.target != cast.caster else []
    if targets := [hit.hero for hit in cast.hits] or aimed_at:
        text += f" on {', '.join(map(story.hero_title, targets))}"
    stun = max((hit.stun_s for hit in cast.hits), default=0)
    effects = [
        f"{cast.damage:,} damage" if cast.damage else "",
        f"{stun:.1f} s stun" if stun else "",
    ]
    return f"{text} ({', '.join(filter(None, effects))})" if any(effects) else text
