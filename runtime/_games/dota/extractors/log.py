"""The combat log and the game's announcements, with the players that they mean."""

import warnings
from collections import Counter
from typing import Any

import polars as pl

from runtime._errors import ReplayWarning
from runtime._games.dota.extractors.base import Context, Extractor, Frames, Queries, Results
from runtime._games.dota.extractors.columns import looked_up, plain, slot_of, with_heroes
from runtime._model.bounds import check_row_limit
from runtime._query.queries import Messages

_KEPT = """tick log_type attacker_name damage_source_name target_name inflictor_name value_name
    value attacker_is_hero attacker_is_illusion target_is_hero target_is_illusion attacker_team
    target_team gold_reason xp_reason damage_type stun_duration will_reincarnate assist_players
    modifier_duration_s modifier_elapsed_duration_s target_source_name""".split()  # noqa: SIM905
_MADE_INTO_RECORDS = ("DEATH", "PURCHASE", "BUYBACK")


class Log(Extractor):
    """`log` has the columns of the log that totals are made from, and these:

    `entry`, the row in `raw_log`; `time`; `source`, the owner behind the attacker; the slots
    `source_player`, `attacker_player` and `target_player`; `on_real_hero`; `target_key`, which
    marks illusions; and `inflictor`, the short name. `log_by_type` has the same rows by `log_type`.
    """

    provides = ("log", "log_by_type")
    needs = ("raw_log", "players")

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
        if shared := _shared_heroes(context):
            warnings.warn(
                f"several players have the hero {shared[0]}. The log names only heroes, so an "
                "entry whose team does not tell them apart counts for none of them",
                ReplayWarning,
                stacklevel=2,
            )
        log = log.with_columns(
            source_player=_player_of(context, "source", "attacker_team"),
            attacker_player=_player_of(context, "attacker_name", "attacker_team"),
            target_player=_player_of(context, "target_name", "target_team"),
            on_real_hero=pl.col("target_is_hero") & ~is_illusion,
            target_key=pl.when(is_illusion).then("illusion_" + target).otherwise(target),
        )
        by_type = {part["log_type"][0]: part for part in log.partition_by("log_type")}
        for kind in by_type.keys() & _MADE_INTO_RECORDS:
            check_row_limit(context, by_type[kind], f"{kind} entries in its log")
        return {"log": log, "log_by_type": by_type}


def _shared_heroes(context: Context) -> list[str]:
    counts = Counter(player.hero_name for player in with_heroes(context))
    return [name for name, count in counts.items() if count > 1]


def _player_of(context: Context, name: str, team: str) -> pl.Expr:
    players, shared = with_heroes(context), _shared_heroes(context)
    slots = {p.hero_name: p.player_id for p in players if p.hero_name not in shared}
    if not shared:
        return looked_up(pl.col(name), slots)
    keys = [f"{player.hero_name} {player.team}" for player in players]
    by_team = {k: p.player_id for k, p in zip(keys, players, strict=True) if keys.count(k) == 1}
    with_team = looked_up(pl.concat_str(name, team, separator=" "), by_team)
    return looked_up(pl.col(name), slots).fill_null(with_team)


def entries(context: Context, log_type: str) -> pl.DataFrame:
    found = context["log_by_type"].get(log_type)
    return context["log"].clear() if found is None else found


def modifier_entries(context: Context, *names: str) -> pl.DataFrame:
    is_modifier = pl.col("log_type").is_in(["MODIFIER_ADD", "MODIFIER_REMOVE"])
    rows = context["log"].filter(pl.col("inflictor_name").is_in(names), is_modifier)
    return check_row_limit(context, rows, f"entries for {' or '.join(names)}")


def killer_of(death: dict[str, Any]) -> int | None:
    source = death["source_player"]
    return death["attacker_player"] if source is None else source


class Announcements(Extractor):
    """The chat events: `tick`, `type`, `value`, the first two ids as sent (`p1`, `p2`), and those
    as slots (`player_id`, `other_player`)."""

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
