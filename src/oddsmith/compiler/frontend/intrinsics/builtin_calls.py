"""Intrinsics for builtins such as `isinstance`, `getattr` and `super`.

Their code depends on types or names that are known while compiling, so the runtime cannot supply
it.
"""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

from oddsmith.compiler.contract import Cause
from oddsmith.compiler.frontend.analysis import classes
from oddsmith.compiler.frontend.core import memory, values
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.frontend.core.frames import NOTHING, CallArguments, Partial, Super
from oddsmith.compiler.frontend.library import replacements
from oddsmith.compiler.frontend.operations import attributes, boxing, enums, variables
from oddsmith.compiler.ir.model import Value
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.ir.types import BOOL, INT, SCALARS, STR, Ref
from oddsmith.compiler.runtime import reporting
from oddsmith.rules.table import rows_beside


def length(b: Builder, sized: Value, /) -> Value:
    return attributes.call_special(b, sized, "__len__")


@values.per_member
def as_index(b: Builder, value: Value, /) -> Value:
    value = enums.decayed(b, value)
    if value.type in (INT, BOOL, SCALARS[np.int64]):
        return values.integer(value.words[0])
    return attributes.call_special(b, value, "__index__")


def _class_named(b: Builder, value: Value) -> Any:
    if (cls := values.known(b, value)) is values.UNKNOWN:
        raise b.refuse("testing against classes that vary", "name the classes")
    return cls


def _check_has_a_class(b: Builder, value: Value) -> None:
    """Refuse a clock's reading, whose one stand-in could be a float, a string or a date."""
    if b.frame.is_users and reporting.Unknown in map(values.class_of, value.type.members):
        raise b.refuse(*reporting.NOT_ONLY_PRINTED)


def is_instance(b: Builder, value: Value, of: Value, /) -> Value:
    _check_has_a_class(b, value)

    def lower(one: Value) -> Value:
        cls = _class_named(b, one)
        try:
            found = values.has_member(b, value, lambda t: issubclass(values.class_of(t), cls))
        except TypeError:
            raise b.refuse(f"isinstance() with {cls}", "test against a plain class") from None
        return values.boolean(found)

    return values.dispatch(b, of, lower)


def is_subclass(b: Builder, cls: Value, of: Value, /) -> Value:
    def lower(two: list[Value]) -> Value:
        return values.boolean(int(issubclass(*(_class_named(b, each) for each in two))))

    return values.dispatch_all(b, [cls, of], lower)


def type_of(b: Builder, value: Value, /) -> Value:
    _check_has_a_class(b, value)

    def lower(one: Value) -> Value:
        cls = values.class_of(one.type)
        return values.static(replacements.shown_class(cls) if b.frame.is_users else cls)

    return values.dispatch(b, value, lower)


def is_callable(b: Builder, value: Value, /) -> Value:
    def test(of: Any) -> bool:
        return any("__call__" in vars(base) for base in values.class_of(of).__mro__)

    return values.boolean(values.has_member(b, value, test))


def parent(b: Builder, cls: Value | None = None, owner: Value | None = None, /) -> Value:
    """`super()`."""
    if cls is None or owner is None:
        cls = variables.load(b, "__class__")
        owner = variables.load(b, b.frame.routine.scope.parameters[0])
    return values.struct(b, Super(_class_named(b, cls)), [owner])


def _each_name(
    b: Builder, owner: Value, name: Value, lower: Callable[[Value, str], Value]
) -> Value:
    """Lower an access once for each attribute that `name` can stand for."""

    def by_owner(two: list[Value]) -> Value:
        one, label = two[0], boxing.unboxed(b, enums.decayed(b, two[1]))
        if isinstance(known := values.known(b, label), str):
            return lower(one, known)
        if label.type is not STR:
            raise b.fail(TypeError)
        done = b.label()
        for candidate in _attribute_names(b, one):
            others = b.label()
            b.leave_if(b.op(Op.NE, label.words[0], b.program.labels.number(candidate)), others)
            b.attempt(done, lambda: lower(one, candidate))  # noqa: B023
            b.arrive(others)
        b.stop(Cause.BEYOND, "an attribute whose name is computed")
        return b.arrive(done)

    return values.dispatch_all(b, [owner, name], by_owner)


