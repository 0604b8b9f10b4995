"""Roshan, the Aegis, Tormentors, shrines and couriers' deaths."""

from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Queries, Results
from runtime._games.dota.extractors.common.columns import (
    Names,
    by_element,
    is_any,
    renamed,
)
from runtime._games.dota.extractors.entities import followed
from runtime._games.dota.extractors.log import announced, entries, killer_of
from runtime._games.dota.model.objectives import (
    AegisEvent,
    BannerPlant,
    CourierDeath,
    RoshanKill,
    ShrineKill,
    TormentorKill,
    WisdomCapture,
)
from runtime._model.bounds import with_deadline
from runtime._query.queries import BareSample, Sample

Row = dict[str, Any]
_COUNTERS = ("wisdom_shrines", "tower_kills", "roshans_killed")


def deaths_of(context: Context, names: Names) -> Iterator[Row]:
    """Yield the log's DEATH entries for the units that match these names."""
    deaths = entries(context, "DEATH")
    return with_deadline(context, deaths.where(deaths.matches("target_name", names)).dicts())


def side_of(context: Context, unit: str) -> int | None:
    """Tell a building's team by its name in the log."""
    names, ids = context.spec.match_names, context.spec.match_ids
    if is_any(unit, names.radiant_unit):
        return ids.radiant
    return ids.dire if is_any(unit, names.dire_unit) else None


def team_of(context: Context, slot: int | None) -> int | None:
    return None if slot is None else context.match.players[slot].team


def logged_killer(context: Context, death: Row) -> Row:
    """Give the fields of a kill's record, from the log's entry."""
    slot = killer_of(death)
    return {
        "tick": death["tick"],
        "killer": death["attacker_name"] or None,
        "killer_source": death["damage_source_name"] or None,
        "killer_team": death["attacker_team"] or team_of(context, slot),
        "killer_player_id": slot,
    }


def credited_killer(context: Context, tick: int, slot: int | None, team: int | None) -> Row:
    """Give the fields of a kill that the log lacks. Only the log tells which unit dealt it."""
    return {
        "tick": tick,
        "killer": None,
        "killer_source": None if slot is None else context.match.players[slot].hero_name,
        "killer_team": team_of(context, slot) or team,
        "killer_player_id": slot,
    }


def take_nearest(context: Context, events: list[Row], tick: int) -> Row:
    """Remove the event nearest to a tick from the list and return it, or {} if none is near."""
    nearest = min(events, key=lambda event: abs(event["tick"] - tick), default=None)
    if nearest is None or abs(nearest["tick"] - tick) > context.spec.match_rules.announcement_ticks:
        return {}
    events.remove(nearest)
    return nearest


def _paired(context: Context, deaths: Iterable[Row], events: list[Row]) -> list[tuple[Row, Row]]:
    """Pair the log's deaths with their announcements, in order. What is missing is {}."""
    left = list(events)
    pairs = [(death, take_nearest(context, left, death["tick"])) for death in deaths]
    # With as many of one as of the other, an announcement that is left over merely came late.
    if len(events) > len(pairs):
        pairs += [({}, event) for event in left]
    return sorted(pairs, key=lambda pair: (pair[0] or pair[1])["tick"])


class ObjectiveCounters(Extractor):
    """Follows each player's counters of towers, Roshans and Shrines of Wisdom.

    `_counted_objectives` has the `tick` and `player_id` of each rise, by the counter's spec row."""

    provides = ("_counted_objectives",)
    needs = ("_numbers",)

    def extract(self, context: Context, frames: Frames) -> Results:
        numbers = context["_numbers"]
        rises = {
            name: [{"tick": tick, "player_id": slot} for tick, slot, _ in numbers.rises(name)]
            for name in _COUNTERS
        }
        return {"_counted_objectives": rises}


class Roshan(Extractor):
    """Finds Roshan's deaths, and what became of the Aegis and the banner that he dropped."""

    provides = ("roshans", "aegis_events", "banner_plants")
    needs = ("log", "announcements", "entities", "timeline", "_counted_objectives")

    def listens(self, context: Context) -> Queries:
        classes, fields = context.spec.match_classes, context.spec.match_fields
        own = [fields.items, fields.life_state]
        banner = ["x", "y", fields.team, fields.life_state]
        return {
            "roshan": BareSample(classes.roshan, own, on_change=own, missing_ok=True),
            "banners": Sample(classes.banner, banner, on_change=fields.life_state, missing_ok=True),
        }

    def extract(self, context: Context, frames: Frames) -> None:
        match, names, fields = context.match, context.spec.match_names, context.spec.match_fields
        held = followed(context, by_element(frames["roshan"], {"handle": fields.items}))
        held = held.drop_nulls("entity_name")
        for number, killer in enumerate(_roshans_killers(context, frames["roshan"]), 1):
            before = held.filter(pl.col("tick") < killer["tick"])
            items = before.filter(pl.col("row") == pl.col("row").max())["entity_name"]
            drops = [item.removeprefix(names.item_prefix) for item in items]
            match.roshans.append(RoshanKill(kill_number=number, drops=drops, **killer))

        kinds: Any = {"aegis": "pickup", "aegis_stolen": "stolen", "aegis_denied": "denied"}
        for event in announced(context, *kinds):
            slot, kind = event["player_id"], kinds[event["kind"]]
            match.aegis_events.append(AegisEvent(event["tick"], slot, kind, team_of(context, slot)))

        banners = renamed(frames["banners"], x="x", y="y", team=fields.team, life=fields.life_state)
        was_alive = (pl.col("life") == 0).shift(fill_value=False).over("index", "serial")
        planted = banners.drop_nulls("life").filter(
            ~was_alive, pl.col("tick") > context["timeline"].first_tick, life=0
        )
        match.banner_plants = [
            BannerPlant(
                row["tick"], row["team"], context.slot(row["player_id"]), row["x"], row["y"]
            )
            for row in planted.iter_rows(named=True)
        ]


