"""Binds a call's arguments to a function's parameters, as Python does.

Binding happens while compiling. Only a `*` of unknown length, or a `**` of a hash table, leaves
checks for run time.
"""

from __future__ import annotations

import ast
from collections.abc import Callable
from enum import Enum
from functools import partial
from types import FunctionType
from typing import NamedTuple

from oddsmith.compiler.frontend.analysis import classes, generated
from oddsmith.compiler.frontend.analysis.source import is_library, is_runtime
from oddsmith.compiler.frontend.core import memory, values
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.frontend.core.frames import Bound, CallArguments, Closure, Routine
from oddsmith.compiler.frontend.operations import containers
from oddsmith.compiler.ir.model import Value, Word
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.ir.types import Static, Struct
from oddsmith.compiler.runtime import dicts, sequences
from oddsmith.compiler.runtime.primitives import Unset

_LEFT_OUT = Static(Unset)  # What `keywords_of` passes for a key that its dict lacks.


def bind(
    b: Builder, routine: Routine, given: CallArguments, default: Callable[[str], Value | None]
) -> list[Value]:
    """A value for each of the routine's parameters."""
    signature = routine.scope.signature
    if len(given.positional) == routine.scope.arity and not (given.named or given.rest):
        return list(given.positional)
    positional_names = [each.arg for each in (*signature.posonlyargs, *signature.args)]
    keyword_names = [each.arg for each in (*signature.args, *signature.kwonlyargs)]

    def mismatch() -> Exception:
        if routine.is_users or generated.is_written_out(routine.home):
            return b.fail(TypeError)
        call = next((each.node for each in b.frame.chain() if each.is_users), None)
        what = f"{ast.unparse(call.func)}()" if isinstance(call, ast.Call) else "a call"
        return b.refuse(f"{what} with these arguments", "check them, or use a simpler form")

    def fallback(name: str) -> Value:
        if (value := default(name)) is None:
            raise mismatch() if given.rest is None else b.fail(TypeError)
        return value

    bound = dict(zip(positional_names, given.positional))
    spare, spare_named = list(given.positional[len(positional_names) :]), {}
    for name, value in given.named.items():
        if _LEFT_OUT in value.type.members:
            value = _or_default(b, value, partial(fallback, name))
        if name not in keyword_names:
            spare_named[name] = value
        elif bound.setdefault(name, value) is not value:
            raise mismatch()
    if (spare and not signature.vararg) or (spare_named and not signature.kwarg):
        raise mismatch()
    taken = 0
    for name in positional_names[len(given.positional) :] if given.rest else ():
        if name in bound:
            break
        bound[name] = _item_or(b, given.rest, taken, lambda name=name: fallback(name))  # type: ignore[arg-type,misc]
        taken += 1
    found = [
        bound.get(name) or fallback(name)
        for name in (*positional_names, *(each.arg for each in signature.kwonlyargs))
    ]
    if signature.vararg:
        found.append(_left_over(b, spare, given.rest, taken))
    elif given.rest:
        b.require(b.op(Op.LE, memory.length(b, given.rest), taken), TypeError)
    if signature.kwarg:
        found.append(containers.record_dict(b, spare_named))
    return found


def keywords_of(b: Builder, callee: Value, given: CallArguments, table: Value) -> dict[str, Value]:
    """The keywords of `**table`. Where its keys vary, each parameter is looked up in it."""
    is_table = values.class_of(table.type) is dict and containers.record_keys(b, table) is None
    found = target_of(b, callee) if is_table and not given.rest else None
    if not found or found.routine.scope.signature.kwarg:
        return containers.entries(b, table)
    signature = found.routine.scope.signature
    filled = max(0, found.taken + len(given.positional) - len(signature.posonlyargs))
    names = [each.arg for each in (*signature.args[filled:], *signature.kwonlyargs)]
    named: dict[str, Value] = {}
    count: Word = 0
    for name in (each for each in names if each not in given.named):
        key, left_out = values.literal(b, name), Value(_LEFT_OUT, ())
        named[name] = b.run(dicts.Dict.get, table, key, left_out)
        count = b.op(Op.ADD, count, values.has_member(b, named[name], _LEFT_OUT.__ne__))
    b.require(b.op(Op.EQ, count, b.run(len, table).words[0]), TypeError)
    return named


def _or_default(b: Builder, value: Value, default: Callable[[], Value]) -> Value:
    return values.dispatch(b, value, lambda one: default() if one.type == _LEFT_OUT else one)


def _item_or(b: Builder, items: Value, position: int, otherwise: Callable[[], Value]) -> Value:
    present = b.op(Op.LT, position, memory.length(b, items))
    read = [items, values.integer(position)]
    return b.either(present, lambda: b.run(sequences.Sequence._at, *read), otherwise)


def _left_over(b: Builder, spare: list[Value], rest: Value | None, taken: int) -> Value:
    """The tuple that `*args` receives."""
    if rest is None:
        return values.struct(b, tuple, spare)
    if taken:
        return b.run(sequences.from_position, rest, values.integer(taken))
    if spare:
        return b.run(sequences.extend, memory.sequence(b, tuple, spare), rest)
    return rest


class CallTarget(NamedTuple):
    routine: Routine
    taken: int  # How many of its parameters are filled before the call's arguments.


def target_of(b: Builder, callee: Value) -> CallTarget | None:
    """The code that a call will start, where that is the model's own or is written for it."""
    match callee.type:
        case Struct(Closure(routine)):
            return CallTarget(routine, 0)
        case Struct(Bound(function, _)):
            taken = 1
        case Static(value=type() as cls) if issubclass(cls, tuple) and hasattr(cls, "_fields"):
            function, taken = generated.named_tuple_maker(cls), 0
        case Static(value=type() as cls) if not (classes.is_own(cls) or issubclass(cls, Enum)):
            function, taken = classes.method(cls, "__init__"), 1
        case Static(value=function):
            taken = 0
        case _:
            return None
    if not isinstance(function, FunctionType):
        return None
    file = function.__code__.co_filename
    if is_library(file) or generated.is_generated(function):
        return None
    is_written = not is_runtime(file) or generated.is_written_out(function)
    return CallTarget(b.inference.routine_of(function), taken) if is_written else None
