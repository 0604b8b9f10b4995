"""What a team could see at a point."""

import math
from collections import defaultdict

from runtime._games.dota.analysis import needs
from runtime._games.dota.analysis.results.vision import (
    DirectTargetRevealEvidence,
    PointVisionAssessment,
    PointVisionGap,
    PointVisionSource,
)
from runtime._games.dota.analysis.view import MatchView
from runtime._games.dota.model.player import ParsedPlayer
from runtime._games.dota.model.vision import VisionModifierEvent, WardEvent


def is_day(view: MatchView, tick: int) -> bool | None:
    time = view.clock.game_time_at(tick)
    return None if time is None else time // view.rules.analysis_vision.day_seconds % 2 == 0


def _sure_reveals(view: MatchView) -> dict[str | None, list[VisionModifierEvent]]:
    """List each hero's direct reveals whose removal is surely known."""
    reveals: dict[str | None, list[VisionModifierEvent]] = defaultdict(list)
    for one in view.match.vision_modifiers:
        is_sure = one.close_evidence == "observed" and one.pairing_status != "ambiguous"
        if one.semantic == "direct_target_reveal" and is_sure and not one.target_is_illusion:
            reveals[one.target_name].append(one)
    return reveals


def reveals_on(
    view: MatchView, player: ParsedPlayer, team: int | None, tick: int
) -> list[DirectTargetRevealEvidence]:
    """List a team's reveals that were on a hero at a tick."""
    return [
        DirectTargetRevealEvidence(
            one.modifier_name,
            one.target_name,
            player.player_id,
            one.caster_name,
            team,
            one.tick,
            one.end_tick,
        )
        for one in view.once(_sure_reveals)[player.hero_name]
        if team and one.caster_team == team and one.end_tick and one.tick <= tick < one.end_tick
    ]


def ward_end(view: MatchView, ward: WardEvent) -> int:
    """Give the tick at which a ward left, or else the latest that it can have stood."""
    if ward.left_tick is not None:
        return ward.left_tick
    return view.seconds_after(
        ward.tick, getattr(view.rules.match_rules, f"{ward.ward_type}_seconds")
    )


def point_vision(
    view: MatchView, team: int, tick: int, x: float, y: float, target_id: int | None, max_age: int
) -> PointVisionAssessment:
    rules, day = view.rules.analysis_vision, is_day(view, tick)
    target = view.player(target_id)
    if target_id is not None and target is None:
        raise ValueError(f"this match has no player with the id {target_id!r}")
    sources = []
    gaps = [PointVisionGap(code, "match") for code in view.missing(tick, tick)]
    if (
        view.late_start is not None
        and view.seconds_between(view.late_start, tick) < view.rules.match_rules.observer_seconds
    ):
        gaps.append(PointVisionGap("recording_starts_late", "match"))  # older wards are missing
    gaps += [PointVisionGap("left_out", field) for field in view.left_out(needs.POINT_VISION)]
    if day is None:
        gaps.append(PointVisionGap("time_of_day_unknown", "match"))
    if not view.side(team):
        gaps.append(PointVisionGap("no_players", "match"))
    for player in view.side(team):
        if (sample := view.fresh_sample(player, tick, max_age)) is None:
            code = "stale" if player.position_log else "missing"
            subject = player.hero_name or f"player {player.player_id}"
            gaps.append(PointVisionGap(f"allied_hero_position_{code}", subject))
        elif view.is_alive(player, tick) is not False:
            source = PointVisionSource(
                kind="hero",
                name=player.hero_name,
                distance=math.dist((x, y), (sample.x, sample.y)),
                vision_radius=rules.day_radius if day else rules.night_radius,
                x=sample.x,
                y=sample.y,
                position_provenance="sampled_player_position",
                position_tick=sample.sample_tick,
                position_age_ticks=sample.age_ticks,
                player_id=player.player_id,
            )
            sources.append(source)
    for index, ward in enumerate(view.match.wards):
        if ward.ward_type != "observer" or not ward.tick <= tick < ward_end(view, ward):
            continue
        if ward.team is None or (ward.team == team and None in (ward.x, ward.y)):
            gaps.append(PointVisionGap("ward_facts_missing", f"ward {index}"))
        elif ward.team == team and ward.x is not None and ward.y is not None:
            source = PointVisionSource(
                kind="observer_ward",
                name="observer_ward",
                distance=math.dist((x, y), (ward.x, ward.y)),
                vision_radius=rules.observer_radius,
                x=ward.x,
                y=ward.y,
                position_provenance="ward_placement",
                position_tick=ward.tick,
                position_age_ticks=None,
                player_id=ward.player_id,
            )
            sources.append(source)
    sources = sorted(
        (s for s in sources if s.distance <= s.vision_radius), key=lambda s: s.distance
    )
    return PointVisionAssessment(
        team=team,
        tick=tick,
        x=x,
        y=y,
        status="supported" if sources else "incomplete" if gaps else "unsupported",
        sources=sources,
        gaps=gaps,
        target_player_id=target_id,
        direct_target_reveals=reveals_on(view, target, team, tick) if target else [],
        authoritative_applicable=target is not None,
        authoritative_visibility=view.visibility(target, team, tick) if target else "unknown",
        max_position_age_ticks=max_age,
    )
