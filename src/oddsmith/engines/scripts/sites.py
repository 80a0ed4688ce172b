"""Finds the counted loops that a script's run reaches, each with the code that leads up to it.

On the way to a loop, calls are inlined and comprehensions are written out, and an outer loop takes
its first value. What comes out is a straight line of statements in the module's scope.
"""

import ast
import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from oddsmith.compiler.frontend.scopes import defaults_of
from oddsmith.engines.scripts import constants, counting, libraries, syntax
from oddsmith.engines.scripts.counting import Count
from oddsmith.engines.scripts.effects import Program
from oddsmith.engines.scripts.inputs import Inputs
from oddsmith.engines.scripts.reports import without_progress_bar

FEW = 20  # A loop with fewer passes than this is taken for a part of the game.
UNNAMED = "value"
_MOST_STEPS, _DEEPEST = 400, 12


@dataclass(frozen=True)
class Path:
    """How a run gets to a statement."""

    setup: tuple[ast.stmt, ...] = ()
    after: tuple[ast.stmt, ...] = ()
    arguments: frozenset[str] = frozenset()  # Enclosing functions' parameters, and outer loops'.
    unnamed: frozenset[str] = frozenset()  # Variables that stand for a result with no name.
    old_names: tuple[tuple[str, str], ...] = ()  # For each variable that had to be renamed.
    outer: tuple["Outer", ...] = ()
    functions: tuple[syntax.Function, ...] = ()
    lines: tuple[int, ...] = ()  # Of the calls.


class Outer(NamedTuple):
    loop: syntax.Loop
    path: Path  # To that loop.


@dataclass(frozen=True)
class Site:
    path: Path
    loop: syntax.Loop
    count: Count
    inner: list["Site"] = field(default_factory=list)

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
    blocks = [getattr(s, "orelse", []) if syntax.is_main_guard(s) else [s] for s in statements]
    return [statement for block in blocks for statement in block]


def unguarded(statements: Sequence[ast.stmt]) -> list[ast.stmt]:
    """The statements as `python file.py` runs them."""
    blocks = [
        s.body if isinstance(s, ast.If) and syntax.is_main_guard(s) else [s] for s in statements
    ]
    return [statement for block in blocks for statement in block]