def _attribute_names(b: Builder, owner: Value) -> list[str]:
    cls = values.class_of(owner.type)
    names = {name for base in cls.__mro__[:-1] for name in vars(base) if not name.startswith("_")}
    if isinstance(owner.type, Ref):
        owner.type.heap.field_count.read(b.instance)
        names |= owner.type.heap.fields.keys()
    if b.frame.node in b.frame.routine.scope.called and not classes.is_own(cls):
        return sorted(names)  # as in getattr(self, "play_" + card)()
    return sorted(name for name in names if not callable(classes.lookup(cls, name)[1]))


def get_attribute(b: Builder, owner: Value, name: Value, default: Value | None = None, /) -> Value:
    def read(one: Value, known: str) -> Value:
        for part in known.split(".") if not b.frame.is_users else [known]:
            one = attributes.get(b, one, part)
        return one

    if default is None:
        return _each_name(b, owner, name, read)
    return b.rescue(AttributeError, lambda: _each_name(b, owner, name, read), default)


def has_attribute(b: Builder, owner: Value, name: Value, /) -> Value:
    def probe(one: Value, known: str) -> Value:
        cls = values.class_of(one.type)
        if not (cls in classes.IMPLEMENTATIONS and hasattr(cls, known)):
            attributes.get(b, one, known)
        return values.boolean(1)

    return b.rescue(AttributeError, lambda: _each_name(b, owner, name, probe), values.boolean(0))


def set_attribute(b: Builder, owner: Value, name: Value, value: Value, /) -> Value:
    return _each_name(b, owner, name, lambda one, known: attributes.put(b, one, known, value))


def set_attribute_regardless(b: Builder, owner: Value, name: Value, value: Value, /) -> Value:
    """`object.__setattr__`, with which a frozen dataclass sets its own fields."""

    def write(one: Value, known: str) -> Value:
        memory.set_field(b, one, known, value)
        return NOTHING

    return _each_name(b, owner, name, write)


def partly_applied(b: Builder, function: Value, /, *positional: Value, **named: Value) -> Value:
    return values.struct(b, Partial(tuple(named)), [function, *positional, *named.values()])


def rows_of_table(b: Builder, name: Value, **options: Value) -> Value:
    """`table()` inside a function is read once, while compiling."""
    constants = {key: values.known(b, value) for key, value in {"name": name, **options}.items()}
    if any(each is values.UNKNOWN for each in constants.values()):
        raise b.refuse("table() with these arguments", "call it at the top of the file")
    file = b.frame.routine.home.__globals__.get("__file__", "")
    rows = b.inference.captured.table(
        b, repr((file, constants)), rows_beside(file, **constants), "a table"
    )
    return b.run(list, rows)


def replace(b: Builder, original: Value, /, **changes: Value) -> Value:
    """`dataclasses.replace`."""

    def lower(one: Value) -> Value:
        cls = values.class_of(one.type)
        if not dataclasses.is_dataclass(cls):
            raise b.fail(TypeError)
        kept = [each.name for each in dataclasses.fields(cls) if each.init]
        named = {name: attributes.get(b, one, name) for name in kept if name not in changes}
        return b.call(values.static(cls), CallArguments((), named | changes))

    return values.dispatch(b, original, lower)


def replace_any(b: Builder, original: Value, /, **changes: Value) -> Value:
    """`copy.replace`."""

    def lower(one: Value) -> Value:
        cls = values.class_of(one.type)
        if classes.is_users_method(cls, "__replace__"):
            name = "__replace__"
        elif dataclasses.is_dataclass(cls):
            return replace(b, one, **changes)
        elif issubclass(cls, tuple) and hasattr(cls, "_fields"):
            name = "_replace"
        else:
            raise b.refuse(f"copy.replace() of a {cls.__name__}", "use a dataclass")
        return b.call(attributes.get(b, one, name), CallArguments((), changes))

    return values.dispatch(b, original, lower)
