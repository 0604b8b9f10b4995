"""The command that gives the whole match."""

from __future__ import annotations

import json
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from runtime._cli import options
from runtime._cli.open_replay import Exit, opened
from runtime._cli.option_groups import Decoding, with_groups
from runtime._cli.output import destination, say, write_frames

if TYPE_CHECKING:
    from runtime._games.dota.export.parsed_match import ParsedMatch
    from runtime._query.session import Session

commands = typer.Typer()
_DEFAULT_TABLE = "player_summary"


class MatchFormat(StrEnum):
    """What `parse` can write."""

    SUMMARY = "summary"
    JSON = "json"
    OPENDOTA = "opendota"
    OPENDOTA_LOG = "opendota-log"
    PARQUET = "parquet"
    CSV = "csv"


@commands.command()
@with_groups
def parse(
    file: options.File,
    *,
    form: Annotated[
        MatchFormat, typer.Option("--format", help="`summary` is a scoreboard and a timeline.")
    ] = MatchFormat.SUMMARY,
    out: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="Write here: a file, or for parquet and csv a folder."),
    ] = None,
    tables: Annotated[
        list[str] | None,
        typer.Option("--table", metavar="NAME", help="For parquet and csv: only this. Repeatable."),
    ] = None,
    analysis: options.Analysis = False,
    check: Annotated[
        bool,
        typer.Option(
            "--check",
            help="Compare the match with itself and with Valve's results. "
            "Exit status 4 if they differ.",
        ),
    ] = False,
    as_json: Annotated[
        bool,
        typer.Option(
            "--json", help="With --check: print just the check, with no names, for a bug report."
        ),
    ] = False,
    decoding: Decoding,
) -> None:
    """Parse a whole Dota 2 match.

    Example: demogram parse match.dem --format parquet --out tables/
    """
    from runtime._games.dota.export.collected_tables import also_collecting
    from runtime._query.session import session_of

    tables = _checked_tables(form, out, tables, analysis)
    if as_json and not check:
        raise typer.BadParameter("--json goes with --check. For the match, use --format json")
    if as_json and out is None and form is not MatchFormat.SUMMARY:
        raise typer.BadParameter("--json takes standard output, so the match needs --out PATH")
    if check and form is MatchFormat.OPENDOTA_LOG:
        raise typer.BadParameter("--check is for the match, and opendota-log makes none")
    with opened(file, out=out, **vars(decoding)) as replay:
        if form is MatchFormat.OPENDOTA_LOG:
            _write_event_log(session_of(replay), out)
            return
        match = session_of(replay).parse((), tables and also_collecting(None, tables))
        if out is not None or not as_json:
            _write(match, form, out, tables)
        status = _check(match, as_json) if check else None
        # Parsing has warned of a partial match already.
        if status := Exit.PARTIAL if match.parse_error else status:
            raise typer.Exit(status)


def _checked_tables(
    form: MatchFormat, out: Path | None, tables: list[str] | None, analysis: bool
) -> list[str] | None:
    """Refuse options that do not fit together, and list the tables. None is the default set."""
    from runtime._games.dota.export.tables import chosen_tables

    if form not in (MatchFormat.PARQUET, MatchFormat.CSV):
        if tables or analysis:
            option = "--table" if tables else "--analysis"
            raise typer.BadParameter(f"{option} goes with --format parquet or csv")
        if out is not None and out.is_dir():
            raise typer.BadParameter(f"--out {out} is a folder, and {form} is one file")
    elif out is None and (form is MatchFormat.PARQUET or analysis or len(tables or ()) > 1):
        raise typer.BadParameter("each table is a file of its own: give --out FOLDER")
    elif out is not None and out.exists() and not out.is_dir():
        raise typer.BadParameter(f"--out {out} is a file, and the tables need a folder")
    return chosen_tables(tables or None, analysis) if tables or analysis else None


def _write(
    match: ParsedMatch, form: MatchFormat, out: Path | None, tables: list[str] | None
) -> None:
    from runtime._cli.summary import summary_text
    from runtime._games.dota.export.json_files import json_pieces

    if form is MatchFormat.CSV and out is None:
        if not tables:
            say(f"printing {_DEFAULT_TABLE}: --table names another, and --out FOLDER gives all")
        frames = match.to_dataframes(tables or _DEFAULT_TABLE)
        write_frames(frames.values(), options.Format.CSV, None)
    elif out is not None and form in (MatchFormat.CSV, MatchFormat.PARQUET):
        paths = (match.to_csv if form is MatchFormat.CSV else match.to_parquet)(out, tables)
        say(f"wrote {len(paths)} {'tables' if len(paths) > 1 else 'table'} to {out}")
    else:
        with destination(out) as file:
            if form is MatchFormat.JSON:
                file.writelines(json_pieces(match))
            elif form is MatchFormat.OPENDOTA:
                file.write(json.dumps(match.to_opendota(), separators=(",", ":")).encode() + b"\n")
            else:
                file.write(summary_text(match, for_terminal=file.isatty()).encode())


def _write_event_log(session: Session, out: Path | None) -> None:
    from runtime._games.dota.opendota_log.closing import why_not_whole
    from runtime._games.dota.opendota_log.log import event_log, write_lines

    lines = event_log(session)
    with destination(out) as file:
        write_lines(lines, file)
    if why_not_whole(session):
        raise typer.Exit(Exit.PARTIAL)


def _check(match: ParsedMatch, as_json: bool) -> int | None:
    """Report the check, and give the exit status that follows from it."""
    from runtime._games.dota.export.check import bug_report, comparisons

    if as_json:
        with destination(None) as file:
            file.write(json.dumps(bug_report(match), indent=2).encode() + b"\n")
    else:
        for one in sorted(match.check(estimates=True), key=lambda one: not one.is_estimate):
            say(f"{'estimate' if one.is_estimate else 'difference'}: {one}")
    facts = [one for one in comparisons(match) if not one.is_estimate]
    for witness, own in (
        ("Valve's own results", [one for one in facts if one.against == "valve"]),
        ("the replay's other witnesses", [one for one in facts if one.against != "valve"]),
    ):
        if own:
            agreed = sum(one.derived == one.official for one in own)
            say(f"check: {agreed} of {len(own)} facts agree with {witness}")
        else:
            say(f"check: nothing can be compared with {witness}")
    return Exit.DIFFERS_FROM_VALVE if match.check() else None
