"""What a model takes, for whoever makes controls for it. This loads the model's file."""

import inspect
import math
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from oddsmith.catalogue.sources import BOTS_ARGUMENT
from oddsmith.compiler.nesting import deep_recursion
from oddsmith.engines.load import load_model
from oddsmith.engines.models.loading import Unanswered
from oddsmith.engines.models.model import Model
from oddsmith.engines.models.parameters import Typed, parameter_type
from oddsmith.report.wording import source_text

ParameterKind = Literal["whole", "number", "unknown", "switch", "choice", "text"]
_KINDS: dict[Any, ParameterKind] = {int: "whole", float: "number", bool: "switch", Any: "unknown"}


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: ParameterKind
    default: str | None  # As it is shown. None if the model needs a value.
    choices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Outline:
    parameters: tuple[Parameter, ...]
    bots: tuple[str, ...]  # The file's functions that take a decision.
    files: tuple[Path, ...]  # The helpers and the data that it read.


def model_text(source: str, params: Mapping[str, Any]) -> str:
    """The model as a file of its own, with only the statements that it needs."""
    model = load_model(source, params)
    assert model.text
    with deep_recursion():
        return model.text()


def outline_of(source: str) -> Outline:
    asked: list[str] = []
    try:
        model = load_model(source)
    except Unanswered as error:  # Any answers will do, to learn what else it takes.
        asked = error.names
        model = load_model(source, dict.fromkeys(asked, Typed("1")))
    constants = [model.constants[name] for name in model.constant_values]
    parameters = tuple(
        _parameter(model, each.replace(default=each.empty) if each.name in asked else each)
        for each in (*inspect.signature(model.function).parameters.values(), *constants)
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    )
    parameters += tuple(
        Parameter(name, "number" if value % 1 else "whole", f"{value:.12g}")
        for name, value in model.tables.settings.items()
    )
    bots = tuple(
        name
        for name, value in model.namespace.items()
        if inspect.isfunction(value) and value.__code__.co_varnames[:1] == (BOTS_ARGUMENT,)
    )
    files = tuple(dict.fromkeys([*model.files_read, *model.tables.files]))
    return Outline(parameters, bots, files)


def _parameter(model: Model, parameter: inspect.Parameter) -> Parameter:
    kind, name = parameter_type(model, parameter.name), parameter.name
    default = None if parameter.default is parameter.empty else _shown(parameter.default)
    if get_origin(kind) is Literal:
        return Parameter(name, "choice", default, tuple(map(str, get_args(kind))))
    if isinstance(kind, type) and issubclass(kind, Enum):
        return Parameter(name, "choice", default, tuple(kind.__members__))
    if get_origin(kind) in (Union, UnionType):
        parts = set(get_args(kind)) - {NoneType}
        kind = float if float in parts else int if int in parts else str
    if isinstance(parameter.default, float) and not math.isfinite(parameter.default):
        kind = Any
    return Parameter(name, next((k for each, k in _KINDS.items() if each is kind), "text"), default)


def _shown(value: Any) -> str:
    if isinstance(value, Enum):
        return value.name
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, str | int | float) else source_text(value)[:200]
