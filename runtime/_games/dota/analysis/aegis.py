"""Who took an Aegis, and what became of it."""

from typing import NamedTuple

import polars as pl

from runtime._games.dota.analysis.results.roshan import AegisFate, AegisFateSource
from runtime._games.dota.analysis.view import MatchView, is_on
from runtime._games.dota.model.player import ParsedPlayer


class Aegis(NamedTuple):
    fate: AegisFate
    source: AegisFateSource
    end_tick: int
    holder: ParsedPlayer | None = None
    pickup_tick: int | None = None


def follow_aegis(view: MatchView, kill_tick: int, boundary: int) -> Aegis:
    """Follow the Aegis of one kill, up to the next kill or the end of the match."""
    event = next((e for e in view.match.aegis_events if kill_tick <= e.tick <= boundary), None)
    if event and event.event_type == "denied":
        return Aegis("denied", "denial_event", event.tick)
    holder = view.player(event.player_id) if event else None
    for player in [holder] if holder else view.match.players:
        taken, left = _time_held(view, player, kill_tick, boundary)
        if taken is not None:
            pickup = event.tick if event else taken
            return _from_item(view, player, left, boundary)._replace(
                holder=player, pickup_tick=pickup
            )
    if event is None or holder is None:
        return Aegis("unknown", "missing_event", kill_tick)
    return _inferred(view, holder, event.tick, boundary)._replace(
        holder=holder, pickup_tick=event.tick
    )


def _time_held(
    view: MatchView, player: ParsedPlayer, first: int, last: int
) -> tuple[int | None, int | None]:
    """Find when an Aegis entered the inventory and when it left. It may move between slots."""
    item = view.rules.analysis_roshan.aegis_item
    slots: set[int] = set()
    is_held = {}
    for change in player.inventory_log:
        if first <= change.tick <= last:
            (slots.add if change.item == item else slots.discard)(change.slot)
            is_held[change.tick] = bool(slots)
    taken = next((tick for tick, held in is_held.items() if held), None)
    if taken is None:
        return None, None
    return taken, next((tick for tick, held in is_held.items() if tick > taken and not held), None)


def _from_item(view: MatchView, holder: ParsedPlayer, left: int | None, boundary: int) -> Aegis:
    if left is None:
        return _still_held(view, boundary)
    if view.has_gap(left - 1, left):
        return Aegis("unknown", "gap", left)
    since = view.seconds_after(left, -view.rules.analysis_roshan.revival_seconds)
    rules = view.rules.match_rules
    # A death that only the snapshots tell shows up to one of them late.
    last = left + rules.snapshot_ticks
    if (death := _logged_death(view, holder, since, last)) is not None:
        is_used = death <= left + rules.same_moment_ticks
    elif view.is_alive(holder, left) is None:
        return Aegis("unknown", "item", left)
    else:
        is_used = _seen_dead(holder, since, last) is not None
    return (
        Aegis("consumed", "item", min(death or left, left))
        if is_used
        else Aegis("expired", "item", left)
    )


def _inferred(view: MatchView, holder: ParsedPlayer, pickup: int, boundary: int) -> Aegis:
    rules = view.rules.match_rules
    is_turbo = view.match.game_mode == view.rules.match_ids.turbo_mode
    seconds = rules.turbo_aegis_seconds if is_turbo else rules.aegis_seconds
    expiry = view.seconds_after(pickup, seconds)
    held = pickup, min(expiry, boundary)
    death = _logged_death(view, holder, *held) or _seen_dead(holder, *held)
    if view.has_gap(pickup, end := death or min(expiry, boundary)):
        return Aegis("unknown", "gap", end)
    if death is not None:
        return Aegis("consumed", "holder_death_inference", death)
    return (
        Aegis("expired", "nominal_expiry", expiry)
        if expiry <= boundary
        else _still_held(view, boundary)
    )


def _still_held(view: MatchView, boundary: int) -> Aegis:
    if boundary < view.end_tick:
        return Aegis("unknown", "next_roshan_boundary", boundary)
    if view.has_ended:
        return Aegis("game_end", "game_end_boundary", boundary)
    return Aegis("unknown", "replay_end", boundary)


def _seen_dead(player: ParsedPlayer, first: int, last: int) -> int | None:
    """Find the first snapshot in these ticks at which the hero had no health."""
    samples = zip(player.times, player.hp_t, strict=False)
    return next((tick for tick, health in samples if health == 0 and first <= tick <= last), None)


def _logged_death(view: MatchView, player: ParsedPlayer, first: int, last: int) -> int | None:
    """Find the hero's first death in the log in these ticks, even one that was undone."""
    deaths = view.log.lazy().filter(
        pl.col("tick").is_between(first, last), is_on(player), log_type="DEATH"
    )
    return deaths.select(pl.min("tick")).collect().item()
