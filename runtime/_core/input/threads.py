"""Unpacking in other threads, a little ahead of the decoder. The libraries release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from runtime._support.forks import forked_error

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST = 8  # more would unpack faster than one thread decodes
_cap = _MOST


def keep_to_one_thread() -> None:
    """Use no extra threads in this process, for a worker whose siblings have the other cores."""
    global _cap
    _cap = 1


def thread_count() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return min(len(affinity(0)) if affinity else os.cpu_count() or 1, _cap)


def mapped_ahead(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """Map in threads, keeping the order. No work waits on input, so an abandoned pool soon ends."""
    pool = ThreadPoolExecutor(threads, "demogram-unpack")
    waiting: deque[Future[Result]] = deque()
    process = os.getpid()

    def next_result() -> Result:
        if os.getpid() != process and not waiting[0].done():
            raise forked_error("after it had begun to unpack this replay")
        return waiting.popleft().result()

    try:
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) > 2 * threads:
                yield next_result()
        while waiting:
            yield next_result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
