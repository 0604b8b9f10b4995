"""The lines for what heroes hold: their abilities' levels, and the items that they start with."""

import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Queries, Results
from runtime._games.dota.extractors.common.columns import (
    as_of,
    changed,
    element_of_name,
    globs,
    own_handle,
    renamed,
    written_integer,
)
from runtime._games.dota.opendota_log.intervals import Part
from runtime._games.dota.opendota_log.lines import Phase, of_type, placed
from runtime._model.bounds import require_within
from runtime._query.queries import Changes, Sample


def _fields(context: Context) -> dict[str, str]:
    fields, second = context.spec.match_fields, context.spec.opendota_log.secondary_charges
    return {"level": fields.level, "charges": fields.charges, "secondary_charges": second}


class HoldingLines(Extractor):
    """Looks into the heroes' slots at the intervals at which something there may have changed."""

    provides = ("ability_lines", "starting_item_lines", "starting_purchase_lines")
    needs = ("heroes", "horn")
    _long_answers = ("abilities", "items", "held")

    def listens(self, context: Context) -> Queries:
        hero, fields = context.spec.match_classes.hero, context.spec.match_fields
        read = globs(*_fields(context).values())
        return {
            "abilities": Changes(hero, fields.abilities, missing_ok=True),
            "items": Changes(hero, fields.items, missing_ok=True),
            "held": Sample("*", read, on_change=read, missing_ok=True),
        }

    def extract(self, context: Context, frames: Frames) -> Results:
        spec, heroes = context.spec, context["heroes"]
        held = renamed(frames["held"].filter(pl.col("op") != "leave"), **_fields(context))
        name = pl.when(pl.col("op") != "delete").then("entity_name")
        held = held.select("tick", own_handle(context).alias("held"), *_fields(context), name=name)
        abilities = _slots(context, frames["abilities"], [*range(spec.opendota_log.ability_slots)])
        items = _slots(context, frames["items"], spec.match_ids.starting_slots)
        second = context["horn"] + spec.opendota_log.starting_items_second
        at_horn = _contents(context, heroes.filter(time=second), items, held)
        first = heroes.unique("slot", keep="first", maintain_order=True)
        at_first = _contents(context, first, items, held)
        keys = pl.col("player_slot").alias("value"), "slot", "targetname", "valuename"
        charges = [pl.col(name).replace(0, None) for name in ("charges", "secondary_charges")]
        return {
            "ability_lines": _ability_lines(context, abilities, held),
            "starting_item_lines": placed(
                of_type(at_horn, "STARTING_ITEM").with_columns(Part.STARTING_ITEMS.order()),
                Phase.INTERVALS,
                *keys,
                pl.col("element").alias("itemslot"),
                *charges,
            ),
            "starting_purchase_lines": placed(
                of_type(at_first, "DOTA_COMBATLOG_PURCHASE").with_columns(Part.PURCHASES.order()),
                Phase.INTERVALS,
                *keys,
                charges[0],
            ),
        }


def _slots(context: Context, writes: pl.DataFrame, wanted: list[int]) -> pl.DataFrame:
    """List the writes to some slots of the real heroes: `handle`, `element`, and what is `held`."""
    rows = writes.with_columns(
        own_handle(context), element=element_of_name(writes), held=written_integer()
    )["tick", "handle", "element", "held"]
    rows = rows.filter(pl.col("element").is_in(wanted))
    return rows.join(context["heroes"], on="handle", how="semi", maintain_order="left")


def _contents(
    context: Context, samples: pl.DataFrame, slots: pl.DataFrame, held: pl.DataFrame
) -> pl.DataFrame:
    """Give these samples of heroes a row for each slot that holds something then."""
    elements = slots["element"].unique().sort().to_frame()
    require_within(context, "match_rows", samples.height * elements.height, "slots to look into")
    rows = samples.join(elements, how="cross", maintain_order="left_right")
    rows = rows.join_asof(slots, on="tick", by=["handle", "element"], check_sortedness=False)
    return as_of(rows, held, "held").drop_nulls("name").rename({"name": "valuename"})


def _ability_lines(context: Context, slots: pl.DataFrame, held: pl.DataFrame) -> pl.DataFrame:
    heroes = context["heroes"]
    holders = slots["handle", "held"].unique(maintain_order=True).unique("held", keep="last")
    changes = [
        changed(heroes, ["handle"], "slot"),
        slots,
        held.join(holders, on="held"),
    ]
    ticks = pl.concat(rows["tick", "handle"] for rows in changes).sort("tick")
    seen = as_of(ticks, heroes.select("tick", "handle", seen="tick"), "handle", "forward")
    due = heroes.join(
        seen.select("handle", tick="seen"), on=["tick", "handle"], how="semi", maintain_order="left"
    )
    rows = changed(_contents(context, due, slots, held), ["level"], "targetname", "valuename")
    rows = of_type(rows, "DOTA_ABILITY_LEVEL").with_columns(Part.ABILITIES.order())
    return placed(rows, Phase.INTERVALS, "targetname", "valuename", abilitylevel="level")
