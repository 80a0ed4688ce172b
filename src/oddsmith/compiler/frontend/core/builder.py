"""The IR builder, which emits one function's instructions and tracks its variables.

Lowering is abstract interpretation of the syntax tree. `env` maps each variable to its `Value` at
the current point, so a variable's type can differ from line to line, and constants fold. Paths meet
at a `Label`: each `goto` leaves its block open, and `arrive` joins the variables, coerces each to
the joined type and closes the blocks.

Code after a `return` or a `raise` is never lowered: `Unreachable` is raised instead, and caught by
the nearest `attempt`.

There are three ways to give up. `fail` raises an exception in the model, `stop` and `insist` leave
one trial to CPython, and `refuse` leaves it the whole model.
"""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING, Any, ClassVar

from oddsmith.compiler.contract import Cause, Place, Stop, Unsupported
from oddsmith.compiler.frontend.core.frames import (
    NOTHING,
    UNSET,
    CallArguments,
    Consumer,
    Environment,
    Frame,
    Handler,
    InlineSite,
    Label,
    Routine,
    Unreachable,
    Variable,
)
from oddsmith.compiler.ir.effects import CHANGING, MAKING
from oddsmith.compiler.ir.model import (
    BasicBlock,
    Instruction,
    OpDetail,
    Register,
    Value,
    Word,
    registers_for,
)
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.ir.types import UNBOUND, Ref, Type, TypeCell
from oddsmith.compiler.ir.words import signed

if TYPE_CHECKING:
    from oddsmith.compiler.frontend.core.inference import GameFacts, Inference, Instance

_AS_IN_PYTHON = Op.ADD, Op.SUB, Op.MUL, Op.AND, Op.OR, Op.XOR, Op.EQ, Op.NE, Op.LT, Op.LE
_FOLDS: dict[Op, Callable[[int, int], int]] = {
    **{op: getattr(operator, f"__{op.mnemonic}__") for op in _AS_IN_PYTHON},
    Op.ULT: lambda left, right: left % 2**64 < right % 2**64,
    Op.SHL: lambda word, by: word << (by & 63),
    Op.ASHR: lambda word, by: word >> (by & 63),
}
_place = lru_cache(maxsize=1024)(Place)


