"""A parsed match's deaths, grouped into fights anew by other thresholds."""

import polars as pl

from runtime._core.spec.layers import SpecPaths
from runtime._games.dota.analysis.rules import with_given
from runtime._games.dota.analysis.view import MatchView
from runtime._games.dota.extractors.common.entries import Entries
from runtime._games.dota.extractors.fights import FightBuilder, fight_deeds
from runtime._games.dota.extractors.snapshots import Track
from runtime._games.dota.live.log_columns import TEXTS, ids_of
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
    tracks = [Track(track.tick, track.x, track.y) for track in view.tracks.values()]
    builder = FightBuilder(match, view.clock, tracks, ticks, given.fight_radius)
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
    log = Entries(_with_ids(view.log), view.rules.match_names.item_prefix, told)
    kinds = fight_deeds(log, view.rules.match_ids.absorbed_damage)
    for field, deed in builder.pieces(kinds):
        builder.credit_near(field, deed)
    known = {*told.values()} if view.has_log else set()
    return builder.finish({field: known for field, (*_, key) in kinds.items() if key is None})


def _with_ids(log: pl.DataFrame) -> pl.DataFrame:
    """Give a match's log ids for its names, as in the compact form that the extractors have."""
    texts = log.select(pl.col(TEXTS).fill_null(""))
    texts = texts.cast(pl.Enum(pl.concat(column.unique() for column in texts).unique()))
    return log.with_columns(
        one if one.name == "log_type" else ids_of(one) for one in texts
    ).rechunk()
