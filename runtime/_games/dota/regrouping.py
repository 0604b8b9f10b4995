"""A parsed match's deaths, grouped into fights anew by other thresholds."""

import polars as pl

from runtime._core.spec.layers import SpecPaths
from runtime._games.dota.analysis.rules import with_given
from runtime._games.dota.analysis.view import MatchView
from runtime._games.dota.extractors.columns import as_of, looked_up, plain
from runtime._games.dota.extractors.fights import FightBuilder, deeds_of, fight_deeds
from runtime._games.dota.model.fights import Fight
from runtime._games.dota.model.match import MatchData


def find_fights(
    match: MatchData,
    *,
    window_s: float | None = None,
    radius: float | None = None,
    specs: SpecPaths = (),
) -> list[Fight]:
    """Group the deaths into fights again, without parsing again. The match is left as it is.

    A death joins a fight within `radius` whose last death was less than `window_s` seconds of play
    before. None stands for the spec's value, and `math.inf` as the radius groups by time alone.
    """
    view = MatchView(match, specs)
    given = with_given(view.rules.match_rules, window_s=window_s, fight_radius=radius)
    ticks = given.fight_ticks if window_s is None else round(window_s * view.clock.ticks_per_second)
    builder = FightBuilder(match, view.clock, ticks, given.fight_radius)
    for tick, slot in sorted((d.tick, p.player_id) for p in match.players for d in view.deaths(p)):
        builder.add_death(tick, slot)
    if not builder.fights:
        return []
    heroes = [player.hero_name for player in match.players]
    told = {
        p.hero_name: p.player_id
        for p in match.players
        if p.hero_name and heroes.count(p.hero_name) == 1
    }
    log = _log_with_players(view, told)
    kinds = fight_deeds(lambda kind: log.filter(log_type=kind), log.filter(view.is_felt_damage))
    for during in builder.windows(_with_places(view, deeds_of(kinds))):
        builder.credit_near(during)
    known = {*told.values()} if view.has_log else set()
    return builder.finish({field: known for field, (*_, key) in kinds.items() if key is None})


def _log_with_players(view: MatchView, slots: dict[str, int]) -> pl.DataFrame:
    """Give the log with those of the extractors' columns that a fight's sums read."""
    source = pl.when(pl.col("damage_source_name") != "").then("damage_source_name")
    log = plain(view.log).with_columns(
        pl.col("^(attacker|target)_is_(hero|illusion)$").fill_null(False)
    )
    return log.with_columns(
        time="game_time_s",
        source_player=looked_up(source.otherwise("attacker_name"), slots),
        attacker_player=looked_up(pl.col("attacker_name"), slots),
        target_player=looked_up(pl.col("target_name"), slots),
        on_real_hero=pl.col("target_is_hero") & ~pl.col("target_is_illusion"),
    )


def _with_places(view: MatchView, deeds: pl.DataFrame) -> pl.DataFrame:
    # Each sample is put off a little, so that the earlier one wins a tie.
    places = pl.concat(
        pl.DataFrame({"tick": track.tick + 0.25, "x": track.x, "y": track.y}).with_columns(
            player_id=pl.lit(slot, pl.Int64)
        )
        for slot, track in view.tracks.items()
    )
    return as_of(deeds.cast({"tick": pl.Float64}), places, "player_id", "nearest")
