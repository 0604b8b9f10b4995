"""gem's tables, as pandas frames. Their types follow from the records' annotations."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, repeat
from operator import attrgetter
from pathlib import Path
from typing import Any, get_args, get_origin

from runtime._games.dota.export.tables import as_pandas
from runtime._support.atomic_files import whole_files
from runtime.gem import _analysis_records as results
from runtime.gem import _match_records as records
from runtime.gem import analysis
from runtime.gem._json import to_dict
from runtime.gem._match_records import ParsedMatch, ParsedPlayer
from runtime.gem._matches import parse

DataFrame = Any
"""A `pandas.DataFrame`. pandas is an extra, and is imported only when a table is made."""
_Columns = dict[str, tuple[Any, Sequence[Any]]]
"""Each column's annotation and values, by its name."""
_Tables = Iterator[tuple[str, _Columns]]

_SUMMARY = (
    "player_id player_name hero_name hero_id steam_id account_id team is_radiant win level kills "
    "deaths assists kda kills_per_min last_hits denies net_worth gold_per_min xp_per_min "
    "total_gold total_xp gold_spent hero_damage tower_damage hero_healing stuns_dealt "
    "teamfight_participation firstblood_claimed lane lane_role is_roaming lane_last_hits "
    "lane_denies lane_total_gold lane_total_xp lane_efficiency_pct lane_gold_adv lane_xp_adv "
    "camps_stacked creeps_stacked obs_placed sen_placed observers_placed observer_uses sentry_uses "
    "purchase_tpscroll purchase_ward_observer purchase_ward_sentry rune_pickups tower_kills "
    "roshan_kills ancient_kills neutral_kills lane_kills courier_kills observer_kills sentry_kills "
    "buyback_count life_state_dead aghanims_scepter aghanims_shard moonshard gold"
)
_BREAKDOWNS = (
    "damage damage_taken damage_inflictor damage_inflictor_received damage_targets ability_targets "
    "hero_hits healing killed killed_by multi_kills kill_streaks ability_uses item_uses purchase "
    "purchase_time first_purchase_time gold_reasons xp_reasons lane_pos"
)
_EARNINGS = ("gold", "total_earned_gold", "total_earned_xp", "net_worth", "lh", "dn", "xp")
_OBJECTIVE_COLUMNS = {
    "type": str,
    "tick": int,
    "team": int,
    "name": str,
    "killer": str,
    "killer_source": str,
    "killer_team": int,
    "kill_number": int,
    "drops": list[str],
    "killer_player_id": int,
    "player_id": int,
    "event_type": str,
    "x": float,
    "y": float,
}
# The match's list, the `type` of its rows, and their `name`: a field, or else the text itself.
_OBJECTIVES = (
    ("towers", "tower", "tower_name"),
    ("barracks", "barracks", "barracks_name"),
    ("roshans", "roshan", "roshan"),
    ("tormentors", "tormentor", "npc_dota_miniboss"),
    ("shrines", "shrine", "shrine_of_wisdom"),
    ("aegis_events", "aegis", "event_type"),
    ("courier_deaths", "courier_death", "npc_dota_courier"),
    ("banner_plants", "banner_plant", "roshans_banner"),
)

# ---- Columns ----


def _of(cls: Any, rows: Iterable[Any], names: str = "", *, but: str = "") -> _Columns:
    """Take fields as columns: those named, each as `field` or `column=field`, or else all that are
    flat. A row may be None."""
    rows = list(rows)
    flat = [name for name, field in cls._fields.items() if _is_flat(field.hint)]
    columns: _Columns = {}
    for name in names.split() or [name for name in flat if name not in but.split()]:
        column, _, field = name.rpartition("=")
        get = attrgetter(field)
        values = [None if row is None else get(row) for row in rows]
        columns[column or field] = cls._fields[field].hint, values
    return columns


def _is_flat(hint: Any) -> bool:
    if get_origin(hint) in (list, tuple):
        return get_args(hint)[0] in (int, str)
    return get_origin(hint) is None and not hasattr(hint, "_fields")


def _from_dicts(rows: list[dict[str, Any]], hints: dict[str, Any]) -> _Columns:
    return {name: (hint, [row.get(name) for row in rows]) for name, hint in hints.items()}


def _nested(parents: Iterable[Any], children: str) -> tuple[list[int], list[Any], list[Any]]:
    """Give a row for each child, as three lists: its parent's index, its parent, and itself."""
    rows = [(at, p, child) for at, p in enumerate(parents) for child in getattr(p, children)]
    return [row[0] for row in rows], [row[1] for row in rows], [row[2] for row in rows]


