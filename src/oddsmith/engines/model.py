"""Loading a model: `file.py:function`, `file.py`, or a function itself."""

import ast
import importlib
import inspect
import io
import linecache
import os
import random
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, redirect_stdout
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.util import decode_source
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any, TypeAlias

import numpy as np

from oddsmith.compiler.contract import Bot, Place
from oddsmith.compiler.nesting import deep_recursion
from oddsmith.engines.entry import likely_models
from oddsmith.engines.patches import patch, watch_calls
from oddsmith.engines.user_code import (
    describe_error,
    is_users,
    place_of_frame,
    places_of_error,
    quoted,
)
from oddsmith.errors import InputError, OddsmithError, suggestion
from oddsmith.files import draft_of, read_bytes
from oddsmith.rules.table import Reading, tables_read_as

ModelSource: TypeAlias = str | os.PathLike[str] | Callable[..., Any]

# What the last file brought in. The next load forgets it, and so sees edits and other folders.
_modules_loaded: dict[str, ModuleType] = {}
_folders_added: list[str] = []
_drafts_lent: list[str] = []
_opened: ContextVar[list[str] | None] = ContextVar("opened", default=None)


@dataclass(frozen=True)
class Model:
    function: Callable[..., Any]
    name: str
    file: Path | None = None  # None for a function that was passed as it is.
    draws_on_loading: Place | None = None
    seeds_on_loading: Place | None = None
    # Whatever runs or compiles the function does so inside `tables_read_as(model.tables)`.
    tables: Reading = field(default_factory=Reading)
    files_read: tuple[Path, ...] = ()  # The helpers and the data that loading it took.
    bots: tuple[Bot, ...] = ()  # A bot a seat, or a single one for all.
    keeps_state: bool = False  # Each trial goes on from the state that the last one left.
    # Metrics, with those nested under them. A pooled list is a sample of any size from one
    # quantity, and not a series. A key that is missing from a dict of counts is 0.
    pooled: frozenset[str] = frozenset()
    counts: frozenset[str] = frozenset()

    @property
    def namespace(self) -> dict[str, Any]:
        """The global variables of the function's file or notebook."""
        return getattr(inspect.unwrap(self.function), "__globals__", {})

    @property
    def question(self) -> str:
        """The first paragraph of the file's docstring, or else of the function's."""
        own = self.function.__doc__ if inspect.isroutine(self.function) else None
        text = (self.file and self.namespace.get("__doc__")) or own or ""
        return " ".join(inspect.cleandoc(text).split("\n\n")[0].split())

    def refuse_unused_cells(self) -> None:
        """To be called once the model has had the chance to read its tables."""
        for cell in self.tables.changes:
            if cell not in self.tables.applied:
                name, read = cell.partition(".")[0], [file.stem for file in self.tables.files]
                remedy = "Pass the model as a file, so that it reads its tables afresh."
                raise InputError(
                    f"{cell}: the model reads no table {name!r}. "
                    + (suggestion(name, read) if read or self.file else remedy)
                )


def is_cell(name: str) -> bool:
    """As in `cards.Strike.damage`. A name with one dot is a bot's parameter."""
    return name.count(".") > 1


def load_model(source: ModelSource, params: Mapping[str, Any] | None = None) -> Model:
    """Of `params`, loading uses those that name a table's cell, as in `cards.Strike.damage`."""
    tables = Reading({name: value for name, value in (params or {}).items() if is_cell(name)})
    if callable(source):
        return Model(source, getattr(source, "__name__", type(source).__name__), tables=tables)
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"A model is a function or a file's name, not {source!r}. "
            "Pass the function without calling it."
        )
    path, name = _split(os.fspath(source))
    tree = _parse(path)
    name = name or _obvious_function(tree, path)
    watch = _ChanceWatch()
    _forget_last_load()
    with tables_read_as(tables), _files_read() as files:
        module = _execute(tree, path, watch, "oddsmith_model")
    function = vars(module).get(name)
    if not callable(function):
        own = [
            each
            for each, value in vars(module).items()
            if inspect.isfunction(value) and is_users(value.__code__.co_filename)
        ]
        raise InputError(f"{path} has no function {name!r}. {suggestion(name, own)}")
    return Model(function, name, path.resolve(), watch.draws, watch.seeds, tables, tuple(files))


