"""Carries the folds of a named list of dice in place of the list.

It applies where every use of the list, from its binding to its last read, is an `append` or a fold:
its length, a sum or a count of some pure function of each item, or its highest or lowest few. The
list then has no alias, so updating each fold at each `append` gives every use its old value.

A fold's function is worked out earlier than it was written. It is made of arithmetic and
comparisons on whole numbers, so it cannot raise, and it reads only names that do not change
meanwhile.

A list that is also returned is kept. Nothing then reads it, so it can be a log outside the state.
Its sum may be of floats, which are added in the same order and in the same way.
"""

import ast
from typing import Any

from oddsmith.compiler.frontend.analysis.rewriting import fusion, trees
from oddsmith.compiler.frontend.analysis.rewriting.function import Function
from oddsmith.compiler.frontend.analysis.rewriting.fusion import End
from oddsmith.compiler.frontend.analysis.scopes import Scope, bound_by

_ITEM = ".item"
_EQUALITY = (ast.Eq, ast.NotEq, ast.In, ast.NotIn)
_FOLDS = ("sum", "len", "any", "all", "min", "max", "sorted")


class _Unfit(Exception):
    """The list has a use that is not a fold."""


def carry(function: Function) -> None:
    """Later lists go first, as one that is filtered from another then becomes a fold of that."""
    function.node = trees.rebuilt(function.node, _one_at_a_time)
    tried: set[str] = set()
    while _carry_one(function, function.analyse(), tried):
        pass


def _one_at_a_time(node: ast.AST) -> list[ast.Assign] | None:
    """Splits `hand, total = [], 0`."""
    match node:
        case ast.Assign([ast.Tuple(names)], ast.Tuple(values)) if len(names) == len(values) > 0:
            are_empty = (isinstance(v, ast.Constant) or ast.unparse(v) == "[]" for v in values)
            if all(are_empty) and all(isinstance(each, ast.Name) for each in names):
                return [ast.copy_location(ast.Assign([n], v), n) for n, v in zip(names, values)]
    return None


def _carry_one(function: Function, scope: Scope, tried: set[str]) -> bool:
    live = scope.liveness
    for block, loops in trees.blocks_of(function.node):
        for position, binding in reversed(list(enumerate(block))):
            match binding:
                case ast.Assign([ast.Name(name)], ast.List([]) | ast.ListComp() | ast.Call()):
                    site = function.site("carry", binding)
                case _:
                    continue
            ends = [n for n in range(position, len(block)) if name not in live.after[block[n]]]
            leaks = any(name in live.at_head[each] | live.after[each] for each in loops)
            if not site or site in tried or name not in scope.locals or leaks or not ends:
                continue
            tried.add(site)
            span = block[position : ends[0] + 1]
            if function.draws(*span) and not function.may_choose(*span[1:]):
                try:
                    function.replace(_CarriedList(function, scope, name, span, site).rewritten())
                except _Unfit:
                    continue
                return True
    return False


