"""Runs a file's statements as a module, with its constants set as the user asks."""

import ast
import importlib
import inspect
import io
import linecache
import os
import re
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from contextvars import ContextVar
from dataclasses import replace
from functools import cache
from importlib.util import decode_source
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from oddsmith.compiler.contract import Place
from oddsmith.compiler.frontend.analysis.source import compile_rewritten
from oddsmith.engines.models.chance_watch import ChanceWatch
from oddsmith.engines.models.model import Model, PendingValue
from oddsmith.engines.models.parameters import Typed, read_value
from oddsmith.engines.models.patches import patch
from oddsmith.engines.models.user_code import describe_error, is_users, places_of_error, quoted
from oddsmith.engines.scripts import constants, syntax
from oddsmith.errors import InputError, OddsmithError, suggestion
from oddsmith.files import draft_of, read_bytes
from oddsmith.notes import Note, listed

_SLOW_SECONDS = 2.0
_KEYWORD = inspect.Parameter.KEYWORD_ONLY
_PYTHON_2 = re.compile(
    r"Missing parentheses in call to|multiple exception types must be parenthesized"
    r"|leading zeros in decimal|^\s*(print\s+[^\s(=]|raise \w+,)|<>|`.*`|\b\d+L\b",
    re.MULTILINE,
)
# What the last file brought in. The next load forgets it, and so sees edits and other folders.
modules_loaded: dict[str, ModuleType] = {}
_folders_added: list[str] = []
_drafts_lent: list[str] = []
# For each folder that it was loaded from, the modules that were there before.
_modules_before: dict[Path, set[str]] = {}
_opened: ContextVar[list[str] | None] = ContextVar("opened", default=None)


class Unanswered(InputError):
    def __init__(self, names: list[str], message: str) -> None:
        super().__init__(message)
        self.names = names

    def __reduce__(self) -> tuple[Any, ...]:
        return InputError, (str(self),)


