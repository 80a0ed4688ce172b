"""Serializes a job for a process that is not forked: on Windows, on macOS or on a cluster."""

import io
import linecache
import marshal
import pickle
import sys
from contextlib import ExitStack, redirect_stderr
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, cast

import cloudpickle

from oddsmith.engines.bots.lineup import sources_of, with_bots
from oddsmith.engines.cpython.reach import ReachableObjects, is_users_module
from oddsmith.engines.load import load_model
from oddsmith.engines.models.user_code import describe_error, is_users
from oddsmith.engines.sample.job import Job
from oddsmith.errors import ModelError
from oddsmith.files import current_drafts, drafts


class SerializedJob:
    """A model from a file is loaded again from there. Any other is sent whole."""

    def __init__(self, job: Job) -> None:
        model = job.model
        self._file, self._target = model.file, model.target
        self._keeps_state, self._log = model.keeps_state, model.log
        self._module = model.namespace.get("__name__")
        self._changes, self._drafts = packed(model.changes), current_drafts()
        bots = sources_of(model)
        sent = job.arguments, job.defines, bots, None if model.file else model.function
        functions, self.modules = _reached(sent)
        # Notebook cells and defines have their text nowhere else.
        files = sorted({function.__code__.co_filename for function in functions})
        self._lines = {file: linecache.getlines(file) for file in files if is_users(file)}
        if model.file:
            # A define that reads the file's variables must see those of the new load.
            defines = {
                name: each.__code__
                if isinstance(each, FunctionType) and each.__globals__ is model.namespace
                else each
                for name, each in job.defines.items()
            }
            self._packed = packed((job.arguments, defines, job.seed, job.limits, job.watch, bots))
        else:
            self._packed = packed((job, _module_variables(self.modules)))

    @property
    def sources(self) -> list[str]:
        """The text of the files and the cells that the functions which are sent come from."""
        return ["".join(lines) for lines in self._lines.values()]

    def open(self, file: Path | None = None) -> Job:
        """`file` is a copy of the model's file, to be loaded in its place."""
        for name, lines in self._lines.items():
            linecache.cache[name] = (sum(map(len, lines)), None, lines, name)
        with redirect_stderr(io.StringIO()), drafts(self._drafts):
            if self._file is None:
                job, variables = pickle.loads(self._packed)
                for module, values in variables.items():
                    vars(import_module(module)).update(values)
                return cast(Job, job)
            model = load_model(f"{file or self._file}:{self._target}", pickle.loads(self._changes))
        # Arguments name their classes by module, which may have had to take another name.
        if self._module and (loaded := sys.modules.get(model.namespace.get("__name__", ""))):
            sys.modules.setdefault(self._module, loaded)
        arguments, defines, seed, limits, watch, bots = pickle.loads(self._packed)
        with redirect_stderr(io.StringIO()):
            model = with_bots(replace(model, keeps_state=self._keeps_state, log=self._log), bots)
        for name, define in defines.items():
            if isinstance(define, CodeType):
                defines[name] = FunctionType(define, model.namespace)
        return Job(model, arguments, defines, seed, limits, watch)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, thing: Any) -> Any:
        # cloudpickle can drop a function's file name, by which its source is found.
        if isinstance(thing, CodeType):
            return marshal.loads, (marshal.dumps(thing),)
        return super().reducer_override(thing)


def packed(things: object) -> bytes:
    buffer = io.BytesIO()
    try:
        _Pickler(buffer).dump(things)
    except Exception as error:
        raise ModelError(
            f"The model cannot be sent to another process: {describe_error(error)}. "
            "Put it in a file, and pass the file's name."
        ) from error
    return buffer.getvalue()


def _reached(things: object) -> tuple[list[FunctionType], list[str]]:
    """The designer's functions that `things` lead to, and the names of their modules."""
    with ExitStack() as stack:
        reach = ReachableObjects(lambda value: value, stack)
        reach.add(things, "")
    modules = {function.__globals__.get("__name__", "") for function in reach.functions}
    modules |= {holder.name.rstrip(".") for holder in reach.holders if holder.name.endswith(".")}
    return list(reach.functions), [
        name
        for name in sorted(modules - {"__main__"})
        if name in sys.modules and is_users_module(sys.modules[name])
    ]


def _module_variables(modules: list[str]) -> dict[str, dict[str, Any]]:
    """A module is sent by its name, which would lose a change such as `rules.HAND_SIZE = 6`."""
    return {
        name: {
            variable: value
            for variable, value in vars(sys.modules[name]).items()
            if not variable.startswith("__") and not isinstance(value, ModuleType)
        }
        for name in modules
    }