class _CarriedList:
    def __init__(
        self, function: Function, scope: Scope, name: str, span: list[ast.stmt], site: str
    ) -> None:
        self._function, self._scope, self._name, self._site = function, scope, name, site
        self._binding, self._rest = span[0], span[1:]
        self._changing = {
            name for each in trees.walk(span) for name in bound_by(each)
        } | scope.boxed
        self._parents = {c: n for n in trees.walk(span) for c in ast.iter_child_nodes(n)}
        self._terms: dict[str, tuple[str, ast.expr]] = {}  # each fold's variable, and what is added
        self._ends: list[End] = []
        self._is_returned = any(map(self._is_result, trees.walk(self._rest)))
        self._total: str | None = None  # The variable for the sum of a list that is returned.
        self._appends: list[Any] = []
        self._new: dict[ast.AST, Any] = {}
        self._descending: bool | None = None  # Known once the list has been sorted.

    def rewritten(self) -> dict[Any, Any]:
        assert isinstance(self._binding, ast.Assign)
        value = source = self._binding.value
        if self._function.builtin(value) == "sorted":
            assert isinstance(value, ast.Call)
            self._descending = fusion.direction(value)
            _insist(self._descending is not None and len(value.args) == 1)
            source = value.args[0]
        made = fusion.comprehension_for(self._function, source, self._site)
        is_empty = isinstance(value, ast.List)
        _insist(is_empty or made)
        _insist(source is not value or not isinstance(value, ast.GeneratorExp))
        for statement in self._rest:
            self._note_uses_in(statement)
        _insist(self._terms or self._ends or self._total)
        _insist(not self._is_returned or (is_empty and not self._ends))
        for each in self._appends:
            self._new[each] = self._updates(each.value.args[0])
        if made and not self._appends and len(self._terms) + bool(self._ends) == 1:
            self._new[self._binding] = self._as_one_fold(made)
        else:
            self._new[self._binding] = self._as_loop(made)
        if source is not value and self._ends:
            resort = trees.changed(value, args=[trees.expression("x", value, x=self._name)])
            self._new[self._binding] += trees.statements("x = v", value, x=self._name, v=resort)
        for old in self._new:
            _insist(self._new.keys().isdisjoint(trees.walk(ast.iter_child_nodes(old))))
        return self._new

    def _is_result(self, node: ast.AST) -> bool:
        above = self._parents.get(node)
        above = self._parents.get(above) if isinstance(above, ast.Dict | ast.Tuple) else above
        return isinstance(node, ast.Name) and node.id == self._name and type(above) is ast.Return

    def _note_uses_in(self, statement: ast.stmt) -> None:
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(self._name), "sort"), []) as call):
                self._descending = fusion.direction(call)
                _insist(self._descending is not None)
                self._ends.append(End(True, trees.constant(1, call)))  # So that there is a list.
                return
        for node in ast.walk(statement):
            _insist(not isinstance(node, ast.FunctionDef | ast.Lambda | ast.ClassDef))
            if isinstance(node, ast.Name) and node.id == self._name:
                _insist(isinstance(node.ctx, ast.Load))
                if not self._is_result(node):
                    self._note_use(node)

    def _note_use(self, use: ast.Name) -> None:
        parent = self._parents[use]
        above: Any = self._parents.get(parent)
        item = trees.expression("x", use, x=_ITEM)
        match parent, self._function.builtin(parent):
            case ast.Attribute(_, "append"), _ if _is_called(parent, above):
                _insist(isinstance(self._parents[above], ast.Expr) and self._descending is None)
                self._appends.append(self._parents[above])
            case ast.Attribute(_, "count"), _ if _is_called(parent, above):
                self._new[above] = self._fold(above, _equal(item, above.args[0]))
            case ast.Compare(wanted, [ast.In() | ast.NotIn() as op], [_]), _ if wanted is not use:
                test = "n > 0" if isinstance(op, ast.In) else "n == 0"
                count = self._fold(parent, _equal(item, wanted))
                self._new[parent] = trees.expression(test, use, n=count)
            case ast.Call(_, [_], []), "len":
                self._new[parent] = self._length(use)
            case ast.Call(_, [_], []), "sum" if self._is_returned:
                self._total = f"sum({self._name})"
                self._new[parent] = trees.expression("runtime.sum_of(x)", use, x=self._total)
            case ast.Call(_, [_], []), "sum":
                self._new[parent] = self._fold(parent, item)
            case ast.Call(_, [_], []), "max" | "min" as way:
                self._ends.append(End(way == "max", trees.constant(1, use)))
            case ast.Call(_, [_]) as call, "sorted" if isinstance(above, ast.Subscript):
                self._note_end(above, fusion.direction(call))
            case ast.Call(_, [_, source], []) as call, _ if source is use and (
                end := fusion.heap_end(self._function, call)
            ):
                self._ends.append(end._replace(size=self._checked(end.size, "whole")))
            case ast.Subscript(), _:
                _insist(parent.value is use)
                self._note_end(parent, self._descending)
            case ((ast.If(test) | ast.While(test) | ast.UnaryOp(ast.Not(), test)), _) if (
                test is use
            ):
                self._new[use] = self._length(use)
            case ast.comprehension(), _ if above.generators[0].iter is use:
                self._note_comprehension(use, above)
            case ast.For(ast.Name(target)) as loop, _:
                self._note_loop(use, loop, target)
            case _:
                raise _Unfit

    def _note_end(self, read: ast.Subscript, descending: bool | None) -> None:
        end = None if descending is None else fusion.end_read(read.slice, descending)
        if end is None or not isinstance(read.ctx, ast.Load):
            raise _Unfit
        self._ends.append(end._replace(size=self._checked(end.size, "whole")))

    def _note_comprehension(self, use: ast.Name, made: Any) -> None:
        first, call = made.generators[0], self._parents.get(made)
        fold = self._function.builtin(call) if call else None
        _insist(isinstance(first.target, ast.Name))
        _insist(fold in _FOLDS or not isinstance(made, ast.GeneratorExp))
        if sum(n.id == first.target.id for n in ast.walk(made) if isinstance(n, ast.Name)) == 1:
            self._new[use] = self._positions(use)
            return
        _insist(isinstance(made, fusion.Comprehension) and len(made.generators) == 1)
        _insist(isinstance(call, ast.Call) and call.args == [made] and not call.keywords)
        _insist(fold in ("sum", "any", "all") or (fold == "len" and type(made) is ast.ListComp))
        terms = {"sum": "x", "len": "1 if x else 1", "any": "1 if x else 0", "all": "0 if x else 1"}
        assert fold and call
        term = trees.expression(terms[fold], use, x=made.elt)
        for test in reversed(first.ifs):
            term = trees.expression("x if test else 0", use, x=term, test=test)
        count = self._fold(call, trees.renamed(term, {first.target.id: _ITEM}))
        result = {"any": "n > 0", "all": "n == 0"}.get(fold, "n")
        self._new[call] = trees.expression(result, use, n=count)

    def _note_loop(self, use: ast.Name, loop: ast.For, target: str) -> None:
        live = self._scope.liveness
        _insist(target not in live.after[loop] and not loop.orelse)
        _insist(self._name not in trees.names_in(*loop.body))
        if target not in trees.names_in(*loop.body):
            self._new[use] = self._positions(use)
            return
        self._new[loop] = []
        for name in sorted(trees.names_in(*loop.body, how=ast.Store)):
            _insist(name != target and name in self._scope.locals)
            term = trees.renamed(_added_to(name, loop.body, loop), {target: _ITEM})
            old = trees.assumed("int", trees.expression("x", loop, x=name), self._site)
            parts = {"x": name, "old": old, "n": self._fold(name, term)}
            self._new[loop] += trees.statements("x = old + n", loop, **parts)
        _insist(self._new[loop])

    def _length(self, at: ast.expr) -> Any:
        return self._fold(f"len({self._name})", trees.constant(1, at))

    def _positions(self, at: ast.expr) -> Any:
        return trees.expression("f(n)", at, f=trees.constant(range, at), n=self._length(at))

    def _fold(self, about: ast.AST | str, term: ast.expr) -> Any:
        """The variable that holds the sum of `term` over the items."""
        name = about if isinstance(about, str) else f"a count of {self._name}"
        name = f"{name} ({self._binding.lineno}.{len(self._terms) + 1})"
        name, _ = self._terms.setdefault(ast.dump(term), (name, self._checked(term, "whole")))
        return trees.expression("x", term, x=name)

    def _checked(self, node: ast.expr, kind: str) -> Any:
        """`node`, with the assumptions under which it gives that kind of value and cannot raise."""

        def each(parts: list[ast.expr], kind: str) -> list[ast.expr]:
            return [self._checked(part, kind) for part in parts]

        match node:
            case ast.Call(args=[value, *others]) if trees.bare(node) is not node:
                return trees.changed(node, args=[self._checked(value, kind), *others])
            case ast.Constant(value) if isinstance(value, int if kind == "whole" else int | str):
                return node
            case ast.Name(name) if name == _ITEM or name not in self._changing:
                is_own = name == _ITEM or name in self._scope.locals
                node = node if is_own else trees.assumed("constant", node, self._site)
                return trees.assumed(kind, node, self._site)
            case ast.Compare(left, [ast.In() | ast.NotIn()], [ast.Tuple() | ast.List() as listed]):
                listed = trees.changed(listed, elts=each(listed.elts, "plain"))
                return trees.changed(node, left=self._checked(left, "plain"), comparators=[listed])
            case ast.Compare(left, ops, others) if not any(
                isinstance(op, ast.In | ast.NotIn | ast.Is | ast.IsNot) for op in ops
            ):
                kind = "plain" if all(isinstance(op, _EQUALITY) for op in ops) else "whole"
                left, *others = each([left, *others], kind)
                return trees.changed(node, left=left, comparators=others)
            case ast.BinOp(left, op, right) if _cannot_raise(op, right):
                left, right = each([left, right], "whole")
                return trees.changed(node, left=left, right=right)
            case ast.UnaryOp(op, operand):
                kind = "plain" if isinstance(op, ast.Not) else "whole"
                return trees.changed(node, operand=self._checked(operand, kind))
            case ast.BoolOp(_, parts):
                return trees.changed(node, values=each(parts, kind))
            case ast.IfExp(test, yes, no):
                yes, no = each([yes, no], kind)
                return trees.changed(node, test=self._checked(test, "plain"), body=yes, orelse=no)
            case ast.Call(_, [_, _] as two, []) if self._function.builtin(node) in ("min", "max"):
                return trees.changed(node, args=each(two, "whole"))
        raise _Unfit

    def _updates(self, value: ast.expr) -> list[ast.stmt]:
        item = f"{_ITEM}.{self._binding.lineno}"
        found = trees.statements("x = v", value, x=item, v=value)
        for name, term in self._terms.values():
            found += trees.statements("x += v", value, x=name, v=trees.renamed(term, {_ITEM: item}))
        if self._is_returned:
            found += trees.statements("x.append(v)", value, x=self._name, v=item)
        if self._total:
            number = trees.assumed("number", trees.expression("x", value, x=item), self._site)
            found += trees.statements("x = runtime.added(x, v)", value, x=self._total, v=number)
        if self._ends:
            low, high = fusion.counts_at(self._ends, value)
            whole = trees.assumed("int", trees.expression("x", value, x=item), self._site)
            parts = {"x": self._name, "v": whole, "a": low, "b": high}
            found += trees.statements("runtime.keep_extremes(x, v, a, b)", value, **parts)
        return found

    def _as_one_fold(self, made: fusion.Comprehension) -> list[ast.stmt]:
        if self._ends:
            kept = fusion.extremes(self._function, made, self._ends, self._site)
            return trees.statements("x = v", made, x=self._name, v=kept)
        [(name, term)] = self._terms.values()
        clauses, item = made.generators, made.elt
        if not (isinstance(item, ast.Name) and item.id in trees.names_in(*clauses, how=ast.Store)):
            clauses = [
                *clauses,
                *trees.expression("[0 for x in (v,)]", made, x=_ITEM, v=item).generators,
            ]
            item = trees.expression("x", made, x=_ITEM)
        _insist(not trees.names_in(term) & trees.names_in(*made.generators, how=ast.Store))
        stream = ast.copy_location(
            ast.GeneratorExp(trees.renamed(term, {_ITEM: item}), clauses), made
        )
        return trees.statements("x = v", made, x=name, v=fusion.total(stream))

    def _as_loop(self, made: fusion.Comprehension | None) -> list[ast.stmt]:
        at = self._binding
        found = [
            s for name, _ in self._terms.values() for s in trees.statements("x = 0", at, x=name)
        ]
        found += trees.statements("x = []", at, x=self._name) * (
            self._is_returned or bool(self._ends)
        )
        found += trees.statements("x = 0, 0.0", at, x=self._total) if self._total else []
        if made is None:
            return found
        own = trees.names_in(*(each.target for each in made.generators))
        source = made.generators[0].iter
        made = trees.renamed(made, {name: f".{name}.{at.lineno}" for name in own})
        body = self._updates(made.elt)
        for clause in reversed(made.generators):
            for test in reversed(clause.ifs):
                body = [ast.copy_location(ast.If(test, body, []), at)]
            items = source if clause is made.generators[0] else clause.iter
            body = [ast.copy_location(ast.For(clause.target, items, body, []), at)]
        _insist(self._name not in trees.names_in(made))
        return found + body


