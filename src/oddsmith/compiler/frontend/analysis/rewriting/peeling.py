"""Gives a pass of a loop that looks at a list's order its own copy of the loop's body.

Whether a list's order matters is guessed for each line that adds to it. So `if turn == 0:
first = hand[:4]` would keep the order of every turn's hand. The body is put under both sides of that
same test, which only compares whole numbers, and so does just what it did.
"""

import ast
from typing import Any

from oddsmith.compiler.frontend.analysis.rewriting import trees
from oddsmith.compiler.frontend.analysis.rewriting.function import Function


def peel(function: Function) -> None:
    for block, _ in trees.blocks_of(function.node):
        for loop in block:
            if isinstance(loop, ast.For) and (test := _special_pass(function, loop)):
                split = ast.If(
                    trees.rebuilt(test), trees.rebuilt(loop.body), trees.rebuilt(loop.body)
                )
                function.replace({loop: trees.changed(loop, body=[ast.copy_location(split, test)])})
                return  # Each one more would double the code again.


def _special_pass(function: Function, loop: ast.For) -> Any:
    if function.builtin(loop.iter) != "range" or function.may_choose(loop):
        return None
    grown = {
        each.value.id
        for each in trees.walk(loop.body)
        if isinstance(each, ast.Attribute)
        and each.attr == "append"
        and isinstance(each.value, ast.Name)
    }
    for statement in loop.body:
        match statement, loop.target:
            case ast.If(ast.Compare(ast.Name(name), [ast.Eq()], [ast.Constant(int())])), ast.Name(
                target
            ):
                reads = (
                    n.value for n in trees.walk(statement.body) if isinstance(n, ast.Subscript)
                )
                if name == target and grown & trees.names_in(*reads):
                    return statement.test
    return None
