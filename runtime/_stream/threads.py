"""How many threads one replay may use to unpack."""

import os

_MOST = 8  # more would unpack faster than one thread decodes
_cap = _MOST


def keep_to_one_thread() -> None:
    """For this whole process: for a worker among others, which have the other cores."""
    global _cap
    _cap = 1


def thread_count() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return min(len(affinity(0)) if affinity else os.cpu_count() or 1, _cap)
