"""The command that downloads a replay."""

import warnings
from typing import Annotated

import typer
from typer import Argument, BadParameter, Option, Typer

from runtime._cli.open_replay import Exit
from runtime._cli.options import above_zero
from runtime._cli.output import print_lines, say
from runtime._cli.progress import progress

commands = Typer()


@commands.command()
def fetch(
    match_id: Annotated[int, Argument(metavar="MATCH_ID", help="As the game shows it.")],
    out: Annotated[
        str,
        Option(metavar="PATH", help="A file, or a folder in which it becomes MATCH_ID.dem.bz2."),
    ] = ".",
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
    """Download a Dota 2 match's replay, and print its path.

    Example: demogram fetch 7490235544 --out replays/
    """
    from runtime._games.dota.fetch import download
    from runtime._games.dota.fetch.errors import CutAtItsHost

    try:
        with progress("downloading") as bar, warnings.catch_warnings(record=True) as caught:
            path = download.fetch(
                match_id,
                out,
                api_key=api_key,
                base_url=base_url,
                timeout=timeout,
                on_progress=bar.update,
            )
    except ValueError as error:
        raise BadParameter(str(error)) from None
    print_lines([str(path)])
    for cut in (one for one in caught if one.category is CutAtItsHost):
        say(f"partial result: {cut.message}")
        raise typer.Exit(Exit.PARTIAL)
