"""Buildings, Roshan, the Aegis, Tormentors, shrines and couriers' deaths."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Queries
from runtime._games.dota.extractors.columns import (
    Names,
    by_element,
    is_any,
    names_matching,
    renamed,
)
from runtime._games.dota.extractors.entities import followed
from runtime._games.dota.extractors.log import announced, entries, killer_of
from runtime._games.dota.extractors.roster import rises, team_data
from runtime._games.dota.model.objectives import (
    AegisEvent,
    BannerPlant,
    BarracksKill,
    CourierDeath,
    RoshanKill,
    ShrineKill,
    TormentorKill,
    TowerKill,
    WisdomCapture,
)
from runtime._model.bounds import with_deadline
from runtime._query.queries import Sample


def deaths_of(context: Context, names: Names) -> Iterator[dict[str, Any]]:
    deaths = entries(context, "DEATH")
    return with_deadline(
        context, deaths.filter(names_matching(deaths["target_name"], names)).to_dicts()
    )


def side_of(context: Context, unit: str) -> int | None:
    """By its name, which a building's tells."""
    names, ids = context.spec.match_names, context.spec.match_ids
    if is_any(unit, names.radiant_unit):
        return ids.radiant
    return ids.dire if is_any(unit, names.dire_unit) else None


def _killing(context: Context, death: dict[str, Any]) -> dict[str, Any]:
    slot = killer_of(death)
    team = None if slot is None else context.match.players[slot].team
    return {
        "tick": death["tick"],
        "killer": death["attacker_name"] or None,
        "killer_source": death["damage_source_name"] or None,
        "killer_team": death["attacker_team"] or team,
        "killer_player_id": slot,
    }


def _announcement(context: Context, events: list[dict[str, Any]], tick: int) -> dict[str, Any]:
    """Takes the nearest from the list, if one is near enough."""
    nearest = min(events, key=lambda event: abs(event["tick"] - tick), default=None)
    if nearest is None or abs(nearest["tick"] - tick) > context.spec.match_rules.announcement_ticks:
        return {}
    events.remove(nearest)
    return nearest


class Buildings(Extractor):
    provides = ("towers", "barracks")
    needs = ("log",)

    def extract(self, context: Context, frames: Frames) -> None:
        match, names = context.match, context.spec.match_names
        for death in deaths_of(context, [names.tower, names.barracks]):
            name, killing = death["target_name"], _killing(context, death)
            team = side_of(context, name) or death["target_team"]
            if is_any(name, names.tower):
                denied = killing["killer_team"] == team
                match.towers.append(TowerKill(team=team, tower_name=name, denied=denied, **killing))
            else:
                match.barracks.append(BarracksKill(team=team, barracks_name=name, **killing))


class Roshan(Extractor):
    provides = ("roshans", "aegis_events", "banner_plants")
    needs = ("log", "announcements", "entities", "timeline")

    def listens(self, context: Context) -> Queries:
        classes, fields = context.spec.match_classes, context.spec.match_fields
        banner = ["x", "y", fields.team, fields.life_state]
        return {
            "items": Sample(classes.roshan, fields.items, on_change=fields.items, missing_ok=True),
            "banners": Sample(classes.banner, banner, on_change=fields.life_state, missing_ok=True),
        }

    def extract(self, context: Context, frames: Frames) -> None:
        match, names, fields = context.match, context.spec.match_names, context.spec.match_fields
        held = followed(context, by_element(frames["items"], {"handle": fields.items}))
        held = held.drop_nulls("entity_name")
        for number, death in enumerate(deaths_of(context, names.roshan), 1):
            before = held.filter(pl.col("tick") < death["tick"])
            items = before.filter(pl.col("row") == pl.col("row").max())["entity_name"]
            drops = [item.removeprefix(names.item_prefix) for item in items]
            kill = RoshanKill(kill_number=number, drops=drops, **_killing(context, death))
            match.roshans.append(kill)

        kinds: Any = {"aegis": "pickup", "aegis_stolen": "stolen", "aegis_denied": "denied"}
        match.aegis_events = [
            AegisEvent(event["tick"], event["player_id"], kinds[event["kind"]])
            for event in announced(context, *kinds)
        ]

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


class Tormentors(Extractor):
    provides = ("tormentors",)
    needs = ("log", "announcements")

    def extract(self, context: Context, frames: Frames) -> None:
        events = announced(context, "tormentor")
        for number, death in enumerate(deaths_of(context, context.spec.match_names.tormentor), 1):
            killing, event = _killing(context, death), _announcement(context, events, death["tick"])
            del killing["killer_source"]
            if event.get("player_id") is not None:
                killing["killer_player_id"] = event["player_id"]
            killing["killer_team"] = killing["killer_team"] or event.get("value")
            context.match.tormentors.append(TormentorKill(kill_number=number, **killing))


class CourierDeaths(Extractor):
    provides = ("courier_deaths",)
    needs = ("log", "announcements")

    def extract(self, context: Context, frames: Frames) -> None:
        events = announced(context, "courier")
        for death in deaths_of(context, context.spec.match_names.courier):
            owner = _announcement(context, events, death["tick"]).get("p2", -1)
            team = death["target_team"] or (owner if owner > 0 else None)
            context.match.courier_deaths.append(CourierDeath(team=team, **_killing(context, death)))


class Shrines(Extractor):
    provides = ("shrines", "wisdom_captures")
    needs = ("announcements",)

    def listens(self, context: Context) -> Queries:
        field = context.spec.counter_fields.wisdom_shrines
        return {"taken": team_data(context, {"taken": field}, on_change=field)}

    def extract(self, context: Context, frames: Frames) -> None:
        match, spec = context.match, context.spec
        match.shrines = [ShrineKill(e["tick"], e["value"]) for e in announced(context, "shrine")]
        counted = rises(context, frames["taken"], spec.counter_fields.wisdom_shrines)
        captures = counted.select("tick", "player_id").rows()
        runes = announced(context, "rune_pickup")
        runes = [event for event in runes if event["value"] == spec.match_ids.wisdom_rune]
        for tick, slot in with_deadline(context, captures):
            # A capture may be both counted and announced.
            if event := _announcement(context, [e for e in runes if e["player_id"] == slot], tick):
                runes.remove(event)
        captures += [(event["tick"], event["player_id"]) for event in runes]
        match.wisdom_captures = [
            WisdomCapture(tick, slot, None if slot is None else match.players[slot].team)
            for tick, slot in sorted(captures, key=lambda capture: capture[0])
        ]
