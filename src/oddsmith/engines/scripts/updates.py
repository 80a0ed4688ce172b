"""Normalises the many ways in which scripts add to a tally into one form, `Update`.

`d[k] += 1`, `d[k] = d.get(k, 0) + 1` and an `if k in d` with two branches all give the same one.
"""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from oddsmith.engines.scripts import syntax

UpdateKind = Literal["add", "append", "extend", "prepare"]


@dataclass(frozen=True)
class Update:
    """`base[key]… += amount`, or `….append(amount)`. To prepare is to make a key's entry."""

    statement: ast.stmt
    kind: UpdateKind
    base: ast.Name | ast.Attribute
    keys: tuple[ast.expr, ...]
    amount: ast.expr
    subtracts: bool = False

    @property
    def place(self) -> str:
        return place_of(self.base)

    @property
    def adds_one(self) -> bool:
        is_one = isinstance(self.amount, ast.Constant) and self.amount.value == 1
        return self.kind == "add" and is_one and not self.subtracts

    def as_statements(self) -> list[ast.stmt]:
        """In its plainest spelling, with no keys."""
        sign = "-" if self.subtracts else "+"
        code = f"IT {sign}= AMOUNT" if self.kind == "add" else f"IT.{self.kind}(AMOUNT)"
        return syntax.statements(code, self.statement, IT=self.base, AMOUNT=self.amount)


def place_of(node: ast.AST) -> str:
    """`wins` for a variable, and `.wins` for that attribute of any object."""
    return f".{node.attr}" if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def updates_in(block: Sequence[ast.stmt]) -> list[Update]:
    found: list[Update] = []
    for statement in block:
        if update := update_of(statement):
            found.append(update)
        elif syntax.is_compound(statement):
            found += [each for inner in syntax.blocks_of(statement) for each in updates_in(inner)]
    return found


def update_of(statement: ast.stmt) -> Update | None:
    match statement:
        case ast.AugAssign(target=target, op=ast.Add() | ast.Sub() as op, value=amount):
            return _adding(statement, target, amount, isinstance(op, ast.Sub))
        case ast.Assign(targets=[target], value=ast.BinOp(op=ast.Add() | ast.Sub()) as total):
            terms = _terms(total)
            own = [each for each in terms if not each[1] and _is_old_value(each[0], target)]
            if len(own) == 1:
                terms.remove(own[0])
                return _adding(statement, target, *_sum(terms))
        case ast.Assign(targets=[target], value=ast.Call(args=[old, item]) as call):
            if syntax.called_name(call) == "append" and syntax.same(old, target):
                return _at(statement, "append", target, item)
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=target, attr=method), args=given)):
            match method, given:
                case "append", [item]:
                    return _at(statement, "append", target, item)
                case "insert", [key, ast.BinOp(left=old, op=ast.Add(), right=amount)]:
                    if ast.unparse(old) == f"{ast.unparse(target)}.pop({ast.unparse(key)})":
                        entry = syntax.expression("IT[KEY]", statement, IT=target, KEY=key)
                        return _at(statement, "add", entry, amount)
                case "extend", [items]:
                    return _at(statement, "extend", target, items)
                case "update", [ast.List(elts=[key])]:
                    entry = syntax.expression("IT[KEY]", statement, IT=target, KEY=key)
                    return _at(statement, "add", entry, syntax.expression("1", statement))
                case "setdefault", [key, empty] if _is_empty(empty):
                    entry = syntax.expression("IT[KEY]", statement, IT=target, KEY=key)
                    return _at(statement, "prepare", entry, empty)
        case ast.If(test=test, body=body, orelse=orelse) if (
            is_in := _membership(test)
        ) is not None:
            return _either(statement, *((body, orelse) if is_in else (orelse, body)))
        case ast.Try(body=body, handlers=[handler], orelse=[], finalbody=[]):
            return _either(statement, body, handler.body) if body else None
    return None


