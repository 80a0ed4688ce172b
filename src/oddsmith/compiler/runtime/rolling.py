"""`roll` for notation that varies at run time, and for the exact engine.

CPython works out the distribution. Native code asks for one entry of its table at a time, and
caches each answer.
"""

from typing import Any

from oddsmith.compiler.runtime.exact.lazy_shuffle import weigh
from oddsmith.compiler.runtime.primitives import fork, give_up, host
from oddsmith.rules.rolling import table_of
from oddsmith.rules.stream import below, unit


def sampled(notation: Any) -> Any:
    if sides := host(_sides, int, notation):
        return host(_value, int, notation, 0) + below(sides)
    point = unit() * _whole_size(notation)
    column = int(point)
    position = 2 * column + (point >= host(_cut, float, notation, column))
    return host(_outcome, int, notation, position)


def branched(notation: Any) -> Any:
    if sides := host(_sides, int, notation):
        return host(_value, int, notation, 0) + below(sides)
    return host(_value, int, notation, _branch(notation, _whole_size(notation)))


def branched_fraction(notation: Any, size: int) -> Any:
    return host(_value, float, notation, _branch(notation, size))


def _branch(notation: Any, size: int) -> int:
    position = fork(size)
    weigh(host(_chance, float, notation, position))
    return position


def _whole_size(notation: Any) -> int:
    # Were a float allowed here, every total that the model adds a roll to might be one.
    size: int = host(_size_if_whole, int, notation)
    if not size:
        give_up("a roll whose text varies and that can give a fraction")
    return size


def _sides(notation: str) -> int:
    return table_of(notation).sides


def _size_if_whole(notation: str) -> int:
    values = table_of(notation).values
    return len(values) * isinstance(values[0], int)


def _value(notation: str, position: int) -> float:
    return table_of(notation).values[position]


def _chance(notation: str, position: int) -> float:
    return table_of(notation).chances[position]


def _cut(notation: str, column: int) -> float:
    return table_of(notation).cuts[column]


def _outcome(notation: str, position: int) -> float:
    return table_of(notation).outcomes[position]
