"""What other jobs cost, as multiples of decoding: python -m benchmarks.jobs REPLAY"""

import random
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

import runtime.decode as decode
import runtime.encode as encode

_SEEKS = 20


def _seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def jobs(
    replay: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    runs: Annotated[int, typer.Option(min=1)] = 5,
) -> None:
    """Run each job on a Dota REPLAY in turn, in one warm process, and print the medians."""

    def on_a_fresh_replay(job: Callable[[decode.Replay], object]) -> None:
        with decode.open(replay) as opened:
            job(opened)

    with TemporaryDirectory() as folder, decode.open(replay) as kept:
        last, dice = kept.state().tick, random.Random(1)
        rewrite = partial(encode.rewrite, replay, Path(folder) / "out.dem")
        reads: dict[str, Callable[[decode.Replay], object]] = {
            "decode every field": lambda opened: opened.error,
            "sample heroes' x and y every 30 ticks": lambda opened: opened.sample(
                "CDOTA_Unit_Hero_*", ["x", "y"]
            ),
            "the first seek": lambda opened: opened.state(last // 2),
        }
        timed: dict[str, Callable[[], object]] = {
            **{name: partial(on_a_fresh_replay, job) for name, job in reads.items()},
            "copy with no edits": rewrite,
            "clip the middle third": partial(rewrite, from_tick=last // 3, to_tick=2 * last // 3),
            "anonymise": partial(rewrite, anonymize=True),
        }
        rounds = [[*map(_seconds, timed.values())] for _ in range(runs)]
        medians = dict(zip(timed, map(median, zip(*rounds, strict=True)), strict=True))
        seeks = (partial(kept.state, dice.randint(0, last)) for _ in range(_SEEKS))
        medians["a later seek, to a random tick"] = median(map(_seconds, seeks))

    print("| job | seconds | times the decode |\n|---|---|---|")
    for name, seconds in medians.items():
        print(f"| {name} | {seconds:.3f} | {seconds / medians['decode every field']:.2f} |")


if __name__ == "__main__":
    typer.run(jobs)
