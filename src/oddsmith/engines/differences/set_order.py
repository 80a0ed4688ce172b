"""Whether a result can hang on the order in which a line reads a set.

The order is followed forwards, through lists, comprehensions and local variables, until something
forgets it, as `sum`, `sorted` and `random.choice` do. Any other use counts as depending on it.
"""

import ast

from oddsmith.engines.differences.syntax import SourceTree, called_name, names_in

_FORGETS = {
    *("all", "any", "bool", "fsum", "len", "mean", "median", "prod", "sum", "print"),
    *("set", "frozenset", "Counter", "update", "union", "intersection", "difference", "count"),
    *("isdisjoint", "issubset", "issuperset"),
    # A fair draw has the same odds in any order.
    *("choice", "sample", "shuffle", "choose", "Deck", "permutation"),
}
_FORGETS_BUT_FOR_TIES = {"max", "min", "sorted", "sort", "nlargest", "nsmallest"}
_KEEPS = {"list", "tuple", "map", "filter", "chain", "combinations", "permutations", "product"}
_READS = {"iter", "next", "zip", "enumerate", "islice", "cycle", "join", "reduce", "deque"}
_COMMUTING_METHODS = {"add", "discard", "remove", "update"}


def hangs_on_order(tree: SourceTree, line: int) -> bool:
    nodes = [
        each
        for each in tree.parents
        if isinstance(each, ast.expr | ast.For | ast.Assign) and _spans(each, line)
    ]
    return any(_Order(tree).matters_at(each) for each in nodes)


def _spans(node: ast.expr | ast.For | ast.Assign, line: int) -> bool:
    last = node.iter if isinstance(node, ast.For) else node
    return node.lineno <= line <= (last.end_lineno or node.lineno)


def _is_sorted(loop: ast.For | ast.comprehension) -> bool:
    return isinstance(loop.iter, ast.Call) and called_name(loop.iter) == "sorted"


