"""Works out the curves of gold and XP, and the turns of the gold lead in words."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from runtime._games.dota.model.match import MatchData
from runtime._games.dota.model.teams import DIRE, RADIANT
from runtime._games.dota.report.overview import sides, total
from runtime._games.dota.report.story import SIDES, second_at
from runtime._query.clock.game_clock import clock_text

Curve = dict[int, int | None]
"""Values by game second, in order. None breaks the line."""
# A lead of less gold comes and goes with each wave of creeps.
_CLEAR_LEAD = 500


class Minute(NamedTuple):
    """A row of the table of leads. Each figure is the Radiant's less the Dire's."""

    second: int
    gold: int | None
    gold_change: int | None
    xp: int | None
    xp_change: int | None


class Turn(NamedTuple):
    """A notable point of the gold curve."""

    second: int
    team: int
    text: str


def gap_seconds(match: MatchData) -> list[tuple[int, int]]:
    if (clock := match.game_clock) is None:
        return []
    return [
        (
            clock.game_seconds_at(gap.last_good_tick) or 0,
            clock.game_seconds_at(gap.resume_tick) or 0,
        )
        for gap in match.gaps
    ]


def last_second(match: MatchData) -> int | None:
    """Give the game time at which play ended, or else the replay did."""
    if match.duration is not None or match.game_end_tick is None:
        return match.duration
    return second_at(match, match.game_end_tick)


def curve_of(
    match: MatchData, seconds: list[int], values: Sequence[int | None], last: int | None
) -> Curve:
    """Join the minutes' samples and the value when play or the replay ended. A gap breaks it."""
    points = dict(zip(seconds, values, strict=False))
    if last is not None and (end := last_second(match)) is not None:
        points.setdefault(end, last)
    for start, stop in gap_seconds(match):
        points = {x: y for x, y in points.items() if not start < x < stop}
        points.setdefault((start + stop) // 2, None)
    return dict(sorted(points.items()))


def gold_lead(match: MatchData) -> Curve:
    last = _last_lead(match, "total_earned_gold_t")
    return curve_of(match, match.game_times_min, match.radiant_gold_adv, last)


def xp_lead(match: MatchData) -> Curve:
    last = _last_lead(match, "total_earned_xp_t")
    return curve_of(match, match.game_times_min, match.radiant_xp_adv, last)


def _last_lead(match: MatchData, series: str) -> int | None:
    radiant, dire = (
        total((getattr(player, series) or [None])[-1] for player in side.players)
        for side in sides(match)
    )
    return difference(radiant, dire)


def difference(first: int | None, second: int | None) -> int | None:
    return None if first is None or second is None else first - second


def minutes(match: MatchData) -> list[Minute]:
    """List the curves' points, each with its change since the point before."""
    gold, xp = gold_lead(match), xp_lead(match)
    rows, gold_before, xp_before = [], None, None
    for second in sorted({*gold, *xp}):
        gold_now, xp_now = gold.get(second), xp.get(second)
        changes = difference(gold_now, gold_before), difference(xp_now, xp_before)
        rows.append(Minute(second, gold_now, changes[0], xp_now, changes[1]))
        gold_before, xp_before = gold_now, xp_now
    return rows


def turns(match: MatchData) -> list[Turn]:
    """Find where the gold lead changed hands, and each side's largest lead and best minute."""
    curve = gold_lead(match)
    known = {second: lead for second, lead in curve.items() if lead is not None}
    found, leader = [], None
    for second, lead in known.items():
        team = RADIANT if lead > 0 else DIRE
        if abs(lead) >= _CLEAR_LEAD and team != leader:
            found.append(Turn(second, team, f"{SIDES[team]} take the lead, by {abs(lead):,}"))
            leader = team
    steps = [(start, end) for start, end in pairwise(curve) if start in known and end in known]
    for team, sign in ((RADIANT, 1), (DIRE, -1)):
        lead, second = max(((sign * lead, at) for at, lead in known.items()), default=(0, 0))
        if lead >= _CLEAR_LEAD:
            found.append(Turn(second, team, f"{SIDES[team]}'s largest lead: {lead:,}"))
        gains = ((sign * (known[end] - known[start]), start, end) for start, end in steps)
        gain, start, end = max(gains, default=(0, 0, 0))
        if gain >= _CLEAR_LEAD:
            text = f"{SIDES[team]}'s best minute: a swing of {gain:,} by {clock_text(end)}"
            found.append(Turn(start, team, text))
    return sorted(found, key=lambda turn: turn.second)
