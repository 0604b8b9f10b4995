"""The public functions that analyse a match. Each takes `specs`, files that change thresholds."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass

import polars as pl

from runtime._core.spec.layers import SpecPaths
from runtime._games.dota.analysis import (
    farming,
    items,
    lanes,
    positioning,
    roshan,
    smokes,
    vision,
    wards,
)
from runtime._games.dota.analysis.geography import MatchMap, survey
from runtime._games.dota.analysis.results.economy import ItemTiming, LaneResult
from runtime._games.dota.analysis.results.farming import FarmingRoute, FarmingRouteConfig
from runtime._games.dota.analysis.results.positioning import FightPositioning
from runtime._games.dota.analysis.results.roshan import RoshConversion
from runtime._games.dota.analysis.results.smokes import SmokeAnalysis
from runtime._games.dota.analysis.results.timeline import AbilityCast, FightTimeline
from runtime._games.dota.analysis.results.vision import PointVisionAssessment, WardLife
from runtime._games.dota.analysis.rules import load_rules, with_given
from runtime._games.dota.analysis.timeline import Timeline, ability_hits, damage_type_names
from runtime._games.dota.analysis.view import MatchView, checked_team, reasons, seen_by
from runtime._games.dota.live.combat_log import CombatLogEntry
from runtime._games.dota.model.match import MatchData
from runtime._games.dota.model.vision import EntityVisibilityEvent, Visibility, WardEvent
from runtime._model.rows import Rows, records_of
from runtime._support.public import public

_CAVEATS = {
    "no_horn": "The replay stops before the horn, so it has no lanes, farming routes or Roshans.",
    "no_end": "The replay stops at {end}, before play ends, so what went on then has no outcome.",
    "late_start": "The replay starts after the horn, so what came before is missing.",
    "no_log": "The match has no combat log, so smokes, casts and neutral kills are unknown.",
    "shared_hero": "Several players have one hero, and the log does not tell their deeds apart.",
    "no_positions": "The match has no positions of heroes.",
    "no_sight": "The match does not tell who saw whom.",
    "no_camps": "The match has no neutral camps, so farming routes have no visits.",
    "no_towers": "The match lacks towers, so its lanes and river are those of the standard map.",
}
_GAP = "The replay lacks {} to {}, so what happened then is missing."


@public("runtime.analysis")
@dataclass(slots=True, repr=False)
class MatchAnalysis:
    """The answers that `match.analyze()` gives."""

    smoke: list[SmokeAnalysis]
    """What came of each smoke, in the order of `match.smoke_events`."""
    roshan_conversions: list[RoshConversion]
    """What came of each Roshan and his Aegis."""
    farming_routes: list[FarmingRoute]
    """Each player's way through the camps."""
    fight_positioning: list[FightPositioning]
    """Where everyone stood in each of `match.fights`."""
    lane_results: list[LaneResult]
    """Each lane's two sides at 6 and at 10 minutes."""
    item_timings: list[ItemTiming]
    """When each player first had each item."""
    wards: list[WardLife]
    """The life of each of `match.wards`."""
    map: MatchMap
    """The lanes, the river and the camps."""
    caveats: list[str]
    """A sentence for each thing that the replay lacks, and what that costs."""

    def __repr__(self) -> str:
        counts = (
            f"{name}={len(getattr(self, name))}"
            for name in self.__dataclass_fields__
            if name != "map"
        )
        return f"<MatchAnalysis: {', '.join(counts)}>"


def analyze(match: MatchData, *, specs: SpecPaths = ()) -> MatchAnalysis:
    """Work out Roshans, smokes, farming, fight positions, lanes, item timings and wards."""
    view = MatchView(match, specs, warns=False)
    return MatchAnalysis(
        smoke=smokes.smoke_analysis(view),
        roshan_conversions=roshan.roshan_conversions(view),
        farming_routes=farming.farming_routes(view),
        fight_positioning=positioning.fight_positioning(view),
        lane_results=lanes.lane_results(view),
        item_timings=items.item_timings(view),
        wards=wards.ward_lives(view),
        map=view.map,
        caveats=_caveats(view),
    )


def _caveats(view: MatchView) -> list[str]:
    match, time = view.match, view.clock.format_tick
    has_horn, has_heroes = (
        match.game_start_tick is not None,
        any(p.position_log for p in match.players),
    )
    lacks = reasons(
        no_horn=not has_horn,
        no_end=has_horn and not view.has_ended,
        late_start=has_horn and view.starts_late,
        no_log=not view.has_log,
        shared_hero=view.has_shared_hero,
        no_positions=not has_heroes,
        no_sight=has_heroes and not match.hero_visibility_events,
        no_camps=not view.map.camps,
        no_towers=view.map.source == "standard",
    )
    return [
        *view.skipped,
        *(_CAVEATS[lack].format(end=time(view.end_tick)) for lack in lacks),
        *(_GAP.format(time(gap.last_good_tick), time(gap.resume_tick)) for gap in match.gaps),
    ]


def build_rosh_conversions(match: MatchData, *, specs: SpecPaths = ()) -> list[RoshConversion]:
    """Tell for each Roshan what became of the Aegis, and what the team gained with it."""
    return roshan.roshan_conversions(MatchView(match, specs))


def build_smoke_analysis(match: MatchData, *, specs: SpecPaths = ()) -> list[SmokeAnalysis]:
    """Tell for each smoke where it went, how it broke, and who died."""
    return smokes.smoke_analysis(MatchView(match, specs))