class Finder:
    def __init__(self, program: Program) -> None:
        self.program, self.inputs = program, Inputs(program)
        self._steps = 0
        self._repeats: dict[ast.AST, bool] = {}
        self._taken = set(program.names)

    def sites(self, block: Sequence[ast.stmt], path: Path = Path()) -> Iterator[Site]:
        done = 0
        for place, statement in enumerate(block):
            if self.may_repeat(statement) and self._steps < _MOST_STEPS:
                self._steps += 1
                path, done = self.extended(path, block[done:place]), place
                later = replace(path, after=(*block[place + 1 :], *path.after))
                yield from self._in_statement(self.inputs.with_options(statement), later)

    def may_repeat(self, node: ast.AST) -> bool:
        """Whether running it may reach a counted loop that draws."""
        if isinstance(node, syntax.Definition | syntax.Import):
            return False
        loops = [each for each in syntax.own_nodes(node) if self._counted(each)]
        return bool(loops) or any(map(self._has_long_loop, self.program.reached([node])))

    def _has_long_loop(self, function: syntax.Function) -> bool:
        if function not in self._repeats:
            counts = filter(None, map(self._counted, syntax.walk(syntax.body_of(function))))
            sizes = [count.limit and constants.value_of(count.limit) for count in counts]
            self._repeats[function] = any(type(each) is not int or each >= FEW for each in sizes)
        return self._repeats[function]

    def _counted(self, node: ast.AST) -> Count | None:
        loops = [node] if isinstance(node, syntax.Loop) else as_loops(node, "items", "append")[1:]
        for loop in syntax.flattened(loops) if not isinstance(node, syntax.Loop) else loops:
            count = counting.count_of(loop) if isinstance(loop, syntax.Loop) else None
            if count and self.program.may_draw(loop.body):  # type: ignore[attr-defined]
                return count
        return None

    def extended(self, path: Path, statements: Sequence[ast.stmt]) -> Path:
        """`path`, once the statements have run."""
        setup = list(path.setup)
        for statement in statements:
            for each in constants.one_at_a_time(_falling_through(statement)):
                setup += filter(_does_something, self.inputs.rewritten(each, setup))
        return replace(path, setup=tuple(setup))

    def _in_statement(self, statement: ast.stmt, path: Path) -> Iterator[Site]:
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
                yield from self._in_loop(statement, path)
            case _:
                yield from self._in_expression(statement, statement, path)

    def _live_branches(self, statement: ast.If, test: ast.expr, path: Path) -> list[list[ast.stmt]]:
        setup = [each for each in path.setup if not isinstance(each, syntax.Definition)]
        effects = self.program.effects(setup)
        calls = map(self.program.of_body, self.program.reached(setup))
        unsure = effects.mutates.union(self.inputs.names, *(each.writes for each in calls))
        known = constants.value_of(test, path.setup)
        if isinstance(known, bool | int) and not syntax.names_read([test]) & unsure:
            return [statement.body if known else statement.orelse]
        return [statement.body, statement.orelse]

    def _in_loop(self, loop: syntax.Loop, path: Path) -> Iterator[Site]:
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
        yield from [Site(path, loop, count, inner)] if count else inner

    def _in_expression(self, node: ast.AST, statement: ast.stmt, path: Path) -> Iterator[Site]:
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

    def _in_comprehension(self, node: ast.AST, statement: ast.stmt, path: Path) -> Iterator[Site]:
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

    def _hoisted(self, node: ast.AST, result: str, statement: ast.stmt, path: Path) -> Path:
        """`statement` is left for afterwards, with the variable `result` in place of `node`."""
        rest = copy.deepcopy(statement, {id(node): syntax.expression(result, node)})
        return replace(path, after=(rest, *path.after), unnamed=path.unnamed | {result})

    def _renaming(self, own: set[str], path: Path, read: set[str]) -> dict[str, str]:
        """For the local variables that would hide something if they became the module's."""
        defined = [*self.program.statements, *path.setup]
        definitions = [s for s in syntax.flattened(defined) if isinstance(s, syntax.Definition)]
        definitions += self.program.functions.values()  # type: ignore[arg-type]
        hidden = read | syntax.names_read(definitions) | syntax.bound_in(definitions)
        clashes = sorted(own & (hidden | self.program.imports.keys()))
        return {name: syntax.unused_name(name, self._taken) for name in clashes}

    def inlined(
        self, call: ast.Call, statement: ast.stmt, path: Path
    ) -> tuple[list[ast.stmt], Path] | None:
        """The body of the function that is called, and the path to its first statement."""
        original, receiver = self._callee(call, path)
        if not original or original in path.functions or len(path.functions) > _DEEPEST:
            return None
        given = syntax.bind_call(original, call, skip=receiver is not None)
        if given is None or original.args.vararg or original.args.kwarg:
            return None
        names = syntax.parameters_of(original)
        given = defaults_of(original.args) | given | ({names[0]: receiver} if receiver else {})
        given = {n: given.get(n) or syntax.expression(f"{constants.ASKED}()", call) for n in names}
        result, body = self._fresh(), _body(original)
        rebound = syntax.bound_in(body)
        same = {n for n, value in given.items() if getattr(value, "id", None) == n} - rebound
        read = syntax.names_read(value for name, value in given.items() if name not in same)
        imported = syntax.bound_in(
            s for s in syntax.flattened(body) if isinstance(s, syntax.Import)
        )
        new = self._renaming(syntax.locals_of(original) - same - imported, path, read)
        self._taken.update(new.values())
        syntax.rename(body, new)
        if (body := _returning_into(result, body)) is None:  # type: ignore[assignment]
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
        return body, path

    def _callee(self, call: ast.Call, path: Path) -> tuple[syntax.Function | None, ast.expr | None]:
        """The function, and what its first parameter is if it is a method."""
        match call.func:
            case ast.Name(id=name) if name in self.program.classes:
                own = self.program.classes[name].body
                made = [each for each in self.program.methods.get("__init__", ()) if each in own]
                if made and "super" not in syntax.names_read(made):
                    return made[0], syntax.expression(f"object.__new__({name})", call)
            case ast.Name(id=name):
                for each in reversed(path.setup):
                    if isinstance(each, ast.FunctionDef) and each.name == name:
                        return each, None
                    if isinstance(alias := constants.assigned_value(each, name), ast.Name):
                        name = alias.id
                return self.program.functions.get(name), None
            case ast.Attribute(value=owner) if len(methods := self.program.callees(call)) == 1:
                marks = set(map(ast.unparse, getattr(methods[0], "decorator_list", ())))
                on_class = getattr(owner, "id", None) in self.program.classes
                if "staticmethod" in marks or (on_class and "classmethod" not in marks):
                    return methods[0], None
                is_class = on_class or "classmethod" not in marks
                return methods[0], owner if is_class else syntax.expression(
                    "type(IT)", call, IT=owner
                )
        return None, None


