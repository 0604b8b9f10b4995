"""The line for each player and second."""

from enum import IntEnum
from typing import Any

import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Queries, Results
from runtime._games.dota.extractors.common.columns import (
    by_element,
    globs,
    looked_up,
    own_handle,
    renamed,
)
from runtime._games.dota.opendota_log.lines import Phase, of_type, placed
from runtime._games.dota.opendota_log.setting import in_cells, of_seated
from runtime._query.queries import Sample

# OpenDota's key, and the row of the specs for its field.
_ECONOMY = {
    "gold": "total_earned_gold",
    "xp": "total_earned_xp",
    "lh": "lh",
    "denies": "dn",
    "networth": "net_worth",
    "camps_stacked": "camps_stacked",
}
_COUNTERS = {
    "stuns": "stuns",
    "obs_placed": "obs_placed",
    "sen_placed": "sen_placed",
    "creeps_stacked": "creeps_stacked",
    "rune_pickups": "rune_pickups",
    "towers_killed": "tower_kills",
    "roshans_killed": "roshans_killed",
}
_FLOATS = ("stuns", "teamfight_participation")


class Part(IntEnum):
    """The order of one player's lines in one second."""

    ABILITIES = 0
    STARTING_ITEMS = 1
    PURCHASES = 2
    INTERVAL = 3

    def order(self) -> pl.Expr:
        return (pl.col("slot") * len(Part) + self.value).alias("order")


def _of_sides(context: Context) -> dict[str, Any]:
    sections = (_ECONOMY, context.spec.economy_fields), (_COUNTERS, context.spec.counter_fields)
    return {key: getattr(rows, row) for keys, rows in sections for key, row in keys.items()}


def _of_players(context: Context) -> dict[str, Any]:
    own = context.spec.player_fields
    hero = {"handle": own.hero_handle, "hero_id": own.hero_id, "variant": own.hero_variant}
    return vars(context.spec.scoreboard_fields) | hero


class IntervalLines(Extractor):
    """Samples each player once a second, until play ends.

    `heroes` has the `tick`, `time`, `slot`, `player_slot`, `handle` and `targetname` of each sample
    of a player who has a hero.
    """

    provides = ("interval_lines", "heroes")
    needs = ("stages", "post_game_tick")
    listens_after = ("seats",)
    _long_answers = ("heroes",)

    def listens(self, context: Context) -> Queries:
        spec, classes = context.spec, context.spec.match_classes
        life, facet = spec.match_fields.life_state, spec.match_fields.facet_key
        sides = [classes.radiant_data, classes.dire_data]
        asked = {
            "players": (spec.roster.players, of_seated(context, *_of_players(context).values())),
            "sides": (sides, globs(*_of_sides(context).values())),
            "heroes": (classes.hero, globs("x", "y", life, facet)),
        }
        ticks = context["seated_seconds"]["tick"].to_list()
        return {name: Sample(*what, ticks=ticks, missing_ok=True) for name, what in asked.items()}

    def extract(self, context: Context, frames: Frames) -> Results:
        spec, seconds = context.spec, context["seated_seconds"]
        if (end := context["post_game_tick"]) is not None:
            seconds = seconds.filter(pl.col("tick") < end)
        seats = context["seats"]["slot", "player_slot", "element", "team", "team_slot"]
        rows = seconds.join_asof(context["stages"], on="tick", check_sortedness=False)
        rows = rows.join(seats, how="cross", maintain_order="left_right")
        for more, keys in (
            (by_element(frames["players"], _of_players(context)), ["element"]),
            (_sides(context, frames["sides"]), ["team", "team_slot"]),
            (_heroes(context, frames["heroes"]), ["handle"]),
        ):
            more = more.drop("row", "class", strict=False).unique(on := ["tick", *keys])
            rows = rows.join(more, on=on, how="left", maintain_order="left")
        has_hero = pl.col("unit").is_not_null()
        lines = placed(
            of_type(rows, "interval").with_columns(Part.INTERVAL.order()),
            Phase.INTERVALS,
            "unit",
            "slot",
            *in_cells(context, "x", "y"),
            pl.when(has_hero).then("hero_id"),
            pl.when(has_hero).then(pl.coalesce("facet_variant", "variant")).alias("variant"),
            "facet_hero_id",
            "life_state",
            *_of_sides(context),
            *vars(spec.scoreboard_fields),
            "stage",
            observers_placed="obs_placed",
        ).cast(dict.fromkeys(_FLOATS, pl.Float32))
        suffix = pl.col("unit").str.strip_prefix(spec.match_classes.hero.rstrip("*"))
        name = spec.match_names.hero_prefix + suffix.str.to_lowercase()
        heroes = rows.filter(has_hero, pl.col("hero_id") > 0)
        heroes = heroes.select("tick", "time", "slot", "player_slot", "handle", targetname=name)
        return {"interval_lines": lines, "heroes": heroes}


def _sides(context: Context, sample: pl.DataFrame) -> pl.DataFrame:
    ids, classes = context.spec.match_ids, context.spec.match_classes
    teams = {classes.radiant_data: ids.radiant, classes.dire_data: ids.dire}
    rows = by_element(sample, _of_sides(context)).rename({"element": "team_slot"})
    return rows.with_columns(team=looked_up(pl.col("class"), teams))


def _heroes(context: Context, sample: pl.DataFrame) -> pl.DataFrame:
    fields = context.spec.match_fields
    # It has 64 bits, which `renamed` takes for nonsense.
    keys = (pl.col(name) for name in globs(fields.facet_key) if name in sample.columns)
    facet = pl.coalesce(*keys, None).cast(pl.Int64, strict=False)
    facets = sample.with_columns(facet_variant=facet % 2**8, facet_hero_id=facet // 2**32)
    rows = renamed(sample, x="x", y="y", life_state=fields.life_state)
    rows = rows.select("tick", own_handle(context), "x", "y", "life_state", unit="class")
    return rows.hstack(facets["facet_variant", "facet_hero_id"])
