"""Whom the game credited with each kill, and which kill was first blood."""

from typing import NamedTuple

from runtime._games.dota.extractors.base import Context
from runtime._games.dota.extractors.common.columns import is_any
from runtime._games.dota.extractors.common.witnesses import ByTick, time_seen
from runtime._games.dota.extractors.counters import Rise
from runtime._games.dota.extractors.death_reports import Death
from runtime._games.dota.extractors.log import announced, candidates, entries
from runtime._model.bounds import with_deadline


def credit_kills(context: Context, deaths: list[Death]) -> list[Rise]:
    """Set each death's `killer`, and return the counted kills whose victim cannot be told."""
    rules, counter = context.spec.match_rules, context["_counters"]["kills"]
    rises = ByTick[Rise](counter.rises)

    def claim(death: Death, slots: list[int]) -> None:
        """Credit the one enemy among these whose counter, if there is one, bears it out."""
        near = {rise.slot: rise for rise in reversed(rises.near(death.tick, rules.witness_ticks))}
        slots = [slot for slot in slots if is_enemy(context, slot, death)]
        if len(slots := [slot for slot in slots if slot in near or slot not in counter.start]) == 1:
            death.killer = slots[0]
            if death.killer in near:
                rises.events.remove(near[death.killer])

    for death in with_deadline(context, deaths):
        if death.announced_killer is not None:
            claim(death, [death.announced_killer])
    for death in with_deadline(context, deaths):
        if death.killer is None and death.entry and death.is_entry_sure:
            sources = candidates(context, death.entry, "source_player")
            # Of a mirrored hero's name, only a counter can say that it is not the victim's own.
            if len(sources) == 1 or counter.start:
                claim(death, sources)

    by_tick = ByTick(deaths)
    for reach in (rules.same_moment_ticks, rules.witness_ticks):
        for rise in with_deadline(context, list(rises.events)):
            if killed := _only_victim(context, rise, rises, by_tick, reach):
                killed.killer = rise.slot
                rises.events.remove(rise)
    return rises.events


def _only_victim(
    context: Context, rise: Rise, rises: ByTick[Rise], deaths: ByTick[Death], reach: int
) -> Death | None:
    """A death that must be this player's kill, since no other death or player is left for it."""
    near = deaths.near(rise.tick, reach)
    left = [death for death in near if death.killer is None and is_enemy(context, rise.slot, death)]
    left = [death for death in left if not _earns_no_credit(context, death)] or left
    if not left:
        return None
    others = rises.near(left[0].tick, reach)
    claims = [other.slot for other in others if is_enemy(context, other.slot, left[0])]
    return left[0] if set(claims) == {rise.slot} and len(claims) >= len(left) else None


def is_enemy(context: Context, slot: int, death: Death) -> bool:
    """Whether a player was on the other side from the victim. An unknown victim is anyone's."""
    players = context.match.players
    return death.victim is None or players[slot].team != players[death.victim].team


def _earns_no_credit(context: Context, death: Death) -> bool:
    """Whether the log shows a deny, a suicide or a death to neutrals."""
    if not death.entry or not death.is_entry_sure:
        return False
    sources = candidates(context, death.entry, "source_player")
    if sources:
        return not any(is_enemy(context, slot, death) for slot in sources)
    return is_any(death.entry["source"], context.spec.match_names.neutral_unit)


class _Claim(NamedTuple):
    """A witness says that first blood was drawn at this tick."""

    tick: int
    killer: int | None = None
    victim: int | None = None


def first_blood(context: Context, deaths: list[Death], unpaired: list[Rise]) -> Death | None:
    """The death that was first blood. None if there was none, or if no witness tells."""
    claims = [
        _Claim(event["tick"], event["player_id"], event["other_player"])
        for event in announced(context, "first_blood")
    ]
    claims += [_Claim(*rise) for rise in context["_counters"]["firstblood_claimed"].rises]
    claims += map(_Claim, entries(context, "FIRST_BLOOD").values("tick"))
    if not (claim := claims[0] if claims else _first_kill(context, deaths, unpaired)):
        return None
    near = ByTick(deaths).near(claim.tick, context.spec.match_rules.announcement_ticks)
    near = [death for death in near if claim.victim in (None, death.victim)] or near
    near = [death for death in near if death.killer == claim.killer] or near
    if near:
        return near[0]
    time = time_seen(context, claim.tick)
    return Death(claim.tick, claim.victim, killer=claim.killer, time=time, in_gap=time is None)


def _first_kill(context: Context, deaths: list[Death], unpaired: list[Rise]) -> _Claim | None:
    """The first kill that a player got, unless an earlier one may have been missed."""
    kills = [_Claim(one.tick, one.killer, one.victim) for one in deaths if one.killer is not None]
    first = min((*kills, *(_Claim(*rise) for rise in unpaired)), key=lambda k: k.tick, default=None)
    if first is None:
        return None
    if start := context["_counters"]["kills"].start:
        return None if any(start.values()) else first
    if context["timeline"].began_late or any(tick <= first.tick for tick in context._resume_ticks):
        return None
    if any(death.is_announced for death in deaths):
        return first
    earlier = (death for death in deaths if death.tick < first.tick)
    return first if all(_earns_no_credit(context, death) for death in earlier) else None
