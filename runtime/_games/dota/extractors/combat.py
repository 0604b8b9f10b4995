"""Each player's totals of damage, healing, casts, gold and XP."""

from typing import Any

import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames
from runtime._games.dota.extractors.columns import names_matching, of_players
from runtime._games.dota.extractors.log import IS_MIRROR, entries, told_players
from runtime._games.dota.extractors.witnesses import is_whole

ON_ANOTHER_HERO = pl.col("on_real_hero") & ((pl.col("source") != pl.col("target_name")) | IS_MIRROR)
_TOTALS = ("hero_damage", "tower_damage", "hero_healing")


def tally(
    context: Context,
    field: str,
    rows: pl.DataFrame,
    player: str,
    *keys: str,
    amount: str | None = None,
) -> None:
    """Fill a dict of the players, nested by `keys`, with sums of `amount` or with counts."""
    total = pl.len() if amount is None else pl.col(amount).sum()
    groups = rows.group_by(player, *keys, maintain_order=True).agg(total.alias("total"))
    for slot, *outer, key, value in groups.iter_rows():
        if None in (slot, *outer, key):
            continue
        table = getattr(context.match.players[slot], field)
        for name in outer:
            table = table.setdefault(name, {})
        table[str(key)] = value


def felt_damage(context: Context) -> pl.DataFrame:
    """The DAMAGE rows without what was absorbed, which the game's own counter leaves out."""
    damage, absorbed = entries(context, "DAMAGE"), context.spec.match_ids.absorbed_damage
    is_felt = damage["damage_type"].ne_missing(absorbed)
    # A build that gives all damage this type does not mean by it that nothing was felt.
    return damage.filter(is_felt) if is_felt.any() else damage


class Credits(Extractor):
    """Finds the entries of the log that count towards each total.

    By the total's name, `credited` has their `time`, `player_id` and `amount`, and `_credited_to`
    the players for whom they are complete."""

    provides = ("credited", "_credited_to")
    needs = ("log",)

    def extract(self, context: Context, frames: Frames) -> dict[str, Any]:
        damage, heals = entries(context, "DAMAGE"), entries(context, "HEAL")
        credited = _credited_amounts(context)
        both = "source_player", "target_player"
        return {
            "credited": {
                name: rows.select("time", "player_id", "amount") for name, rows in credited.items()
            },
            "_credited_to": {
                "hero_damage": told_players(context, damage, *both),
                "tower_damage": told_players(context, credited["tower_damage"], "source_player"),
                "hero_healing": told_players(context, heals, *both),
                "stuns": told_players(context, credited["stuns"], "attacker_player"),
            },
        }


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
    on_hero = ON_ANOTHER_HERO & pl.col("target_name").str.starts_with(names.hero_prefix)
    by_source = {
        "hero_damage": felt_damage(context).filter(on_hero),
        "tower_damage": damage.filter(buildings, ~is_deny),
        "hero_healing": entries(context, "HEAL").filter(on_hero),
    }
    return {
        **{
            name: rows.with_columns(player_id="source_player", amount="value")
            for name, rows in by_source.items()
        },
        "stuns": stuns.with_columns(
            player_id="attacker_player", amount=pl.col("stun_duration").cast(pl.Float64)
        ),
    }


def _sums(context: Context, name: str) -> dict[int, Any]:
    """One total by slot, for the players of whom the log tells it."""
    sums = dict(context["credited"][name].group_by("player_id").agg(pl.sum("amount")).iter_rows())
    return {p.player_id: sums.get(p.player_id, 0) for p in context["_credited_to"][name]}


class Totals(Extractor):
    """Gives each player's hero damage, tower damage and hero healing, by slot and name.

    `_logged_totals` are the log's sums, where it is whole. `log_totals` are the game's counters,
    or else the sums of what the log holds."""

    provides = ("log_totals", "_logged_totals")
    needs = ("credited", "scoreboard", "timeline")

    def extract(self, context: Context, frames: Frames) -> dict[str, Any]:
        board = context["scoreboard"]
        logged: dict[int, dict[str, int | None]] = {slot: {} for slot in board}
        best: dict[int, dict[str, int | None]] = {slot: {} for slot in board}
        for name in _TOTALS:
            sums = _sums(context, name)
            # A counter that stays 0 for everyone, whatever the log shows, was not kept.
            is_kept = any(row.get(name) for row in board.values()) or not any(sums.values())
            for slot, row in board.items():
                counted = row.get(name) if is_kept else None
                logged[slot][name] = sums.get(slot) if is_whole(context) else None
                best[slot][name] = sums.get(slot) if counted is None else counted
        return {"log_totals": best, "_logged_totals": logged}


class Damage(Extractor):
    """Tallies each player's damage and healing by target, source, type and inflictor."""

    provides = of_players(
        "damage damage_taken damage_by_type damage_taken_by_type damage_targets hero_hits",
        "damage_inflictor damage_inflictor_received max_hero_hit healing stuns_dealt",
    )
    needs = ("log", "credited")

    def extract(self, context: Context, frames: Frames) -> None:
        kinds = {number: name for name, number in vars(context.spec.damage_types).items()}
        damage = entries(context, "DAMAGE").with_columns(
            pl.col("damage_type").replace_strict(kinds, default="other", return_dtype=pl.String),
            pl.col("source", "target_key").replace("", context.spec.match_names.unknown_unit),
        )
        on_heroes, on_others = damage.filter("on_real_hero"), damage.filter(ON_ANOTHER_HERO)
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
        for slot, seconds in _sums(context, "stuns").items():
            context.match.players[slot].stuns_dealt = float(seconds)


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
    """Tallies the abilities and items that each player used."""

    provides = of_players("ability_uses ability_targets item_uses observer_uses sentry_uses")
    needs = ("log",)

    def extract(self, context: Context, frames: Frames) -> None:
        names, casts = context.spec.match_names, entries(context, "ABILITY")
        aimed = casts.filter("on_real_hero")
        items = entries(context, "ITEM").filter(pl.col("inflictor_name") != "")
        tally(context, "ability_uses", casts, "attacker_player", "inflictor")
        tally(context, "ability_targets", aimed, "attacker_player", "inflictor", "target_name")
        tally(context, "item_uses", items, "attacker_player", "inflictor_name")
        wards = items.filter(
            pl.col("inflictor_name").is_in([names.observer_item, names.sentry_item])
        )
        for player in told_players(context, wards, "attacker_player"):
            player.observer_uses = player.item_uses.get(names.observer_item, 0)
            player.sentry_uses = player.item_uses.get(names.sentry_item, 0)


class Earnings(Extractor):
    """Tallies each player's gold and XP by reason."""

    provides = of_players("gold_reasons xp_reasons")
    needs = ("log",)

    def extract(self, context: Context, frames: Frames) -> None:
        for kind, reason in (("GOLD", "gold_reason"), ("XP", "xp_reason")):
            rows = entries(context, kind).with_columns(pl.col(reason).fill_null(0))
            tally(context, f"{reason}s", rows, "target_player", reason, amount="value")
