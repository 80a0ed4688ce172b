"""Answers the calls that native code makes to CPython, its host, such as those on strings.

The functions are pure, so native code caches each answer (`support.HOST`), and takes the GIL only
on a miss.
"""

import ctypes
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from oddsmith.compiler.backend.context import FIELDS, Context
from oddsmith.compiler.backend.module import Module
from oddsmith.compiler.backend.support import CACHE_BITS, CACHE_ENTRY
from oddsmith.compiler.contract import Cause
from oddsmith.compiler.ir.model import HostCall, ProgramIR
from oddsmith.compiler.ir.types import FLOAT, STR, Member, Scalar, Static, Struct, Type, Union
from oddsmith.compiler.ir.words import NARROW, bits_float, float_bits

_MOST_LABELS = 500_000
_LONGEST_LABEL = 2_000
LABELLING = threading.Lock()
_CALLBACK = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)


class Host:
    """Installs the callback and the cache in a context, and keeps them alive."""

    def __init__(self, module: Module, context: Context) -> None:
        program, calls = module.program, list(module.host_calls)
        self._cache = np.zeros(CACHE_ENTRY << CACHE_BITS if calls else 0, np.int64)
        self._callback = _CALLBACK(lambda number: _answer(program, calls[number - 1], context))
        context["host"] = ctypes.cast(self._callback, ctypes.c_void_p).value or 0
        context["host_cache"] = self._cache.ctypes.data


def _answer(program: ProgramIR, call: HostCall, context: Context) -> int:
    """Leave the result in the context. Returns 0, or the `Cause` for which the trial must stop."""
    words = context.words[FIELDS["host_arguments"] : FIELDS["powers"]].tolist()
    try:
        if (result := result_of(program, call, words)) is None:
            return Cause.BEYOND
        context["host_answer"] = result
    except BaseException:  # Nothing can be raised through native code.
        return Cause.RAISED
    return 0


def result_of(program: ProgramIR, call: HostCall, words: Sequence[int]) -> int | None:
    """The call's result as a word, or None if native code cannot hold it."""
    result = call.function(*decoded(program, Struct(tuple, call.arguments), words))
    if call.result is STR:
        if len(program.labels.texts) > _MOST_LABELS or len(result) > _LONGEST_LABEL:
            return None
        with LABELLING:
            return program.labels.number(str.__str__(result))
    if call.result is FLOAT:
        return float_bits(result)
    return result if isinstance(result, int) and -NARROW <= result < NARROW else None


def decoded(program: ProgramIR, of: Type, words: Sequence[int], follow: Any = None) -> Any:
    """The Python value that some words stand for. `follow` reads what is on the heap."""
    match of:
        case Scalar(cls):
            if issubclass(cls, str):
                return cls(program.labels.texts[words[0]])
            return cls(bits_float(words[0]) if issubclass(cls, float) else words[0])
        case Member():
            return of.member_at(words[0])
        case Static():
            return of.value
        case Union():
            member = next(each for each in of.members if program.tag(each) == words[0])
            return decoded(program, member, [words[slot] for slot in of.slots(member)], follow)
        case Struct(tag, items):
            parts, start = [], 0
            for item in items:
                parts.append(decoded(program, item, words[start : start + item.size], follow))
                start += item.size
            rebuilt = (
                isinstance(tag, type)
                and tag is not tuple
                and issubclass(tag, tuple | range | slice)
            )
            return tag(*parts) if rebuilt else tuple(parts)
    return follow(of, words[0])
