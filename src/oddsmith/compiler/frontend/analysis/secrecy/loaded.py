"""Gives abstract values to what was made while loading: functions, classes, tables, globals."""

import builtins
import collections
import dataclasses
import functools
import itertools
import sys
from collections.abc import Hashable
from enum import Enum
from types import FunctionType, MethodType
from typing import Any

from oddsmith.compiler.contract import Unsupported
from oddsmith.compiler.frontend.analysis.scopes import scope_of
from oddsmith.compiler.frontend.analysis.secrecy.expressions import Expressions
from oddsmith.compiler.frontend.analysis.secrecy.facts import Facts, Function, Known
from oddsmith.compiler.frontend.analysis.secrecy.heap import (
    ITEMS,
    KEYS,
    PLAIN,
    Site,
    Value,
    joined,
    sites,
    taints,
)
from oddsmith.compiler.frontend.analysis.source import definition_of, is_library, is_runtime
from oddsmith.rules.deck import Deck

CHANGED = "[changed]"  # In the heap: the loaded objects that the game changes.
_MOST_LOADED = 300  # Of a container's items, which mostly are alike.


class LoadedValues(Expressions):
    def __init__(self, facts: Facts) -> None:
        super().__init__(facts)
        self._loaded: dict[int, tuple[object, Value]] = {}

    def loaded(self, thing: Any) -> Value:
        if thing is None or isinstance(thing, int | float | str | range):
            return PLAIN
        if id(thing) in self._loaded:
            return self._loaded[id(thing)][1]
        if isinstance(thing, MethodType) and is_users(thing.__func__):
            return self.bound_to(self.loaded(thing.__func__), self.loaded(thing.__self__))
        if isinstance(thing, functools.partial):
            return self.bound_to(self.loaded(thing.func), *map(self.loaded, thing.args))
        if is_users(function := getattr(thing, "__wrapped__", thing)) and not is_users(thing):
            return self.loaded(function)
        if is_users(thing):
            return self._function(thing)
        is_data = isinstance(
            thing, list | tuple | dict | set | frozenset | collections.deque | Deck
        )
        if isinstance(thing, type) or not (is_data or is_users_class(type(thing))):
            return frozenset([Known(thing)])
        # Items of one class are one site, which keeps the sets small.
        site = Site((id(thing) if is_data else "loaded",), type(thing))
        self._loaded[id(thing)] = thing, frozenset([site])
        self.facts.has_secrets |= site.is_hand
        parts: list[tuple[Hashable, Any]] = list(getattr(thing, "__dict__", {}).items())
        if isinstance(thing, Enum):
            parts = [("value", thing.value)]
        elif isinstance(thing, dict):
            pairs = list(itertools.islice(thing.items(), _MOST_LOADED))
            parts += [(KEYS, key) for key, _ in pairs]
            parts += [(key if type(key) is str else ITEMS, held) for key, held in pairs]
        elif site.is_container:
            parts += [(ITEMS, each) for each in itertools.islice(thing, _MOST_LOADED)]
        for key, part in parts:
            self.heap.put(site, key, self.loaded(part))
        return frozenset([site])

    def _function(self, function: FunctionType) -> Value:
        try:
            scope = scope_of(definition_of(function.__code__), function.__code__.co_filename)
        except Unsupported:
            return frozenset([Known(function)])
        self._loaded[id(function)] = function, PLAIN  # A default may be the function itself.
        names = scope.parameters[: function.__code__.co_argcount][::-1]
        given = dict(zip(names, (function.__defaults__ or ())[::-1])) | (
            function.__kwdefaults__ or {}
        )
        defaults = tuple((name, self.loaded(each)) for name, each in given.items())
        self._loaded[id(function)] = (
            function,
            frozenset([Function(scope, function, None, (), defaults)]),
        )
        return self._loaded[id(function)][1]

    def bound_to(self, callee: Value, *given: Value) -> Value:
        """Only the objects are kept, so that there is an end to such atoms."""
        held = tuple(frozenset(sites(each)) for each in given)
        return taints(joined(given)).union(
            dataclasses.replace(each, bound=(*each.bound, *held))
            if type(each) is Function
            else each
            for each in callee
        )

    def outside(self, name: str, value: Value | None = None) -> Value:
        home = self.frame.function.home
        cells = dict(zip(home.__code__.co_freevars, home.__closure__ or ()))
        owner = id(cells.get(name, home.__globals__))
        try:
            thing = cells[name].cell_contents if name in cells else home.__globals__[name]
        except (KeyError, ValueError):
            thing = vars(builtins).get(name)
        found = self.heap.add(owner, name, self.loaded(thing) | (value or PLAIN))
        changed = self.heap.read(CHANGED, ITEMS)
        if value is not None or not changed.isdisjoint(self.heap.reached(found, True)):
            self.facts.shared[name] = home, owner
        return found


def is_users(thing: Any) -> bool:
    if not isinstance(thing, FunctionType):
        return False
    file = thing.__code__.co_filename
    return not (is_runtime(file) or is_library(file) or file == "<string>")


def is_users_class(cls: type) -> bool:
    module = cls.__module__.partition(".")[0]
    is_library_class = module in (*sys.stdlib_module_names, "numpy")
    return not is_library_class and not cls.__module__.startswith("oddsmith.rules")
