"""A worker's own side: it runs what it is sent, and answers with (kind, content, is_reusable)."""

import multiprocessing
import os
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from oddsmith.compiler.backend.tiers import Optimiser
from oddsmith.errors import InputError, ModelError, OddsmithError
from oddsmith.progress import Progress, listening

PROGRESS, DONE, FAILED, STOPPED = "progress", "done", "failed", "stopped"
# Each report costs the browser time, which a short run needs for itself.
_SECONDS_BEFORE_REPORTS, _SECONDS_BETWEEN_REPORTS = 0.5, 0.25
_SECONDS_TO_SETTLE = 0.2


def serve(pipe: Any, must_stop: Any, folder: Path) -> None:
    multiprocessing.current_process().daemon = False  # Or it could not start CPython's trials.
    own_threads = set(threading.enumerate())
    with suppress(EOFError, OSError):
        while True:
            function, args = pipe.recv()
            os.chdir(folder)
            with listening(_reporter(pipe, must_stop)):
                kind, content = _outcome(function, args)
            pipe.send((kind, content, kind == DONE or _settles(own_threads)))


def _outcome(function: Callable[..., Any], args: tuple[Any, ...]) -> tuple[str, Any]:
    try:
        return DONE, function(*args)
    except KeyboardInterrupt:
        return STOPPED, None
    except OddsmithError as error:
        message = error.fact if error.flag else str(error)  # No flag can be typed in the page.
        kind = InputError if isinstance(error, InputError) else ModelError
        return FAILED, kind(message, place=error.place, trial=error.trial)
    except (Exception, SystemExit) as error:
        traceback.print_exc()
        return FAILED, ModelError(
            f"The work stopped with {type(error).__name__}: {error}. The details are in the "
            "terminal that started the studio."
        )


def _reporter(pipe: Any, must_stop: Any) -> Callable[[Progress], None]:
    due = time.monotonic() + _SECONDS_BEFORE_REPORTS

    def report(progress: Progress) -> None:
        nonlocal due
        if must_stop.value:
            raise KeyboardInterrupt
        if (now := time.monotonic()) > due:
            due = now + _SECONDS_BETWEEN_REPORTS
            pipe.send((PROGRESS, progress, True))

    return report


def _settles(own_threads: set[threading.Thread]) -> bool:
    """A thread that is stuck in the model would slow every later run."""
    deadline = time.monotonic() + _SECONDS_TO_SETTLE
    while any(not isinstance(each, Optimiser) for each in set(threading.enumerate()) - own_threads):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.005)
    return True
