"""Parses which parameters vary, and how: `copies=2..7`, `hand_size=4,5`, `labs=0..1:0.05`."""

import collections.abc
import inspect
import itertools
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from types import NoneType, UnionType
from typing import Any, TypeAlias, Union, get_args, get_origin

import numpy as np

from oddsmith.engines.models.model import Model, PendingValue, is_cell
from oddsmith.engines.models.parameters import Typed, is_ending_text, parameter_type, read_value
from oddsmith.errors import InputError

MOST_POINTS = 100_000

_NUMBER = r"[-+]?(?:\d[\d_]*(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d{1,2})?(?:%|/0*[1-9]\d*)?"
_SPAN = re.compile(rf"({_NUMBER})\s*\.\.\s*({_NUMBER})(?:\s*:\s*({_NUMBER}))?")
_SEVERAL = (list, tuple, range, set, frozenset, np.ndarray)


@dataclass(frozen=True)
class ValueList:
    items: Sequence[Any]


@dataclass(frozen=True)
class Span:
    """Both ends are included. They are ints if it is `whole`."""

    low: float
    high: float
    whole: bool


Varied: TypeAlias = ValueList | Span


def split_varied(
    model: Model, params: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Varied]]:
    """The fixed values are left as they were given. The varied ones are read, in order."""
    fixed, varied = {}, {}
    for name, value in params.items():
        found = _varied(model, name, value)
        if isinstance(found, ValueList) and not len(found.items):
            raise InputError(f"{name} is given no values. Give at least one.")
        if found is None:
            fixed[name] = value
        else:
            varied[name] = found
    return fixed, varied


def first_setting(params: Mapping[str, Any]) -> dict[str, Any]:
    """One value of each parameter, with which the model can be loaded."""

    def first(name: str, model: Model) -> Any:
        varied = split_varied(model, {name: params[name]})[1]
        return examples_of(varied[name])[0] if varied else params[name]

    table = Model(lambda: None, "table")
    return {
        name: first(name, table) if is_cell(name) else PendingValue(value, partial(first, name))
        for name, value in params.items()
    }


def examples_of(varied: Varied) -> list[Any]:
    """Values that between them have every type that the parameter will take."""
    if isinstance(varied, Span):
        return [varied.low, varied.high]
    if isinstance(varied.items, range):
        return [varied.items[0], varied.items[-1]]
    kinds: dict[object, Any] = {}
    for item in varied.items:
        kinds.setdefault(type(item) if isinstance(item, int | float) else id(item), item)
    return list(kinds.values())