def _insist(holds: object) -> None:
    if not holds:
        raise _Unfit


def _is_called(method: ast.AST, call: ast.AST) -> bool:
    match call:
        case ast.Call(callee, [argument], []):
            return callee is method and not isinstance(argument, ast.Starred)
    return False


def _equal(left: ast.expr, right: ast.expr) -> Any:
    return trees.expression("a == b", left, a=left, b=right)


def _cannot_raise(op: ast.operator, right: ast.expr) -> bool:
    divides = isinstance(op, ast.FloorDiv | ast.Mod) and isinstance(right, ast.Constant)
    return isinstance(op, ast.Add | ast.Sub | ast.Mult) or bool(
        divides and getattr(right, "value", 0)
    )


def _added_to(name: str, block: list[ast.stmt], at: ast.AST) -> Any:
    """What one pass adds to a variable, where the block only tests and adds."""
    term = trees.constant(0, at)
    for statement in block:
        match statement:
            case ast.AugAssign(ast.Name(target), ast.Add() | ast.Sub() as op, value):
                if target == name:
                    term = ast.copy_location(ast.BinOp(term, op, value), at)
            case ast.If(test, body, orelse):
                yes, no = (_added_to(name, each, at) for each in (body, orelse))
                term = trees.expression("x + (a if t else b)", at, x=term, a=yes, t=test, b=no)
            case _:
                _insist(isinstance(statement, ast.Pass))
    return term
