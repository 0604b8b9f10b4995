"""The combat log and the game's announcements, with the players that they mean."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Queries, Results
from runtime._games.dota.extractors.common.columns import plain, slot_of, with_heroes
from runtime._games.dota.extractors.common.entries import ROLES, Entries
from runtime._games.dota.extractors.common.hero_names import HeroNames
from runtime._games.dota.extractors.common.witnesses import warn_unknown
from runtime._games.dota.model.player import ParsedPlayer
from runtime._model.bounds import require_within, with_deadline
from runtime._model.extractor import Later
from runtime._query.frames.arrays import Mask
from runtime._query.handlers.message_fields import MessageFields

_MADE_INTO_RECORDS = ("DEATH", "PURCHASE", "BUYBACK")


class Log(Extractor):
    """Finds the players whom each entry of the combat log means.

    `log` has the columns that totals are made from, and these:
    `entry`, the row in `raw_log`; `time`; `source`, the owner behind the attacker; the slots
    `source_player`, `attacker_player` and `target_player`; `on_real_hero`; `target_key`, which
    marks illusions; and `inflictor`, the short name. `_log` has the same rows as `Entries`.
    """

    provides = ("log", "_log", "_hero_names", "has_combat_log")
    needs = ("_sent_log", "players", "heroes")

    def extract(self, context: Context, frames: Frames) -> Results:
        heroes = HeroNames(context)
        owners = {name: slots[0] for name, slots in heroes.owners.items() if len(slots) == 1}
        log = Entries(context["_sent_log"], context.spec.match_names.item_prefix, owners)
        if heroes.shared:
            _tell_shared_heroes(context, heroes, log)
        # Before the horn a log can be empty because nothing has happened.
        match = context.match
        match.has_combat_log = len(log) > 0 or match.game_start_tick is None
        if not match.has_combat_log and match.players:
            warn_unknown(
                context,
                "the replay has no combat log, like any that is recorded from the console. "
                "Figures that only a log tells are None, and its tallies and lists are empty",
            )
        for kind in _MADE_INTO_RECORDS:
            require_within(
                context, "match_records", len(log.of_type(kind)), f"{kind} entries in its log"
            )
        return {"log": Later(log.frame), "_log": log, "_hero_names": heroes}


def _tell_shared_heroes(context: Context, heroes: HeroNames, log: Entries) -> None:
    """Fill in the players for the names that several of them had."""
    unclear: dict[int, str] = {}
    for role, (name, team) in ROLES.items():
        rows, slots = log.where(log.is_among(name, *heroes.shared)), []
        for entry, hero, tick, side in with_deadline(
            context, rows.tuples("entry", name, "tick", team)
        ):
            first, *others = heroes.candidates(hero, tick, side)
            slots.append(-1 if others else first)
            if others:
                unclear[entry] = hero
        rows.set_slots(role, slots)
    if unclear:
        warn_unknown(
            context,
            f"several players have the hero {' and '.join(sorted({*unclear.values()}))}, and "
            f"{len(unclear):,} of the log's entries do not say which is meant. Their tallies "
            "leave those out, and their figures are None unless the entities tell them",
        )


def candidates(context: Context, entry: dict[str, Any], role: str) -> list[int]:
    """List the slots that a row of `log` can mean in a role such as `target_player`."""
    name, team = ROLES[role]
    return context["_hero_names"].candidates(entry[name], entry["tick"], entry[team])


def told_players(context: Context, rows: Entries, *roles: str) -> list[ParsedPlayer]:
    """List the players whose part in these entries is certain, so that a sum over them holds."""
    if not context.match.has_combat_log:
        return []
    heroes, unclear = context["_hero_names"], set[int]()
    for role in roles if heroes.shared else ():
        names = {*rows.where(rows[role] < 0).values(ROLES[role][0])}
        unclear.update(slot for name in names for slot in heroes.owners.get(name, ()))
    return [player for player in with_heroes(context) if player.player_id not in unclear]


def entries(context: Context, *log_types: str) -> Entries:
    """Give the log's entries of these types."""
    log: Entries = context["_log"]
    return log.of_type(*log_types)


def modifier_entries(context: Context, *names: str) -> Entries:
    """Give the entries that add or remove these modifiers."""
    return inflicted_by(context, names, "MODIFIER_ADD", "MODIFIER_REMOVE")


def inflicted_by(context: Context, names: Sequence[str], *log_types: str) -> Entries:
    """Give the entries of some types that have these inflictors, each to become an object."""
    log: Entries = context["_log"]
    rows = log.where(log.is_among("inflictor_name", *names)).of_type(*log_types)
    require_within(context, "match_records", len(rows), f"entries for {' or '.join(names)}")
    return rows


def is_mirror(rows: Entries) -> Mask:
    """Mark the entries between two players who have the same hero."""
    source, target = rows["source_player"], rows["target_player"]
    return (
        (rows["source"] == rows["target_name"]) & (source != target) & (source >= 0) & (target >= 0)
    )


def killer_of(death: dict[str, Any]) -> int | None:
    """Give the player who dealt the last hit of a DEATH row."""
    source = death["source_player"]
    return death["attacker_player"] if source is None else source


class Announcements(Extractor):
    """Reads the chat events: `tick`, `type`, `value`, the first two ids as sent (`p1`, `p2`), and
    those as slots (`player_id`, `other_player`)."""

    provides = ("announcements", "_announced")
    needs = ("players",)

    def listens(self, context: Context) -> Queries:
        fields = "type", "value", "playerid_1", "playerid_2"
        return {"events": MessageFields(context.spec.match_messages.chat_event, fields)}

    def extract(self, context: Context, frames: Frames) -> Results:
        events = frames["events"].select(
            "tick",
            "type",
            pl.col("value").fill_null(0),
            p1=pl.col("playerid_1").fill_null(-1),
            p2=pl.col("playerid_2").fill_null(-1),
        )
        slots = {"player_id": slot_of(context, "p1"), "other_player": slot_of(context, "p2")}
        events = plain(events).with_columns(**slots)
        return {"announcements": events, "_announced": events.to_dicts()}


def announced(context: Context, *kinds: str) -> list[dict[str, Any]]:
    """List the chat events that these rows of the spec name, each with its row's name as `kind`."""
    names = {getattr(context.spec.chat_events, kind): kind for kind in kinds}
    events = (event for event in context["_announced"] if event["type"] in names)
    return [{**event, "kind": names[event["type"]]} for event in events]
