"""Lowers the attributes of enum members.

A member is held as its position, or a flag as its bits. An attribute such as `value` is read from a
constant table, or computed if the values count up by one.
"""

from enum import Enum, Flag
from functools import lru_cache
from typing import Any

from oddsmith.compiler.frontend.core import memory, values
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.ir.model import Value
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.ir.types import Member
from oddsmith.compiler.runtime import flags


@lru_cache(maxsize=256)
def by_name(cls: type[Enum]) -> dict[str, Enum]:
    return dict(cls.__members__)


def members(b: Builder, cls: type[Enum]) -> Value:
    return b.inference.captured.table(b, cls, list(cls), cls.__name__)


def attribute(b: Builder, member: Value, name: str) -> Value | None:
    """An attribute that each member has for itself, or None if `name` is not one."""
    assert isinstance(member.type, Member)
    cls, [position] = member.type.cls, member.words
    if issubclass(cls, Flag) and name not in cls.__members__:
        return _of_flags(b, member, cls, name)
    if name in ("name", "value") or all(name in vars(each) for each in cls):
        column: list[Any] = [getattr(each, name) for each in cls]
    elif name in cls.__members__:
        return b.constant(cls[name], name)
    else:
        return None
    shown = f"{cls.__name__}.{name}"
    if isinstance(position, int):
        return b.constant(column[position], shown)
    if all(type(each) is int and each == column[0] + step for step, each in enumerate(column)):
        return values.integer(b.op(Op.ADD, position, values.literal(b, column[0]).words[0]))
    return memory.get_item(b, b.inference.captured.table(b, (cls, name), column, shown), position)


def _of_flags(b: Builder, member: Value, cls: type[Flag], name: str) -> Value | None:
    if name in ("value", "_value_"):
        return values.integer(member.words[0])
    if name in ("name", "_name_"):
        return b.run(flags.name_of, member)
    if any(name in vars(each) for each in cls):
        raise b.refuse(f"the attribute {name} of a Flag", "keep the values in a dict")
    return None


def decayed(b: Builder, value: Value) -> Value:
    """A member of an IntEnum or the like as its plain value. Any other value is left as it is."""
    if isinstance(value.type, Member) and issubclass(value.type.cls, int | float | str):
        return attribute(b, value, "value") or value
    return value
