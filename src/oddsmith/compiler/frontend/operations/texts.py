"""Lowers the operations that CPython computes for native code, which are mostly on strings.

A string is a label, a number in a table. An operation on it is a host call, whose answer is cached,
or is folded if its operands are constants.
"""

import operator
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from oddsmith.compiler.frontend.core import values
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.frontend.core.frames import NOTHING, CallArguments
from oddsmith.compiler.ir.model import HostCall, Value
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.ir.types import SCALARS, Member, Scalar, Static, Struct, Type, Union, leaves
from oddsmith.compiler.runtime import decimals, reporting, strings

_CANNOT_FAIL = (operator.concat, str, repr)
_LISTS = ("split", "rsplit", "splitlines")
_TRIPLES = ("partition", "rpartition")
_POSITIONS = ("count", "find", "rfind", "index", "rindex")
_REFUSED = ("encode", "format_map", "maketrans", "translate")
_LONGEST_FOLDED = 10_000


def is_plain(of: Type) -> bool:
    """Whether CPython can rebuild the value from its words alone."""
    return all(
        isinstance(leaf, Scalar | Member | Static)
        or values.is_tuple(leaf)
        or (isinstance(leaf, Struct) and leaf.tag in (slice, range))
        for leaf in leaves(of)
    )


def host(b: Builder, function: Callable[..., Any], result: type, given: Sequence[Value]) -> Value:
    """Call a pure Python function on plain values. `result` is int, float, bool or str."""
    if not all(is_plain(each.type) for each in given):
        raise b.refuse("putting a list or an object into text", "use an f-string or str()")
    constants = [values.known(b, each) for each in given]
    if not any(each is values.UNKNOWN or _is_huge(each) for each in constants):
        try:
            answer = function(*constants)
        except Exception as error:
            raise b.fail(type(error)) from None
        return values.literal(b, result(answer))
    if b.catching and function not in _CANNOT_FAIL:
        _raise_to_handler(b, function, given)
    detail = HostCall(function, tuple(each.type for each in given), SCALARS[result])
    words = [word for each in given for word in each.words]
    op = Op.TEXT if function in _CANNOT_FAIL else Op.HOST
    return Value(SCALARS[result], (b.op(op, *words, detail=detail),))


def _is_huge(constant: object) -> bool:
    return isinstance(constant, int) and abs(constant) > _LONGEST_FOLDED


def _raise_to_handler(b: Builder, function: Callable[..., Any], given: Sequence[Value]) -> None:
    """Ask first whether the call raises ValueError, so `try: int(text)` is handled natively."""
    detail = HostCall(_accepts(function), tuple(each.type for each in given), SCALARS[bool])
    b.require(b.op(Op.HOST, *(w for each in given for w in each.words), detail=detail), ValueError)


@cache
def _accepts(function: Callable[..., Any]) -> Callable[..., bool]:
    def accepts(*given: Any) -> bool:
        try:
            function(*given)
        except ValueError:
            return False
        return True

    return accepts


def decimal_context(b: Builder) -> Value:
    return values.literal(b, decimals.context_as_text())


def call_method(b: Builder, name: str, given: CallArguments) -> Value:
    """A method of `str`. A list of strings takes one host call for its length, and one an item."""
    if given.rest or name in _REFUSED or name.startswith("_"):
        raise b.refuse(f"str.{name}() in this form", "use an f-string or a plainer method")
    held, keywords = [*given.positional, *given.named.values()], tuple(given.named)
    if name in _LISTS:
        count = host(b, _method(name, keywords, "count"), int, held)
        piece = values.static(_method(name, keywords, "piece"))
        return b.run(strings.pieces, count, piece, *held)
    if name in _TRIPLES:
        one = _method(name, keywords, "piece")
        parts = [host(b, one, str, [values.integer(position), *held]) for position in range(3)]
        return values.struct(b, tuple, parts)
    is_test = name.startswith("is") or name.endswith("with")
    result = int if name in _POSITIONS else bool if is_test else str
    if isinstance(held[0].type, Union):
        others = given._replace(positional=given.positional[1:])
        return values.dispatch(b, held[0], lambda one: call_method(b, name, others.after(one)))
    return host(b, _method(name, keywords, "whole"), result, held)


@cache
def _method(name: str, keywords: tuple[str, ...], part: str) -> Callable[..., Any]:
    def whole(*held: Any) -> Any:
        cut = len(held) - len(keywords)
        return getattr(str, name)(*held[:cut], **dict(zip(keywords, held[cut:])))

    def count(*held: Any) -> int:
        return len(whole(*held))

    def piece(position: int, *held: Any) -> Any:
        return whole(*held)[position]

    return {"whole": whole, "count": count, "piece": piece}[part]


def result_of_showing(b: Builder, function: object) -> Value:
    """The value of a `print` or a write to the terminal, which is dropped."""
    b.program.notes.prints = True
    return b.run(reporting.clock) if function is reporting.write else NOTHING
