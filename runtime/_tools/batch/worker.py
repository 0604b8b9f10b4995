"""The process that parses replays, one after another: python -m runtime._tools.batch.worker

It reads pickles on standard input and answers each on standard output: first the `Run`, then a
`ReplayFile` at a time. It ends with its input, so it does not outlive whoever started it.
"""

import gc
import hashlib
import os
import pickle
import sys
from queue import SimpleQueue
from threading import Thread
from typing import IO, Any

from runtime import __version__
from runtime._core.fast.kernel.loader import loaded_code
from runtime._core.input.threads import keep_to_one_thread
from runtime._query.engines import load_engine
from runtime._tools.batch.staging import stage_replay
from runtime._tools.batch.tasks import BatchError, Run


def _listen(requests: IO[bytes], inbox: SimpleQueue[Any]) -> None:
    """Queue the requests, and end the process when they end, even in the middle of a replay."""
    try:
        while True:
            inbox.put(pickle.load(requests))
    finally:
        os._exit(0)


def _packed_job(run: Run) -> bytes:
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


def _serve(inbox: SimpleQueue[Any], replies: IO[bytes]) -> None:
    def reply(answer: object) -> None:
        pickle.dump(answer, replies)
        replies.flush()

    run = inbox.get()
    try:
        packed = _packed_job(run)
    except Exception as error:
        reply(BatchError(f"a worker cannot start: {type(error).__name__}: {error}"))
        return
    gc.freeze()
    reply(None)
    while True:
        try:
            # Unpacked anew, so that no extractor carries anything from one replay to the next.
            reply(stage_replay(pickle.loads(packed), inbox.get(), run.folder))
        except OSError as error:
            reply(BatchError(f"a worker cannot write to the dataset: {error}"))


def main() -> None:
    # What an extractor prints or reads must not get between the pickles.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    keep_to_one_thread()
    inbox: SimpleQueue[Any] = SimpleQueue()
    Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    _serve(inbox, replies)


if __name__ == "__main__":
    main()
