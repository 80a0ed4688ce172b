"""Converts between Python's scalars and NumPy's, for `runtime/numpy`.

Both have the same words, so only the type changes, and no code is emitted.
"""

import numpy as np

from oddsmith.compiler.frontend.core import memory, values
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.ir.model import Value
from oddsmith.compiler.ir.types import BOOL, FLOAT, INT, SCALARS, STR, Struct, Type

_BOXED: dict[Type, Type] = {
    **{BOOL: SCALARS[np.bool_], INT: SCALARS[np.int64]},
    **{FLOAT: SCALARS[np.float64], STR: SCALARS[np.str_]},
}
_UNBOXED = {box: plain for plain, box in _BOXED.items()}


def _retyped(b: Builder, value: Value, types: dict[Type, Type]) -> Value:
    if types.keys().isdisjoint(value.type.members):
        return value
    return values.dispatch(b, value, lambda one: Value(types.get(one.type, one.type), one.words))


def boxed(b: Builder, value: Value) -> Value:
    return _retyped(b, value, _BOXED)


def holds_rows(b: Builder, sequence: Value) -> Value:
    """Whether a sequence's items can be sequences, which would make it a 2-D array."""

    def is_row(of: Type) -> bool:
        return issubclass(values.class_of(of), list | tuple | range | np.ndarray)

    def test(of: Type) -> bool:
        if (items := memory.item_type(b, of)) is not None:
            return any(map(is_row, items.members))
        return isinstance(of, Struct) and values.is_tuple(of) and any(map(is_row, of.items))

    return values.boolean(values.has_member(b, sequence, test))


def unboxed(b: Builder, value: Value) -> Value:
    return _retyped(b, value, _UNBOXED)
