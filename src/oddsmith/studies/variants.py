"""A job at other parameters. Another value in a table's cell means loading the model again."""

import inspect
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from types import FunctionType
from typing import Any

from oddsmith.engines.bots.lineup import sources_of, with_bots
from oddsmith.engines.model import Model, is_cell, load_model
from oddsmith.engines.sample.job import Job

_PLAIN = (type(None), bool, int, float, str)
_COLLECTIONS = (list, tuple, set, frozenset)


@dataclass(frozen=True)
class _Named:
    """Something in the model's file, by its name there, so that another load can find its own."""

    name: str
    member: str | None = None


def cells_of(params: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in params.items() if is_cell(name)}


def grouped_by_cells(points: Sequence[Mapping[str, Any]]) -> list[list[int]]:
    """The indices of the points that one load of the model serves."""
    groups: dict[str, list[int]] = {}
    for index, params in enumerate(points):
        groups.setdefault(repr(cells_of(params)), []).append(index)
    return list(groups.values())


def at(job: Job, params: Mapping[str, Any]) -> Job:
    """The cells among `params` must be those that the job was loaded with."""
    arguments = {name: value for name, value in params.items() if not is_cell(name)}
    return replace(job, arguments=job.arguments | arguments)


def not_defaults(job: Job) -> list[str]:
    parameters = inspect.signature(job.model.function).parameters
    return [
        name
        for name, value in job.arguments.items()
        if name not in parameters or value is not parameters[name].default
    ]


def with_cells(job: Job, cells: Mapping[str, Any], given: Collection[str]) -> Job:
    """The parameters that are not `given` take their defaults afresh."""
    old = job.model
    changes = {**old.tables.changes, **cells}
    if repr(changes) == repr(dict(old.tables.changes)):
        return job
    new = load_model(f"{old.file}:{old.name}" if old.file else old.function, changes)
    new = with_bots(replace(new, keeps_state=old.keeps_state), sources_of(old))
    arguments = {name: carried(value, old, new) for name, value in job.arguments.items()}
    # A default may be made from the table, as in `deck=CARDS * 2`.
    for name, parameter in inspect.signature(new.function).parameters.items():
        if name in arguments and name not in given and parameter.default is not parameter.empty:
            arguments[name] = parameter.default
    defines = {
        name: FunctionType(each.__code__, new.namespace, closure=each.__closure__)
        if old.file and isinstance(each, FunctionType) and each.__globals__ is old.namespace
        else each
        for name, each in job.defines.items()
    }
    return replace(job, model=new, arguments=arguments, defines=defines)


def carried(value: Any, old: Model, new: Model) -> Any:
    """What stands for `value` in another load of the same file."""
    return value if old is new else resolved(portable(value, old), new)


def portable(value: Any, model: Model) -> Any:
    if model.file is None or type(value) in _PLAIN:
        return value
    thing = type(value) if isinstance(value, Enum) else value
    for name, each in model.namespace.items():
        if each is thing:
            return _Named(name, value.name if isinstance(value, Enum) else None)
    if type(value) in _COLLECTIONS:
        return type(value)(portable(item, model) for item in value)
    if type(value) is dict:
        return {portable(key, model): portable(item, model) for key, item in value.items()}
    return value


def resolved(value: Any, model: Model) -> Any:
    if isinstance(value, _Named):
        thing = model.namespace[value.name]
        return thing if value.member is None else thing[value.member]
    if model.file and type(value) in _COLLECTIONS:
        return type(value)(resolved(item, model) for item in value)
    if model.file and type(value) is dict:
        return {resolved(key, model): resolved(item, model) for key, item in value.items()}
    return value