class Loader:
    """`given` holds the user's parameters, some of which may name the file's constants."""

    def __init__(
        self, path: Path, tree: ast.Module, given: Mapping[str, Any], spare_name: str
    ) -> None:
        self.path, self.given = path, given
        self._file, self._doc = path.resolve(), ast.get_docstring(tree, clean=False)
        self._futures = list(filter(_is_future, tree.body))
        values = [each.given if isinstance(each, PendingValue) else each for each in given.values()]
        items = [x for each in values for x in (each if type(each) in (list, tuple) else [each])]
        texts = [each if isinstance(each, str) else getattr(each, "__name__", "") for each in items]
        # The file's own names, such as a strategy's, that those values may refer to.
        self.names_given = {word.strip() for text in texts for word in text.split(",")}
        _lend_draft(self._file)
        _modules_before.setdefault(self._file.parent, set(sys.modules))
        stem = self._file.stem
        is_taken = stem in sys.modules or stem in sys.stdlib_module_names or "." in stem
        self._name = spare_name if is_taken else stem
        self.restart()

    def restart(self) -> None:
        module = ModuleType(self._name, self._doc)
        module.__file__ = str(self._file)
        sys.modules[self._name] = modules_loaded[self._name] = module
        self.namespace = vars(module)
        self.constants: dict[str, inspect.Parameter] = {}
        self._values: dict[str, Any] = {}
        self._changes: dict[str, Any] = {}
        self._entries: dict[ast.stmt, list[ast.stmt]] = defaultdict(list)
        self.watch = ChanceWatch()
        self._slow: list[Note] = []

    def run(
        self, statements: Sequence[ast.stmt], settable: Mapping[ast.stmt, list[str]] | None = None
    ) -> None:
        """`settable` names the constants that each statement sets."""
        self._refuse_unanswered(statements)
        before, statement = set(sys.modules), None
        try:
            with (
                _as_script(self._file),
                self.watch.watching(),
                self._telling_of_waits(lambda: statement),
            ):
                for statement in statements:
                    self._run_one(statement, (settable or {}).get(statement, []))
        except OddsmithError:
            raise
        except SyntaxError as error:
            raise _not_python(self.path, error) from None
        except (Exception, SystemExit) as error:
            place = next(reversed(places_of_error(error)), None)
            remedy = (
                'Code that is not part of the rules belongs under `if __name__ == "__main__":`.'
            )
            if isinstance(error, ModuleNotFoundError):
                remedy = "Install that package, or put that file beside this one."
            raise InputError(
                f"{self.path} failed while loading, with {describe_error(error)}{quoted(place)}",
                remedy,
                place=place,
            ) from error
        finally:
            for name in set(sys.modules) - before:
                origin = getattr(sys.modules[name], "__file__", None)
                if isinstance(origin, str) and is_users(origin) and origin.endswith(".py"):
                    modules_loaded[name] = sys.modules[name]

    def _refuse_unanswered(self, statements: Sequence[ast.stmt]) -> None:
        asked = {
            n: each
            for each in statements
            if constants.question_in(each)
            for n in syntax.bound_in([each])
        }
        if missing := [name for name in asked if name not in self.given]:
            lines = dict.fromkeys(self.place(asked[name].lineno) for name in missing)
            raise Unanswered(
                missing,
                f"{self.path.name} asks for {listed(missing)} as it runs. Add "
                f"{' '.join(f'{name}=…' for name in missing)}{''.join(map(quoted, lines))}",
            )

    def _run_one(self, statement: ast.stmt, names: list[str]) -> None:
        if question := constants.question_in(statement):
            [name] = syntax.bound_in([statement])
            kind = eval(ast.unparse(question.args[0])) if question.args else inspect.Parameter.empty
            self._set(name, inspect.Parameter(name, _KEYWORD, annotation=kind))
        elif not _only_declares(statement):
            module = ast.Module([*self._futures, statement], [])
            exec(compile_rewritten(module, str(self._file)), self.namespace)
            for name in filter(self.namespace.__contains__, names):
                self._set(name, _constant(name, self.namespace[name]))
            self._set_entries(statement)

    def _set_entries(self, statement: ast.stmt) -> None:
        """As in `RATES.rare=0.2`: as soon as the entry is there, and when it is made anew."""
        for name in [each for each in self.given if each.count(".") == 1]:
            owner, text = name.split(".")
            is_new = owner in syntax.bound_in([statement]) - syntax.names_read([statement])
            if (is_new or name not in self._changes) and (
                entry := _entry(self.namespace.get(owner), text)
            ):
                entries, key = entry
                self._set(name, _constant(owner, entries[key]), entry)
                holder = f"vars({owner})" if entries is not self.namespace[owner] else owner
                code = f"{holder}[{key!r}] = {self._values[name]!r}"
                with suppress(SyntaxError):  # Only `--show-model` needs it as code.
                    self._entries[statement] += syntax.statements(code, statement)

    def _set(
        self, name: str, constant: inspect.Parameter, entry: tuple[Any, Any] | None = None
    ) -> None:
        entries, key = entry or (self.namespace, name)
        self.constants[name] = constant
        if name in self.given:
            blank = FunctionType((lambda: None).__code__, self.namespace)
            model, value = (
                Model(blank, self.path.stem, constants={name: constant}),
                self.given[name],
            )
            value = value.read(model) if isinstance(value, PendingValue) else value
            if getattr(value, "__module__", None) == self._name and hasattr(value, "__name__"):
                value = Typed(value.__name__)  # It belongs to another load of this file.
            self._changes[name] = value
            entries[key] = read_value(model, name, value) if isinstance(value, Typed) else value
        self._values[name] = _plain(entries[key])

    def release(self, names: Collection[str]) -> None:
        """These constants have become arguments of the model's function."""
        for name in names:
            for each in (self.constants, self._values, self._changes):
                each.pop(name, None)

    def as_set(
        self, statements: Sequence[ast.stmt], settable: Mapping[ast.stmt, list[str]]
    ) -> list[ast.stmt]:
        """The statements, with the values that the user has given in place of the script's."""
        found = []
        for each in statements:
            given = [name for name in settable.get(each, ()) if name in self.given]
            found += [] if any(constants.assigned_value(each, name) for name in given) else [each]
            for name in given:
                value = self._values.get(name, self.namespace[name])
                named = syntax.expression(getattr(value, "__name__", name), each)
                found.append(syntax.assignment(name, constants.literal(value, each) or named, each))
            found += self._entries[each]
        return found

    def place(self, line: int) -> Place:
        return Place(str(self._file), line)

    def forget_draws(self) -> None:
        self.watch.draws = None

    def with_constants(self, model: Model, shown: Collection[str]) -> Model:
        """The `shown` constants are listed among its parameters, as are those that were set."""
        values = {
            name: value
            for name, value in self._values.items()
            if name in self._changes or (name in shown and constants.is_typable(value))
        }
        return replace(
            model,
            file=self._file,
            draws_on_loading=self.watch.draws,
            seeds_on_loading=self.watch.seeds,
            copies_on_loading=self.watch.copies,
            constants=self.constants,
            constant_values=values,
            constants_given=self._changes,
            notes=(*model.notes, *self._slow),
        )

    @contextmanager
    def _telling_of_waits(self, running: Callable[[], ast.stmt | None]) -> Iterator[None]:
        def tell() -> None:
            last, since = None, time.monotonic()
            while not finished.wait(_SLOW_SECONDS / 10):
                if (statement := running()) is not last:
                    last, since = statement, time.monotonic()
                elif last and time.monotonic() - since > _SLOW_SECONDS:
                    place, since = self.place(last.lineno), float("inf")
                    print(
                        f"Still loading, as the trial may need this line:{quoted(place)}",
                        file=sys.stderr,
                    )
                    self._slow.append(
                        Note(
                            "slow_load",
                            f"Loading was slow at {place}, which the trial may need: "
                            f"{place.source}",
                            place=place,
                        )
                    )

        finished = threading.Event()
        (thread := threading.Thread(target=tell, daemon=True)).start()
        try:
            yield
        finally:
            finished.set()
            thread.join()


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _constant(name: str, value: Any) -> inspect.Parameter:
    return inspect.Parameter(name, _KEYWORD, default=_plain(value))


