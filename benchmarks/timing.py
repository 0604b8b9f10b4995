"""Timing whole processes, side by side. Needs a Unix, for the peak memory."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from textwrap import indent
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
Command = Sequence[str | Path]

_TIMED = """
import json, statistics, sys, time
path, seconds = sys.argv[1], []
{setup}
for _ in range(1 + {warm_runs}):
    start = time.perf_counter()
{call}
    seconds.append(time.perf_counter() - start)
print(json.dumps({{"seconds": statistics.median(seconds[-{warm_runs}:])}}))
"""
# On Linux a process's peak memory starts at that of its parent, so the parent must be small.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print(f"\\n{time.perf_counter() - start} {usage.ru_maxrss}")
sys.exit(status != 0)
"""


class Timing(NamedTuple):
    seconds: float
    """Of the work itself, as the process reports it. If it does not, of the process."""
    process_seconds: float
    mebibytes: float


def timed_call(
    python: str | Path, setup: str, call: str, path: Path, warm_runs: int = 0
) -> Command:
    """Make a process that runs `setup` and then `call` on `path`, and reports how long the call
    took. With `warm_runs`, it reports the median of so many more calls instead."""
    code = _TIMED.format(setup=setup, call=indent(call, "    "), warm_runs=warm_runs)
    return [python, "-c", code, path]


def demogram(*arguments: str | Path, python: str | Path = sys.executable) -> Command:
    return [python, "-m", "runtime", *arguments]


def run_once(command: Command, **variables: str) -> Timing:
    """Time a command. It runs in an empty folder, so that it can write where it stands."""
    # An installed package has its bytecode, so a checkout must be let to keep it too.
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", **variables}
    environment["PYTHONPATH"] = str(ROOT) if sys.executable in command else ""
    launch = [sys.executable, "-S", "-c", _LAUNCHER, *command]
    with TemporaryDirectory() as folder:
        done = subprocess.run(launch, cwd=folder, env=environment, capture_output=True)
    if done.returncode:
        sys.stderr.buffer.write(done.stderr)
        done.check_returncode()
    *lines, measured = done.stdout.splitlines()
    elapsed, most_resident = map(float, measured.split())
    peak = most_resident / (2**20 if sys.platform == "darwin" else 2**10)
    last = b"\n".join(lines).rstrip().rpartition(b"\n")[2]
    return Timing(json.loads(last)["seconds"] if b'"seconds"' in last else elapsed, elapsed, peak)


def medians(commands: Mapping[str, Command], runs: int) -> dict[str, Timing]:
    """Time the commands in turns, so that a slow minute hits all. One that fails is left out."""
    timings: dict[str, list[Timing]] = {name: [] for name in commands}
    for _ in range(runs):
        for name in list(timings):
            try:
                timings[name].append(run_once(commands[name]))
            except subprocess.CalledProcessError:
                print(f"{name} failed, and is left out", file=sys.stderr)
                del timings[name]
    return {name: Timing(*map(median, zip(*each, strict=True))) for name, each in timings.items()}
