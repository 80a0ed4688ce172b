"""Dynamic analysis: plays a few passes in CPython, to learn what static analysis cannot tell.

Whether an object carries state from pass to pass is tested by coupling. The same passes, with the
same draws, are played in a row and then each from the state as loaded. If every one gives the same
result and leaves the same state both ways, then a pass overwrites all that the last one left.
"""

import copy
import io
import math
import sys
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass, field
from types import FrameType
from typing import Any, ClassVar

import numpy as np

from oddsmith.engines.cpython.holders import Holder, NamespaceHolder
from oddsmith.engines.cpython.reach import ReachableObjects
from oddsmith.engines.cpython.routing import Routing
from oddsmith.engines.cpython.state import LoadedState
from oddsmith.engines.models.patches import patch
from oddsmith.engines.notes import Observations
from oddsmith.rules import chance, stream
from oddsmith.rules.stream import Stream

_MOST_PASSES, _FEWEST_PASSES = 200, 4
_USUAL_LINES, _MOST_LINES = 100_000, 2_000_000
# A pass whose lines are this slow spends its time in a library, as on large arrays. Compiling
# gains it nothing, so it counts for as many lines as native code runs in that time.
_SLOW_LINE, _SLOW_PASS, _NATIVE_SECONDS_A_LINE = 5e-6, 0.005, 1e-9
_DEEPEST = 12
# The key of the pass's result in an `EndState`.
_RESULT = ""

# By name, a fingerprint of each part of the state that differs from the loaded state.
EndState = dict[str, list[Any]]


@dataclass
class StateProbe:
    ITERATOR: ClassVar[str] = "an iterator"

    results: list[Any] = field(default_factory=list)
    changed: set[str] = field(default_factory=set)  # The loaded objects that a pass has changed.
    carried: set[str] = field(default_factory=set)  # Those that a later pass has depended on.
    runs_out: bool = False  # Passes in a row fail, as when a deck is dealt to its end.
    lines: int = 0  # Of Python, in an average pass.


class _TooLong(BaseException):
    """Stops a pass. It is no `Exception`, so that the script's own handlers let it through."""

    pass


def probe(function: Callable[..., Any], variables: Collection[str]) -> StateProbe:
    """Of the module's own variables, only those named count as state."""
    with ExitStack() as stack:
        for redirect in (redirect_stdout, redirect_stderr):
            stack.enter_context(redirect(io.StringIO()))
        patch(stack, sys, "stdin", io.StringIO())
        return _Prober(function, variables, stack).run()