def _varied(model: Model, name: str, value: Any) -> Varied | None:
    if isinstance(value, ValueList | Span):
        return value
    kind = parameter_type(model, name)
    if is_ending_text(model, name, value):
        texts = _ending_texts(name, value)
        several = _distinct([read_value(model, name, each) for each in texts])
        return ValueList(several) if len(texts) != 1 else None
    if isinstance(value, str):
        return _from_text(model, name, kind, value)
    if not isinstance(value, (*_SEVERAL, Iterator)) or hasattr(value, "_fields"):
        return None
    if _depth(value) <= _own_depth(model, name, kind):
        return None
    if isinstance(value, range):
        _check_count(name, (value.stop - value.start) // value.step)
        return ValueList(value)
    items = []
    for item in sorted(value, key=_in_order) if isinstance(value, set | frozenset) else value:
        if is_ending_text(model, name, item):
            items += [read_value(model, name, each) for each in _ending_texts(name, item)]
        else:
            items.append(item.item() if isinstance(item, np.generic) else item)
        _check_count(name, len(items))
    return ValueList(_distinct(items))


def _in_order(item: Any) -> tuple[float, str]:
    return (item, "") if isinstance(item, int | float) else (0, repr(item))


def _from_text(model: Model, name: str, kind: Any, text: str) -> Varied | None:
    parts = _split_at_commas(text)
    spans = [_SPAN.fullmatch(part) for part in parts]
    if own_depth := _own_depth(model, name, kind):
        nesting = min((len(part) - len(part.lstrip("[({")) for part in parts), default=0)
        is_dict = all(part.startswith("{") for part in parts)
        if len(parts) < 2 or (nesting < own_depth and not is_dict):
            return None
    elif not isinstance(text, Typed):
        # In Python a string may be the value itself, and a list is the way to give several.
        are_numbers = all(span or re.fullmatch(_NUMBER, part) for span, part in zip(spans, parts))
        if kind is str or (kind is Any and not are_numbers):
            return None
    if kind is not str and any(re.fullmatch(r"0\d\d", part) for part in parts[1:]):
        raise InputError(
            f"In {name}={text}, a comma parts one value from the next. Write a large number "
            "without commas, as in 1000000 or 1e6."
        )
    if len(parts) < 2 and not any(spans):
        if re.match(r"[-+\d.%/ ]*\.\.", text) and kind is not str:
            raise InputError(
                f"Cannot read {name}={text}. Write a range as {name}=2..7 or {name}=0..1:0.05."
            )
        return None
    if len(parts) == 1 and spans[0] and spans[0][3] is None:
        low, high, _ = _ends(name, spans[0])
        first, last = (_as_parameter(model, name, kind, each) for each in (low, high))
        has_point = "." in spans[0][1] + spans[0][2] or "%" in text
        if isinstance(first, str):
            return ValueList(_stepped(model, name, kind, spans[0]))
        if type(first) is type(last) is int and not (has_point and kind is not int):
            if float in get_args(kind) and high - low == 1:
                return Span(float(low), float(high), False)
            return Span(first, last, True)
        return Span(float(low), float(high), False)
    items = []
    for part, span in zip(parts, spans):
        items += _stepped(model, name, kind, span) if span else [_item(model, name, kind, part)]
        _check_count(name, len(items))
    return ValueList(_distinct(items))


def _ending_texts(name: str, text: str) -> list[str]:
    """Commas part the endings, and `race(20..40:10)` stands for three."""
    texts: list[str] = []
    for part in _split_at_commas(text):
        pieces, done = [], 0
        for span in _SPAN.finditer(part):
            low, high, step = _ends(name, span)
            _check_count(name, count := (high - low) // step + 1)
            if span[3] is None and (low.denominator, high.denominator) != (1, 1):
                raise InputError(f"{span[0]} in {name}={part} needs a step, as in {span[0]}:0.1.")
            numbers = (low + step * index for index in range(count))
            pieces += [[part[done : span.start()]], [str(each) for each in numbers]]
            done = span.end()
        _check_count(name, len(texts) + math.prod(map(len, pieces)))
        texts += map("".join, itertools.product(*pieces, [part[done:]]))
    return texts


def _item(model: Model, name: str, kind: Any, text: str) -> Any:
    if kind is str and len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        return text[1:-1]
    return read_value(model, name, text)


def _ends(name: str, span: re.Match[str]) -> tuple[Fraction, Fraction, Fraction]:
    low, high, step = (_exactly(each or "1") for each in span.groups())
    if low > high:
        raise InputError(f"{name}={span[0]} runs backwards. Write {span[2]}..{span[1]}.")
    if step <= 0:
        raise InputError(f"The step in {name}={span[0]} must be above 0.")
    return low, high, step


def _stepped(model: Model, name: str, kind: Any, span: re.Match[str]) -> list[Any]:
    """Steps are added as fractions, so that 0..1:0.1 has 0.3 and ends at 1."""
    low, high, step = _ends(name, span)
    count = (high - low) // step + 1
    _check_count(name, count)
    types = {type(_as_parameter(model, name, kind, each)) for each in (low, low + step)}
    make = float if float in types else types.pop()
    if make in (int, float):
        return [make(low + step * index) for index in range(count)]
    return [_as_parameter(model, name, kind, low + step * index) for index in range(count)]


def _as_parameter(model: Model, name: str, kind: Any, number: Fraction) -> Any:
    is_exact = number.denominator == 1 or kind is Fraction
    return read_value(model, name, str(number if is_exact else float(number)))


def _exactly(text: str) -> Fraction:
    above, _, below = text.replace("_", "").replace("%", "/100").partition("/")
    return Fraction(above) / int(below or 1)


def _check_count(name: str, count: int) -> None:
    if count > MOST_POINTS:
        raise InputError(
            f"{name} takes {count:,} values, and the most is {MOST_POINTS:,}. "
            "Use a larger step or a shorter range."
        )


def _distinct(items: list[Any]) -> tuple[Any, ...]:
    kept: dict[object, Any] = {}
    for item in items:
        key: object = id(item)
        with suppress(TypeError):
            key = hash(item), type(item), item
        kept.setdefault(key, item)
    return tuple(kept.values())


def _split_at_commas(text: str) -> list[str]:
    """Commas inside brackets and quotes belong to a value."""
    parts, depth = [""], 0
    for token in re.findall(r"""(?<!\w)"[^"]*"|(?<!\w)'[^']*'|.""", text, re.DOTALL):
        depth += (token in ("[", "(", "{")) - (token in ("]", ")", "}"))
        if token == "," and not depth:
            parts.append("")
        else:
            parts[-1] += token
    return [part.strip() for part in parts if part.strip()]


def _own_depth(model: Model, name: str, kind: Any) -> int:
    """How many lists deep one value of the parameter is."""
    parameter = inspect.signature(model.function).parameters.get(name)
    default = parameter.default if parameter else None
    return max(_declared_depth(kind), _depth(default))


def _declared_depth(kind: Any) -> int:
    origin, parts = get_origin(kind) or kind, get_args(kind)
    inner = max((_declared_depth(part) for part in parts if part is not NoneType), default=0)
    if origin in (Union, UnionType):
        return inner
    if not isinstance(origin, type) or issubclass(origin, str | bytes | Mapping):
        return 0
    is_plain = issubclass(origin, _SEVERAL) or origin.__module__.startswith("collections")
    return 1 + inner if is_plain and issubclass(origin, collections.abc.Iterable) else 0


def _depth(value: Any) -> int:
    if isinstance(value, np.ndarray):
        return value.ndim
    if isinstance(value, range | Iterator):
        return 1
    return 1 + max(map(_depth, value), default=0) if isinstance(value, _SEVERAL) else 0
