"""The commands that look into a replay which does not decode."""

import shlex
from contextlib import ExitStack
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option, Typer
from typer import Exit as Leave

from runtime._cli import options
from runtime._cli.open_replay import Exit, opened
from runtime._cli.output import destination, json_line, print_lines, say
from runtime._errors import LimitError, ReplayDataError

commands = Typer()


@commands.command()
def doctor(
    file: options.File,
    write_spec: Annotated[
        Path | None, Option(metavar="OUT", help="Save the rows in a new file, for --spec.")
    ] = None,
    as_json: options.AsJson = False,
    specs: options.Specs = None,
    limits: options.Limits = None,
    timeout: options.Timeout = None,
) -> None:
    """Find where a replay stops decoding, and the spec rows that mend it.

    Exit status: 0 sound or mended, 1 damaged or not mended, 3 cut short.

    Example: demogram doctor match.dem --write-spec fix.toml
    """
    from runtime._query.session import session_of
    from runtime._tools.doctor.diagnosis_text import report
    from runtime._tools.doctor.examination import examine, unopened
    from runtime._tools.doctor.findings import FORMAT, Verdict
    from runtime._tools.doctor.overlay import overlay

    with ExitStack() as stack:
        try:
            replay = stack.enter_context(opened(file, specs, limits=limits, timeout=timeout))
        except LimitError:
            raise
        except ReplayDataError as error:
            diagnosis = unopened(error)
        else:
            diagnosis = examine(session_of(replay).reader)
    if as_json:
        print_lines([json_line({"format": FORMAT, **asdict(diagnosis)})])
    else:
        print_lines(report(diagnosis, shlex.quote(file)))
    if write_spec and diagnosis.has_spec:
        _save(overlay(diagnosis, Path(file).name).encode(), write_spec)
    elif write_spec:
        say(f"{write_spec} was not written")
    elif diagnosis.rows and diagnosis.has_spec:
        say("--write-spec OUT saves these rows")
    if diagnosis.verdict not in (Verdict.SOUND, Verdict.MENDED):
        raise Leave(Exit.PARTIAL if diagnosis.has_spec else Exit.UNREADABLE)


def _save(spec: bytes, path: Path) -> None:
    """Write an overlay, but never over a different file, which may hold the user's own edits."""
    size = path.stat().st_size if path.is_file() else 0
    if size and (size != len(spec) or path.read_bytes() != spec):
        say(f"{path} exists, and is left as it is. Give --write-spec a new name: overlays combine.")
        raise Leave(Exit.USAGE)
    with destination(path) as out:
        out.write(spec)
    say(f"wrote {path}: give it to any command as --spec {shlex.quote(str(path))}")


@commands.command()
def explain(
    file: options.File,
    tick: Annotated[int | None, Option(help="The records of this tick. Sign-on is -1.")] = None,
    offset: Annotated[
        int | None, Option(metavar="BYTE", min=0, help="Or the one record that starts here.")
    ] = None,
    entities: Annotated[
        list[int] | None,
        Option("--entity", "-e", metavar="INDEX", help="Only this entity. Repeatable."),
    ] = None,
    classes: options.Classes = None,
    fields: options.Fields = None,
    messages: Annotated[
        list[str] | None,
        Option("--message", "-m", metavar="GLOB", help="Only these messages. Repeatable."),
    ] = None,
    baselines: Annotated[
        bool, Option("--baselines", help="With each create, its baseline, even if that decodes.")
    ] = False,
    as_json: Annotated[bool, Option("--json", help="Print a JSON object for each line.")] = False,
    specs: options.Specs = None,
    limits: options.Limits = None,
    timeout: options.Timeout = None,
) -> None:
    """Print the bits of a record, with each span's grammar rule and value.

    Exit status: 3 if the record fails, after showing how far it gets.

    Example: demogram explain match.dem --tick 9000 --class 'CDOTA_Unit_Hero_*'
    """
    from runtime._query.session import session_of
    from runtime._tools.doctor.entity_lines import SpanFilter
    from runtime._tools.doctor.explanation import Explanation
    from runtime._tools.doctor.lines import TITLES

    if (tick is None) == (offset is None):
        raise BadParameter("give either --tick or --offset")
    picked = (tuple(given or ()) for given in (entities, classes, fields, messages))
    span_filter = SpanFilter(*picked, with_baselines=baselines)  # type: ignore[misc, arg-type]
    with opened(file, specs, limits=limits, timeout=timeout) as replay:
        explanation = Explanation(session_of(replay).reader, span_filter)
        lines = explanation.at_offset(offset or 0) if tick is None else explanation.at_tick(tick)
        if (first := next(lines, None)) is None:
            say("nothing there matches")
        elif as_json:
            print_lines(json_line(line._asdict()) for line in chain([first], lines))
        else:
            print_lines(map(str, chain([TITLES, first], lines)))
    if explanation.error is not None:
        say(f"the record fails: {explanation.error}")
        raise Leave(Exit.PARTIAL)
