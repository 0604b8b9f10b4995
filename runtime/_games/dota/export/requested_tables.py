"""The tables that are made only when asked for, by name or with `analysis=True`."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import polars as pl

from runtime._games.dota.analysis import needs
from runtime._games.dota.analysis.farming import farming_routes
from runtime._games.dota.analysis.geography import Camp
from runtime._games.dota.analysis.items import item_timings
from runtime._games.dota.analysis.lanes import lane_results
from runtime._games.dota.analysis.positioning import fight_positioning
from runtime._games.dota.analysis.results.economy import ItemTiming, LaneResult, LaneSide
from runtime._games.dota.analysis.results.farming import (
    FarmingRoute,
    FarmingRoutePoint,
    FarmingRouteSegment,
)
from runtime._games.dota.analysis.results.positioning import (
    FightPositioning,
    FightPositionSnapshot,
    HeroPositionEvidence,
    TeamPositionSummary,
)
from runtime._games.dota.analysis.results.roshan import (
    RoshConversion,
    RoshDifferentialProfile,
    RoshFightEvidence,
    RoshTimelineEvent,
)
from runtime._games.dota.analysis.results.smokes import SmokeAnalysis, SmokeMemberAnalysis
from runtime._games.dota.analysis.results.vision import WardLife
from runtime._games.dota.analysis.roshan import roshan_conversions
from runtime._games.dota.analysis.smokes import smoke_analysis
from runtime._games.dota.analysis.view import MatchView
from runtime._games.dota.analysis.wards import ward_lives
from runtime._games.dota.export.collected_tables import COLLECTED, collected_table
from runtime._games.dota.export.match_tables import FLOAT, INT, nested, numbered, under
from runtime._model.record_columns import frame_of, from_rows


class RequestedTable(NamedTuple):
    """A table that is no part of the default set."""

    make: Callable[[MatchView], pl.DataFrame]
    """Fills it. `view.match` is the match, and `view.once` shares work between tables."""
    needs: tuple[str, ...]
    """The fields of the match that it reads, as `only` takes them. A batch runs only their
    extractors."""


def _sides(kind: type, records: Sequence[Any]) -> list[pl.Series]:
    """Give the columns of each record's `radiant` and `dire`, under those prefixes."""
    return [
        column.alias(f"{side}_{column.name}")
        for side in ("radiant", "dire")
        for column in frame_of(kind, [getattr(record, side) for record in records])
        if column.name != "team"
    ]


def _conversions(view: MatchView) -> pl.DataFrame:
    found = view.once(roshan_conversions)
    profiles = frame_of(RoshDifferentialProfile, [one.differential_profile for one in found])
    repeated = ("conversion_team", "fights_drawn", "status", "status_reasons")
    return frame_of(RoshConversion, found).hstack(profiles.drop(repeated))


def _of_conversions(view: MatchView, kind: type, field: str) -> pl.DataFrame:
    found = view.once(roshan_conversions)
    numbers = frame_of(RoshConversion, found).select("rosh_number")
    return nested(numbers, kind, [getattr(one, field) for one in found])


def _conversion_fights(view: MatchView) -> pl.DataFrame:
    return _of_conversions(view, RoshFightEvidence, "fight_evidence").rename(
        {"end_tick": "fight_end_tick"}
    )


def _smokes(view: MatchView) -> pl.DataFrame:
    smokes = view.once(smoke_analysis)
    counts = pl.Series("member_count", [len(smoke.members) for smoke in smokes], INT)
    return numbered("smoke_event_index", SmokeAnalysis, smokes).with_columns(counts)


def _smoke_members(view: MatchView) -> pl.DataFrame:
    members = [smoke.members for smoke in view.once(smoke_analysis)]
    return nested(_smokes(view).select("smoke_event_index", "team"), SmokeMemberAnalysis, members)


def _smoke_routes(view: MatchView) -> pl.DataFrame:
    routes = [smoke.route for smoke in view.once(smoke_analysis)]
    points = from_rows(
        (p for route in routes for p in route), {"tick": INT, "x": FLOAT, "y": FLOAT}
    )
    return under(_smokes(view).select("smoke_event_index", "team"), [*map(len, routes)], points)


def _routes(view: MatchView) -> pl.DataFrame:
    routes = view.once(farming_routes)
    return frame_of(FarmingRoute, routes).with_columns(
        pl.Series("segment_count", [len(route.segments) for route in routes], INT),
        pl.Series("point_count", [len(route.points) for route in routes], INT),
    )


def _segments(view: MatchView) -> pl.DataFrame:
    segments = [route.segments for route in view.once(farming_routes)]
    return nested(
        _routes(view).select("player_id", "hero_name", "team"), FarmingRouteSegment, segments
    )


def _points(view: MatchView) -> pl.DataFrame:
    routes = view.once(farming_routes)
    numbers: list[int | None] = []
    for route in routes:
        visits = {
            p.tick: segment.segment_index for segment in route.segments for p in segment.points
        }
        numbers += [visits.get(point.tick) for point in route.points]
    who = _routes(view).select("player_id", "hero_name", "team")
    points = nested(who, FarmingRoutePoint, [route.points for route in routes])
    return points.insert_column(who.width, pl.Series("segment_index", numbers, INT))


def _positioning(view: MatchView) -> pl.DataFrame:
    found = view.once(fight_positioning)
    fights = frame_of(FightPositioning, found).rename(
        {"start_tick": "fight_start_tick", "end_tick": "fight_end_tick"}
    )
    snapshots = [snapshot for fight in found for snapshot in fight.snapshots]
    moments = nested(fights, FightPositionSnapshot, [fight.snapshots for fight in found])
    moments = moments.rename({"kind": "snapshot_kind", "tick": "snapshot_tick"})
    moments = moments.hstack(_sides(TeamPositionSummary, snapshots))
    return nested(moments, HeroPositionEvidence, [snapshot.heroes for snapshot in snapshots])


def _lanes(view: MatchView) -> pl.DataFrame:
    results = lane_results(view)
    return frame_of(LaneResult, results).hstack(_sides(LaneSide, results))


def _collected(name: str) -> RequestedTable:
    return RequestedTable(lambda view: collected_table(view.match, name), (COLLECTED[name],))


ON_REQUEST = {
    "roshan_conversions": RequestedTable(_conversions, needs.ROSHAN),
    "roshan_conversion_fights": RequestedTable(_conversion_fights, needs.ROSHAN),
    "roshan_conversion_events": RequestedTable(
        lambda view: _of_conversions(view, RoshTimelineEvent, "timeline_events"), needs.ROSHAN
    ),
    "smoke_outcomes": RequestedTable(_smokes, needs.SMOKES),
    "smoke_outcome_members": RequestedTable(_smoke_members, needs.SMOKES),
    "smoke_routes": RequestedTable(_smoke_routes, needs.SMOKES),
    "farming_routes": RequestedTable(_routes, needs.FARMING),
    "farming_route_segments": RequestedTable(_segments, needs.FARMING),
    "farming_route_points": RequestedTable(_points, needs.FARMING),
    "fight_positioning": RequestedTable(_positioning, needs.POSITIONING),
    "lane_results": RequestedTable(_lanes, needs.LANES),
    "item_timings": RequestedTable(
        lambda view: frame_of(ItemTiming, item_timings(view)), needs.ITEMS
    ),
    "ward_lives": RequestedTable(lambda view: frame_of(WardLife, ward_lives(view)), needs.WARDS),
    "camps": RequestedTable(lambda view: frame_of(Camp, view.map.camps), needs.MAP),
    **{name: _collected(name) for name in COLLECTED},
}
