"""Finds the counted loops that a script's run reaches, each with the code that leads up to it.

It is a partial evaluation of the script. On the way to a loop, calls are inlined, comprehensions
are desugared, and an outer loop takes its first value. The result is straight-line code in the
module's scope, so later steps need no call stack.
"""

import ast
import copy
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from oddsmith.compiler.frontend.analysis.scopes import defaults_of
from oddsmith.engines.scripts import constants, counting, inlining, syntax
from oddsmith.engines.scripts.comprehensions import (
    as_loops,
    consumer_of,
    name_given_to,
    over_a_range,
)
from oddsmith.engines.scripts.counting import LoopCount
from oddsmith.engines.scripts.effects import ScriptProgram
from oddsmith.engines.scripts.inputs import Inputs
from oddsmith.engines.scripts.reports import without_progress_bar

FEW = 20  # A loop with fewer passes than this is taken for a part of the game.
UNNAMED = "value"
_MOST_STEPS, _DEEPEST = 400, 12


@dataclass(frozen=True)
class RunPath:
    """How a run gets to a statement: the `setup` that runs before it, and what runs `after`."""

    setup: tuple[ast.stmt, ...] = ()
    after: tuple[ast.stmt, ...] = ()
    arguments: frozenset[str] = frozenset()  # Enclosing functions' parameters, and outer loops'.
    unnamed: frozenset[str] = frozenset()  # Variables that stand for a result with no name.
    old_names: tuple[tuple[str, str], ...] = ()  # For each variable that had to be renamed.
    outer: tuple["Outer", ...] = ()
    functions: tuple[syntax.AnyFunction, ...] = ()
    lines: tuple[int, ...] = ()  # Of the calls.


class Outer(NamedTuple):
    loop: syntax.LoopNode
    path: RunPath  # To that loop.


@dataclass(frozen=True)
class LoopSite:
    path: RunPath
    loop: syntax.LoopNode
    count: LoopCount
    inner: list["LoopSite"] = field(default_factory=list)

    @property
    def line(self) -> int:
        return self.loop.lineno

    @property
    def first_line(self) -> int:
        """Of the file's own statement that leads to the loop."""
        return next(
            iter([*self.path.lines, *(each.loop.lineno for each in self.path.outer)]), self.line
        )


def as_imported(statements: Sequence[ast.stmt]) -> list[ast.stmt]:
    """The statements as `import file` runs them."""
    blocks = [getattr(s, "orelse", []) if syntax.is_main_guard(s) else [s] for s in statements]
    return [statement for block in blocks for statement in block]


def unguarded(statements: Sequence[ast.stmt]) -> list[ast.stmt]:
    """The statements as `python file.py` runs them."""
    blocks = [
        s.body if isinstance(s, ast.If) and syntax.is_main_guard(s) else [s] for s in statements
    ]
    return [statement for block in blocks for statement in block]


