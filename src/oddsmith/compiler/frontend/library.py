"""Which of Python's builtins and library functions compile, and to what."""

from __future__ import annotations

import bisect
import collections
import contextlib
import copy
import dataclasses
import datetime
import decimal
import functools
import heapq
import inspect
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
from collections.abc import Callable
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from oddsmith.compiler.contract import C_MATH
from oddsmith.compiler.frontend import (
    bot_mode,
    boxing,
    builtin_calls,
    calls,
    chance,
    comparisons,
    coverage,
    exact_mode,
    intrinsics,
    numpy_library,
    operators,
    rolling,
    subscripts,
    texts,
    values,
)
from oddsmith.compiler.frontend.frames import NOTHING
from oddsmith.compiler.ir.model import Value
from oddsmith.compiler.ir.types import Union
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
from oddsmith.compiler.runtime.primitives import Primitive
from oddsmith.rules import chance as rules_of_chance
from oddsmith.rules import decisions, stream
from oddsmith.rules.rolling import roll
from oddsmith.rules.table import table

if TYPE_CHECKING:
    from oddsmith.compiler.frontend.arguments import CallArguments
    from oddsmith.compiler.frontend.builder import Builder

Intrinsic = Callable[..., Value | None]
Lowering = Callable[["Builder", "CallArguments"], Value]

# Left to CPython, which has its own ways with them: the class of the result, and the functions.
_HOSTED: dict[type, list[Any]] = {
    int: [ord, math.comb, math.perm, math.factorial, math.isqrt],
    float: [math.hypot, math.gamma, math.lgamma],
    str: [chr, bin, hex, oct, ascii],
}
_PLAIN = {int, float, bool, str, tuple, list, dict, type(None)}
_CLOCKS = ("time", "perf_counter", "process_time", "monotonic")
_LOGS = ("debug", "info", "warning", "error", "exception", "critical", "log")
_PROGRESS_BARS = {"tqdm": reporting.ProgressBar, "trange": reporting.trange}
# These take a bare word last, and the model may have given them any kind of integer for it.
_TAKE_WORDS = ("new_list", "new_tuple", "set_length", "grow", "item", "peek")


def _same_names(source: object, own: object, names: str) -> dict[Any, Any]:
    """Those that this version of Python has."""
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
    **numpy_library.replacements(),
    sys.exit: errors.leave,
    typing.cast: objects.second,
    operator.abs: numbers.absolute,
    operator.not_: objects.negation,
    operator.truth: numbers.bool_of,
    **_same_names(bisect, heaps, "bisect_left bisect_right insort_left insort_right"),
    **_same_names(copy, objects, "copy deepcopy"),
    **_same_names(functools, objects, "cache cmp_to_key"),
    **_same_names(heapq, heaps, "heapify heappop heappush heappushpop heapreplace"),
    **_same_names(heapq, heaps, "nlargest nsmallest"),
    **_same_names(itertools, own_itertools, "accumulate chain combinations compress dropwhile"),
    **_same_names(itertools, own_itertools, "combinations_with_replacement filterfalse groupby"),
    **_same_names(itertools, own_itertools, "islice pairwise permutations product repeat"),
    **_same_names(itertools, own_itertools, "batched starmap takewhile zip_longest"),
    **_same_names(math, maths, "ceil degrees dist floor fsum gcd isclose isfinite isinf isnan"),
    **_same_names(math, maths, "fma lcm log prod radians trunc"),
    **_same_names(operator, objects, "attrgetter itemgetter"),
    **_same_names(statistics, maths, "fmean mean median median_high median_low mode"),
    **_same_names(statistics, maths, "pstdev pvariance stdev variance"),
}
_CLASS_ATTRIBUTES: dict[tuple[type, str], object] = {
    (itertools.chain, "from_iterable"): own_itertools.from_iterable,
    (datetime.datetime, "now"): reporting.clock,
    (object, "__setattr__"): object.__setattr__,
}


