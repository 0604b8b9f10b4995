"""Which towers and barracks fell, by the log, their entities and the announcements together."""

import math
import re
from collections import Counter
from dataclasses import dataclass, replace

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Results
from runtime._games.dota.extractors.common.columns import is_any
from runtime._games.dota.extractors.common.witnesses import is_whole, warn_unknown
from runtime._games.dota.extractors.log import announced
from runtime._games.dota.extractors.objectives import (
    Row,
    credited_killer,
    deaths_of,
    logged_killer,
    side_of,
    take_nearest,
    team_of,
)
from runtime._games.dota.model.objectives import BarracksKill, Building, TowerKill
from runtime._model.bounds import with_deadline

_KINDS = ("tower", "barracks")
_ANNOUNCEMENTS = {"tower": ("tower", "tower_deny"), "barracks": ("barracks",)}


@dataclass(frozen=True)
class BuildingFall:
    """The fall of a tower or a barracks, with each witness that tells of it."""

    tick: int
    kind: str
    team: int
    name: str | None
    """As the log names it. None if only an entity without a known name tells of it."""
    entry: Row | None
    building: Building | None


class Buildings(Extractor):
    """Lists the towers and barracks that fell.

    `_building_falls` has each `BuildingFall`. `_building_masks` has the four masks of what stood at
    the end, by their fields' names, each None if the witnesses do not tell."""

    provides = ("towers", "barracks", "_building_falls", "_building_masks")
    needs = ("log", "announcements", "buildings", "timeline", "_counted_objectives")

    def extract(self, context: Context, frames: Frames) -> Results:
        match, falls = context.match, _falls(context)
        events = announced(context, *_ANNOUNCEMENTS["tower"])
        counted = list(context["_counted_objectives"]["tower_kills"])
        for fall in with_deadline(context, falls):
            if fall.name is None:
                continue
            if fall.kind == "tower":
                match.towers.append(_tower_kill(context, fall, fall.name, events, counted))
                continue
            killer = credited_killer(context, fall.tick, None, None)
            if fall.entry:
                killer = logged_killer(context, fall.entry)
            match.barracks.append(BarracksKill(team=fall.team, barracks_name=fall.name, **killer))
        return {"_building_falls": falls, "_building_masks": _masks(context, falls)}


def log_name(context: Context, building: Building) -> str | None:
    """Give the log's name for a building's entity. None if the specs do not know its name."""
    for pattern, name in context.spec.match_names.building_entities:
        if found := re.fullmatch(pattern, building.name or ""):
            return found.expand(name)
    return None


def _falls(context: Context) -> list[BuildingFall]:
    names, timeline = context.spec.match_names, context["timeline"]
    fallen = [
        BuildingFall(one.destroyed_tick, one.kind, one.team, log_name(context, one), None, one)
        for one in context.match.buildings
        if one.kind in _KINDS and one.destroyed_tick is not None and one.team is not None
    ]
    falls = []
    for entry in deaths_of(context, [names.tower, names.barracks]):
        name, tick = entry["target_name"], entry["tick"]
        kind = "tower" if is_any(name, names.tower) else "barracks"
        logged = BuildingFall(
            tick, kind, side_of(context, name) or entry["target_team"], name, entry, None
        )
        fitting = (one for one in fallen if _is_same(context, logged, one))
        if seen := min(fitting, key=lambda one: abs(one.tick - tick), default=None):
            fallen.remove(seen)
            logged = replace(logged, building=seen.building)
        falls.append(logged)
    # What lay in ruins at the start fell earlier, and the loser's base blows up with its Ancient.
    end = context.match.post_game_tick or math.inf
    falls += [one for one in fallen if timeline.first_tick < one.tick < end]
    return sorted(falls, key=lambda fall: fall.tick)


def _is_same(context: Context, logged: BuildingFall, seen: BuildingFall) -> bool:
    if seen.name is not None:
        return seen.name == logged.name
    is_near = abs(seen.tick - logged.tick) <= context.spec.match_rules.announcement_ticks
    return bool(is_near and (seen.kind, seen.team) == (logged.kind, logged.team))


