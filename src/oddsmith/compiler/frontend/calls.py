"""Lowers calls of functions, closures, methods and classes, and decides which to inline.

A library function is first swapped for the runtime's (`library/replacements.py`), and then for the
mode's. It is lowered by an intrinsic if it has one, and otherwise from its source. The runtime's
functions are inlined unless marked `outlined`, so their tests of type fold away.
"""

import functools
import inspect
import operator
import sys
from collections.abc import Sequence
from enum import Enum, Flag
from types import FunctionType, MethodDescriptorType, WrapperDescriptorType
from typing import Any, get_origin, is_typeddict

from oddsmith.compiler.contract import Cause
from oddsmith.compiler.frontend.analysis import attrs_classes, classes, generated
from oddsmith.compiler.frontend.analysis.source import is_library
from oddsmith.compiler.frontend.core import memory, values
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.frontend.core.frames import (
    Bound,
    CallArguments,
    Closure,
    Consumer,
    Frame,
    Generator,
    Partial,
    Routine,
    Variable,
)
from oddsmith.compiler.frontend.intrinsics import registry
from oddsmith.compiler.frontend.library import replacements
from oddsmith.compiler.frontend.modes import bot_mode, exact_mode, face_down, hand_mode
from oddsmith.compiler.frontend.operations import arguments, attributes, texts, variables
from oddsmith.compiler.frontend.syntax import local_classes
from oddsmith.compiler.ir.model import Value
from oddsmith.compiler.ir.types import INNER_LIST, STR, Static, Struct, Type, Union
from oddsmith.compiler.runtime import choosing, dicts, flags, folds, objects
from oddsmith.compiler.runtime.primitives import Primitive
from oddsmith.rules import decisions

_DEEPEST_INLINING = 150
_SMALL = 200  # syntax nodes
_CACHED = type(functools.cache(len))
# The usual case of `min` and `max`, which is much quicker to lower.
_OF_TWO: dict[Any, Any] = {folds.smallest: folds.lesser, folds.largest: folds.greater}


def call(b: Builder, callee: Value, given: CallArguments) -> Value:
    """Call any value."""
    match callee.type:
        case Static():
            return call_known(b, callee.type.value, given)
        case Union():
            return _call_any(b, callee, given)
        case Struct(Closure(routine)):
            captures, defaults = variables.opened(callee)
            return _start(b, routine, arguments.bind(b, routine, given, defaults.get) + captures)
        case Struct(Bound(function, _)):
            return call_known(b, function, given.after(*values.parts(callee)))
        case Struct(Partial(names)):
            function, *held = values.parts(callee)
            cut = len(held) - len(names)
            named = {**dict(zip(names, held[cut:])), **given.named}
            return call(b, function, given.after(*held[:cut])._replace(named=named))
    if method := classes.method(values.class_of(callee.type), "__call__"):
        return call_known(b, method, given.after(callee))
    raise b.fail(TypeError)


def _call_any(b: Builder, callee: Value, given: CallArguments) -> Value:
    if given.rest or not values.is_large_union(callee.type, _is_users_callable):
        return values.dispatch(b, callee, lambda one: call(b, one, given))
    names, count = tuple(given.named), len(given.positional)

    def lower(b: Builder, passed: list[Value]) -> Value:
        again = CallArguments(passed[1 : 1 + count], dict(zip(names, passed[1 + count :])))
        return values.dispatch(b, passed[0], lambda one: call(b, one, again))

    passed = [callee, *given.positional, *given.named.values()]
    return b.inference.dispatch(b, objects.call_of_any_class, names, lower, passed)


def _is_users_callable(of: Type) -> bool:
    match of:
        case Static(value=type() as cls):
            return not (classes.is_own(cls) or cls.__module__ in sys.stdlib_module_names)
        case Static(value=function) | Struct(Bound(function, _)):
            return attributes.is_users(function)
    return False


