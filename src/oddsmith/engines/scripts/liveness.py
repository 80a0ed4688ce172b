"""Which variables a pass may read before it writes them: its upward-exposed uses."""

import ast
from collections.abc import Iterator, Sequence

from oddsmith.engines.scripts import constants, syntax
from oddsmith.engines.scripts.effects import ScriptProgram

# The variables that are sure to have been written. None where no path arrives.
Written = frozenset[str] | None


def exposed(block: Sequence[ast.stmt], program: ScriptProgram) -> set[str]:
    flow = _Flow(program, {})
    flow.block(block, frozenset())
    return flow.exposed


class _Flow:
    def __init__(
        self,
        program: ScriptProgram,
        summaries: dict[syntax.FunctionNode, tuple[set[str], frozenset[str]]],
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
            (self._at_breaks if isinstance(statement, ast.Break) else self._at_returns).append(
                written
            )
        return None if isinstance(statement, syntax.Jump) else written

    def _loop(self, loop: syntax.LoopNode, written: frozenset[str]) -> Written:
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
        is_declaration = isinstance(node, ast.AnnAssign) and node.value is None
        maybe = syntax.bound_in(n for n in syntax.walk([node]) if isinstance(n, ast.NamedExpr))
        is_test = isinstance(node, ast.NamedExpr) or isinstance(
            getattr(node, "left", None), ast.NamedExpr
        )
        return (
            written
            if is_declaration
            else written | syntax.bound_in([node]) - (set() if is_test else maybe)
        )

    def _summary(self, function: syntax.FunctionNode) -> tuple[set[str], frozenset[str]]:
        """What a call exposes of the module's variables, and what it is sure to write."""
        if function not in self._summaries:
            # A call within the function itself gets this safe answer.
            reached = self._program.reached(syntax.body_of(function))
            reads = [self._program.of_body(each).reads for each in (function, *reached)]
            self._summaries[function] = set().union(*reads), frozenset()
            is_generator = any(
                isinstance(n, ast.Yield | ast.YieldFrom) for n in syntax.walk([function])
            )
            if isinstance(function, ast.FunctionDef) and not is_generator:
                self._summaries[function] = self._of_body(function, set().union(*reads))
        return self._summaries[function]

    def _of_body(
        self, function: ast.FunctionDef, reads: set[str]
    ) -> tuple[set[str], frozenset[str]]:
        flow, own = _Flow(self._program, self._summaries), syntax.locals_of(function)
        end = _meet([flow.block(function.body, frozenset()), *flow._at_returns]) or frozenset()
        # A local variable may share its name with a global one that a further call reads.
        return (flow.exposed | own) & reads, end - own


def _sure_calls(node: ast.AST, program: ScriptProgram) -> Iterator[ast.Call]:
    """The calls of one known function that `node` always makes, in their order."""
    if isinstance(
        node, ast.BoolOp | ast.IfExp | ast.Lambda | syntax.Comprehension | syntax.ScriptDefinition
    ):
        return
    for part in syntax.children(node):
        yield from _sure_calls(part, program)
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and program.callees(node):
        yield node


def _meet(paths: Iterator[Written] | Sequence[Written]) -> Written:
    arriving = [each for each in paths if each is not None]
    return frozenset.intersection(*arriving) if arriving else None
