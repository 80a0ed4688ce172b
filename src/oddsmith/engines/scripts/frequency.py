"""Bounds how often some statements can run in one pass: never, once, or more.

It is an abstract interpretation that takes the maximum over all paths. A tally that gains 1 at most
once is a probability, and one that may gain more is a count.
"""

import ast
from collections.abc import Sequence

from oddsmith.engines.scripts import syntax
from oddsmith.engines.scripts.effects import ScriptProgram

MANY = 2


class Frequency:
    """The most times, up to `MANY`, that any of some statements can run in one pass."""

    def __init__(self, counted: Sequence[ast.stmt], program: ScriptProgram) -> None:
        self._counted, self._program = set(counted), program
        self._of_calls: dict[syntax.AnyFunction, int] = {}

    def most(self, block: Sequence[ast.stmt]) -> int:
        return min(MANY, max(self._block(block).values(), default=0))

    def _block(self, block: Sequence[ast.stmt]) -> dict[type | None, int]:
        """The highest count on any path, by the jump that ends it. None is falling through."""
        ends: dict[type | None, int] = {None: 0}
        for statement in block:
            if (before := ends.pop(None, None)) is None:
                break
            for end, count in self._statement(statement).items():
                ends[end] = max(ends.get(end, 0), before + count)
        return ends

    def _statement(self, statement: ast.stmt) -> dict[type | None, int]:
        if statement in self._counted:
            return {None: 1}
        own = sum(map(self._in_calls, syntax.header_of(statement)))
        if not syntax.is_compound(statement):
            return {type(statement) if isinstance(statement, syntax.Jump) else None: own}
        blocks = [self._block(each) for each in syntax.blocks_of(statement)]
        if isinstance(statement, syntax.LoopNode):
            body, orelse = blocks
            again = max(body.pop(None, 0), body.pop(ast.Continue, 0))
            own = MANY if again or (own and isinstance(statement, ast.While)) else own
            blocks = [orelse, {None if end is ast.Break else end: n for end, n in body.items()}]
        elif isinstance(statement, ast.Try | ast.With):  # Their blocks may all run.
            own += sum(max(each.values(), default=0) for each in blocks)
            blocks = [dict.fromkeys(each, 0) for each in blocks]
        ends: dict[type | None, int] = {None: own} if isinstance(statement, ast.Match) else {}
        for end, count in (pair for each in blocks for pair in each.items()):
            ends[end] = max(ends.get(end, 0), own + count)
        return ends

    def _in_calls(self, node: ast.AST) -> int:
        if isinstance(node, syntax.ScriptDefinition):
            return MANY * self._reaches([node, *node.body])
        if isinstance(node, ast.Lambda | syntax.ComprehensionNode):
            return MANY * self._reaches([node])
        parts = list(syntax.children(node))
        if callees := self._program.callees(node):
            parts = [*parts[1:], *filter(None, [getattr(parts[0], "value", None)])]
            return max(map(self._in_function, callees)) + sum(map(self._in_calls, parts))
        if isinstance(node, ast.Name) or getattr(node, "attr", None) in self._program.methods:
            return MANY * self._reaches([node])
        return sum(map(self._in_calls, parts))

    def _reaches(self, nodes: list[ast.AST]) -> bool:
        return not self._counted.isdisjoint(syntax.walk([*nodes, *self._program.reached(nodes)]))

    def _in_function(self, function: syntax.AnyFunction) -> int:
        """The safe answer is cached first, so that a recursive call finds it."""
        if function not in self._of_calls:
            self._of_calls[function] = MANY * self._reaches([function, *syntax.body_of(function)])
            if self._of_calls[function] and isinstance(function, ast.FunctionDef):
                self._of_calls[function] = self.most(function.body)
        return self._of_calls[function]
