"""Lays out a match for the terminal. No text reaches Rich as a `str`, which it reads as markup."""

import io
from collections.abc import Iterator
from typing import NamedTuple

from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.segment import Segment, Segments
from rich.style import Style
from rich.table import Table
from rich.text import Text

from runtime._games.dota.model.match import MatchData
from runtime._games.dota.model.player import ParsedPlayer
from runtime._games.dota.report import overview
from runtime._games.dota.report.story import (
    SIDES,
    hero_title,
    lead_text,
    moments,
    time_text,
    winner,
)
from runtime._support.escapes import printable

_WIDTH_IN_A_FILE = 120
_NAME_WIDTH = 18
_COLOURS = {"Radiant": "green", "Dire": "red"}
_GAP = "  "
_LEAST_ROOM = 12  # for an event. A terminal that is narrower still wraps the lines itself.


class _Cell(NamedTuple):
    text: str
    style: str = ""


def summary_text(match: MatchData, *, for_terminal: bool) -> str:
    width = Console().width if for_terminal else _WIDTH_IN_A_FILE
    console = Console(file=io.StringIO(), force_terminal=for_terminal, width=width, emoji=False)
    with console.capture() as captured:
        for part in _parts(match, console):
            console.print(part, crop=False)
    return "".join(line.rstrip(" ") + "\n" for line in captured.get().splitlines())


def _text(text: object, style: str = "") -> Text:
    return Text(printable(str(text)), style)


def _table(*headings: str) -> Table:
    return Table(*headings, box=None, pad_edge=False, show_header=False, padding=(0, 1))


def _parts(match: MatchData, console: Console) -> Iterator[RenderableType]:
    yield from _heading(match)
    if match.players:
        yield from ("", _scoreboard(match, console.width))
    for title, table in (("Items", _items), ("Draft", _draft)):
        if (made := table(match)).row_count:
            yield from ("", _text(title, "bold"), made)
    if rows := [*_timeline_rows(match)]:
        yield from ("", _text("Timeline", "bold"), Segments(_timeline(rows, console)))


def _heading(match: MatchData) -> Iterator[Text]:
    yield _text(", ".join(overview.facts(match)), "bold")
    radiant, dire = (
        f"{side.title} ({side.name})" if side.name else side.title for side in overview.sides(match)
    )
    if match.radiant_score is not None and match.dire_score is not None:
        yield _text(f"{radiant} {match.radiant_score} - {match.dire_score} {dire}")
    won = SIDES.get(winner(match))
    yield _text(overview.outcome(match), f"bold {_COLOURS[won]}" if won else "")
    for caveat in overview.caveats(match):
        yield _text(f"PARTIAL: {caveat}", "yellow")


def _scoreboard(match: MatchData, width: int) -> Table:
    rows = [_score_row(player) for player in match.players]
    headings = ["Hero", "Player", "Lane", *overview.FIGURES]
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
    lane, figures = overview.lane_title(player) or "-", overview.figures(player)
    return [_text(hero_title(player.hero_name)), name, _text(lane), *map(_text, figures)]


def _items(match: MatchData) -> Table:
    table = _table("Hero", "Items")
    for player in match.players:
        if items := overview.item_titles(match, player):
            hero = _text(hero_title(player.hero_name), _COLOURS.get(SIDES.get(player.team, ""), ""))
            table.add_row(hero, _text(", ".join(items.values())))
    return table


def _draft(match: MatchData) -> Table:
    table = _table("Step", "Heroes")
    for row in overview.draft_rows(match):
        label = _text(row.title, _COLOURS.get(SIDES.get(row.team, ""), ""))
        table.add_row(label, _text(", ".join(row.heroes.values())))
    return table


def _timeline_rows(match: MatchData) -> Iterator[list[_Cell]]:
    last_lead = ""
    for moment in moments(match):
        lead, side = lead_text(match, moment.tick), SIDES.get(moment.team, "")
        yield [
            _Cell(time_text(match, moment.tick)),
            _Cell(lead if lead != last_lead else "", _COLOURS.get(lead.partition(" ")[0], "")),
            _Cell(side, _COLOURS.get(side, "")),
            _Cell(printable(moment.text), "bold" if moment.is_major else ""),
        ]
        last_lead = lead


def _timeline(rows: list[list[_Cell]], console: Console) -> Iterator[Segment]:
    """Lay out the rows, and wrap their events. A `Table` takes half a millisecond for each row."""
    rows = [[_Cell(title, "bold") for title in ("Time", "Gold lead", "Side", "Event")], *rows]
    widths = [max(len(row[at].text) for row in rows) for at in range(3)]
    margin = sum(widths) + len(widths) * len(_GAP)
    room = max(console.width - margin, _LEAST_ROOM)
    for *cells, event in rows:
        for cell, width, pad in zip(cells, widths, (str.rjust, str.ljust, str.ljust), strict=True):
            yield Segment(pad(cell.text, width) + _GAP, Style.parse(cell.style))
        lines = [event.text]
        if cell_len(event.text) > room:
            lines = [one.plain for one in Text(event.text).wrap(console, room, overflow="ellipsis")]
        yield Segment(f"\n{' ' * margin}".join(lines), Style.parse(event.style))
        yield Segment.line()
