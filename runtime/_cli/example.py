"""The command that writes the built-in match."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from runtime._cli.output import say
from runtime._cli.progress import progress
from runtime._support.atomic_files import whole_file

commands = Typer()


@commands.command()
def example(
    out: Annotated[Path, Argument(metavar="OUT", help="The replay to write.")],
    seed: Annotated[int, Option(min=0, help="The same seed gives the same file.")] = 1,
    minutes: Annotated[
        int, Option(min=18, max=120, help="About how long it lasts, from the horn.")
    ] = 18,
    all_pick: Annotated[bool, Option("--all-pick", help="In place of Captains Mode.")] = False,
) -> None:
    """Write a made-up Dota 2 match, from the draft to the Ancient's fall.

    Example: demogram example match.dem --seed 2
    """
    from runtime._games.dota.example.match import play

    with whole_file(out) as file, progress("playing the match", unit=None):
        data, truth = play(seed, minutes, all_pick=all_pick)
        file.write(data)
    say(f"wrote {out}: a scripted match of {truth.duration // 60}:{truth.duration % 60:02d}")