def _series(players: list[ParsedPlayer], who: str, ticks: str, **lists: str) -> _Columns:
    """Give a row for each of a player's ticks, with the values of the lists beside them."""
    counts = [len(getattr(player, ticks)) for player in players]
    columns: _Columns = {
        name: (hint, [*chain.from_iterable(map(repeat, values, counts))])
        for name, (hint, values) in _of(ParsedPlayer, players, who).items()
    }
    for name, field in lists.items():
        own = zip(map(attrgetter(field), players), counts, strict=True)
        values = [one for series, n in own for one in [*series, *repeat(None, n - len(series))][:n]]
        columns[name] = get_args(ParsedPlayer._fields[field].hint)[0], values
    return columns


def _minutes(seconds: Sequence[int | None]) -> _Columns:
    minutes = [None if second is None else second // 60 for second in seconds]
    return {"game_time_s": (int, seconds), "minute": (int, minutes)}


# ---- The tables ----


def _usual_tables(match: ParsedMatch) -> _Tables:
    yield (
        "match",
        _of(
            ParsedMatch,
            [match],
            "game_mode leagueid radiant_win game_start_tick game_end_tick post_game_tick "
            "tower_status_radiant tower_status_dire barracks_status_radiant barracks_status_dire",
        ),
    )
    yield from _player_tables(match.players)
    leads = {name: (int, getattr(match, name)) for name in ("radiant_gold_adv", "radiant_xp_adv")}
    seconds = match.game_times_min or range(0, 60 * len(match.radiant_gold_adv), 60)
    yield "radiant_advantage", _minutes(seconds) | leads
    yield "combat_log", _of(records.CombatLogEntry, match.combat_log)
    yield "wards", _of(records.WardEvent, match.wards)
    yield "objectives", _objectives(match)
    yield "chat", _of(records.ChatEntry, match.chat)
    yield "draft", _of(records.DraftEvent, match.draft)
    yield (
        "fights",
        {"fight_index": (int, range(len(match.fights)))} | _of(records.Fight, match.fights),
    )
    indices, _, fighters = _nested(match.fights, "players")
    yield "fight_players", {"fight_index": (int, indices)} | _of(records.FightPlayer, fighters)
    yield "smoke_events", _of(records.SmokeEvent, match.smoke_events)
    indices, smokes, members = _nested(match.smoke_events, "participants")
    smoke = _of(
        records.SmokeEvent, smokes, "activation_tick=tick activation_game_time_s activator team"
    )
    yield (
        "smoke_members",
        {"smoke_event_index": (int, indices)} | smoke | _of(records.SmokeParticipant, members),
    )
    for table in (
        *("courier_snapshots", "neutral_item_finds", "hero_visibility_events"),
        *("entity_visibility", "vision_modifiers", "vision_modifier_pairing_issues"),
    ):
        field = table if table in ParsedMatch._fields else f"{table}_events"
        yield table, _of(get_args(ParsedMatch._fields[field].hint)[0], getattr(match, field))
    for log in ("kills_log", "purchase_log", "runes_log", "buyback_log"):
        _, players, entries = _nested(match.players, log)
        columns = _of(records.CombatLogEntry, entries) | _of(ParsedPlayer, players, "player_id")
        if log == "buyback_log":
            paid = {(p.player_id, one.tick): one for p in match.players for one in p.buybacks}
            buybacks = (
                paid.get((p.player_id, e.tick)) for p, e in zip(players, entries, strict=True)
            )
            columns |= _of(records.BuybackEvent, buybacks, but="tick player_slot")
        yield f"player_{log}", columns


def _player_tables(players: list[ParsedPlayer]) -> _Tables:
    summary = _of(ParsedPlayer, players, _SUMMARY)
    for field in ("damage", "damage_taken"):
        tallies = [getattr(player, f"{field}_by_type") for player in players]
        for kind in ("physical", "magical", "pure"):
            summary[f"{field}_{kind}"] = int, [tally.get(kind, 0) for tally in tallies]
    hits = [player.max_hero_hit or {} for player in players]
    for key, hint in (("value", int), ("inflictor", str), ("key", str), ("time", float)):
        summary[f"max_hero_hit_{key.replace('key', 'target')}"] = hint, [h.get(key) for h in hits]
    yield "player_summary", summary

    who = "player_id player_name hero_name team"
    lists = {name: f"{name}_t" for name in (*_EARNINGS, "hp", "max_hp", "mana", "max_mana")}
    yield "player_timeseries", _series(players, who, "times", tick="times", **lists)
    times = _series(players, who, "times_min", tick="times_min", game_time_s="game_times_min")
    lists = {name: f"{name}_t_min" for name in _EARNINGS}
    earnings = _series(players, "player_id", "times_min", **lists)
    yield "players_minute", times | _minutes(times["game_time_s"][1]) | earnings

    rows = [
        {"player_id": player.player_id, "stat": stat, "key": key, "subkey": subkey, "value": value}
        for player in players
        for stat in _BREAKDOWNS.split()
        for key, inner in getattr(player, stat).items()
        for subkey, value in (inner.items() if isinstance(inner, dict) else [(None, inner)])
    ]
    hints = {"player_id": int, "stat": str, "key": str, "subkey": str, "value": int}
    yield "player_breakdowns", _from_dicts(rows, hints)

    positions = _series(players, "player_id hero_name team", "position_log")
    for at, name in enumerate(("tick", "x", "y")):
        values = [row[at] for player in players for row in player.position_log]
        positions[name] = int if name == "tick" else float, values
    yield "positions", positions


def _objectives(match: ParsedMatch) -> _Columns:
    rows = []
    for field, kind, name in _OBJECTIVES:
        for event in getattr(match, field):
            rows.append(row := {"team": 0, **vars(event), "type": kind})
            row["name"] = row.get(name, name)
            if kind == "courier_death":
                del row["killer_source"]
    return _from_dicts(rows, _OBJECTIVE_COLUMNS)


def _analysis_tables(match: ParsedMatch) -> _Tables:
    yield "fight_positioning", _positioning(analysis.build_fight_positioning(match))

    roshans = analysis.build_rosh_conversions(match)
    of_roshans = partial(_of, results.RoshConversion, roshans)
    outline = of_roshans(
        "rosh_number rosh_tick killer_name roshan_team roshan_team_source conversion_team "
        "conversion_team_source holder_player_id holder_name aegis_pickup_tick aegis_end_tick "
        "aegis_eval_end_tick aegis_fate aegis_fate_source aegis_fate_inferred "
        "first_engagement_tick first_fight_tick first_objective_tick fight_count"
    )
    gains = _of(
        results.RoshDifferentialProfile,
        (roshan.differential_profile for roshan in roshans),
        "fight_differential conversion_towers opponent_towers unattributed_towers "
        "conversion_barracks opponent_barracks unattributed_barracks conversion_structure_value "
        "opponent_structure_value structure_delta net_worth_advantage_start "
        "net_worth_advantage_end net_worth_swing net_worth_swing_per_minute xp_advantage_start "
        "xp_advantage_end xp_swing xp_swing_per_minute conversion_forward_wards "
        "opponent_forward_wards forward_ward_delta conversion_tormentors opponent_tormentors "
        "unattributed_tormentors tormentor_delta",
    )
    yield (
        "roshan_conversions",
        outline | gains | of_roshans("analysis_status analysis_status_reasons drops"),
    )
    _, owners, fights = _nested(roshans, "fight_evidence")
    evidence = _of(results.RoshFightEvidence, fights)
    evidence = {"fight_end_tick" if k == "end_tick" else k: v for k, v in evidence.items()}
    yield "roshan_conversion_fights", _of(results.RoshConversion, owners, "rosh_number") | evidence

    routes, who = analysis.build_farming_routes(match), "player_id hero_name team"
    about = f"{who} camp_catalog_version camp_map_patch camp_topology_patch status status_reasons"
    yield (
        "farming_routes",
        _of(results.FarmingRoute, routes, about)
        | {
            "segment_count": (int, [len(route.segments) for route in routes]),
            "point_count": (int, [len(route.points) for route in routes]),
        },
    )
    _, owners, segments = _nested(routes, "segments")
    yield (
        "farming_route_segments",
        _of(results.FarmingRoute, owners, who) | _of(results.FarmingRouteSegment, segments),
    )
    visits = {(s.player_id, p.tick): s.segment_index for s in segments for p in s.points}
    _, owners, points = _nested(routes, "points")
    indices = [visits.get((r.player_id, p.tick)) for r, p in zip(owners, points, strict=True)]
    yield (
        "farming_route_points",
        _of(results.FarmingRoute, owners, who)
        | {"segment_index": (int, indices)}
        | _of(results.FarmingRoutePoint, points),
    )


def _positioning(fights: list[Any]) -> _Columns:
    _, owners, moments = _nested(fights, "snapshots")
    indices, snapshots, heroes = _nested(moments, "heroes")
    of_snapshots = partial(_of, results.FightPositionSnapshot, snapshots)
    columns = _of(
        results.FightPositioning,
        (owners[at] for at in indices),
        "fight_index fight_start_tick=start_tick engagement_start_tick first_death_tick "
        "fight_end_tick=end_tick engagement_start_source",
    )
    columns |= of_snapshots("snapshot_kind=kind snapshot_tick=tick")
    columns |= _of(results.HeroPositionEvidence, heroes, "player_id player_name")
    columns |= _of(results.HeroPositionEvidence, heroes)
    for side in ("radiant", "dire"):
        team = _of(results.TeamPositionSummary, map(attrgetter(side), snapshots), but="team")
        columns |= {f"{side}_{name}": column for name, column in team.items()}
    return columns | _of(results.FightPositionSnapshot, snapshots, but="kind tick")


def _opendota_tables(match: ParsedMatch) -> _Tables:
    numbers = ("slot", "player_slot", "team", "killer", "value", "victim_player_slot")
    hints = {"time": int, "type": str, "key": str, "unit": str} | dict.fromkeys(numbers, int)
    rows = [row | {"key": str(row["key"])} if "key" in row else row for row in match.objectives]
    yield "opendota_objectives", _from_dicts(rows, hints)
    fights = match.opendota_teamfights
    players = [json.dumps(to_dict(fight.players)) for fight in fights]
    yield (
        "opendota_teamfights",
        _of(records.OpenDotaTeamfight, fights) | {"players": (str, players)},
    )


def _ledger_tables(match: ParsedMatch) -> _Tables:
    kept = [player for player in match.players if player.gold_ledger]
    for table, rows in (
        ("player_gold_ledger", [(p, p.gold_ledger.final) for p in kept if p.gold_ledger.final]),
        (
            "player_gold_ledger_minutes",
            [(p, one) for p in kept for one in p.gold_ledger.per_minute],
        ),
    ):
        who = _of(ParsedPlayer, (player for player, _ in rows), "player_id")
        yield table, who | _of(records.GoldLedgerSnapshot, (one for _, one in rows))


GROUPS: dict[str, Callable[[ParsedMatch], _Tables]] = {
    "analysis": _analysis_tables,
    "opendota": _opendota_tables,
    "gold_ledger": _ledger_tables,
}
"""The tables that `include` can add."""

# ---- Frames and files ----


def libraries() -> tuple[Any, Any]:
    """Import pandas and PyArrow, or say how to get them."""
    as_pandas({})
    import pandas
    import pyarrow

    return pandas, pyarrow


def checked_groups(include: Iterable[str]) -> list[str]:
    wanted = {include} if isinstance(include, str) else set(include)
    if unknown := sorted(wanted - GROUPS.keys()):
        raise ValueError(f"include has {unknown}, and the groups of tables are {sorted(GROUPS)}")
    libraries()
    return [group for group in GROUPS if group in wanted]


def build_dataframes(match: ParsedMatch, *, include: Iterable[str] = ()) -> dict[str, DataFrame]:
    """Give a match's tables by name. `include` adds `analysis`, `opendota` or `gold_ledger`."""
    makers = [_usual_tables, *(GROUPS[group] for group in checked_groups(include))]
    return {name: _frame(match, columns) for make in makers for name, columns in make(match)}


def _frame(match: ParsedMatch, columns: _Columns) -> DataFrame:
    pd, pa = libraries()
    types = {int: pa.int64(), float: pa.float64(), bool: pa.bool_(), str: pa.string()}
    nullable = (pd.Int64Dtype(), pd.Float64Dtype(), pd.BooleanDtype(), pd.StringDtype())
    height = len(next(iter(columns.values()))[1])
    arrays = {"match_id": pa.array([match.match_id] * height, pa.int64())}
    for name, (hint, values) in columns.items():
        if get_origin(hint):
            joint = "," if name.endswith(("drops", "participant_ids")) else ";"
            values = [None if one is None else joint.join(map(str, one)) for one in values]
        arrays[name] = pa.array(values, types.get(hint, pa.string()))
    return pa.table(arrays).to_pandas(
        types_mapper=dict(zip(types.values(), nullable, strict=True)).get
    )


def parse_to_dataframe(path: str | Path, *, include: Iterable[str] = ()) -> dict[str, DataFrame]:
    """Parse a replay, and give `build_dataframes` of it."""
    include = checked_groups(include)
    return build_dataframes(parse(path), include=include)


def to_parquet(
    match: ParsedMatch, output_dir: str | Path, *, include: Iterable[str] = (), index: bool = False
) -> list[Path]:
    """Write `<table>.parquet` for each table, and give the paths."""
    frames = build_dataframes(match, include=include)
    paths = [Path(output_dir, f"{name}.parquet") for name in frames]
    with whole_files(output_dir) as whole_file:
        for path, frame in zip(paths, frames.values(), strict=True):
            with whole_file(path) as file:
                file.write(frame.to_parquet(index=index))
    return paths


def parse_to_parquet(
    path: str | Path, output_dir: str | Path, *, include: Iterable[str] = (), index: bool = False
) -> list[Path]:
    """Parse a replay, and write its tables as `to_parquet` does."""
    include = checked_groups(include)
    return to_parquet(parse(path), output_dir, include=include, index=index)
