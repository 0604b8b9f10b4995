"""A match for people to read. All text goes through `_text`, so none of it is ever markup."""

import io
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from runtime._cli.output import printable
from runtime._cli.story import SIDES, clock_text, hero_title, item_title, lead_text, moments
from runtime._match import catalog
from runtime._match.match import MatchData
from runtime._match.player import ParsedPlayer

_WIDTH_IN_A_FILE = 120
_NAME_WIDTH = 18
_COLOURS = {"Radiant": "green", "Dire": "red"}
_ROLES: dict[int | None, str] = {1: "safe", 2: "mid", 3: "off", 4: "jungle"}
_SHOWN_SLOTS = (0, 1, 2, 3, 4, 5, 16)
# The last go first when the terminal is narrow.
_FIGURES = {
    "Lvl": ["level"],
    "K/D/A": ["kills", "deaths", "assists"],
    "LH/DN": ["last_hits", "denies"],
    "Net": ["net_worth"],
    "GPM": ["gold_per_min"],
    "XPM": ["xp_per_min"],
    "Damage": ["hero_damage"],
    "Towers": ["tower_damage"],
    "Heal": ["hero_healing"],
    "Wards": ["obs_placed", "sen_placed"],
}


def summary_text(match: MatchData, *, for_terminal: bool) -> str:
    width = Console().width if for_terminal else _WIDTH_IN_A_FILE
    console = Console(file=io.StringIO(), force_terminal=for_terminal, width=width)
    with console.capture() as captured:
        for part in _parts(match, width):
            console.print(part)
    return "".join(line.rstrip(" ") + "\n" for line in captured.get().splitlines())


def _text(text: object, style: str = "") -> Text:
    return Text(printable(str(text)), style)


def _table(*headings: str, show_header: bool = False) -> Table:
    return Table(*headings, box=None, pad_edge=False, show_header=show_header, padding=(0, 1))


def _parts(match: MatchData, width: int) -> Iterator[RenderableType]:
    yield from _heading(match)
    if match.players:
        yield from ("", _scoreboard(match, width))
    for title, table in (("Items", _items), ("Draft", _draft), ("Timeline", _timeline)):
        if (made := table(match)).row_count:
            yield from ("", _text(title, "bold"), made)


def _heading(match: MatchData) -> Iterator[Text]:
    facts = [
        f"Match {match.match_id or '(no id)'}",
        catalog.game_mode_title(match.game_mode) if match.game_mode else None,
        f"league {match.leagueid}" if match.leagueid else None,
        f"{datetime.fromtimestamp(match.start_time, UTC):%Y-%m-%d %H:%M} UTC"
        if match.start_time
        else None,
        f"build {match.build}" if match.build else None,
    ]
    yield _text(", ".join(filter(None, facts)), "bold")
    radiant, dire = (
        f"{side} ({name})" if name else side
        for side, name in (("Radiant", match.radiant_team_name), ("Dire", match.dire_team_name))
    )
    if match.radiant_score is not None and match.dire_score is not None:
        yield _text(f"{radiant} {match.radiant_score} - {match.dire_score} {dire}")
    if match.radiant_win is not None:
        winner = "Radiant" if match.radiant_win else "Dire"
        after = "" if match.duration is None else f" after {clock_text(match.duration)}"
        yield _text(f"{winner} victory{after}", f"bold {_COLOURS[winner]}")
    else:
        yield _text(f"No result: the replay ends {_last_moment(match)}")
    if match.parse_error:
        yield _text(f"PARTIAL, up to tick {match.truncated_at_tick}: {match.parse_error}", "yellow")


def _last_moment(match: MatchData) -> str:
    if match.game_start_tick is None or match.duration_seconds is None:
        return "before the horn"
    return f"at {clock_text(match.duration_seconds)}"


def _scoreboard(match: MatchData, width: int) -> Table:
    rows = [_score_row(player) for player in match.players]
    headings = ["Hero", "Player", "Lane", *_FIGURES]
    widths = [
        max(len(head), *(row[at].cell_len for row in rows)) for at, head in enumerate(headings)
    ]
    shown = max(sum(sum(widths[: n + 1]) + 2 * n <= width for n in range(len(widths))), 5)
    table = _table(*headings[:shown])
    for column in table.columns[3:]:
        column.justify, column.no_wrap = "right", True
    team = None
    for player, row in zip(match.players, rows, strict=True):
        if player.team != team:
            if table.row_count:
                table.add_row()
            team, side = player.team, SIDES.get(player.team, "")
            table.add_row(side, *headings[1:shown], style=f"bold {_COLOURS.get(side, '')}")
        table.add_row(*row[:shown])
    return table


def _score_row(player: ParsedPlayer) -> list[Text]:
    name = _text(player.player_name or "-")
    name.truncate(_NAME_WIDTH, overflow="ellipsis")
    figures = (_figures(getattr(player, field) for field in group) for group in _FIGURES.values())
    role = _ROLES.get(player.lane_role, "-")
    return [_text(hero_title(player.hero_name)), name, _text(role), *map(_text, figures)]


def _figures(values: Iterable[int | None]) -> str:
    shown = ["-" if value is None else f"{value:,}" for value in values]
    return "-" if set(shown) == {"-"} else "/".join(shown)


def _items(match: MatchData) -> Table:
    table = _table("Hero", "Items")
    for player in match.players:
        if items := [player.final_items[at] for at in _SHOWN_SLOTS if at in player.final_items]:
            hero = _text(hero_title(player.hero_name), _COLOURS.get(SIDES.get(player.team, ""), ""))
            table.add_row(hero, _text(", ".join(map(item_title, items))))
    return table


def _draft(match: MatchData) -> Table:
    table = _table("Step", "Heroes")
    for is_pick, word in ((True, "picks"), (False, "bans")):
        for team in (*SIDES, None):
            steps = [step for step in match.draft if (step.is_pick, step.team) == (is_pick, team)]
            heroes = [hero_title(step.hero_name or f"hero {step.hero_id}") for step in steps]
            if heroes:
                side = SIDES.get(team, "")
                label = _text(f"{side} {word}".strip().capitalize(), _COLOURS.get(side, ""))
                table.add_row(label, _text(", ".join(heroes)))
    return table


def _timeline(match: MatchData) -> Table:
    table = _table("Time", "Gold lead", "Side", "Event", show_header=True)
    table.columns[0].justify = "right"
    for column in table.columns[:3]:
        column.no_wrap = True
    last_lead = ""
    for moment in moments(match) if match.game_clock else ():
        assert match.game_clock is not None
        lead, side = lead_text(match, moment.tick), SIDES.get(moment.team, "")
        table.add_row(
            match.game_clock.format_tick(moment.tick),
            _text(lead if lead != last_lead else "", _COLOURS.get(lead.partition(" ")[0], "")),
            _text(side, _COLOURS.get(side, "")),
            _text(moment.text, "bold" if moment.is_major else ""),
        )
        last_lead = lead
    return table
