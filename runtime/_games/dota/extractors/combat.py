"""Each player's totals of damage, healing, casts, gold and XP."""

from typing import Any

import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames
from runtime._games.dota.extractors.columns import names_matching, of_players, with_heroes
from runtime._games.dota.extractors.log import entries

_ON_ANOTHER_HERO = pl.col("on_real_hero") & (pl.col("source") != pl.col("target_name"))


def tally(
    context: Context,
    field: str,
    rows: pl.DataFrame,
    player: str,
    *keys: str,
    amount: str | None = None,
) -> None:
    """Fills a dict of the players, nested by `keys`, with sums of `amount` or with counts."""
    total = pl.len() if amount is None else pl.col(amount).sum()
    groups = rows.group_by(player, *keys, maintain_order=True).agg(total.alias("total"))
    for slot, *outer, key, value in groups.iter_rows():
        if None in (slot, *outer, key):
            continue
        table = getattr(context.match.players[slot], field)
        for name in outer:
            table = table.setdefault(name, {})
        table[str(key)] = value


class Credits(Extractor):
    """`credited` has the `time`, `player_id` and `amount` of each entry that counts towards a
    total, by the total's name."""

    provides = ("credited",)
    needs = ("log",)

    def extract(self, context: Context, frames: Frames) -> dict[str, Any]:
        return {"credited": _credited_amounts(context)}


def _credited_amounts(context: Context) -> dict[str, pl.DataFrame]:
    names, damage = context.spec.match_names, entries(context, "DAMAGE")
    buildings = names_matching(damage["target_name"], names.damaged_building)
    is_deny = pl.lit(False)
    for is_radiant, side in ((True, names.radiant_unit), (False, names.dire_unit)):
        own = [p.player_id for p in context.match.players if p.is_radiant is is_radiant]
        is_deny |= names_matching(damage["target_name"], side) & pl.col("source_player").is_in(own)
    # A removal repeats the stun of its modifier, and the closing statistics reuse the field.
    stuns = context["log"].filter(
        "attacker_is_hero",
        pl.col("stun_duration") > 0,
        ~pl.col("log_type").is_in(["MODIFIER_REMOVE", "PLAYERSTATS"]),
    )
    by_source = {
        "hero_damage": damage.filter(_ON_ANOTHER_HERO),
        "tower_damage": damage.filter(buildings, ~is_deny),
        "hero_healing": entries(context, "HEAL").filter(_ON_ANOTHER_HERO),
    }
    return {
        **{
            name: rows.select("time", player_id="source_player", amount="value")
            for name, rows in by_source.items()
        },
        "stuns": stuns.select(
            "time", player_id="attacker_player", amount=pl.col("stun_duration").cast(pl.Float64)
        ),
    }


class Damage(Extractor):
    """`log_totals` has each player's hero damage, tower damage and hero healing."""

    provides = (
        "log_totals",
        *of_players(
            "damage damage_taken damage_by_type damage_taken_by_type damage_targets hero_hits",
            "damage_inflictor damage_inflictor_received max_hero_hit healing stuns_dealt",
        ),
    )
    needs = ("log", "credited")

    def extract(self, context: Context, frames: Frames) -> dict[str, Any]:
        kinds = {number: name for name, number in vars(context.spec.damage_types).items()}
        damage = entries(context, "DAMAGE").with_columns(
            pl.col("damage_type").replace_strict(kinds, default="other", return_dtype=pl.String),
            pl.col("source", "target_key").replace("", None),
        )
        on_heroes, on_others = damage.filter("on_real_hero"), damage.filter(_ON_ANOTHER_HERO)
        hero_prefix = context.spec.match_names.hero_prefix
        by_heroes = on_others.filter(pl.col("source").str.contains(hero_prefix, literal=True))
        for field, rows, player, *keys in (
            ("damage", damage, "source_player", "target_key"),
            ("damage_by_type", damage, "source_player", "damage_type"),
            ("damage_taken", on_heroes, "target_player", "source"),
            ("damage_taken_by_type", on_heroes, "target_player", "damage_type"),
            ("damage_targets", on_heroes, "source_player", "inflictor", "target_name"),
            ("damage_inflictor", on_others, "source_player", "inflictor"),
            ("damage_inflictor_received", by_heroes, "target_player", "inflictor"),
            ("healing", entries(context, "HEAL"), "source_player", "target_key"),
        ):
            tally(context, field, rows, player, *keys, amount="value")
        tally(context, "hero_hits", on_heroes, "source_player", "inflictor")
        _largest_hits(context, on_others)

        sums = {
            name: dict(rows.group_by("player_id").agg(pl.col("amount").sum()).iter_rows())
            for name, rows in context["credited"].items()
        }
        stuns, totals = sums.pop("stuns"), {}
        for player in with_heroes(context):
            player.stuns_dealt = stuns.get(player.player_id, 0.0)
            totals[player.player_id] = {k: v.get(player.player_id, 0) for k, v in sums.items()}
        return {"log_totals": totals}


def _largest_hits(context: Context, hits: pl.DataFrame) -> None:
    is_largest = pl.col("value") == pl.col("value").max().over("source_player")
    ranked = hits.filter(is_largest, pl.col("source_player").is_not_null())
    for hit in ranked.unique("source_player", keep="first").iter_rows(named=True):
        player = context.match.players[hit["source_player"]]
        largest = {
            "type": "max_hero_hit",
            "time": hit["time"],
            "max": True,
            "inflictor": hit["inflictor"] if hit["inflictor_name"] else None,
            "unit": hit["source"],
            "key": hit["target_name"],
            "value": hit["value"],
            "slot": player.player_id,
            "player_slot": player.player_slot,
        }
        player.max_hero_hit = {key: value for key, value in largest.items() if value is not None}


class Uses(Extractor):
    provides = of_players("ability_uses ability_targets item_uses observer_uses sentry_uses")
    needs = ("log",)

    def extract(self, context: Context, frames: Frames) -> None:
        names, casts = context.spec.match_names, entries(context, "ABILITY")
        aimed = casts.filter("on_real_hero")
        items = entries(context, "ITEM").filter(pl.col("inflictor_name") != "")
        tally(context, "ability_uses", casts, "attacker_player", "inflictor")
        tally(context, "ability_targets", aimed, "attacker_player", "inflictor", "target_name")
        tally(context, "item_uses", items, "attacker_player", "inflictor_name")
        for player in with_heroes(context):
            player.observer_uses = player.item_uses.get(names.observer_item, 0)
            player.sentry_uses = player.item_uses.get(names.sentry_item, 0)


class Earnings(Extractor):
    provides = of_players("gold_reasons xp_reasons")
    needs = ("log",)

    def extract(self, context: Context, frames: Frames) -> None:
        for kind, reason in (("GOLD", "gold_reason"), ("XP", "xp_reason")):
            rows = entries(context, kind).with_columns(pl.col(reason).fill_null(0))
            tally(context, f"{reason}s", rows, "target_player", reason, amount="value")
