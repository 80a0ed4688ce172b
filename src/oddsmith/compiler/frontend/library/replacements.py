"""Maps Python's builtins and library functions to the runtime's versions of them.

To make a function compile, write it in `runtime/` and add it to `_REPLACEMENTS`. Library objects
that a model holds, such as loggers and random generators, get stand-ins from `loaded_form`.
"""

import bisect
import collections
import contextlib
import copy
import dataclasses
import datetime
import decimal
import functools
import heapq
import itertools
import logging
import math
import operator
import random
import secrets
import statistics
import sys
import time
import typing
from fractions import Fraction
from typing import Any

from oddsmith.compiler.frontend.library import numpy_replacements
from oddsmith.compiler.runtime import (
    counters,
    decimals,
    dicts,
    errors,
    folds,
    fractions,
    heaps,
    iterators,
    maths,
    numbers,
    objects,
    queues,
    ranges,
    reporting,
    sequences,
    sets,
    sorting,
    strings,
)
from oddsmith.compiler.runtime import itertools as own_itertools
from oddsmith.compiler.runtime.numpy import arrays, generators
from oddsmith.rules import chance as rules_of_chance

_PLAIN = {int, float, bool, str, tuple, list, dict, type(None)}
_CLOCKS = ("time", "perf_counter", "process_time", "monotonic")
_LOGS = ("debug", "info", "warning", "error", "exception", "critical", "log")
_PROGRESS_BARS = {"tqdm": reporting.ProgressBar, "trange": reporting.trange}


def same_names(source: object, own: object, names: str) -> dict[Any, Any]:
    """Maps each named attribute of `source` to that of `own`, if this Python has it."""
    present = [name for name in names.split() if hasattr(source, name)]
    return {getattr(source, name): getattr(own, name) for name in present}


_REPLACEMENTS: dict[Any, Any] = {
    **{int: numbers.int_of, float: numbers.float_of, bool: numbers.bool_of, str: strings.text_of},
    **{list: sequences.list_of, tuple: sequences.tuple_of, dict: dicts.dict_of},
    **{set: sets.set_of, frozenset: sets.frozenset_of},
    **{range: ranges.range_of, slice: ranges.slice_of},
    **{abs: numbers.absolute, round: numbers.rounded, pow: numbers.power},
    **{divmod: numbers.quotient_and_remainder, repr: strings.repr_of, format: strings.formatted},
    **{sum: folds.total, min: folds.smallest, max: folds.largest},
    **{any: folds.any_of, all: folds.all_of, sorted: sorting.sorted_list},
    **{iter: iterators.iterator_of, next: iterators.next_of, reversed: iterators.reversed_of},
    **{enumerate: iterators.numbered, zip: iterators.zipped},
    **{map: iterators.mapped, filter: iterators.filtered},
    collections.Counter: counters.counter_of,
    collections.OrderedDict: dicts.ordered_dict_of,
    collections.defaultdict: dicts.default_dict_of,
    collections.deque: queues.deque_of,
    contextlib.suppress: errors.suppress,
    dataclasses.asdict: objects.as_nested_dict,
    dataclasses.astuple: objects.as_tuple,
    functools.lru_cache: objects.lru_cache,
    functools.reduce: folds.reduced,
    functools.wraps: objects.wraps,
    itertools.count: own_itertools.CountIterator,
    itertools.cycle: own_itertools.CycleIterator,
    decimal.Decimal: decimals.decimal_of,
    Fraction: fractions.fraction_of,
    secrets.randbelow: rules_of_chance.randbelow,
    logging.getLogger: reporting.get_logger,
    time.sleep: reporting.sleep,
    **{getattr(time, name + unit): reporting.clock for name in _CLOCKS for unit in ("", "_ns")},
    **numpy_replacements.replacements(),
    sys.exit: errors.leave,
    typing.cast: objects.second,
    operator.abs: numbers.absolute,
    operator.not_: objects.negation,
    operator.truth: numbers.bool_of,
    **same_names(bisect, heaps, "bisect_left bisect_right insort_left insort_right"),
    **same_names(copy, objects, "copy deepcopy"),
    **same_names(functools, objects, "cache cmp_to_key"),
    **same_names(heapq, heaps, "heapify heappop heappush heappushpop heapreplace"),
    **same_names(heapq, heaps, "nlargest nsmallest"),
    **same_names(itertools, own_itertools, "accumulate chain combinations compress dropwhile"),
    **same_names(itertools, own_itertools, "combinations_with_replacement filterfalse groupby"),
    **same_names(itertools, own_itertools, "islice pairwise permutations product repeat"),
    **same_names(itertools, own_itertools, "batched starmap takewhile zip_longest"),
    **same_names(math, maths, "ceil degrees dist floor fsum gcd isclose isfinite isinf isnan"),
    **same_names(math, maths, "fma lcm log modf prod radians trunc"),
    **same_names(operator, objects, "attrgetter itemgetter"),
    **same_names(statistics, maths, "fmean mean median median_high median_low mode"),
    **same_names(statistics, maths, "pstdev pvariance stdev variance"),
}
_CLASS_ATTRIBUTES: dict[tuple[type, str], object] = {
    (itertools.chain, "from_iterable"): own_itertools.from_iterable,
    (datetime.datetime, "now"): reporting.clock,
    (object, "__setattr__"): object.__setattr__,
}


def replacement_for(thing: Any) -> Any:
    return _REPLACEMENTS.get(thing, thing)


def loaded_form(thing: Any) -> Any:
    """What compiled code holds in place of a library's object that was made while loading."""
    if type(thing) in _PLAIN:
        return thing
    owner = getattr(thing, "__self__", None) if callable(thing) else None
    if is_plain_generator(owner):
        return random_function(thing.__name__)
    if isinstance(owner, logging.Logger) or isinstance(thing, logging.Logger):
        return getattr(reporting.Logger, thing.__name__, thing) if owner else reporting.Logger
    if any(thing is each for each in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__)):
        return reporting.Terminal
    if type(thing) is decimal.Decimal:
        return decimals.loaded(str(thing))
    if isinstance(thing, datetime.datetime):
        return reporting.UNKNOWN
    module = str(getattr(thing, "__module__", None)) if callable(thing) else ""
    if module == "logging" and any(thing is getattr(logging, name) for name in _LOGS):
        return reporting.show
    if module.partition(".")[0] == "tqdm":
        return _PROGRESS_BARS.get(getattr(thing, "__name__", ""), thing)
    if type(thing).__name__ == "Quitter":  # `exit` and `quit`
        return sys.exit
    return numpy_replacements.loaded_form(thing)


def is_plain_generator(thing: object) -> bool:
    return type(thing) in (random.Random, random.SystemRandom)


def only_shows(function: object) -> bool:
    """Whether a call is dropped, as one of `print` is."""
    return function is reporting.show or function is reporting.write


def shown_class(cls: type) -> type:
    """What `type()` gives the model for one of the runtime's stand-ins."""
    stand_ins = *arrays.KINDS, arrays.Array2D, decimals.Decimal, *generators.IMPLEMENTATIONS
    return cls.__mro__[1] if cls in stand_ins else cls


def class_attribute(cls: type, name: str) -> object:
    return _CLASS_ATTRIBUTES.get((cls, name))


@functools.cache
def random_function(name: str) -> Any:
    """What compiled code calls for a function of `random`. The unbound method is refused."""
    if name == "shuffle":
        return generators.shuffle
    return rules_of_chance.FUNCTIONS.get(name) or getattr(random.Random, name, None)
