"""Mutate tiny replays, and try each in the checked kernel and in the reference engine."""

import argparse
import os
import signal
import sys
from collections import Counter
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from rich.progress import track

from runtime._core.fast.kernel.loader import CHECKED
from tests.fuzz import planted
from tests.fuzz.inputs import make_input
from tests.fuzz.rounds import run_round
from tests.fuzz.trials import try_input, try_number

_SAVED_OF_A_KIND = 3


def _arguments():
    parser = argparse.ArgumentParser("python -m tests.fuzz", description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=2000, help="how many inputs")
    parser.add_argument("--processes", type=int, default=os.cpu_count())
    parser.add_argument("--out", type=Path, default=Path("findings"), help="where faults are saved")
    parser.add_argument("--again", type=Path, nargs="+", help="try saved inputs, in this process")
    return parser.parse_args()


def _save(result, seed, folder):
    found = make_input(seed, result.number)
    folder.mkdir(parents=True, exist_ok=True)
    (path := folder / f"{found.name}.dem").write_bytes(found.data)
    path.with_suffix(".txt").write_text(f"Changed: {'; '.join(found.changes)}\n{result.fault}")
    print(f"{path}: {result.outcome}", flush=True)


def _show(title, counts):
    print(f"\n{title}")
    for name, count in counts.most_common():
        print(f"{count:9,}  {name}")


def main() -> int:
    given = _arguments()
    os.environ |= {CHECKED: "1", "POLARS_MAX_THREADS": "1"}
    if given.again:
        for path in given.again:
            print(path, *try_input(path.stem, path.read_bytes()), sep=": ")
        return 0
    if missed := planted.missed():
        print(f"The checked kernel let a planted overrun pass: {'; '.join(missed)}")
        return 1
    print(f"The checked kernel caught all {len(planted.PLANTED)} planted overruns.", flush=True)

    trials, outcomes, faults, seconds = Counter(), Counter(), Counter(), Counter()
    results = run_round(partial(try_number, given.seed), range(given.count), given.processes)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt), closing(results):
        for result in track(results, "Trying", given.count, disable=not sys.stdout.isatty()):
            trials[result.trial] += 1
            seconds[result.trial] += result.seconds
            (faults if result.fault else outcomes)[result.outcome] += 1
            if result.fault and faults[result.outcome] <= _SAVED_OF_A_KIND:
                _save(result, given.seed, given.out)
    timed = {f"{name}, at {1000 * seconds[name] / n:.1f} ms": n for name, n in trials.items()}
    _show("Trials", Counter(timed))
    _show("Outcomes", outcomes)
    if faults:
        _show("Faults", faults)
    each = 1000 * seconds.total() / max(trials.total(), 1)
    print(f"\n{trials.total():,} inputs at {each:.1f} ms each, {faults.total():,} faults")
    return 1 if faults or trials.total() < given.count else 0


if __name__ == "__main__":
    sys.exit(main())