def load_beside(model: Model, path: Path) -> tuple[Model, dict[str, Any]]:
    """The variables of a further file, such as one of bots. It may import the model's."""
    file = str(path.resolve())
    loaded = [model.namespace, *map(vars, _modules_loaded.values() if model.file else ())]
    if same := [each for each in loaded if each.get("__file__") == file]:
        return model, same[0]
    tree, watch = _parse(path), _ChanceWatch()
    with tables_read_as(model.tables), _files_read() as files:
        module = _execute(tree, path, watch, f"oddsmith_beside_{len(_modules_loaded)}")
    read = tuple(dict.fromkeys([*model.files_read, *files]))
    draws = model.draws_on_loading or watch.draws
    return replace(model, files_read=read, draws_on_loading=draws), vars(module)


@contextmanager
def _files_read() -> Iterator[list[Path]]:
    """The list is filled at the end."""
    _listen_for_opens()
    files: list[Path] = []
    token = _opened.set(names := list[str]())
    try:
        yield files
    finally:
        _opened.reset(token)
    names += [getattr(module, "__file__", None) or "" for module in _modules_loaded.values()]
    system = ("/dev/", "/proc/", "/sys/", "/etc/", "/usr/share/")
    for name in dict.fromkeys(filter(None, names)):
        if is_users(name) and not name.endswith(".pyc") and not name.startswith(system):
            files.append(Path(name))


@cache  # A hook cannot be removed, so there is one for good.
def _listen_for_opens() -> None:
    def note(event: str, details: tuple[Any, ...]) -> None:
        if event == "open" and (names := _opened.get()) is not None:
            path, _, flags = details
            if not isinstance(path, int) and not flags & os.O_WRONLY:
                names.append(os.path.abspath(os.fsdecode(path)))

    sys.addaudithook(note)


def _split(text: str) -> tuple[Path, str]:
    file, colon, name = text.rpartition(":")
    if colon and not os.path.exists(text) and not {"/", "\\", "."} & set(name):
        return Path(file), name
    return Path(text), ""


@deep_recursion()
def _parse(path: Path) -> ast.Module:
    try:
        return ast.parse(read_bytes(path), str(path.resolve()))
    except FileNotFoundError:
        beside = sorted(each.name for each in path.parent.glob("*.py"))
        hint = suggestion(path.name, beside) if beside else "Give the model as file.py:function."
        raise InputError(f"There is no file {path}. {hint}") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Name a .py file.") from None
    except (SyntaxError, ValueError, RecursionError) as error:
        raise _not_python(path, error) from None


def _not_python(path: Path, error: Exception) -> InputError:
    if isinstance(error, SyntaxError) and error.lineno:
        place = f"{Path(error.filename or path).name}:{error.lineno}"
        line = f"\n  {error.text.strip()}" if error.text else ""
        return InputError(f"{place} is not valid Python: {error.msg}.{line}")
    return InputError(f"{path} is not a Python file in UTF-8: {error}.")


def _obvious_function(tree: ast.Module, path: Path) -> str:
    match likely_models(tree, path.stem):
        case [name]:
            return name
        case []:
            raise InputError(
                f"{path} has no function that returns a result. Put one trial of the rules "
                "in a function, and return what you want measured."
            )
        case names:
            raise InputError(
                f"{path} has several functions that could be the model: {', '.join(names)}. "
                f"Name one, as in {path}:{names[-1]}"
            )


