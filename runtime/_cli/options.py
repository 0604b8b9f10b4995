"""Arguments and options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from runtime._query.engines import EngineName


class Format(StrEnum):
    TABLE = "table"
    JSONL = "jsonl"
    CSV = "csv"
    PARQUET = "parquet"


File = Annotated[
    str,
    Argument(
        metavar="FILE",
        help="A replay (plain, bzip2 or zstd), a broadcast's folder, or - for standard input.",
    ),
]
Specs = Annotated[
    list[Path] | None,
    Option(
        "--spec", metavar="FILE", help="A TOML file to lay over the built-in specs. Repeatable."
    ),
]
Engine = Annotated[EngineName, Option(help="The reference engine is slow, and gives the same.")]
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
