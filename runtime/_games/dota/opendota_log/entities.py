"""The lines that come from changes to entities: the draft, wards and neutral items."""

from collections import deque

import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Queries, Results
from runtime._games.dota.extractors.common.columns import (
    by_element,
    elements,
    globs,
    is_any,
    own_handle,
    renamed,
)
from runtime._games.dota.opendota_log.lines import Phase, of_type, placed
from runtime._games.dota.opendota_log.setting import in_cells, slot_of_id
from runtime._query.queries import Sample

_ALIVE, _DEAD = 0, 2


def _is_of_class(rows: pl.DataFrame, glob: str) -> pl.Expr:
    return pl.col("class").is_in([name for name in rows["class"].unique() if is_any(name, glob)])


class DraftLines(Extractor):
    """Makes a line where the draft starts, and one for each ban and pick in the captains' lists."""

    provides = ("draft_start_lines", "draft_lines")
    needs = ("seconds",)

    def listens(self, context: Context) -> Queries:
        clock, draft = context.spec.clock, context.spec.draft_fields
        watched = globs(clock.state, draft.in_control, draft.captains_bans, draft.captains_picks)
        fields = globs(watched, draft.active_team, draft.extra_time)
        return {"rules": Sample(clock.rules, fields, on_change=watched, missing_ok=True)}

    def extract(self, context: Context, frames: Frames) -> Results:
        spec, draft = context.spec, context.spec.draft_fields
        rules = frames["rules"].unique("tick", keep="last", maintain_order=True)
        stage = renamed(rules, stage=spec.clock.state)["stage"]
        rules = rules.filter(stage == spec.opendota_log.draft_state)
        states = renamed(rules, in_control=draft.in_control, draft_active_team=draft.active_team)
        for side in (0, 1):
            field = elements(rules.columns, draft.extra_time).get(side, [])
            reserve = renamed(rules, extra_time=field)["extra_time"].fill_null(0)
            states.insert_column(0, (reserve + 0.5).floor().cast(int).alias(f"draft_extime{side}"))
        states = context["seconds"].after(states)
        start = of_type(states.filter(pl.col("in_control") > 0).head(1), "draft_start")
        lists = [
            by_element(rules, {"hero_id": field}).with_columns(pick=is_pick)
            for is_pick, field in ((False, draft.captains_bans), (True, draft.captains_picks))
        ]
        steps = (
            pl.concat(lists)
            .filter(pl.col("hero_id") > 0)
            .unique(["pick", "element"], keep="first", maintain_order=True)
            .join(states, on="tick")
            .sort("tick", "pick", "element")
            .with_columns(draft_order=pl.int_range(1, pl.len() + 1))
        )
        keys = "hero_id", "draft_order", "pick", "draft_active_team", "^draft_extime.$"
        return {
            "draft_start_lines": placed(start, Phase.DRAFT),
            "draft_lines": placed(of_type(steps, "draft_timings"), Phase.DRAFT, *keys),
        }


class WardLines(Extractor):
    """Makes a line where a ward comes to life, and one where it starts to die."""

    provides = ("new_ward_lines", "changed_ward_lines")
    needs = ("seconds", "seats", "deaths")

    def listens(self, context: Context) -> Queries:
        classes, life = context.spec.match_classes, context.spec.match_fields.life_state
        wards, fields = [classes.observer, classes.sentry], [*"xyz", life]
        return {"wards": Sample(wards, fields, on_change=life, missing_ok=True)}

    def extract(self, context: Context, frames: Frames) -> Results:
        spec, life = context.spec, pl.col("life")
        rows = renamed(frames["wards"], x="x", y="y", z="z", life=spec.match_fields.life_state)
        rows = (
            rows.drop_nulls("life")
            .with_columns(own_handle(context).alias("ehandle"))
            .unique(["tick", "ehandle"], keep="last", maintain_order=True)
            .filter(life != life.shift(fill_value=_DEAD).over("ehandle"), life != _DEAD)
            .with_columns(
                is_sentry=_is_of_class(rows, spec.match_classes.sentry),
                entityleft=life != _ALIVE,
            )
        )
        kind = pl.when("is_sentry").then(pl.lit("sen")).otherwise(pl.lit("obs"))
        rows = (
            context["seconds"]
            .before(rows)
            .with_columns(
                _killers(context, rows),
                type=pl.when("entityleft").then(kind + "_left").otherwise(kind),
            )
        )
        slot, place = slot_of_id(context, "player_id"), in_cells(context, *"xyz")
        keys: list[str | pl.Expr] = [slot, "attackername", *place, "entityleft", "ehandle"]
        is_new = pl.col("op") == "create"
        return {
            "new_ward_lines": placed(rows.filter(is_new), Phase.NEW_ENTITIES, *keys),
            "changed_ward_lines": placed(rows.filter(~is_new), Phase.CHANGED_WARDS, *keys),
        }


def _killers(context: Context, wards: pl.DataFrame) -> pl.Series:
    """Give each ward that leaves the oldest death of its kind that no ward has taken yet."""
    names, killers = context.spec.match_names, []
    deaths = {
        is_sentry: deque(context["deaths"].filter(target_name=name).iter_rows())
        for is_sentry, name in ((False, names.observer), (True, names.sentry))
    }
    for tick, is_sentry, has_left in wards["tick", "is_sentry", "entityleft"].iter_rows():
        waiting = deaths[is_sentry]
        has_killer = has_left and waiting and waiting[0][0] <= tick
        killers.append((waiting.popleft()[-1] or names.unknown_unit) if has_killer else None)
    return pl.Series("attackername", killers, pl.String)


class NeutralItemLines(Extractor):
    """Makes a line for each neutral item and each token as it appears."""

    provides = ("neutral_item_lines",)
    needs = ("seconds", "seats")

    def listens(self, context: Context) -> Queries:
        fields, item = context.spec.match_fields, context.spec.match_classes.item
        team = fields.neutral_drop_team
        read = globs(team, *_flags(context).values())
        return {"items": Sample(item, read, on_change=team, missing_ok=True)}

    def extract(self, context: Context, frames: Frames) -> Results:
        own, team = context.spec.opendota_log, context.spec.match_fields.neutral_drop_team
        rows = renamed(frames["items"].filter(op="create"), team=team, **_flags(context))
        is_token, name = pl.col("is_token"), pl.col("class")
        rows = rows.with_columns(is_token=_is_of_class(rows, own.token_class))
        rows = rows.filter(
            name.str.starts_with(own.item_class_prefix), is_token | (pl.col("team") != 0)
        )
        kind = pl.when(is_token).then(pl.lit("neutral_token"))
        rows = rows.with_columns(type=kind.otherwise(pl.lit("neutral_item_history")))
        lines = placed(
            context["seconds"].before(rows),
            Phase.NEW_ENTITIES,
            key=name.str.strip_prefix(own.item_class_prefix),
            slot=slot_of_id(context, "player_id"),
            isNeutralActiveDrop=pl.when(~is_token).then("is_item"),
            isNeutralPassiveDrop=pl.when(~is_token).then("is_enhancement"),
        )
        return {"neutral_item_lines": lines}


def _flags(context: Context) -> dict[str, str]:
    """Name the two flags by their newest spellings, which are all that the parser reads."""
    fields = context.spec.match_fields
    return {
        "is_item": globs(fields.neutral_item)[0],
        "is_enhancement": globs(fields.neutral_enhancement)[0],
    }
