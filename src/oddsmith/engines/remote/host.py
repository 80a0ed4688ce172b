"""The process in which a worker runs one job's tasks.

A Dask worker may not start processes through `multiprocessing`, and its threads serve other
jobs. Here the engines find what they find on the designer's machine.
"""

import pickle
import shutil
import traceback
from pathlib import Path
from typing import Any

from oddsmith.engines.models.user_code import describe_error
from oddsmith.errors import ModelError, OddsmithError


def serve(pipe: Any, root: str) -> None:
    """The pipe brings a job, then tasks. Each is answered with (whether it worked, the outcome)."""
    pipe.on_hangup = lambda: shutil.rmtree(root, ignore_errors=True)

    from oddsmith.engines.remote.payload import unpacked_job
    from oddsmith.engines.sample.serialized_job import packed

    payload, job = pipe.recv(), None
    while True:
        request = pipe.recv()
        try:
            job = job or unpacked_job(payload, Path(root))
            work, task = pickle.loads(request)
            answer = packed((True, work(job, task)))
        except Exception as error:
            answer = packed((False, _explained(error, is_loaded=job is not None)))
        pipe.send(answer)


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
