"""A model's identity: a digest of all that its results depend on, for the keys of caches.

There are three kinds of evidence, and `identity` takes them all:

- the files that loading read (`of_files`), which is all there is before a model is compiled;
- the compiled code with its loaded data (a program's `fingerprint`), which ignores comments;
- every function and object that the model can reach, for a notebook's variables and for CPython.

Whichever of them a cache on disk goes by, its key is a `cache_key`, which adds oddsmith's own code.
"""

import builtins
import dis
import hashlib
import random
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from enum import Enum
from functools import cached_property
from types import (
    BuiltinFunctionType,
    CodeType,
    FunctionType,
    GetSetDescriptorType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any

import numpy as np

from oddsmith.compiler.contract import Unsupported
from oddsmith.compiler.frontend.analysis.source import import_helper
from oddsmith.engines.cpython.reach import is_users_module, nested_code
from oddsmith.engines.edition import digest_of_code
from oddsmith.engines.models.model import Model
from oddsmith.engines.models.user_code import is_users
from oddsmith.files import digest_of

_ATOMS = (type(None), bool, int, float, complex, str, bytes, range, slice, type(...))
# Libraries whose results depend on their arguments alone, apart from the names below.
_PURE = {
    *("abc", "array", "bisect", "builtins", "cmath", "collections", "contextlib", "copy"),
    *("copyreg", "dataclasses", "decimal", "enum", "fractions", "functools", "heapq"),
    *("itertools", "json", "math", "numbers", "numpy", "oddsmith", "operator", "queue", "random"),
    *("re", "reprlib", "statistics", "string", "textwrap", "thread", "types", "typing"),
}
_READERS = {
    *("open", "input", "eval", "exec", "globals", "__import__", "table", "rows_beside"),
    *("load", "loadtxt", "genfromtxt", "fromfile", "fromregex", "memmap"),
    *("simulate", "solve", "sweep", "tune", "phase", "price"),
}


class Unknowable(Exception):
    """The model may depend on something that cannot be seen before it runs. It is named."""


def cache_key(*parts: object) -> str:
    """The `repr` of each part must show all that matters about it."""
    installation = digest_of_code(), np.__version__, sys.version_info[:3]
    return hashlib.sha256(repr((installation, parts)).encode()).hexdigest()


def of_files(model: Model) -> object:
    return [digest_of(file) for file in model.files], repr(model.changes)


def identity(
    model: Model,
    arguments: Mapping[str, Any],
    defines: Mapping[str, Any],
    fingerprint: Callable[[Mapping[str, Any]], str] | None,
) -> object:
    """`fingerprint` is that of the model's program, if it compiles. Raises `Unknowable`."""
    files, compiled, reachable = of_files(model), None, _Digest()
    with suppress(Unsupported):
        compiled = fingerprint and fingerprint(arguments)
    try:
        bots = [(bot.name, bot.function, bot.settings) for bot in model.bots]
        reachable.add((model.function, arguments, defines, bots))
    except Exception as error:  # The designer's objects may do anything when they are taken apart.
        if compiled:
            return files, compiled  # What compiles reads nothing as it runs.
        if isinstance(error, Unknowable):
            raise
        raise Unknowable("data that cannot be compared") from error
    return files, compiled, reachable.text()


class _Digest:
    """Of everything that can be reached from the values added: code, variables and data."""

    def __init__(self) -> None:
        self._hash = hashlib.sha256()
        self._seen: dict[int, tuple[int, object]] = {}

    def text(self) -> str:
        return self._hash.hexdigest()

    def add(self, value: Any) -> None:
        pending = [value]
        while pending:
            value = pending.pop()
            if type(value) in _ATOMS:
                mark = repr(value)
            elif id(value) in self._seen:
                mark = f"@{self._seen[id(value)][0]}"
            else:
                self._seen[id(value)] = len(self._seen), value
                parts = list(_parts(value))
                mark = f"{type(value).__qualname__}/{len(parts)}"
                pending += parts
            self._hash.update(mark.encode(errors="backslashreplace") + b"\0")


def _parts(value: Any) -> Iterable[Any]:
    if type(value) in (list, tuple):
        return list(value)
    if type(value) in (dict, MappingProxyType):
        return list(value.items())
    if type(value) in (set, frozenset):
        return sorted(value, key=repr)
    if isinstance(value, CodeType):
        return value.co_code, value.co_consts, value.co_names, value.co_exceptiontable
    if isinstance(value, ModuleType):
        return _variables(value) if is_users_module(value) else [_library(value.__name__, "")]
    if isinstance(value, FunctionType):
        return _function_parts(value)
    if isinstance(value, type):
        module = sys.modules.get(value.__module__)
        if module is None or is_users_module(module):
            return value.__name__, value.__bases__, *_variables(value)
        return _library(value.__module__, value.__qualname__), getattr(value, "_fields", None)
    if isinstance(value, BuiltinFunctionType):
        owner = value.__self__
        if owner is None or isinstance(owner, ModuleType):
            return [_library(value.__module__ or "builtins", value.__name__)]
        return owner, value.__name__
    if isinstance(value, MethodType | classmethod | staticmethod | property | cached_property):
        return [
            getattr(value, part, None) for part in ("__self__", "__func__", "fget", "fset", "func")
        ]
    if isinstance(value, MemberDescriptorType | GetSetDescriptorType):
        return [value.__name__]
    if isinstance(value, random.Random):  # Every one draws from the trial's stream.
        return [type(value)]
    if isinstance(value, Enum):
        return type(value), value.name, value.value, *_variables(value)
    if hasattr(value, "__wrapped__"):
        return type(value), value.__wrapped__
    pieces = value.__reduce_ex__(4)
    if isinstance(pieces, str):
        return type(value), pieces
    return *pieces[:3], *(None if each is None else list(each) for each in pieces[3:5])


def _variables(owner: Any) -> list[tuple[str, Any]]:
    """Python's own bookkeeping is left out."""
    return [
        (name, value)
        for name, value in vars(owner).items()
        if name != "_abc_impl"
        and (not name.startswith("__") or isinstance(value, FunctionType | staticmethod))
    ]


def _function_parts(function: FunctionType) -> list[Any]:
    code = function.__code__
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    if not is_users(code.co_filename) and not code.co_filename.startswith("<"):
        # A decorator's wrapper holds the designer's function.
        return [_library(function.__globals__.get("__name__", ""), code.co_name), cells]
    parts = [code, cells, function.__defaults__, function.__kwdefaults__, vars(function)]
    steps = [step for each in nested_code(code) for step in dis.get_instructions(each)]
    for step in steps:
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            name = step.argval
            parts.append(function.__globals__.get(name, vars(builtins).get(name)))
        elif step.opname == "IMPORT_NAME":
            parts.append(import_helper(step.argval))
        elif step.opname in ("LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM") and step.argval in _READERS:
            modules = [each for each in (*parts, *cells) if isinstance(each, ModuleType)]
            if any(hasattr(each, step.argval) and not is_users_module(each) for each in modules):
                raise Unknowable(step.argval)
    return parts


def _library(module: str, name: str) -> str:
    if module.partition(".")[0].lstrip("_") not in _PURE or name in _READERS:
        raise Unknowable(name or module)
    return f"{module}.{name}"
