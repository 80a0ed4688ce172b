"""Makes `Value`s, takes them apart, and dispatches on the members of a union.

An operation is only ever written for operands of one type. `dispatch` tests a union's tag, and
lowers the operation once for each member.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial, wraps
from types import FunctionType, GeneratorType
from typing import Any, Concatenate, ParamSpec

import numpy as np

from oddsmith.compiler.contract import Cause, Unsupported
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.frontend.core.frames import Generator, Routine
from oddsmith.compiler.ir.model import Value, Word
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.ir.types import (
    BOOL,
    FLOAT,
    INT,
    SCALARS,
    STR,
    UNBOUND,
    Member,
    Missing,
    Ref,
    Scalar,
    Static,
    Struct,
    Type,
    Union,
    union_of,
)
from oddsmith.compiler.ir.words import NARROW, WIDE, bits_float, float_bits

P = ParamSpec("P")
UNKNOWN = Missing.UNBOUND
HUGE_INTEGER = "an integer too large for 64 bits"
_MOST_WORDS = 1000
_FEW_MEMBERS = 6


def integer(word: Word) -> Value:
    return Value(INT, (word,))


def boolean(word: Word) -> Value:
    return Value(BOOL, (word,))


def real(word: Word) -> Value:
    return Value(FLOAT, (word,))


def static(value: object) -> Value:
    return Value(Static(value), ())


def literal(b: Builder, value: bool | int | float | str | np.generic) -> Value:
    """A constant. An integer past 62 bits makes the program `wide`."""
    if isinstance(value, np.generic):
        return Value(SCALARS[type(value)], literal(b, value.item()).words)
    if isinstance(value, bool):
        return boolean(int(value))
    if isinstance(value, float):
        return real(float_bits(value))
    if isinstance(value, str):
        return Value(STR, (b.program.labels.number(value),))
    if not -WIDE <= value < WIDE:
        raise b.stop(Cause.BEYOND, HUGE_INTEGER)
    b.program.wide |= not -NARROW <= value < NARROW
    return integer(value)


def known(b: Builder, value: Value) -> Any:
    """The Python object that `value` always is, or else UNKNOWN."""
    kind = value.type
    if isinstance(kind, Static):
        return kind.value
    if isinstance(kind, (Scalar, Member)) and isinstance(word := value.words[0], int):
        if isinstance(kind, Member):
            return kind.member_at(word)
        if kind is STR:
            return b.program.labels.texts[word]
        if issubclass(kind.cls, np.generic):
            return UNKNOWN
        return bits_float(word) if kind is FLOAT else kind.cls(word)
    if isinstance(kind, Struct) and (kind.tag is tuple or kind.tag is slice):
        items = tuple(known(b, part) for part in parts(value))
        if not any(item is UNKNOWN for item in items):
            return items if kind.tag is tuple else slice(*items)
    return UNKNOWN


def struct(b: Builder, tag: object, items: Sequence[Value]) -> Value:
    """Values side by side in registers.

    The tag is a class, such as `tuple`, or one from `frames`.
    """
    words = tuple(word for item in items for word in item.words)
    if len(words) > _MOST_WORDS:
        raise b.refuse("a tuple this large or this deeply nested", "use a list")
    return Value(Struct(tag, tuple(item.type for item in items)), words)


def parts(value: Value) -> list[Value]:
    assert isinstance(value.type, Struct)
    found, start = [], 0
    for item in value.type.items:
        found.append(Value(item, value.words[start : start + item.size]))
        start += item.size
    return found


def is_tuple(of: Type) -> bool:
    """Whether this is a tuple or a named tuple whose length is part of its type."""
    return isinstance(of, Struct) and isinstance(of.tag, type) and issubclass(of.tag, tuple)


def generator_of(of: Type) -> Routine | None:
    """The code of a generator that has not started, if this is the type of one."""
    return of.tag.routine if isinstance(of, Struct) and isinstance(of.tag, Generator) else None


def holds_generator(of: Type) -> bool:
    if isinstance(of, Struct):
        return isinstance(of.tag, Generator) or any(map(holds_generator, of.items))
    return isinstance(of, Union) and any(map(holds_generator, of.structs))


def class_of(of: Type) -> type:
    """The Python class of a value of this type, which is not a union."""
    match of:
        case Scalar() | Member():
            return of.cls
        case Static():
            return type(of.value)
        case Ref():
            return of.heap.cls
        case Struct(type() as tag):
            return tag
        case Struct(Generator()):
            return GeneratorType
    return FunctionType


def is_large_union(of: Type, test: Callable[[Type], bool]) -> bool:
    return len(of.members) > _FEW_MEMBERS and all(map(test, of.members))


def as_member(value: Value, member: Type) -> Value:
    """A union's value as one of its members, with no test of the tag."""
    assert isinstance(value.type, Union)
    return Value(member, tuple(value.words[slot] for slot in value.type.slots(member)))


