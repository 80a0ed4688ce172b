"""`enum.Flag` and `IntFlag`, whose members are held as their values.

What becomes of bits that have no name differs between versions of Python, so CPython is asked.
"""

from collections.abc import Iterator
from typing import Any

from oddsmith.compiler.runtime.numbers import Int
from oddsmith.compiler.runtime.primitives import as_member, by_type, host, members_of, named_bits


@by_type
def with_value(kind: Any, value: Any) -> Any:
    """Calling the class."""
    if isinstance(value, kind):
        return value
    if not isinstance(value, int):
        raise ValueError
    if int(value) & ~named_bits(kind):
        return as_member(kind, host(_value_of, int, kind, value))
    return as_member(kind, int(value))


def _value_of(kind: Any, value: int) -> Any:
    return kind(value).value


def _inverse_of(member: Any) -> Any:
    return (~member).value


def _name_of(member: Any) -> str:
    return member.name or ""


def name_of(member: Any) -> Any:
    return host(_name_of, str, member) or None


def _combined(left: Any, right: Any, combine: Any) -> Any:
    if isinstance(right, type(left)):
        return as_member(type(left), combine(left.value, right.value))
    if isinstance(left, int) and isinstance(right, int):
        return with_value(type(left), combine(int(left), int(right)))
    return NotImplemented


class Flag:
    value: int

    def __or__(self, other: Any) -> Any:
        return _combined(self, other, lambda a, b: a | b)

    def __and__(self, other: Any) -> Any:
        return _combined(self, other, lambda a, b: a & b)

    def __xor__(self, other: Any) -> Any:
        return _combined(self, other, lambda a, b: a ^ b)

    def __invert__(self) -> Any:
        return as_member(type(self), host(_inverse_of, int, self))

    def __bool__(self) -> bool:
        return self.value != 0

    def __len__(self) -> int:
        return self.value.bit_count()

    def __contains__(self, other: Any) -> bool:
        if not isinstance(other, type(self)):
            raise TypeError
        return other.value & self.value == other.value

    def __iter__(self) -> Iterator[Any]:
        for member in members_of(type(self)):
            if member.value & self.value:
                yield member


class IntFlag(Flag, Int):
    """Only a plain int on the left lets the flag have its turn first."""

    def __ror__(self, other: Any) -> Any:
        return self | other if type(other) is int else other | self.value

    def __rand__(self, other: Any) -> Any:
        return self & other if type(other) is int else other & self.value

    def __rxor__(self, other: Any) -> Any:
        return self ^ other if type(other) is int else other ^ self.value
