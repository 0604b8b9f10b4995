"""Trying inputs in processes of their own, so that a crash or a hang is a finding like another."""

import multiprocessing
import signal
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator
from multiprocessing.connection import wait
from typing import NamedTuple

from tests.fuzz.inputs import FAMILY

_STUCK_SECONDS = 600  # by the clock, for a process that waits for ever


class Result(NamedTuple):
    number: int
    trial: str
    outcome: str
    seconds: float = 0.0
    """Of the processor."""
    fault: str | None = None
    """All that is known of it."""


def attempt(number: int, work: Callable[[int], tuple[str, str]]) -> Result:
    start = time.process_time()
    try:
        return Result(number, *work(number), time.process_time() - start)
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # Polars' panics are no `Exception`s
        place = traceback.extract_tb(error.__traceback__)[-1].name
        outcome = f"{type(error).__name__} in {place}: {str(error).partition(':')[0][:60]}"
        return Result(number, "fault", outcome, time.process_time() - start, traceback.format_exc())


def _serve(pipe, work, hang_seconds):
    """The timers' signals are left to end the process, which works inside the kernel too."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    for numbers in iter(pipe.recv, None):
        for number in numbers:
            signal.setitimer(signal.ITIMER_PROF, hang_seconds)
            signal.alarm(_STUCK_SECONDS)
            result = attempt(number, work)
            signal.setitimer(signal.ITIMER_PROF, 0)
            pipe.send(result)


def run_round(
    work: Callable[[int], tuple[str, str]], numbers: range, processes: int, hang_seconds: float = 20
) -> Iterator[Result]:
    """A result for each number, in any order."""
    context = multiprocessing.get_context("spawn")
    waiting = deque(numbers[at : at + FAMILY] for at in range(0, len(numbers), FAMILY))
    workers, unanswered = {}, {}
    try:
        while waiting or any(unanswered.values()):
            while waiting and len(workers) < processes:
                pipe, theirs = context.Pipe()
                workers[pipe] = context.Process(target=_serve, args=(theirs, work, hang_seconds))
                workers[pipe].start()
                theirs.close()
            for pipe in workers:
                if waiting and not unanswered.get(pipe):
                    unanswered[pipe] = waiting.popleft()
                    pipe.send(unanswered[pipe])
            for pipe in wait([pipe for pipe in workers if unanswered.get(pipe)]):
                number, unanswered[pipe] = unanswered[pipe][0], unanswered[pipe][1:]
                try:
                    yield pipe.recv()
                except (EOFError, ConnectionError):
                    (process := workers.pop(pipe)).join()
                    waiting.extend(filter(None, [unanswered.pop(pipe)]))
                    is_hang = -process.exitcode in (signal.SIGPROF, signal.SIGALRM)
                    outcome = "hang" if is_hang else f"crash with status {process.exitcode}"
                    yield Result(number, "fault", outcome, fault=outcome)
    finally:
        for process in workers.values():
            process.kill()
            process.join()
