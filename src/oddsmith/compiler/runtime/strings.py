"""The methods of `str`, and `str()`, `repr()` and `format()` of any value.

A string is a label, its number in a table, so equality is one comparison. Any other operation is a
host call, which CPython computes once for each set of operands.
"""

import operator
from collections import deque
from collections.abc import Iterator
from typing import Any

from oddsmith.compiler.runtime.primitives import (
    by_type,
    has_method,
    host,
    is_plain,
    outlined,
    refuse,
    shown_fields,
)
from oddsmith.compiler.runtime.sequences import is_count


def _ordering(compare: Any) -> Any:
    return lambda a, b: host(compare, bool, a, b) if isinstance(b, str) else NotImplemented


class Str:
    def __len__(self) -> Any:
        return host(len, int, self)

    def _at(self, position: int) -> Any:
        return host(operator.getitem, str, self, position)

    def __iter__(self) -> Iterator[str]:
        for position in range(len(self)):
            yield self._at(position)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            return host(operator.getitem, str, self, key)
        if not -len(self) <= operator.index(key) < len(self):
            raise IndexError
        return self._at(key)

    def __contains__(self, part: Any) -> Any:
        return host(operator.contains, bool, self, part)

    def __add__(self, other: Any) -> Any:
        return host(operator.concat, str, self, other) if isinstance(other, str) else NotImplemented

    def __mul__(self, times: Any) -> Any:
        return host(operator.mul, str, self, times) if is_count(times) else NotImplemented

    __rmul__ = __mul__

    def __mod__(self, values: Any) -> Any:
        return host(operator.mod, str, self, values)

    __lt__, __le__ = _ordering(operator.lt), _ordering(operator.le)
    __gt__, __ge__ = _ordering(operator.gt), _ordering(operator.ge)

    def join(self: Any, source: Any) -> str:
        joined, between = "", ""
        for piece in list(source):
            joined = joined + between + piece
            between = self
        return joined


def pieces(count: int, piece: Any, *arguments: Any) -> list[str]:
    """A list of strings that CPython computes, such as the result of `split`."""
    return [host(piece, str, position, *arguments) for position in range(count)]


@by_type
def text_of(value: Any = "") -> Any:
    if type(value) is str:
        return value
    if has_method(value, "__str__") and not is_plain(value):
        return value.__str__()
    return host(str, str, value) if is_plain(value) else repr_of(value)


@outlined
@by_type
def repr_of(value: Any) -> Any:
    if is_plain(value):
        return host(repr, str, value)
    if has_method(value, "__repr__"):
        return value.__repr__()
    if shown_fields(value) is not None:
        parts = []
        for name in shown_fields(value):
            parts.append(f"{name}={getattr(value, name)!r}")
        return f"{type(value).__qualname__}({', '.join(parts)})"
    if type(value) is list:
        return f"[{_listed(value)}]"
    if type(value) is tuple:
        return f"({_listed(value)}{',' * (len(value) == 1)})"
    if type(value) is dict:
        return "{" + ", ".join([f"{key!r}: {held!r}" for key, held in value.items()]) + "}"
    if type(value) is deque and value.maxlen is None:
        return f"deque([{_listed(value)}])"
    refuse("the text of an object", "give its class a __str__ method, or build the text by hand")


def _listed(values: Any) -> str:
    return ", ".join([repr_of(value) for value in values])


@by_type
def interpolated(value: Any) -> Any:
    """What `{value}` gives in an f-string."""
    return text_of(value) if type(value) in (int, float, bool) else formatted(value)


@by_type
def formatted(value: Any, spec: str = "") -> Any:
    if type(value) is str and not spec:
        return value
    if is_plain(value):
        return host(format, str, value, spec)
    if has_method(value, "__format__"):
        return value.__format__(spec)
    if spec:
        raise TypeError
    return text_of(value)
