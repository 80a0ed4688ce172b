"""Replays one trial in this process, listing its draws. Its prints show, and a debugger works."""

import ctypes
import io
import random
import reprlib
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from types import FrameType
from typing import Any

import psutil

from oddsmith.compiler.contract import Limits, Place
from oddsmith.engines.chains import chain_of
from oddsmith.engines.failures import Overdue
from oddsmith.engines.models.patches import patch, watch_calls
from oddsmith.engines.models.user_code import place_of_frame
from oddsmith.engines.sample.job import Job
from oddsmith.engines.sample.programs import native_or_notes
from oddsmith.engines.sample.watchdog import POLL_SECONDS, TrialClock
from oddsmith.rules import chance, decisions, deck, numpy_chance, stream

MOST_DRAWS = 10_000
_RULES = chance.__file__.removesuffix("chance.py")
_DEBUGGERS = ("bdb", "pdb", "pydevd", "_pydevd")
_SHUFFLES = (chance.shuffle.__code__, numpy_chance.shuffle.__code__)
_ALWAYS_LISTED = (deck.Deck.draw.__code__, deck.Deck.deal.__code__, decisions.choose.__code__)

_short = reprlib.Repr()
_short.maxlist = _short.maxtuple = _short.maxdict = 12
_short.maxstring = _short.maxother = 60
_whole = reprlib.Repr()
_whole.maxlist = _whole.maxtuple = _whole.maxdict = _whole.maxstring = _whole.maxother = 500


@dataclass(frozen=True)
class Draw:
    place: str
    call: str
    result: str


@dataclass(frozen=True)
class ReplayedTrial:
    """`draws` has the first `MOST_DRAWS`. `result` is None if the model did not return."""

    draws: list[Draw]
    draw_count: int
    result: str | None
    error: str | None


def replay_trial(job: Job, trial: int) -> ReplayedTrial:
    log = _DrawLog()
    results: list[str] = []
    native = native_or_notes(job, "auto")[0] if job.roster else None
    script = native.program.runner(job.arguments).script(job.seed, trial) if native else None
    with job.in_python(silent=False) as python, _limited(job.limits, python.current):
        python.seed_every_generator()
        if python.referee:
            python.referee.script = script or []
        first = chain_of(trial).start if job.model.keeps_state else trial
        with ExitStack() as stack:

            def watch() -> None:
                stack.close()
                watch_calls(stack, log.on_event)
                # As text, and at once: it may be a list that the next step puts back as loaded.
                python.on_result = lambda result: results.append(repr(result))

            # The passes that lead up to a long run's trial are played with their output hidden.
            stack.enter_context(redirect_stdout(discarded := _Discard()))
            stack.enter_context(redirect_stderr(discarded))
            patch(stack, sys, "breakpointhook", lambda *_, **__: None)
            python.before_last = watch
            python.run(job.seed, first, trial + 1)
    if not python.failure:
        job.model.refuse_unused_cells()
    error = str(python.failure) if python.failure else None
    return ReplayedTrial(log.draws, log.count, next(iter(results), None), error)


class _Discard(io.StringIO):
    def write(self, text: str) -> int:
        return len(text)


class _DrawLog:
    """Lists each call from the model into `random` or oddsmith that moves the stream on."""

    def __init__(self) -> None:
        self.draws: list[Draw] = []
        self.count = 0
        self._open: tuple[FrameType, Place | None, str, int] | None = None

    def on_event(self, frame: FrameType, event: str, returned: Any) -> None:
        if stream.active is None:
            return
        if event == "call" and self._open is None and _is_chance(frame):
            call = _call_text(frame) if self.count < MOST_DRAWS else ""
            self._open = frame, place_of_frame(frame), call, stream.active.state
        elif event == "return" and self._open and self._open[0] is frame:
            (_, place, call, before), self._open = self._open, None
            if stream.active.state != before or frame.f_code in _ALWAYS_LISTED:
                self.count += 1
                if self.count <= MOST_DRAWS:
                    if frame.f_code in _SHUFFLES:
                        returned = frame.f_locals["x"]
                    result = "shuffled" if returned is None and "Deck" in call else None
                    self.draws.append(Draw(str(place or ""), call, result or _whole.repr(returned)))


def _is_chance(frame: FrameType) -> bool:
    file = frame.f_code.co_filename
    return file.startswith(_RULES) or file == random.__file__


def _call_text(frame: FrameType) -> str:
    code, values = frame.f_code, frame.f_locals
    function = frame.f_globals.get(code.co_name)
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    unstated = dict(zip(reversed(names[: code.co_argcount]), reversed(_defaults(function))))
    unstated |= getattr(function, "__kwdefaults__", None) or {}
    shown = [
        f"{name}={_short.repr(values[name])}" if name in unstated else _short.repr(values[name])
        for name in names
        if name != "self" and not (name in unstated and values[name] is unstated[name])
    ]
    name = code.co_qualname.removeprefix("Random.").removesuffix(".__init__")
    return f"{name}({', '.join(shown)})"


def _defaults(function: object) -> tuple[Any, ...]:
    return getattr(function, "__defaults__", None) or ()


@contextmanager
def _limited(limits: Limits, current: Any) -> Iterator[None]:
    """Raises an error inside a trial that passes a limit, unless a debugger has hold of it."""
    thread, finished = threading.get_ident(), threading.Event()
    process = psutil.Process()
    at_rest, clock = process.memory_info().rss, TrialClock()
    clock.follow_this_thread()

    def watch(wake: Callable[[], None]) -> None:
        while not finished.wait(POLL_SECONDS):
            seconds = clock.look(None if _is_in_debugger(thread) else tuple(current))
            is_large = process.memory_info().rss - at_rest > limits.megabytes * 2**20
            if current[0] >= 0 and (is_large or seconds > limits.seconds):
                error = ctypes.py_object(MemoryError if is_large else Overdue)
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), error)
                wake()
                finished.wait(0.5)

    with _waking() as wake:
        threading.Thread(target=watch, args=(wake,), daemon=True).start()
        try:
            yield
        finally:
            finished.set()


@contextmanager
def _waking() -> Iterator[Callable[[], None]]:
    """Gives a way to break this thread out of a sleep or a wait, in which it meets no error."""
    thread = threading.get_ident()
    if sys.platform == "win32" or thread != threading.main_thread().ident:
        yield lambda: None
        return
    usual = signal.signal(signal.SIGURG, lambda *_: None)  # Harmless if it comes too late.
    try:
        yield lambda: signal.pthread_kill(thread, signal.SIGURG)
    finally:
        signal.signal(signal.SIGURG, usual or signal.SIG_DFL)


def _is_in_debugger(thread: int) -> bool:
    frame = sys._current_frames().get(thread)
    while frame and not str(frame.f_globals.get("__name__")).startswith(_DEBUGGERS):
        frame = frame.f_back
    return frame is not None
