"""Commands that write a replay."""

from pathlib import Path
from typing import Annotated

import typer

from runtime._cli import options
from runtime._cli.open_replay import Exit, layers_of
from runtime._cli.output import say
from runtime._cli.progress import progress
from runtime._query.engines import EngineName
from runtime._support.atomic_files import write_errors

commands = typer.Typer()


@commands.command()
def rewrite(
    source: Annotated[str, typer.Argument(metavar="IN", help="A replay, plain or packed.")],
    out: Annotated[str, typer.Argument(metavar="OUT", help="The copy, as a plain replay.")],
    anonymize: Annotated[
        bool,
        typer.Option(
            "--anonymize", help="Replace names, ids and chat. Drop voice and unknown messages."
        ),
    ] = False,
    from_tick: Annotated[
        int | None, typer.Option(help="Start here, with the full state at this tick.")
    ] = None,
    to_tick: Annotated[int | None, typer.Option(help="End after this tick.")] = None,
    edits: Annotated[
        list[Path] | None,
        typer.Option("--edit", metavar="FILE", help="A TOML file of edits. Repeatable."),
    ] = None,
    reencode: Annotated[
        bool, typer.Option("--reencode", help="Decode and encode everything, copying nothing.")
    ] = False,
    specs: options.Specs = None,
    engine: options.Engine = EngineName.FAST,
    limits: options.Limits = None,
    timeout: options.Timeout = None,
) -> None:
    """Write an edited, anonymised or clipped copy of a replay.

    Example: demogram rewrite match.dem fight.dem --anonymize --from-tick 9000 --to-tick 10800
    """
    from tempfile import gettempdir

    from runtime._encoder.rewrite import stages

    try:
        stages.check_request(source, out, from_tick, to_tick)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None
    # Each stage writes a temporary file, which may be on another disk than OUT.
    with progress("rewriting", unit=None), write_errors(gettempdir()):
        done = stages.rewrite(
            source,
            out,
            edits=edits or (),
            anonymize=anonymize,
            from_tick=from_tick,
            to_tick=to_tick,
            reencode=reencode,
            specs=layers_of(specs, limits),
            engine=engine,
            partial=True,
            timeout=timeout,
        )
    for what, count in done.dropped.items():
        say(f"dropped {what}: {count}")
    if done.error is not None:
        say(f"partial result: {done.error}")
        raise typer.Exit(Exit.PARTIAL)
