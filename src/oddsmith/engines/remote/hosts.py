"""What runs inside a Dask worker: it hands each task to a host process, and keeps those warm."""

import os
import platform
import shutil
import tempfile
import threading
from collections import deque
from importlib.metadata import version

from oddsmith.engines.edition import edition
from oddsmith.engines.remote.host import serve
from oddsmith.errors import InputError, ModelError
from oddsmith.processes import Child

Versions = tuple[str, str, str]  # Of oddsmith's code, of Python and of NumPy.
HOW_TO_INSTALL = 'There, in a clone of oddsmith at this commit, run `pip install ".[cluster]"`.'

# A study comes back with more points, and then finds its model loaded and compiled.
_IDLE_SECONDS = 30
_SECONDS_TO_END = 2
_ATTEMPTS = 3


class _Host:
    """The process for one job, named by `key`. It is idle while `batch` is None."""

    def __init__(self, key: str, payload: bytes) -> None:
        self.key, self._unsent = key, [payload]
        self.batch: str | None = None
        self.idle_timer: threading.Timer | None = None
        self._root = os.path.realpath(tempfile.mkdtemp(prefix="oddsmith-"))
        self.child = Child("exec", serve, self._root)

    def ask(self, request: bytes) -> bytes:
        for message in (*self._unsent, request):
            self.child.send(message)
        self._unsent = []
        answer: bytes = self.child.receive()
        return answer

    def close(self) -> None:
        self.child.close()
        shutil.rmtree(self._root, ignore_errors=True)


_hosts: list[_Host] = []
_cancelled: deque[str] = deque(maxlen=1000)
_lock = threading.Lock()


def versions() -> Versions:
    return edition(), platform.python_version(), version("numpy")


def refuse_other_versions(worker: str, theirs: Versions, ours: Versions) -> None:
    if theirs[0] != ours[0]:
        raise InputError(
            f"{worker} has oddsmith {theirs[0]}, but this is {ours[0]}, so its results could "
            f"differ. {HOW_TO_INSTALL} Then start the worker again."
        )
    if theirs[1].split(".")[:2] != ours[1].split(".")[:2]:
        raise InputError(
            f"{worker} runs Python {theirs[1]}, but this is {ours[1]}. Start it with the same."
        )
    if theirs[2] != ours[2]:
        raise InputError(
            f"{worker} has NumPy {theirs[2]}, but this is {ours[2]}, so its results could "
            f"differ. There, run: pip install numpy=={ours[2]}"
        )


def run_task(payload: bytes, key: str, batch: str, expected: Versions, request: bytes) -> bytes:
    refuse_other_versions("A worker that has joined", versions(), expected)
    status = None
    for _ in range(_ATTEMPTS):
        if (host := _acquire(key, payload, batch)) is None:
            return b""
        try:
            answer = host.ask(request)
        except (EOFError, OSError):
            with _lock:
                _hosts.remove(host)
            status = host.child.status(_SECONDS_TO_END)
            host.close()
        else:
            _release(host)
            return answer
    raise ModelError(
        f"On {platform.node()}, the process that runs the model ended {_ATTEMPTS} times, with "
        f"status {status}. See the worker's log, and check that the machine has memory to spare."
    )


def cancel(batch: str) -> None:
    """Dask cannot stop a task that has begun, but ending its process does."""
    with _lock:
        _cancelled.append(batch)
        for host in _hosts:
            if host.batch == batch:
                host.child.kill()


def _acquire(key: str, payload: bytes, batch: str) -> _Host | None:
    with _lock:
        if batch in _cancelled:
            return None
        host = next((each for each in _hosts if each.key == key and each.batch is None), None)
        if host is None:
            # It replaces an idle one, so that there are never more than the worker has threads.
            if idle := next((each for each in _hosts if each.batch is None), None):
                _hosts.remove(idle)
                threading.Thread(target=idle.close, daemon=True).start()
            _hosts.append(host := _Host(key, payload))
        if host.idle_timer:
            host.idle_timer.cancel()
        host.batch = batch
        return host


def _release(host: _Host) -> None:
    with _lock:
        host.batch = None
        host.idle_timer = threading.Timer(_IDLE_SECONDS, _close_if_idle, [host])
        host.idle_timer.daemon = True
        host.idle_timer.start()


def _close_if_idle(host: _Host) -> None:
    with _lock:
        if host.batch is not None or host not in _hosts:
            return
        _hosts.remove(host)
    host.close()
