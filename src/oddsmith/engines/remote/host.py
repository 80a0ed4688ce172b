"""The process in which a worker runs one job's tasks.

A Dask worker may not start processes through `multiprocessing`, and its threads serve other
jobs. Here the engines find what they find on the designer's machine.
"""

import os
import pickle
import queue
import shutil
import signal
import sys
import threading
import traceback
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from oddsmith.engines.models.user_code import describe_error
from oddsmith.errors import ModelError, OddsmithError


def serve(root: Path) -> None:
    """Standard input brings a shipment, then tasks. Each gets (whether it worked, the outcome)."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # What the model prints must stay out of the answers.
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(incoming, requests, root), daemon=True).start()

    from oddsmith.engines.remote.shipment import received
    from oddsmith.engines.sample.serialized_job import packed

    shipment, job = requests.get(), None
    while True:
        request = requests.get()
        try:
            job = job or received(shipment, root)
            work, task = pickle.loads(request)
            answer = packed((True, work(job, task)))
        except Exception as error:
            answer = packed((False, _explained(error, is_loaded=job is not None)))
        pickle.dump(answer, outgoing)
        outgoing.flush()


def _explained(error: Exception, is_loaded: bool) -> OddsmithError:
    cause = str(error) if isinstance(error, OddsmithError) else describe_error(error)
    if not is_loaded:
        return ModelError(
            f"A worker of the cluster cannot load the model: {cause}\n"
            "Each worker needs the libraries that the model imports."
        )
    if isinstance(error, OddsmithError):
        return error
    traceback.print_exception(error)
    return ModelError(f"A worker of the cluster failed, with {cause}. Its log has the details.")


def _listen(incoming: BinaryIO, requests: queue.SimpleQueue[bytes], root: Path) -> None:
    """Ends the process, even in mid-task, once the worker hangs up or dies."""
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            requests.put(pickle.load(incoming))
    shutil.rmtree(root, ignore_errors=True)
    os._exit(0)


if __name__ == "__main__":
    serve(Path(sys.argv[1]))
