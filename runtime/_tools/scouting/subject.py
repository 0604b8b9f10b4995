"""Finds the team or the player to scout, and lists their matches, each once."""

from typing import NamedTuple

import polars as pl
from polars import col

from runtime._errors import UnknownNameError
from runtime._games.dota.analysis.rules import load_rules
from runtime._games.dota.model.teams import DIRE, RADIANT
from runtime._tools.batch.tasks import BatchError
from runtime._tools.scouting.sources import REMEDY
from runtime._tools.scouting.tables import all_rows, batches, has, tally

SIDES = {RADIANT: "radiant", DIRE: "dire"}
_HIDDEN_ACCOUNT = 2**32 - 1
_NAMES_LISTED = 30


class Subject(NamedTuple):
    """Who is scouted."""

    id: int | None
    names: list[str]
    """The names that they played under, the latest first."""
    matches: pl.DataFrame
    """The latest first. `own_team` is their side's number, and `own_player` is null for a team."""


def distinct_matches(replays: pl.DataFrame) -> pl.DataFrame:
    """Keep the best copy of each match: a whole one, with the most tables, or else the longest."""
    matches = all_rows(all_rows(replays, "replays").with_columns(col("tables").list.len()), "match")
    spans = tally(
        batches(matches, "radiant_advantage"),
        "key",
        first_second=col("game_time_s").min(),
        last_second=col("game_time_s").max(),
    )
    matches = matches.with_columns(has_minutes=has(matches, "radiant_advantage"))
    # A match without a minute's sample ends before the horn, unless its dataset has no samples.
    assumed_end = pl.when("has_minutes").then(-1).otherwise(col("duration").fill_null(2**31))
    why_partial = pl.coalesce(
        "parse_error",
        pl.when(col("duration").is_null()).then(pl.lit("the replay ends before the match does")),
        pl.when(col("first_second") > 0).then(pl.lit("the replay starts after the horn")),
    )
    return (
        matches.join(spans, "key", "left")
        .with_columns(col("last_second").fill_null(assumed_end), partial_reason=why_partial)
        .with_columns(is_partial=col("partial_reason").is_not_null())
        .sort("is_partial", -col("tables").cast(pl.Int64), -col("last_second"), "path")
        .filter(
            pl.coalesce(col("match_id").replace(0, None).cast(str), "sha256").is_first_distinct()
        )
        # Valve's ids grow with time, and a partial replay has an id but no date.
        .sort("match_id", "start_time", "sha256", descending=True, nulls_last=True)
    )


def find_team(matches: pl.DataFrame, wanted: str) -> Subject:
    """Find a team by its id, or by a name or tag that it has had."""
    sides = [
        matches.with_row_index("age").select(
            "key",
            "age",
            id=col(f"{side}_team_id").replace(0, None),
            name=col(f"{side}_team_name"),
            tag=col(f"{side}_team_tag"),
            own_team=pl.lit(team, pl.Int64),
            own_player=pl.lit(None, pl.Int64),
        )
        for team, side in SIDES.items()
    ]
    return _find(matches, pl.concat(sides).sort("age", "own_team"), "team", wanted)


def find_player(matches: pl.DataFrame, wanted: str) -> Subject:
    """Find a player by their account id or Steam id, or by a name that they have had."""
    if not has(matches, "player_summary").any():
        raise BatchError(f"the dataset has no table `player_summary` to find a player in. {REMEDY}")
    files = matches.select("key", "folder", "replay_id")
    players = all_rows(files, "player_summary").select(
        "key",
        id=account_id(),
        name="player_name",
        tag=pl.lit(None, pl.String),
        own_team="team",
        own_player="player_id",
    )
    first_steam_id = load_rules(None).match_ids.first_steam_id
    if wanted.strip().isdecimal() and int(wanted) > first_steam_id:
        wanted = str(int(wanted) - first_steam_id)
    return _find(matches, players.filter(col("own_team").is_in([*SIDES])), "player", wanted)


def account_id() -> pl.Expr:
    """Give a player's account id, or null for a bot or a hidden account."""
    return pl.when(~col("account_id").is_in([0, _HIDDEN_ACCOUNT])).then("account_id")


def _find(matches: pl.DataFrame, entries: pl.DataFrame, kind: str, wanted: str) -> Subject:
    """Pick one team or player from the `entries`, which have a row for each in each match."""
    entries = entries.with_columns(col("name", "tag").replace("", None))
    text = wanted.strip()
    tests = [col("id").cast(str) == text, col("name") == text]
    for name in ("name", "tag"):
        tests.append(col(name).str.strip_chars().str.to_lowercase() == text.lower())
    named = next((found for test in tests if (found := entries.filter(test)).height), None)
    if named is None:
        there = _listed(entries) or "none"
        hint = ". Public matches name no teams: scout a player" if kind == "team" else ""
        raise UnknownNameError(
            f"there is no {kind} {text!r} in the {counted(matches.height)}. The {kind}s are: "
            f"{there}{hint if there == 'none' else ''}"
        )
    ids = named["id"].drop_nulls().unique().to_list()
    if len(ids) > 1:
        those = _listed(entries.filter(col("id").is_in(ids)))
        raise UnknownNameError(f"several {kind}s are called {text!r}: give one's id. {those}")
    names = pl.concat([named, entries.filter(col("id").is_in(ids))])["name"].drop_nulls().to_list()
    # A lobby can give a team's name without its id.
    own = entries.filter(col("id").is_in(ids) | (col("id").is_null() & col("name").is_in(names)))
    sides = own.unique("key", keep="first").select("key", "own_team", "own_player")
    is_radiant = col("own_team") == RADIANT
    theirs = matches.join(sides, "key", maintain_order="left").with_columns(
        match=pl.int_range(1, pl.len() + 1),
        side=col("own_team").replace_strict(SIDES, return_dtype=pl.Enum([*SIDES.values()])),
        opponent=pl.when(is_radiant).then("dire_team_name").otherwise("radiant_team_name"),
        is_win=col("radiant_win") == is_radiant,
    )
    names = own["name"].drop_nulls().unique(maintain_order=True).to_list()
    return Subject(ids[0] if ids else None, names, theirs)


def _listed(entries: pl.DataFrame) -> str:
    """List teams or players by their latest name, those with the most matches first."""
    known = (
        entries.group_by(who=pl.coalesce(col("id").cast(str), "name"), maintain_order=True)
        .agg(col("name").drop_nulls().first(), col("id").first(), pl.len())
        .drop_nulls("who")
        .sort("len", descending=True, maintain_order=True)
    )
    listed = [
        f"{name or 'no name'} ({f'id {id}, ' if id else ''}{counted(count)})"
        for _, name, id, count in known.head(_NAMES_LISTED).iter_rows()
    ]
    if known.height > _NAMES_LISTED:
        listed.append(f"and {known.height - _NAMES_LISTED} more")
    return ", ".join(listed)


def counted(count: int, one: str = "match", many: str = "matches") -> str:
    return f"{count} {one if count == 1 else many}"
