"""The command that writes the built-in match."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option, Typer

from runtime._cli.output import say
from runtime._cli.progress import progress
from runtime._support.atomic_files import whole_file

if TYPE_CHECKING:
    from runtime._games.dota.example.teams import Team

commands = Typer()


@commands.command()
def example(
    out: Annotated[Path, Argument(metavar="OUT", help="The replay to write.")],
    seed: Annotated[int, Option(min=0, help="The same seed gives the same file.")] = 1,
    minutes: Annotated[
        int, Option(min=18, max=120, help="About how long it lasts, from the horn.")
    ] = 18,
    all_pick: Annotated[bool, Option("--all-pick", help="In place of Captains Mode.")] = False,
    radiant: Annotated[
        str | None,
        Option(metavar="NAME", help="A team whose id and players are the same in every match."),
    ] = None,
    dire: Annotated[str | None, Option(metavar="NAME", help="The same for the Dire.")] = None,
    order_targets: Annotated[
        bool, Option("--order-targets", help="Orders name their targets, abilities and places.")
    ] = False,
) -> None:
    """Write a made-up Dota 2 match, from the draft to the Ancient's fall.

    Example: demogram example match.dem --seed 2
    """
    from runtime._games.dota.example.match import play

    teams = None if radiant is None and dire is None else _teams(radiant, dire)
    with whole_file(out) as file, progress("playing the match", unit=None):
        data, truth = play(
            seed, minutes, all_pick=all_pick, teams=teams, order_targets=order_targets
        )
        file.write(data)
    say(f"wrote {out}: a scripted match of {truth.duration // 60}:{truth.duration % 60:02d}")


def _teams(radiant: str | None, dire: str | None) -> "tuple[Team, Team]":
    """Give the named teams. A side without a name gets one of the usual two."""
    from runtime._games.dota.example.teams import TEAM_ONE, TEAM_TWO, team_named

    for name in (radiant, dire):
        if name is not None and not (name.strip() and name.isprintable() and len(name) <= 32):
            raise BadParameter(f"a team's name is 1 to 32 printable characters, not {name!r}")
    if radiant == dire:
        raise BadParameter("--radiant and --dire name the same team")
    radiant = radiant or (TEAM_TWO.name if dire == TEAM_ONE.name else TEAM_ONE.name)
    dire = dire or (TEAM_ONE.name if radiant == TEAM_TWO.name else TEAM_TWO.name)
    return team_named(radiant), team_named(dire)
