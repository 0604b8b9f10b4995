"""The command that downloads replays."""

import warnings
from typing import Annotated, Any

import typer
from typer import Argument, BadParameter, Option, Typer

from runtime._cli.open_replay import Exit
from runtime._cli.options import above_zero
from runtime._cli.output import print_lines, say
from runtime._cli.progress import progress
from runtime._errors import ReplayWarning

commands = Typer()


@commands.command()
def fetch(
    match_ids: Annotated[
        list[int] | None, Argument(metavar="MATCH_ID", help="As the game shows them.")
    ] = None,
    out: Annotated[
        str,
        Option(
            metavar="PATH",
            help="A folder, in which a replay is MATCH_ID.dem.bz2. For one match, also a file.",
        ),
    ] = ".",
    team: Annotated[int | None, Option(metavar="ID", help="This team's latest matches.")] = None,
    league: Annotated[int | None, Option(metavar="ID", help="This league's.")] = None,
    player: Annotated[
        int | None, Option(metavar="ID", help="This player's, by account id or Steam id.")
    ] = None,
    last: Annotated[
        int | None, Option(metavar="N", min=1, help="How many of those. 20 by default.")
    ] = None,
    request: Annotated[
        bool, Option(help="Ask OpenDota to look up a match whose replay it cannot locate.")
    ] = True,
    wait: Annotated[
        float, Option(metavar="SECONDS", min=0, help="How long to wait for each such look-up.")
    ] = 120,
    api_key: Annotated[
        str | None,
        Option(metavar="KEY", help="For OpenDota. Better set DEMOGRAM_OPENDOTA_KEY."),
    ] = None,
    base_url: Annotated[
        str | None,
        Option(metavar="URL", help="Ask this server in place of OpenDota's own."),
    ] = None,
    timeout: Annotated[
        float,
        Option(metavar="SECONDS", callback=above_zero, help="How long a server may stay silent."),
    ] = 30,
) -> None:
    """Download Dota 2 matches' replays, and print their paths.

    Example: demogram fetch 7490235544 --out replays/

    Example: demogram fetch --team 2163 --last 20 --out replays/
    """
    selection = {"team": team, "league": league, "player": player, "last": last}
    settings: dict[str, Any] = {"out": out, "request": request, "wait": wait, "timeout": timeout}
    settings |= {"api_key": api_key, "base_url": base_url}
    try:
        if match_ids and len(match_ids) == 1 and {*selection.values()} == {None}:
            _fetch_one(match_ids[0], settings)
        else:
            _fetch_many(match_ids or None, settings | selection)
    except ValueError as error:
        raise BadParameter(str(error)) from None


def _fetch_one(match_id: int, settings: dict[str, Any]) -> None:
    from runtime._games.dota.fetch import download
    from runtime._games.dota.fetch.errors import CutAtItsHost

    with progress("downloading") as bar, warnings.catch_warnings(record=True) as caught:
        path = download.fetch(match_id, on_progress=bar.update, **settings)
    print_lines([str(path)])
    for cut in (one for one in caught if one.category is CutAtItsHost):
        say(f"partial result: {cut.message}")
        raise typer.Exit(Exit.PARTIAL)


def _fetch_many(match_ids: list[int] | None, settings: dict[str, Any]) -> None:
    from runtime._games.dota.fetch.many import fetch_many

    with progress("downloading", unit="replays") as bar, warnings.catch_warnings():
        warnings.simplefilter("ignore", ReplayWarning)  # it is the last line, below
        result = fetch_many(
            match_ids,
            on_progress=lambda so_far: bar.update(so_far.finished, len(so_far.match_ids)),
            **settings,
        )
    print_lines(map(str, result.paths.values()))
    say(result)
    if result.failures or result.partial:
        raise typer.Exit(Exit.PARTIAL if result.paths else Exit.UNREADABLE)
