"""Finds a pass's upward-exposed uses: the variables that it may read before it writes them.

One that the pass also writes carries state to the next pass. The method is forward
definite-assignment analysis, with a summary for each called function. It errs towards "exposed".
"""

import ast
from collections.abc import Iterator, Sequence

from oddsmith.engines.scripts import constants, syntax
from oddsmith.engines.scripts.effects import ScriptProgram

# The variables that are sure to have been written. None where no path arrives.
Written = frozenset[str] | None
# Of a function: the module's variables that a call exposes, and those that it is sure to write.
_CallSummary = tuple[set[str], frozenset[str]]


def exposed(block: Sequence[ast.stmt], program: ScriptProgram) -> set[str]:
    flow = _DefiniteAssignment(program, {})
    flow.block(block, frozenset())
    return flow.exposed


class _DefiniteAssignment:
    """Threads the set of surely written variables through a block, noting each read outside it."""

    def __init__(
        self, program: ScriptProgram, summaries: dict[syntax.AnyFunction, _CallSummary]
    ) -> None:
        self._program, self._summaries = program, summaries
        self.exposed: set[str] = set()
        self._at_returns: list[Written] = []
        self._at_breaks: list[Written] = []

    def block(self, block: Sequence[ast.stmt], written: Written) -> Written:
        for statement in block:
            if written is not None:
                written = self._statement(statement, written)
        return written

    def _statement(self, statement: ast.stmt, written: frozenset[str]) -> Written:
        match statement:
            case ast.If():
                written = self._run(statement.test, written)
                return _meet(self.block(each, written) for each in syntax.blocks_of(statement))
            case ast.For() | ast.While():
                return self._loop(statement, written)
            case ast.With():
                for item in statement.items:
                    written = self._run(item, written)
                return self.block(statement.body, written)
            case ast.Try():
                ends = [self.block([*statement.body, *statement.orelse], written)]
                for handler in statement.handlers:
                    ends.append(self.block(handler.body, written | {handler.name or ""}))
                self.block(statement.finalbody, written)
                return _meet(ends)
            case ast.Match():
                for part in syntax.header_of(statement):
                    written = self._run(part, written)
                return _meet([written, *(self.block(c.body, written) for c in statement.cases)])
        written = self._run(statement, written)
        if isinstance(statement, ast.Break | ast.Return):
            exits = self._at_breaks if isinstance(statement, ast.Break) else self._at_returns
            exits.append(written)
        return None if isinstance(statement, syntax.Jump) else written

    def _loop(self, loop: syntax.LoopNode, written: frozenset[str]) -> Written:
        """One visit of the body is enough, since later iterations have only written more."""
        for part in syntax.header_of(loop)[:1]:
            written = self._run(part, written)
        outer, self._at_breaks = self._at_breaks, []
        self.block(loop.body, written | syntax.bound_in(syntax.header_of(loop)))
        breaks, self._at_breaks = self._at_breaks, outer
        is_endless = isinstance(loop, ast.While) and constants.value_of(loop.test) in (True, 1)
        return _meet([*breaks, None if is_endless else self.block(loop.orelse, written)])

    def _run(self, node: ast.AST, written: frozenset[str]) -> frozenset[str]:
        program = self._program
        sure = list(_sure_calls(node, program))
        named = {id(call.func) for call in sure}
        self.exposed |= syntax.names_read([node]) - written
        others = [
            each
            for each in syntax.walk([node])
            if isinstance(each, ast.Name | ast.Attribute) and id(each) not in named
        ]
        for function in program.reached(others):
            self.exposed |= self._summary(function)[0] - written
        for call in sure:
            reads, writes = self._summary(program.callees(call)[0])
            self.exposed |= reads - written
            written |= writes
        if isinstance(node, ast.AnnAssign) and node.value is None:
            return written
        # A `:=` may be short-circuited, unless it is the test or the test's left operand.
        is_sure = any(isinstance(n, ast.NamedExpr) for n in (node, getattr(node, "left", None)))
        maybe = set() if is_sure else syntax.bound_in(syntax.find([node], ast.NamedExpr))
        return written | syntax.bound_in([node]) - maybe

    def _summary(self, function: syntax.AnyFunction) -> _CallSummary:
        """What a call exposes of the module's variables, and what it is sure to write."""
        if function not in self._summaries:
            # Stored first, so that a recursive call gets this conservative answer.
            called = self._program.of_callees(syntax.body_of(function))
            reads = self._program.of_body(function).reads.union(*(each.reads for each in called))
            self._summaries[function] = reads, frozenset()
            is_generator = syntax.contains([function], syntax.Yield)
            if isinstance(function, ast.FunctionDef) and not is_generator:
                self._summaries[function] = self._of_body(function, reads)
        return self._summaries[function]

    def _of_body(self, function: ast.FunctionDef, reads: set[str]) -> _CallSummary:
        flow, own = _DefiniteAssignment(self._program, self._summaries), syntax.locals_of(function)
        end = _meet([flow.block(function.body, frozenset()), *flow._at_returns]) or frozenset()
        # A local variable may share its name with a global one that a further call reads.
        return (flow.exposed | own) & reads, end - own


def _sure_calls(node: ast.AST, program: ScriptProgram) -> Iterator[ast.Call]:
    """The calls of one known function that `node` always makes, in their order."""
    if isinstance(
        node,
        ast.BoolOp | ast.IfExp | ast.Lambda | syntax.ComprehensionNode | syntax.ScriptDefinition,
    ):
        return
    for part in syntax.children(node):
        yield from _sure_calls(part, program)
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and program.callees(node):
        yield node


def _meet(paths: Iterator[Written] | Sequence[Written]) -> Written:
    """What is written on every path that arrives."""
    arriving = [each for each in paths if each is not None]
    return frozenset.intersection(*arriving) if arriving else None
