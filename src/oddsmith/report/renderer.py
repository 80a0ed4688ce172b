"""vl-convert, in a process of its own: its JavaScript engine aborts when it is short of memory.

The process takes a second to start, so it is kept. It loads this file, which for speed imports
nothing of oddsmith at the top.
"""

import atexit
import os
import sys
import threading
from typing import Any

# A lock and a `Child` for each process, as a fork must not share its parent's pipes.
_locks: dict[int, threading.Lock] = {}
_renderers: dict[int, Any] = {}
_CRASHED = "the renderer crashed, as it does when memory is short or `ulimit -v` is set"


def render(function: str, *arguments: Any, **options: Any) -> bytes:
    """What that function of vl-convert gives. Text comes as UTF-8."""
    from oddsmith.errors import OddsmithError
    from oddsmith.processes import Child

    answer: bytes | str = _CRASHED
    with _locks.setdefault(pid := os.getpid(), threading.Lock()):
        if pid not in _renderers or not _renderers[pid].is_alive():
            _renderers[pid] = Child("exec", _serve, sys.path)
        try:
            _renderers[pid].send((function, arguments, options))
            answer = _renderers[pid].receive()
        except BaseException as error:
            _renderers.pop(pid).close()  # Or the next chart could get this one's picture.
            if not isinstance(error, OSError | EOFError):
                raise
    if isinstance(answer, str):
        raise OddsmithError(f"The charts cannot be drawn: {answer}.")
    return answer


@atexit.register
def _close() -> None:
    if renderer := _renderers.get(os.getpid()):
        renderer.close()


def _serve(pipe: Any, import_path: list[str]) -> None:
    """Answers with the picture, or else with what went wrong."""
    sys.path[:] = import_path
    for stream in (1, 2):  # An abort prints a long stack trace.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    while True:
        function, arguments, options = pipe.recv()
        try:
            import vl_convert

            drawn = getattr(vl_convert, function)(*arguments, **options)
            answer = drawn.encode() if isinstance(drawn, str) else drawn
        except Exception as error:
            answer = " ".join(str(error).split())[:300].rstrip(".") or type(error).__name__
        pipe.send(answer)
