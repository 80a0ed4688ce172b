"""Finds the files and environment variables that a model needs, and recreates them on a worker.

What a trial will open cannot be known in advance, so the sources are searched for imports and for
strings that look like file names. A file that is sent in vain only costs time.
"""

import ast
import builtins
import glob
import io
import os
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from typing import Any

from oddsmith.engines.models.user_code import is_users
from oddsmith.errors import InputError
from oddsmith.files import read_bytes

MOST_MEGABYTES = 200
_LONGEST_NAME = 255


@dataclass
class ModelFiles:
    """Each path is a list of folders below the copy's root, so that it suits any system."""

    folder: tuple[str, ...]
    import_folders: list[tuple[str, ...]] = field(default_factory=list)
    files: dict[tuple[str, ...], bytes] = field(default_factory=dict)
    by_full_name: dict[str, tuple[str, ...]] = field(default_factory=dict)
    environment: dict[str, str | None] = field(default_factory=dict)

    def unpack(self, root: Path) -> None:
        """Changes the whole process, which must therefore serve this model alone."""
        for parts, content in self.files.items():
            root.joinpath(*parts[:-1]).mkdir(parents=True, exist_ok=True)
            root.joinpath(*parts).write_bytes(content)
        root.joinpath(*self.folder).mkdir(parents=True, exist_ok=True)
        os.chdir(root.joinpath(*self.folder))
        sys.path[:0] = [str(root.joinpath(*parts)) for parts in self.import_folders]
        for name, value in self.environment.items():
            os.environ.pop(name, None)
            os.environ.update({} if value is None else {name: value})
        # A model may name a file by its full path on the designer's machine.
        copies = {name: str(root.joinpath(*parts)) for name, parts in self.by_full_name.items()}
        for owner, name in ((builtins, "open"), (io, "open"), (os, "stat")):
            setattr(owner, name, _redirected(getattr(owner, name), copies))


def _redirected(function: Callable[..., Any], copies: dict[str, str]) -> Callable[..., Any]:
    @wraps(function)
    def on_the_copy(*arguments: Any, **options: Any) -> Any:
        if arguments and isinstance(arguments[0], str | Path):
            copy = copies.get(os.path.normpath(arguments[0]))
            arguments = (copy or arguments[0], *arguments[1:])
        return function(*arguments, **options)

    return on_the_copy


def portable(path: Path) -> tuple[str, ...]:
    drive, *parts = Path(os.path.abspath(path)).parts
    return ("disk" + "".join(filter(str.isalnum, drive)), *parts)


def gather(
    files: Iterable[Path], texts: Iterable[str], names: Iterable[str], import_folders: list[Path]
) -> ModelFiles:
    """`files`, and whatever they, the source `texts` and the `names` may read during a trial."""
    found = ModelFiles(portable(Path.cwd()), [portable(each) for each in import_folders])
    search = _Search(found, import_folders)
    for file in files:
        search.add(file)
    for text in texts:
        search.read_source(text, Path.cwd())
    for name in names:
        search.add_named(glob.escape(name), Path.cwd())
    return found


class _Search:
    def __init__(self, found: ModelFiles, import_folders: list[Path]) -> None:
        self._found, self._import_folders = found, import_folders
        self._bytes = 0

    def add(self, file: Path) -> None:
        parts = portable(file)
        if parts in self._found.files or not os.path.isfile(file):
            return
        try:
            self._bytes += file.stat().st_size
            if self._bytes > MOST_MEGABYTES * 10**6:
                raise InputError(
                    f"With {file}, the model's files come to more than {MOST_MEGABYTES} MB, which "
                    "is too much to send to a cluster. Make them smaller, or leave out --cluster."
                )
            content = self._found.files[parts] = read_bytes(file)
        except OSError:
            return  # The model cannot read it here either.
        self._found.by_full_name[os.path.abspath(file)] = parts
        if file.suffix == ".py":
            self.read_source(content, file.parent)

    def add_named(self, pattern: str, beside: Path) -> None:
        if not Path(pattern).suffix or len(pattern) > _LONGEST_NAME or not pattern.isprintable():
            return
        beside_others = [Path(name).parent for name in self._found.by_full_name]
        for folder in dict.fromkeys([beside, Path.cwd(), *beside_others]):
            for name in glob.glob(pattern, root_dir=folder):
                self.add(folder / name)

    def read_source(self, source: str | bytes, folder: Path) -> None:
        nodes: list[ast.AST] = []
        with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
            nodes = list(ast.walk(ast.parse(source)))
        for node in nodes:
            for module in self._imported(node, folder):
                if is_users(str(module)):
                    self.add(module)
            if pattern := _file_pattern(node):
                self.add_named(pattern, folder)
            if variable := _environment_variable(node):
                self._found.environment[variable] = os.environ.get(variable)

    def _imported(self, node: ast.AST, folder: Path) -> Iterator[Path]:
        roots, names = [folder, *self._import_folders], []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names = [f"{node.module or ''}.{alias.name}".lstrip(".") for alias in node.names]
            roots = [folder.joinpath(*[".."] * (node.level - 1))] if node.level else roots
        for root in roots:
            for name in names:
                path = root
                for part in name.split("."):
                    yield from (path / f"{part}.py", path / part / "__init__.py")
                    path /= part


def _file_pattern(node: ast.AST) -> str | None:
    """What a string could name: "cards.csv" is one file, and f"{side}.csv" any of several."""
    match node:
        case ast.Constant(str(text)):
            return glob.escape(text)
        case ast.JoinedStr([*pieces, ast.Constant(str(ending))]) | ast.BinOp(
            ast.AST() as pieces, ast.Add(), ast.Constant(str(ending))
        ) if ending.rpartition(".")[2].isalnum():
            opening = map(_file_pattern, pieces) if isinstance(pieces, list) else [None]
            return "".join(piece or "*" for piece in opening) + glob.escape(ending)
    return None


def _environment_variable(node: ast.AST) -> str | None:
    match node:
        case ast.Call(reader, [ast.Constant(str(name)), *_]) | ast.Subscript(
            reader, ast.Constant(str(name))
        ) if ast.unparse(reader).endswith(("environ", "environ.get", "getenv")):
            return name
    return None
