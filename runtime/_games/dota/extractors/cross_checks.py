"""Compares the witnesses within one replay, which checks a match without Valve's results."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np
import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames
from runtime._games.dota.extractors.buildings import log_name
from runtime._games.dota.extractors.common.witnesses import warn_unknown
from runtime._games.dota.extractors.credit import is_enemy
from runtime._games.dota.extractors.deaths import real_deaths
from runtime._games.dota.model.player import ParsedPlayer
from runtime._games.dota.model.results import Against, Difference

_NEWER_INCOME = ("summon_kill_gold", "midas_gold")
_WARNED_OF = 3


class CrossChecks(Extractor):
    """Fills `cross_checks`, and warns where counts that must be equal are not."""

    provides = ("cross_checks",)
    needs = (
        *("timeline", "_deaths", "_unpaired_kills", "_counters", "scoreboard", "_logged_totals"),
        *("_building_falls", "roshans", "players.gold_ledger"),
    )

    def extract(self, context: Context, frames: Frames) -> None:
        match = context.match
        match.cross_checks = []
        if context._resume_ticks:
            return  # each witness has lost something else in a gap
        if match.has_combat_log:
            match.cross_checks += [*_deaths(context), *_kills(context), *_buildings(context)]
            _warn(context, match.cross_checks)
            match.cross_checks += [*_totals(context), *_clock(context)]
        match.cross_checks += _ledgers(context)


def _warn(context: Context, counts: list[Difference]) -> None:
    # A counted kill without a victim has a warning of its own.
    wrong = [one for one in counts if one.derived != one.official]
    if wrong := [one for one in wrong if one.field != "kills" or one.derived > one.official]:
        listed = "; ".join(map(str, wrong[:_WARNED_OF]))
        if len(wrong) > _WARNED_OF:
            listed += f"; and {len(wrong) - _WARNED_OF} more"
        warn_unknown(context, f"the replay disagrees with itself, as `check()` lists: {listed}")


def _of(
    player: ParsedPlayer,
    field: str,
    ours: Any,
    counted: Any,
    *,
    is_estimate: bool = False,
    against: Against = "counter",
) -> Difference:
    slot, hero = player.player_slot, player.hero_name
    return Difference(field, ours, counted, slot, hero, is_estimate, against)


def _is_at_an_edge(context: Context, tick: int) -> bool:
    """Tell whether a second witness of this tick may lie outside a late or unfinished recording."""
    timeline, reach = context["timeline"], context.spec.match_rules.witness_ticks
    if timeline.began_late and tick - reach < timeline.first_tick:
        return True
    return bool(context.match.post_game_tick is None and tick + reach > timeline.end_tick)


def _counted_before(context: Context, counter: str) -> dict[int, int]:
    """Give the first value of each player's counter, or 0 where a late start explains it."""
    start = context["_counters"][counter].start
    return dict.fromkeys(start, 0) if context["timeline"].began_late else start


def _deaths(context: Context) -> Iterator[Difference]:
    deaths = [death for death in context["_deaths"] if not _is_at_an_edge(context, death.tick)]
    logged = Counter(d.victim for d in deaths if d.entry and d.verdict in ("death", "uncounted"))
    counted = Counter(death.victim for death in deaths if death.is_counted)
    for slot, before in _counted_before(context, "deaths").items():
        yield _of(context.match.players[slot], "deaths", logged[slot], before + counted[slot])


def _kills(context: Context) -> Iterator[Difference]:
    """Compare the kills that have a victim with those counted. A tower's last hit can be either."""
    found, counted = Counter[int](), Counter[int]()
    for death in real_deaths(context):
        source = death.entry["source_player"] if death.entry and death.is_entry_sure else None
        if death.killer is not None:
            found[death.killer] += 1
            counted[death.killer] += 1
        elif source is not None and is_enemy(context, source, death):
            found[source] += not _is_at_an_edge(context, death.tick)
    for rise in context["_unpaired_kills"]:
        counted[rise.slot] += not _is_at_an_edge(context, rise.tick)
    for slot, before in _counted_before(context, "kills").items():
        yield _of(context.match.players[slot], "kills", found[slot], before + counted[slot])


def _buildings(context: Context) -> Iterator[Difference]:
    """Compare each building that has an entity. The two towers of tier 4 count as one name."""
    end = context.match.post_game_tick or np.inf
    logged, seen = Counter[str](), Counter[str]()
    for fall in context["_building_falls"]:
        if fall.tick <= end and not _is_at_an_edge(context, fall.tick):
            logged[fall.name] += fall.entry is not None
            seen[fall.name] += fall.building is not None
    names = {log_name(context, building) for building in context.match.buildings}
    for name in sorted(filter(None, names)):
        yield Difference(name.removeprefix("npc_dota_"), logged[name], seen[name], against="entity")


def _totals(context: Context) -> Iterator[Difference]:
    """Compare the log's sums with the counters, whose rules no real match has confirmed."""
    if context["timeline"].began_late or context.match.post_game_tick is None:
        return
    end = context.match.post_game_tick
    towers = Counter(
        kill.killer_player_id
        for kill in context.match.towers
        if kill.tick <= end and not kill.denied
    )
    roshans = Counter(kill.killer_player_id for kill in context.match.roshans if kill.tick <= end)
    for player in context.match.players:
        slot = player.player_id
        counts = {"tower_kills": towers[slot], "roshans_killed": roshans[slot]}
        for name, logged in (context["_logged_totals"][slot] | counts).items():
            if None not in (logged, counted := context["scoreboard"][slot].get(name)):
                yield _of(player, name, logged, counted, is_estimate=True)


def _ledgers(context: Context) -> Iterator[Difference]:
    for player in context.match.players:
        final = player.gold_ledger and player.gold_ledger.final
        earned = context["scoreboard"][player.player_id].get("total_earned_gold")
        if final is None or earned is None:
            continue
        income = {name: gold for name, gold in asdict(final).items() if name.endswith("_gold")}
        # The oldest builds count gold that they give no source for.
        if all(gold is not None or name in _NEWER_INCOME for name, gold in income.items()):
            total = sum(filter(None, income.values()))
            yield _of(
                player, "total_earned_gold", total, earned, is_estimate=True, against="ledger"
            )


def _clock(context: Context) -> Iterator[Difference]:
    """Compare our clock with the log's timestamps, at the entry where they are furthest apart."""
    rules, log = context.spec.match_rules, context["_sent_log"]
    stamps = log["timestamp_s"].cast(pl.Float64).to_numpy()
    ours = context.clock.raw_times(log["tick"].to_numpy())
    is_timed = np.isfinite(stamps) & np.isfinite(ours) & (stamps > 0)
    if not is_timed.any():
        return
    origin = context.clock.start_time or 0.0
    stamps, ours = stamps[is_timed] - origin, ours[is_timed] - origin
    errors = np.abs(stamps - ours)
    is_off, worst = errors > rules.clock_tolerance_seconds, errors.argmax()
    stamp = round(float(stamps[worst]), 2)
    if not is_off.any():
        yield Difference("game_time", stamp, stamp, against="clock")
        return
    # An entry can be sent late. A clock that is off stays off.
    longest_run = np.diff(np.flatnonzero(np.concatenate([[True], ~is_off, [True]]))).max() - 1
    lasts = longest_run >= min(rules.clock_drift_entries, len(errors) / 2)
    time = round(float(ours[worst]), 2)
    yield Difference("game_time", time, stamp, is_estimate=not lasts, against="clock")
