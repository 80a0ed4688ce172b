"""A digest of all that a model's results depend on, so that a changed one reuses nothing."""

import builtins
import dis
import hashlib
import random
import sys
from collections.abc import Iterable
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

from oddsmith.compiler.contract import Unsupported
from oddsmith.compiler.frontend.analysis.source import import_helper
from oddsmith.engines.cpython.reach import is_users_module, nested_code
from oddsmith.engines.models.user_code import is_users
from oddsmith.engines.sample.job import Job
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


def identity(job: Job, program: Any) -> str:
    """`program` is the job's compiled code, or None."""
    digest = _Digest()
    model = job.model
    for file in dict.fromkeys([model.file, *model.files_read, *model.tables.files]):
        digest.add(file and digest_of(file))
    digest.add(repr(model.changes))
    fingerprint = None
    with suppress(Unsupported):
        fingerprint = program and program.fingerprint(job.arguments)
    try:
        reach = _reach(job)
    except Unknowable:
        if fingerprint is None:
            raise
        reach = None  # What compiles reads nothing as it runs.
    digest.add((fingerprint, reach))
    return digest.text()


def _reach(job: Job) -> str:
    digest = _Digest()
    try:
        bots = [(bot.name, bot.function, bot.settings) for bot in job.model.bots]
        digest.add((job.model.function, job.arguments, job.defines, bots))
    except Unknowable:
        raise
    except Exception as error:  # The designer's objects may do anything when they are taken apart.
        raise Unknowable("data that cannot be compared") from error
    return digest.text()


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
