"""Lists what lies on the map for a while: wards, buildings, smokes' routes and deaths."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from runtime._games.dota.analysis.geography import Point
from runtime._games.dota.analysis.results.smokes import SmokeAnalysis
from runtime._games.dota.analysis.results.vision import WardLife
from runtime._games.dota.analysis.view import MatchView
from runtime._games.dota.model.player import ParsedPlayer
from runtime._games.dota.report.deaths import Fall
from runtime._games.dota.report.outcomes import smoke_outcome, smoke_scene
from runtime._games.dota.report.settings import GAME
from runtime._games.dota.report.story import SIDES, hero_title, time_text

_WARD_ENDINGS = {"expired": "expired", "killed": "destroyed", "unknown": "gone"}


class Mark(NamedTuple):
    """Something that lies on the map from one tick until another, or to the end."""

    kind: str
    team: int | None
    x: float
    y: float
    start: int
    end: int | None
    text: str
    """Its story, which a tap shows."""
    player: ParsedPlayer | None = None
    caption: str = ""
    """What is written beside the map for as long as it lasts."""
    route: Sequence[Point] = ()


def ground_marks(view: MatchView, wards: list[WardLife], smokes: list[SmokeAnalysis]) -> list[Mark]:
    """List the marks that are drawn under the heroes, the lowest first."""
    return _placed([*_smokes(view, smokes), *_wards(view, wards), *_buildings(view)])


def death_marks(view: MatchView, falls: list[Fall]) -> list[Mark]:
    """Mark each fall until the hero is next seen alive, and for long enough to be read."""
    marks = []
    for tick, player, kind, text, costs in falls:
        if (place := player.position_at_tick(tick)) is None:
            continue
        after = bisect_right(player.times, tick) + 1
        later = zip(player.times[after:], player.hp_t[after:], strict=False)
        back = next((at for at, health in later if health), None)
        end = back and max(back, view.seconds_after(tick, GAME["map"]["death_seconds"]))
        caption = f"{time_text(view.match, tick)} {text}"
        shape, story = "death" if kind == "death" else "revival", f"{caption}. {costs}".strip()
        marks.append(Mark(shape, player.team, *place, tick, end, story, player, caption))
    return _placed(marks)


def _placed(marks: list[Mark]) -> list[Mark]:
    return [mark for mark in marks if math.isfinite(mark.x + mark.y)]


def _buildings(view: MatchView) -> Iterator[Mark]:
    for one in view.match.buildings:
        # The Ancient may be seen to fall just after play has ended.
        fell = one.destroyed_tick and min(one.destroyed_tick, view.end_tick)
        fate = "" if fell is None else f", fallen by {time_text(view.match, fell)}"
        text = f"{SIDES.get(one.team, 'Neutral')} {one.kind}{fate}."
        yield Mark(one.kind, one.team, one.x, one.y, 0, fell, text)


def _wards(view: MatchView, wards: list[WardLife]) -> Iterator[Mark]:
    for ward in wards:
        if ward.x is not None and ward.y is not None:
            text, owner = _ward_story(view, ward), view.player(ward.player_id)
            place = ward.ward_type, ward.team, ward.x, ward.y
            yield Mark(*place, ward.tick, ward.end_tick, text, owner)


def _ward_story(view: MatchView, ward: WardLife) -> str:
    match, owner = view.match, view.player(ward.player_id)
    placer = f" by {hero_title(owner.hero_name)}" if owner else ""
    when = "in the gap before" if view.has_gap(ward.tick - 1, ward.tick) else "at"
    text = f"{SIDES.get(ward.team, 'One')} {ward.ward_type}"
    text += f", placed{placer} {when} {time_text(match, ward.tick)}"
    if ward.end_tick is not None:
        killer = f" by {hero_title(ward.killer)}" if ward.ending == "killed" and ward.killer else ""
        when = "by" if ward.ending == "unknown" else "at"
        text += f", {_WARD_ENDINGS[ward.ending]}{killer} {when} {time_text(match, ward.end_tick)}"
    if ward.seen_player_ids:
        seen = (p for p in match.players if p.player_id in ward.seen_player_ids)
        text += f". Seen in its range: {', '.join(hero_title(p.hero_name) for p in seen)}"
    elif ward.enemies_in_range == 0 and not ward.evidence_gaps:
        text += ". No enemy hero came into its range"
    if ward.wards_cleared:
        text += f". Enemy wards destroyed in its range: {ward.wards_cleared}"
    return f"{text}."


def _smokes(view: MatchView, smokes: list[SmokeAnalysis]) -> Iterator[Mark]:
    for smoke in smokes:
        start, end, route = smoke_scene(view, smoke)
        if route:
            heroes = ", ".join(hero_title(member.hero_name) for member in smoke.members)
            text = f"{time_text(view.match, start)} Smoke: {heroes}. {smoke_outcome(smoke)}."
            yield Mark("smoke", smoke.team, *route[0], start, end, text, route=route)
