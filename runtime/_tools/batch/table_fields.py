"""Which of a match's fields each table is made from, so that only their extractors run."""

from collections.abc import Iterable

from runtime._games.dota.export.tables import TABLES, on_request
from runtime._games.dota.extractors.built_in import BUILT_IN
from runtime._games.dota.model.match import MatchData
from runtime._games.dota.model.player import ParsedPlayer
from runtime._model.record_columns import hints_of, schema_of

_PROVIDED = [name for extractor in BUILT_IN for name in extractor.provides]


def _of_players(*names: str) -> list[str]:
    return [f"players.{name}" for name in names]


def _series(suffix: str, *times: str) -> list[str]:
    return _of_players(*times, *(name for name in hints_of(ParsedPlayer) if name.endswith(suffix)))


_COUNTERS = (dict[str, int], dict[str, dict[str, int]])
# Any other table is named after its field: `wards`, or `player_kills_log` for `players.kills_log`.
_FIELDS = {
    "match": [name for name in schema_of(MatchData, lists=False) if name in _PROVIDED],
    "gaps": ["match_id"],  # these two come with any parse
    "guesses": ["match_id"],
    "radiant_advantage": ["game_times_min", "radiant_gold_adv", "radiant_xp_adv"],
    "objectives": [
        *("towers", "barracks", "roshans", "tormentors", "shrines", "wisdom_captures"),
        *("aegis_events", "courier_deaths", "banner_plants"),
    ],
    "opendota_objectives": ["objectives"],
    "fight_players": ["fights"],
    "smoke_members": ["smoke_events"],
    "entity_visibility": ["entity_visibility_events"],
    "player_summary": _of_players(
        *schema_of(ParsedPlayer, lists=False), "damage_by_type", "max_hero_hit"
    ),
    "player_timeseries": _series("_t", "times"),
    "players_minute": _series("_t_min", "times_min", "game_times_min"),
    "positions": _of_players("position_log"),
    "player_breakdowns": _of_players(
        *(name for name, hint in hints_of(ParsedPlayer).items() if hint in _COUNTERS)
    ),
    "player_gold_ledger_minutes": _of_players("gold_ledger"),
}


def fields_for(tables: Iterable[str]) -> list[str]:
    """List the fields that these tables are made from, for `parse(only=...)`."""
    return [field for table in tables for field in _FIELDS.get(table) or _other_fields(table)]


def _other_fields(table: str) -> list[str]:
    if table not in TABLES:
        return [*on_request()[table].needs]
    field = table.replace("player_", "players.", 1)
    return [field] if field in _PROVIDED else _PROVIDED