def _adding(
    statement: ast.stmt, target: ast.expr, amount: ast.expr, subtracts: bool
) -> Update | None:
    if isinstance(amount, ast.List) and len(amount.elts) == 1:
        return _at(statement, "append", target, amount.elts[0])
    found = _at(statement, "add", target, amount)
    return found and replace(found, subtracts=subtracts)


def _at(statement: ast.stmt, kind: UpdateKind, target: ast.expr, amount: ast.expr) -> Update | None:
    base, keys = split(target)
    is_place = isinstance(base, ast.Name | ast.Attribute)
    return Update(statement, kind, base, keys, amount) if is_place else None  # type: ignore[arg-type]


def split(target: ast.expr) -> tuple[ast.expr, tuple[ast.expr, ...]]:
    """`(counts, (a, b))` for `counts[a][b]` and for `counts[a, b]` alike."""
    match target:
        case (
            ast.Subscript(value=inner, slice=key)
            | ast.Call(func=ast.Attribute(value=inner, attr="setdefault"), args=[key, _])
        ):
            base, keys = split(inner)
            return base, (*keys, *(key.elts if isinstance(key, ast.Tuple) else [key]))
    return target, ()


def _terms(total: ast.expr, is_negative: bool = False) -> list[tuple[ast.expr, bool]]:
    """The terms of a sum, each with whether it is subtracted."""
    if isinstance(total, ast.BinOp) and isinstance(total.op, ast.Add | ast.Sub):
        flips = isinstance(total.op, ast.Sub)
        return [*_terms(total.left, is_negative), *_terms(total.right, is_negative != flips)]
    return [(total, is_negative)]


def _sum(terms: list[tuple[ast.expr, bool]]) -> tuple[ast.expr, bool]:
    total, is_negative = terms[0]
    for term, sign in terms[1:]:
        template = "A + B" if sign == is_negative else "A - B"
        total = syntax.expression(template, term, A=total, B=term)
    return total, is_negative


def _is_old_value(node: ast.expr, target: ast.expr) -> bool:
    match node:
        case ast.Call(func=ast.Attribute(value=table, attr="get"), args=[key, empty]):
            if isinstance(target, ast.Subscript):
                is_entry = syntax.same(table, target.value) and syntax.same(key, target.slice)
                return is_entry and _is_empty(empty)
    return syntax.same(node, target)


def _is_empty(node: ast.expr) -> bool:
    return ast.unparse(node) in ("0", "0.0", "[]", "{}", "list()", "dict()")


def _membership(test: ast.expr) -> bool | None:
    """True for `key in table`, and False for its opposite, in their several spellings."""
    match test:
        case ast.UnaryOp(op=ast.Not(), operand=inner):
            return None if (found := _membership(inner)) is None else not found
        case ast.Compare(ops=[ast.In() | ast.NotIn() as op]):
            return isinstance(op, ast.In)
        case ast.Compare(left=left, ops=[op], comparators=[ast.Constant(value=None)]):
            return (
                isinstance(op, ast.IsNot | ast.NotEq) if syntax.called_name(left) == "get" else None
            )
    return True if syntax.called_name(test) == "get" else None


def _either(statement: ast.stmt, present: list[ast.stmt], absent: list[ast.stmt]) -> Update | None:
    """The update that two branches make: one for a key that is there, and one to create it."""
    match absent:
        case [ast.Assign(targets=[ast.Subscript() as entry], value=first)]:
            tested = set(map(ast.unparse, syntax.walk([getattr(statement, "test", entry)])))
            if not {ast.unparse(entry.value), ast.unparse(entry.slice)} <= tested:
                return None
            if not present:
                return _at(statement, "prepare", entry, first) if _is_empty(first) else None
            made, update = _adding(statement, entry, first, False), update_of(present[0])
            if made and update and len(present) == 1 and _text(made) == _text(update):
                return made
    return None


def _text(update: Update) -> list[object]:
    parts = (update.base, *update.keys, update.amount)
    return [update.kind, update.subtracts, *map(ast.unparse, parts)]
