"""Type inference: lowers each function for each set of argument types, to a fixed point.

The method is monomorphisation with a worklist. An `Instance` reads types through `Fact`s, and goes
stale when one of them changes. `finish` lowers stale instances until none is left. Types only
widen, so that ends unless a value nests without bound, which `_MOST_PASSES` catches.

Only the last pass's code and refusals count, since an earlier one may have failed on types that
were still too narrow.
"""

from __future__ import annotations

import ast
import gc
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from types import CodeType, FunctionType
from typing import Any

from oddsmith.compiler.contract import Cause, Place, Roster, Unsupported
from oddsmith.compiler.frontend.analysis.scopes import Scope, scope_of
from oddsmith.compiler.frontend.analysis.secrecy.findings import Secrets
from oddsmith.compiler.frontend.analysis.source import DefOrLambda, definition_of, is_runtime
from oddsmith.compiler.frontend.core import debug_names
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.frontend.core.captured import Captured
from oddsmith.compiler.frontend.core.frames import (
    ClassSite,
    Frame,
    InlineSite,
    Label,
    Routine,
    Unreachable,
)
from oddsmith.compiler.ir.flow import reverse_postorder
from oddsmith.compiler.ir.model import CallInfo, FuncIR, ProgramIR, Sides, Value, registers_for
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.ir.types import NEVER, Fact, Heap, Struct, Type, TypeCell
from oddsmith.compiler.nesting import deep_recursion

Body = Callable[[Builder, list[Value]], Value]
Rewrite = Callable[[DefOrLambda, FunctionType], DefOrLambda]

_MOST_PASSES = 100
_DEEPEST_CALLS = 60
_STACK_WORDS = 1 << 16


class Instance:
    """One function, for one set of argument types."""

    def __init__(self, routine: Routine, body: Body, count: int, creator: Builder | None) -> None:
        self.routine, self.body = routine, body
        self.called_at: Place | None = creator.place if creator else None
        self.ancestors: list[Instance] = creator.instance.lineage if creator else []
        self.lineage: list[Instance] = [self, *self.ancestors]
        self.parameters = [TypeCell(NEVER) for _ in range(count)]
        self.returns = TypeCell(NEVER)
        self.site = InlineSite()
        self.function = FuncIR(routine.scope.name)
        self.callees: list[Instance] = []
        self.needed: list[Instance] = []  # The callees that are not behind a setting.
        self.refusal: Unsupported | None = None
        self.excused: Unsupported | None = None  # A refusal that is behind a setting.
        self.stale, self.active, self.passes = True, False, 0


class GameFacts:
    """What is found out about a game while it is lowered."""

    def __init__(self, roster: Roster) -> None:
        self.roster = roster
        self.kinds = {bot.kind for bot in roster.bots}
        self.gives_sees = Fact(False)
        self.hides_cards = Fact(False)
        self.asked: Fact[frozenset[str]] = Fact(frozenset())  # The variables that bots read.


