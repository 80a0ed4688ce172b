"""Walks the object graph from a model's function, to find its mutable state and its functions.

On the way it swaps in a stand-in for whatever would make trials depend on each other or on the
process: a random generator, a set with its hash order, or an iterator made while loading.
"""

import dis
import functools
import importlib.util
import sys
from array import array
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from itertools import tee
from types import (
    BuiltinMethodType,
    CodeType,
    FunctionType,
    GeneratorType,
    MemberDescriptorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
)
from typing import Any

import numpy as np

from oddsmith.compiler.contract import Place
from oddsmith.compiler.frontend.analysis.source import import_helper
from oddsmith.engines.cpython import holders
from oddsmith.engines.cpython.holders import Holder, NamespaceHolder, identical
from oddsmith.engines.cpython.set_order import ordered
from oddsmith.engines.models.user_code import is_users, place_of_frame

_ATOMS = {type(None), bool, int, float, complex, str, bytes, range, object}
_CACHED = type(functools.cache(len))
_GENERATORS = (np.random.Generator, np.random.RandomState, np.random.BitGenerator)
# Libraries whose objects are plain data. Those of any other library are left alone.
_PLAIN_LIBRARIES = ("argparse", "collections", "oddsmith.rules", "queue", "types")
_PLAIN_ITERATORS = (
    *("count", "cycle", "repeat", "product", "permutations", "combinations", "reversed"),
    *(f"{kind}_iterator" for kind in ("list", "range", "tuple", "str", "str_ascii", "set")),
    *(f"dict_{part}iterator" for part in ("key", "value", "item")),
    "list_reverseiterator",
)
# These may call a function that draws, so their items cannot be kept for the next trial.
_LAZY_ITERATORS = (GeneratorType, map, filter, zip, enumerate, type(iter(int, 1)))


class Rewindable:
    """Stands in for an iterator made while loading, such as `itertools.count()`."""

    def __init__(self, source: Iterator[Any]) -> None:
        (self._start,) = tee(source, 1)
        self.read_at: Place | None = None
        self.rewind()

    def rewind(self) -> None:
        self._position = self._start.__copy__()  # type: ignore[attr-defined]

    def __iter__(self) -> "Rewindable":
        return self

    def __next__(self) -> Any:
        self.read_at = self.read_at or place_of_frame(sys._getframe())
        return next(self._position)


