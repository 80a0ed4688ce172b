"""NumPy's functions that sort, search and count, and those that treat arrays as sets."""

import bisect
from operator import index
from typing import Any

import numpy as np

from oddsmith.compiler.runtime.numpy.arrays import (
    Bools,
    Ints,
    Reals,
    Texts,
    ZeroDimArray,
    as_array,
    cast,
    check_axis,
    flattened,
    is_array,
    is_array_like,
    made,
    numbers_in,
    plain,
    scalar,
    values_of,
    wider,
)
from oddsmith.compiler.runtime.numpy.broadcasting import common_size, kind_in, operand, spread
from oddsmith.compiler.runtime.numpy.indexing import overwrite
from oddsmith.compiler.runtime.numpy.making import concatenate
from oddsmith.compiler.runtime.numpy.reductions import ordered_values
from oddsmith.compiler.runtime.primitives import by_type, give_up, host, pack, refuse


@by_type
def sort(a: Any, axis: Any = -1, kind: Any = None) -> Any:
    if not is_array(a):
        return sort(as_array(a), axis)
    check_axis(axis)
    return made(type(a), sorted(ordered_values(a)))


def sort_in_place(a: Any, axis: Any = -1, kind: Any = None) -> None:
    check_axis(axis)
    ordered_values(a)
    if a._view is None:
        a._items.sort()
    else:
        overwrite(a, sorted(values_of(a)))


@by_type
def argsort(a: Any, axis: Any = -1, kind: Any = None, *, stable: Any = None) -> Any:
    if not is_array(a):
        return argsort(as_array(a), axis, kind, stable=stable)
    check_axis(axis)
    values = ordered_values(a)
    order = sorted(range(len(values)), key=lambda position: values[position])
    if stable or kind in ("stable", "mergesort"):
        return made(Ints, order)
    if kind is not None or type(a) is Texts or type(a) is Bools:
        refuse("this unstable argsort", "pass kind='stable'")
    ranks = [0] * len(order)
    for at in range(1, len(order)):
        ranks[order[at]] = ranks[order[at - 1]] + (values[order[at]] != values[order[at - 1]])
    if len(order) and max(ranks) < len(order) - 1:
        text = " ".join([str(rank) for rank in ranks])
        order = [host(_unstable, int, text, type(a) is Reals, at) for at in range(len(order))]
    return made(Ints, order)


def _unstable(ranks: str, of_floats: bool, position: int) -> int:
    """How NumPy breaks ties depends on the processor, so it is asked. CPython runs this."""
    return int(np.argsort(np.array(ranks.split(), float if of_floats else int))[position])


def searchsorted(a: Any, v: Any, side: str = "left") -> Any:
    values = ordered_values(as_array(a))
    if any(values[at] < values[at - 1] for at in range(1, len(values))):
        give_up("searching an array that is not sorted")
    if side not in ("left", "right"):
        raise ValueError
    if not is_array_like(v):
        return scalar(_place_for(values, plain(v), side))
    return made(Ints, [_place_for(values, each, side) for each in values_of(as_array(v))])


def _place_for(values: list[Any], value: Any, side: str) -> int:
    if isinstance(value, float) and value != value:
        return len(values)
    return (bisect.bisect_left if side == "left" else bisect.bisect_right)(values, value)


@by_type
def unique(ar: Any, *, return_counts: bool = False) -> Any:
    if not is_array(ar):
        return unique(flattened(ar), return_counts=return_counts)
    values = sorted(ordered_values(ar))
    starts = [at for at in range(len(values)) if at == 0 or values[at] != values[at - 1]]
    distinct = made(type(ar), [values[at] for at in starts])
    if not return_counts:
        return distinct
    starts.append(len(values))
    return distinct, made(Ints, [starts[at] - starts[at - 1] for at in range(1, len(starts))])


@by_type
def bincount(x: Any, /, *, minlength: int = 0) -> Any:
    if not is_array(x):
        return bincount(as_array(x) if len(x) else made(Ints, []), minlength=minlength)
    if type(x) is Reals:
        give_up("counting floats with bincount")
    values = sorted(numbers_in(x))  # So that their order is seen not to matter.
    if minlength < 0 or (values and values[0] < 0):
        raise ValueError
    counts = [0] * max(index(minlength), values[-1] + 1 if values else 0)
    for value in values:
        counts[value] += 1
    return made(Ints, counts)


def flatnonzero(a: Any) -> Any:
    return made(Ints, [at for at, each in enumerate(numbers_in(flattened(a))) if each])


def nonzero(a: Any) -> Any:
    return (flatnonzero(as_array(a)),)


def where(condition: Any, /, *choices: Any) -> Any:
    if len(choices) == 0:
        return nonzero(condition)
    yes, no = choices
    return _where(operand(condition), operand(yes), operand(no))


@by_type
def _where(condition: Any, yes: Any, no: Any) -> Any:
    kind = wider(kind_in(yes), kind_in(no))
    if (kind_in(yes) is Texts) != (kind_in(no) is Texts):
        refuse("np.where of strings and numbers", "make both strings")
    if not (is_array(condition) or is_array(yes) or is_array(no)):
        if kind not in (Bools, Ints, Reals):
            refuse("np.where of single strings or objects", "write `a if test else b`")
        return pack(ZeroDimArray, cast(kind, yes if condition else no))
    size = common_size(common_size(common_size(1, condition), yes), no)
    tests, first, second = spread(condition, size), spread(yes, size), spread(no, size)
    return made(kind, [cast(kind, first[at] if tests[at] else second[at]) for at in range(size)])


@by_type
def _comparable(first: Any, second: Any) -> Any:
    """The second array's items. Beside strings, NumPy would turn numbers into strings."""
    if (type(first) is Texts) != (type(second) is Texts) and len(first) and len(second):
        give_up("looking for strings among numbers")
    ordered_values(first)
    return ordered_values(second)


def isin(element: Any, test_elements: Any, *, invert: bool = False) -> Any:
    wanted = flattened(element)
    among = _comparable(wanted, flattened(test_elements))
    found = [(each in among) != bool(invert) for each in values_of(wanted)]
    return made(Bools, found) if is_array_like(element) else pack(ZeroDimArray, found[0])


def union1d(ar1: Any, ar2: Any) -> Any:
    return unique(concatenate((flattened(ar1), flattened(ar2))))


def intersect1d(ar1: Any, ar2: Any) -> Any:
    either = union1d(ar1, ar2)
    return either[isin(either, ar1) & isin(either, ar2)]


def setdiff1d(ar1: Any, ar2: Any) -> Any:
    distinct = unique(ar1)
    return distinct[isin(distinct, ar2, invert=True)]
