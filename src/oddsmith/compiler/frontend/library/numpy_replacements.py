"""Maps NumPy's functions to those of `runtime/numpy`, and loaded arrays to the runtime's form."""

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
    grid_functions,
    grids,
    indexing,
    making,
    ordering,
    reductions,
    ufuncs,
)
from oddsmith.rules import numpy_chance

_MOST_ITEMS = 2_000_000
_KINDS = {"?": arrays.Bools, "U": arrays.Texts, "O": arrays.Objects, "d": arrays.Reals}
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
    grid_functions: "argwhere diagonal fliplr flipud ndim trace transpose vstack where",
    grids: "reshape",
    indexing: "take",
    making: (
        "append arange array asarray concatenate copy delete diff empty flip full full_like "
        "hstack insert linspace ones ones_like repeat roll shape size tile zeros zeros_like"
    ),
    ordering: (
        "argsort bincount flatnonzero intersect1d isin nonzero searchsorted setdiff1d sort "
        "union1d unique"
    ),
    reductions: (
        "argmax argmin array_equal average count_nonzero cumprod cumsum dot mean median prod ptp "
        "std var"
    ),
}


def replacements() -> dict[Any, Any]:
    of_one, of_two = broadcasting.of_one, broadcasting.of_two
    flat = {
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
    return {
        **{theirs: grid_functions.for_any_array(own) for theirs, own in flat.items()},
        np.diag: grid_functions.diagonal,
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


# Compiled code knows a loaded object by its `id`, so an array keeps its stand-ins while it lives.
_stand_ins: dict[tuple[int, type], Any] = {}


def _array(array: Any) -> Any:
    """A loaded array as the runtime holds it. Views of one array still share their items."""
    if array.ndim not in (1, 2):
        raise Unsupported(f"a NumPy array of {array.ndim} dimensions", "use lists")
    if array.dtype.char not in _KINDS:
        raise Unsupported(f"a NumPy array of {array.dtype}", "make it with dtype=int or float")
    whole, kind = array if array.base is None else array.base, _KINDS[array.dtype.char]
    is_plain = type(whole) is np.ndarray and whole.dtype == array.dtype and whole.flags.forc
    if not is_plain or not array.flags.writeable or any(s % array.itemsize for s in array.strides):
        raise Unsupported("a NumPy array that shares its memory", "make a .copy() of it")
    if whole.size > _MOST_ITEMS:
        raise Unsupported("data with millions of parts", "pass only what the model needs")
    base = _stand_in(whole, kind, _items=[], _view=None)
    base._items[:] = whole.ravel("K").tolist()  # It may have changed since the last run.
    if array.ndim == 1 and array is whole:
        return base
    start = (array.ctypes.data - whole.ctypes.data) // array.itemsize
    if array.ndim == 1:
        return _stand_in(array, kind, _items=base._items, _view=_axis(array, 0, start))
    rows, columns = _axis(array, 0, start), _axis(array, 1, 0)
    return _stand_in(array, arrays.Array2D, _base=base, _rows=rows, _columns=columns)


def _stand_in(array: Any, cls: type, **fields: Any) -> Any:
    key = id(array), cls
    if key not in _stand_ins:
        _stand_ins[key] = cls(0)
        vars(_stand_ins[key]).update(fields)
        weakref.finalize(array, _stand_ins.pop, key)
    return _stand_ins[key]


def _axis(array: Any, axis: int, start: int) -> range:
    """The places, among the base array's items, that one axis of a view steps through."""
    step = array.strides[axis] // array.itemsize or 1
    return range(start, start + step * array.shape[axis], step)
