"""Runs trials in this process, each from its own stream and from the model's state as loaded.

In a long run that holds for each chain of trials.
"""

import builtins
import inspect
import io
import sys
from collections.abc import Callable, Mapping, MutableSequence
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from functools import partial
from typing import Any, Self

from oddsmith.compiler.contract import BotViolation, Cause, Difference, Limits, Stop, TrialRecords
from oddsmith.compiler.frontend.analysis.secrecy.entry import secrets_of
from oddsmith.engines import chains
from oddsmith.engines.bots.python_driver import UNFINISHED, PythonGameDriver
from oddsmith.engines.cpython import recompiling, set_order
from oddsmith.engines.cpython.flatten import NotAMetric, Recorder
from oddsmith.engines.cpython.reach import ReachableObjects
from oddsmith.engines.cpython.routing import OtherGenerators, Routing, hide_logs
from oddsmith.engines.cpython.state import LoadedState
from oddsmith.engines.failures import Failure, failure_of_error
from oddsmith.engines.models.parameters import Define
from oddsmith.engines.models.patches import patch
from oddsmith.engines.notes import Observations
from oddsmith.errors import InputError
from oddsmith.rules import knowledge, stream
from oddsmith.rules.stream import Stream

IDLE = -1
# Stack frames for the engine's own calls, beyond the model's limit.
_SPARE_FRAMES = 20


class PythonTrials:
    """A context manager. Inside it `random` is rerouted for the whole process."""

    def __init__(
        self,
        function: Callable[..., Any],
        arguments: Mapping[str, Any],
        defines: Mapping[str, Define],
        limits: Limits,
        *,
        silent: bool = True,
        referee: PythonGameDriver | None = None,
    ) -> None:
        self.referee = referee
        self._function, self._arguments, self._defines = function, arguments, defines
        self._limits, self._silent = limits, silent
        self._recorder = Recorder()
        self.labels = self._recorder.labels
        self.observed = Observations()
        self.failure: Failure | None = None
        self.on_result: Callable[[Any], None] = lambda result: None
        self.is_chained = False  # Then the trials of each `run` are one chain.
        self.before_last: Callable[[], None] = lambda: None  # Is called before a run's last trial.
        # Holds the running trial's number, and the passes of warm-up so far. A watchdog may put
        # shared memory in its place.
        self.current: MutableSequence[int] = [IDLE, 0]

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            if self._silent:
                stack.enter_context(redirect_stdout(_Silence(self.observed)))
                stack.enter_context(redirect_stderr(_Silence(self.observed)))
                hide_logs(self.observed, stack)
            referee = self.referee
            secrets = secrets_of(self._function, self._arguments) if referee else None
            overrides = referee.take_over(stack, self._recorder, secrets) if referee else {}
            routing = Routing(self.observed, stack, overrides)
            reach = ReachableObjects(routing.stand_in, stack)
            function = reach.add(self._function, "the model")
            arguments = {n: reach.add(v, n) for n, v in self._arguments.items() if "." not in n}
            self._call = _caller(function, arguments)
            if referee:
                referee.seat(reach.add)
                self._call = partial(referee.play, self._call, lambda: self.current[0])
            self._defines = {name: reach.add(each, name) for name, each in self._defines.items()}
            patch(stack, builtins, set_order.HOOK, set_order.ordered)
            patch(stack, builtins, recompiling.KNOWLEDGE, knowledge)
            for each in reach.functions:
                patch(stack, each, "__code__", recompiling.as_in_trials(each.__code__, secrets))
            patch(stack, set_order, "note_read", partial(self.observed.note, Difference.SET_ORDER))
            self.observed.differences.update(
                (Difference.RUNNING_GENERATOR, reach.first_use(name))
                for name in reach.running_generators
            )
            self._iterators = reach.iterators
            self._others = OtherGenerators(routing.numpy_generators + reach.numpy_generators, stack)
            self._state = LoadedState(reach)
            stack.callback(self._state.was_restored_late)
            stack.callback(self._state.restore)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def run(self, seed: int, start: int, stop: int) -> TrialRecords:
        """Ends early at a trial that fails, which `failure` then describes."""
        while True:
            used_unseeded = self._others.watch()
            records = self._attempt(seed, start, stop)
            if not any([used_unseeded(), self._state.was_restored_late()]):
                return records

    def seed_every_generator(self) -> None:
        """Slower, but then no trial is ever run a second time."""
        self._others.use_all()

    def _attempt(self, seed: int, start: int, stop: int) -> TrialRecords:
        recorder, current, changed = self._recorder, self.current, self.observed.changes_state
        self.failure, is_chained, warming = None, self.is_chained, None
        usual_depth = sys.getrecursionlimit()
        sys.setrecursionlimit(_depth() + self._limits.depth + _SPARE_FRAMES)
        try:
            for trial in range(start, stop):
                current[0] = trial
                if trial == start or not is_chained:
                    stream.active = Stream.of_trial(seed, trial)
                    self._others.seed(stream.active.state)
                if is_chained and trial == start:
                    for warming in range(chains.warm_up(seed, start)):
                        current[1] = warming
                        self._call()
                    warming = None
                if trial == stop - 1:
                    self.before_last()
                result = self._call()
                if result is not UNFINISHED:
                    self.on_result(result)
                    recorder.add_result(result)
                    for name, define in self._defines.items():
                        recorder.add_field(name, define(result))
                recorder.end_trial()
                if (trial == stop - 1 or not is_chained) and (names := self._state.restore()):
                    changed.update(names)
        except (KeyboardInterrupt, InputError):
            raise
        except NotAMetric as error:
            self.failure = Failure(trial, f"gives a result that cannot be measured: {error}.")
        except BotViolation as error:
            self.failure = Failure(trial, str(error))
        except BaseException as error:
            self.failure = failure_of_error(trial, error, self._limits)
        finally:
            current[0] = IDLE
            stream.active = None
            sys.setrecursionlimit(usual_depth)
        self.observed.differences.update(
            (Difference.REWOUND_ITERATOR, each.read_at) for each in self._iterators if each.read_at
        )
        if self.referee:
            self.observed.seats = self.referee.seats_ever
            self.observed.shows_shuffles = self.referee.shows_shuffles
        if self.failure is None:
            return recorder.take()
        if warming is not None:
            self.failure = chains.in_warm_up(self.failure, warming)
        self._state.restore()
        return recorder.take(Stop(Cause.RAISED, self.failure.what, None))


def _caller(function: Callable[..., Any], arguments: dict[str, Any]) -> Callable[[], Any]:
    parameters = inspect.signature(function).parameters.values()
    by_place = [p.name for p in parameters if p.kind is p.POSITIONAL_ONLY and p.name in arguments]
    positional = [arguments.pop(name) for name in by_place]
    return lambda: function(*positional, **arguments)


def _depth() -> int:
    frame, depth = inspect.currentframe(), 0
    while frame:
        frame, depth = frame.f_back, depth + 1
    return depth


class _Silence(io.TextIOBase):
    def __init__(self, observed: Observations) -> None:
        self._observed = observed

    def write(self, text: str) -> int:
        self._observed.prints = True
        return len(text)
