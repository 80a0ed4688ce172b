"""Spreads a job's tasks over the workers of a Dask scheduler."""

import hashlib
import logging
import pickle
import queue
import re
import time
import uuid
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from importlib.metadata import version
from itertools import islice
from typing import Any, TypeVar

from oddsmith.engines.models.user_code import describe_error
from oddsmith.engines.remote import hosts
from oddsmith.engines.remote.payload import payload_of
from oddsmith.engines.sample.job import Job
from oddsmith.engines.sample.serialized_job import packed
from oddsmith.errors import InputError, ModelError, OddsmithError

Task = TypeVar("Task")
T = TypeVar("T")

SECONDS_TO_CONNECT = 5.0
SECONDS_FOR_A_FIRST_WORKER = 5.0
SECONDS_WITHOUT_WORKERS = 60.0
_POLL_SECONDS = 1.0
_TASKS_A_THREAD = 3
_ADDRESS = re.compile(r"inproc://\S+|((tcp|tls|ucx|wss?)://)?([\w.-]+|\[[\w:.%]+\]):\d{1,5}/?")


def spread(
    address: str, job: Job, work: Callable[[Job, Task], T], tasks: Iterable[Task]
) -> Generator[tuple[int, T], None, None]:
    """Yields `(index, work(job, task))` as the tasks finish. Closing it cancels the rest.

    `work` is a module-level function of oddsmith, or a `partial` of one. It runs in a process that
    serves this job alone, one task at a time, and is given the same `Job` object each time. `tasks`
    is read only a little ahead of the results, so it may be endless, or depend on them.
    """
    with _connected(address) as client:
        batch = _Batch(client, address, payload_of(job))
        numbered = enumerate(tasks)
        try:
            while True:
                for index, task in islice(numbered, batch.free_slots):
                    batch.submit(index, packed((work, task)))
                if not batch.running:
                    return
                if finished := batch.next_finished():
                    worked, outcome = pickle.loads(finished[1])
                    if not worked:
                        raise outcome
                    yield finished[0], outcome
        finally:
            batch.cancel()


def checked_address(address: object) -> str:
    if not isinstance(address, str) or not _ADDRESS.fullmatch(address.strip()):
        raise InputError(
            f"cluster must be a scheduler's address, such as tcp://10.0.0.5:8786, not {address!r}."
        )
    return address.strip().removesuffix("/")


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    address = checked_address(address)
    try:
        import distributed
    except ImportError:
        raise InputError(
            'A cluster needs Dask. In your clone of oddsmith, run: pip install ".[cluster]"'
        ) from None
    with ExitStack() as stack:
        # Whatever goes wrong is reported once, in our words.
        for log in map(logging.getLogger, ("distributed", "distributed.client")):
            stack.callback(log.setLevel, log.level)
            log.setLevel(logging.CRITICAL + 1)
        connect: Any = distributed.Client
        try:
            with warnings.catch_warnings(action="ignore"):
                client = connect(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
        except Exception as error:
            cause = "" if isinstance(error, OSError) else f" ({describe_error(error)})"
            raise InputError(
                f"No Dask scheduler answers at {address}{cause}. Start one with `dask scheduler`, "
                "and give the address that it prints, such as tcp://10.0.0.5:8786."
            ) from None
        stack.callback(client.close)
        try:
            _check_workers(client, address)
            yield client
        except (OSError, CancelledError) as error:
            raise _scheduler_lost(address) from error


def _scheduler_lost(address: str) -> ModelError:
    return ModelError(f"The scheduler at {address} has stopped answering. Restart it, and retry.")


def _check_workers(client: Any, address: str) -> None:
    deadline = time.monotonic() + SECONDS_FOR_A_FIRST_WORKER
    while not client.nthreads():
        if time.monotonic() > deadline:
            raise InputError(
                f"The cluster at {address} has no workers. Start one with: dask worker {address}"
            )
        time.sleep(0.1)
    # Only the standard library is sure to be there.
    for worker, found in client.run(version, "oddsmith", on_error="return").items():
        if isinstance(found, ImportError):
            raise InputError(f"The worker {worker} has no oddsmith. {hosts.HOW_TO_INSTALL}")
    for worker, theirs in client.run(hosts.versions, on_error="ignore").items():
        hosts.refuse_other_versions(f"The worker {worker}", theirs, hosts.versions())


class _Batch:
    """The tasks of one call of `spread` that are under way."""

    def __init__(self, client: Any, address: str, payload: bytes) -> None:
        self._client, self._address = client, address
        self._name, self._versions = uuid.uuid4().hex, hosts.versions()
        self._key = hashlib.sha256(payload).hexdigest()
        # As a task's result it can be made again, whereas scattered data dies with its worker.
        with warnings.catch_warnings(action="ignore"):
            self._payload = client.submit(bytes, payload, key=f"oddsmith-model-{self._name}")
        self.running: dict[Any, tuple[int, bytes]] = {}
        self._done: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._threads = 0
        self._polled = self._last_seen = time.monotonic()
        self._count_threads()

    @property
    def free_slots(self) -> int:
        return max(0, _TASKS_A_THREAD * max(1, self._threads) - len(self.running))

    def submit(self, index: int, request: bytes) -> None:
        arguments = (self._payload, self._key, self._name, self._versions, request)
        key = f"oddsmith-{uuid.uuid4().hex}"
        future = self._client.submit(hosts.run_task, *arguments, key=key, priority=-index)
        self.running[future] = index, request
        future.add_done_callback(self._done.put)

    def next_finished(self) -> tuple[int, bytes] | None:
        """None if nothing has finished for a while."""
        from distributed import KilledWorker

        if time.monotonic() > self._polled + _POLL_SECONDS:
            self._count_threads()
        try:
            future = self._done.get(timeout=_POLL_SECONDS)
        except queue.Empty:
            return None
        try:
            answer = future.result(timeout=10 * _POLL_SECONDS)
        except TimeoutError:  # Its worker died with the answer, and Dask runs it again.
            future.add_done_callback(self._done.put)
        except KilledWorker:  # Dask blames the task, but a model runs outside its worker.
            self.submit(*self.running.pop(future))
        except (OddsmithError, OSError, CancelledError):
            raise
        except Exception as error:
            raise ModelError(
                f"The cluster at {self._address} failed, with {describe_error(error)}. Check that "
                "the scheduler and the workers have the same oddsmith and Dask as this machine."
            ) from error
        else:
            return self.running.pop(future)[0], answer
        return None

    def cancel(self) -> None:
        if self.running and self._client.status == "running":
            with suppress(OSError, CancelledError):
                self._client.cancel(list(self.running))
                self._client.run(hosts.cancel, self._name, on_error="ignore")

    def _count_threads(self) -> None:
        if self._client.status != "running":
            raise _scheduler_lost(self._address)
        self._threads, self._polled = sum(self._client.nthreads().values()), time.monotonic()
        if self._threads:
            self._last_seen = self._polled
        elif self._polled - self._last_seen > SECONDS_WITHOUT_WORKERS:
            raise ModelError(
                f"The cluster at {self._address} has had no workers for "
                f"{SECONDS_WITHOUT_WORKERS:g} s. Start one with: dask worker {self._address}"
            )