class _Order:
    def __init__(self, tree: SourceTree) -> None:
        self._tree = tree
        self._followed: set[str] = set()

    def matters_at(self, node: ast.AST) -> bool:
        """Supposing that what `node` iterates over, if anything, is a set."""
        match node:
            case ast.Call(func=ast.Attribute(value=owner, attr="pop"), args=[]):
                return not self._is_worklist(node, owner)
            case ast.Call(args=[_, *_]):
                if (name := called_name(node)) in _FORGETS_BUT_FOR_TIES:
                    return _has_key(node)
                return name in _READS or (name in _KEEPS and self._matters_in(node))
            case ast.ListComp(_, loops) | ast.GeneratorExp(_, loops):
                return not all(map(_is_sorted, loops)) and self._matters_in(node)
            case ast.Starred():
                return self._matters_in(node)
            case ast.For():
                return not _is_sorted(node) and self._matters_to_loop(node)
            case ast.Assign(targets=[ast.Tuple(elts=[_, _, *_]), *_], value=value):
                return not isinstance(value, ast.Tuple)
        return False

    def _matters_in(self, node: ast.AST) -> bool:
        """For a sequence that is in a set's order."""
        match user := self._tree.parents[node]:
            case ast.Call() if node in user.args:
                return self._matters_to_call(user)
            case ast.Attribute(attr="append" | "extend" | "remove"):
                return False
            case ast.Attribute() if isinstance(call := self._tree.parents[user], ast.Call):
                return self._matters_to_call(call)
            case ast.Subscript(slice=ast.Call() as index):
                return called_name(index) not in ("randrange", "randint")
            case ast.For():
                return self._matters_to_loop(user)
            case ast.comprehension():
                made = self._tree.parents[user]
                return isinstance(made, ast.ListComp | ast.GeneratorExp) and self._matters_in(made)
            case ast.Assign(targets=[ast.Name(id=name)]):
                return self._matters_to_variable(name, user)
            case ast.List() | ast.Starred() | ast.BinOp() | ast.BoolOp():
                return self._matters_in(user)
            case ast.Compare(ops=[ast.In() | ast.NotIn()]):
                return False
            case ast.IfExp():
                return node is not user.test and self._matters_in(user)
        return not isinstance(user, ast.If | ast.While | ast.UnaryOp | ast.Set)

    def _matters_to_call(self, call: ast.Call) -> bool:
        name = called_name(call)
        if name in _FORGETS_BUT_FOR_TIES:
            return _has_key(call)
        if name == "choices":  # Weights go by position.
            return len(call.args) > 1 or any(each.arg != "k" for each in call.keywords)
        return name not in _FORGETS and (name not in _KEEPS or self._matters_in(call))

    def _matters_to_variable(self, name: str, after: ast.stmt) -> bool:
        if name in self._followed:
            return False
        self._followed.add(name)
        uses = [
            each
            for each in ast.walk(self._tree.scope_of(after))
            if isinstance(each, ast.Name) and each.id == name and isinstance(each.ctx, ast.Load)
        ]
        for use in sorted(uses, key=lambda each: (each.lineno, each.col_offset)):
            if use.lineno >= after.lineno:
                if self._matters_in(use):
                    return True
                calls = (each for each in self._tree.around(use) if isinstance(each, ast.Call))
                if (call := next(calls, None)) and called_name(call) in ("shuffle", "sort"):
                    return False
        return False

    def _matters_to_loop(self, loop: ast.For) -> bool:
        """It does not, if each pass only adds to totals or changes its own item."""
        totals = {
            ast.unparse(each.target) for each in ast.walk(loop) if isinstance(each, ast.AugAssign)
        }
        tests = [each.test for each in ast.walk(loop) if isinstance(each, ast.If | ast.While)]
        returns = {ast.unparse(each) for each in ast.walk(loop) if isinstance(each, ast.Return)}
        if len(returns) > 1 or any(totals & names_in(test, ast.Load) for test in tests):
            return True
        if any(self._is_read_after(name, loop) for name in names_in(loop.target, ast.Store)):
            return True
        return any(self._matters_to_step(step, loop) for step in ast.walk(loop) if step is not loop)

    def _matters_to_step(self, step: ast.AST, loop: ast.For) -> bool:
        match step:
            case ast.Return(value=value):
                return not isinstance(value, ast.Constant | None)
            case ast.Break():  # It stops at whichever comes first, unless it only sets a flag.
                beside = getattr(self._tree.parents[step], "body", ())
                return not all(each is step or _sets_flag(each) for each in beside)
            case ast.Expr(
                value=ast.Call(func=ast.Attribute(value=ast.Name(id=name), attr="append"))
            ):
                return self._matters_to_variable(name, loop)
            case ast.Expr(value=ast.Call() as call):
                return called_name(call) not in (*_COMMUTING_METHODS, "print")
            case ast.Assign(targets=[ast.Name(id=name)], value=value) if not _sets_flag(step):
                is_fold = isinstance(value, ast.BinOp | ast.BoolOp | ast.Call)
                is_fold &= name in names_in(value, ast.Load)
                return not is_fold and self._is_read_after(name, loop)
        return isinstance(step, ast.Yield)

    def _is_read_after(self, name: str, loop: ast.For) -> bool:
        later = [
            each
            for each in ast.walk(self._tree.scope_of(loop))
            if isinstance(each, ast.Name) and each.id == name
            if each.lineno > (loop.end_lineno or 0)
        ]
        # A comprehension reads its own variable before it binds it, but on the same line.
        first = min(later, key=lambda each: (each.lineno, type(each.ctx) is ast.Load), default=None)
        return first is not None and isinstance(first.ctx, ast.Load)

    def _is_worklist(self, pop: ast.Call, owner: ast.expr) -> bool:
        """A flood fill takes every item in the end, whichever comes first."""
        for loop in self._tree.around(pop):
            if isinstance(loop, ast.While) and ast.unparse(loop.test) == ast.unparse(owner):
                steps = list(ast.walk(loop))
                grown = {
                    ast.unparse(each.value)
                    for each in steps
                    if isinstance(each, ast.Attribute) and each.attr in ("add", "update")
                } | {ast.unparse(each.target) for each in steps if isinstance(each, ast.AugAssign)}
                return ast.unparse(owner) in grown and not any(
                    isinstance(each, ast.Return) and not isinstance(each.value, ast.Constant)
                    for each in steps
                )
        return False


def _has_key(call: ast.Call) -> bool:
    return any(each.arg == "key" for each in call.keywords)


def _sets_flag(statement: ast.AST) -> bool:
    return isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Constant)