class _Prober:
    def __init__(
        self, function: Callable[..., Any], variables: Collection[str], stack: ExitStack
    ) -> None:
        self._namespace, self._variables = getattr(function, "__globals__", {}), variables
        routing = Routing(Observations(), stack, {"shuffle": self._shuffle})
        self._reach = reach = ReachableObjects(routing.stand_in, stack)
        self._function = reach.add(function, "the model")
        self._loaded = [(holder, holder.read()) for holder in reach.holders]
        self._known = {id(holder.thing): at for at, holder in enumerate(reach.holders)}
        self._state = LoadedState(reach)
        stack.callback(self._restore)
        self._lines, self._library_seconds = 0, math.inf

    def run(self) -> StateProbe:
        found, end_states, has_failed = StateProbe(), list[EndState](), False
        try:
            for result, end_state in self._in_a_row():
                found.results.append(result)
                end_states.append(end_state)
        except _TooLong:
            pass
        except (Exception, SystemExit):  # The run itself will report it.
            has_failed = True
        found.lines = self._lines // max(1, len(end_states))
        if 0 < self._library_seconds < math.inf:
            found.lines = 10 ** round(math.log10(self._library_seconds / _NATIVE_SECONDS_A_LINE))
        lasting = set[str]().union(*end_states, self._end_state(None)) - {_RESULT}
        found.changed = lasting.union(self._restore())
        if lasting or self._reach.iterators:
            found.carried = self._differences(end_states) if len(end_states) > 1 else lasting
        if found.carried == {_RESULT}:
            found.carried = lasting or {StateProbe.ITERATOR}
        found.carried = found.carried - {_RESULT} | set(self._reach.running_generators)
        if has_failed and end_states:
            with suppress(_TooLong, Exception, SystemExit):
                self._play(len(end_states))
                found.runs_out = True
        return found

    def _in_a_row(self) -> Iterator[tuple[Any, EndState]]:
        for number in range(_MOST_PASSES):
            started, lines = time.thread_time(), self._lines
            played = self._play(number)
            seconds = time.thread_time() - started
            is_slow = seconds > max(_SLOW_PASS, _SLOW_LINE * (self._lines - lines))
            self._library_seconds = min(self._library_seconds, seconds * is_slow)
            yield played
            is_enough = self._lines >= _USUAL_LINES or self._library_seconds
            if number + 1 >= _FEWEST_PASSES and is_enough:
                return

    def _differences(self, end_states: list[EndState]) -> set[str]:
        """The names under which a pass ends differently when it is played by itself."""
        self._lines, names = 0, set[str]()
        with suppress(_TooLong, Exception, SystemExit):
            for number, in_a_row in list(enumerate(end_states))[1:]:
                alone = self._play(number)[1]
                self._restore()
                names |= {
                    each for each in alone | in_a_row if alone.get(each) != in_a_row.get(each)
                }
        self._restore()
        return names

    def _restore(self) -> list[str]:
        names = self._state.restore()
        self._state.was_restored_late()
        return names

    def _play(self, number: int) -> tuple[Any, EndState]:
        stream.active = Stream.of_trial(0, number)
        with _tracing(self._count_line):
            result = self._function()
        end_state = self._end_state(result)
        with suppress(Exception):
            result = copy.deepcopy(result)  # The next pass may change it.
        return result, end_state

    def _count_line(self, frame: FrameType, event: str, _: Any) -> Any:
        self._lines += 1
        if self._lines > _MOST_LINES:
            raise _TooLong
        return self._count_line

    def _end_state(self, result: Any) -> EndState:
        end_state = {_RESULT: [self._fingerprint(result)]}
        for at, (holder, loaded) in enumerate(self._loaded):
            for name, contents in self._changes(holder, loaded) if holder.differs(loaded) else ():
                end_state.setdefault(name, []).append((at, self._fingerprint(contents)))
        return end_state

    def _changes(self, holder: Holder, loaded: list[Any]) -> Iterator[tuple[str, Any]]:
        if isinstance(holder, NamespaceHolder):
            for name in holder.changed_names(loaded):
                if holder.thing is not self._namespace or name in self._variables:
                    yield name, holder.thing.get(name.removeprefix(holder.name))
        # A list that was refilled with equal copies has not changed.
        elif self._fingerprint(now := holder.read()) != self._fingerprint(loaded):
            yield holder.name, now

    def _fingerprint(self, value: Any, depth: int = 0) -> Any:
        """A value that is equal for equal contents.

        A loaded object is given by its identity, since its contents are compared through its own
        holder.
        """
        if isinstance(value, int | float | str | None) or depth > _DEEPEST:
            return repr(value) if depth <= _DEEPEST else None
        for thing in (value, getattr(value, "__dict__", value)):
            if id(thing) in self._known:
                return f"#{self._known[id(thing)]:09}"
        if isinstance(value, np.ndarray):
            value = value.tolist()
        elif isinstance(value, set | frozenset):
            value = sorted(value, key=repr)
        elif isinstance(value, dict) or (hasattr(value, "__dict__") and not callable(value)):
            value = list((value if isinstance(value, dict) else vars(value)).items())
        if isinstance(value, list | tuple | deque):
            return [self._fingerprint(each, depth + 1) for each in value]
        return repr(value)

    def _shuffle(self, x: Any) -> None:
        """Sorts a loaded list before shuffling it, so that the same draws give the same order.

        A deck that is reshuffled each pass carries no state, but would otherwise seem to.
        """
        if isinstance(x, list) and id(x) in self._known:
            with _tracing(None):
                x.sort(key=lambda each: repr(self._fingerprint(each)))
        chance.shuffle(x)


@contextmanager
def _tracing(on_event: Any) -> Iterator[None]:
    usual = sys.gettrace()
    sys.settrace(on_event)
    try:
        yield
    finally:
        sys.settrace(usual)
