"""Liveness analysis on the syntax tree: which variables are still needed after each statement.

It runs backwards, and iterates each loop to a fixed point. Dropping dead variables keeps unrelated
uses of one name from widening each other's types.
"""

import ast
from collections import Counter
from collections.abc import Callable, Iterable

NameSet = frozenset[str]
Reads = Callable[[ast.AST], Iterable[tuple[str, ast.AST]]]


class Liveness:
    def __init__(self, body: list[ast.stmt], reads: Reads, always: set[str]) -> None:
        self.after: dict[ast.stmt, NameSet] = {}
        self.at_head: dict[ast.stmt, NameSet] = {}
        # Reads that leave the variable dead: the only ones at which a generator may be used.
        self.last_reads: set[ast.AST] = set()
        self._reads = reads
        self._always = frozenset(always)
        self._loops: list[ast.stmt] = []
        self._block(body, self._always)

    def _block(self, body: list[ast.stmt], live: NameSet) -> NameSet:
        for statement in reversed(body):
            self.after[statement] = live = live | self._always
            live = self._statement(statement, live)
        return live | self._always

    def _use(self, node: ast.AST, live: NameSet) -> NameSet:
        reads = list(self._reads(node))
        counts = Counter(name for name, _ in reads)
        for name, reader in reads:
            if counts[name] == 1 and name not in live:
                self.last_reads.add(reader)
            else:
                self.last_reads.discard(reader)
        return live.union(counts)

    def _statement(self, node: ast.stmt, live: NameSet) -> NameSet:
        match node:
            case ast.If():
                either = self._block(node.body, live) | self._block(node.orelse, live)
                return self._use(node.test, either)
            case ast.While() | ast.For():
                return self._loop(node, live)
            case ast.Break():
                return self.after[self._loops[-1]] | self._always
            case ast.Continue():
                return self.at_head[self._loops[-1]] | self._always
            case ast.Return() | ast.Raise():
                return self._use(node, self._always)
            case ast.Try():
                return self._try(node, live)
            case ast.With():
                # An error that the block suppresses leads to its end from anywhere in it.
                outer, self._always = self._always, live
                live, self._always = self._block(node.body, live), outer
                for item in node.items[::-1]:
                    live = self._use(item, live)
                return live
            case ast.Match():
                for case in node.cases[::-1]:
                    matched = live | self._block(case.body, self.after[node])
                    matched = self._use(case.guard, matched) if case.guard else matched
                    live = self._use(case.pattern, live | (matched - _captured(case.pattern)))
                return self._use(node.subject, live)
            case ast.Assign():
                return self._use(node, live.difference(*map(_overwritten, node.targets)))
            case ast.AnnAssign() if node.value:
                return self._use(node, live - _overwritten(node.target))
            case ast.FunctionDef() | ast.ClassDef():
                return self._use(node, live - {node.name})
        return self._use(node, live)

    def _try(self, node: ast.Try, live: NameSet) -> NameSet:
        """Any statement of the body may raise, so what the handlers need is live throughout it."""
        outer = self._always
        if node.finalbody:
            # It also runs on the way to a `break` or a `continue`.
            for loop in self._loops[-1:]:
                live |= self.after[loop] | self.at_head[loop]
            self._always = self._block(node.finalbody, live)
        handlers = [self._block(each.body, live) for each in node.handlers]
        finished = self._block(node.orelse, live)
        self._always = self._always.union(*handlers)
        live = self._block(node.body, finished)
        self._always = outer
        for handler in node.handlers:
            live = self._use(handler.type, live) if handler.type else live
        return live

    def _loop(self, node: ast.While | ast.For, live: NameSet) -> NameSet:
        head = self._block(node.orelse, live)
        self._loops.append(node)
        while True:
            self.at_head[node] = head = head | self.at_head.get(node, head)
            entered = self._block(node.body, head)
            if isinstance(node, ast.While):
                head = self._use(node.test, head | entered)
            else:
                head |= self._use(node.target, entered - _overwritten(node.target))
            if head == self.at_head[node]:
                break
        self._loops.pop()
        return self._use(node.iter, head) if isinstance(node, ast.For) else head


def _captured(pattern: ast.pattern) -> set[str | None]:
    return {
        each.name for each in ast.walk(pattern) if isinstance(each, ast.MatchAs | ast.MatchStar)
    }


def _overwritten(target: ast.expr) -> set[str]:
    if isinstance(target, ast.Tuple | ast.List):
        return {name for each in target.elts for name in _overwritten(each)}
    if isinstance(target, ast.Starred):
        return _overwritten(target.value)
    return {target.id} if isinstance(target, ast.Name) else set()
