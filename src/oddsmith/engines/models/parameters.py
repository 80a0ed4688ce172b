"""Binds a model's arguments and extra metrics, from Python values or `name=value` words."""

import ast
import builtins
import hashlib
import inspect
import linecache
import math
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from textwrap import shorten
from types import NoneType, UnionType
from typing import Any, Literal, TypeAlias, Union, get_args, get_origin

import numpy as np

from oddsmith.compiler.contract import Bot
from oddsmith.engines.bots import settings
from oddsmith.engines.models.ending_text import NotAnEnding, read_ending
from oddsmith.engines.models.model import Model
from oddsmith.errors import InputError, suggestion
from oddsmith.rules.endings import Ending

Define: TypeAlias = Callable[[Any], Any]

_TRUTHS = {"true": True, "yes": True, "on": True, "1": True}
_TRUTHS |= {"false": False, "no": False, "off": False, "0": False}
_COLLECTIONS = (list, tuple, set, frozenset)
_EXPECTED: dict[Any, str] = {
    bool: "true or false",
    int: "a whole number with no commas (for fractions, annotate it as float)",
    float: "a number",
    NoneType: "None",
    dict: "a dict such as \"{'a': 1}\"",
    **dict.fromkeys(_COLLECTIONS, "a list such as 1,2,3"),
}


class Typed(str):
    """A value as it was typed on a command line, still to be read by its parameter's type."""


def split_assignments(words: Iterable[str], example: str = "attackers=10") -> dict[str, Typed]:
    found: dict[str, Typed] = {}
    for word in words:
        name, equals, text = (part.strip() for part in word.partition("="))
        if not equals or not name:
            raise InputError(f"Expected name=value, as in {example}, but got {word!r}.")
        if name in found:
            raise InputError(f"{name} is given twice. Give it once.")
        found[name] = Typed(text)
    return found


def bind_arguments(model: Model, given: Mapping[str, Any]) -> dict[str, Any]:
    """A value for each of the model's parameters, defaults included, in the model's order."""
    given = {name: value for name, value in given.items() if name not in model.changes}
    parameters = inspect.signature(model.function).parameters.values()
    named = {p.name: p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}
    if not any(p.kind is p.VAR_KEYWORD for p in parameters):
        for name in given:
            if name not in named and "." not in name:
                hint = suggestion(name, [*named, *model.constant_values, *model.tables.settings])
                raise InputError(f"{model.name}() has no parameter {name!r}. {hint}")
    arguments = {name: p.default for name, p in named.items()}
    for name, value in given.items():
        if isinstance(value, Typed) or is_ending_text(model, name, value):
            value = read_value(model, name, str(value))
        arguments[name] = value.item() if isinstance(value, np.generic) else value
    if missing := [name for name, value in arguments.items() if value is inspect.Parameter.empty]:
        raise InputError(
            f"{model.name}() needs a value for {', '.join(missing)}. Give it as {missing[0]}=…"
        )
    _check_bots_arguments(model, arguments)
    return arguments


def _check_bots_arguments(model: Model, arguments: Mapping[str, Any]) -> None:
    families = {bot.family for bot in model.bots}
    for name in arguments:
        if "." in name and (family := name.partition(".")[0]) not in families:
            if not callable(model.namespace.get(family, len)):
                raise InputError(
                    f"{name}: {family} has no such entry. Name a dict's key, a list's index "
                    "from 0 or an object's attribute."
                )
            if name in model.tables.settings:
                raise InputError(f"Write {name} in full, as {name.replace('.', '.variables.')}.")
            hint = suggestion(family, families) if families else "Seat it with --bots."
            raise InputError(
                f"{name}: there is no bot {family!r}. {hint} A table's cell is named as "
                f"{family}.ITEM.COLUMN."
            )
    for bot in model.bots:
        given = {**bot.own_among(arguments), **bot.settings}
        if bot.function is None:
            for name, value in given.items():
                settings.checked(bot.family, name, value)
            continue
        parameters = _bot_parameters(bot)
        named = [name for name, p in parameters.items() if p.kind is not p.VAR_KEYWORD]
        for name in given if len(named) == len(parameters) else ():
            if name not in named:
                raise InputError(
                    f"The bot {bot.family} has no parameter {name!r}. {suggestion(name, named)}"
                )
        for name in named:
            if parameters[name].default is inspect.Parameter.empty and name not in given:
                raise InputError(
                    f"The bot {bot.name} needs a value for {name}. A bot takes the decision, and "
                    f"then parameters of its own. Give it as {bot.family}.{name}=…"
                )