def has_member(b: Builder, value: Value, test: Callable[[Type], bool]) -> Word:
    """Whether the member that `value` holds passes `test`."""
    passing = [member for member in value.type.members if test(member)]
    if len(passing) in (0, len(value.type.members)):
        return int(bool(passing))
    found: Word = 0
    for member in passing:
        found = b.op(Op.OR, found, b.op(Op.EQ, value.words[0], b.program.tag(member)))
    return found


def pick(b: Builder, test: Word, yes: Value, no: Value) -> Value:
    """One of two values that are both in hand, without a branch if their types allow."""
    if yes.type != no.type:
        return b.either(test, lambda: yes, lambda: no)
    columns = zip(yes.words, no.words, yes.type.pointers)
    return Value(yes.type, tuple(b.op(Op.SELECT, test, x, y, pointer=p) for x, y, p in columns))


def without_unbound(b: Builder, value: Value, otherwise: Callable[[], Value]) -> Value:
    """The value where it is set, and else the result of `otherwise`."""
    if not value.type.member_like(UNBOUND):
        return value
    rest = union_of([member for member in value.type.members if member != UNBOUND])
    unset = has_member(b, value, lambda member: member == UNBOUND)
    if isinstance(rest, Union):
        return b.either(unset, otherwise, lambda: Value(rest, value.words))
    return b.either(unset, otherwise, lambda: as_member(value, rest))


def bound_or_fail(b: Builder, value: Value, error: type[Exception]) -> Value:
    def fail() -> Value:
        raise b.fail(error)

    return without_unbound(b, value, fail)


def dispatch_some(
    b: Builder, value: Value, some: list[Type], lower: Callable[[Value], Value], otherwise: Value
) -> Value:
    """As `dispatch` for some of the members. The others all give one value."""
    if len(some) == len(value.type.members):
        return dispatch(b, value, lower)
    done = b.label()

    def each_in_turn() -> Value:
        for member in some:
            is_it, rest = b.op(Op.EQ, value.words[0], b.program.tag(member)), b.label()
            if b.leave_if(b.negate(is_it), rest):
                with b.at(b.new_site(member.kind), b.frame):
                    b.attempt(done, partial(lower, as_member(value, member)))
            b.arrive(rest)
        return otherwise

    b.attempt(done, each_in_turn)
    return b.arrive(done)


def dispatch(b: Builder, value: Value, lower: Callable[[Value], Value]) -> Value:
    """Lower an operation once for each member of a union, and join the results."""
    if not isinstance(value.type, Union):
        return lower(value)
    done, refusals = b.label(), []
    for member in _arms(b, value):
        try:
            with b.at(b.new_site(member.type.kind), b.frame):
                b.attempt(done, lambda member=member: lower(member))  # type: ignore[misc]
        except Unsupported as refusal:
            # The member may never get here. If it does, CPython takes that trial.
            b.stop(Cause.BEYOND, refusal.construct)
            refusals.append(refusal)
    if refusals and not done.edges:
        raise refusals[0]
    return b.arrive(done)


def per_member(
    lower: Callable[Concatenate[Builder, Value, P], Value],
) -> Callable[Concatenate[Builder, Value, P], Value]:
    """Decorates a lowering whose first operand must not be a union, so that it may be one."""

    @wraps(lower)
    def lower_each(b: Builder, value: Value, /, *rest: P.args, **named: P.kwargs) -> Value:
        if not isinstance(value.type, Union):
            return lower(b, value, *rest, **named)
        return dispatch(b, value, lambda one: lower(b, one, *rest, **named))

    return lower_each


def dispatch_all(
    b: Builder, operands: Sequence[Value], lower: Callable[[list[Value]], Value]
) -> Value:
    """As `dispatch`, for each combination of the operands' members."""
    for position, operand in enumerate(operands):
        if isinstance(operand.type, Union):
            before, after = operands[:position], operands[position + 1 :]
            return dispatch(b, operand, lambda one: dispatch_all(b, [*before, one, *after], lower))  # noqa: B023
    return lower(list(operands))


def _arms(b: Builder, value: Value) -> Iterator[Value]:
    """Yields each member of a union, with the builder in the branch where the tag says so."""
    for member in value.type.members[:-1]:
        others = b.label()
        if b.leave_if(b.op(Op.NE, value.words[0], b.program.tag(member)), others):
            yield as_member(value, member)
        if not others.edges:
            return
        b.arrive(others)
    if value.type.members:
        yield as_member(value, value.type.members[-1])
