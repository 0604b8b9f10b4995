"""The way in. It imports next to nothing, so that Ctrl-C is in hand from the first moment."""

import atexit
import gc
import os

from runtime._cli.interruptions import ending_quietly


def main(arguments: list[str] | None = None) -> None:
    """Without `arguments`, the process is ours and they are the process's."""
    with ending_quietly(owns_process=arguments is None):
        if arguments is None:
            _trim_start_and_exit()
        from runtime._cli.runner import run

        run(arguments)


def _trim_start_and_exit() -> None:
    # NumPy would start a thread for each core, to do linear algebra that is never asked for.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and no garbage, and at the exit the system takes the memory back.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
