"""What rewriting a replay costs, as multiples of decoding it.

python benchmarks/rewrite.py REPLAY
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import runtime.decode as decode
import runtime.encode as encode

ROUNDS = 3


def cpu_seconds(job: Callable[[], object]) -> float:
    start = time.process_time()
    job()
    return time.process_time() - start


def main(source: str, output: Path) -> None:
    def read() -> int:
        with decode.open(source) as replay:
            return replay.state().tick

    last, rewrite = read(), partial(encode.rewrite, source, output)
    jobs: dict[str, Callable[[], object]] = {
        "decode": read,
        "no edits": rewrite,
        "clip the middle third": partial(rewrite, from_tick=last // 3, to_tick=2 * last // 3),
        "clip the last tick": partial(rewrite, from_tick=last),
        "anonymize": partial(rewrite, anonymize=True),
    }
    rounds = [list(map(cpu_seconds, jobs.values())) for _ in range(ROUNDS)]
    seconds = [median(column) for column in zip(*rounds, strict=True)]
    for name, taken in zip(jobs, seconds, strict=True):
        print(f"{name:<22} {taken:6.2f} s {taken / seconds[0]:5.1f} x")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with TemporaryDirectory() as folder:
        main(sys.argv[1], Path(folder) / "out.dem")
