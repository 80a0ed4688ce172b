"""The front end's entry points, which lower a model or a kernel to a checked program.

The program's first function runs one trial: it calls the model, and records what that returns.
"""

import ast
import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import count
from types import FunctionType
from typing import Any

from oddsmith.compiler.contract import GOAL, Roster
from oddsmith.compiler.frontend import calls
from oddsmith.compiler.frontend.analysis.secrecy.entry import secrets_of
from oddsmith.compiler.frontend.analysis.secrecy.findings import Secrets
from oddsmith.compiler.frontend.analysis.secrecy.rewriting import with_telling
from oddsmith.compiler.frontend.analysis.source import DefOrLambda
from oddsmith.compiler.frontend.core import captured, coercion, memory, values
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.frontend.core.frames import NOTHING, CallArguments
from oddsmith.compiler.frontend.core.inference import Inference, Rewrite, without_collecting
from oddsmith.compiler.frontend.operations import iteration, operators
from oddsmith.compiler.frontend.syntax import expressions, statements
from oddsmith.compiler.ir.checker import check
from oddsmith.compiler.ir.checkpoints import make_checkpoints
from oddsmith.compiler.ir.cleanup import clean
from oddsmith.compiler.ir.coroutines import make_coroutines
from oddsmith.compiler.ir.coverage import number_marks
from oddsmith.compiler.ir.model import ProgramIR, Value
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.ir.types import INT, SCALARS
from oddsmith.compiler.ir.unread import skip_unread
from oddsmith.compiler.runtime import chains, results
from oddsmith.compiler.runtime.play import outcomes, turns

ModelFunction = Callable[..., Any]


class _WiredBuilder(Builder):
    """Supplies the builder's dispatch to the higher layers."""

    evaluate, execute = expressions.evaluate, statements.block
    call, call_known, inline = calls.call, calls.call_known, calls.inline
    coerce = coercion.coerce


def lower_trial(
    function: ModelFunction,
    arguments: Mapping[str, object],
    defines: Mapping[str, ModelFunction],
    others: Sequence[Mapping[str, object]] = (),
    exact: bool = False,
    roster: Roster | None = None,
    chained: bool = False,
    marked: bool = False,
    rewrite: Rewrite | None = None,
) -> ProgramIR:
    """The program takes the types of `arguments`, and those of the `others` too.

    An argument with a dot in its name is for a bot of the `roster`. A `chained` trial calls the
    model many times: see `runtime/chains.py`. A `marked` one notes its branches: see `coverage.py`.
    """
    inference = Inference(_WiredBuilder, exact, roster)
    inference.secrets = secrets = secrets_of(function, arguments) if exact or roster else None
    inference.rewrite = partial(_with_telling, secrets) if secrets else rewrite
    inference.marks = {} if marked else None
    roots = {
        name: inference.captured.boxed(name, value, [each[name] for each in others if name in each])
        for name, value in arguments.items()
    }
    inference.program.arguments = roots

    def play(b: Builder) -> Value:
        named = {
            name: memory.get_field(b, captured.read_root(b, root), "value")
            for name, root in roots.items()
            if "." not in name
        }
        positional = [named.pop(name) for name in _positional_only(function) if name in named]
        model = inference.captured.value_of(b, function, "the model")
        return b.call(model, CallArguments(positional, named))

    def trial(b: Builder, _: list[Value]) -> Value:
        if roster:
            _one_pass(b, play, defines)
        elif chained:
            _chain(b, play, defines)
        else:
            (_report_after_looking if exact else _report)(b, play(b), defines)
        return NOTHING

    program = inference.finish(results.trial, trial)
    program.notes.hides_cards = bool(inference.game and inference.game.hides_cards.value)
    if secrets:
        program.notes.secrets, program.notes.telltales = secrets.names, secrets.telltales
        program.notes.marks = sorted(secrets.marks)
    return finished(program)


def _with_telling(secrets: Secrets, node: DefOrLambda, home: FunctionType) -> DefOrLambda:
    return with_telling(node, secrets, ast.Constant)  # type: ignore[arg-type]


def _one_pass(
    b: Builder, play: Callable[[Builder], Value], defines: Mapping[str, ModelFunction]
) -> None:
    """One pass through a game with bots, which may be a simulation: see `runtime/play/turns.py`."""

    def unless_over() -> None:
        b.leave_if(b.negate(operators.truth(b, b.run(turns.begin))), done)
        result = play(b)
        goal = defines.get(GOAL)
        outcome = b.run(outcomes.as_payoffs, b.run(goal, result)) if goal else result
        b.leave_if(b.negate(operators.truth(b, b.run(turns.end, outcome))), done)
        _report(b, result, defines)

    done = b.label()
    b.attempt(done, unless_over)
    b.arrive(done)


def _chain(
    b: Builder, play: Callable[[Builder], Value], defines: Mapping[str, ModelFunction]
) -> None:
    """A long run: many passes that carry their state, of which the warm-up is not recorded."""

    def one(is_measured: Value) -> None:
        def play_and_report() -> None:
            result = play(b)
            b.leave_if(b.negate(operators.truth(b, is_measured)), done)
            _report(b, result, defines)

        done = b.label()
        b.attempt(done, play_and_report)
        b.arrive(done)

    iteration.consume(b, b.run(chains.passes), one, ())


def _report(b: Builder, result: Value, defines: Mapping[str, ModelFunction]) -> None:
    b.run(results.report, result)
    for name, define in defines.items():
        b.run(results.report_field, values.literal(b, name), b.run(define, result))


def _report_after_looking(b: Builder, result: Value, defines: Mapping[str, ModelFunction]) -> None:
    """Report twice, the first time without recording.

    Reading a lazily shuffled card pauses the trial, which must not happen between two records, so
    the first round reveals them all.
    """
    figures = {name: b.run(define, result) for name, define in defines.items()}
    for define in filter(inspect.isfunction, defines.values()):
        if b.inference.acts[b.inference.routine_of(define).scope].read(b.instance):
            raise b.refuse("a --define that changes the result", "have it only read the result")
    for b.is_recording in (False, True):
        b.run(results.report, result)
        for name, figure in figures.items():
            b.run(results.report_field, values.literal(b, name), figure)


def lower_kernel(function: Any, kinds: Sequence[type]) -> ProgramIR:
    """A function of the engines' own. Its arguments and its result pass through the context."""

    def kernel(b: Builder, _: list[Value]) -> Value:
        positions = count()

        def argument(kind: Any) -> Value:
            if issubclass(kind, tuple):
                return values.struct(b, kind, [*map(argument, kind.__annotations__.values())])
            scalar = Value(SCALARS.get(kind, INT), (b.op(Op.ARGUMENT, next(positions)),))
            return scalar if kind in SCALARS else values.struct(b, kind, [scalar])

        given = [*map(argument, kinds)]
        b.emit(Op.SET_CONTEXT, b.run(function, *given).words or [0], detail="result")
        return NOTHING

    program = Inference(_WiredBuilder).finish(function, kernel)
    for block in (block for each in program.functions for block in each.blocks):
        block.instructions = [each for each in block.instructions if each.op is not Op.POLL]
    return finished(program)


@without_collecting()
def finished(program: ProgramIR) -> ProgramIR:
    skip_unread(program)
    clean(program)
    number_marks(program)
    make_checkpoints(program)
    make_coroutines(program)
    check(program)
    return program


def _positional_only(function: ModelFunction) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    return [each.name for each in parameters if each.kind is each.POSITIONAL_ONLY]
