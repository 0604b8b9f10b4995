"""The combat log and the game's announcements, with the players that they mean."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Queries, Results
from runtime._games.dota.extractors.columns import looked_up, plain, slot_of, with_heroes
from runtime._games.dota.extractors.hero_names import HeroNames
from runtime._games.dota.extractors.witnesses import warn_unknown
from runtime._games.dota.live.combat_log import CombatLogEntry
from runtime._games.dota.model.player import ParsedPlayer
from runtime._model.bounds import check_row_limit, with_deadline
from runtime._model.rows import records_of
from runtime._query.queries import Messages

_KEPT = """tick log_type attacker_name damage_source_name target_name inflictor_name value_name
    value attacker_is_hero attacker_is_illusion target_is_hero target_is_illusion attacker_team
    target_team gold_reason xp_reason damage_type stun_duration will_reincarnate assist_players
    modifier_duration_s modifier_elapsed_duration_s target_source_name""".split()  # noqa: SIM905
_MADE_INTO_RECORDS = ("DEATH", "PURCHASE", "BUYBACK")
_ROLES = {
    "source_player": ("source", "attacker_team"),
    "attacker_player": ("attacker_name", "attacker_team"),
    "target_player": ("target_name", "target_team"),
}
"""Each column of slots, with the columns of the name and the team that it is found from."""

IS_MIRROR = (pl.col("source") == pl.col("target_name")) & (
    pl.col("source_player") != pl.col("target_player")
).fill_null(False)
"""An entry between two players who have the same hero."""


class Log(Extractor):
    """Finds the players whom each entry of the combat log means.

    `log` has the columns that totals are made from, and these:
    `entry`, the row in `raw_log`; `time`; `source`, the owner behind the attacker; the slots
    `source_player`, `attacker_player` and `target_player`; `on_real_hero`; `target_key`, which
    marks illusions; and `inflictor`, the short name. `log_by_type` has the same rows by `log_type`.
    """

    provides = ("log", "log_by_type", "_hero_names", "has_combat_log")
    needs = ("raw_log", "players", "heroes")

    def extract(self, context: Context, frames: Frames) -> Results:
        log = plain(context["raw_log"].select(*_KEPT, time="game_time_s").with_row_index("entry"))
        flags = pl.col("^(attacker|target)_is_(hero|illusion)$")
        source, target = pl.col("damage_source_name"), pl.col("target_name")
        inflictor = pl.col("inflictor_name").str.strip_prefix(context.spec.match_names.item_prefix)
        log = log.with_columns(
            flags.fill_null(False),
            pl.col("value").fill_null(0),
            source=pl.when(source != "").then(source).otherwise("attacker_name"),
            inflictor=pl.when(inflictor != "").then(inflictor).otherwise(pl.lit("null")),
        )
        is_illusion = pl.col("target_is_illusion")
        heroes = HeroNames(context)
        owners = {name: slots[0] for name, slots in heroes.owners.items() if len(slots) == 1}
        log = log.with_columns(
            **{role: looked_up(pl.col(name), owners) for role, (name, _) in _ROLES.items()},
            on_real_hero=pl.col("target_is_hero") & ~is_illusion,
            target_key=pl.when(is_illusion).then("illusion_" + target).otherwise(target),
        )
        if heroes.shared:
            log = _with_shared_heroes(context, heroes, log)
        # Before the horn a log can be empty because nothing has happened.
        match = context.match
        match.has_combat_log = log.height > 0 or match.game_start_tick is None
        if not match.has_combat_log and match.players:
            warn_unknown(
                context,
                "the replay has no combat log, like any that is recorded from the console. "
                "Figures that only a log tells are None, and its tallies and lists are empty",
            )
        by_type = {part["log_type"][0]: part for part in log.partition_by("log_type")}
        for kind in by_type.keys() & _MADE_INTO_RECORDS:
            check_row_limit(context, by_type[kind], f"{kind} entries in its log")
        return {"log": log, "log_by_type": by_type, "_hero_names": heroes}


def _with_shared_heroes(context: Context, heroes: HeroNames, log: pl.DataFrame) -> pl.DataFrame:
    """Fill in the players for the names that several of them had."""
    unclear: dict[int, str] = {}
    for role, (name, team) in _ROLES.items():
        rows = log["entry", name, "tick", team].filter(pl.col(name).is_in(heroes.shared))
        slots = []
        for entry, hero, tick, side in with_deadline(context, rows.iter_rows()):
            first, *others = heroes.candidates(hero, tick, side)
            slots.append(None if others else first)
            if others:
                unclear[entry] = hero
        if slots:
            log = log.with_columns(
                log[role].scatter(rows["entry"], pl.Series(slots, dtype=pl.Int64))
            )
    if unclear:
        warn_unknown(
            context,
            f"several players have the hero {' and '.join(sorted({*unclear.values()}))}, and "
            f"{len(unclear):,} of the log's entries do not say which is meant. Their tallies "
            "leave those out, and their figures are None unless the entities tell them",
        )
    return log


def candidates(context: Context, entry: dict[str, Any], role: str) -> list[int]:
    """The slots that a row of `log` can mean in a role such as `target_player`."""
    name, team = _ROLES[role]
    return context["_hero_names"].candidates(entry[name], entry["tick"], entry[team])


def told_players(context: Context, rows: pl.DataFrame, *roles: str) -> list[ParsedPlayer]:
    """The players whose part in these rows of `log` is certain, so that a sum over them holds."""
    if not context.match.has_combat_log:
        return []
    heroes, unclear = context["_hero_names"], set[int]()
    for role in roles if heroes.shared else ():
        names = rows.filter(pl.col(role).is_null())[_ROLES[role][0]].unique()
        unclear.update(slot for name in names for slot in heroes.owners.get(name, ()))
    return [player for player in with_heroes(context) if player.player_id not in unclear]


def full_entries(context: Context, rows: pl.DataFrame) -> Iterator[CombatLogEntry]:
    """The records of these rows of `log`, with all that was sent."""
    return records_of(CombatLogEntry, context["raw_log"][rows["entry"]])


def entries(context: Context, log_type: str) -> pl.DataFrame:
    """The rows of `log` of one type."""
    found = context["log_by_type"].get(log_type)
    return context["log"].clear() if found is None else found


def modifier_entries(context: Context, *names: str) -> pl.DataFrame:
    """The rows of `log` that add or remove these modifiers."""
    is_modifier = pl.col("log_type").is_in(["MODIFIER_ADD", "MODIFIER_REMOVE"])
    rows = context["log"].filter(pl.col("inflictor_name").is_in(names), is_modifier)
    return check_row_limit(context, rows, f"entries for {' or '.join(names)}")


def killer_of(death: dict[str, Any]) -> int | None:
    """The player who dealt the last hit of a DEATH row."""
    source = death["source_player"]
    return death["attacker_player"] if source is None else source


class Announcements(Extractor):
    """Reads the chat events: `tick`, `type`, `value`, the first two ids as sent (`p1`, `p2`), and
    those as slots (`player_id`, `other_player`)."""

    provides = ("announcements",)
    needs = ("players",)

    def listens(self, context: Context) -> Queries:
        return {"events": Messages(context.spec.match_messages.chat_event)}

    def extract(self, context: Context, frames: Frames) -> Results:
        events = frames["events"].select(
            "tick",
            "type",
            pl.col("value").fill_null(0),
            p1=pl.col("playerid_1").fill_null(-1),
            p2=pl.col("playerid_2").fill_null(-1),
        )
        slots = {"player_id": slot_of(context, "p1"), "other_player": slot_of(context, "p2")}
        return {"announcements": plain(events).with_columns(**slots)}


def announced(context: Context, *kinds: str) -> list[dict[str, Any]]:
    """The chat events that these rows of the spec name, each with its row's name as `kind`."""
    names = {getattr(context.spec.chat_events, kind): kind for kind in kinds}
    events = context["announcements"].filter(pl.col("type").is_in(list(names)))
    return [{**event, "kind": names[event["type"]]} for event in events.iter_rows(named=True)]
