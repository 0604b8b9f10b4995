"""The command's entry point. It imports almost nothing, so that Ctrl-C is handled at once."""

import atexit
import gc
import os

from runtime._cli.interruptions import ending_quietly


def main(arguments: list[str] | None = None) -> None:
    """Run the command. Without `arguments` it reads `sys.argv`, and may tune the whole process."""
    with ending_quietly(owns_process=arguments is None):
        if arguments is None:
            _speed_up_start_and_exit()
        from runtime._cli.runner import run

        run(arguments)


def _speed_up_start_and_exit() -> None:
    # NumPy would start a thread for each core, to do linear algebra that is never asked for.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and no garbage, and at the exit the system takes the memory back.
    # Parsing a whole match stays under this count, and so never searches them.
    gc.set_threshold(300_000)
    atexit.register(gc.freeze)