def consumer_of(node: ast.AST, statement: ast.stmt) -> tuple[ast.AST, str]:
    """A comprehension, or the `sum` or `len` around it, and what that does with each item."""
    for call in syntax.walk([statement]):
        if isinstance(call, ast.Call) and call.args == [node]:
            if how := {"sum": "add", "len": "count"}.get(syntax.called_name(call) or ""):
                return call, how
    return node, "append"


def name_given_to(node: ast.AST, statement: ast.stmt) -> str | None:
    """The variable that `statement` gives `node`, or its total or mean, perhaps as a percentage."""
    target = next(iter(getattr(statement, "targets", ())), getattr(statement, "target", None))
    value = getattr(statement, "value", None)
    while value is not node:
        match value:
            case ast.BinOp(left=ast.Constant(value=100 | 1), op=ast.Mult(), right=inner):
                value = inner
            case ast.BinOp(left=inner, op=ast.Mult(), right=ast.Constant(value=100 | 1)):
                value = inner
            case ast.BinOp(left=inner, op=ast.Div()):
                value = inner
            case ast.Call(args=[inner, *_]) if syntax.called_name(value) in libraries.SUMMARIES:
                value = inner
            case ast.Call(func=ast.Attribute(value=inner, attr="mean" | "sum")):
                value = inner
            case _:
                return None
    is_binding = isinstance(statement, ast.Assign | ast.AnnAssign)
    return getattr(target, "id", None) or getattr(target, "attr", None) if is_binding else None


def as_loops(node: ast.AST, result: str, how: str) -> list[ast.stmt]:
    """A comprehension or a `map` as statements that append to, add to or count in `result`."""
    if isinstance(node, ast.Call) and len(node.args) == 2:
        if syntax.called_name(node) in ("map", "imap", "imap_unordered"):
            holes = {"FUNCTION": node.args[0], "ITEMS": node.args[1]}
            node = syntax.expression("[FUNCTION(each) for each in ITEMS]", node, **holes)
    if not isinstance(node, syntax.Comprehension):
        return []
    item = node.value if isinstance(node, ast.DictComp) else node.elt
    templates = {"append": f"{result}.append(ITEM)", "add": f"{result} += ITEM"}
    block = syntax.statements(templates.get(how, f"ITEM\n{result} += 1"), item, ITEM=item)
    for clause in reversed(node.generators):
        for test in reversed(clause.ifs):
            block = [ast.copy_location(ast.If(test, block, []), test)]
        block = [ast.copy_location(ast.For(clause.target, clause.iter, block, []), node)]
    return [*syntax.statements(f"{result} = {'[]' if how == 'append' else 0}", node), *block]


def _body(function: syntax.Function) -> list[ast.stmt]:
    if isinstance(function, ast.Lambda):
        return syntax.statements("return RESULT", function, RESULT=function.body)
    return copy.deepcopy(function.body[ast.get_docstring(function) is not None :])


def _returning_into(result: str, body: list[ast.stmt]) -> list[ast.stmt] | None:
    """None for a generator with no end, which is a source of cards and no experiment."""
    looped = {
        s
        for each in syntax.flattened(body)
        if isinstance(each, syntax.Loop)
        for s in syntax.walk([each])
    }
    yields = any(isinstance(n, ast.Yield) for each in body for n in syntax.own_nodes(each))
    if yields and any(isinstance(each, ast.While) for each in body):
        return None

    def change(statement: ast.stmt) -> list[ast.stmt] | None:
        match statement:
            case ast.Return(value=ast.expr() as value) if statement not in looped:
                return [syntax.assignment(result, value, statement)]
            case ast.Expr(value=ast.Yield(value=ast.expr() as value)):
                return syntax.statements(f"{result}.append(ITEM)", statement, ITEM=value)
            case ast.Global() | ast.Nonlocal():
                return []
        return None

    def now_global(node: ast.AST) -> ast.AST | None:
        if isinstance(node, ast.Nonlocal) and set(node.names) <= own:
            return ast.copy_location(ast.Global(node.names), node)
        return None

    syntax.rewrite_block(body, change)
    own = syntax.bound_in(body)
    body = [syntax.replaced(each, now_global) for each in body]
    return [*syntax.statements(f"{result} = []", body[0]), *body] if yields else body


def _falling_through(statement: ast.stmt) -> ast.stmt:
    """The run gets past `statement`, so it takes none of the jumps that lead elsewhere."""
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