class LoopFinder:
    """Walks the script in the order of its run. `_MOST_STEPS` bounds the inlining."""

    def __init__(self, program: ScriptProgram) -> None:
        self.program, self.inputs = program, Inputs(program)
        self._steps = 0
        self._repeats: dict[ast.AST, bool] = {}
        self._taken = set(program.names)
        # For each name, what binds it or may change it in place, in any scope.
        self._bindings: dict[str, list[ast.AST | None]] = defaultdict(list)
        for node, parent in syntax.parents_in(program.statements).items():
            if isinstance(node, ast.arg):
                self._bindings[node.arg].append(None)
            elif isinstance(node, ast.Name) and (
                isinstance(node.ctx, ast.Store) or isinstance(parent, ast.Attribute)
            ):
                self._bindings[node.id].append(parent)

    def sites(self, block: Sequence[ast.stmt], path: RunPath = RunPath()) -> Iterator[LoopSite]:
        done = 0
        for place, statement in enumerate(block):
            if self.may_repeat(statement) and self._steps < _MOST_STEPS:
                self._steps += 1
                path, done = self.extended(path, block[done:place]), place
                later = replace(path, after=(*block[place + 1 :], *path.after))
                yield from self._in_statement(self.inputs.with_options(statement), later)

    def may_repeat(self, node: ast.AST) -> bool:
        """Whether running it may reach a counted loop that draws."""
        if isinstance(node, syntax.Declaration):
            return False
        loops = [each for each in syntax.own_nodes(node) if self._counted(each)]
        return bool(loops) or any(map(self._has_long_loop, self.program.reached([node])))

    def _has_long_loop(self, function: syntax.AnyFunction) -> bool:
        if function not in self._repeats:
            counts = filter(None, map(self._counted, syntax.walk(syntax.body_of(function))))
            sizes = [count.limit and constants.value_of(count.limit) for count in counts]
            self._repeats[function] = any(type(each) is not int or each >= FEW for each in sizes)
        return self._repeats[function]

    def _counted(self, node: ast.AST) -> LoopCount | None:
        written_out = syntax.flattened(as_loops(node, "items", "append"))
        for loop in [node] if isinstance(node, syntax.LoopNode) else written_out:
            if isinstance(loop, syntax.LoopNode):
                count = counting.count_of(plain := self._plain(loop))
                if count and self.program.may_draw(plain.body):
                    return count
        return None

    def _plain(self, loop: syntax.LoopNode) -> syntax.LoopNode:
        return over_a_range(loop, self._made_by) if isinstance(loop, ast.For) else loop

    def _made_by(self, name: str) -> ast.expr | None:
        match self._bindings.get(name):
            case [ast.Assign(value=value)] if not self.program.draws(value):
                return value
        return None

    def extended(self, path: RunPath, statements: Sequence[ast.stmt]) -> RunPath:
        """`path`, once the statements have run."""
        setup = list(path.setup)
        for statement in statements:
            for each in constants.one_at_a_time(_falling_through(statement)):
                setup += filter(_does_something, self.inputs.rewritten(each, setup))
        return replace(path, setup=tuple(setup))

    def _in_statement(self, statement: ast.stmt, path: RunPath) -> Iterator[LoopSite]:
        match statement:
            case ast.If(test=test):
                for block in self._live_branches(statement, test, path):
                    yield from self.sites(block, path)
            case ast.With(items=items):
                opened = [(each.optional_vars, each.context_expr) for each in items]
                bound = [syntax.assignment(to, value, statement) for to, value in opened if to]
                yield from self.sites(statement.body, self.extended(path, bound))
            case ast.Try():
                yield from self.sites([*statement.body, *statement.orelse], path)
            case ast.Match():
                for block in syntax.blocks_of(statement):
                    yield from self.sites(block, path)
            case ast.For(iter=iterable) if self.may_repeat(iterable):
                yield from self._in_expression(iterable, statement, path)
            case ast.For() | ast.While():
                yield from self._in_loop(self._plain(statement), path)
            case _:
                yield from self._in_expression(statement, statement, path)

    def _live_branches(
        self, statement: ast.If, test: ast.expr, path: RunPath
    ) -> list[list[ast.stmt]]:
        """The one branch that runs if the test is constant, or else both."""
        setup = [each for each in path.setup if not isinstance(each, syntax.ScriptDefinition)]
        effects = self.program.effects(setup)
        calls = map(self.program.of_body, self.program.reached(setup))
        unsure = effects.mutates.union(self.inputs.names, *(each.writes for each in calls))
        known = constants.value_of(test, path.setup)
        if isinstance(known, bool | int) and not syntax.names_read([test]) & unsure:
            return [statement.body if known else statement.orelse]
        return [statement.body, statement.orelse]

    def _in_loop(self, loop: syntax.LoopNode, path: RunPath) -> Iterator[LoopSite]:
        inside = replace(path, outer=(*path.outer, Outer(loop, path)))
        if isinstance(loop, ast.For):
            iterable = without_progress_bar(loop.iter)
            first = syntax.expression("next(iter(ITEMS))", loop, ITEMS=iterable)
            if not syntax.names_read([iterable]) - {"range", "enumerate", "zip"}:
                first = constants.literal(constants.value_of(first), loop) or first
            inside = self.extended(inside, [syntax.assignment(loop.target, first, loop)])
            inside = replace(inside, arguments=inside.arguments | syntax.bound_in([loop.target]))
        inner = list(self.sites(loop.body, inside))
        count = self._counted(loop)
        yield from [LoopSite(path, loop, count, inner)] if count else inner

    def _in_expression(
        self, node: ast.AST, statement: ast.stmt, path: RunPath
    ) -> Iterator[LoopSite]:
        if not self.may_repeat(node) or isinstance(node, ast.Lambda):
            return
        clauses = getattr(node, "generators", None)
        if clauses and self.may_repeat(clauses[0].iter):
            yield from self._in_expression(clauses[0].iter, statement, path)
        elif as_loops(node, "items", "append"):
            yield from self._in_comprehension(node, statement, path)
        else:
            for part in syntax.children(node):
                yield from self._in_expression(part, statement, path)
            if isinstance(node, ast.Call) and (inlined := self.inlined(node, statement, path)):
                yield from self.sites(*inlined)

    def _in_comprehension(
        self, node: ast.AST, statement: ast.stmt, path: RunPath
    ) -> Iterator[LoopSite]:
        whole, how = consumer_of(node, statement)
        result = self._fresh()
        path = self._hoisted(whole, result, statement, path)
        if (name := name_given_to(whole, statement)) and name not in path.unnamed:
            path = replace(path, old_names=(*path.old_names, (result, name)))
        block = as_loops(copy.deepcopy(node), result, how)
        own = syntax.bound_in(block) - {result}
        syntax.rename(block, self._renaming(own, path, syntax.names_read([statement])))
        yield from self.sites(block, path)

    def _fresh(self) -> str:
        self._taken.add(name := syntax.unused_name(UNNAMED, self._taken))
        return name

    def _hoisted(self, node: ast.AST, result: str, statement: ast.stmt, path: RunPath) -> RunPath:
        """Lifts `node` out of `statement`, which runs afterwards with `result` in its place."""
        rest = copy.deepcopy(statement, {id(node): syntax.expression(result, node)})
        return replace(path, after=(rest, *path.after), unnamed=path.unnamed | {result})

    def _renaming(self, own: set[str], path: RunPath, read: set[str]) -> dict[str, str]:
        """New names for the locals that would shadow something in the module's scope."""
        defined = [*self.program.statements, *path.setup]
        definitions = [
            s for s in syntax.flattened(defined) if isinstance(s, syntax.ScriptDefinition)
        ]
        hidden = syntax.names_read([*definitions, *self.program.functions.values()])
        hidden |= read | syntax.bound_in(definitions)
        clashes = sorted(own & (hidden | self.program.imports.keys()))
        return {name: syntax.unused_name(name, self._taken) for name in clashes}

    def inlined(
        self, call: ast.Call, statement: ast.stmt, path: RunPath
    ) -> tuple[list[ast.stmt], RunPath] | None:
        """The body of the function that is called, and the path to its first statement."""
        original, receiver = inlining.callee_of(call, path.setup, self.program)
        if not original or original in path.functions or len(path.functions) > _DEEPEST:
            return None
        given = syntax.bind_call(original, call, skip=receiver is not None)
        if given is None or original.args.vararg or original.args.kwarg:
            return None
        names = syntax.parameters_of(original)
        given = defaults_of(original.args) | given | ({names[0]: receiver} if receiver else {})
        given = {n: given.get(n) or syntax.expression(f"{constants.ASKED}()", call) for n in names}
        result, body = self._fresh(), inlining.body_copy(original)
        rebound = syntax.bound_in(body)
        same = {n for n, value in given.items() if getattr(value, "id", None) == n} - rebound
        read = syntax.names_read(value for name, value in given.items() if name not in same)
        imported = syntax.bound_in(
            s for s in syntax.flattened(body) if isinstance(s, syntax.Import)
        )
        new = self._renaming(syntax.locals_of(original) - same - imported, path, read)
        self._taken.update(new.values())
        syntax.rename(body, new)
        if (block := inlining.returning_into(result, body)) is None:
            return None
        bindings = [
            syntax.assignment(new.get(name, name), value, value)
            for name, value in given.items()
            if name not in same
        ]
        for name, value in given.items():
            self.inputs.handed_on(new.get(name, name), value)
        path = replace(
            self.extended(self._hoisted(call, result, statement, path), bindings),
            arguments=path.arguments | {new.get(n, n) for n in names[bool(receiver) :]} - same,
            old_names=(*path.old_names, *((fresh, old) for old, fresh in new.items())),
            functions=(*path.functions, original),
            lines=(*path.lines, call.lineno),
        )
        return block, path


def _falling_through(statement: ast.stmt) -> ast.stmt:
    """The statement with its jumps removed. The run is known to get past it, so none is taken."""
    returns = [each for each in syntax.flattened([statement]) if isinstance(each, ast.Return)]
    if not (jumps := [*returns, *counting.jumps([statement])]):
        return statement
    return copy.deepcopy(
        statement, {id(each): syntax.statements("pass", each)[0] for each in jumps}
    )


def _does_something(statement: ast.stmt) -> bool:
    match statement:
        case ast.Assign(targets=[ast.Name(id=target)], value=ast.Name(id=source)):
            return target != source
    return not isinstance(statement, ast.Pass | ast.Global)
