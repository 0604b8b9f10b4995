"""Neutral camps, their creeps, and stacks."""

import math
from collections import Counter, defaultdict

import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Queries
from runtime._games.dota.extractors.common.columns import own_handle, present, renamed
from runtime._games.dota.extractors.log import entries
from runtime._games.dota.model.objectives import CampStack, NeutralCamp, NeutralCreep
from runtime._model.bounds import with_deadline
from runtime._query.queries import BareSample

Crowd = tuple[int, int]
"""How many older creeps lived when a camp spawned, and how many spawns it then held."""
Crowded = dict[int, dict[int, Crowd]]
"""By tick and by camp."""


class Camps(Extractor):
    """Finds the neutral camps, their creeps, and who stacked them."""

    provides = ("neutral_camps", "neutral_creeps", "camp_stacks")
    needs = ("log", "_tracks", "_numbers")

    def listens(self, context: Context) -> Queries:
        classes, fields = context.spec.match_classes, context.spec.match_fields
        kind, creep = fields.camp_type, [fields.camp, fields.waiting_to_spawn, fields.life_state]
        return {
            "camps": BareSample(classes.camp, ["x", "y", kind], on_change=kind, missing_ok=True),
            "creeps": BareSample(classes.neutral, creep, on_change=creep, missing_ok=True),
        }

    def extract(self, context: Context, frames: Frames) -> None:
        camps = _camps(context, frames["camps"])
        context.match.neutral_camps = list(camps.values())
        crowded = _follow_creeps(context, frames["creeps"], camps)
        credits: dict[int, dict[int, int]] = defaultdict(dict)
        for tick, slot, rise in context["_numbers"].rises("camps_stacked"):
            credits[tick][slot] = rise
        by_id = {camp.camp_id: camp for camp in camps.values()}
        for tick, owed in with_deadline(context, credits.items()):
            older = crowded.get(tick, {})
            _credit(context, tick, owed, [(by_id[camp], older[camp]) for camp in older])


def _camps(context: Context, frame: pl.DataFrame) -> dict[int, NeutralCamp]:
    """Give the camps by their spawners' handles."""
    rows = renamed(present(frame), x="x", y="y", kind=context.spec.match_fields.camp_type)
    kinds = dict(enumerate(context.spec.match_ids.camp_types))
    return {
        handle: NeutralCamp(index, kinds.get(kind), x, y)
        for handle, index, kind, x, y in rows.select(
            own_handle(context), "index", "kind", "x", "y"
        ).iter_rows()
    }


def _killers(context: Context) -> dict[int, tuple[str | None, int | None]]:
    """Give the killer of neutrals by tick, for the ticks on which they all had the same one."""
    deaths = entries(context, "DEATH")
    neutrals = deaths.matches("target_name", context.spec.kill_categories.neutral_kills)
    killers = {*deaths.where(neutrals).tuples("tick", "source", "source_player")}
    counts = Counter(tick for tick, *_ in killers)
    return {tick: (name or None, slot) for tick, name, slot in killers if counts[tick] == 1}


def _follow_creeps(context: Context, frame: pl.DataFrame, camps: dict[int, NeutralCamp]) -> Crowded:
    fields, killers = context.spec.match_fields, _killers(context)
    rows = renamed(frame, camp=fields.camp, waiting=fields.waiting_to_spawn, life=fields.life_state)
    living: dict[int, NeutralCreep] = {}
    crowded: Crowded = defaultdict(dict)
    # Deaths first, since a creep that dies on the tick of a spawn is not part of a stack.
    rows = rows.sort("tick", pl.col("life").fill_null(1) == 0, maintain_order=True)
    rows = rows.select("tick", own_handle(context), "op", "camp", "waiting", "life")
    for tick, handle, op, spawner, waiting, life in with_deadline(context, rows.iter_rows()):
        if op == "delete":
            living.pop(handle, None)
        elif life and (dead := living.pop(handle, None)):
            dead.died_tick = tick
            dead.killer_name, dead.killer_player_id = killers.get(tick, (None, None))
        elif life == 0 and not waiting and handle not in living:
            camp = camps[spawner].camp_id if spawner in camps else None
            spawns = (creep.spawned_tick for creep in living.values() if creep.camp_id == camp)
            if camp is not None and (older := [spawn for spawn in spawns if spawn < tick]):
                crowded[tick][camp] = len(older), len(set(older)) + 1
            living[handle] = NeutralCreep(camp, tick, None, None, None)
            context.match.neutral_creeps.append(living[handle])
    return crowded


def _credit(
    context: Context, tick: int, owed: dict[int, int], camps: list[tuple[NeutralCamp, Crowd]]
) -> None:
    """Give each stacker as many camps as the game counted for them, the nearest first."""
    is_exact, limit = len(owed) == 1, context.spec.match_rules.stacker_distance
    pairs = [
        (_closest_approach(context, slot, tick, camp), at, slot)
        for at, (camp, _) in with_deadline(context, enumerate(camps))
        for slot in owed
    ]
    credited: dict[int, int | None] = {}
    for distance, at, slot in sorted(pairs):
        if at not in credited and owed[slot] and (is_exact or distance <= limit):
            credited[at] = slot
            owed[slot] -= 1
    unclaimed = [at for at in range(len(camps)) if at not in credited]
    credited |= dict.fromkeys(unclaimed[: sum(owed.values())])
    for at in sorted(credited):
        camp, counts = camps[at]
        stack = CampStack(tick, camp.camp_id, camp.camp_type, *counts, credited[at], is_exact)
        context.match.camp_stacks.append(stack)


def _closest_approach(context: Context, slot: int, tick: int, camp: NeutralCamp) -> float:
    if camp.x is None or camp.y is None:
        return math.inf
    seconds = context.spec.match_rules.stacker_seconds
    last, first = (tick - round(ago * context.clock.ticks_per_second) for ago in seconds)
    ticks, xs, ys = context["_tracks"][slot]
    during = slice(ticks.searchsorted(first), ticks.searchsorted(last, "right"))
    places = zip(xs[during].tolist(), ys[during].tolist(), strict=True)
    return min((math.dist(place, (camp.x, camp.y)) for place in places), default=math.inf)
