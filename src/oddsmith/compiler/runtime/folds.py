"""The functions that reduce an iterable to one value, such as `sum`, `max` and `any`."""

import sys
from typing import Any

from oddsmith.compiler.runtime.numbers import is_finite
from oddsmith.compiler.runtime.primitives import Absent, by_type, is_fixed, to_float

COMPENSATES = sys.version_info >= (3, 12)
_COMPENSATES_INTS = sys.version_info >= (3, 14)


def total(source: Any, /, start: Any = 0) -> Any:
    if isinstance(start, str):
        raise TypeError
    error = 0.0
    for term in source:
        if COMPENSATES:
            error = lost(start, term, error)
        start = start + term
    return corrected(start, error) if COMPENSATES else start


@by_type
def lost(running: Any, term: Any, error: float) -> float:
    """From Python 3.12 on, `sum` keeps what rounding takes from floats, by Neumaier's method."""
    if type(running) is not float:
        return error
    if _COMPENSATES_INTS and (type(term) is int or type(term) is bool):
        return lost(running, to_float(term), error)
    if type(term) is not float:
        return error
    rounded = running + term
    big, small = (running, term) if abs(running) >= abs(term) else (term, running)
    return error + (big - rounded + small)


@by_type
def corrected(running: Any, error: float) -> Any:
    return running + error if type(running) is float and error and is_finite(error) else running


def any_of(source: Any) -> bool:
    for value in source:  # noqa: SIM110
        if value:
            return True
    return False


def all_of(source: Any) -> bool:
    for value in source:  # noqa: SIM110
        if not value:
            return False
    return True


def smallest(*values: Any, key: Any = None, default: Any = Absent) -> Any:
    return _best_of(values, key, default, False)


def largest(*values: Any, key: Any = None, default: Any = Absent) -> Any:
    return _best_of(values, key, default, True)


def lesser(first: Any, second: Any) -> Any:
    return second if second < first else first


def greater(first: Any, second: Any) -> Any:
    return second if second > first else first


def _best_of(values: Any, key: Any, default: Any, highest: bool) -> Any:
    if len(values) == 1:
        return _best(values[0], key, default, highest)
    if not values or default is not Absent:
        raise TypeError
    if key is None and is_fixed(values):
        best = values[0]
        for value in values[1:]:
            best = value if (value > best if highest else value < best) else best
        return best
    return _best(values, key, default, highest)


@by_type
def _best(source: Any, key: Any, default: Any, highest: bool) -> Any:
    found = False
    for value in source:
        rating = value if key is None else key(value)
        # The first value sets `best` and `record`, so that they take no type from a placeholder.
        if not found or (rating > record if highest else rating < record):  # type: ignore[has-type]  # noqa: F821
            best, record, found = value, rating, True  # noqa: F841
    if found:
        return best
    if default is Absent:
        raise ValueError
    return default


def reduced(function: Any, source: Any, initial: Any = Absent) -> Any:
    started = initial is not Absent
    if started:
        result = initial
    for value in source:
        result = function(result, value) if started else value
        started = True
    if not started:
        raise TypeError
    return result


def found_in(source: Any, wanted: Any) -> bool:
    """`in`, for an iterable with no `__contains__`.

    Tuples compare by identity first, as `in` does.
    """
    return any((wanted,) == (value,) for value in source)
