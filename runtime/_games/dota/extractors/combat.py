"""Each player's totals of damage, healing, casts, gold and XP."""

from typing import Any

import numpy as np

from runtime._games.dota.extractors.base import Context, Extractor, Frames
from runtime._games.dota.extractors.common.columns import of_players
from runtime._games.dota.extractors.common.entries import NAME, Entries
from runtime._games.dota.extractors.common.witnesses import is_whole
from runtime._games.dota.extractors.log import entries, is_mirror, told_players
from runtime._query.frames.arrays import mapped

_TOTALS = ("hero_damage", "tower_damage", "hero_healing")


def tally(
    context: Context, field: str, rows: Entries, player: str, *keys: str, amount: str | None = None
) -> None:
    """Fill a dict of the players, nested by `keys`, with sums of `amount` or with counts."""
    tables = [getattr(one, field) for one in context.match.players]
    for slot, *outer, key, total in rows.where(rows[player] >= 0).sums_by(
        player, *keys, amount=amount
    ):
        table = tables[slot]
        for name in outer:
            table = table.setdefault(name, {})
        table[str(key)] = total


def on_another_hero(rows: Entries) -> Entries:
    """Keep the entries whose target is a real hero, other than the one that acted."""
    rows = rows.where(rows["on_real_hero"])
    return rows.where((rows["source"] != rows["target_name"]) | is_mirror(rows))


def with_unknown_units(context: Context, rows: Entries, *columns: str) -> Entries:
    """Give OpenDota's name for an unknown unit wherever these columns have none."""
    empty, unknown = rows.id_of(""), NAME(rows.id_of(context.spec.match_names.unknown_unit))
    return rows.with_columns(**{n: np.where(rows[n] == empty, unknown, rows[n]) for n in columns})


def felt(damage: Entries, absorbed_type: int) -> Entries:
    """Keep the DAMAGE entries but for what was absorbed, which the game's counter leaves out."""
    is_felt = damage["damage_type"] != absorbed_type
    # A build that gives all damage this type does not mean by it that nothing was felt.
    return damage.where(is_felt) if is_felt.any() else damage


class Credits(Extractor):
    """Finds the entries of the log that count towards each total.

    By the total's name, `credited` has them with a `player_id` and an `amount`, and `_credited_to`
    the players for whom they are complete."""

    provides = ("credited", "_credited_to")
    needs = ("log",)

    def extract(self, context: Context, frames: Frames) -> dict[str, Any]:
        damage, heals = entries(context, "DAMAGE"), entries(context, "HEAL")
        credited = _credited_amounts(context, damage, heals)
        both = "source_player", "target_player"
        return {
            "credited": credited,
            "_credited_to": {
                "hero_damage": told_players(context, damage, *both),
                "tower_damage": told_players(context, credited["tower_damage"], "source_player"),
                "hero_healing": told_players(context, heals, *both),
                "stuns": told_players(context, credited["stuns"], "attacker_player"),
            },
        }


def _credited_amounts(context: Context, damage: Entries, heals: Entries) -> dict[str, Entries]:
    names, log = context.spec.match_names, context["_log"]
    damage = felt(damage, context.spec.match_ids.absorbed_damage)
    hits = damage.where(damage.matches("target_name", names.damaged_building))
    for is_radiant, side in ((True, names.radiant_unit), (False, names.dire_unit)):
        own = [p.player_id for p in context.match.players if p.is_radiant is is_radiant]
        is_deny = hits.matches("target_name", side) & np.isin(hits["source_player"], own)
        hits = hits.where(~is_deny)
    # A removal repeats the stun of its modifier, and the closing statistics reuse the field.
    stuns = log.where(log["attacker_is_hero"], log["stun_duration"] > 0)
    stuns = stuns.where(~stuns.is_among("log_type", "MODIFIER_REMOVE", "PLAYERSTATS"))

    def on_heroes(rows: Entries) -> Entries:
        rows = on_another_hero(rows)
        return rows.where(rows.marks("target_name", lambda n: n.startswith(names.hero_prefix)))

    return {
        "hero_damage": by_source(on_heroes(damage)),
        "tower_damage": by_source(hits),
        "hero_healing": by_source(on_heroes(heals)),
        "stuns": stuns.with_columns(
            player_id=stuns["attacker_player"], amount=stuns["stun_duration"]
        ),
    }


def by_source(rows: Entries) -> Entries:
    """Credit the entries' values to their sources, as `amount` and `player_id`."""
    return rows.with_columns(player_id=rows["source_player"], amount=rows["value"])


def _sums(context: Context, name: str) -> dict[int, Any]:
    """Give one total by slot, for the players of whom the log tells it."""
    sums = dict(context["credited"][name].sums_by("player_id", amount="amount"))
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
        damage = with_unknown_units(context, entries(context, "DAMAGE"), "source", "target_key")
        types = np.nan_to_num(damage["damage_type"], nan=-1).astype(np.int64)
        named = mapped(types, lambda number: damage.id_of(kinds.get(number, "other")), NAME)
        damage, prefix = (
            damage.with_columns(damage_type=named),
            context.spec.match_names.hero_prefix,
        )
        on_heroes = damage.where(damage["on_real_hero"])
        on_others = on_another_hero(on_heroes)
        by_heroes = on_others.where(on_others.marks("source", lambda name: prefix in name))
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


def _largest_hits(context: Context, hits: Entries) -> None:
    slots, values, is_largest = hits["source_player"], hits["value"], np.zeros(len(hits), np.bool_)
    for player in context.match.players:
        if len(own := np.flatnonzero(slots == player.player_id)):
            is_largest[own[values[own].argmax()]] = True
    for hit in hits.where(is_largest).dicts():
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
        aimed = casts.where(casts["on_real_hero"])
        items = entries(context, "ITEM")
        items = items.where(~items.is_among("inflictor_name", ""))
        tally(context, "ability_uses", casts, "attacker_player", "inflictor")
        tally(context, "ability_targets", aimed, "attacker_player", "inflictor", "target_name")
        tally(context, "item_uses", items, "attacker_player", "inflictor_name")
        wards = items.where(
            items.is_among("inflictor_name", names.observer_item, names.sentry_item)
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
            rows = entries(context, kind)
            rows = rows.with_columns(reason=np.nan_to_num(rows[reason]).astype(np.int64))
            tally(context, f"{reason}s", rows, "target_player", "reason", amount="value")
