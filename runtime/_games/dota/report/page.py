"""Puts the report's page together."""

from plotly.offline import get_plotlyjs

from runtime._games.dota.analysis.lanes import lane_results
from runtime._games.dota.analysis.roshan import roshan_conversions
from runtime._games.dota.analysis.smokes import smoke_analysis
from runtime._games.dota.analysis.view import MatchView
from runtime._games.dota.analysis.wards import ward_lives
from runtime._games.dota.model.match import MatchData
from runtime._games.dota.report import leads, outcomes, story
from runtime._games.dota.report.charts import Event, charts
from runtime._games.dota.report.deaths import Fall, falls
from runtime._games.dota.report.fights import Teamfight, teamfight
from runtime._games.dota.report.frames import Frames
from runtime._games.dota.report.ground import ground
from runtime._games.dota.report.marks import death_marks, ground_marks
from runtime._games.dota.report.playback import playback
from runtime._games.dota.report.rendering import TEMPLATES, environment

_MAP_SCRIPTS = ["camera.js", "map.js", "links.js"]


def page_html(match: MatchData) -> str:
    view, frames = MatchView(match, warns=False), Frames(match)
    roshans, smokes = roshan_conversions(view), smoke_analysis(view)
    fallen = falls(view, roshans)
    fights = [teamfight(view, fight, fallen) for fight in story.teamfights(match)]
    events = _events(match, frames, fallen, fights)
    figures = charts(match, events)
    scripts = [_script(name) for name in _MAP_SCRIPTS] if frames.ticks else []
    if figures:
        scripts += [get_plotlyjs(), _script("charts.js")]
    template = environment().get_template("page.html")
    return template.render(
        match=match,
        view=view,
        frames=frames,
        leads=leads,
        outcomes=outcomes,
        charts=figures,
        lanes=lane_results(view),
        roshans=roshans,
        smokes=smokes,
        fights=fights,
        events=events,
        playback=playback(match, frames, fallen, [fight.scene for fight in fights]),
        ground=ground(view.map, match.buildings),
        ground_marks=ground_marks(view, ward_lives(view), smokes),
        death_marks=death_marks(view, fallen),
        scripts=scripts,
    )


def _script(name: str) -> str:
    return (TEMPLATES / name).read_text("utf-8")


def _events(
    match: MatchData, frames: Frames, fallen: list[Fall], fights: list[Teamfight]
) -> list[Event]:
    """List the match's moments and the deaths that were undone, each with its view of the map."""
    moments = story.moments(match) + [
        story.Moment(fall.tick, story.OTHER_SIDE.get(fall.player.team), fall.text)
        for fall in fallen
        if fall.kind != "death"
    ]
    moments.sort(key=lambda moment: moment.tick)
    scenes = {id(one.fight): one.scene for one in fights}
    return [(moment, frames.view(moment.tick, scenes.get(id(moment.fight)))) for moment in moments]
