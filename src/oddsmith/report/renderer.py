"""vl-convert, in a process of its own: its JavaScript engine aborts when it is short of memory.

The process takes a second to start, so it is kept. It runs this file, and ends with its input.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any


class _Renderer:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def call(self, request: object) -> bytes | str:
        """The result, or else what went wrong."""
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self.close()
                self._process = _started()
            assert self._process.stdin and self._process.stdout
            try:
                self._process.stdin.write(pickle.dumps(request))
                self._process.stdin.flush()
                answer: bytes | str = pickle.load(self._process.stdout)
            except (OSError, EOFError, pickle.UnpicklingError):
                self.close()
                return "the renderer crashed, as it does when memory is short or `ulimit -v` is set"
            except BaseException:  # Or the next chart would get this one's picture.
                self.close()
                raise
            return answer

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()


# By process, as a fork must not share its parent's pipes.
_renderers: dict[int, _Renderer] = {}


def render(function: str, *arguments: Any, **options: Any) -> bytes:
    """What that function of vl-convert gives. Text comes as UTF-8."""
    from oddsmith.errors import OddsmithError

    answer = _renderers.setdefault(os.getpid(), _Renderer()).call((function, arguments, options))
    if isinstance(answer, str):
        raise OddsmithError(f"The charts cannot be drawn: {answer}.")
    return answer


@atexit.register
def _close() -> None:
    if renderer := _renderers.get(os.getpid()):
        renderer.close()


def _started() -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-P", __file__, *sys.path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )


def _serve() -> None:
    sys.path[:] = sys.argv[1:]
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever the engine prints must not get among the answers.
    with suppress(EOFError):
        while True:
            function, arguments, options = pickle.load(sys.stdin.buffer)
            try:
                import vl_convert

                drawn = getattr(vl_convert, function)(*arguments, **options)
                answer = drawn.encode() if isinstance(drawn, str) else drawn
            except Exception as error:
                answer = " ".join(str(error).split())[:300].rstrip(".") or type(error).__name__
            answers.write(pickle.dumps(answer))
            answers.flush()


if __name__ == "__main__":
    _serve()
