"""A real Dask scheduler and its workers, as processes that listen on 127.0.0.1 only."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from tests.support.shared import ROOT

PATIENCE = 600
"""Seconds: a guard against hanging, on however slow a machine."""
_LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster(NamedTuple):
    address: str
    workers: list[subprocess.Popen]


def wait_until(condition, patience=PATIENCE):
    given_up_at = time.monotonic() + patience
    while not (found := condition()):
        assert time.monotonic() < given_up_at, "it never happened"
        time.sleep(0.05)
    return found


@contextmanager
def started(*arguments, **options):
    """Python, with these arguments. It is killed at the end."""
    environment = os.environ | {"PYTHONPATH": str(ROOT), "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, env=environment, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def dask_cluster(folder, workers=2):
    told = folder / "scheduler.json"
    with ExitStack() as stack:

        def start(kind, *options):
            command = ["-m", f"distributed.cli.dask_{kind}", "--scheduler-file", told, *_LOCAL]
            return stack.enter_context(started(*command, *options, cwd=folder))

        scheduler = start("scheduler", "--port", 0)
        alone = ["--no-nanny", "--nthreads", 1, "--local-directory", folder]
        processes = [start("worker", *alone) for _ in range(workers)]
        wait_until(lambda: scheduler.poll() or (told.exists() and told.read_text().endswith("}")))
        yield Cluster(json.loads(told.read_text())["address"], processes)
