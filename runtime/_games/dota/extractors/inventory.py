"""What the real heroes carried, and the levels of their abilities."""

import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Queries, Results
from runtime._games.dota.extractors.common.columns import (
    changed,
    element_of_name,
    looked_up,
    of_players,
    own_handle,
    written_integer,
)
from runtime._games.dota.extractors.entities import followed
from runtime._games.dota.extractors.roster import hero_owners
from runtime._games.dota.model.economy import AbilityLevel, InventoryChange, StartingItem
from runtime._model.bounds import check_row_limit, require_within
from runtime._query.queries import Changes


def _slots(context: Context, changes: pl.DataFrame) -> pl.DataFrame:
    """Writes to the real heroes' arrays of handles until play ends, with what each points at."""
    writes = changes.with_columns(
        player_id=looked_up(own_handle(context), hero_owners(context)),
        slot=element_of_name(changes),
        handle=written_integer(),
    )
    writes = writes.select("tick", "player_id", "slot", "handle").drop_nulls()
    writes = writes.filter(pl.col("tick") <= context["timeline"].end_tick)
    last_of_tick = writes.unique(["tick", "player_id", "slot"], keep="last", maintain_order=True)
    return followed(context, last_of_tick)


class Inventories(Extractor):
    """Follows the items in each real hero's slots."""

    provides = of_players("inventory_log final_items starting_items")
    needs = ("timeline", "entities", "heroes", "intervals")
    _long_answers = ("slots",)

    def listens(self, context: Context) -> Queries:
        spec = context.spec
        return {"slots": Changes(spec.match_classes.hero, spec.match_fields.items, missing_ok=True)}

    def extract(self, context: Context, frames: Frames) -> None:
        players, timeline = context.match.players, context["timeline"]
        slots = _slots(context, frames["slots"])
        before = pl.col("entity_name").shift().over("player_id", "slot")
        log = check_row_limit(
            context, slots.filter(pl.col("entity_name").ne_missing(before)), "moves of items"
        )
        for slot, *change in log.select("player_id", "tick", "slot", "entity_name").iter_rows():
            players[slot].inventory_log.append(InventoryChange(*change))
        for player in players:
            player.final_items = player.items_at_tick(timeline.end_tick)
        if timeline.began_late:
            return
        first = context["intervals"]["player_id", "time", "tick", "has_hero"].filter("has_hero")
        moments = first.unique("player_id", keep="first").select("player_id", "time", seen="tick")
        held = (
            slots.join(moments, on="player_id", maintain_order="left")
            .filter(pl.col("tick") <= pl.col("seen"))
            .unique(["player_id", "slot"], keep="last")
            .filter(pl.col("slot").is_in(context.spec.match_ids.starting_slots))
            .select("player_id", "time", "slot", "handle", tick="seen")
            .sort("tick", "slot")
        )
        items = followed(context, held).drop_nulls("entity_name")
        for slot, *item in items[
            "player_id", "tick", "time", "slot", "entity_name", "charges"
        ].rows():
            players[slot].starting_items.append(StartingItem(*item))


class Abilities(Extractor):
    """Follows the levels of abilities. `upgrades` has, by slot, the names of those that rose."""

    provides = ("upgrades", "players.ability_log")
    needs = ("timeline", "entities", "heroes")
    _long_answers = ("slots",)

    def listens(self, context: Context) -> Queries:
        hero, field = context.spec.match_classes.hero, context.spec.match_fields.abilities
        return {"slots": Changes(hero, field, missing_ok=True)}

    def extract(self, context: Context, frames: Frames) -> Results:
        players, identity = context.match.players, ["index", "serial"]
        held = (
            _slots(context, frames["slots"])
            .drop_nulls("entity_name")
            .unique(identity, keep="first", maintain_order=True)
            .select(*identity, "player_id", since="tick", ability="entity_name")
        )
        levels = (
            context["entities"]
            .filter(pl.col("tick") <= context["timeline"].end_tick)
            .drop("player_id")
            .join(held, on=identity, maintain_order="left")
            .with_columns(pl.col("level").fill_null(0), tick=pl.max_horizontal("tick", "since"))
            # What an ability has when it is first seen was not learnt then.
            .with_columns(rise=pl.col("level").diff().over(identity))
            .sort("tick", maintain_order=True)
        )
        upgrades: dict[int, list[str]] = {player.player_id: [] for player in players}
        learnt = levels.filter(pl.col("rise") > 0)
        require_within(context, "match_records", sum(learnt["rise"]), "upgrades of abilities")
        for slot, ability, rise in learnt.select("player_id", "ability", "rise").iter_rows():
            upgrades[slot] += [ability] * rise

        key = ("player_id", "ability")
        log = changed(
            levels.unique(["tick", *key], keep="last", maintain_order=True), ["level"], *key
        )
        log = check_row_limit(
            context, log.filter(pl.col("level").cum_max().over(key) > 0), "ability levels"
        )
        for slot, *level in log.select("player_id", "tick", "ability", "level").iter_rows():
            players[slot].ability_log.append(AbilityLevel(*level))
        return {"upgrades": upgrades}