def call_known(b: Builder, thing: Any, given: CallArguments) -> Value:
    """Call an object that is known while compiling."""
    if not isinstance(thing, (FunctionType, Primitive)):
        thing = get_origin(thing) or thing
    thing = replacements.replacement_for(thing)
    if thing in _OF_TWO and len(given.positional) == 2 and not (given.named or given.rest):
        thing = _OF_TWO[thing]
    if b.inference.game and b.game.roster.is_experiment and not b.is_as_usual:
        given = bot_mode.rigged(b, thing, given)
    if (b.inference.exact or b.inference.game) and (done := face_down.lower_call(b, thing, given)):
        return done
    if b.inference.secrets:
        thing = hand_mode.replacement_for(b, thing)
    if b.inference.exact:
        if marked := exact_mode.marked_call(b, thing, given):
            return marked
        thing = exact_mode.replacement_for(b, thing)
    elif b.inference.game:
        thing = bot_mode.replacement_for(b, thing)
    elif thing is decisions.each_once:
        thing = choosing.each_once
    if lower := registry.lowering_of(thing):
        return lower(b, given)
    if isinstance(thing, FunctionType):
        if is_library(thing.__code__.co_filename) and not classes.is_derived_order(thing):
            if attrs_classes.is_evolve(thing) and len(given.positional) == 1:
                return values.dispatch(b, given.positional[0], lambda one: _evolve(b, one, given))
            raise _foreign(b, thing)
        routine = b.inference.routine_of(thing)
        bound = arguments.bind(b, routine, given, lambda name: _default(b, thing, name))
        return _start(b, routine, bound)
    if isinstance(thing, type):
        return _construct(b, thing, given)
    if isinstance(thing, MethodDescriptorType | WrapperDescriptorType) and given.positional:
        if thing.__objclass__ is str and classes.method(str, thing.__name__) is None:
            return texts.call_method(b, thing.__name__, given)
        if method := classes.method(thing.__objclass__, thing.__name__):
            return call_known(b, method, given)
    if thing is print and "file" not in given.named:  # Passed around, as a model's logger.
        return texts.result_of_showing(b, print)
    if thing is input:
        raise b.stop(Cause.BEYOND, "input()")  # A game often asks only where a human is playing.
    if isinstance(thing, _CACHED):
        if given.named:
            raise b.refuse("calling a cached function with keywords", "pass them by position")
        answers = b.inference.captured.answers_of(b, thing)
        wrapped = values.static(thing.__wrapped__)
        return call_known(b, objects.remembered, given.after(answers, wrapped))
    if isinstance(thing, operator.itemgetter | operator.attrgetter):
        maker, keys = type(thing), thing.__reduce__()[1]
        getter = b.run(maker, *[b.constant(key, "a key") for key in keys])
        return call(b, getter, given)
    raise _foreign(b, thing) if callable(thing) else b.fail(TypeError)


def _foreign(b: Builder, thing: Any) -> Exception:
    """The refusal of a library's function that the compiler does not know."""
    name = getattr(thing, "__qualname__", None) or getattr(thing, "__name__", type(thing).__name__)
    module = (getattr(thing, "__module__", None) or "builtins").lstrip("_").partition("._")[0]
    shown = name if module == "builtins" else f"{module}.{name}"
    return b.refuse(f"{shown}()", "write that step in plain Python, or move it out of the model")


def _evolve(b: Builder, original: Value, given: CallArguments) -> Value:
    """`attrs.evolve`."""
    cls = values.class_of(original.type)
    if not attrs_classes.is_declared(cls):
        raise b.fail(ValueError)
    kept = {
        parameter: attributes.get(b, original, name)
        for name, parameter in attrs_classes.arguments_by_field(cls).items()
        if parameter not in given.named
    }
    return _construct(b, cls, CallArguments((), {**kept, **given.named}))


def _default(b: Builder, function: FunctionType, name: str) -> Value | None:
    code, defaults = function.__code__, function.__defaults__ or ()
    names = code.co_varnames[code.co_argcount - len(defaults) : code.co_argcount]
    known = {**dict(zip(names, defaults)), **(function.__kwdefaults__ or {})}
    return b.constant(known[name], name) if name in known else None


