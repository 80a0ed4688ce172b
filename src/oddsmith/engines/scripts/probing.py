"""Plays a few passes in CPython, to learn what reading the code cannot tell.

Whether an object carries state from pass to pass is tested by coupling. The same passes, with the
same draws, are played in a row and then each from the state as loaded. If every one gives the same
result and leaves the same state both ways, then a pass overwrites all that the last one left.
"""

import copy
import io
import sys
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

import numpy as np

from oddsmith.engines.cpython.holders import Holder, Variables
from oddsmith.engines.cpython.reach import Reach
from oddsmith.engines.cpython.routing import Routing
from oddsmith.engines.cpython.state import LoadedState
from oddsmith.engines.notes import Observed
from oddsmith.engines.patches import patch
from oddsmith.rules import chance, stream
from oddsmith.rules.stream import Stream

_MOST_PASSES, _FEWEST_PASSES = 200, 4
_USUAL_LINES, _MOST_LINES = 100_000, 2_000_000
_SLOW_SECONDS, _SECONDS_A_LINE = 0.01, 1e-7
_DEEPEST = 12


@dataclass
class Probe:
    results: list[Any] = field(default_factory=list)
    changed: set[str] = field(default_factory=set)  # The loaded objects that a pass has changed.
    carried: set[str] = field(default_factory=set)  # Those that a later pass has depended on.
    runs_out: bool = False  # Passes in a row fail, as when a deck is dealt to its end.
    lines: int = 0  # Of Python, in an average pass.


class _TooLong(BaseException):
    pass


def probe(
    function: Callable[..., Any], arguments: dict[str, Any], variables: Collection[str]
) -> Probe:
    """Of the module's own variables, only those named count as state."""
    with ExitStack() as stack:
        for redirect in (redirect_stdout, redirect_stderr):
            stack.enter_context(redirect(io.StringIO()))
        patch(stack, sys, "stdin", io.StringIO())
        return _Prober(function, arguments, variables, stack).run()


class _Prober:
    def __init__(
        self,
        function: Callable[..., Any],
        arguments: dict[str, Any],
        variables: Collection[str],
        stack: ExitStack,
    ) -> None:
        self._namespace, self._variables = getattr(function, "__globals__", {}), variables
        routing = Routing(Observed(), stack, {"shuffle": self._shuffle})
        self._reach = reach = Reach(routing.stand_in, stack)
        self._function = reach.add(function, "the model")
        self._arguments = {name: reach.add(value, name) for name, value in arguments.items()}
        self._loaded = [(holder, holder.read()) for holder in reach.holders]
        self._known = {id(holder.thing): at for at, holder in enumerate(reach.holders)}
        self._state = LoadedState(reach)
        stack.callback(self._restore)
        self._lines = 0

    def run(self) -> Probe:
        found, endings = Probe(), []
        started, has_failed = time.process_time(), False
        try:
            while len(endings) < _MOST_PASSES and (
                len(endings) < _FEWEST_PASSES or self._lines < _USUAL_LINES
            ):
                result, ending = self._play(len(endings))
                found.results.append(result)
                endings.append(ending)
                if (
                    (seconds := time.process_time() - started)
                    > _SLOW_SECONDS * len(endings)
                    > self._lines * 100 * _SECONDS_A_LINE
                ):
                    # The time went inside a library, as on NumPy's large arrays.
                    self._lines = 10 ** round(np.log10(seconds / _SECONDS_A_LINE))
                    break
        except _TooLong:
            pass
        except (Exception, SystemExit):  # The run itself will report it.
            has_failed = True
        found.lines = self._lines // max(1, len(endings))
        found.changed = {name for each in (*endings, self._ending(None)) for name in each} - {""}
        found.changed |= set(self._restore())
        found.carried = {*self._reach.running_generators}
        if (
            any(len(each) > 1 for each in endings)
            or self._reach.iterators
            or has_failed
            or not endings
        ):
            self._compare(found, endings, has_failed)
        return found

    def _compare(self, found: Probe, endings: list[dict[str, Any]], has_failed: bool) -> None:
        self._lines = 0
        with suppress(_TooLong, Exception, SystemExit):
            for number, in_a_row in list(enumerate(endings))[1:]:
                alone = self._play(number)[1]
                self._restore()
                found.carried |= {
                    n for n in alone.keys() | in_a_row.keys() if alone.get(n) != in_a_row.get(n)
                }
            if has_failed and endings:
                self._play(len(endings))
                found.runs_out = True
        if (
            found.carried == {""} or len(endings) < 2
        ):  # Only the results show it, or too little ran.
            found.carried |= found.changed or ({"an iterator"} if self._reach.iterators else set())
        found.carried -= {""}

    def _restore(self) -> list[str]:
        names = self._state.restore()
        self._state.was_restored_late()
        return names

    def _play(self, number: int) -> tuple[Any, dict[str, Any]]:
        stream.active = Stream.of_trial(0, number)
        with self._counting_lines():
            result = self._function(**self._arguments)
        with suppress(Exception):
            result = copy.deepcopy(result)  # The next pass may change it.
        return result, self._ending(result)

    @contextmanager
    def _counting_lines(self) -> Iterator[None]:
        def count(frame: FrameType, event: str, _: Any) -> Any:
            self._lines += 1
            if self._lines > _MOST_LINES:
                raise _TooLong
            return count

        usual = sys.gettrace()
        sys.settrace(count)
        try:
            yield
        finally:
            sys.settrace(usual)

    def _ending(self, result: Any) -> dict[str, Any]:
        """What differs from the loaded state, by name, and under "" the result."""
        ending: dict[str, list[Any]] = {"": [self._picture(result)]}
        for at, (holder, loaded) in enumerate(self._loaded):
            if holder.differs(loaded):
                for name, contents in self._named(holder, loaded):
                    ending.setdefault(name, []).append((at, self._picture(contents)))
        return ending

    def _named(self, holder: Holder, loaded: list[Any]) -> Iterator[tuple[str, Any]]:
        if not isinstance(holder, Variables):
            # An equal number may be another object.
            if self._picture(now := holder.read()) != self._picture(loaded):
                yield holder.name, now
            return
        for name in holder.changed_names(loaded):
            if holder.thing is not self._namespace or name in self._variables:
                yield name, holder.thing.get(name.removeprefix(holder.name))

    def _picture(self, value: Any, depth: int = 0) -> Any:
        """Equal for equal contents. A loaded object stands for itself, as it has its own holder."""
        if isinstance(value, int | float | str | None) or depth > _DEEPEST:
            return repr(value) if depth <= _DEEPEST else None
        if (
            at := self._known.get(id(value), self._known.get(id(getattr(value, "__dict__", self))))
        ) is not None:
            return f"#{at:09}"
        if isinstance(value, np.ndarray):
            value = value.tolist()
        elif isinstance(value, set | frozenset):
            value = sorted(value, key=repr)
        elif isinstance(value, dict) or (hasattr(value, "__dict__") and not callable(value)):
            value = list((value if isinstance(value, dict) else vars(value)).items())
        if isinstance(value, list | tuple | deque):
            return [self._picture(each, depth + 1) for each in value]
        return repr(value)

    def _shuffle(self, x: Any) -> None:
        """No order survives a shuffle. Sorting first makes that true draw for draw."""
        usual = sys.gettrace()
        sys.settrace(None)
        if isinstance(x, list) and id(x) in self._known:
            x.sort(key=lambda each: repr(self._picture(each)))
        sys.settrace(usual)
        chance.shuffle(x)
