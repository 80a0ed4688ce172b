"""What the compiler needs to know of a class: its methods, and the fields that it always sets.

`IMPLEMENTATIONS` gives each built-in class the runtime's class whose methods stand in for its own.
"""

import ast
import builtins
import sys
from abc import ABC
from collections import Counter, OrderedDict, defaultdict, deque
from enum import Enum, EnumType, Flag, FlagBoundary, IntFlag
from fractions import Fraction
from functools import cached_property, lru_cache, reduce
from operator import or_
from types import FunctionType, MemberDescriptorType, SimpleNamespace
from typing import Any, Generic, Protocol

from oddsmith.compiler.contract import Unsupported
from oddsmith.compiler.frontend.analysis import attrs_classes, generated
from oddsmith.compiler.frontend.analysis.generated import is_generated
from oddsmith.compiler.frontend.analysis.source import definition_of, is_library, is_runtime
from oddsmith.compiler.ir.model import Box
from oddsmith.compiler.ir.types import INNER_LIST, Missing
from oddsmith.compiler.ir.words import NARROW
from oddsmith.compiler.runtime import (
    counters,
    decimals,
    dicts,
    errors,
    flags,
    fractions,
    hashing,
    lists,
    numbers,
    objects,
    queues,
    ranges,
    sets,
    strings,
)
from oddsmith.compiler.runtime.numpy import methods as numpy_methods

ABSENT = Missing.UNBOUND

IMPLEMENTATIONS: dict[type, type] = {
    bool: numbers.Int,
    int: numbers.Int,
    float: numbers.Float,
    str: strings.Str,
    list: lists.List,
    tuple: lists.Tuple,
    range: ranges.Range,
    dict: dicts.Dict,
    OrderedDict: dicts.OrderedDict,
    Counter: counters.CounterDict,
    defaultdict: dicts.DefaultDict,
    set: sets.MutableSet,
    frozenset: sets.FrozenSet,
    deque: queues.Deque,
    EnumType: objects.EnumClass,
    decimals.Decimal: decimals.Methods,
    Fraction: fractions.Rational,
    **numpy_methods.IMPLEMENTATIONS,
    Flag: flags.Flag,
    IntFlag: flags.IntFlag,
}
TABLES = (dict, OrderedDict, Counter, defaultdict)
TABLE_FIELDS = ("_keys", "_values", "_index", "_packed")
_ERRORS = {
    e for e in vars(builtins).values() if isinstance(e, type) and issubclass(e, BaseException)
}
_TRANSPARENT_BASES: tuple[Any, ...] = (object, ABC, Generic, Protocol, SimpleNamespace)


def lookup(cls: type, name: str, after: type | None = None) -> tuple[type, Any]:
    """The class that defines `name`, and what it defines, searching as Python does."""
    order = cls.__mro__ if after is None else cls.__mro__[cls.__mro__.index(after) + 1 :]
    for base in order:
        if base in IMPLEMENTATIONS:
            for part in IMPLEMENTATIONS[base].__mro__[:-1]:
                if name in vars(part):
                    return part, vars(part)[name]
            break
        base = errors.Error if base is BaseException else base
        if base not in _TRANSPARENT_BASES and base not in _ERRORS and name in vars(base):
            if vars(base)[name] is vars(Flag).get(name, ABSENT):
                continue  # Each class of flags is given a copy of the operators.
            return base, vars(base)[name]
    return object, ABSENT


def method(cls: type, name: str) -> Any:
    """A special method that has source to compile, or None."""
    owner, found = lookup(cls, name)
    if not isinstance(found, FunctionType):
        return None
    if is_generated(found):
        if name not in ("__init__", "__attrs_init__"):
            return None
        if "__attrs_attrs__" in vars(owner):
            return attrs_classes.initialiser(owner)
        return generated.dataclass_initialiser(owner)
    return None if is_library(found.__code__.co_filename) and not is_derived_order(found) else found


def is_users_method(cls: type, name: str) -> bool:
    return (found := method(cls, name)) is not None and not is_runtime(found.__code__.co_filename)


def is_derived_order(function: FunctionType) -> bool:
    """Whether `functools.total_ordering` supplied this comparison."""
    return function.__module__ == "functools" and "_from_" in function.__code__.co_name


def is_small_enum(cls: type) -> bool:
    """Whether its members fit a packed index, and are equal only to themselves."""
    if not issubclass(cls, Enum) or issubclass(cls, Flag) or len(cls) > hashing.MOST_PACKED:
        return False
    return not (is_users_method(cls, "__eq__") or is_users_method(cls, "__hash__"))


def record_fields(tag: type) -> tuple[str, ...]:
    return ("start", "stop", "step") if tag in (range, slice) else getattr(tag, "_fields", ())


def takes_any_field(cls: type) -> bool:
    return issubclass(cls, SimpleNamespace)


def compared_fields(cls: type, operation: str) -> list[str] | None:
    """The fields behind a dataclass's own `__eq__` or `__lt__`, if that is what it uses."""
    owner, found = lookup(cls, operation)
    return generated.fields_compared(owner, operation) if is_generated(found) else None


def is_frozen(cls: type) -> bool:
    options = getattr(cls, "__dataclass_params__", None)
    return bool(options.frozen) if options else attrs_classes.is_frozen(cls)


def forbids_setting(cls: type, name: str) -> bool:
    """A plain subclass of a frozen dataclass may have attributes of its own."""
    if hasattr(cls, "__dataclass_params__") and "__dataclass_params__" not in vars(cls):
        return is_frozen(cls) and name in (generated.field_names(cls) or ())
    return is_frozen(cls)


def cached_function(cls: type, name: str) -> Any:
    """The function behind a cached property, or None."""
    found = lookup(cls, name)[1]
    if isinstance(found, cached_property):
        return found.func
    is_slot = isinstance(found, MemberDescriptorType)
    return attrs_classes.cached_function(cls, name) if is_slot else None