def _roshans_killers(context: Context, states: pl.DataFrame) -> Iterator[Row]:
    """Yield each kill by the log, or else by the announcements, or else by his entity."""
    events, counted = announced(context, "roshan"), context["_counted_objectives"]["roshans_killed"]
    pairs = _paired(context, deaths_of(context, context.spec.match_names.roshan), events)
    if not pairs:
        pairs = [({}, {"tick": tick, "p1": -1}) for tick in _entity_deaths(context, states)]
    counted = list(counted)
    for death, event in with_deadline(context, pairs):
        if death:
            yield logged_killer(context, death)
        else:
            slot = take_nearest(context, counted, event["tick"]).get("player_id")
            yield credited_killer(context, event["tick"], slot, _as_team(context, event["p1"]))


def _entity_deaths(context: Context, states: pl.DataFrame) -> Iterator[int]:
    """Yield the ticks of play at which a living entity was seen to die."""
    lives = renamed(states, life=context.spec.match_fields.life_state)
    living = set()
    for tick, *entity, life in lives["tick", "index", "serial", "life"].rows():
        if life == 0:
            living.add(key := tuple(entity))
        elif life and (key := tuple(entity)) in living:
            living.remove(key)
            if tick <= context["timeline"].end_tick:
                yield tick


def _as_team(context: Context, number: int | None) -> int | None:
    ids = context.spec.match_ids
    return number if number in (ids.radiant, ids.dire) else None


class Tormentors(Extractor):
    """Finds the Tormentors' deaths in the log and the announcements."""

    provides = ("tormentors",)
    needs = ("log", "announcements")

    def extract(self, context: Context, frames: Frames) -> None:
        deaths = deaths_of(context, context.spec.match_names.tormentor)
        pairs = _paired(context, deaths, announced(context, "tormentor"))
        for number, (death, event) in enumerate(pairs, 1):
            slot, team = event.get("player_id"), _as_team(context, event.get("value"))
            if death:
                killer = logged_killer(context, death)
                killer["killer_team"] = killer["killer_team"] or team
                if slot is not None:
                    killer["killer_player_id"] = slot
            else:
                killer = credited_killer(context, event["tick"], slot, team)
            del killer["killer_source"]
            context.match.tormentors.append(TormentorKill(kill_number=number, **killer))


class CourierDeaths(Extractor):
    """Finds the couriers' deaths in the log and the announcements."""

    provides = ("courier_deaths",)
    needs = ("log", "announcements")

    def extract(self, context: Context, frames: Frames) -> None:
        deaths = deaths_of(context, context.spec.match_names.courier)
        for death, event in _paired(context, deaths, announced(context, "courier")):
            slot, owner = event.get("player_id"), _as_team(context, event.get("p2"))
            if owner is None:  # in 2015 the announcement names the owner first, and no killer
                slot, owner = None, _as_team(context, event.get("p1"))
            if death:
                killer, owner = logged_killer(context, death), death["target_team"] or owner
            else:
                killer = credited_killer(context, event["tick"], slot, None)
            context.match.courier_deaths.append(CourierDeath(team=owner, **killer))


class Shrines(Extractor):
    """Finds the shrines that fell, and each capture of wisdom."""

    provides = ("shrines", "wisdom_captures")
    needs = ("announcements", "_counted_objectives")

    def extract(self, context: Context, frames: Frames) -> None:
        match, wisdom = context.match, context.spec.match_ids.wisdom_rune
        match.shrines = [ShrineKill(e["tick"], e["value"]) for e in announced(context, "shrine")]
        counted = context["_counted_objectives"]["wisdom_shrines"]
        runes = [event for event in announced(context, "rune_pickup") if event["value"] == wisdom]
        for rise in with_deadline(context, counted):
            # A capture may be both counted and announced.
            own = [event for event in runes if event["player_id"] == rise["player_id"]]
            if event := take_nearest(context, own, rise["tick"]):
                runes.remove(event)
        match.wisdom_captures = [
            WisdomCapture(one["tick"], one["player_id"], team_of(context, one["player_id"]))
            for one in sorted([*counted, *runes], key=lambda one: one["tick"])
        ]
