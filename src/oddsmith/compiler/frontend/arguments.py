"""The arguments of a call, and how they meet a function's parameters."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from oddsmith.compiler.frontend import calls, displays, memory, values
from oddsmith.compiler.frontend.frames import Routine
from oddsmith.compiler.ir.model import Value
from oddsmith.compiler.runtime import sequences

if TYPE_CHECKING:
    from oddsmith.compiler.frontend.builder import Builder


class Arguments(NamedTuple):
    positional: Sequence[Value] = ()
    named: Mapping[str, Value] = {}
    rest: Value | None = None  # More positional ones: a tuple whose length is not known yet.

    def after(self, *first: Value) -> Arguments:
        return self._replace(positional=[*first, *self.positional])


def bind(
    b: Builder, routine: Routine, given: Arguments, default: Callable[[str], Value | None]
) -> list[Value]:
    """A value for each of the routine's parameters."""
    signature = routine.scope.signature
    if len(given.positional) == routine.scope.arity and not (given.named or given.rest):
        return list(given.positional)
    by_place = [each.arg for each in (*signature.posonlyargs, *signature.args)]
    by_name = [each.arg for each in (*signature.args, *signature.kwonlyargs)]

    def mismatch() -> Exception:
        if routine.is_users:
            return b.fail(TypeError)
        return b.refuse("a call with these arguments", "check them, or use a simpler form")

    def fallback(name: str) -> Value:
        if (value := default(name)) is None:
            raise mismatch() if given.rest is None else b.fail(TypeError)
        return value

    bound = dict(zip(by_place, given.positional))
    spare, spare_named = list(given.positional[len(by_place) :]), {}
    for name, value in given.named.items():
        if name not in by_name:
            spare_named[name] = value
        elif bound.setdefault(name, value) is not value:
            raise mismatch()
    if (spare and not signature.vararg) or (spare_named and not signature.kwarg):
        raise mismatch()
    taken = 0
    for name in by_place[len(given.positional) :] if given.rest else ():
        if name in bound:
            break
        bound[name] = _item_or(b, given.rest, taken, lambda name=name: fallback(name))  # type: ignore[arg-type,misc]
        taken += 1
    found = [
        bound.get(name) or fallback(name)
        for name in (*by_place, *(each.arg for each in signature.kwonlyargs))
    ]
    if signature.vararg:
        found.append(_left_over(b, spare, given.rest, taken))
    elif given.rest:
        b.require(b.op("le", memory.length(b, given.rest), taken), TypeError)
    if signature.kwarg:
        found.append(displays.record_dict(b, spare_named))
    return found


def _item_or(b: Builder, items: Value, position: int, otherwise: Callable[[], Value]) -> Value:
    present = b.op("lt", position, memory.length(b, items))
    read = [items, values.integer(position)]
    return b.either(present, lambda: calls.run(b, sequences.Sequence._at, *read), otherwise)


def _left_over(b: Builder, spare: list[Value], rest: Value | None, taken: int) -> Value:
    if rest is None:
        return values.record(b, tuple, spare)
    if taken:
        return calls.run(b, sequences.from_position, rest, values.integer(taken))
    if spare:
        return calls.run(b, sequences.extend, displays.sequence(b, tuple, spare), rest)
    return rest
