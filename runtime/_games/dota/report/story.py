"""Puts what happened in a match into words."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from runtime._games.dota.model import catalog
from runtime._games.dota.model.economy import BuybackEvent
from runtime._games.dota.model.fights import Fight
from runtime._games.dota.model.kills import HeroDeath
from runtime._games.dota.model.match import MatchData
from runtime._games.dota.model.objectives import BarracksKill, TowerKill
from runtime._games.dota.model.player import ParsedPlayer
from runtime._games.dota.model.teams import DIRE, RADIANT
from runtime._games.dota.report.settings import GAME
from runtime._query.clock.game_clock import clock_text

SIDES: dict[int | None, str] = {RADIANT: "Radiant", DIRE: "Dire"}
OTHER_SIDE: dict[int | None, int] = {RADIANT: DIRE, DIRE: RADIANT}
_AEGIS = {"pickup": "takes", "stolen": "steals", "denied": "denies"}


class Moment(NamedTuple):
    """A line of the match's timeline."""

    tick: int
    team: int | None
    """The side that did it, or gained by it."""
    text: str
    is_major: bool = False
    kind: str | None = None
    """The row under the chart in which a teamfight or an objective is marked."""
    fight: Fight | None = None


def hero_title(name: str | None) -> str:
    """Give the title of any unit. One that the table lacks is spelt from its name."""
    if not name:
        return "-"
    if sided := re.search("(good|bad)guys", name):
        kind = next((word for word in ("tower", "fountain") if word in name), "creep")
        return f"a {SIDES[RADIANT if sided[1] == 'good' else DIRE]} {kind}"
    words = name.removeprefix("npc_dota_").removeprefix("hero_")
    return catalog.hero_title(name) or words.replace("_", " ").title()


def item_title(name: str) -> str:
    short = name.removeprefix("item_")
    return catalog.item_title(f"item_{short}") or short.replace("_", " ").title()


def ability_title(name: str, caster: str) -> str:
    """Give the title of an ability or an item. One that the table lacks is spelt from its name."""
    if name.startswith("item_"):
        return item_title(name)
    own = caster.removeprefix("npc_dota_hero_")
    # `sand_king` casts `sandking_burrowstrike`.
    short = re.sub(f"^{re.escape(own).replace('_', '_?')}_", "", name)
    return catalog.ability_title(name) or short.replace("_", " ").title()


def second_at(match: MatchData, tick: int) -> int | None:
    """Give the game time in whole seconds. It is rounded, but play never outlasts the duration."""
    second = match.game_clock.game_seconds_at(tick) if match.game_clock else None
    is_last = match.duration is not None and second == match.duration + 1
    return match.duration if is_last and tick <= (match.post_game_tick or 0) else second


def time_text(match: MatchData, tick: int) -> str:
    """Write the game's clock, or the tick where there is none, as in the draft."""
    seconds = second_at(match, tick)
    return f"tick {tick}" if seconds is None else clock_text(seconds)


def winner(match: MatchData) -> int | None:
    return {True: RADIANT, False: DIRE, None: None}[match.radiant_win]


def lead_text(match: MatchData, tick: int) -> str:
    """Say who led in earned gold at the last whole minute."""
    seconds = second_at(match, tick)
    if seconds is None or not (minutes := bisect_right(match.game_times_min, seconds)):
        return ""
    lead = match.radiant_gold_adv[minutes - 1]
    side = SIDES[RADIANT if lead > 0 else DIRE]
    return "even" if abs(lead) < 50 else f"{side} +{abs(lead) / 1000:.1f}k"


def moments(match: MatchData) -> list[Moment]:
    """List the deaths, teamfights, objectives and other events, in order."""
    found = [*_fighting(match), *_objectives(match), *_others(match)]
    return sorted(found, key=lambda moment: moment.tick)


def _by(unit: str | None) -> str:
    return f" by {hero_title(unit)}" if unit else ""


def _fighting(match: MatchData) -> Iterator[Moment]:
    """Give a line for each teamfight, and for each death outside one."""
    deaths = [(death, player) for player in match.players for death in player.deaths_log]
    fights = teamfights(match)
    first_blood = _first_blood(match, [death for death, _ in deaths])
    for death, player in deaths:
        is_first = death is first_blood
        if is_first or not any(fell_in(fight, player, death.tick) for fight in fights):
            text = ("First blood: " if is_first else "") + death_text(match, player, death)
            if death.time is None and match.gaps:
                text += ", at some time in the gap"
            yield Moment(death.tick, OTHER_SIDE.get(player.team), text)
    for fight in fights:
        heroes = ", ".join(hero_title(player.hero_name) for player in fallen_in(match, fight))
        text = f"Teamfight {fight_result(fight)}. Fallen: {heroes}"
        won = team_named(fight.winner)
        yield Moment(fight.first_death_tick, won, text, True, "Teamfight", fight)


def _first_blood(match: MatchData, deaths: list[HeroDeath]) -> HeroDeath | None:
    """Find the death at first blood's time. That is cut to a second, and a death's is rounded."""
    if (time := match.first_blood_time) is None:
        return None
    near = (death for death in deaths if death.time is not None and abs(death.time - time) <= 1)
    return min(near, key=lambda death: (death.killer_player_id is None, death.tick), default=None)