class Inference:
    def __init__(
        self, builder: type[Builder], exact: bool = False, roster: Roster | None = None
    ) -> None:
        self._builder, self.exact = builder, exact
        self.game = GameFacts(roster) if roster else None
        self.program = ProgramIR()
        self.marks: dict[ast.expr, Sides] | None = None  # if branches are to be marked
        self.rewrite: Rewrite | None = None  # of each of the model's functions
        self.secrets: Secrets | None = None  # of a game with hands
        # The functions that lead to a decision, which are inlined to bring their variables there.
        self.deciding: dict[Scope | ast.For, Fact[bool]] = defaultdict(lambda: Fact(False))
        self.chooses, self.chooses_openly = Fact(False), Fact(False)  # The latter with no `sees`.
        # Whether a variable's generator is read twice, and so cannot be inlined.
        self.reuses: dict[tuple[Scope, str], Fact[bool]] = defaultdict(lambda: Fact(False))
        # Whether a function or a loop mutates what was there before it: see `note_change`.
        self.acts: dict[object, Fact[bool]] = defaultdict(lambda: Fact(False))
        self.added_attributes = Fact[frozenset[tuple[type, str]]](frozenset())  # to loaded classes
        self.captured = Captured(self)
        self.definitions: dict[InlineSite, dict[InlineSite, ClassSite]] = {}  # by frame
        self._instances: dict[tuple[Routine, tuple[Type, ...]], Instance] = {}
        self._scopes: dict[tuple[str, CodeType], Scope] = {}
        self._routines: dict[FunctionType, Routine] = {}
        self._classes: dict[tuple[type, object], Heap] = {}

    def routine_of(self, function: FunctionType) -> Routine:
        if known := self._routines.get(function):
            return known
        code = function.__code__
        key = code.co_filename, code
        if key not in self._scopes:
            node = definition_of(code)
            if self.rewrite and not is_runtime(code.co_filename):
                node = self.rewrite(node, function)
            self._scopes[key] = scope_of(node, code.co_filename)
        self._routines[function] = made = Routine(self._scopes[key], function)
        return made

    def heap_of_class(self, cls: type, variety: object = None) -> Heap:
        """The one family of a class of the model's.

        The runtime's classes have one for each site.
        """
        return self._classes.setdefault((cls, variety), Heap(cls)).root

    def finish(self, entry: Any, body: Body, count: int = 0) -> ProgramIR:
        """Lower everything that `body` reaches. `entry` names it and lends it a frame."""
        root = Instance(self.routine_of(entry), body, count, None)
        with deep_recursion(), without_collecting():
            while stale := [each for each in self._reached(root) if each.stale]:
                _on_roomy_stack(self._lower, stale[-1])
        reached = self._reached(root)
        refusals = [each.refusal for each in reverse_postorder(root, lambda each: each.needed)]
        if root.returns.value == NEVER:  # No setting lets a trial get through.
            refusals += [each.refusal or each.excused for each in reached]
        for refusal in filter(None, refusals):
            raise refusal
        for number, instance in enumerate(reached):
            instance.function.name += f".{number}"
        self.program.functions = [instance.function for instance in reached]
        return self.program

    def call(self, b: Builder, routine: Routine, body: Body, arguments: Sequence[Value]) -> Value:
        """Call the instance of `routine` that takes these types."""
        callee = self._instance(b, routine, body, tuple(each.type for each in arguments))
        for cell, argument in zip(callee.parameters, arguments):
            cell.widen(argument.type)
        while callee.stale and not callee.active:
            self._lower(callee)
        b.instance.callees.append(callee)
        if not b.switches:
            b.instance.needed.append(callee)
        if self.exact and self.acts[callee].read(b.instance):
            b.note_change(None)
        passed = [b.stored_as(*pair) for pair in zip(callee.parameters, arguments)]
        returned = callee.returns.read(b.instance)
        results = registers_for(returned)
        detail = CallInfo(callee.function, debug_names.named_variables(b))
        b.emit(Op.CALL, [word for each in passed for word in each.words], results, detail)
        if returned == NEVER:
            raise b.stop(Cause.BEYOND, "a function that never returns")
        return Value(returned, results)

    def dispatch(
        self, b: Builder, stand_in: Any, key: Hashable, body: Body, arguments: Sequence[Value]
    ) -> Value:
        """Lower an operation on a large union once, as a function that all its uses call.

        The union is the first of the `arguments`, and `key` is whatever else the code depends on.
        The function takes the name of `stand_in`.
        """
        routine = self.routine_of(stand_in)
        is_deciding = self.deciding[routine.scope].read(b.instance)
        if self.exact or b.catching or is_deciding:
            return body(b, list(arguments))
        keyed = [*arguments, Value(Struct(key, ()), ())]
        return self.call(b, routine, lambda inner, given: body(inner, given[:-1]), keyed)

    def _instance(
        self, b: Builder, routine: Routine, body: Body, types: tuple[Type, ...]
    ) -> Instance:
        if known := self._instances.get((routine, types)):
            return known
        callers = b.instance.lineage
        if routine.is_users:
            # A recursive call widens the instance that it is in, or there would be no end to them.
            for caller in callers:
                if caller.routine == routine:
                    return caller
        if len(callers) > _DEEPEST_CALLS:
            raise b.refuse("data or calls nested this deeply", "flatten them")
        self._instances[routine, types] = made = Instance(routine, body, len(types), b)
        return made

    def _reached(self, root: Instance) -> list[Instance]:
        return reverse_postorder(root, lambda instance: instance.callees)

    def _lower(self, instance: Instance) -> None:
        """One pass over one instance, which throws away the code of the pass before."""
        function, scope = instance.function, instance.routine.scope
        instance.passes += 1
        if instance.passes > _MOST_PASSES * (1 + len(instance.callees)):
            place = Place(scope.file, scope.node.lineno)
            raise Unsupported(
                f"{scope.name}(), whose values nest without end,",
                "keep growing data in a list",
                place if instance.routine.is_users else instance.called_at,
            )
        instance.stale, instance.active, instance.refusal = False, True, None
        instance.callees, instance.needed, instance.excused, function.blocks = [], [], None, []
        b = self._builder(self, instance)
        b.frame = Frame(instance.routine, b.site, None, Label(b.site, None, 0), scope.node, 0)
        b.frame.is_users = False
        types = [cell.read(instance) for cell in instance.parameters]
        arguments = [Value(each, registers_for(each)) for each in types]
        function.parameters = tuple(word for each in arguments for word in each.words)  # type: ignore[misc]
        function.is_users = users = instance.routine.is_users
        function.place = Place(scope.file, scope.node.lineno) if users else instance.called_at
        unfinished = "code that does not compile"
        try:
            b.emit(Op.RETURN, b.stored_as(instance.returns, instance.body(b, arguments)).words)
        except Unreachable:
            pass
        except Unsupported as refusal:
            refusal.place = refusal.place or b.place
            instance.refusal, unfinished = instance.refusal or refusal, refusal.construct
        finally:
            instance.active = False
        for b.block in function.blocks:
            b.stop(Cause.BEYOND, unfinished)  # If a refusal left it open.
        function.returns = instance.returns.read(instance).pointers
        function.signature = (*types, instance.returns.value)


@contextmanager
def without_collecting() -> Iterator[None]:
    """Lowering makes many objects that live on, so Python's collector would only cost time."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


def _on_roomy_stack(lower: Callable[[Instance], None], instance: Instance) -> None:
    """Call `lower` with plenty of room on CPython's frame stack.

    CPython maps and unmaps a 16 KB piece of that stack whenever a call crosses the end of one,
    which deep recursion does all the time. This frame claims to be so large that it gets a piece
    with as much again to spare.
    """
    lower(instance)


_on_roomy_stack.__code__ = _on_roomy_stack.__code__.replace(co_stacksize=_STACK_WORDS)
