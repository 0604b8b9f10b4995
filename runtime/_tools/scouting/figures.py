"""Sums up the matches. Each function gives one frame of a `Scouting`, which describes its columns.

Where a dataset has no analysis table, the default table with the nearest facts stands in.
"""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cache
from itertools import pairwise

import polars as pl
from polars import col

from runtime._games.dota.analysis.rules import load_rules
from runtime._games.dota.model.teams import RADIANT
from runtime._games.dota.report.story import hero_title, item_title
from runtime._tools.scouting.subject import account_id
from runtime._tools.scouting.tables import all_rows, batches, has, tally

_MINUTES = (0, 10, 20, 30)
STRETCHES = ("pre-game", *(f"{a}-{b}" for a, b in pairwise(_MINUTES)), f"{_MINUTES[-1]}+")
WARD_TYPES = ("observer", "sentry")
OUTCOMES = ("won", "even", "lost", "nothing", "unknown")
CELL = 400
"""The side of a square of the heat map, in world units."""
ROUTE_MATCHES = 10
"""Routes are kept for so many of the latest matches on each side: more cannot be told apart."""
SOURCES = {
    "wards": ("wards",),
    "smokes": ("smoke_outcomes", "smoke_events"),
    "smoke_outcomes": ("smoke_outcomes",),
    "smoke_map": ("smoke_outcomes", "smoke_events"),
    "smoke_routes": ("smoke_routes",),
    "lanes": ("lane_results",),
    "roshans": ("roshan_conversions", "objectives"),
    "conversions": ("roshan_conversions",),
    "heroes": ("player_summary",),
    "items": ("item_timings", "player_purchase_log"),
    "draft": ("draft",),
}
"""For each figure, the tables that can give it. A match needs one of them."""

_STRETCH = pl.Enum(STRETCHES)
_BASIS = {"matches": pl.len().cast(pl.Int64), "partial_matches": col("is_partial").sum().cast(int)}
_IS_OWN_TEAM = col("team") == col("own_team")
_IS_OWN = _IS_OWN_TEAM & (col("own_player").is_null() | (col("player_id") == col("own_player")))
_IS_RADIANT = col("own_team") == RADIANT


def has_tables(matches: pl.DataFrame, figure: str) -> pl.Series:
    """Tell for each match whether its dataset has what a figure needs."""
    found = pl.DataFrame({table: has(matches, table) for table in SOURCES[figure]})
    is_there = found.select(pl.any_horizontal(pl.all())).to_series()
    return is_there & has(matches, "player_summary") if figure == "items" else is_there


def basis(matches: pl.DataFrame, figure: str) -> pl.DataFrame:
    """Keep the matches that a figure rests on."""
    matches = matches.filter(has_tables(matches, figure))
    if figure.startswith("smoke"):  # only the combat log tells of smokes
        matches = matches.filter(col("has_combat_log").fill_null(True))
    if figure in ("roshans", "conversions", "items"):
        # After a late start, the first Roshan or Blink Dagger to be seen may not be the first.
        matches = matches.filter(col("first_second").fill_null(0) <= 0)
    if figure in ("smoke_map", "smoke_routes"):
        matches = matches.filter(pl.int_range(pl.len()).over("side") < ROUTE_MATCHES)
    return matches


def coverage(matches: pl.DataFrame) -> pl.DataFrame:
    counts = (
        basis(matches, figure).group_by("side").agg(figure=pl.lit(figure), **_BASIS).sort("side")
        for figure in SOURCES
    )
    return pl.concat(counts).select("figure", "side", *_BASIS)


def _with_basis(frame: pl.DataFrame, matches: pl.DataFrame, figure: str) -> pl.DataFrame:
    return frame.join(basis(matches, figure).select(**_BASIS), how="cross", maintain_order="left")


def _stretch(seconds: str) -> pl.Expr:
    passed = pl.sum_horizontal(col(seconds) >= 60 * minute for minute in _MINUTES)
    names = passed.replace_strict(dict(enumerate(STRETCHES)), return_dtype=_STRETCH)
    return names.alias("stretch")


