"""Finds a function's syntax tree from its code object, through its file or notebook cell.

The file may have been edited since it was loaded, so its text is compiled again and checked against
the code. This module also tells the user's files from the runtime's and from libraries'.
"""

import ast
import dis
import importlib
import linecache
import os
import sys
import sysconfig
import warnings
import weakref
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from types import CodeType, ModuleType

from oddsmith.compiler.contract import Place, Unsupported

DefOrLambda = ast.FunctionDef | ast.Lambda

_PACKAGE = Path(__file__).parents[3]
_OWN_FOLDERS = (
    str(_PACKAGE / "compiler"),
    str(_PACKAGE / "rules"),
    str(_PACKAGE / "engines"),
    "<oddsmith generated",
)
_LIBRARY_FOLDERS = [
    Path(spelling(sysconfig.get_path(name)))
    for name in ("stdlib", "purelib", "platlib")
    for spelling in (os.path.abspath, os.path.realpath)
]
_rewritten: dict[int, DefOrLambda] = {}  # By `id`, as code from two files can compare equal.


@cache
def is_runtime(file: str) -> bool:
    return file.startswith(_OWN_FOLDERS)


@cache
def is_library(file: str) -> bool:
    if file.startswith("<"):
        return file.startswith("<frozen")
    # Homebrew's Python names its library through a symlink, and loads it from the real place.
    paths = Path(file), Path(os.path.realpath(file))
    if any(path.is_relative_to(_PACKAGE) for path in paths):
        return False
    return any(path.is_relative_to(folder) for path in paths for folder in _LIBRARY_FOLDERS)


def import_helper(name: str, package: str | None = None) -> ModuleType:
    """Import without writing bytecode.

    Python would take a stale file for current if an edit kept the source's size and fell in the
    same second.
    """
    usual, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        return importlib.import_module(name, package)
    finally:
        sys.dont_write_bytecode = usual


def compile_rewritten(tree: ast.Module, file: str) -> CodeType:
    """Code for a tree that differs from its file's text, though it keeps the file's lines."""
    module = compile(tree, file, "exec", dont_inherit=True)
    starting: dict[tuple[int, str], list[DefOrLambda]] = {}
    for node in ast.walk(tree):
        if isinstance(node, DefOrLambda):
            starting.setdefault((_first_line(node), _name(node)), []).append(node)
    for code in _nested(module):
        candidates = starting.get((code.co_firstlineno, code.co_name), [])
        if found := _enclosing(code, candidates) if len(candidates) > 1 else candidates:
            _rewritten[id(code)] = found[0]
            weakref.finalize(code, _rewritten.pop, id(code), None)
    return module


def definition_of(code: CodeType) -> DefOrLambda:
    if id(code) in _rewritten:
        return _rewritten[id(code)]
    file = code.co_filename
    return _definition_in("".join(linecache.getlines(file)), file, code)


@lru_cache(maxsize=2048)
def _definition_in(text: str, file: str, code: CodeType) -> DefOrLambda:
    try:
        candidates = list(_definitions(_tree(text), code.co_firstlineno, code.co_name))
        current = is_runtime(file) or _is_written_in(text, code)
    except SyntaxError:
        candidates, current = [], False
    if len(candidates) > 1:
        candidates = _enclosing(code, candidates)
    if not candidates or not current:
        raise Unsupported(
            f"{code.co_name}(), whose source is missing or has changed,",
            "define it in a file or a notebook cell, and load it again",
            Place(file, code.co_firstlineno) if text else None,
        )
    return candidates[0]


@lru_cache(maxsize=128)
def _tree(text: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(text)


def _definitions(node: ast.AST, line: int, name: str) -> Iterator[DefOrLambda]:
    """Those that start on a line, with their decorators. Only nodes that span it are entered."""
    if (getattr(node, "end_lineno", None) or line) < line:
        return
    if (first := _first_line(node)) <= line:
        if isinstance(node, DefOrLambda) and (first, _name(node)) == (line, name):
            yield node
        for child in ast.iter_child_nodes(node):
            yield from _definitions(child, line, name)


def _first_line(node: ast.AST) -> int:
    decorators = getattr(node, "decorator_list", None)
    return getattr(decorators[0] if decorators else node, "lineno", 0)


def _name(node: DefOrLambda) -> str:
    return getattr(node, "name", "<lambda>")


def _enclosing(code: CodeType, lambdas: list[DefOrLambda]) -> list[DefOrLambda]:
    """Of several lambdas on one line, the smallest whose body holds all of the code."""
    spans = [
        ((line, column), (last, end))
        for line, last, column, end in code.co_positions()
        if line and last and column and end
    ]

    def holds(body: ast.expr) -> bool:
        start, end = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
        whole = [span for span in spans if span[1] == end]
        return bool(whole) and any(span[0] == start for span in whole)

    return [node for node in lambdas if isinstance(node.body, ast.expr) and holds(node.body)]


def _fingerprint(code: CodeType) -> tuple[object, ...]:
    """What an edit would change, leaving out what differs between a file and a notebook cell."""
    operators = ("BINARY_OP", "COMPARE_OP", "CONTAINS_OP", "IS_OP", "LOAD_SMALL_INT")
    constants = [
        _fingerprint(each) if isinstance(each, CodeType) else (type(each), each)
        for each in code.co_consts
        if each == each
    ]
    steps = [
        (step.opname, step.arg) if step.opname in operators else step.arg
        for step in dis.get_instructions(code)
        if step.opname in operators or step.opname.startswith(("LOAD_FAST", "STORE_FAST"))
    ]
    return (code.co_firstlineno, code.co_names, code.co_varnames, *constants, *steps)


def _is_written_in(text: str, code: CodeType) -> bool:
    there = [each for each in _code_in(text) if each.co_firstlineno == code.co_firstlineno]
    return code in there or _fingerprint(code) in map(_fingerprint, there)


@lru_cache(maxsize=128)
def _code_in(text: str) -> list[CodeType]:
    with warnings.catch_warnings(action="ignore"):
        module = compile(text, "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    return list(_nested(module))


def _nested(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested(constant)
