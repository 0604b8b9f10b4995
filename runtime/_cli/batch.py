"""The command that turns many replays into one dataset."""

import runpy
import sys
import traceback
import warnings
from pathlib import Path
from typing import Annotated, Any

import typer

from runtime._cli import options
from runtime._cli.open_replay import Exit, layers_of
from runtime._cli.option_groups import Decoding, with_groups
from runtime._cli.output import say
from runtime._cli.progress import progress
from runtime._errors import ReplayWarning

commands = typer.Typer()


@commands.command()
@with_groups
def batch(
    paths: Annotated[
        list[str], typer.Argument(metavar="PATHS", help="Replays, folders of them, and globs.")
    ],
    *,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The dataset's folder.")],
    tables: Annotated[
        list[str] | None,
        typer.Option(
            "--tables",
            "--table",
            metavar="NAMES",
            help="Only these, with commas between. Only their extractors run.",
        ),
    ] = None,
    analysis: options.Analysis = False,
    custom: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            exists=True,
            dir_okay=False,
            help="A Python file with a list `extractors`, a dict `queries`, or both.",
        ),
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="By default, one for each core.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Delete the dataset's tables, and start anew.")
    ] = False,
    decoding: Decoding,
) -> None:
    """Turn many replays into one Parquet dataset. A second run skips what is done.

    Example: demogram batch replays/ --out dataset/ --tables match,player_summary,wards
    """
    from runtime._tools.batch.driver import parse_many

    if workers is not None and scheduler is not None:
        raise typer.BadParameter("--workers is for this machine, and a cluster has its own")
    own = _load_custom(custom) if custom else {}
    try:
        with progress("parsing", unit="replays") as bar, warnings.catch_warnings():
            warnings.simplefilter("ignore", ReplayWarning)  # it is the last line, below
            result = parse_many(
                paths,
                out,
                tables=tables and [n.strip() for n in ",".join(tables).split(",") if n.strip()],
                analysis=analysis,
                workers=workers,
                scheduler=scheduler,
                timeout=decoding.timeout,
                overwrite=overwrite,
                specs=layers_of(decoding.specs, decoding.limits),
                engine=decoding.engine,
                resume=decoding.resume,
                on_progress=lambda so_far: bar.update(so_far.finished, so_far.total),
                **own,
            )
    except KeyboardInterrupt:
        say("stopped. What was finished is kept, and a second run does the rest")
        raise
    say(result)
    if result.failures or result.partial:
        raise typer.Exit(Exit.PARTIAL if result.parsed or result.skipped else Exit.UNREADABLE)


def _load_custom(file: Path) -> dict[str, Any]:
    """Run a `--custom` file, and give its extractors and queries. It may import files beside it."""
    from runtime._tools.batch.job import Job

    sys.path.append(str(file.resolve().parent))
    try:
        defined = runpy.run_path(str(file))
    except Exception as error:
        steps = traceback.extract_tb(error.__traceback__)
        line = next((f", line {x.lineno}" for x in steps[::-1] if x.filename == str(file)), "")
        raise typer.BadParameter(f"{file}{line}: {type(error).__name__}: {error}") from None
    own = {name: value for name, value in defined.items() if name in ("extractors", "queries")}
    if not own:
        raise typer.BadParameter(f"{file} defines neither `extractors` nor `queries`")
    try:
        Job.checked(**own).packed(for_other_machines=False)
    except (TypeError, ValueError) as error:
        raise typer.BadParameter(f"{file}: {error}") from None
    return own
