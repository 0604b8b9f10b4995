"""Arguments and options that several commands share."""

import math
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from runtime._query.engines import EngineName


class Format(StrEnum):
    """The formats in which rows can be written."""

    TABLE = "table"
    JSONL = "jsonl"
    CSV = "csv"
    PARQUET = "parquet"


def as_limits(given: list[str] | None) -> dict[str, int]:
    """Turn the values of `--limit` into the dict that the library takes."""
    limits = {}
    for setting in given or ():
        name, _, number = setting.partition("=")
        try:
            limits[name] = int(number)
        except ValueError:
            raise BadParameter(f"--limit takes NAME=N with a whole N, not {setting!r}") from None
    return limits


def above_zero(seconds: float | None) -> float | None:
    if seconds is not None and not 0 < seconds < math.inf:
        raise BadParameter("give a number of seconds above 0")
    return seconds


File = Annotated[
    str,
    Argument(
        metavar="FILE",
        help="A replay (plain or packed), a broadcast's folder, or - for standard input.",
    ),
]
Specs = Annotated[
    list[Path] | None,
    Option(
        "--spec", metavar="FILE", help="A TOML file to lay over the built-in specs. Repeatable."
    ),
]
Engine = Annotated[EngineName, Option(help="The reference engine is slow, and gives the same.")]
Limits = Annotated[
    list[str] | None,
    Option(
        "--limit",
        metavar="NAME=N",
        help="Set one of the specs' limits, such as record_bytes=1000000. Repeatable.",
    ),
]
Timeout = Annotated[
    float | None,
    Option(metavar="SECONDS", callback=above_zero, help="Give up on a replay after this long."),
]
Resume = Annotated[
    bool,
    Option("--resume", help="After damage, go on at the next full packet, and report the gap."),
]
OutputFormat = Annotated[
    Format, Option("--format", help="`table` is for reading, and is cut short.")
]
Out = Annotated[Path | None, Option(metavar="PATH", help="Write here, not to standard output.")]
Tick = Annotated[int | None, Option(help="After this tick. By default, at the end.")]
FromTick = Annotated[int | None, Option(help="Only rows from this tick on.")]
ToTick = Annotated[int | None, Option(help="Only rows up to this tick.")]
Follow = Annotated[
    bool, Option("--follow", help="Wait for more of a replay that is still being recorded.")
]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]
Classes = Annotated[
    list[str] | None,
    Option("--class", "-c", metavar="GLOB", help="Only entities of these classes. Repeatable."),
]
Fields = Annotated[
    list[str] | None,
    Option("--field", "-f", metavar="GLOB", help="Only these fields. Repeatable."),
]
Analysis = Annotated[
    bool,
    Option("--analysis", help="Also make the tables on request: smokes, lanes, orders and more."),
]
