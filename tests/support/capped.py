"""Reading files in a process whose memory is capped."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

MEMORY = 2 << 30
CPU_SECONDS = 5

_SCRIPT = """
import json, resource, signal, sys, time, warnings
memory, seconds, engines, *paths = sys.argv[1:]
resource.setrlimit(resource.RLIMIT_AS, (int(memory),) * 2)
import runtime.decode as decode
from runtime._query.engines import engine_name, load_engine
warnings.simplefilter("ignore")
for engine in engines.split(","):
    load_engine(engine_name(engine))
    for path in paths:
        signal.setitimer(signal.ITIMER_PROF, float(seconds))  # whose signal ends the process
        start, kind, text = time.process_time(), None, ""
        try:
            with decode.open(path, engine=engine) as replay:
                replay.state()
        except decode.ReplayError as error:
            kind, text = type(error).__name__, str(error)
        print(json.dumps([engine, path, kind, text, time.process_time() - start]), flush=True)
"""


class Outcome(NamedTuple):
    error: str | None
    """The name of its class."""
    text: str
    cpu_seconds: float


def read_capped(replays, folder, engines=("fast", "reference")):
    """{(name, engine): Outcome} for {name: bytes}, all in one process. It fails the test if any
    takes more than MEMORY, or CPU_SECONDS of processor time, which a busy machine does not add to.
    """
    pytest.importorskip("resource")
    names = {str(folder / f"{number}.dem"): name for number, name in enumerate(replays)}
    for path, name in names.items():
        Path(path).write_bytes(replays[name])
    done = subprocess.run(
        [sys.executable, "-c", _SCRIPT, str(MEMORY), str(CPU_SECONDS), ",".join(engines), *names],
        capture_output=True,
        text=True,
        cwd=Path(__file__).parents[2],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # each thread reserves addresses
        timeout=600,
    )
    lines = map(json.loads, done.stdout.splitlines())
    outcomes = {(names[path], engine): Outcome(*rest) for engine, path, *rest in lines}
    missing = [(name, e) for e in engines for name in replays if (name, e) not in outcomes]
    assert not missing, f"{missing[0]} ended the process with {done.returncode}: {done.stderr}"
    return outcomes
