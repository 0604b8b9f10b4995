"""Puts the analyses of lanes, Roshans and smokes into words."""

from collections.abc import Iterable

from runtime._games.dota.analysis.results.roshan import RoshConversion
from runtime._games.dota.analysis.results.smokes import SmokeAnalysis
from runtime._games.dota.analysis.view import MatchView
from runtime._games.dota.report.frames import Scene
from runtime._games.dota.report.story import hero_title

_LACKS = {
    "gap": "the replay has a gap in this time",
    "replay_ends": "the replay ends before this does",
    "recording_starts_late": "the recording starts after the horn",
    "no_combat_log": "the replay has no combat log",
    "team_unknown": "the side is unknown",
    "conversion_team_unknown": "the side is unknown",
    "player_unknown": "the replay does not tell which players went",
    "position_sample_missing": "a hero's position is unknown",
    "shared_hero": "several players have one hero, and the log does not tell their casts apart",
    "left_out": "`only` left out some of its facts",
    "net_worth_series_unavailable": "net worth is unknown",
    "xp_series_unavailable": "XP is unknown",
    "killer_unknown": "the replay does not tell who took each objective",
    "aegis_fate_unknown": "the fate of the Aegis is unknown",
}
_AEGIS_FATES = {
    "consumed": "used",
    "expired": "left to expire",
    "denied": "denied",
    "game_end": "still held when the game ended",
    "unknown": "last known of",
}
_SMOKE_OUTCOMES = {
    "won": "Won",
    "lost": "Lost",
    "even": "Even",
    "nothing": "No kills",
    "unknown": "Outcome unknown",
}


def lacks_text(codes: Iterable[str]) -> str:
    """Say what a result's evidence lacked. It is empty if it lacked nothing."""
    # The sides of a lane are in plain view.
    lacks = [_LACKS.get(code, code.replace("_", " ")) for code in codes if code != "uneven_sides"]
    return f"Incomplete: {'; '.join(dict.fromkeys(lacks))}." if lacks else ""


def aegis_fate(roshan: RoshConversion) -> str:
    """Say how an Aegis ended, in words that its time can follow."""
    fate = _AEGIS_FATES[roshan.aegis_fate]
    return f"probably {fate}" if roshan.aegis_fate_inferred else fate


def smoke_outcome(smoke: SmokeAnalysis) -> str:
    outcome = _SMOKE_OUTCOMES[smoke.outcome]
    return f"{outcome} {smoke.kills}-{smoke.losses}" if smoke.kills or smoke.losses else outcome


def smoke_ending(view: MatchView, smoke: SmokeAnalysis) -> str:
    """Say when a smoke first broke and which enemy was nearest, or that it ran its time."""
    if smoke.status == "no_members_observed":
        return "Hid nobody"
    broken = [member for member in smoke.members if member.lifecycle_status == "early"]
    if not broken:
        return "Ran its time" if smoke.status == "expired" else "Its end is unknown"
    first = min(broken, key=lambda member: member.removed_tick or 0)
    seconds = view.seconds_between(smoke.activation_tick, first.removed_tick or 0)
    enemy = first.nearest_enemy_hero
    nearest = f"; nearest enemy {hero_title(enemy)}" if enemy else ""
    return f"Broke on {hero_title(first.hero_name)} after {seconds:.0f} s{nearest}"


def smoke_scene(view: MatchView, smoke: SmokeAnalysis) -> Scene:
    """Give the smoke's route, and the time in which its kills count."""
    start = smoke.activation_tick
    end = view.seconds_after(start, view.rules.analysis_smoke.outcome_seconds)
    return Scene(start, end, [(x, y) for _, x, y in smoke.route])
