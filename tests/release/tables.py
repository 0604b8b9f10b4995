"""The surface of the results: tables with their columns and types, and the keys of JSON."""

import polars as pl

from runtime import decode, encode, gem
from runtime.gem._tables import GROUPS

_OPENDOTA_RECORDS = {"radiant_team", "dire_team", "max_hero_hit"}
"""The keys of OpenDota's other dictionaries, outside lists, are data: heroes, items and so on."""
_HEROES = "CDOTA_Unit_Hero_*"


def _columns(kind, schemas):
    return {
        f"{kind} {table}": [f"{name}: {dtype}" for name, dtype in schema.items()]
        for table, schema in schemas.items()
    }


def _schemas(frames):
    return {name: frame.schema for name, frame in frames.items()}


def of_match(match, folder, names=None):
    """The default tables, or those named, in each form."""
    frames, files = match.to_dataframes(names, pandas=True), match.to_parquet(folder, names)
    return {
        **_columns("table", _schemas(match.to_dataframes(names))),
        **_columns("pandas", {name: frame.dtypes for name, frame in frames.items()}),
        **_columns("parquet", {path.stem: pl.read_parquet_schema(path) for path in files}),
    }


def on_request(clip, folder):
    """The tables that `analysis` adds. A match from JSON has not the facts for all of them."""
    match = decode.parse(clip, analysis=True)
    return of_match(match, folder, [*match.to_dataframes([], analysis=True)])


def of_dataset(dataset):
    files = sorted(dataset.glob("*/*.parquet"))
    return _columns("dataset", {path.parent.name: pl.read_parquet_schema(path) for path in files})


def of_scouting(scouting):
    frames = {name: one for name, one in vars(scouting).items() if isinstance(one, pl.DataFrame)}
    return _columns("scouting", _schemas(frames))


def of_gem():
    frames = gem.results.build_dataframes(gem.ParsedMatch(), include=GROUPS)
    return _columns("gem table", {name: frame.dtypes for name, frame in frames.items()})


def of_players():
    """The columns that name a player, in the games that have pawns and controllers."""
    builder = encode.ReplayBuilder("csgo")
    builder.declare_class("CCSPlayerController", {"m_iszPlayerName": "char[128]"})
    builder.declare_event("hurt", {"userid": "player", "attacker": "player"})
    builder.create("CCSPlayerController", {"m_iszPlayerName": "Somebody"}, index=1)
    builder.event("hurt", userid=0, attacker=0)
    with decode.open(builder.to_bytes()) as replay:
        frames = {
            "sample of players": replay.sample("CCSPlayerController", "m_iszPlayerName"),
            "events of players": replay.events(),
        }
    return _columns("query", _schemas(frames))


def of_queries(clip):
    queries = {
        "changes": decode.Changes(_HEROES, "m_iHealth"),
        "lifecycle": decode.Lifecycle(),
        "sample": decode.Sample(_HEROES, ["x", "y", "m_iHealth", "m_flMana"]),
        "sample every_seconds": decode.Sample(_HEROES, "m_iHealth", every_seconds=1),
        "sample on_change": decode.Sample(_HEROES, "m_iHealth", on_change="m_lifeState"),
        "sample of a handle": decode.Sample(_HEROES, "m_hOwnerEntity/class"),
        "combat_log": decode.CombatLog(),
        "events": decode.Events(),
        "messages": decode.Messages(),
        "messages of one kind": decode.Messages("DOTA_UM_ChatMessage"),
        "messages payload": decode.Messages("DOTA_UM_ChatMessage", payload=True),
        "modifiers": decode.Modifiers(missing_ok=True),
    }
    with decode.open(clip) as replay:
        frames = dict(zip(queries, replay.query(*queries.values()), strict=True))
        frames["fields"] = replay.fields(_HEROES)
    return _columns("query", _schemas(frames))


def of_opendota(shape):
    return keys_of(shape, "opendota match")


def keys_of(record, place):
    """The keys of a JSON object, and of the records in it, each under its place."""
    found = {}

    def visit(record, place):
        found.setdefault(place, set()).update(record)
        for key, value in record.items():
            if key in _OPENDOTA_RECORDS and isinstance(value, dict):
                visit(value, f"{place}.{key}")
            for item in value if isinstance(value, list) else ():
                if isinstance(item, dict):
                    visit(item, f"{place}.{key}[]")

    visit(record, place)
    return {item: sorted(keys) for item, keys in sorted(found.items())}