def build_farming_routes(
    match: MatchData, *, config: FarmingRouteConfig | None = None, specs: SpecPaths = ()
) -> list[FarmingRoute]:
    """Give each hero's path and its visits to neutral camps."""
    view = MatchView(match, specs)
    return farming.farming_routes(
        view, with_given(view.rules.analysis_farming, **asdict(config or FarmingRouteConfig()))
    )


def build_fight_positioning(
    match: MatchData,
    *,
    pre_engagement_ticks: int | None = None,
    max_position_age_ticks: int | None = None,
    nearby_radius: float | None = None,
    specs: SpecPaths = (),
) -> list[FightPositioning]:
    """Tell where everyone stood at four moments of each fight. None stands for the spec's value."""
    view = MatchView(match, specs)
    rules = with_given(
        view.rules.analysis_fights,
        pre_engagement_ticks=pre_engagement_ticks,
        max_position_age_ticks=max_position_age_ticks,
        nearby_radius=nearby_radius,
    )
    return positioning.fight_positioning(view, rules)


def build_fight_timeline(
    match: MatchData,
    start_tick: int,
    end_tick: int,
    *,
    hit_window_ticks: int | None = None,
    recap_ticks: int | None = None,
    burst_ticks: int | None = None,
    specs: SpecPaths = (),
) -> FightTimeline:
    """List the heroes' casts, damage, modifiers, deaths and buybacks between two ticks.

    None stands for the spec's value.
    """
    view = MatchView(match, specs)
    rules = with_given(
        view.rules.analysis_fights,
        hit_window_ticks=hit_window_ticks,
        recap_ticks=recap_ticks,
        burst_ticks=burst_ticks,
    )
    return Timeline(view, start_tick, end_tick, rules).build()


def build_lane_results(match: MatchData, *, specs: SpecPaths = ()) -> list[LaneResult]:
    """Compare the two sides of each lane at 6 and at 10 minutes, as far as the match got."""
    return lanes.lane_results(MatchView(match, specs))


def build_item_timings(match: MatchData, *, specs: SpecPaths = ()) -> list[ItemTiming]:
    """Tell when each player first had each item, by player and then by time."""
    return items.item_timings(MatchView(match, specs))


def build_ward_lives(match: MatchData, *, specs: SpecPaths = ()) -> list[WardLife]:
    """Tell for each ward how long it stood, how it ended, and what it saw."""
    return wards.ward_lives(MatchView(match, specs))


def build_map(match: MatchData | None = None, *, specs: SpecPaths = ()) -> MatchMap:
    """Work out a match's lanes, river, halves and camps. Without a match, give the standard map."""
    return (
        survey(MatchData(), load_rules(None, specs))
        if match is None
        else MatchView(match, specs).map
    )


def region_of(x: float, y: float, match: MatchData | None = None, *, specs: SpecPaths = ()) -> str:
    """Name the region that holds a point: one of `MAP_REGIONS`.

    For many points, `build_map(match).region_of` is faster.
    """
    return build_map(match, specs=specs).region_of(x, y)


def assess_point_vision(
    match: MatchData,
    team: int,
    tick: int,
    x: float,
    y: float,
    *,
    target_player_id: int | None = None,
    max_position_age_ticks: int | None = None,
    specs: SpecPaths = (),
) -> PointVisionAssessment:
    """List a team's living heroes and observers that were near enough to see a point.

    With `target_player_id`, also tell whether the replay says that the team saw that hero.
    """
    view = MatchView(match, specs)
    max_age = with_given(
        view.rules.analysis_vision, max_position_age_ticks=max_position_age_ticks
    ).max_position_age_ticks
    return vision.point_vision(view, checked_team(team), tick, x, y, target_player_id, max_age)


def ward_vision_impact(ward: WardEvent, match: MatchData, *, specs: SpecPaths = ()) -> int:
    """Count the enemy heroes that came alive into an observer's range. It is 0 for a sentry."""
    view = MatchView(match, specs)
    if view.left_out(["players.position_log"]):
        view.skip("What a ward saw is unknown, since `only` left out players.position_log.")
    return len(wards.samples_in_range(view, ward))


def is_daytime(match: MatchData, tick: int, *, specs: SpecPaths = ()) -> bool | None:
    """Tell by the game's clock whether it was day. None if the clock is unknown."""
    return vision.is_day(MatchView(match, specs), tick)


def entity_visibility_at(
    match: MatchData, *, entity_index: int, entity_serial: int, observing_team: int, tick: int
) -> Visibility:
    """Tell whether a team, 2 or 3, saw any unit at a tick. `unknown` if the unit was not there."""
    checked_team(observing_team)
    events: Iterable[EntityVisibilityEvent] = match.entity_visibility_events
    if isinstance(events, Rows):
        events = records_of(
            EntityVisibilityEvent, events.frame.filter(pl.col("entity_index") == entity_index)
        )
    own = [
        e
        for e in events
        if (e.entity_index, e.entity_serial) == (entity_index, entity_serial) and e.tick <= tick
    ]
    is_known = own and own[-1].active and not MatchView(match).has_gap(tick, tick)
    return seen_by(observing_team, own[-1]) if is_known else "unknown"


def group_ability_hits(
    combat_log: Iterable[CombatLogEntry], window_ticks: int = 5
) -> list[AbilityCast]:
    """Group an ability's hits by one unit that land within so many ticks of the first."""
    return ability_hits(combat_log, window_ticks, damage_type_names(load_rules(None)))
