"""Commands that print a query's rows."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

import typer

from runtime._cli import options
from runtime._cli.opening import opened
from runtime._cli.options import Format
from runtime._cli.output import write_frames
from runtime._query import queries
from runtime._query.engines import EngineName

commands = typer.Typer()

Names = Annotated[
    list[str] | None, typer.Argument(metavar="[NAME]...", help="Globs. By default, all.")
]


def _print(
    make: Callable[[], queries.Query],
    file: str,
    form: Format,
    out: options.Out,
    specs: options.Specs,
    engine: EngineName,
    follow: bool,
    limits: options.Limits,
    timeout: options.Timeout,
    resume: bool,
) -> None:
    try:
        query = make()
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None
    with opened(
        file, specs, engine, follow=follow, out=out, limits=limits, timeout=timeout, resume=resume
    ) as replay:
        # Later batches of these can have columns that the first lacks, which only JSON lines allow.
        columns_can_grow = isinstance(query, queries.Sample | queries.Events)
        is_streamed = form is Format.JSONL or not columns_can_grow
        write_frames(
            replay.stream(query) if is_streamed else replay.query(query), form, out, replay
        )


@commands.command()
def fields(
    file: options.File,
    classes: options.Classes = None,
    form: options.OutputFormat = Format.TABLE,
    out: options.Out = None,
    specs: options.Specs = None,
    engine: options.Engine = EngineName.FAST,
    limits: options.Limits = None,
    timeout: options.Timeout = None,
    resume: options.Resume = False,
) -> None:
    """List the fields that can be asked for, with their types.

    Example: demogram fields match.dem --class CDOTA_PlayerResource
    """
    with opened(
        file, specs, engine, out=out, limits=limits, timeout=timeout, resume=resume
    ) as replay:
        frame = replay.fields(classes)
        write_frames([frame.drop("wire") if form is Format.TABLE else frame], form, out)


@commands.command()
def changes(
    file: options.File,
    classes: options.Classes = None,
    fields: options.Fields = None,
    initial: Annotated[bool, typer.Option(help="Include the values that a create sets.")] = True,
    from_tick: options.FromTick = None,
    to_tick: options.ToTick = None,
    form: options.OutputFormat = Format.TABLE,
    out: options.Out = None,
    specs: options.Specs = None,
    engine: options.Engine = EngineName.FAST,
    follow: options.Follow = False,
    limits: options.Limits = None,
    timeout: options.Timeout = None,
    resume: options.Resume = False,
) -> None:
    """Print a row for each write to a field.

    Example: demogram changes match.dem --class 'CDOTA_Unit_Hero_*' --field m_flMana --format csv
    """
    make = partial(
        queries.Changes, classes, fields, initial=initial, from_tick=from_tick, to_tick=to_tick
    )
    _print(make, file, form, out, specs, engine, follow, limits, timeout, resume)


@commands.command()
def sample(
    file: options.File,
    classes: options.Classes = None,
    fields: options.Fields = None,
    every: Annotated[int | None, typer.Option(help="Ticks between samples. 30 by default.")] = None,
    every_seconds: Annotated[float | None, typer.Option(help="Go by the game clock.")] = None,
    from_tick: options.FromTick = None,
    to_tick: options.ToTick = None,
    form: options.OutputFormat = Format.TABLE,
    out: options.Out = None,
    specs: options.Specs = None,
    engine: options.Engine = EngineName.FAST,
    follow: options.Follow = False,
    limits: options.Limits = None,
    timeout: options.Timeout = None,
    resume: options.Resume = False,
) -> None:
    """Print a row for each entity at each sampled tick.

    Example: demogram sample match.dem --class 'CDOTA_Unit_Hero_*' -f x -f y --every-seconds 10
    """
    when = partial(
        queries.Sample, every_seconds=every_seconds, from_tick=from_tick, to_tick=to_tick
    )
    _print(
        partial(when, classes, fields, every),
        file,
        form,
        out,
        specs,
        engine,
        follow,
        limits,
        timeout,
        resume,
    )


def _by_name(kind: Callable[..., queries.Query], name: str, summary: str) -> None:
    @commands.command(name, help=summary)
    def command(
        file: options.File,
        names: Names = None,
        from_tick: options.FromTick = None,
        to_tick: options.ToTick = None,
        form: options.OutputFormat = Format.TABLE,
        out: options.Out = None,
        specs: options.Specs = None,
        engine: options.Engine = EngineName.FAST,
        follow: options.Follow = False,
        limits: options.Limits = None,
        timeout: options.Timeout = None,
        resume: options.Resume = False,
    ) -> None:
        make = partial(kind, names or None, from_tick=from_tick, to_tick=to_tick)
        _print(make, file, form, out, specs, engine, follow, limits, timeout, resume)


_by_name(
    queries.CombatLog,
    "combat-log",
    "Print Dota's combat log, or its entries of some types.\n\n"
    "Example: demogram combat-log match.dem DEATH --format csv",
)
_by_name(
    queries.Events,
    "events",
    "Print game events.\n\nExample: demogram events match.dem 'player_*' --format jsonl",
)
_by_name(
    queries.Messages,
    "messages",
    "Print messages, by name or id.\n\nExample: demogram messages match.dem DOTA_UM_ChatMessage",
)
