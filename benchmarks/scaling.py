"""Time a batch on two cores against one: python -m benchmarks.scaling

It needs Linux, to hold the whole batch to those cores.
"""

import os
import shutil
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from benchmarks.inputs import scripted
from benchmarks.timing import demogram, run_once

_TARGET = 1.7


def scaling(
    replay: Annotated[
        Path | None,
        typer.Argument(exists=True, dir_okay=False, help="By default, the scripted match."),
    ] = None,
    matches: Annotated[int, typer.Option(min=1)] = 60,
    runs: Annotated[int, typer.Option(min=1)] = 3,
) -> None:
    """Turn copies of REPLAY into all tables, and print the medians of the whole command's time."""
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        raise typer.BadParameter("this machine has one core")
    seconds: dict[int, list[float]] = {1: [], 2: []}
    with TemporaryDirectory() as scratch:
        (folder := Path(scratch, "replays")).mkdir()
        for number in range(matches):
            shutil.copy(replay or scripted(18), folder / f"{number}.dem")
        out = Path(scratch, "dataset")
        run_once(demogram("batch", folder / "0.dem", "--out", out))  # compiles the kernel
        for count in [*seconds] * runs:
            shutil.rmtree(out)
            os.sched_setaffinity(0, cores[:count])
            command = demogram("batch", folder, "--out", out, "--workers", str(count))
            seconds[count].append(run_once(command).process_seconds)

    print("| cores | seconds | matches a minute | against one core |")
    print("|---|---|---|---|")
    for count, taken in seconds.items():
        ratio = median(seconds[1]) / median(taken)
        target = f" (target {_TARGET})" if count == 2 else ""
        rate = 60 * matches / median(taken)
        print(f"| {count} | {median(taken):.1f} | {rate:.0f} | {ratio:.2f}{target} |")


if __name__ == "__main__":
    typer.run(scaling)
