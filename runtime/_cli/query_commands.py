"""Commands that print a query's rows."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

import typer

from runtime._cli import options
from runtime._cli.open_replay import opened
from runtime._cli.option_groups import Decoding, Following, Rows, Span, with_groups
from runtime._cli.options import Format
from runtime._cli.output import write_frames
from runtime._games.dota.live.queries import CombatLog
from runtime._query import queries

commands = typer.Typer()

Names = Annotated[list[str] | None, typer.Argument(metavar="NAME", help="Globs. By default, all.")]


def _print(make: Callable[[], queries.Query], file: str, rows: Rows, decoding: Decoding) -> None:
    try:
        query = make()
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None
    with opened(file, out=rows.out, **vars(decoding)) as replay:
        # Later batches of these can have columns that the first lacks, which only JSON lines allow.
        columns_can_grow = isinstance(query, queries.Sample | queries.Events)
        is_streamed = rows.form is Format.JSONL or not columns_can_grow
        frames = replay.stream(query) if is_streamed else replay.query(query)
        write_frames(frames, rows.form, rows.out, replay)


@commands.command()
@with_groups
def fields(
    file: options.File, *, classes: options.Classes = None, rows: Rows, decoding: Decoding
) -> None:
    """List the fields that can be asked for, with their types.

    Example: demogram fields match.dem --class CDOTA_PlayerResource
    """
    with opened(file, out=rows.out, **vars(decoding)) as replay:
        frame = replay.fields(classes)
        shown = frame.drop("wire") if rows.form is Format.TABLE else frame
        write_frames([shown], rows.form, rows.out)


@commands.command()
@with_groups
def changes(
    file: options.File,
    *,
    classes: options.Classes = None,
    fields: options.Fields = None,
    initial: Annotated[bool, typer.Option(help="Include the values that a create sets.")] = True,
    span: Span,
    rows: Rows,
    decoding: Following,
) -> None:
    """Print a row for each write to a field.

    Example: demogram changes match.dem --class 'CDOTA_Unit_Hero_*' --field m_flMana --format csv
    """
    make = partial(queries.Changes, classes, fields, initial=initial, **vars(span))
    _print(make, file, rows, decoding)


@commands.command()
@with_groups
def sample(
    file: options.File,
    *,
    classes: options.Classes = None,
    fields: options.Fields = None,
    every: Annotated[int | None, typer.Option(help="Ticks between samples. 30 by default.")] = None,
    every_seconds: Annotated[float | None, typer.Option(help="Go by the game clock.")] = None,
    span: Span,
    rows: Rows,
    decoding: Following,
) -> None:
    """Print a row for each entity at each sampled tick.

    Example: demogram sample match.dem --class 'CDOTA_Unit_Hero_*' -f x -f y --every-seconds 10
    """
    make = partial(
        queries.Sample, classes, fields, every, every_seconds=every_seconds, **vars(span)
    )
    _print(make, file, rows, decoding)


def _add_query_command(kind: Callable[..., queries.Query], name: str, summary: str) -> None:
    @commands.command(name, help=summary)
    @with_groups
    def command(
        file: options.File, *, names: Names = None, span: Span, rows: Rows, decoding: Following
    ) -> None:
        make = partial(kind, names or None, **vars(span))
        _print(make, file, rows, decoding)


_add_query_command(
    CombatLog,
    "combat-log",
    "Print Dota's combat log, or its entries of some types.\n\n"
    "Example: demogram combat-log match.dem DEATH --format csv",
)
_add_query_command(
    queries.Events,
    "events",
    "Print game events.\n\nExample: demogram events match.dem 'player_*' --format jsonl",
)
_add_query_command(
    queries.Messages,
    "messages",
    "Print messages, by name or id.\n\nExample: demogram messages match.dem DOTA_UM_ChatMessage",
)
