"""Gives a pass of a loop that looks at a list's order its own copy of the loop's body.

Whether a list's order matters is guessed for each line that adds to it. So `if turn == 0:
first = hand[:4]` would keep the order of every turn's hand. The test only compares whole numbers
that the body does not change, so it can be made first, with the body under each side of it.
"""

import ast

from oddsmith.compiler.frontend.analysis.rewriting import trees
from oddsmith.compiler.frontend.analysis.rewriting.function import Function
from oddsmith.compiler.frontend.analysis.scopes import assigned_in


def peel(function: Function) -> None:
    scope = function.analyse()
    for block, _ in trees.blocks_of(function.node):
        for loop in (each for each in block if isinstance(each, ast.For)):
            changed = scope.boxed.union(scope.globals, *map(assigned_in, loop.body))
            is_steady = trees.names_in(loop.target) <= scope.locals - changed
            if is_steady and (special := _special_pass(function, loop)):
                sides = (
                    trees.replaced(loop.body, {special: it})
                    for it in (special.body, special.orelse)
                )
                split = ast.copy_location(ast.If(special.test, *sides), special)
                function.replace({loop: trees.changed(loop, body=[split])})
                return  # Each one more would double the code again.


def _special_pass(function: Function, loop: ast.For) -> ast.If | None:
    if function.builtin(loop.iter) != "range" or function.may_choose(loop):
        return None
    methods = (each for each in trees.walk(loop.body) if isinstance(each, ast.Attribute))
    grown = trees.names_in(*(each for each in methods if each.attr == "append"))
    for statement in loop.body:
        match statement:
            case ast.If(ast.Compare(ast.Name(name), [ast.Eq()], [ast.Constant(int())])):
                reads = (
                    n.value for n in trees.walk(statement.body) if isinstance(n, ast.Subscript)
                )
                if name == getattr(loop.target, "id", None) and grown & trees.names_in(*reads):
                    return statement
    return None