def _entry(owner: Any, text: str) -> tuple[Any, Any] | None:
    """What holds the dict's entry, the list's item or the object's attribute, and its key."""
    if isinstance(owner, list | np.ndarray):
        return (owner, int(text)) if text.isdecimal() and int(text) < len(owner) else None
    if callable(owner) or inspect.ismodule(owner):  # That may be a bot, with a parameter.
        return None
    entries = owner if isinstance(owner, dict) else getattr(owner, "__dict__", {})
    keys = (key for key in entries if str(getattr(key, "name", key)) == text)
    return next(((entries, key) for key in keys), None)


def _is_future(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.ImportFrom) and statement.module == "__future__"


def _only_declares(statement: ast.stmt) -> bool:
    is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return is_text or _is_future(statement)


@contextmanager
def files_read() -> Iterator[list[Path]]:
    """The list is filled at the end."""
    _listen_for_opens()
    files: list[Path] = []
    token = _opened.set(names := list[str]())
    try:
        yield files
    finally:
        _opened.reset(token)
    names += [getattr(module, "__file__", None) or "" for module in modules_loaded.values()]
    system = ("/dev/", "/proc/", "/sys/", "/etc/", "/usr/share/")
    for name in dict.fromkeys(filter(None, names)):
        if is_users(name) and not name.endswith(".pyc") and not name.startswith(system):
            files.append(Path(name))


@cache  # An audit hook cannot be removed, so only one is ever added.
def _listen_for_opens() -> None:
    def note(event: str, details: tuple[Any, ...]) -> None:
        if event == "open" and (names := _opened.get()) is not None:
            path, _, flags = details
            if not isinstance(path, int) and not flags & os.O_WRONLY:
                names.append(os.path.abspath(os.fsdecode(path)))

    sys.addaudithook(note)


def parse(path: Path) -> ast.Module:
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
        place = Place(error.filename or str(path), error.lineno)
        if draft := draft_of(Path(place.file)):  # Python quotes the file on disk.
            error.text = b"".join(draft.splitlines()[error.lineno - 1 :][:1]).decode(
                errors="replace"
            )
        line = f"\n  {error.text.strip()}" if error.text else ""
        if _PYTHON_2.search(f"{error.msg}\n{error.text or ''}"):
            return InputError(
                f"{place} is written for Python 2, and oddsmith runs Python 3. Convert the file "
                f"first, as with `2to3 -w`, and check that each `/` still divides as meant.{line}",
                place=place,
            )
        return InputError(f"{place} is not valid Python: {error.msg}.{line}", place=place)
    return InputError(f"{path} is not a Python file in UTF-8: {error}.")


def _lend_draft(file: Path) -> None:
    """The compiler and the errors find their lines through linecache, which reads the disk."""
    if (draft := draft_of(file)) is not None:
        lines = io.StringIO(decode_source(draft)).readlines()
        linecache.cache[str(file)] = (len(draft), None, lines, str(file))
        _drafts_lent.append(str(file))


def forget_last_load() -> None:
    while _drafts_lent:
        linecache.cache.pop(_drafts_lent.pop(), None)
    for name, module in modules_loaded.items():
        if sys.modules.get(name) is module:
            del sys.modules[name]
    # A helper that a function imports arrives only after the load.
    for folder, before in _modules_before.items():
        for name in set(sys.modules) - before:
            origin = getattr(sys.modules[name], "__dict__", {}).get("__file__")
            if isinstance(origin, str) and is_users(origin) and Path(origin).is_relative_to(folder):
                del sys.modules[name]
    _modules_before.clear()
    sys.path[:] = [folder for folder in sys.path if folder not in _folders_added]
    modules_loaded.clear()
    _folders_added.clear()
    importlib.invalidate_caches()
    linecache.checkcache()


@contextmanager
def _as_script(file: Path) -> Iterator[None]:
    """The surroundings of `python file.py`, but with no input, and output kept out of ours."""
    folder = str(file.parent)
    if folder not in sys.path:
        # The folder stays on the path, for imports in functions. It goes last, to shadow nothing.
        sys.path.append(folder)
        _folders_added.append(folder)
    with ExitStack() as stack:
        sys.path.insert(0, folder)
        stack.callback(sys.path.remove, folder)
        patch(stack, sys, "argv", [str(file)])
        patch(stack, sys, "stdin", io.StringIO())
        # Python would use stale bytecode after an edit that keeps a file's size, within one second.
        patch(stack, sys, "dont_write_bytecode", True)
        stack.enter_context(redirect_stdout(sys.stderr))
        yield