def holds_contents(cls: type, name: str) -> bool:
    """Whether the runtime keeps a container's contents in this field."""
    if name == "default_factory":
        return issubclass(cls, defaultdict)
    return name == INNER_LIST or (name in TABLE_FIELDS and issubclass(cls, dict))


def extends_list(cls: type) -> bool:
    return issubclass(cls, list) and cls is not list


def extends_dict(cls: type) -> bool:
    """Whether this is a class of the model's, whose objects are hash tables with attributes."""
    return issubclass(cls, dict) and cls not in TABLES


def is_own(cls: type) -> bool:
    """Whether oddsmith implements the class. Its objects are typed by where they are made."""
    return cls in IMPLEMENTATIONS or cls.__module__.startswith(
        ("oddsmith.compiler.", "oddsmith.rules.", "oddsmith.engines.")
    )


def check_plain(cls: type) -> None:
    """Refuse a class whose objects are more than their attributes."""
    if is_own(cls) or cls in (SimpleNamespace, object):
        return
    for base in cls.__mro__:
        if base in _ERRORS:
            continue
        if base is list and not _reads_differently(cls):
            continue
        if base in TABLES:
            _check_overrides(cls, base)
            continue
        if base in _TRANSPARENT_BASES or (is_own(base) and base not in IMPLEMENTATIONS):
            continue
        if base in IMPLEMENTATIONS or _is_foreign(base):
            what = f"{base.__module__}.{base.__name__}".removeprefix("builtins.")
            raise Unsupported(
                f"a {what} object" if base is cls else f"{cls.__name__}, a subclass of {what},",
                "use plain numbers, lists, dicts and classes of your own",
            )
        attrs_classes.check_fields(base)
        for hook in ("__new__", "__getattr__", "__getattribute__", "__setattr__", "__del__"):
            if hook in vars(base) and not is_generated(vars(base)[hook]):
                raise Unsupported(f"{base.__name__}.{hook}", "use plain attributes")


def _check_overrides(cls: type, base: type) -> None:
    """The runtime walks any dict directly. Only `dict` itself never calls an overriding method."""
    names = {"__iter__", "__len__", "keys", "values", "items", "_at"}
    if base is not dict:
        names |= {"__getitem__", "__setitem__", "__delitem__", "__contains__"}
        names |= {"get", "pop", "copy", "update", *["__missing__"] * (base is Counter)}
    for name in sorted(names):
        if not is_own(lookup(cls, name)[0]):
            raise Unsupported(
                f"{cls.__name__}.{name}, which overrides that of {base.__name__},",
                "give the method another name, or keep the dict in an attribute",
            )


def _reads_differently(cls: type) -> bool:
    """The runtime reads any list's items directly."""
    return any(is_users_method(cls, name) for name in ("__getitem__", "__iter__", "__len__"))


def _is_foreign(cls: type) -> bool:
    """Whether the class is a library's or is written in C."""
    file = getattr(sys.modules.get(cls.__module__), "__file__", None)
    heap_type = cls.__flags__ & (1 << 9)
    named = getattr(sys.modules.get(cls.__module__), cls.__name__, None) is cls
    return (
        not heap_type
        or (named and is_library(file or ""))
        or (named and cls.__module__ in sys.builtin_module_names)
    )


@lru_cache(maxsize=1024)
def always_set(cls: type, name: str) -> bool:
    """Whether the field is set before anything can read it, so that it needs no check."""
    if cls is Box or is_own(cls) or holds_contents(cls, name):
        return True
    if cls is StopIteration:
        return name == "value"
    initialiser = method(cls, "__init__")
    return initialiser is not None and name in _set_at_once(cls, initialiser)


@lru_cache(maxsize=1024)
def _set_at_once(cls: type, initialiser: FunctionType) -> set[str]:
    """Definite assignment: the fields that `__init__` sets before `self` can escape or be read."""
    try:
        node = definition_of(initialiser.__code__)
    except Unsupported:
        return set()
    if isinstance(node, ast.Lambda) or not node.args.args:
        return set()
    own, sure = node.args.args[0].arg, set()
    for statement in node.body:
        if is_runtime(initialiser.__code__.co_filename):
            sure |= {n.value for n in ast.walk(statement) if isinstance(n, ast.Constant)}
            continue
        nodes = list(ast.walk(statement))
        uses = [n for n in nodes if isinstance(n, ast.Name) and n.id in (own, "super")]
        fields = [n for n in nodes if isinstance(n, ast.Attribute) and n.value in uses]
        simple = isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value is not None
        settled = [
            n
            for n in fields
            if (n.attr in sure or (simple and isinstance(n.ctx, ast.Store)))
            and not isinstance(lookup(cls, n.attr)[1], property)
        ]
        if len(settled) < len(uses) or any(isinstance(n, ast.Return) for n in nodes):
            break
        sure |= {n.attr for n in settled}
    return {name for name in sure if isinstance(name, str)}


def check_enum(cls: type[Enum]) -> None:
    """Refuse flags unless each union of them is a member whose value is that union."""
    if not issubclass(cls, Flag):
        return
    held = [each.value for each in cls.__members__.values()]
    if not all(type(each) is int and 0 <= each < NARROW for each in held):
        raise Unsupported(f"{cls.__name__}, a Flag with such values,", "number them with auto()")
    if reduce(or_, held, 0) != named_bits(cls) or vars(cls)["_boundary_"] is FlagBoundary.EJECT:
        raise Unsupported(f"{cls.__name__}, a Flag with unnamed bits,", "give each bit a member")


def named_bits(cls: type[Flag]) -> int:
    return sum(each.value for each in cls)
