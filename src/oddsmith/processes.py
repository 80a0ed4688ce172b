"""Child processes that can be killed, for work that may hang or crash: a model, or a renderer.

A `Child` runs `serve(pipe, *arguments)` and trades pickled messages with it. It ignores Ctrl-C,
which is its parent's to handle, and it ends when its parent does, even in the middle of a task.

This file is also the script of an "exec" child, so it imports nothing of oddsmith, and nothing slow
before it is needed.
"""

import gc
import importlib.util
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import warnings
from collections.abc import Callable
from contextlib import ExitStack, nullcontext, suppress
from types import ModuleType
from typing import Any

# Windows has no fork, and on macOS one can crash once NumPy has loaded the system's libraries.
CAN_FORK = hasattr(os, "fork") and sys.platform != "darwin"
# Two forks at once would each keep the other's pipe open. A start also reaps children that have
# ended, which must not happen while one of them is waited for.
_starting = threading.Lock()


class Child:
    """`method` is a start method of `multiprocessing`, or "exec".

    An "exec" child is a new interpreter that loads only the file of `serve`. Even a daemon, such as
    a Dask worker, may start one. Its arguments must be plain, and its pipe has no `poll`.
    """

    def __init__(self, method: str, serve: Callable[..., None], *arguments: Any) -> None:
        self._method, self._work = method, (serve, arguments)
        self._process: Any = None
        self._pipe: Any = None
        self.is_killed = False

    @property
    def pid(self) -> int:
        return int(self._process.pid)

    def start(self) -> None:
        """Does nothing the second time."""
        if self._process is None:
            self._process = self._exec() if self._method == "exec" else self._multiprocess()
        if self.is_killed:  # By another thread, while it was starting.
            self.kill()

    def send(self, message: object) -> None:
        self.start()
        self._pipe.send(message)

    def receive(self, seconds: float | None = None) -> Any:
        """None if nothing comes in that time. Raises EOFError or OSError if the child has ended."""
        if seconds is None or self._pipe.poll(seconds):
            return self._pipe.recv()
        if not self.is_alive():  # Its own children may be keeping the pipe open.
            raise EOFError
        return None

    def is_alive(self) -> bool:
        return self._process is not None and self.status(0) is None

    def status(self, seconds: float | None) -> int | None:
        """Its exit status, if it ends within that time."""
        if self._process is None:
            return None
        if isinstance(self._process, subprocess.Popen):
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(seconds)
            return self._process.poll()
        self._process.join(seconds)
        status: int | None = self._process.exitcode
        return status

    def kill(self, descendants: bool = False) -> None:
        """Safe from any thread. Finding the `descendants` takes some milliseconds."""
        self.is_killed = True
        if not self.is_alive():
            return
        if not descendants:
            self._process.kill()
            return
        import psutil

        with suppress(psutil.Error):
            child = psutil.Process(self.pid)
            for each in [child, *child.children(recursive=True)]:
                with suppress(psutil.Error):
                    each.kill()

    def close(self) -> None:
        with nullcontext() if self._method == "exec" else _starting, suppress(OSError):
            self.kill()
            self.status(None)
            if self._pipe:
                self._pipe.close()

    def _multiprocess(self) -> Any:
        import multiprocessing

        context: Any = multiprocessing.get_context(self._method)
        with _starting, ExitStack() as stack:
            self._pipe, far_end = context.Pipe()
            stack.callback(far_end.close)
            if self._method == "fork":
                # Python warns of forking beside threads. The child uses none of their locks.
                stack.enter_context(warnings.catch_warnings(action="ignore"))
            elif self._method == "spawn":
                # Otherwise the child would run the script that called us, and so call us again.
                stack.callback(sys.modules.__setitem__, "__main__", sys.modules["__main__"])
                sys.modules["__main__"] = ModuleType("__main__")
            process = context.Process(
                target=_multiprocessing_main, args=(far_end, *self._work), daemon=True
            )
            process.start()
        return process

    def _exec(self) -> Any:
        (serve, arguments), pipe = self._work, subprocess.PIPE
        process = subprocess.Popen([sys.executable, "-P", __file__], stdin=pipe, stdout=pipe)
        self._pipe = StreamPipe(process.stdout, process.stdin)
        with suppress(OSError):  # The next message will find that it has ended.
            self._pipe.send((serve.__code__.co_filename, serve.__name__, arguments))
        return process


class StreamPipe:
    """Either end of the pipe to an "exec" child."""

    def __init__(self, incoming: Any, outgoing: Any) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self.recv: Callable[[], Any] = self._read
        self.on_hangup: Callable[[], None] = lambda: None  # The child's last act, if orphaned.

    def send(self, message: object) -> None:
        self._outgoing.write(pickle.dumps(message))
        self._outgoing.flush()

    def close(self) -> None:
        self._incoming.close()
        self._outgoing.close()

    def read_ahead(self) -> None:
        """In the child: reads on a thread, which ends the process when the parent hangs up."""
        messages: queue.SimpleQueue[Any] = queue.SimpleQueue()

        def read_all() -> None:
            with suppress(EOFError, OSError):
                while True:
                    messages.put(self._read())
            self.on_hangup()

        self.recv = messages.get
        _exit_after(read_all)

    def _read(self) -> Any:
        try:
            return pickle.load(self._incoming)
        except pickle.UnpicklingError:  # The sender ended in mid-message.
            raise EOFError from None


def _exit_after(wait: Callable[[], None]) -> None:
    def watch() -> None:
        wait()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _multiprocessing_main(
    pipe: Any, serve: Callable[..., None], arguments: tuple[Any, ...]
) -> None:
    gc.freeze()  # Freeing the parent's garbage could need a lock that one of its threads held.
    import multiprocessing

    parent: Any = multiprocessing.parent_process()
    _exit_after(parent.join)
    serve(pipe, *arguments)


def _exec_main() -> None:
    pipe = StreamPipe(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # Whatever the work prints must stay out of the answers.
    pipe.read_ahead()
    file, name, arguments = pipe.recv()
    spec: Any = importlib.util.spec_from_file_location("oddsmith_child", file)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    getattr(module, name)(pipe, *arguments)


if __name__ == "__main__":
    _exec_main()
