"""The tables of the match as a whole."""

import json
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any, get_args

import numpy as np
import polars as pl

from runtime import __version__
from runtime._games.dota.live.combat_log import CombatLogEntry
from runtime._games.dota.model.fights import Fight, FightPlayer, OpenDotaTeamfight
from runtime._games.dota.model.match import MatchData
from runtime._games.dota.model.vision import SmokeEvent, SmokeParticipant
from runtime._model import deferred
from runtime._model.json_writer import extra_texts, members
from runtime._model.record_columns import frame_of, from_rows, hints_of, schema_of, typed
from runtime._model.version import FORMAT_VERSION
from runtime._query.clock.game_clock import Pause

Table = Callable[[MatchData], pl.DataFrame]
INT, FLOAT, TEXT = pl.Int64(), pl.Float64(), pl.String()

_FLAGS = [f"{who}_is_{what}" for what in ("hero", "illusion") for who in ("attacker", "target")]
# For each `type` of objective: the match's field, and what to put under `name`.
_OBJECTIVES: dict[str, tuple[str, pl.Expr]] = {
    "tower": ("towers", pl.col("tower_name")),
    "barracks": ("barracks", pl.col("barracks_name")),
    "roshan": ("roshans", pl.lit("roshan")),
    "tormentor": ("tormentors", pl.lit("tormentor")),
    "shrine": ("shrines", pl.lit("shrine")),
    "wisdom_capture": ("wisdom_captures", pl.lit("wisdom")),
    "aegis": ("aegis_events", pl.col("event_type")),
    "courier_death": ("courier_deaths", pl.lit("courier")),
    "banner_plant": ("banner_plants", pl.lit("roshans_banner")),
}
_OPENDOTA_OBJECTIVE = {
    "time": INT,
    "type": TEXT,
    "key": TEXT,
    "unit": TEXT,
    **dict.fromkeys(("slot", "player_slot", "team", "killer", "value", "victim_player_slot"), INT),
}


def _records(field: str) -> Table:
    (kind,) = get_args(hints_of(MatchData)[field])
    return lambda match: frame_of(kind, getattr(match, field))


def log_frame(entries: Sequence[CombatLogEntry]) -> pl.DataFrame:
    frame = frame_of(CombatLogEntry, entries)
    present = [frame[flag].is_not_null().alias(f"{flag}_present") for flag in _FLAGS]
    return frame.hstack([*present, extra_texts(entries)])


def _match(match: MatchData) -> pl.DataFrame:
    return frame_of(MatchData, [match], lists=False).with_columns(
        duration_seconds=pl.lit(match.duration_seconds, FLOAT),
        duration_minutes=pl.lit(match.duration_minutes, FLOAT),
        format_version=pl.lit(FORMAT_VERSION, INT),
        demogram_version=pl.lit(__version__),
    )


def series_frame(
    owners: Sequence[Any], kind: type, **fields: str
) -> tuple[pl.DataFrame, list[int]]:
    """Turn each owner's lists, which have one length, into rows. Also give how many each has.

    A list that no extractor filled is null, and one that is still a column stays unread.
    """
    lists = [[_unread_or_list(owner, field) for owner in owners] for field in fields.values()]
    counts = [max(map(len, own)) for own in zip(*lists, strict=True)]
    columns = []
    for (name, field), parts in zip(fields.items(), lists, strict=True):
        dtype = schema_of(kind)[field].inner
        filled = [one if len(one) else [None] * n for one, n in zip(parts, counts, strict=True)]
        if any(isinstance(one, pl.Series) for one in filled):
            column = pl.concat([typed(pl.Series(name, one), dtype) for one in filled], rechunk=True)
        else:
            column = pl.Series(name, [*chain.from_iterable(filled)], dtype)
        columns.append(column)
    return pl.DataFrame(columns), counts


def _unread_or_list(owner: Any, field: str) -> Any:
    columns = deferred.columns_of(owner, field)
    return getattr(owner, field) if columns is None else columns.to_series()


