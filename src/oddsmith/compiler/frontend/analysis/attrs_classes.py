"""Writes compilable source for the methods that `attrs` generates.

Its classes are recognised by their attributes, so `attrs` need not be installed.
"""

import inspect
import sys
from collections.abc import Callable
from functools import lru_cache
from types import FunctionType
from typing import Any

from oddsmith.compiler.contract import Unsupported
from oddsmith.compiler.frontend.analysis.generated import compiled, is_generated
from oddsmith.compiler.runtime.primitives import Absent, set_field


def is_declared(cls: type) -> bool:
    return hasattr(cls, "__attrs_attrs__")


def is_field(thing: object) -> bool:
    """Whether this is the description of a field, which a validator is given."""
    return _kind(thing) == "Attribute"


def is_evolve(function: FunctionType) -> bool:
    return function.__name__ == "evolve" and function.__module__.startswith("attr.")


def is_frozen(cls: type) -> bool:
    return getattr(cls.__setattr__, "__name__", "") == "_frozen_setattrs"


def check_fields(cls: type) -> None:
    for each in vars(cls).get("__attrs_attrs__", ()):
        if each.eq_key or each.order_key:
            raise Unsupported(f"comparing {cls.__name__}.{each.name} by a key", "write the method")
    if _held_by(vars(cls).get("__getattr__")).get("original_getattr"):
        raise Unsupported(f"{cls.__name__}.__getattr__", "use plain attributes")


def cached_function(cls: type, name: str) -> Any:
    """With slots, a cached property becomes a slot that `__getattr__` fills."""
    for base in cls.__mro__:
        if found := _held_by(vars(base).get("__getattr__")).get("cached_properties", {}).get(name):
            return found
    return None


def shown_fields(cls: Any) -> list[str] | None:
    """The fields in its repr, if that is written as a dataclass's would be."""
    fields = [each for each in cls.__attrs_attrs__ if each.repr]
    is_usual = all(each.repr is True and each.init for each in fields)
    return [each.name for each in fields] if is_usual and ">." not in cls.__qualname__ else None


@lru_cache(maxsize=256)
def initialiser(cls: Any) -> FunctionType:
    source = _Source()
    positional: list[str] = []
    named: list[str] = []
    if hasattr(cls, "__attrs_pre_init__"):
        if len(inspect.signature(cls.__attrs_pre_init__).parameters) > 1:
            raise Unsupported("__attrs_pre_init__ with arguments", "use __attrs_post_init__")
        source.lines.append("_self_.__attrs_pre_init__()")
    fields = [each for each in cls.__attrs_attrs__ if each.init or _has_default(each)]
    for each in fields:
        value = parameter = each.alias
        if _kind(each.default) == "Factory":
            made = f"{source.name(each.default.factory)}({'_self_' * each.default.takes_self})"
            value = f"({made} if {value} is _absent_ else {value})" if each.init else made
            parameter += "=_absent_"
        elif _has_default(each):
            value = value if each.init else source.name(each.default)
            parameter += f"={source.name(each.default)}"
        if each.init:
            (named if each.kw_only else positional).append(parameter)
        source.store(each, source.converted(each, each.converter, value))
    for each in fields:
        source.lines += source.checks(each, each.validator, f"_self_.{each.name}")
    if hasattr(cls, "__attrs_post_init__"):
        source.lines.append("_self_.__attrs_post_init__()")
    return source.function("__init__", ["_self_", *positional, *["*"] * bool(named), *named])


@lru_cache(maxsize=1024)
def setter(cls: type, name: str) -> FunctionType | None:
    """What converts and validates a field when it is assigned to, if anything does."""
    hooks = _held_by(cls.__setattr__).get("sa_attrs", {})
    if name not in hooks:
        return None
    (field, hook), source = hooks[name], _Source()
    source.run_hook(field, hook)
    source.store(field, "value")
    return source.function("__setattr__", ["_self_", "value"])