def _tower_kill(
    context: Context, fall: BuildingFall, name: str, events: list[Row], counted: list[Row]
) -> TowerKill:
    """Make a tower's record. Its announcement and its rise of a counter leave their lists."""
    ids = context.spec.match_ids
    enemy = ids.dire if fall.team == ids.radiant else ids.radiant

    def take(rows: list[Row]) -> Row:
        fitting = [
            row
            for row in rows
            if team_of(context, row["player_id"])
            in (None, fall.team if row.get("kind") == "tower_deny" else enemy)
        ]
        if row := take_nearest(context, fitting, fall.tick):
            rows.remove(row)
        return row

    event, rise = take(events), take(counted)
    if fall.entry:
        killer = logged_killer(context, fall.entry)
    elif event:
        team = fall.team if event["kind"] == "tower_deny" else enemy
        killer = credited_killer(context, fall.tick, event["player_id"], team)
    else:
        killer = credited_killer(context, fall.tick, rise.get("player_id"), None)
    denied = killer["killer_team"] == fall.team if fall.entry or killer["killer_team"] else None
    return TowerKill(team=fall.team, tower_name=name, denied=denied, **killer)


def _masks(context: Context, falls: list[BuildingFall]) -> dict[str, int | None]:
    end = context.match.post_game_tick or math.inf  # creeps fight on after the end
    masks = {}
    for kind in _KINDS:
        own = [fall for fall in falls if fall.kind == kind and fall.tick <= end]
        is_told = _is_every_fall_told(context, kind, len(own), end)
        for side in ("radiant", "dire"):
            team, name = getattr(context.spec.match_ids, side), f"{kind}_status_{side}"
            of_side = [fall for fall in own if fall.team == team]
            masks[name] = _mask(context, kind, team, of_side) if is_told else None
    # A late start or a gap is reason enough, and is known already.
    if (
        is_whole(context)
        and context.match.players
        and (unknown := [name for name, mask in masks.items() if mask is None])
    ):
        warn_unknown(
            context,
            "neither the combat log nor the entities tell which buildings fell, so "
            f"{', '.join(unknown)} can only come from Valve's results",
        )
    return masks


def _is_every_fall_told(context: Context, kind: str, count: int, end: float) -> bool:
    """Tell whether the entities, or else the log, have all the falls of a kind of building."""
    match = context.match
    if match.buildings or (match.players and match.game_start_tick is None):
        return True
    events = [event for event in announced(context, *_ANNOUNCEMENTS[kind]) if event["tick"] <= end]
    return context["log"].height > 0 and not context._resume_ticks and len(events) <= count


def _mask(context: Context, kind: str, team: int, falls: list[BuildingFall]) -> int | None:
    standing = dict(enumerate(getattr(context.spec.match_ids, f"{kind}_bits")))
    if context["timeline"].began_late:
        # What fell earlier has no entity any more. The Ancient shows that the side's are sent.
        own = [building for building in context.match.buildings if building.team == team]
        first_tick = context["timeline"].first_tick
        there = [
            _name_in_mask(context, one)
            for one in own
            if one.kind == kind and (one.destroyed_tick is None or one.destroyed_tick > first_tick)
        ]
        if None in there or not any(building.kind == "ancient" for building in own):
            return None
        standing = {
            bit: glob for bit, glob in standing.items() if any(is_any(n, glob) for n in there)
        }
    shared: Counter[str] = Counter()
    for fall in falls:
        if (name := (fall.building and _name_in_mask(context, fall.building)) or fall.name) is None:
            return None
        bit = next((bit for bit, glob in standing.items() if is_any(name, glob)), -1)
        if standing.pop(bit, None) is None:
            shared[name] += 1
    # The log has one name for both towers of tier 4, so alone it tells only of neither or both.
    for name, count in shared.items():
        bits = [bit for bit, glob in standing.items() if is_any(name, glob.rpartition("_")[0])]
        if count < len(bits):
            return None
        standing = {bit: glob for bit, glob in standing.items() if bit not in bits}
    return sum(1 << bit for bit in standing)


def _name_in_mask(context: Context, building: Building) -> str | None:
    """Give a name that the masks' globs match. A tower's own name tells those of tier 4 apart."""
    name = log_name(context, building)
    return building.name if name and building.kind == "tower" else name
