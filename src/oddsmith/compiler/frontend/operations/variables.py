"""Lowers reads and writes of names: locals, captured variables and globals.

A local lives in the builder's environment, and so in registers. A closure copies what it captures,
unless that can change afterwards, in which case it lives in a `Box`.
"""

import ast
import builtins
from collections.abc import Callable, Collection, Sequence
from types import CellType
from typing import Any

from oddsmith.compiler.contract import Cause
from oddsmith.compiler.frontend.analysis import classes
from oddsmith.compiler.frontend.analysis.scopes import ComprehensionNode, Scope, defaults_of
from oddsmith.compiler.frontend.core import memory, values
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.frontend.core.frames import UNSET, Closure, Generator, Routine, Variable
from oddsmith.compiler.frontend.operations import observations
from oddsmith.compiler.ir.model import Box, Value
from oddsmith.compiler.ir.types import Ref, Scalar, Struct

_SIMPLE = (Scalar, Ref)


def enter(b: Builder, given: Sequence[Value]) -> None:
    """Set up a new frame's parameters and captures."""
    scope, site = b.frame.routine.scope, b.frame.site
    for name, value in zip((*scope.parameters, *scope.captures), given, strict=True):
        b.env[site, name] = _as_held(b, name, value)
        observations.keep_if_asked(b, name, value)
    for name in sorted(scope.boxed & scope.locals):
        box = memory.new_object(b, memory.heap_here(b, Box))
        memory.set_field(b, box, "value", b.env.get((site, name), UNSET))
        b.env[site, name] = box


def at_hand(b: Builder, name: str) -> Value | None:
    """A fast path for `load`: the value, if reading it takes no check and no code."""
    frame = b.frame
    routine = frame.routine
    scope = routine.scope
    if name in frame.class_names:
        return frame.class_names[name]
    if held := b.env.get((frame.site, name)):
        return held if isinstance(held.type, _SIMPLE) and name not in scope.boxed else None
    if frame.is_users or name in scope.locals or name in scope.captures:
        return None
    thing = outside(routine, name)[1]
    return None if thing is classes.ABSENT else b.inference.captured.statics.get(id(thing))


def is_local(b: Builder, name: str) -> bool:
    scope = b.frame.routine.scope
    return name in scope.locals or name in scope.captures


def load(b: Builder, name: str, reader: ast.AST | None = None) -> Value:
    frame = b.frame
    scope = frame.routine.scope
    if name in scope.locals or name in scope.captures:
        held = b.env.get((frame.site, name), UNSET)
        if name in scope.boxed:
            held = memory.get_field(b, held, "value")
        elif frame.is_users and reader not in scope.liveness.last_reads:
            _use_again(b, name, held)
    elif frame.is_users:
        owner, loaded = outside(frame.routine, name)
        held = b.inference.captured.read_shared(b, owner, name, loaded)
    else:
        held = b.constant(outside(frame.routine, name)[1], name)
    return values.bound_or_fail(b, held, UnboundLocalError if name in scope.locals else NameError)


def store(b: Builder, name: str, value: Value) -> None:
    frame = b.frame
    scope = frame.routine.scope
    if name in scope.boxed:
        memory.set_field(b, b.env[frame.site, name], "value", value)
    elif name in scope.locals:
        b.env[frame.site, name] = _as_held(b, name, value)
        observations.keep_if_asked(b, name, value)
    else:
        owner, loaded = outside(frame.routine, name)
        b.inference.captured.write_shared(b, owner, name, loaded, value)


def _as_held(b: Builder, name: str, value: Value) -> Value:
    """A generator that is read only once is left to be inlined into the loop that reads it."""
    reuses = b.inference.reuses
    if values.holds_generator(value.type) and reuses[b.frame.routine.scope, name].read(b.instance):
        return memory.materialised(b, value)
    return value


def _use_again(b: Builder, name: str, held: Value) -> Value:
    """Note that a generator is read twice, so that the next pass makes it an object."""
    if values.holds_generator(held.type):
        b.inference.reuses[b.frame.routine.scope, name].set(True)
        raise b.stop(Cause.BEYOND, "a generator that is used more than once")  # until the next pass
    return held


def outside(routine: Routine, name: str) -> tuple[object, object]:
    """The owner of a global or of a loaded closure's variable, and its value after loading."""
    home = routine.home
    if name in home.__code__.co_freevars and name not in routine.scope.globals:
        cell = (home.__closure__ or ())[home.__code__.co_freevars.index(name)]
        return cell, classes.ABSENT if cell == CellType() else cell.cell_contents
    names = home.__globals__
    return names, names[name] if name in names else vars(builtins).get(name, classes.ABSENT)


def is_needed(b: Builder, live: Collection[str]) -> Callable[[Variable], bool]:
    site = b.frame.site
    return lambda each: (
        each[0] is not site or each[1] in live or each[1].startswith(observations.KEPT)
    )


def keep_only(b: Builder, live: Collection[str]) -> None:
    """Drop the current frame's dead variables, so that their types do not widen later joins."""
    site = b.frame.site
    for variable in [each for each in b.env if each[0] is site and each[1] not in live]:
        if not variable[1].startswith(observations.KEPT):
            del b.env[variable]


def closure(b: Builder, node: ast.FunctionDef | ast.Lambda) -> Value:
    defaults = [b.evaluate(each) for each in defaults_of(node.args).values()]
    routine = _nested(b, node)
    held = [*captures(b, routine.scope), *(memory.materialised(b, each) for each in defaults)]
    return values.struct(b, Closure(routine), held)


def opened(function: Value) -> tuple[list[Value], dict[str, Value]]:
    """A closure's captures and defaults."""
    assert isinstance(function.type, Struct)
    scope, held = function.type.tag.routine.scope, values.parts(function)
    count = len(scope.captures)
    return held[:count], dict(zip(defaults_of(scope.signature), held[count:]))


def comprehension(b: Builder, node: ComprehensionNode) -> Value:
    source = b.evaluate(node.generators[0].iter)
    routine = _nested(b, node)
    return values.struct(b, Generator(routine), [source, *captures(b, routine.scope)])


def _nested(b: Builder, node: ast.FunctionDef | ast.Lambda | ComprehensionNode) -> Routine:
    routine = b.frame.routine
    return Routine(routine.scope.children[node], routine.home)


def captures(b: Builder, scope: Scope) -> list[Value]:
    held = {name: b.env.get((b.frame.site, name), UNSET) for name in scope.captures}
    return [_use_again(b, *pair) if b.frame.is_users else pair[1] for pair in held.items()]


def live_after(b: Builder, node: ast.stmt) -> Callable[[Any], bool]:
    return is_needed(b, b.frame.routine.scope.liveness.after[node])