class ReachableObjects:
    """`stand_in` gives the replacement for a value, or the value. `stack` undoes the changes."""

    def __init__(self, stand_in: Callable[[Any], Any], stack: ExitStack) -> None:
        self._stand_in, self._stack = stand_in, stack
        self._seen: dict[int, tuple[Any, Any]] = {}
        self._variables: dict[int, NamespaceHolder] = {}
        self._pending: deque[tuple[str, Any]] = deque()
        self.holders: list[Holder] = []
        self.functions: list[FunctionType] = []
        self.caches: list[Any] = []
        self.iterators: list[Rewindable] = []
        self.numpy_generators: list[Any] = []
        self.running_generators: list[str] = []

    def add(self, value: Any, name: str) -> Any:
        """Walk from `value`, and give what the model should use in its place."""
        replacement = self._adopt(value, name)
        while self._pending:
            self._explore(*self._pending.popleft())
        return replacement

    def first_use(self, name: str) -> Place:
        """Of a variable or an attribute that the walk has named."""
        codes = [each for function in self.functions for each in nested_code(function.__code__)]
        for code in codes:
            for step in dis.get_instructions(code):
                if step.argval == name.rpartition(".")[2] and step.positions:
                    return Place(code.co_filename, step.positions.lineno or code.co_firstlineno)
        return Place(codes[0].co_filename, codes[0].co_firstlineno)

    def _adopt(self, value: Any, name: str) -> Any:
        if type(value) in _ATOMS:
            return value
        if id(value) not in self._seen:
            replacement = self._stand_in(value)
            if replacement is value:
                replacement = self._rebuilt(value, name)
                self._pending.append((name, replacement))
            elif isinstance(value, _GENERATORS):  # A library's object may still hold it.
                self.numpy_generators.append(value)
            self._seen[id(value)] = value, replacement
        return self._seen[id(value)][1]

    def _rebuilt(self, value: Any, name: str) -> Any:
        """What cannot be changed in place is made again, if it holds something to replace."""
        if type(value) in (set, frozenset):
            return ordered(type(value)(self._adopt(item, name) for item in value))
        if isinstance(value, tuple):
            items = [self._adopt(item, name) for item in value]
            return value if identical(items, value) else tuple.__new__(type(value), items)
        if type(value) is functools.partial:
            function, *fixed = (self._adopt(part, name) for part in (value.func, *value.args))
            keywords = {key: self._adopt(item, name) for key, item in value.keywords.items()}
            return functools.partial(function, *fixed, **keywords)
        if type(value) is staticmethod:
            return staticmethod(self._adopt(value.__func__, name))
        if isinstance(value, BuiltinMethodType | MethodWrapperType):
            owner = self._adopt(value.__self__, name)
            return value if owner is value.__self__ else getattr(owner, value.__name__)
        if type(value).__name__ in _PLAIN_ITERATORS and not is_users_class(type(value)):
            self.iterators.append(Rewindable(value))
            return self.iterators[-1]
        return ordered(value)

    def _explore(self, name: str, value: Any) -> None:
        if isinstance(value, FunctionType):
            self._explore_function(name, value)
        elif isinstance(value, ModuleType):
            if is_users_module(value):
                self._adopt_variables(f"{value.__name__}.", vars(value), list(vars(value)))
        elif isinstance(value, type):
            if is_users_class(value):
                self._adopt(value.__bases__, name)
                self._adopt_variables(f"{value.__name__}.", value, list(vars(value)))
        elif isinstance(value, _GENERATORS):
            self.numpy_generators.append(value)
        elif isinstance(value, _LAZY_ITERATORS) or type(value).__module__ == "itertools":
            self.running_generators.append(name)
        elif isinstance(value, MethodType | classmethod | property | functools.cached_property):
            for part in ("__self__", "__func__", "fget", "fset", "func"):
                self._adopt(getattr(value, part, None), name)
        elif isinstance(value, _CACHED):
            self._adopt(value.__wrapped__, name)
            self.caches.append(value)
        else:
            self._explore_data(name, value)

    def _explore_data(self, name: str, value: Any) -> None:
        if isinstance(value, list | deque):
            self._hold(holders.ListHolder(name, value))
        elif isinstance(value, dict):
            self._hold(holders.DictHolder(name, value))
            if isinstance(value, defaultdict):
                self._replace_in(holders.SlotsHolder(name, value, ["default_factory"]))
        elif isinstance(value, set):
            self.holders.append(holders.SetHolder(name, value))
        elif isinstance(value, np.ndarray | array | bytearray):
            self.holders.append(holders.ArrayHolder(name, value))
        cls = type(value)
        if is_users_class(cls) or cls.__module__.startswith(_PLAIN_LIBRARIES):
            self._adopt(cls, name)
            self._adopt(getattr(value, "__dict__", None), name)
            members = [each for base in cls.__mro__ for each in vars(base).values()]
            slots = [each.__name__ for each in members if type(each) is MemberDescriptorType]
            if slots and hasattr(cls, "__slots__"):
                self._hold(holders.SlotsHolder(name, value, slots))

    def _explore_function(self, name: str, function: FunctionType) -> None:
        code = function.__code__
        if not is_users(code.co_filename) and self.functions:
            self._adopt(getattr(function, "__wrapped__", None), name)
            return
        self.functions.append(function)
        self._adopt(vars(function), function.__name__)
        defaults = ["__defaults__", "__kwdefaults__"]
        self._replace_in(
            holders.SlotsHolder(f"a default of {function.__name__}", function, defaults)
        )
        for variable, cell in zip(code.co_freevars, function.__closure__ or ()):
            if id(cell) not in self._seen:
                self._seen[id(cell)] = cell, cell
                self._hold(holders.SlotsHolder(variable, cell, ["cell_contents"]))
        # Only the names in use are followed: a notebook's globals hold much else.
        names = [name for each in nested_code(code) for name in each.co_names]
        if {"globals", "eval", "exec"} & set(names):
            names = list(function.__globals__)
        self._adopt_variables("", function.__globals__, names)
        for module in _imported_helpers(code):
            self._adopt(module, module.__name__)

    def _adopt_variables(self, prefix: str, owner: dict[str, Any] | type, names: list[str]) -> None:
        if id(owner) not in self._variables:
            self._variables[id(owner)] = NamespaceHolder(prefix, owner)
            self.holders.append(self._variables[id(owner)])
        variables = self._variables[id(owner)]
        for name in names:
            value = variables.thing.get(name)
            is_pythons = name.startswith("_") and name.endswith("_") and not callable(value)
            if not is_pythons and (new := self._adopt(value, prefix + name)) is not value:
                self._seen[id(new)] = new, new
                self._stack.callback(variables.set, name, value)
                variables.set(name, new)

    def _hold(self, holder: Holder) -> None:
        self._replace_in(holder)
        self.holders.append(holder)

    def _replace_in(self, holder: Holder) -> None:
        contents = holder.read()
        adopted = [self._adopt(item, holder.name) for item in contents]
        if not identical(adopted, contents):
            self._stack.callback(holder.write, contents)
            holder.write(adopted)


def nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def is_users_module(module: ModuleType) -> bool:
    file = vars(module).get("__file__")
    return is_users(file) if isinstance(file, str) else module.__name__ == "__main__"


def is_users_class(cls: type) -> bool:
    module = sys.modules.get(cls.__module__)
    return module is None or is_users_module(module)


def _imported_helpers(code: CodeType) -> Iterator[ModuleType]:
    """The designer's modules that `code` imports as it runs. They load now, before any trial."""
    for each in nested_code(code):
        for step in dis.get_instructions(each):
            if step.opname == "IMPORT_NAME" and step.argval:
                with suppress(Exception):  # The trial that makes this import will report it.
                    spec = importlib.util.find_spec(step.argval)
                    if spec and spec.has_location and is_users(str(spec.origin)):
                        yield import_helper(step.argval)