def _execute(tree: ast.Module, path: Path, watch: "_ChanceWatch", spare_name: str) -> ModuleType:
    file = path.resolve()
    taken = file.stem in sys.modules or file.stem in sys.stdlib_module_names or "." in file.stem
    module = ModuleType(spare_name if taken else file.stem)
    module.__file__ = str(file)
    _lend_draft(file)
    before = set(sys.modules)
    sys.modules[module.__name__] = module
    try:
        with deep_recursion():
            code = compile(tree, str(file), "exec", dont_inherit=True)
        with _as_script(file), watch.watching():
            exec(code, vars(module))
    except OddsmithError:
        raise
    except SyntaxError as error:
        raise _not_python(path, error) from None
    except (Exception, SystemExit) as error:
        place = next(reversed(places_of_error(error)), None)
        raise InputError(
            f"{path} failed while loading, with {describe_error(error)}{quoted(place)}\n"
            'Code that is not part of the rules belongs under `if __name__ == "__main__":`.'
        ) from error
    finally:
        for name in set(sys.modules) - before:
            origin = getattr(sys.modules[name], "__file__", None)
            if isinstance(origin, str) and is_users(origin) and origin.endswith(".py"):
                _modules_loaded[name] = sys.modules[name]
        _modules_loaded[module.__name__] = module
    return module


def _lend_draft(file: Path) -> None:
    """The compiler and the errors find their lines through linecache, which reads the disk."""
    if (draft := draft_of(file)) is not None:
        lines = io.StringIO(decode_source(draft)).readlines()
        linecache.cache[str(file)] = (len(draft), None, lines, str(file))
        _drafts_lent.append(str(file))


def _forget_last_load() -> None:
    while _drafts_lent:
        linecache.cache.pop(_drafts_lent.pop(), None)
    for name, module in _modules_loaded.items():
        if sys.modules.get(name) is module:
            del sys.modules[name]
    sys.path[:] = [folder for folder in sys.path if folder not in _folders_added]
    _modules_loaded.clear()
    _folders_added.clear()
    importlib.invalidate_caches()
    linecache.checkcache()


@contextmanager
def _as_script(file: Path) -> Iterator[None]:
    """The surroundings of `python file.py`, but with no input, and output kept out of ours."""
    folder = str(file.parent)
    if folder not in sys.path:
        # It stays, for imports inside functions; and last, so that it hides nothing from us.
        sys.path.append(folder)
        _folders_added.append(folder)
    with ExitStack() as stack:
        sys.path.insert(0, folder)
        stack.callback(sys.path.remove, folder)
        patch(stack, sys, "argv", [str(file)])
        patch(stack, sys, "stdin", io.StringIO())
        # Python takes cached bytecode for current if an edit keeps the size and the second.
        patch(stack, sys, "dont_write_bytecode", True)
        stack.enter_context(redirect_stdout(sys.stderr))
        yield


class _ChanceWatch:
    """Finds draws made while a file loads, and makes them the same at every load."""

    def __init__(self) -> None:
        self.draws: Place | None = None
        self.seeds: Place | None = None

    @contextmanager
    def watching(self) -> Iterator[None]:
        with ExitStack() as stack:
            stack.callback(random.setstate, random.getstate())
            stack.callback(np.random.set_state, np.random.get_state())
            random.seed(0)
            np.random.seed(0)
            fresh = _numpy_position()
            place = Place(Path(sys.argv[0]).name, 0)  # NumPy leaves no trace of the line.
            watch_calls(stack, self._on_call)
            yield
            if _numpy_position() != fresh:
                self.draws = self.draws or place

    def _on_call(self, frame: FrameType, event: str, called: Any) -> None:
        if event != "c_call" or not isinstance(getattr(called, "__self__", None), random.Random):
            return
        if called.__name__ == "seed" and frame.f_locals.get("a") is not None:
            self.seeds = self.seeds or _direct_caller(frame)
        elif called.__name__ in ("random", "getrandbits") and (place := _direct_caller(frame)):
            self.draws = place
            sys.setprofile(None)


def _numpy_position() -> int:
    """How far NumPy's own generator has gone. Seeding it always gives the same position."""
    return int(np.random.get_state(legacy=False)["state"]["pos"])


def _direct_caller(frame: FrameType) -> Place | None:
    """The designer's line, unless it is a library that draws for purposes of its own."""
    caller: FrameType | None = frame
    while caller and str(caller.f_globals.get("__name__")).startswith(("random", "oddsmith.rules")):
        caller = caller.f_back
    return place_of_frame(caller) if caller and is_users(caller.f_code.co_filename) else None