def death_text(match: MatchData, player: ParsedPlayer, death: HeroDeath) -> str:
    """Name the hero who was credited with a death, or else whoever dealt the last hit."""
    if death.killer_player_id is not None:
        return killed_text(player, match.players[death.killer_player_id].hero_name)
    return killed_text(player, None if death.killer == player.hero_name else death.killer)


def killed_text(player: ParsedPlayer, killer: str | None) -> str:
    return f"{hero_title(player.hero_name)} {f'is killed{_by(killer)}' if killer else 'dies'}"


def buyback_text(player: ParsedPlayer, buyback: BuybackEvent) -> str:
    about = "" if buyback.cost_exact else "about "
    cost = f" for {about}{buyback.cost:,} gold" if buyback.cost else ""
    return f"{hero_title(player.hero_name)} buys back{cost}"


def teamfights(match: MatchData) -> list[Fight]:
    return [fight for fight in match.fights if fight.deaths >= GAME["fights"]["teamfight_deaths"]]


def team_named(name: str) -> int | None:
    """Give the team of a result's `radiant` or `dire`, and None for a draw."""
    return {"radiant": RADIANT, "dire": DIRE}.get(name)


def fight_result(fight: Fight) -> str:
    fewer, more = sorted((fight.radiant_kills, fight.dire_kills))
    return f"{'won' if team_named(fight.winner) else 'drawn'} {more}-{fewer}"


def fallen_in(match: MatchData, fight: Fight) -> list[ParsedPlayer]:
    """List a fight's dead, in the order of their deaths."""
    deaths = [(death.tick, player) for player in match.players for death in player.deaths_log]
    deaths.sort(key=lambda death: death[0])
    return [player for tick, player in deaths if fell_in(fight, player, tick)]


def fell_in(fight: Fight, player: ParsedPlayer, tick: int) -> bool:
    died = any(one.deaths for one in fight.players if one.player_id == player.player_id)
    return died and fight.first_death_tick <= tick <= fight.last_death_tick


def _building(kill: TowerKill | BarracksKill) -> str:
    name = kill.tower_name if isinstance(kill, TowerKill) else kill.barracks_name
    words = name.partition("guys_")[2].split("_")
    lane = [GAME["lanes"][words.pop()]] if words[-1] in GAME["lanes"] else []
    kind = " ".join([*lane, *words]).replace("range rax", "ranged rax").replace("rax", "barracks")
    if isinstance(kill, TowerKill):
        kind = kind.replace("tower", "tier ") + " tower"
    return f"{SIDES.get(kill.team)}'s {kind}"


def _objectives(match: MatchData) -> Iterator[Moment]:
    buildings: list[TowerKill | BarracksKill] = [*match.towers, *match.barracks]
    for kill in buildings:
        is_denied = kill.killer_team == kill.team
        fate = f"{'denied' if is_denied else 'destroyed'}{_by(kill.killer_source or kill.killer)}"
        team = kill.team if is_denied else OTHER_SIDE.get(kill.team)
        is_barracks = isinstance(kill, BarracksKill)
        kind = "Barracks" if is_barracks else "Tower"
        yield Moment(kill.tick, team, f"{_building(kill)} {fate}", is_barracks, kind)
    for roshan in match.roshans:
        drops = f" ({', '.join(map(item_title, roshan.drops))})" if roshan.drops else ""
        text = f"Roshan is killed{_by(roshan.killer_source or roshan.killer)}{drops}"
        yield Moment(roshan.tick, roshan.killer_team, text, is_major=True, kind="Roshan")
    for boss in match.tormentors:
        text = f"Tormentor is killed{_by(boss.killer)}"
        yield Moment(boss.tick, boss.killer_team, text, kind="Tormentor")
    for lost in match.courier_deaths:
        text = f"A courier is killed{_by(lost.killer_source or lost.killer)}"
        yield Moment(lost.tick, OTHER_SIDE.get(lost.team), text)
    for event in match.aegis_events:
        for player in (p for p in match.players if p.player_id == event.player_id):
            text = f"{hero_title(player.hero_name)} {_AEGIS[event.event_type]} the Aegis"
            yield Moment(event.tick, player.team, text)


def _others(match: MatchData) -> Iterator[Moment]:
    for player in match.players:
        hero = hero_title(player.hero_name)
        for buyback in player.buybacks:
            yield Moment(buyback.tick, player.team, buyback_text(player, buyback))
        for change in player.connection_log:
            yield Moment(change.tick, player.team, f"{hero} {change.event}s")
    for smoke in match.smoke_events:
        if smoke.smoked:
            yield Moment(
                smoke.tick, smoke.team, f"Smoke: {', '.join(map(hero_title, smoke.smoked))}"
            )
    if clock := match.game_clock:
        for pause in clock.pauses:
            length = "to the end of the replay"
            if pause.end_tick is not None:
                seconds = (pause.end_tick - pause.start_tick) / clock.ticks_per_second
                length = f"for {clock_text(seconds)}"
            yield Moment(pause.start_tick, None, f"Paused {length}")
    for gap in match.gaps:
        text = f"Damaged: the replay goes on at {time_text(match, gap.resume_tick)}"
        yield Moment(gap.last_good_tick, None, text, is_major=True)
    if match.post_game_tick is not None and (won := winner(match)):
        yield Moment(match.post_game_tick, won, f"{SIDES[won]} victory", is_major=True)
