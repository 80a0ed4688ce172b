"""Reads the fields of dataclasses and named tuples, and writes source for their constructors.

The libraries make those functions with `exec`, which leaves no source for the compiler to read.
"""

import dataclasses
import linecache
from functools import lru_cache
from pathlib import PurePath
from types import FunctionType
from typing import Any

from oddsmith.compiler.contract import Unsupported
from oddsmith.compiler.runtime.primitives import pack, set_field

_FILE = "<oddsmith generated"


def is_generated(function: object) -> bool:
    """Whether `dataclass`, `namedtuple` or `attrs` wrote this function."""
    return isinstance(function, FunctionType) and _is_generated_file(function.__code__.co_filename)


@lru_cache(maxsize=1024)
def _is_generated_file(file: str) -> bool:
    by_attrs = file.startswith("<attrs generated") or PurePath(file).match("attr/_make.py")
    return by_attrs or file == "<string>"


def is_written_out(function: FunctionType) -> bool:
    """Whether this module wrote the function."""
    return function.__code__.co_filename.startswith(_FILE)


def field_names(cls: type) -> list[str] | None:
    """The fields of a dataclass or an attrs class."""
    if dataclasses.is_dataclass(cls):
        return [each.name for each in dataclasses.fields(cls)]
    declared = getattr(cls, "__attrs_attrs__", None)
    return None if declared is None else [each.name for each in declared]


def fields_compared(owner: type, operation: str) -> list[str] | None:
    """The fields behind the generated comparisons of the class that `owner` is or extends."""
    if dataclasses.is_dataclass(owner):
        return [each.name for each in dataclasses.fields(owner) if each.compare]
    declared = getattr(owner, "__attrs_attrs__", None)
    kind = "eq" if operation == "__eq__" else "order"
    return None if declared is None else [each.name for each in declared if getattr(each, kind)]


@lru_cache(maxsize=256)
def dataclass_initialiser(cls: type) -> FunctionType:
    """The `__init__` of a dataclass, written out so that it can be compiled."""
    space: dict[str, Any] = {"_set_field_": set_field, "_unset_": dataclasses.MISSING}
    positional: list[str] = []
    named: list[str] = []
    body, passed_on = [], []
    real = dataclasses.fields(cls)
    accepted = vars(cls)["__init__"].__code__.co_varnames
    for each in vars(cls)["__dataclass_fields__"].values():
        name, value = each.name, each.name
        if each not in real and name not in accepted:
            continue
        made = each.default_factory is not dataclasses.MISSING
        space[f"_default_{name}"], space[f"_make_{name}"] = each.default, each.default_factory
        optional = made or each.default is not dataclasses.MISSING
        if each.init:
            (named if each.kw_only else positional).append(name + f"=_default_{name}" * optional)
            value = f"_make_{name}() if {name} is _unset_ else {name}" if made else name
        else:
            value = f"_make_{name}()" if made else f"_default_{name}"
        if each not in real:
            passed_on.append(name)
        elif each.init or optional:
            body.append(f"_set_field_(_self_, {name!r}, {value})")
    if hasattr(cls, "__post_init__"):
        body.append(f"_self_.__post_init__({', '.join(passed_on)})")
    signature = ", ".join(["_self_", *positional, *["*"] * bool(named), *named])
    text = f"def __init__({signature}):\n" + "".join(f"    {line}\n" for line in [*body, "pass"])
    return compiled("__init__", text, space)


@lru_cache(maxsize=256)
def named_tuple_maker(cls: Any) -> FunctionType:
    if not is_generated(cls.__new__):
        raise Unsupported(f"{cls.__name__}.__new__", "build the tuple in a function")
    defaults = dict(zip(cls._fields[::-1], (cls.__new__.__defaults__ or ())[::-1]))
    signature = ", ".join(
        name + f"=_defaults_[{name!r}]" * (name in defaults) for name in cls._fields
    )
    text = f"def make({signature}):\n    return _pack_(_class_, {', '.join(cls._fields)})\n"
    return compiled("make", text, {"_defaults_": defaults, "_pack_": pack, "_class_": cls})


def compiled(name: str, text: str, space: dict[str, Any]) -> FunctionType:
    """Define a function from text, and put the text where `source.py` will find it."""
    file = f"{_FILE} {hash(text)}>"
    linecache.cache[file] = (len(text), None, text.splitlines(keepends=True), file)
    exec(compile(text, file, "exec"), space)
    return space[name]  # type: ignore[no-any-return]
