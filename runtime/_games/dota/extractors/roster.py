"""Who played, in which slot, and which entities were their real heroes."""

import re
from typing import Any

import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Queries, Results
from runtime._games.dota.extractors.common.columns import (
    by_element,
    changed,
    globs,
    looked_up,
    of_players,
    own_handle,
    slot_of,
)
from runtime._games.dota.extractors.common.flat_arrays import (
    in_any_layout,
)
from runtime._games.dota.extractors.entities import followed
from runtime._games.dota.model import catalog
from runtime._games.dota.model.player import ParsedPlayer
from runtime._query.clock.game_clock import LARGEST_NUMBER
from runtime._query.queries import BareSample, Changes


class Roster(Extractor):
    """Seats the players, and follows their heroes.

    `heroes` has a row for each entity that a player's hero handle came to point at, and
    `selections` the players' rows of the player resource at each change."""

    provides = (
        *("players", "heroes", "selections"),
        *of_players(
            "player_id player_name steam_id account_id hero_name hero_id hero_variant team",
            "is_radiant team_slot player_slot replay_player_id is_bot",
        ),
    )
    needs = ("entities",)

    def listens(self, context: Context) -> Queries:
        fields = globs(*in_any_layout(context, vars(context.spec.player_fields)).values())
        resource = context.spec.roster.players
        hero, facet = context.spec.match_classes.hero, context.spec.match_fields.facet_key
        return {
            "players": BareSample(resource, fields, on_change=fields, missing_ok=True),
            "facets": Changes(hero, facet, missing_ok=True),
        }

    def extract(self, context: Context, frames: Frames) -> Results:
        fields = in_any_layout(context, vars(context.spec.player_fields))
        rows = by_element(frames["players"], fields)
        players = context.match.players
        latest = _latest(rows)
        for seat in _seats(context, rows):
            players.append(_player(context, seat, latest[seat["element"]]))
        rows = rows.with_columns(player_id=slot_of(context, "element")).drop_nulls("player_id")
        handles = rows.select("tick", "player_id", handle="hero_handle").filter(
            pl.col("handle") != context.spec.handles.none
        )
        heroes = followed(context, changed(handles, ["handle"], "player_id"))
        facets = dict(frames["facets"].select(own_handle(context), "value_uint").iter_rows())
        last = heroes.drop_nulls("class").unique("player_id", keep="last")
        for hero in last.iter_rows(named=True):
            _name_hero(context, player := players[hero["player_id"]], hero)
            player.hero_variant = (facets.get(hero["handle"]) or 0) & 0xFF or player.hero_variant
        return {"heroes": heroes, "selections": rows}


def _seats(context: Context, rows: pl.DataFrame) -> list[dict[str, Any]]:
    """The rows of the two sides, at the last moment at which they were fullest."""
    ids = context.spec.match_ids
    playing = rows.filter(pl.col("team").is_in([ids.radiant, ids.dire]))
    fullest = playing.filter(pl.len().over("row") == pl.len().over("row").max())
    last = fullest.filter(pl.col("row") == pl.col("row").max())
    return last.head(context.spec.match_rules.players).to_dicts()


def _latest(rows: pl.DataFrame) -> dict[int, dict[str, Any]]:
    """Return each player's last real values, since the game may blank one who leaves."""
    name, numbers = pl.col("player_name"), ("steam_id", "hero_id", "hero_variant")
    latest = rows.group_by("element").agg(
        name.filter(name != "").last(), *(pl.col(n).filter(pl.col(n) > 0).last() for n in numbers)
    )
    return latest.rows_by_key("element", named=True, unique=True)


def _player(context: Context, seat: dict[str, Any], latest: dict[str, Any]) -> ParsedPlayer:
    ids, before = context.spec.match_ids, context.match.players
    team, team_slot, steam_id = seat["team"], seat["team_slot"], latest["steam_id"]
    account_id = (steam_id or 0) - ids.first_steam_id
    if team_slot is None or team_slot < 0:
        team_slot = sum(player.team == team for player in before)
    return ParsedPlayer(
        player_id=len(before),
        player_name=latest["player_name"],
        steam_id=steam_id,
        account_id=account_id if 0 < account_id < LARGEST_NUMBER else None,
        hero_name=catalog.hero_name(latest["hero_id"]),
        hero_id=latest["hero_id"],
        hero_variant=latest["hero_variant"],
        team=team,
        is_radiant=team == ids.radiant,
        team_slot=team_slot,
        player_slot=team_slot + (0 if team == ids.radiant else ids.dire_slots),
        replay_player_id=seat["element"],
        is_bot=seat["is_bot"],
    )


def _name_hero(context: Context, player: ParsedPlayer, hero: dict[str, Any]) -> None:
    """Name a player's hero. The replay's own name is right for however new a hero."""
    suffix = hero["class"].removeprefix(context.spec.match_classes.hero.rstrip("*"))
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", suffix).lower()
    by_class = context.spec.match_names.hero_prefix + words
    player.hero_name = hero["entity_name"] or player.hero_name or by_class
    player.hero_id = player.hero_id or catalog.hero_id(player.hero_name)


def hero_owners(context: Context) -> dict[int, int]:
    """The slot of each real hero's handle. After a swap, the later owner's."""
    return dict(context["heroes"].select("handle", "player_id").iter_rows())


def side_of_data(context: Context) -> pl.Expr:
    """The team of each row of a side's data."""
    ids, classes = context.spec.match_ids, context.spec.match_classes
    teams = {classes.radiant_data: ids.radiant, classes.dire_data: ids.dire}
    return looked_up(pl.col("class"), teams).alias("team")