def with_minute(frame: pl.DataFrame) -> pl.DataFrame:
    place = frame.get_column_index("game_time_s") + 1
    return frame.insert_column(place, (frame["game_time_s"] // 60).alias("minute"))


def _advantage(match: MatchData) -> pl.DataFrame:
    curves = {name: name for name in ("radiant_gold_adv", "radiant_xp_adv")}
    return with_minute(series_frame([match], MatchData, game_time_s="game_times_min", **curves)[0])


def _objectives(match: MatchData) -> pl.DataFrame:
    kinds = [
        _records(field)(match).with_columns(type=pl.lit(kind), name=name)
        for kind, (field, name) in _OBJECTIVES.items()
    ]
    together = pl.concat(kinds, how="diagonal").drop("tower_name", "barracks_name")
    first = ["type", "tick", "team", "name"]
    return together.select(*first, pl.exclude(first)).sort("tick", maintain_order=True)


def nested(
    parents: pl.DataFrame, kind: type, groups: Sequence[Sequence[Any]], make: Any = None
) -> pl.DataFrame:
    """Make a row for each record, after the columns of its parent. Each parent has one group."""
    records = [record for group in groups for record in group]
    own = make(records) if make else frame_of(kind, records)
    return under(parents, [*map(len, groups)], own)


def under(parents: pl.DataFrame, counts: list[int], own: pl.DataFrame) -> pl.DataFrame:
    """Repeat each parent's columns beside as many rows of `own` as its count."""
    places = np.repeat(np.arange(len(counts)), np.array(counts, np.int64))
    return pl.DataFrame([*parents[places], *own.drop(parents.columns, strict=False)])


def numbered(name: str, kind: type, records: Sequence[Any]) -> pl.DataFrame:
    return frame_of(kind, records).insert_column(0, pl.Series(name, np.arange(len(records)), INT))


def _fight_players(match: MatchData) -> pl.DataFrame:
    fights = numbered("fight_index", Fight, match.fights).select("fight_index")
    return nested(fights, FightPlayer, [fight.players for fight in match.fights])


def _smoke_events(match: MatchData) -> pl.DataFrame:
    return numbered("smoke_event_index", SmokeEvent, match.smoke_events)


def _smoke_members(match: MatchData) -> pl.DataFrame:
    tick = pl.col("tick").alias("activation_tick")
    smokes = _smoke_events(match).select(
        "smoke_event_index", tick, "activation_game_time_s", "activator", "team"
    )
    return nested(smokes, SmokeParticipant, [smoke.participants for smoke in match.smoke_events])


def _opendota_objectives(match: MatchData) -> pl.DataFrame:
    rows = ([*map(objective.get, _OPENDOTA_OBJECTIVE)] for objective in match.objectives)
    return from_rows(rows, _OPENDOTA_OBJECTIVE)


def _opendota_teamfights(match: MatchData) -> pl.DataFrame:
    fights = match.opendota_teamfights
    players = [json.dumps(fight.players, default=members) for fight in fights]
    return frame_of(OpenDotaTeamfight, fights).with_columns(pl.Series("players", players, TEXT))


def _guesses(match: MatchData) -> pl.DataFrame:
    rows = ((kind, name) for kind, names in match.guesses.items() for name in names)
    return from_rows(rows, {"type": TEXT, "field": TEXT})


TABLES: dict[str, Table] = {
    "match": _match,
    "radiant_advantage": _advantage,
    "combat_log": lambda match: log_frame(match.combat_log),
    "objectives": _objectives,
    "fights": lambda match: numbered("fight_index", Fight, match.fights),
    "fight_players": _fight_players,
    "smoke_events": _smoke_events,
    "smoke_members": _smoke_members,
    "pauses": lambda match: frame_of(Pause, match.game_clock.pauses if match.game_clock else []),
    "entity_visibility": _records("entity_visibility_events"),
    "guesses": _guesses,
    "opendota_objectives": _opendota_objectives,
    "opendota_teamfights": _opendota_teamfights,
    **{
        field: _records(field)
        for field in (
            *("wards", "chat", "chat_wheel", "draft", "draft_timings", "courier_snapshots"),
            *("runes", "neutral_camps", "neutral_creeps", "camp_stacks", "neutral_item_finds"),
            *("buildings", "gaps"),
            *("hero_visibility_events", "vision_modifiers", "vision_modifier_pairing_issues"),
        )
    },
}
