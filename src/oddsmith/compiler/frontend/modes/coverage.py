"""Instruments the designer's conditions for branch coverage, to report cases that no trial met.

A `mark` notes the truth of one operand of a condition. It has no branch of its own, so the code
around it is optimised as it would be without.
"""

import ast
from collections.abc import Iterator, Sequence

from oddsmith.compiler.contract import Branch, Place
from oddsmith.compiler.frontend.core import values
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.frontend.core.frames import NOTHING
from oddsmith.compiler.ir.model import Sides, Value, Word
from oddsmith.compiler.ir.ops import Op


def watch(b: Builder, node: ast.If | ast.IfExp) -> None:
    """Choose which operands of a condition to mark. `mark` then emits the marks."""
    marks = b.inference.marks
    if marks is None or not b.frame.is_users:
        return
    place = Place(b.frame.routine.scope.file, node.lineno)
    no, yes = (Branch(place, node.col_offset, truth) for truth in (False, True))
    if isinstance(node, ast.IfExp):
        marks.update(_operands(node.test, (no, yes)))
        return
    # With no `else`, what follows is the other branch only if this one leaves.
    leaves = isinstance(node.body[-1], ast.Return | ast.Continue | ast.Break)
    is_elif = place.source.startswith("elif")
    has_other = _does_something(node.orelse) or (leaves and not node.orelse and not is_elif)
    sides = no if has_other else None, yes if _does_something(node.body) else None
    marks.update(_operands(node.test, sides))


def mark(b: Builder, operand: ast.expr, truth: Word) -> None:
    if b.inference.marks and any(sides := b.inference.marks.get(operand, (None, None))):
        b.emit(Op.MARK, [truth], detail=sides)


def awaits_rarest_row(b: Builder) -> Value:
    """Finding a table's rarest row takes a scan, which stops once that row has come up."""
    if b.inference.marks is None or b.place is None:
        return values.literal(b, False)
    return values.boolean(b.op(Op.UNMARKED, detail=_rarest_row(b)))


def note_row(b: Builder, is_rarest: Value) -> Value:
    b.emit(Op.MARK, is_rarest.words, detail=_rarest_row(b))
    return NOTHING


def _rarest_row(b: Builder) -> Sides:
    return None, Branch(b.place, None, True) if b.place else None


def _operands(test: ast.expr, sides: Sides) -> Iterator[tuple[ast.expr, Sides]]:
    """The operands of `and`, `or` and `not`, each with the branches that its truth would settle."""
    match test:
        case ast.UnaryOp(op=ast.Not(), operand=inner):
            yield from _operands(inner, (sides[1], sides[0]))
        case ast.BoolOp(op=op, values=[*first, last]):
            settled = (sides[0], None) if isinstance(op, ast.And) else (None, sides[1])
            for each in first:
                yield from _operands(each, settled)
            yield from _operands(last, sides)
        case _:
            yield test, sides


def _does_something(block: Sequence[ast.stmt]) -> bool:
    """Whether a block is part of the rules, and does not just raise, print or pass."""
    if block and isinstance(block[-1], ast.Raise | ast.Assert):
        return False
    return not all(map(_is_idle, block))


def _is_idle(statement: ast.stmt) -> bool:
    match statement:
        case ast.Pass() | ast.Expr(value=ast.Call(func=ast.Name(id="print"))):
            return True
    return False
