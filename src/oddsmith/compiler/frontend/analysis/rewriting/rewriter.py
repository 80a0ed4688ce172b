"""Applies the rewrites to each of the model's functions, but for those that have failed."""

import ast
from types import FunctionType

from oddsmith.compiler.frontend.analysis.rewriting import (
    carrying,
    deferring,
    fusion,
    outlining,
    peeling,
    trees,
)
from oddsmith.compiler.frontend.analysis.rewriting.function import Function
from oddsmith.compiler.frontend.analysis.source import DefOrLambda
from oddsmith.compiler.shortcuts import Shortcut, is_on

_PASSES = (
    (Shortcut.FOLDS, carrying.carry),
    (Shortcut.FOLDS, fusion.fuse),
    (Shortcut.CONVOLUTION, outlining.outline_sums),
    (Shortcut.CONVOLUTION, outlining.outline_repeats),
    (Shortcut.ROUNDS, outlining.outline_rounds),
    (Shortcut.PEELING, peeling.peel),
    (Shortcut.DEFERRAL, deferring.defer),
)


def rewritten(node: DefOrLambda, home: FunctionType, refused: set[str]) -> DefOrLambda:
    if isinstance(node, ast.Lambda):
        return node
    function = Function(node, home, refused)
    deals = any(getattr(each, "attr", "") in ("pop", "draw") for each in ast.walk(node))
    if not (deals or function.draws(*node.body)) or any(
        isinstance(each, ast.Yield | ast.YieldFrom | ast.ClassDef) for each in ast.walk(node)
    ):
        return node
    for shortcut, rewrite in _PASSES:
        if is_on(shortcut):
            rewrite(function)
    body = [*function.helpers, *function.node.body]
    found: DefOrLambda = trees.rebuilt(trees.changed(function.node, body=body))
    return found