class Builder:
    frame: Frame

    # Lowering is recursive: an operator calls a method, whose body holds operators. These are the
    # ways back up, so that no module has to import a higher one. `entry.py` supplies them.
    evaluate: ClassVar[Callable[[Builder, ast.expr], Value]]
    execute: ClassVar[Callable[[Builder, list[ast.stmt]], None]]
    call: ClassVar[Callable[[Builder, Value, CallArguments], Value]]
    inline: ClassVar[
        Callable[[Builder, Routine, list[Value], Consumer | None, Sequence[Variable]], Value]
    ]
    coerce: ClassVar[Callable[[Builder, Value, Type], Value]]
    call_known: ClassVar[Callable[[Builder, object, CallArguments], Value]]

    def __init__(self, inference: Inference, instance: Instance) -> None:
        self.inference, self.instance = inference, instance
        self.program = inference.program
        self.env: Environment = {}
        self.site = instance.site
        self.frames_entered, self.is_recording = 0, True
        self.is_as_usual = False  # The next call is not for `modes/face_down.py`, which makes it.
        self.last_draw: ast.AST | None = None  # The latest `pop` of a face-down pile.
        self.switches = 0  # How many of the `if`s around this code test a setting.
        self.born: dict[Word | None, int] = {}  # For new objects, the frames entered by then.
        self._visits: dict[Hashable, int] = {}
        self.block = self._new_block()

    def run(self, function: object, *positional: Value) -> Value:
        """Call a function that is known while compiling, such as one of the runtime's."""
        return self.call_known(function, CallArguments(positional))

    def constant(self, thing: object, name: str) -> Value:
        """An object that exists while compiling, as a value. `name` is for a refusal."""
        return self.inference.captured.value_of(self, thing, name)

    @property
    def game(self) -> GameFacts:
        assert self.inference.game
        return self.inference.game

    # Instructions

    def emit(
        self,
        op: Op,
        operands: Iterable[Word] = (),
        results: tuple[Register, ...] = (),
        detail: OpDetail = None,
        targets: tuple[BasicBlock, ...] = (),
    ) -> None:
        made = Instruction(op, results, tuple(operands), detail, targets, self.place)
        self.block.instructions.append(made)
        if self.inference.exact:
            if op in MAKING:
                self.born[results[0]] = self.frames_entered
            elif op in CHANGING or op is Op.CHOOSE:
                self.note_change(made.operands[0])

    def op(self, op: Op, *operands: Word, detail: OpDetail = None, pointer: bool = False) -> Word:
        """An instruction with one result, folded if its operands allow."""
        if op in _FOLDS:
            left, right = operands
            if isinstance(left, int) and isinstance(right, int):
                return signed(_FOLDS[op](left, right))
            if left == 0 and op in (Op.ADD, Op.OR):
                return right
            if right == 0 and op in (Op.ADD, Op.OR, Op.SUB):
                return left
            if op is Op.AND and 0 in operands:
                return 0
        elif op is Op.SELECT and isinstance(operands[0], int):
            return operands[1 if operands[0] else 2]
        result = Register(pointer)
        self.emit(op, operands, (result,), detail)
        return result

    def negate(self, test: Word) -> Word:
        return self.op(Op.XOR, test, 1)

    @property
    def place(self) -> Place | None:
        """The line of the user's source that is being lowered, however deep in the runtime."""
        frame: Frame | None = getattr(self, "frame", None)
        while frame is not None and not frame.is_users:
            frame = frame.caller
        return _place(frame.routine.scope.file, frame.line) if frame else self.instance.called_at

    # Facts

    def new_site(self, purpose: Hashable) -> InlineSite:
        """A site for the current node, which is the same one in every pass."""
        return self.site.child(self._new_key(purpose))

    def _new_key(self, purpose: Hashable) -> Hashable:
        key = self.site, self.frame.node, purpose
        self._visits[key] = visit = self._visits.get(key, 0) + 1
        return key, visit

    @contextmanager
    def at(self, site: InlineSite, frame: Frame) -> Iterator[None]:
        saved = self.site, self.frame, frame.node, frame.line
        self.site, self.frame = site, frame
        try:
            yield
        finally:
            self.site, self.frame, frame.node, frame.line = saved

    def stored_as(self, cell: TypeCell, value: Value) -> Value:
        """Widen a place's type to take `value`, and give `value` in that type."""
        cell.widen(value.type)
        return self.coerce(value, cell.read(self.instance))

    def note_change(self, target: Word | None) -> None:
        """Note, for the exact engine, that the running code mutates an object older than itself.

        Only a loop or a generator that does not may take its items in another order.
        """
        born, within_the_model = self.born.get(target, -1), False
        for frame in self.frame.chain():
            for loop, writes in frame.tallies:
                if frame.node not in writes:
                    self.inference.acts[loop].set(True)
            if born >= frame.site.serial or (
                frame.routine.has("unnoticed") and not within_the_model
            ):
                return
            within_the_model |= frame.is_users
            self.inference.acts[frame.routine.scope].set(True)
        self.inference.acts[self.instance].set(True)

    def is_running(self, routine: Routine) -> bool:
        return any(frame.is_users and frame.routine == routine for frame in self.frame.chain())

    # Giving up

    def stop(self, cause: Cause, what: str) -> Unreachable:
        """End the current block, unless a refusal on its way out has done so already."""
        if not self.block.instructions or self.block.instructions[-1].op.targets is None:
            self.emit(Op.STOP, detail=Stop(cause, what, self.place))
        return Unreachable()

    def fail(self, error: type[BaseException], made: Value | None = None) -> Unreachable:
        """Raise `error` in the model: to a handler around this code, or else out of the trial."""
        if handler := self.handler_of(error):
            brought = (made or self._blank(error)) if handler.is_read else NOTHING
            self.goto(handler.label, brought)
            return Unreachable()
        return self.stop(Cause.RAISED, error.__name__)

    def _blank(self, error: type[BaseException]) -> Value:
        """A built-in exception. Its message is left unset, as only CPython knows the wording."""
        if error is StopIteration:
            return self.run(error)
        heap = self.inference.heap_of_class(error)
        return Value(Ref(heap), (self.op(Op.NEW, detail=heap, pointer=True),))

    def require(self, test: Word, error: type[BaseException]) -> None:
        """Raise `error` in the model unless `test` holds."""
        if test == 1:
            return
        if test == 0 or self.handler_of(error):
            passed = self.label()
            if self.leave_if(test, passed):
                self.fail(error)
            self.arrive(passed)
        else:
            self.emit(Op.CHECK, [test], detail=Stop(Cause.RAISED, error.__name__, self.place))

    def insist(self, test: Word, what: str) -> None:
        """Leave the trial to CPython unless `test` holds."""
        if test == 0:
            raise self.stop(Cause.BEYOND, what)
        if test != 1:
            self.emit(Op.CHECK, [test], detail=self.beyond(what))

    def rescue(self, error: type, lower: Callable[[], Value], otherwise: Value) -> Value:
        """The value of some code, or `otherwise` where it raises `error`."""
        caught, done = self.label(), self.label()
        with self.handled_by([Handler((error,), caught)]):
            self.attempt(done, lower)
        self.follow(caught, done, lambda: otherwise)
        return self.arrive(done)

    def beyond(self, what: str) -> Stop:
        return Stop(Cause.BEYOND, what, self.place)

    def refuse(self, construct: str, remedy: str) -> Unsupported:
        """The error to raise for a construct that does not compile."""
        return Unsupported(construct, remedy, self.place)

    def note_refusal(self, refusal: Unsupported) -> None:
        """Note a refusal.

        Code behind a setting may never run, so a refusal there only sends the trials that reach it
        to CPython.
        """
        if self.switches:
            self.instance.excused = self.instance.excused or refusal
        else:
            self.instance.refusal = self.instance.refusal or refusal

    @property
    def catching(self) -> bool:
        """Whether this code is inside a `try` that has handlers."""
        return any(frame.handlers for frame in self.frame.chain())

    @contextmanager
    def handled_by(self, handlers: list[Handler]) -> Iterator[None]:
        frame = self.frame
        outer, frame.handlers = frame.handlers, [*frame.handlers, *handlers[::-1]]
        try:
            yield
        finally:
            frame.handlers = outer

    def handler_of(self, error: type[BaseException]) -> Handler | None:
        for frame in self.frame.chain():
            for handler in reversed(frame.handlers):
                if issubclass(error, handler.caught):
                    return handler
        return None

    # Control flow

    def label(self) -> Label:
        return Label(self.site, self._new_key("join"), self.frames_entered)

    def goto(self, label: Label, value: Value = NOTHING) -> None:
        """Leave the current block, which stays open until `arrive` has joined the variables."""
        kept, serial = self.env.copy(), label.serial
        if serial < self.frames_entered:
            for key in self.env:
                if key[0].serial > serial:
                    del kept[key]
        label.edges.append((self.block, kept, value))

    def leave_if(self, test: Word, label: Label, value: Value = NOTHING) -> bool:
        """Go to `label` if `test` holds. Returns whether control can also go on from here."""
        if isinstance(test, int):
            if test:
                self.goto(label, value)
            return not test
        taken, passed = self._new_block(), self._new_block()
        self.emit(Op.BRANCH, [test], targets=(taken, passed))
        self.block = taken
        self.goto(label, value)
        self.block = passed
        return True

    def attempt(self, label: Label, lower: Callable[[], Value | None]) -> None:
        """Lower some code, and go to `label` with its value if control gets through it."""
        try:
            self.goto(label, lower() or NOTHING)
        except Unreachable:
            return

    def follow(self, start: Label, end: Label, lower: Callable[[], Value | None]) -> None:
        """Like `attempt`, from wherever `start` is reached."""
        if start.edges:
            self.arrive(start)
            self.attempt(end, lower)

    def either(self, test: Word, yes: Callable[[], Value], no: Callable[[], Value]) -> Value:
        """Lower `yes() if test else no()`."""
        if isinstance(test, int):
            return yes() if test else no()
        taken, done = self.label(), self.label()
        self.leave_if(test, taken)
        self.attempt(done, no)
        self.follow(taken, done, yes)
        return self.arrive(done)

    def arrive(self, label: Label, keep: Callable[[Variable], bool] | None = None) -> Value:
        """Go on from `label`, with the value that was brought there."""
        edges = label.edges
        if not edges:
            raise Unreachable
        if len(edges) == 1:
            self.block, env, value = edges[0]
            self.env = {key: env[key] for key in env if keep(key)} if keep else env.copy()
            return value
        envs: list[dict[Any, Value]] = [{**env, None: value} for _, env, value in edges]
        names: Environment = {}
        for _, env, _ in edges:
            names |= env
        joined: dict[Any, Value] = {}
        changed = []
        for key in (*(filter(keep, names) if keep else names), None):
            incoming = [env.get(key, UNSET) for env in envs]
            if incoming.count(incoming[0]) == len(incoming):
                joined[key] = incoming[0]
            else:
                joined[key] = self._join(label, key, incoming)
                changed.append((joined[key], incoming))
        meeting = self._new_block()
        for number, (self.block, _, _) in enumerate(edges):
            self._jump(meeting, [(held, incoming[number]) for held, incoming in changed])
        self.block = meeting
        value = joined.pop(None)
        self.env = joined
        return value

    def loop(self, assigned: Iterable[Variable], body: Callable[[], None]) -> None:
        """Repeat `body` for as long as control gets through it.

        Variables enter the loop with the types of the last pass. If the body widens one, or changes
        one that was not expected to, the back edge is left out and the function is lowered again.
        """
        site = self.new_site("loop")
        for variable in assigned:
            if variable in self.env:
                site.cell(variable)
        carried: dict[Any, Value] = {}
        for key, cell in site.cells.items():
            cell.widen(self.env.get(key, UNSET).type)
            carried[key] = _fresh(cell.read(self.instance))
        head = self._new_block()
        self._jump(head, [(held, self.env.get(key, UNSET)) for key, held in carried.items()])
        self.block, self.env = head, self.env | carried
        entered = dict(self.env)
        try:
            body()
        except Unreachable:
            return
        for key, held in self.env.items():
            if key in carried or held != entered.get(key):
                self.instance.stale |= key not in carried
                site.cell(key).widen(held.type)
        for key in carried.keys() - self.env.keys():
            site.cell(key).widen(UNBOUND)
        if all(site.cells[key].value == held.type for key, held in carried.items()):
            self._jump(head, [(held, self.env.get(key, UNSET)) for key, held in carried.items()])

    def _join(self, label: Label, key: Hashable, incoming: list[Value]) -> Value:
        first = incoming[0]
        if all(each.type == first.type for each in incoming):
            return _fresh(first.type)
        cell = label.within.child(label.key).cell(key)
        cell.widen(*(each.type for each in incoming))
        return _fresh(cell.value)

    def _jump(self, target: BasicBlock, moves: list[tuple[Value, Value]]) -> None:
        """Jump, with each (target, source) pair of `moves` copied in parallel."""
        env, self.env = self.env, {}
        operands = [w for to, held in moves for w in self.coerce(held, to.type).words]
        results = tuple(w for to, _ in moves for w in to.words if isinstance(w, Register))
        if results:
            self.emit(Op.MOVE, operands, results)
        self.emit(Op.JUMP, targets=(target,))
        self.env = env

    def _new_block(self) -> BasicBlock:
        block = BasicBlock()
        self.instance.function.blocks.append(block)
        return block


def _fresh(of: Type) -> Value:
    return Value(of, registers_for(of))