def _bot_parameters(bot: Bot) -> dict[str, inspect.Parameter]:
    """Those after the decision."""
    assert bot.function
    parameters = list(inspect.signature(bot.function).parameters.values())
    if not parameters or parameters[0].kind > inspect.Parameter.VAR_POSITIONAL:
        raise InputError(
            f"The bot {bot.name} must take the decision, as in: def {bot.family}(decision):"
        )
    return {p.name: p for p in parameters[1:] if p.kind is not p.VAR_POSITIONAL}


def bind_defines(model: Model, given: Mapping[str, str | Define]) -> dict[str, Define]:
    """Each extra metric as a function of the model's result."""
    return {
        name: define if callable(define) else _compile_define(model, name, define)
        for name, define in given.items()
    }


def _compile_define(model: Model, name: str, expression: str) -> Define:
    try:
        tree = ast.parse(expression.strip(), mode="eval")
        source = f"lambda result: {ast.unparse(ast.Expression(tree.body))}\n"
        # Tracebacks and the compiler find the source by this name, so it differs with the text.
        file = f"<--define {hashlib.sha256(source.encode()).hexdigest()[:8]}>"
        code = compile(source, file, "eval", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise InputError(
            f"The definition of {name!r} is not a Python expression: "
            f'{getattr(error, "msg", error)}. Write it as in "win=result[0] > 0".'
        ) from None
    linecache.cache[file] = (len(source), None, [source], file)
    namespace = model.namespace
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    known = {"result", *namespace, *vars(builtins)}
    known |= {node.id for node in names if isinstance(node.ctx, ast.Store)}
    known |= {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    if unknown := [node.id for node in names if node.id not in known]:
        raise InputError(
            f"The definition of {name!r} uses {unknown[0]!r}, which the model's file does not "
            f"define. What the model returns is called result, as in result[{unknown[0]!r}]."
        )
    define: Define = eval(code, namespace)
    return define


def parameter_type(model: Model, name: str) -> Any:
    """`Any` where neither an annotation nor a default tells, and for a table's cell."""
    parameter, namespace = _parameter(model, name)
    return Any if parameter is None else _declared_type(parameter, namespace)


def _parameter(model: Model, name: str) -> tuple[inspect.Parameter | None, dict[str, Any]]:
    """The model's or a bot's, and the variables of the file that it is in."""
    family, _, own = name.partition(".")
    for bot in model.bots:
        if own and bot.family == family and bot.function:
            return _bot_parameters(bot).get(own), Model(bot.function, family).namespace
        if own and bot.family == family:
            like = "" if settings.names_a_file(family, own) else 1
            return inspect.Parameter("setting", inspect.Parameter.KEYWORD_ONLY, default=like), {}
    parameters = {**model.constants, **inspect.signature(model.function).parameters}
    return parameters.get(name), model.namespace


def is_ending_text(model: Model, name: str, value: Any) -> bool:
    """An ending can be given as text from Python too."""
    return isinstance(value, str) and parameter_type(model, name) in (Ending, Ending | None)


def read_value(model: Model, name: str, text: str) -> Any:
    kind = parameter_type(model, name)
    if kind == Ending | None and text.casefold() != "none":
        kind = Ending
    try:
        return _read(text, kind, _parameter(model, name)[1])
    except NotAnEnding as error:
        raise InputError(f"Cannot read {name}={shorten(text, 200)}: {error}") from None
    except (ValueError, TypeError, KeyError, ArithmeticError, SyntaxError, RecursionError):
        raise InputError(f"{name} must be {_expected(kind)}, but got {text!r}.") from None


def _declared_type(parameter: inspect.Parameter, namespace: dict[str, Any]) -> Any:
    kind, default = parameter.annotation, parameter.default
    if isinstance(kind, str):
        try:
            kind = eval(kind, namespace)
        except Exception:  # An annotation may name what only a type checker imports.
            kind = parameter.empty
    if kind is not parameter.empty:
        return kind | None if default is None and isinstance(kind, type) else kind
    if default is None or default is parameter.empty:
        return Any
    return Callable if callable(default) else type(default)


def _read(text: str, kind: Any, namespace: dict[str, Any]) -> Any:
    origin, parts = get_origin(kind) or kind, get_args(kind)
    if origin in (Union, UnionType):
        for part in sorted(parts, key=lambda part: (part is not NoneType, part is str)):
            with suppress(ValueError, TypeError, KeyError, ArithmeticError, SyntaxError):
                return _read(text, part, namespace)
        raise ValueError(text)
    if origin is Literal:
        return {str(part): part for part in parts}[text]
    if isinstance(origin, type) and issubclass(origin, Enum):
        members = {str(member.value).casefold(): member for member in origin}
        members |= {name.casefold(): member for name, member in origin.__members__.items()}
        return origin.__members__.get(text) or members[text.casefold()]
    if origin in _COLLECTIONS:
        return origin(_read_items(text, parts[0] if len(set(parts) - {...}) == 1 else Any))
    if origin is Ending:
        return read_ending(text, namespace)
    if origin in _READERS:
        return _READERS[origin](text)
    return _read_other(text, origin, namespace)


def _read_other(text: str, kind: Any, namespace: dict[str, Any]) -> Any:
    """A literal, or a name from the model's file, such as a strategy or a character."""
    if kind is Any:
        named = namespace.get(text)
        return named if callable(named) else _guess(text)
    value = namespace[text] if text in namespace else ast.literal_eval(text)
    if isinstance(kind, type) and not isinstance(value, kind):
        raise TypeError(text)
    return value


def _read_items(text: str, kind: Any) -> list[Any]:
    inner = text[1:-1] if text[:1] + text[-1:] in ("[]", "()", "{}") else text
    if kind not in (int, float, bool) and not (isinstance(kind, type) and issubclass(kind, Enum)):
        with suppress(ValueError, SyntaxError):
            items = ast.literal_eval(f"[{inner}]")
            if kind is not str or all(isinstance(item, str) for item in items):
                return list(items)
        if set(inner) & set("[](){}"):
            raise ValueError(text)
    return [_read(item.strip(), kind, {}) for item in inner.split(",") if item.strip()]


def _guess(text: str) -> Any:
    words = {"true": True, "false": False, "none": None}
    with suppress(ValueError, SyntaxError, TypeError):
        return ast.literal_eval(text)
    return words.get(text.casefold(), text)


def read_whole_number(text: str) -> int:
    """Also as people write big ones: 1_000_000 or 1e6."""
    number = Decimal(text)
    if number.adjusted() > 4000 or number != number.to_integral_value():
        raise ValueError(text)
    return int(number)


def _read_float(text: str) -> float:
    if text.endswith("%"):
        return float(Decimal(text[:-1]) / 100)
    above, slash, below = text.partition("/")
    number = float(above) / float(below) if slash else float(text)
    if math.isnan(number):
        raise ValueError(text)
    return number


_READERS: dict[Any, Callable[[str], Any]] = {
    str: str,
    int: read_whole_number,
    float: _read_float,
    Fraction: Fraction,
    bool: lambda text: _TRUTHS[text.casefold()],
    NoneType: lambda text: {"none": None}[text.casefold()],
}


def _expected(kind: Any) -> str:
    origin, parts = get_origin(kind) or kind, get_args(kind)
    if origin in (Union, UnionType):
        return " or ".join(map(_expected, parts))
    if origin is Literal:
        return f"one of {', '.join(map(str, parts))}"
    if isinstance(origin, type) and issubclass(origin, Enum):
        return f"one of {', '.join(origin.__members__)}"
    name = "function" if origin is Callable else getattr(origin, "__name__", "value")
    return _EXPECTED.get(origin, f"the name of a {name} in the model's file")