@functools.cache
def _intrinsics() -> dict[Any, Intrinsic]:
    def c_function(name: str) -> Intrinsic:
        return lambda b, *given: calls.run(b, maths.c_function, values.literal(b, name), *given)

    def hosted(function: Any, result: type) -> Intrinsic:
        return lambda b, *given: texts.host(b, function, result, given)

    def applying(lower: Any, op: type) -> Intrinsic:
        return lambda b, *given: lower(b, op, *given)

    by_operator = [
        (operators.BINARY, operators.binary),
        (operators.UNARY, operators.unary),
        (comparisons.RICH, comparisons.compare),
    ]
    return {
        **{getattr(math, name): c_function(name) for name in C_MATH},
        **{each: hosted(each, result) for result, some in _HOSTED.items() for each in some},
        **{
            getattr(operator, f"__{name}__"): applying(lower, op)
            for names, lower in by_operator
            for op, name in names.items()
        },
        **{len: builtin_calls.length, type: builtin_calls.type_of, super: builtin_calls.parent},
        **{isinstance: builtin_calls.is_instance, issubclass: builtin_calls.is_subclass},
        **{getattr: builtin_calls.get_attribute, hasattr: builtin_calls.has_attribute},
        **{setattr: builtin_calls.set_attribute, callable: builtin_calls.is_callable},
        object.__setattr__: builtin_calls.set_attribute_regardless,
        dataclasses.replace: builtin_calls.replace,
        **({copy.replace: builtin_calls.replace_any} if hasattr(copy, "replace") else {}),
        functools.partial: builtin_calls.partly_applied,
        table: builtin_calls.rows_of_table,
        roll: rolling.roll,
        operator.getitem: subscripts.get,
        operator.index: builtin_calls.as_index,
        **{stream.below: chance.below, stream.unit: chance.unit, decisions.decide: chance.decide},
        rules_of_chance.awaits_rarest_row: coverage.awaits_rarest_row,
        rules_of_chance.note_row: coverage.note_row,
        **{random.Random: chance.generator, random_function("seed"): chance.seed},
        **{random.SystemRandom: chance.generator, np.random.seed: chance.numpy_seed},
        np.random.default_rng: chance.numpy_generator(np.random.Generator),
        np.random.RandomState: chance.numpy_generator(np.random.RandomState),
    }


def lowering_of(thing: Any) -> Lowering | None:
    """The code of a function that the compiler writes itself."""
    if isinstance(thing, Primitive):
        return _primitive(thing.__name__)
    if (intrinsic := _intrinsics().get(thing)) is None:
        return None

    def lower(b: Builder, given: CallArguments) -> Value:
        if given.rest or not _takes(intrinsic, len(given.positional), tuple(given.named)):
            name = getattr(thing, "__name__", "a function")
            raise b.refuse(f"{name}() with these arguments", "pass them one by one")
        return intrinsic(b, *given.positional, **given.named) or NOTHING

    return lower


@functools.cache
def _primitive(name: str) -> Lowering:
    modules = intrinsics, boxing, exact_mode, bot_mode, texts
    lower = next(getattr(module, name) for module in modules if hasattr(module, name))
    if name not in _TAKE_WORDS:
        return lambda b, given: lower(b, *given.positional) or NOTHING

    def with_words(b: Builder, given: CallArguments) -> Value:
        *others, last = given.positional
        last = builtin_calls.as_index(b, last) if isinstance(last.type, Union) else last
        return lower(b, *others, last) or NOTHING

    return with_words


@functools.cache
def _takes(intrinsic: Intrinsic, count: int, names: tuple[str, ...]) -> bool:
    try:
        inspect.signature(intrinsic).bind(*range(1 + count), **dict.fromkeys(names))
    except TypeError:
        return False
    return True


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
    return numpy_library.loaded_form(thing)


def is_plain_generator(thing: object) -> bool:
    return type(thing) in (random.Random, random.SystemRandom)


def only_shows(function: object) -> bool:
    """Whether a call is dropped, as one of `print` is."""
    return function is reporting.show or function is reporting.write


def result_of_showing(b: Builder, function: object) -> Value:
    b.program.notes.prints = True
    return calls.run(b, reporting.clock) if function is reporting.write else NOTHING


def shown_class(cls: type) -> type:
    """What `type()` gives the model for one of the runtime's stand-ins."""
    stands_in = cls in (
        *arrays.KINDS,
        arrays.Array2D,
        decimals.Decimal,
        *generators.IMPLEMENTATIONS,
    )
    return cls.__mro__[1] if stands_in else cls


def class_attribute(cls: type, name: str) -> object:
    return _CLASS_ATTRIBUTES.get((cls, name))


@functools.cache
def random_function(name: str) -> Any:
    """What compiled code calls for a function of `random`. The unbound method is refused."""
    if name == "shuffle":
        return generators.shuffle
    return rules_of_chance.FUNCTIONS.get(name) or getattr(random.Random, name, None)
