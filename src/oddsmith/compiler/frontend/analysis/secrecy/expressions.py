"""Follows secrets through expressions, but for calls, attributes and subscripts."""

import ast

from oddsmith.compiler.frontend.analysis.secrecy.blocks import text
from oddsmith.compiler.frontend.analysis.secrecy.flow import RESULT, SIZES
from oddsmith.compiler.frontend.analysis.secrecy.heap import (
    ITEMS,
    KEYS,
    PLAIN,
    Taint,
    Value,
    as_verdict,
    face_down,
    is_secret,
    joined,
    objects,
    opened,
    sites,
    taints,
)
from oddsmith.compiler.frontend.analysis.secrecy.statements import Statements


class Expressions(Statements):
    def value(self, node: ast.expr) -> Value:
        found, frame = self._value(node), self.frame
        if isinstance(node, ast.Name | ast.Attribute | ast.Subscript):
            if any(each.is_hand for each in sites(found)):
                self.facts.hands.add(node)
            closed = (each for each in sites(found) if each.opened is None)
            found |= joined(self.heap.read(SIZES, each.path) for each in closed)
            is_shuffled = bool(frame.shuffled) and text(node) in frame.shuffled
            if piles := frozenset(
                it for it in sites(found) if is_shuffled or it.path in self.facts.piles
            ):
                found = found - piles | face_down(piles)
            if node in frame.leaving and Taint.PICKED not in found:
                found = opened(found, frame.leaving[node])
            elif self.shown.held and self._is_shown(node):
                found = opened(found, PLAIN)
        elif isinstance(node, ast.ListComp) and node in frame.leaving and Taint.PICKED not in found:
            found = opened(found, frame.leaving[node])
        self.last[node] = found | self.last.get(node, PLAIN)
        return found

    def _is_shown(self, node: ast.expr) -> bool:
        is_item = isinstance(node, ast.Subscript) and self.shown.has_item(node)
        return is_item or self.shown.has(self.frame.path, text(node))

    def _value(self, node: ast.expr) -> Value:
        heap = self.heap
        match node:
            case ast.Constant():
                return PLAIN
            case ast.Name(name):
                return self.load(name)
            case ast.Attribute() | ast.Subscript():
                return self.read(node)
            case ast.Call():
                return self.call(node)
            case ast.Compare(left, operators, others):
                values = joined(map(self.value, [left, *others]))
                is_identity = all(isinstance(each, ast.Is | ast.IsNot) for each in operators)
                return as_verdict(values if is_identity else heap.within(values))
            case ast.UnaryOp(ast.Not(), operand):
                return as_verdict(self.value(operand))
            case ast.BoolOp(_, parts):
                return joined(map(self.value, parts))
            case ast.IfExp(test, yes, no):
                return as_verdict(self.value(test)) | self.value(yes) | self.value(no)
            case ast.BinOp(left, _, right):
                return self.copy(node, self.value(left) | self.value(right))
            case ast.NamedExpr(target, value):
                self.assign(target, held := self.value(value))
                return held
            case ast.Tuple(parts) if not any(isinstance(each, ast.Starred) for each in parts):
                return heap.made(self.here(node), tuple, dict(enumerate(map(self.value, parts))))
            case ast.Tuple(parts) | ast.List(parts) | ast.Set(parts):
                return heap.made(self.here(node), list, {ITEMS: joined(map(self.value, parts))})
            case ast.Starred(inner):
                return heap.element(self.value(inner))
            case ast.Dict(keys, values):
                return self._dict(node, keys, values)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                return self._comprehension(node)
            case ast.Lambda():
                return self.closure(node)
            case ast.Yield(inner) | ast.YieldFrom(inner) if inner:
                held = self.value(inner)
                is_one = isinstance(node, ast.Yield)
                heap.add(self.frame.path, RESULT, held if is_one else heap.element(held))
                return PLAIN
        parts = [each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr)]
        return heap.within(joined(map(self.value, parts)))

    def copy(self, node: ast.AST, value: Value, cls: type = list) -> Value:
        """A new container with the same items. A copy of a pile is face down too."""
        found = set(taints(value))
        for site in sites(value):
            one, kind = frozenset([site]), dict if issubclass(site.cls, dict) else cls
            if site.is_face_down:
                found |= face_down(
                    self.heap.made(self.here(node), cls, {ITEMS: objects(self.heap.item(one))})
                )
                if site.path in self.facts.dealt:
                    self.facts.dealt.add(self.here(node))
            else:
                parts = {ITEMS: self.heap.item(one), KEYS: self.heap.field(site, KEYS)}
                found |= self.heap.made(self.here(node), kind, parts)
        return frozenset(found)

    def _dict(self, node: ast.AST, keys: list[ast.expr | None], values: list[ast.expr]) -> Value:
        made = self.heap.made(self.here(node), dict, {})
        [site] = made
        for key, value in zip(keys, map(self.value, values)):
            name = key.value if isinstance(key, ast.Constant) and type(key.value) is str else ITEMS
            self.heap.put(site, KEYS, self.value(key) if key else self.heap.item(value, KEYS))
            self.heap.put(site, name, value if key else self.heap.item(value))
        return made

    def _comprehension(
        self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp
    ) -> Value:
        """Its own taints are those of its length."""
        frame, shape, is_pile = self.frame, PLAIN, False
        names = {
            it.id
            for each in node.generators
            for it in ast.walk(each.target)
            if type(it) is ast.Name
        }
        outer = {name: held for name, held in (frame.variables or {}).items() if name in names}
        tally, frame.tally = frame.tally, PLAIN
        for clause in node.generators:
            source = self.value(clause.iter)
            is_pile = any(each.is_face_down for each in sites(source)) and len(node.generators) == 1
            self.note_seats(clause)
            self.assign(clause.target, self.heap.element(source))
            tests = taints(source).union(*(taints(self.value(each)) for each in clause.ifs))
            shape |= tests if is_secret(tests) else PLAIN
        if isinstance(node, ast.DictComp):
            parts = {KEYS: self.value(node.key), ITEMS: self.value(node.value)}
        else:
            parts = {ITEMS: self.value(node.elt)}
        frame.tally = tally
        if frame.variables is not None:
            frame.variables |= outer
        made = self.heap.made(self.here(node), dict if KEYS in parts else list, parts)
        if is_pile and isinstance(node, ast.ListComp):
            return face_down(made)
        return made | shape | (taints(parts[ITEMS]) if isinstance(node, ast.SetComp) else PLAIN)