def arguments_by_field(cls: Any) -> dict[str, str]:
    return {each.name: each.alias for each in cls.__attrs_attrs__ if each.init}


class _Source:
    """The text of one generated function, and the objects that it names."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._space: dict[str, Any] = {"_set_field_": set_field, "_absent_": Absent}

    def name(self, thing: object) -> str:
        self._space[name := f"_{len(self._space)}_"] = thing
        return name

    def function(self, name: str, parameters: list[str]) -> FunctionType:
        body = "".join(f"    {line}\n" for line in [*self.lines, "pass"])
        return compiled(name, f"def {name}({', '.join(parameters)}):\n{body}", self._space)

    def store(self, field: Any, value: str) -> None:
        self.lines.append(f"_set_field_(_self_, {field.name!r}, {value})")

    def run_hook(self, field: Any, hook: Callable[..., Any]) -> None:
        match hook.__name__ if hook.__module__ == "attr.setters" else None:
            case "wrapped_pipe":
                for each in inspect.getclosurevars(hook).nonlocals["setters"]:
                    self.run_hook(field, each)
            case "convert" if field.converter in (set, frozenset):
                # The CPython engine cannot reach this call, to give the set its order.
                raise Unsupported(f"setting {field.name}, which converts to a set,", "use a lambda")
            case "convert":
                self.lines.append(f"value = {self.converted(field, field.converter, 'value')}")
            case "validate":
                self.lines += self.checks(field, field.validator, "value")
            case "frozen":
                self.lines.append("raise AttributeError")
            case _:
                self.lines.append(f"value = {self.name(hook)}(_self_, {self.name(field)}, value)")

    def converted(self, field: Any, converter: Any, value: str) -> str:
        if converter is None:
            return value
        if _kind(converter) == "Converter":
            more = (
                ", _self_" * converter.takes_self + f", {self.name(field)}" * converter.takes_field
            )
            return f"{self.name(converter.converter)}({value}{more})"
        return f"{self.name(converter)}({value})"

    def checks(self, field: Any, validator: Any, value: str) -> list[str]:
        if validator is None or sys.modules["attr"].validators.get_disabled():
            return []
        error = "ValueError"
        match _kind(validator):
            case None:
                return [f"{self.name(validator)}(_self_, {self.name(field)}, {value})"]
            case "_AndValidator":
                return [
                    ln for each in validator._validators for ln in self.checks(field, each, value)
                ]
            case "_OptionalValidator":
                inner = [*self.checks(field, validator.validator, value), "pass"]
                return [f"if {value} is not None:", *(f"    {line}" for line in inner)]
            case "_InstanceOfValidator":
                test, error = f"isinstance({value}, {self.name(validator.type)})", "TypeError"
            case "_NumberValidator":
                test = f"{value} {validator.compare_op} {self.name(validator.bound)}"
            case "_InValidator" if not isinstance(validator.options, type):
                test = f"{value} in {self.name(validator.options)}"
            case "_MaxLengthValidator":
                test = f"len({value}) <= {self.name(validator.max_length)}"
            case "_MinLengthValidator":
                test = f"len({value}) >= {self.name(validator.min_length)}"
            case _:
                raise Unsupported(f"the validator of {field.name}", "write it as a function")
        return [f"if not {test}:", f"    raise {error}"]


def _kind(thing: object) -> str | None:
    """The name of its class, if that is one of the library's."""
    return type(thing).__name__ if type(thing).__module__.startswith("attr.") else None


def _has_default(field: Any) -> bool:
    return _kind(field.default) != "_Nothing"


def _held_by(function: Any) -> dict[str, Any]:
    """The tables that a generated method keeps in its closure and its defaults."""
    if not is_generated(function):
        return {}
    defaults = {name: p.default for name, p in inspect.signature(function).parameters.items()}
    return {**inspect.getclosurevars(function).nonlocals, **defaults}
