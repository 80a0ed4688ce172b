"""Derives the job for each point of a study. A new table cell or constant means a new load."""

import inspect
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from types import FunctionType
from typing import Any

from oddsmith.engines.bots.lineup import sources_of, with_bots
from oddsmith.engines.load import load_model
from oddsmith.engines.models.model import Model
from oddsmith.engines.sample.job import Job

_PLAIN = (type(None), bool, int, float, str)
_COLLECTIONS = (list, tuple, set, frozenset)


@dataclass(frozen=True)
class _Named:
    """Something in the model's file, by its name there, so that another load can find its own."""

    name: str
    member: str | None = None


def changes_among(params: Mapping[str, Any], model: Model) -> dict[str, Any]:
    """The parameters that are set by loading the model."""
    return {name: value for name, value in params.items() if model.is_set_by_loading(name)}


def grouped_by_load(points: Sequence[Mapping[str, Any]], model: Model) -> list[list[int]]:
    """The indices of the points that one load of the model serves."""
    groups: dict[str, list[int]] = {}
    for index, params in enumerate(points):
        groups.setdefault(repr(changes_among(params, model)), []).append(index)
    return list(groups.values())


def at(job: Job, params: Mapping[str, Any]) -> Job:
    """The cells and constants among `params` must be those that the job was loaded with."""
    arguments = {n: value for n, value in params.items() if not job.model.is_set_by_loading(n)}
    return replace(job, arguments=job.arguments | arguments)


def not_defaults(job: Job) -> list[str]:
    parameters = inspect.signature(job.model.function).parameters
    return [
        name
        for name, value in job.arguments.items()
        if name not in parameters or value is not parameters[name].default
    ]


def reloaded(job: Job, new_changes: Mapping[str, Any], given: Collection[str]) -> Job:
    """The parameters that are not `given` take their defaults afresh."""
    old = job.model
    changes = {**old.changes, **new_changes}
    if repr(changes) == repr(old.changes):
        return job
    new = load_model(f"{old.file}:{old.target}" if old.file else old.function, changes)
    new = replace(new, keeps_state=old.keeps_state or new.keeps_state, log=old.log)
    new = with_bots(new, sources_of(old))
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
    """With the file's own objects replaced by their names. `resolved` turns them back."""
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
