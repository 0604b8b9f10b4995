"""Which side saw which unit, and when."""

import numpy as np
import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Queries, Results
from runtime._games.dota.extractors.common.columns import (
    as_of,
    changed,
    element_of_name,
    looked_up,
    own_handle,
    plain,
    renamed,
)
from runtime._games.dota.extractors.roster import hero_owners, side_of_data
from runtime._games.dota.model.vision import EntityVisibilityEvent, HeroVisibilityEvent
from runtime._model.bounds import check_row_limit, require_within
from runtime._model.rows import Rows, records_of
from runtime._query.queries import Changes, Sample

_WORD_BITS = 64
_STATES = ["radiant_state", "dire_state"]


class Sightings(Extractor):
    """Follows which units each side can see.

    `sightings` has the `tick`, `team`, `index` and `is_seen` of each change in what a side sees,
    and `sighted_teams` the sides for which the replay says so."""

    provides = ("sightings", "sighted_teams")
    _long_answers = ("words",)

    def listens(self, context: Context) -> Queries:
        classes, field = context.spec.match_classes, context.spec.match_fields.visible_units
        return {"words": Changes([classes.radiant_data, classes.dire_data], field, missing_ok=True)}

    def extract(self, context: Context, frames: Frames) -> Results:
        words = (
            frames["words"]
            .select(
                "tick",
                side_of_data(context),
                word=element_of_name(frames["words"]),
                bits=pl.coalesce("value_uint", pl.col("value_int").reinterpret(signed=False)),
            )
            .drop_nulls()
        )
        before = pl.col("bits").shift(fill_value=0).over("team", "word")
        flipped = words.select(pl.col("bits") ^ before).to_series()
        count = int(flipped.bitwise_count_ones().cast(pl.Int64).sum())
        require_within(context, "match_rows", count, "changes in what a side sees")
        as_bytes = flipped.to_numpy().astype("<u8").view(np.uint8)
        rows, bits = np.nonzero(np.unpackbits(as_bytes, bitorder="little").reshape(-1, _WORD_BITS))
        flips = words[rows]
        sightings = flips.select("tick", "team").with_columns(
            index=flips["word"].to_numpy() * _WORD_BITS + bits,
            is_seen=(flips["bits"].to_numpy() >> bits.astype(np.uint64)) & 1 == 1,
        )
        return {"sightings": plain(sightings), "sighted_teams": set(words["team"].unique())}


def _units(context: Context, classes: str) -> Queries:
    fields = context.spec.match_fields
    watched = [fields.team, fields.visible_to]
    units = Sample(classes, [*watched, fields.vision_range], on_change=watched, missing_ok=True)
    return {"units": units}


def _timeline(context: Context, units: pl.DataFrame) -> pl.DataFrame:
    """Give each unit's state at the end of every tick on which it may have changed."""
    identity, sightings = ["index", "serial"], context["sightings"]
    units = units.with_columns(
        pl.col("entity_name", "team").forward_fill().over(identity),
        active=~pl.col("op").is_in(["leave", "delete"]),
    )
    flips = as_of(sightings.select("tick", "index"), units, "index").filter("active")
    moments = pl.concat([units, flips.select(units.columns)]).sort("tick", maintain_order=True)
    ids = context.spec.match_ids
    for name, team in zip(_STATES, (ids.radiant, ids.dire), strict=True):
        own = sightings.filter(team=team).select("tick", "index", "is_seen")
        if team in context["sighted_teams"]:
            is_seen = pl.col("is_seen").fill_null(False)
        else:
            is_seen = pl.col("visible_to") & (1 << team) != 0
        state = pl.when(is_seen).then(pl.lit("visible")).when(~is_seen).then(pl.lit("hidden"))
        known = pl.when("active").then(state).fill_null("unknown")
        moments = as_of(moments, own, "index").with_columns(known.alias(name)).drop("is_seen")
    moments = moments.unique(["tick", *identity], keep="last", maintain_order=True)
    return moments.with_columns(entity_index="index", entity_serial="serial")


def _renamed(context: Context, frame: pl.DataFrame) -> pl.DataFrame:
    fields = context.spec.match_fields
    return renamed(frame, team=fields.team, visible_to=fields.visible_to, sight=fields.vision_range)


class HeroVisibility(Extractor):
    """Lists each change in which sides see a player's hero."""

    provides = ("hero_visibility_events",)
    needs = ("sightings", "heroes")
    _long_answers = ("units",)

    def listens(self, context: Context) -> Queries:
        return _units(context, context.spec.match_classes.hero)

    def extract(self, context: Context, frames: Frames) -> None:
        heroes = _renamed(context, frames["units"])
        heroes = heroes.with_columns(player_id=looked_up(own_handle(context), hero_owners(context)))
        moments = _timeline(context, heroes.drop_nulls("player_id"))
        events = changed(moments, _STATES, "index", "serial").rename({"entity_name": "hero_name"})
        events = check_row_limit(context, events, "changes in who sees a hero")
        events = events.sort("tick", "player_id", maintain_order=True)
        context.match.hero_visibility_events = list(records_of(HeroVisibilityEvent, events))


class UnitVisibility(Extractor):
    """Lists each change in which sides see any unit."""

    provides = ("entity_visibility_events",)
    needs = ("sightings",)
    _long_answers = ("units",)

    def listens(self, context: Context) -> Queries:
        return _units(context, "*")

    def extract(self, context: Context, frames: Frames) -> None:
        units = _renamed(context, frames["units"])
        units = units.filter(pl.col("sight").is_not_null().any().over("index", "serial"))
        events = changed(_timeline(context, units), [*_STATES, "team", "active"], "index", "serial")
        events = events.sort("tick", "index", maintain_order=True).select(
            *("tick", "entity_index", "entity_serial", "team", "active", *_STATES),
            class_name="class",
            npc_name="entity_name",
        )
        context.match.entity_visibility_events = Rows(EntityVisibilityEvent, events)
