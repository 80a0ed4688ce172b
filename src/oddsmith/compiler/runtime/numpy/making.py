"""NumPy's functions that make a 1-D array, such as `zeros`, `arange` and `concatenate`."""

import math
import operator
from operator import index
from typing import Any

from oddsmith.compiler.runtime.numpy import indexing, ufuncs
from oddsmith.compiler.runtime.numpy.arrays import (
    DIMENSIONS,
    USE_LISTS,
    Bools,
    Ints,
    Objects,
    Reals,
    Texts,
    as_array,
    cast,
    check_axis,
    filled,
    flattened,
    from_items,
    is_array,
    is_array_like,
    kind_named,
    kind_of,
    made,
    plain,
    scalar,
    size_of,
    values_of,
    whole_numbers,
    wider,
)
from oddsmith.compiler.runtime.numpy.broadcasting import binary, spread
from oddsmith.compiler.runtime.primitives import by_type, give_up, is_fixed, refuse, to_float
from oddsmith.compiler.runtime.sequences import clamped


@by_type
def array(object: Any, dtype: Any = None) -> Any:
    if dtype is not None:
        return filled(kind_named(dtype), object)
    return filled(type(object), object) if is_array(object) else as_array(object)


@by_type
def asarray(a: Any, dtype: Any = None) -> Any:
    if is_array(a) and (dtype is None or type(a) is kind_named(dtype)):
        return a
    return array(a, dtype)


def converter(cls: type) -> Any:
    """For a call such as `np.int64(x)`."""

    def convert(value: Any = 0, /) -> Any:
        kind = kind_named(cls)
        return filled(kind, value) if is_array_like(value) else scalar(cast(kind, value))

    return convert


def copy(a: Any) -> Any:
    return array(a)


def astype(a: Any, dtype: Any) -> Any:
    return filled(kind_named(dtype), a)


@by_type
def _length(shape: Any) -> int:
    if is_fixed(shape) and len(shape) != 1:
        refuse(DIMENSIONS, USE_LISTS)
    if is_array_like(shape) and len(shape) != 1:
        give_up(DIMENSIONS)
    size = index(shape[0] if is_array_like(shape) else shape)
    if size < 0:
        raise ValueError
    return size


@by_type
def _repeated(kind: Any, value: Any, size: int) -> Any:
    if kind is Texts and not isinstance(value, str):
        refuse("a blank array of strings", "use a list")
    return made(kind, [cast(kind, value)] * size)


def zeros(shape: Any, dtype: Any = None) -> Any:
    return _repeated(kind_named(dtype), 0, _length(shape))


def ones(shape: Any, dtype: Any = None) -> Any:
    return _repeated(kind_named(dtype), 1, _length(shape))


def empty(shape: Any, dtype: Any = None) -> Any:
    kind = kind_named(dtype)
    return _repeated(kind, None if kind is Objects else 0, _length(shape))


def full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    kind = kind_of(plain(fill_value)) if dtype is None else kind_named(dtype)
    if dtype is not None and kind is Texts:
        refuse("a blank array of strings", "use a list")
    return _repeated(kind, fill_value, _length(shape))


def full_like(a: Any, fill_value: Any, dtype: Any = None) -> Any:
    return full(len(a), fill_value, as_array(a).dtype if dtype is None else dtype)


def zeros_like(a: Any, dtype: Any = None) -> Any:
    return full_like(a, 0, dtype)


def ones_like(a: Any, dtype: Any = None) -> Any:
    return full_like(a, 1, dtype)


def arange(start: Any = 0, stop: Any = None, step: Any = 1, dtype: Any = None) -> Any:
    if stop is None:
        return _arange(0, plain(start), plain(step), dtype)
    return _arange(plain(start), plain(stop), plain(step), dtype)


@by_type
def _arange(start: Any, stop: Any, step: Any, dtype: Any) -> Any:
    if step == 0:
        give_up("a range with a step of 0")
    if isinstance(start, int) and isinstance(stop, int) and isinstance(step, int):
        return filled(Ints if dtype is None else kind_named(dtype), range(start, stop, step))
    if kind_named(dtype) is not Reals:
        refuse("np.arange of floats with another dtype", "give it whole numbers")
    first = to_float(start)
    second = first + step  # NumPy takes its step from the first two items.
    count = math.ceil((stop - first) / step)
    return made(Reals, [second if n == 1 else first + n * (second - first) for n in range(count)])


def linspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True) -> Any:
    first, last, count = to_float(start), to_float(stop), _length(num)
    step = (last - first) / max(1, count - 1 if endpoint else count)
    values = [n * step + first for n in range(count)]
    if endpoint and count > 1:
        values[-1] = last
    return made(Reals, values)


@by_type
def _joined(first: Any, second: Any) -> Any:
    kind = wider(type(first), type(second))
    if type(first) is type(second):
        return made(kind, values_of(first) + values_of(second))
    return _joined(filled(kind, first), filled(kind, second))


def append(arr: Any, values: Any, axis: None = None) -> Any:
    if axis is not None:
        return concatenate((arr, values), axis)
    return _joined(flattened(arr), flattened(values))


def concatenate(arrays: Any, /, axis: Any = 0) -> Any:
    check_axis(axis)
    return _all_joined(arrays, flattened if axis is None else as_array)


def hstack(tup: Any) -> Any:
    return _all_joined(tup, flattened)


def _all_joined(parts: Any, converted: Any) -> Any:
    if len(parts) == 0:
        raise ValueError
    whole = array(converted(parts[0]))
    for part in parts[1:]:
        more = converted(part)
        if type(more) is Texts and type(whole) is not Texts and len(parts) > 2:
            give_up("joining numbers and strings")  # NumPy converts each number just once.
        whole = _joined(whole, more)
    return whole


@by_type
def delete(arr: Any, obj: Any, axis: Any = None) -> Any:
    if not is_array(arr):
        return delete(as_array(arr), obj, axis)
    check_axis(axis)
    values = values_of(arr)
    kept = [True] * len(values)
    for position in indexing.positions(obj, len(values)):
        kept[position] = False
    return made(type(arr), [values[at] for at in range(len(values)) if kept[at]])


@by_type
def insert(arr: Any, obj: Any, values: Any, axis: Any = None) -> Any:
    if not is_array(arr):
        return insert(as_array(arr), obj, values, axis)
    check_axis(axis)
    if type(arr) is Texts or is_array_like(obj) or isinstance(obj, slice):
        refuse("this form of np.insert", "use a list")
    old, size = values_of(arr), size_of(arr)
    if not -size <= index(obj) <= size:
        raise IndexError
    cut = clamped(obj, size, 0, size)
    return made(type(arr), old[:cut] + values_of(filled(type(arr), flattened(values))) + old[cut:])


@by_type
def repeat(a: Any, repeats: Any, axis: Any = None) -> Any:
    if not is_array(a):
        return repeat(flattened(a), repeats, axis)
    check_axis(axis)
    values = values_of(a)
    counts = spread(whole_numbers(repeats), len(values))
    if any(count < 0 for count in counts):
        raise ValueError
    return made(type(a), [each for each, count in zip(values, counts) for _ in range(count)])


@by_type
def tile(A: Any, reps: Any) -> Any:
    if not is_array(A):
        return tile(flattened(A), reps)
    return made(type(A), values_of(A) * _length(reps))


@by_type
def roll(a: Any, shift: int, axis: Any = None) -> Any:
    if not is_array(a):
        return roll(as_array(a), shift, axis)
    check_axis(axis)
    values = values_of(a)
    cut = -index(shift) % max(1, len(values))
    return made(type(a), values[cut:] + values[:cut])


def flip(m: Any, axis: Any = None) -> Any:
    check_axis(axis)
    return as_array(m)[::-1]


@by_type
def diff(a: Any) -> Any:
    if not is_array(a):
        return diff(as_array(a))
    values = values_of(a)
    later, earlier = made(type(a), values[1:]), made(type(a), values[:-1])
    return binary(operator.ne if type(a) is Bools else ufuncs.subtract, later, earlier)


def size(a: Any) -> int:
    return size_of(flattened(a))


def shape(a: Any) -> tuple[int]:
    return (size_of(as_array(a)),)


@by_type
def converted_like(population: Any, drawn: list[Any]) -> Any:
    """Items of a sequence that is not empty, with the dtype that all its items would have."""
    return filled(type(population if is_array(population) else from_items(population)), drawn)
