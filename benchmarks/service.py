"""Time a warm `demogram serve` beside `decode.parse()`: python -m benchmarks.service REPLAY"""

import http.client
import re
import subprocess
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Annotated

import psutil
import typer

import runtime.decode as decode
from benchmarks.timing import ROOT, demogram

_BASE, _PIECE_BYTES = "`decode.parse()`", 1 << 20
_TARGETS = {"the aggregate": "≤ 1.3", "the event log": "≤ 3"}
_MOST_MEBIBYTES = 400


def _post(port: int, path: str, replay: Path) -> None:
    connection = http.client.HTTPConnection("127.0.0.1", port, blocksize=_PIECE_BYTES)
    with replay.open("rb") as body:
        connection.request("POST", path, body, {"Content-Length": str(replay.stat().st_size)})
    if (reply := connection.getresponse()).status != 200:
        raise SystemExit(f"the service answered {reply.status}: {reply.read().decode()}")
    while reply.read(_PIECE_BYTES):
        pass
    connection.close()


def _timed(job: Callable[[], object], processes: list[psutil.Process]) -> tuple[float, float]:
    """Give a job's seconds by the clock, and the processor's seconds in these processes."""

    def now() -> tuple[float, float]:
        return time.perf_counter(), sum(sum(one.cpu_times()[:2]) for one in processes)

    start = now()
    job()
    end = now()
    return end[0] - start[0], end[1] - start[1]


def service(
    replay: Annotated[Path, typer.Argument(exists=True, dir_okay=False, resolve_path=True)],
    runs: Annotated[int, typer.Option(min=1)] = 3,
) -> None:
    """Run each job once to warm up and then in turns, and print the medians. It needs Linux."""
    warnings.simplefilter("ignore", decode.ReplayWarning)
    command = demogram("serve", "--port", "0", "--workers", "1")
    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, text=True) as server:
        try:
            said = (line for line in server.stderr or () if "listening on" in line)
            port = int(next(said).rpartition(":")[2])
            serving = [own := psutil.Process(server.pid), worker := own.children()[0]]
            here = [psutil.Process()]
            jobs: dict[str, tuple[Callable[[], object], list[psutil.Process]]] = {
                _BASE: (partial(decode.parse, replay), here),
                "`parse(strict=True)`": (partial(decode.parse, replay, strict=True), here),
                "the aggregate": (partial(_post, port, "/?blob", replay), serving),
                "the event log": (partial(_post, port, "/", replay), serving),
            }
            turns = [{name: _timed(*job) for name, job in jobs.items()} for _ in range(1 + runs)]
            status = Path(f"/proc/{worker.pid}/status").read_text()
        finally:
            server.terminate()

    times = {name: [median(turn[name][at] for turn in turns[1:]) for at in (0, 1)] for name in jobs}
    print("| work | seconds | ratio | processor's seconds | ratio | target |")
    print("|---|---|---|---|---|---|")
    for name, own_times in times.items():
        pairs = zip(own_times, times[_BASE], strict=True)
        cells = " | ".join(f"{ours:.2f} | {ours / base:.2f}" for ours, base in pairs)
        print(f"| {name} | {cells} | {_TARGETS.get(name, '')} |")
    peak = int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) >> 10
    print(f"\nThe worker's peak memory is {peak} MiB. The target is under {_MOST_MEBIBYTES}.")


if __name__ == "__main__":
    typer.run(service)
