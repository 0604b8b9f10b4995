"""The command that writes a scouting page."""

import sys
from typing import Annotated

import typer

from runtime._cli import options
from runtime._cli.open_replay import Exit, layers_of
from runtime._cli.option_groups import Decoding, with_groups
from runtime._cli.output import destination, say
from runtime._cli.progress import progress

commands = typer.Typer()


@commands.command()
@with_groups
def scout(
    paths: Annotated[
        list[str],
        typer.Argument(metavar="PATHS", help="Replays, folders of them, globs, and datasets."),
    ],
    *,
    team: Annotated[
        str | None, typer.Option(metavar="NAME_OR_ID", help="The team's id, name or tag.")
    ] = None,
    player: Annotated[
        str | None,
        typer.Option(metavar="NAME_OR_ID", help="Or a player's account id, Steam id or name."),
    ] = None,
    out: options.Out = None,
    workers: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="By default, one for each core.")
    ] = None,
    decoding: Decoding,
) -> None:
    """Write one page on a Dota 2 team's or player's habits over many matches.

    Example: demogram scout replays/ --team "Team One" --out team.html
    """
    from runtime._tools.batch.inputs import SUFFIXES
    from runtime._tools.scouting import scouting
    from runtime._tools.scouting.subject import counted

    if (team is None) == (player is None):
        raise typer.BadParameter("give either --team or --player")
    if out is None and sys.stdout.isatty():
        raise typer.BadParameter("the page is for a browser: give --out team.html")
    if out is not None and out.is_dir():
        raise typer.BadParameter(f"--out {out} is a folder, and the page is one file")
    if out is not None and out.exists() and out.name.lower().endswith(SUFFIXES):
        raise typer.BadParameter(f"--out {out} is a replay, which would be lost")
    # The page's file is opened first, so that a wrong path is told before minutes of parsing.
    with destination(out) as page:
        with progress("parsing", unit="replays") as bar:
            found = scouting.scout(
                paths,
                team=team,
                player=player,
                workers=workers,
                timeout=decoding.timeout,
                specs=layers_of(decoding.specs, decoding.limits),
                engine=decoding.engine,
                resume=decoding.resume,
                on_progress=lambda so_far: bar.update(so_far.finished, so_far.total),
            )
        page.write(found.to_html().encode())
    if out is not None:
        say(f"wrote {out}: {found.name}, from {counted(found.matches.height)}")
    if found.caveats:
        raise typer.Exit(Exit.PARTIAL)