def _construct(b: Builder, cls: type, given: CallArguments) -> Value:
    """Call a class: allocate the object, and run its `__init__`."""
    if issubclass(cls, Enum) and cls._missing_.__module__ != "enum":
        raise b.refuse(f"{cls.__name__}._missing_", "look the member up in a dict")
    if issubclass(cls, Flag):
        classes.check_enum(cls)
        return call_known(b, flags.with_value, given.after(values.static(cls)))
    if issubclass(cls, Enum):
        return call_known(b, objects.member_with_value, given.after(values.static(cls)))
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        return call_known(b, generated.named_tuple_maker(cls), given)
    if is_typeddict(cls):
        return call_known(b, dict, given)
    classes.check_plain(cls)
    if inspect.isabstract(cls):
        raise b.fail(TypeError)
    heap = memory.heap_here(b, cls) if classes.is_own(cls) else b.inference.heap_of_class(cls)
    made = memory.new_object(b, heap)
    if issubclass(cls, list):
        memory.set_field(b, made, INNER_LIST, memory.sequence(b, list, []))
    elif issubclass(cls, dict):
        b.run(dicts.blank, made)
    elif issubclass(cls, BaseException) and not given.rest:
        memory.set_field(b, made, "args", values.struct(b, tuple, given.positional))
    if initialiser := classes.method(cls, "__init__"):
        call_known(b, initialiser, given.after(made))
    elif given.positional or given.rest or (given.named and not classes.takes_any_field(cls)):
        raise b.fail(TypeError)
    else:
        for name, value in given.named.items():
            memory.set_field(b, made, name, value)
    return made


def _start(b: Builder, routine: Routine, given: list[Value]) -> Value:
    """Begin a call whose parameters and captures are in hand."""
    if routine.scope.is_generator:
        return values.struct(b, Generator(routine), given)
    if _should_inline(b, routine, given):
        return inline(b, routine, given)
    if routine.is_users and routine.scope.raises and b.catching:
        raise b.refuse("an exception that is caught across a recursion", "return a value instead")
    return b.inference.call(b, routine, lambda inner, got: inline(inner, routine, got), given)


def _should_inline(b: Builder, routine: Routine, given: list[Value]) -> bool:
    """The model's own functions are called, unless the caller's code depends on their bodies.

    That is so for a constant name, a `try`, a local class, and variables that a bot reads.
    """
    if not routine.is_users:
        return not routine.has("outlined")
    if b.is_running(routine) or any(each.routine == routine for each in b.instance.lineage):
        return False
    scope = routine.scope
    # A constant string often names a field, which must be known while compiling.
    named = any(each.type is STR and isinstance(each.words[0], int) for each in given)
    return (
        scope.name in ("lambda", "__init__", "__post_init__")
        or (named and scope.size < _SMALL)
        or (not b.instance.ancestors and b.frame.caller is None)
        or b.catching
        or scope.defines_class
        or b.inference.deciding[scope].read(b.instance)
    )


def inline(
    b: Builder,
    routine: Routine,
    given: Sequence[Value],
    consumer: Consumer | None = None,
    consumer_sets: Sequence[Variable] = (),
) -> Value:
    """Lower the routine's body here. A generator hands what it yields to `consumer`."""
    if routine.has("by_type") and any(isinstance(each.type, Union) for each in given):
        return values.dispatch_all(
            b, given, lambda each: inline(b, routine, each, consumer, consumer_sets)
        )
    if b.frame.depth > _DEEPEST_INLINING:
        raise b.refuse("data or calls nested this deeply", "flatten them")
    scope, done, site = routine.scope, b.label(), b.new_site(routine)
    site.serial = b.frames_entered = b.frames_entered + 1
    frame = Frame(routine, site, b.frame, done, scope.node, scope.node.lineno)
    site.frame = frame
    frame.consumer, frame.consumer_sets = consumer, consumer_sets
    with b.at(site, frame):
        variables.enter(b, given)
        in_use = local_classes.enter(b)
        b.attempt(done, lambda: b.execute(scope.body))
    returned = b.arrive(done)
    if in_use and not consumer:
        local_classes.leave(b, in_use, [returned, *given])
    return returned
