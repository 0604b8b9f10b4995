"""The process that parses replays, one after another: python -m runtime._tools.batch.worker

It reads pickles on standard input and answers each on standard output: first the `Run`, then a
`ReplayFile` at a time. It ends with its input, so it does not outlive whoever started it.
"""

import gc
import hashlib
import pickle

from runtime import __version__
from runtime._core.input.threads import keep_to_one_thread
from runtime._query.engines import load_engine
from runtime._support.collector import collector_paused
from runtime._tools.batch.tasks import BatchError, Run
from runtime._tools.worker_process import Parent


def _packed_job(run: Run) -> bytes:
    from runtime._core.fast.kernel.loader import loaded_code

    if run.version != __version__:
        raise BatchError(
            f"it has demogram {__version__}, and the batch was started by {run.version}"
        )
    packed = run.job_file.read_bytes()
    if hashlib.sha256(packed).hexdigest() != run.job_digest:
        raise BatchError(f"{run.job_file} has been changed")
    loaded_code.update(run.kernel_code)
    load_engine(pickle.loads(packed).engine)
    return packed


def main() -> None:
    parent = Parent()
    keep_to_one_thread()
    # The imports make many objects and no garbage, so the collector is never to search them.
    with collector_paused():
        from runtime._tools.batch.staging import stage_replay

        run = parent.request()
        try:
            packed = _packed_job(run)
        except Exception as error:
            parent.reply(BatchError(f"a worker cannot start: {type(error).__name__}: {error}"))
            return
        gc.freeze()
    parent.reply(None)
    while True:
        try:
            # Unpacked anew, so that no extractor carries anything from one replay to the next.
            parent.reply(stage_replay(pickle.loads(packed), parent.request(), run.folder))
        except OSError as error:
            parent.reply(BatchError(f"a worker cannot write to the dataset: {error}"))


if __name__ == "__main__":
    main()
