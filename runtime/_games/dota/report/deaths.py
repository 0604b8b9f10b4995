"""Lists every fall of a hero, with those that the Aegis or Reincarnation undid."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from runtime._games.dota.analysis.results.roshan import RoshConversion
from runtime._games.dota.analysis.view import MatchView, is_on
from runtime._games.dota.model.kills import HeroDeath
from runtime._games.dota.model.player import ParsedPlayer
from runtime._games.dota.report.story import death_text, killed_text

_RETURNS = {"aegis": "and comes back with the Aegis", "reincarnation": "and reincarnates"}


class Fall(NamedTuple):
    """A hero's death, whether or not it lasted."""

    tick: int
    player: ParsedPlayer
    kind: Literal["death", "aegis", "reincarnation"]
    text: str
    costs: str = ""
    """A sentence on the gold and the time that it cost, as far as those are known."""


def falls(view: MatchView, roshans: list[RoshConversion]) -> list[Fall]:
    """List the falls in order, but for those in a gap, whose time and place are unknown."""
    deaths = [
        Fall(death.tick, player, "death", death_text(view.match, player, death), _costs(death))
        for player in view.match.players
        for death in view.deaths(player)
    ]
    return sorted([*deaths, *_undone(view, roshans)], key=lambda fall: fall.tick)


def _costs(death: HeroDeath) -> str:
    parts = [
        f"lost {death.gold_lost:,} gold" if death.gold_lost else "",
        f"gave the enemy {death.gold_fed:,} gold" if death.gold_fed else "",
        f"dead for {death.time_dead} s" if death.time_dead and death.respawned else "",
    ]
    return f"{', '.join(filter(None, parts)).capitalize()}." if any(parts) else ""


def _undone(view: MatchView, roshans: list[RoshConversion]) -> Iterator[Fall]:
    """Find the used Aegises, which show even without a log, and the log's other reincarnations."""
    flagged = view.log.filter(log_type="DEATH", will_reincarnate=True)
    slack = view.clock.ticks_per_second
    for player in view.match.players:
        own = flagged.filter(is_on(player))
        hits = own.select("tick", "damage_source_name", "attacker_name").rows()
        # A hero's copies fall with it, each by the hero's own hand.
        hits.sort(key=lambda hit: hit[2] != player.hero_name)
        killers = {tick: source or attacker for tick, source, attacker in hits}
        for roshan in roshans:
            if roshan.aegis_fate == "consumed" and roshan.holder_player_id == player.player_id:
                end = roshan.aegis_end_tick
                tick = next((at for at in killers if abs(at - end) <= slack), end)
                text = f"{killed_text(player, killers.pop(tick, None))} {_RETURNS['aegis']}"
                yield Fall(tick, player, "aegis", text)
        for tick, killer in killers.items():
            text = f"{killed_text(player, killer)} {_RETURNS['reincarnation']}"
            yield Fall(tick, player, "reincarnation", text)