def _stretches(matches: pl.DataFrame) -> pl.DataFrame:
    """Count, for each side and stretch, the matches whose replay reaches into it."""
    first = pl.when(col("first_second") > 0).then("first_second").otherwise(-1)
    spans = matches.with_columns(first_second=first).with_columns(
        first=_stretch("first_second"), last=_stretch("last_second")
    )
    every = spans.join(pl.Series("stretch", STRETCHES, _STRETCH).to_frame(), how="cross")
    reached = every.filter(col("first") <= col("stretch"), col("stretch") <= col("last"))
    return reached.group_by("side", "stretch").agg(**_BASIS)


def _by_stretch(counts: pl.DataFrame, grid: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """Put counts on a grid of stretches, with 0 where a stretch was played and nothing happened."""
    joined = counts.join(grid, keys, "full", coalesce=True)
    return joined.with_columns(pl.exclude(keys).fill_null(0)).sort(keys)


def _mean(total: str, count: str) -> pl.Expr:
    return pl.when(col(count) > 0).then(col(total) / col(count))


def _timings(counts: pl.DataFrame, keys: list[str], name: str) -> pl.DataFrame:
    """Turn the `count` of each whole `second` into a total, a median and a range."""
    second, passed, total = col("second"), col("count").cum_sum(), col("count").sum()
    below, above = second.filter(2 * passed >= total), second.filter(2 * passed > total)
    return (
        counts.drop_nulls("second")
        .sort("second")
        .group_by(keys)
        .agg(
            total.alias(name),
            median_seconds=(below.first() + above.first()) / 2,
            earliest_seconds=second.min(),
            latest_seconds=second.max(),
        )
    )


def _ward_rows(matches: pl.DataFrame) -> Iterator[pl.DataFrame]:
    for rows in batches(matches, "wards"):
        yield rows.filter(_IS_OWN, col("game_time").is_not_null())


def wards(matches: pl.DataFrame) -> pl.DataFrame:
    keys = "side", _stretch("game_time"), "ward_type"
    counts = tally(_ward_rows(matches), *keys, wards=pl.len(), destroyed=col("killed_tick").count())
    kinds = pl.DataFrame({"ward_type": WARD_TYPES})
    grid = _stretches(basis(matches, "wards")).join(kinds, how="cross")
    return _by_stretch(counts, grid, ["side", "stretch", "ward_type"])


def ward_spots(matches: pl.DataFrame) -> pl.DataFrame:
    placed = (rows.filter((col("x") + col("y")).is_finite()) for rows in _ward_rows(matches))
    cell = [(col(axis) // CELL).alias(f"cell_{axis}") for axis in "xy"]
    sums = {"x": col("x").sum(), "y": col("y").sum(), "wards": pl.len()}
    keys: list[str | pl.Expr] = ["side", _stretch("game_time"), "ward_type", *cell]
    return (
        tally(placed, *keys, **sums, destroyed=col("killed_tick").count())
        .with_columns(col("x", "y") / col("wards"))
        .join(_stretches(basis(matches, "wards")), ["side", "stretch"], "left")
        .sort("side", "stretch", "ward_type", -col("wards"), "cell_x", "cell_y")
        .drop("cell_x", "cell_y")
    )


def _smoke_rows(matches: pl.DataFrame) -> Iterator[pl.DataFrame]:
    for rows in batches(matches, "smoke_outcomes"):
        yield rows.filter(_IS_OWN_TEAM).rename({"activation_game_time": "game_time"})
    for rows in batches(matches.filter(~has(matches, "smoke_outcomes")), "smoke_events"):
        zero = pl.lit(0, pl.Int64)
        yield rows.filter(_IS_OWN_TEAM).with_columns(
            outcome=pl.lit("unknown"), kills=zero, losses=zero
        )


def smokes(matches: pl.DataFrame) -> pl.DataFrame:
    matches = basis(matches, "smokes")
    counts = tally(
        _smoke_rows(matches),
        *("side", _stretch("game_time")),
        smokes=pl.len(),
        **{outcome: (col("outcome") == outcome).sum() for outcome in OUTCOMES},
        kills=col("kills").sum(),
        losses=col("losses").sum(),
    )
    return _by_stretch(counts, _stretches(matches), ["side", "stretch"])


def smoke_routes(matches: pl.DataFrame) -> pl.DataFrame:
    latest = basis(matches, "smoke_map")
    keys = ["match", "smoke_event_index"]
    facts = col(*keys, "match_id", "side"), _stretch("game_time"), col("outcome", "game_time")
    starts = pl.concat(
        rows.select(*facts, x="activation_x", y="activation_y") for rows in _smoke_rows(latest)
    )
    steps = all_rows(latest, "smoke_routes").select(*keys, "game_time", "x", "y")
    steps = starts.drop("game_time", "x", "y").join(steps, keys)
    points = pl.concat([starts, steps]).filter((col("x") + col("y")).is_finite())
    return points.sort(*keys, "game_time", maintain_order=True)


def lanes(matches: pl.DataFrame) -> pl.DataFrame:
    ids = pl.when(_IS_RADIANT).then("radiant_player_ids").otherwise("dire_player_ids")
    is_there = col("own_player").is_null() | ids.list.contains(col("own_player"))
    known = (
        rows.filter(is_there, col("winner") != "unknown")
        for rows in batches(matches, "lane_results")
    )
    # The Radiant's safe lane is the bottom one, and the Dire's the top one.
    side_lane = pl.when((col("lane") == "bot") == _IS_RADIANT).then(pl.lit("safe"))
    lane = pl.when(lane="mid").then("lane").otherwise(side_lane.otherwise(pl.lit("off")))
    is_won, is_drawn = col("winner") == col("side").cast(str), col("winner") == "draw"
    sign = pl.when(_IS_RADIANT).then(1).otherwise(-1)
    counts = tally(
        known,
        *("minute", lane.cast(pl.Enum(["safe", "mid", "off"])).alias("lane")),
        won=is_won.sum(),
        drawn=is_drawn.sum(),
        lost=(~is_won & ~is_drawn).sum(),
        net_worth_lead=(sign * col("radiant_net_worth_lead")).sum(),
        xp_lead=(sign * col("radiant_xp_lead")).sum(),
        uneven=(col("radiant_player_ids").list.len() != col("dire_player_ids").list.len()).sum(),
        **_BASIS,
    )
    means = col("net_worth_lead", "xp_lead") / col("matches")
    return counts.with_columns(means).sort("minute", "lane")


def _by(team: str) -> pl.Expr:
    who = (col(team) == col("own_team")).replace_strict({True: "team", False: "opponent"})
    return who.fill_null("unknown").cast(pl.Enum(["team", "opponent", "unknown"])).alias("by")


def _roshan_rows(matches: pl.DataFrame) -> Iterator[pl.DataFrame]:
    for rows in batches(matches, "roshan_conversions"):
        yield rows.select(_by("roshan_team"), roshan="rosh_number", time="rosh_game_time")
    for rows in batches(matches.filter(~has(matches, "roshan_conversions")), "objectives"):
        kills = rows.filter(type="roshan")
        yield kills.select(_by("killer_team"), roshan="kill_number", time="game_time")


def roshans(matches: pl.DataFrame) -> pl.DataFrame:
    matches = basis(matches, "roshans")
    # The clock's floats can fall a hair short of a whole second.
    second = col("time").round(2).floor().cast(pl.Int64).alias("second")
    counts = tally(_roshan_rows(matches), "roshan", "by", second, count=pl.len())
    timings = _timings(counts, ["roshan", "by"], "kills").sort("roshan", "by")
    return _with_basis(timings, matches, "roshans")


def conversions(matches: pl.DataFrame) -> pl.DataFrame:
    gains = "fights_won", "fights_lost", "towers_taken", "barracks_taken", "net_worth_swing"
    counts = tally(
        batches(basis(matches, "conversions"), "roshan_conversions"),
        *(col("rosh_number").alias("roshan"), _by("conversion_team")),
        conversions=pl.len(),
        aegis_consumed=(col("aegis_fate") == "consumed").sum(),
        aegis_expired=(col("aegis_fate") == "expired").sum(),
        with_building=(col("towers_taken") + col("barracks_taken") > 0).sum(),
        **{name: col(name).sum() for name in gains},
        swings=col("net_worth_swing").count(),
        incomplete=(col("analysis_status") != "complete").sum(),
    )
    counts = counts.with_columns(net_worth_swing=_mean("net_worth_swing", "swings")).drop("swings")
    return _with_basis(counts.sort("roshan", "by"), matches, "conversions")


def _roster(matches: pl.DataFrame) -> pl.DataFrame:
    """List who played which hero in each match, under their latest name."""
    own = pl.concat(rows.filter(_IS_OWN) for rows in batches(matches, "player_summary"))
    latest = col("player_name").drop_nulls().first().over("account_id")
    return own.with_columns(account_id=account_id()).with_columns(
        player_name=pl.when(col("account_id").is_null()).then("player_name").otherwise(latest),
        hero=col("hero_name").map_elements(hero_title, pl.String),
    )


_WHO = ["account_id", "player_name", "hero_name", "hero"]


def heroes(matches: pl.DataFrame) -> pl.DataFrame:
    # A partial match's figures are not final, so the means leave it out.
    means = col("kills", "deaths", "assists", "gold_per_min").filter(~col("is_partial")).mean()
    results = {"wins": col("is_win").sum().cast(int), "losses": (~col("is_win")).sum().cast(int)}
    played = _roster(matches).drop_nulls("hero_name").group_by(_WHO).agg(means, **results, **_BASIS)
    return played.sort("player_name", "account_id", -col("matches"), "hero")


def _item_rows(matches: pl.DataFrame) -> Iterator[pl.DataFrame]:
    for rows in batches(matches, "item_timings"):
        yield rows.filter("is_major").select("key", "player_id", "item", second="game_time_s")
    for rows in batches(matches.filter(~has(matches, "item_timings")), "player_purchase_log"):
        firsts = rows.group_by("key", "player_id", item="value_name")
        bought = firsts.agg(second=col("game_time_s").min())
        yield bought.filter(col("item").map_elements(_is_major, pl.Boolean))


@cache
def _is_major(item: str) -> bool:
    rules, name = load_rules(None).analysis_items, item.removeprefix("item_")
    return not any(fnmatchcase(name, glob) for glob in ("", *rules.unlisted, *rules.minor))


def items(matches: pl.DataFrame) -> pl.DataFrame:
    roster = _roster(basis(matches, "items")).select("key", "player_id", "is_partial", *_WHO)
    own = (rows.join(roster, ["key", "player_id"]) for rows in _item_rows(matches))
    timings = _timings(
        tally(own, *_WHO, "item", "second", count=pl.len()), [*_WHO, "item"], "times"
    )
    titles = timings["item"].map_elements(item_title, pl.String).alias("title")
    return (
        timings.insert_column(len(_WHO) + 1, titles)
        .join(roster.group_by(_WHO).agg(**_BASIS), _WHO, nulls_equal=True)
        .sort("player_name", "account_id", "hero", "median_seconds", "item")
    )


def _draft_rows(matches: pl.DataFrame) -> Iterator[pl.DataFrame]:
    # A phase is a round of bans and the picks after it, whatever order the patch has.
    starts = ~col("is_pick") & col("is_pick").shift(fill_value=False)
    phase = (starts.cum_sum() + 1).cast(pl.Int64)
    phases = pl.when(phase.max() > 1).then(phase).over("key").alias("phase")
    for rows in batches(matches, "draft"):
        yield rows.drop_nulls("team").with_columns(phases, _by("team"))


def draft(matches: pl.DataFrame) -> pl.DataFrame:
    action = pl.when("is_pick").then(pl.lit("pick")).otherwise(pl.lit("ban")).alias("action")
    counts = tally(
        _draft_rows(matches),
        *("phase", "by", action, "hero_id", "hero_name"),
        times=pl.len(),
        wins=col("is_win").sum(),
        losses=(~col("is_win")).sum(),
    )
    name = pl.coalesce("hero_name", pl.format("hero {}", "hero_id"))
    titles = counts.select(hero=name.map_elements(hero_title, pl.String)).to_series()
    counts = counts.insert_column(counts.get_column_index("times"), titles)
    counts = counts.sort("phase", "by", "action", -col("times"), "hero", nulls_last=True)
    drafts = tally(
        (rows.unique(["key", "phase"]) for rows in _draft_rows(matches)), "phase", **_BASIS
    )
    return counts.join(drafts, "phase", nulls_equal=True, maintain_order="left")
