"""Which of NumPy's functions compile, and what stands in for its objects."""

import operator
import weakref
from typing import Any

import numpy as np

from oddsmith.compiler.contract import Unsupported
from oddsmith.compiler.runtime import primitives
from oddsmith.compiler.runtime.numpy import (
    arrays,
    broadcasting,
    generators,
    indexing,
    making,
    ordering,
    reductions,
    ufuncs,
)
from oddsmith.rules import numpy_chance

_MOST_ITEMS = 2_000_000
_KINDS = {"?": arrays.Bools, "U": arrays.Texts, "O": arrays.Objects, "d": arrays.Floats}
_KINDS[np.dtype(np.int64).char] = arrays.Ints
_HOSTED = "exp exp2 expm1 log log2 log10 log1p cbrt sin cos tan arcsin arccos arctan sinh cosh tanh"
_OF_ONE = "absolute ceil floor invert isfinite isinf isnan negative rint sign sqrt square trunc"
_OF_TWO = (
    "add subtract multiply divide floor_divide remainder power hypot maximum minimum "
    "left_shift right_shift logical_and logical_or logical_xor"
)
_OPERATORS: dict[Any, Any] = {
    **{np.equal: operator.eq, np.not_equal: operator.ne},
    **{np.less: operator.lt, np.less_equal: operator.le},
    **{np.greater: operator.gt, np.greater_equal: operator.ge},
    **{np.bitwise_and: operator.and_, np.bitwise_or: operator.or_, np.bitwise_xor: operator.xor},
}
_SAME_NAMES = {
    broadcasting: "clip",
    indexing: "take",
    making: (
        "append arange array asarray concatenate copy delete diff empty flip full full_like "
        "hstack insert linspace ones ones_like repeat roll shape size tile zeros zeros_like"
    ),
    ordering: (
        "argsort bincount flatnonzero intersect1d isin nonzero searchsorted setdiff1d sort "
        "union1d unique where"
    ),
    reductions: (
        "argmax argmin array_equal average count_nonzero cumprod cumsum dot mean median prod ptp "
        "std var"
    ),
}


def replacements() -> dict[Any, Any]:
    of_one, of_two = broadcasting.of_one, broadcasting.of_two
    return {
        **{
            getattr(np, name): getattr(module, name)
            for module, names in _SAME_NAMES.items()
            for name in names.split()
        },
        **{getattr(np, name): of_one(getattr(ufuncs, name)) for name in _OF_ONE.split()},
        **{getattr(np, name): of_two(getattr(ufuncs, name)) for name in _OF_TWO.split()},
        **{getattr(np, name): of_one(ufuncs.hosted(getattr(np, name))) for name in _HOSTED.split()},
        **{ufunc: of_two(function) for ufunc, function in _OPERATORS.items()},
        np.logical_not: of_one(operator.not_),
        **dict.fromkeys([np.round, np.around], broadcasting.rounded),
        **dict.fromkeys([np.min, np.amin], reductions.smallest),
        **dict.fromkeys([np.max, np.amax], reductions.largest),
        **{np.sum: reductions.total, np.any: reductions.any_of, np.all: reductions.all_of},
        **{cls: making.converter(cls) for cls in (np.bool_, np.int64, np.float64)},
        **dict.fromkeys([np.random.sample, np.random.ranf], numpy_chance.random),
        numpy_chance.converted_like: making.converted_like,
        numpy_chance.check_flat: arrays.check_flat,
        numpy_chance.leave_model_to_numpy: primitives.refuse,
        numpy_chance.leave_trial_to_numpy: primitives.give_up,
    }


def loaded_form(thing: Any) -> Any:
    if type(thing) is np.ndarray:
        return _array(thing)
    if type(thing) in generators.STAND_INS:
        return generators.STAND_INS[type(thing)]
    if type(owner := getattr(thing, "__self__", None)) in generators.STAND_INS and callable(thing):
        functions = generators.FUNCTIONS[type(owner)]
        return functions.get(thing.__name__) or getattr(type(owner), thing.__name__)
    return thing


# Compiled code knows a loaded object by its `id`, so an array keeps its stand-in while it lives.
_stand_ins: dict[int, Any] = {}


def _array(array: Any) -> Any:
    if array.ndim != 1:
        raise Unsupported(arrays.DIMENSIONS if array.ndim else "a NumPy array", arrays.USE_LISTS)
    if array.dtype.char not in _KINDS:
        raise Unsupported(f"a NumPy array of {array.dtype}", "make it with dtype=int or float")
    whole = array if array.base is None else array.base
    is_plain = type(whole) is np.ndarray and whole.dtype == array.dtype and whole.flags.c_contiguous
    if not (is_plain and array.flags.writeable and array.strides[0] % array.itemsize == 0):
        raise Unsupported("a NumPy array that shares its memory", "make a .copy() of it")
    if whole.size > _MOST_ITEMS:
        raise Unsupported("data with millions of parts", "pass only what the model needs")
    made, shared = _stand_in(array), _stand_in(whole)
    made._items = vars(shared).setdefault("_items", [])
    made._items[:] = whole.ravel().tolist()  # It may have changed since the last run.
    made._view = None if array is whole else vars(made).get("_view") or _view(array, whole)
    return made


def _stand_in(array: Any) -> Any:
    if id(array) not in _stand_ins:
        _stand_ins[id(array)] = _KINDS[array.dtype.char](0)
        weakref.finalize(array, _stand_ins.pop, id(array))
    return _stand_ins[id(array)]


def _view(array: Any, whole: Any) -> arrays.View:
    start = (array.ctypes.data - whole.ctypes.data) // array.itemsize
    step = array.strides[0] // array.itemsize or 1
    return arrays.View(range(start, start + step * len(array), step))
