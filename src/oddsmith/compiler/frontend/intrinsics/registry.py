"""Finds the intrinsic for a function: Python code that emits the call's IR directly.

A builtin that needs types or names while compiling is listed in `_intrinsics`, and one that CPython
should compute in `_HOSTED`. A primitive of the runtime is found by its name.
"""

import copy
import dataclasses
import functools
import inspect
import math
import operator
import random
from collections.abc import Callable
from typing import Any

import numpy as np

from oddsmith.compiler.contract import C_MATH
from oddsmith.compiler.frontend.core import values
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.frontend.core.frames import NOTHING, CallArguments
from oddsmith.compiler.frontend.intrinsics import builtin_calls, chance, primitives, rolling
from oddsmith.compiler.frontend.library import replacements
from oddsmith.compiler.frontend.modes import (
    bot_mode,
    coverage,
    digests,
    exact_mode,
    face_down,
    hand_mode,
    taking_apart,
)
from oddsmith.compiler.frontend.operations import (
    boxing,
    comparisons,
    marking,
    operators,
    subscripts,
    texts,
)
from oddsmith.compiler.ir.model import Value
from oddsmith.compiler.ir.types import Union
from oddsmith.compiler.runtime import maths
from oddsmith.compiler.runtime.primitives import Primitive
from oddsmith.rules import chance as rules_of_chance
from oddsmith.rules import decisions, stream
from oddsmith.rules.rolling import roll
from oddsmith.rules.table import table

Intrinsic = Callable[..., Value | None]
Lowering = Callable[[Builder, CallArguments], Value]
# Left to CPython, which has its own ways with them: the class of the result, and the functions.
_HOSTED: dict[type, list[Any]] = {
    int: [ord, math.comb, math.perm, math.factorial, math.isqrt],
    float: [math.hypot, math.gamma, math.lgamma],
    str: [chr, bin, hex, oct, ascii],
}
# These take a bare word last, and the model may have given them any kind of integer for it.
_TAKE_WORDS = ("new_list", "new_tuple", "set_length", "grow", "item", "peek")


@functools.cache
def _intrinsics() -> dict[Any, Intrinsic]:
    def c_function(name: str) -> Intrinsic:
        return lambda b, *given: b.run(maths.c_function, values.literal(b, name), *given)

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
        **{random.Random: chance.generator, replacements.random_function("seed"): chance.seed},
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
    modules = primitives, boxing, exact_mode, marking, bot_mode, face_down, digests, texts
    lower = next(
        getattr(module, name)
        for module in (*modules, taking_apart, hand_mode)
        if hasattr(module, name)
    )
    if name not in _TAKE_WORDS:
        return lambda b, given: lower(b, *given.positional) or NOTHING

    def with_words(b: Builder, given: CallArguments) -> Value:
        *others, last = given.positional
        last = builtin_calls.as_index(b, last) if isinstance(last.type, Union) else last
        return lower(b, *others, last) or NOTHING

    return with_words


@functools.cache
def _takes(intrinsic: Intrinsic, count: int, names: tuple[str, ...]) -> bool:
    """Whether the intrinsic's signature accepts such arguments."""
    try:
        inspect.signature(intrinsic).bind(*range(1 + count), **dict.fromkeys(names))
    except TypeError:
        return False
    return True
