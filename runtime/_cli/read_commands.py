"""Commands that read a replay. Each imports what it needs late, so that --help stays quick."""

import time
from dataclasses import asdict
from typing import Annotated

import typer

from runtime._cli import options
from runtime._cli.open_replay import opened
from runtime._cli.option_groups import Decoding, Following, Rows, with_groups
from runtime._cli.options import Format
from runtime._cli.output import print_facts, write_frames
from runtime._query.engines import load_engine

commands = typer.Typer()


@commands.command()
@with_groups
def decode(
    file: options.File,
    *,
    as_json: options.AsJson = False,
    decoding: Following,
) -> None:
    """Decode every field of every entity, and print the counts.

    Example: demogram decode match.dem --json
    """
    import runtime._replay  # noqa: F401  (`seconds` leaves out imports)
    from runtime._query.session import session_of

    start = time.perf_counter()
    with opened(file, **vars(decoding)) as replay:
        # Only once the file has proved to be a replay is the kernel worth loading, off the clock.
        paused = time.perf_counter()
        load_engine(decoding.engine)
        start += time.perf_counter() - paused
        run = session_of(replay).engine()
        error = session_of(replay).drain(run)
        seconds = time.perf_counter() - start
        facts = {
            "game": run.replay_reader.game,
            "build": run.replay_reader.build,
            "last_tick": run.tick if run.stop_tick is None else run.stop_tick,
            **asdict(run.counts),
            "alive": run.counts.created - run.counts.deleted,
            "complete": error is None,
            "error": error and str(error),
            "last_good_tick": error and error.last_good_tick,
            "gaps": [asdict(gap) for gap in run.gaps],
            "guesses": run.guesses,
            "unknown_records": sorted(run.unknown_records),
            "unknown_messages": sorted(run.unknown_messages),
            "warnings": replay.warnings,
            "seconds": round(seconds, 4),
        }
        print_facts(facts, as_json)


@commands.command()
@with_groups
def info(
    file: options.File,
    *,
    as_json: options.AsJson = False,
    rows: Rows,
    specs: options.Specs = None,
    limits: options.Limits = None,
    timeout: options.Timeout = None,
) -> None:
    """Print what the replay says of itself, without decoding it.

    Example: demogram info match.dem
    """
    with opened(file, specs, out=rows.out, limits=limits, timeout=timeout) as replay:
        facts = asdict(replay.header)
        if replay.header.ticks is None:
            _ = replay.error  # a file without its summary may be cut short: find out
        if rows.out is None and rows.form in (Format.TABLE, Format.JSONL):
            print_facts(facts, as_json or rows.form is Format.JSONL)
        else:
            import polars as pl

            form = Format.JSONL if as_json else rows.form
            write_frames([pl.DataFrame([facts])], form, rows.out, replay)


@commands.command()
@with_groups
def state(
    file: options.File,
    *,
    tick: options.Tick = None,
    classes: options.Classes = None,
    rows: Rows,
    decoding: Decoding,
) -> None:
    """Print every field of every entity at one tick.

    Example: demogram state match.dem --tick 9000 --class 'CDOTA_Unit_Hero_*' --format jsonl
    """
    from runtime._query.frames.batch_frames import state_frame

    with opened(file, out=rows.out, **vars(decoding)) as replay:
        entities = replay.state(tick).find(classes or None)
        if classes and not entities:
            replay.fields(classes)  # which refuses a class that the replay does not have
        write_frames([state_frame(entities)], rows.form, rows.out, replay, one_value=True)


@commands.command()
@with_groups
def tables(
    file: options.File,
    *,
    names: Annotated[list[str] | None, typer.Argument(metavar="NAME", help="Only these.")] = None,
    tick: options.Tick = None,
    rows: Rows,
    decoding: Decoding,
) -> None:
    """Print the rows of string tables. With no name and no format, list the tables.

    Example: demogram tables match.dem EntityNames --format csv
    """
    import polars as pl

    from grammar.errors import suggestion
    from runtime._query.frames.batch_frames import tables_frame

    with opened(file, out=rows.out, **vars(decoding)) as replay:
        found = (at_tick := replay.state(tick)).string_tables
        for name in () if at_tick.partial else set(names or ()) - found.name_index.keys():
            raise typer.BadParameter(
                f"there is no table {name!r}.{suggestion(name, found.name_index)}"
            )
        if names or rows.form is not Format.TABLE:
            frame = tables_frame(found).filter(pl.col("table").is_in(names or [*found.name_index]))
        else:
            sizes = [(table.index, table.name, len(table.items)) for table in found.tables.values()]
            frame = pl.DataFrame(sizes, ["id", "table", "rows"], orient="row")
        write_frames([frame], rows.form, rows.out, replay)
