"""Lowers arithmetic and comparisons on bools, ints and floats, with Python's semantics.

An integer is one word. Whatever would overflow it stops the trial, and CPython runs that again.
"""

import operator

from oddsmith.compiler.frontend.core import values
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.ir.model import Value, Word
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.ir.types import BOOL, FLOAT, INT
from oddsmith.compiler.ir.words import WIDE, float_bits
from oddsmith.compiler.runtime import numbers

_EXACT_AS_FLOAT = 1 << 53
_SMALL_STEP = 1 << 16
_FLOAT_OPS = {"add": Op.FADD, "sub": Op.FSUB, "mul": Op.FMUL}
_CHECKED_OPS = {"add": Op.ADD_CHECKED, "sub": Op.SUB_CHECKED, "mul": Op.MUL_CHECKED}
_SMALL_STEP_OPS = {"add": Op.ADD_SMALL, "sub": Op.SUB_SMALL}
_BITWISE_OPS = {"and": Op.AND, "or": Op.OR, "xor": Op.XOR}
_COMPARISONS = {"eq": (Op.EQ, Op.FEQ), "lt": (Op.LT, Op.FLT), "le": (Op.LE, Op.FLE)}
_FLOAT_ROUTINES = {
    "floordiv": numbers.float_quotient,
    "mod": numbers.float_remainder,
    "pow": numbers.float_power,
}


def is_number(value: Value) -> bool:
    return value.type is INT or value.type is FLOAT or value.type is BOOL


def as_float(b: Builder, value: Value) -> Word:
    [word] = value.words
    if value.type is FLOAT:
        return word
    return float_bits(float(word)) if isinstance(word, int) else b.op(Op.TO_FLOAT, word)


def _as_exact_float(b: Builder, value: Value) -> Word:
    """Python divides and compares integers exactly, so it gets any that a float would round."""
    if value.type is INT:
        shifted = b.op(Op.ADD, value.words[0], _EXACT_AS_FLOAT)
        b.insist(b.op(Op.ULT, shifted, 2 * _EXACT_AS_FLOAT), "an integer too large for a float")
    return as_float(b, value)


def binary(b: Builder, name: str, left: Value, right: Value) -> Value:
    if name == "matmul":
        raise b.fail(TypeError)
    if (folded := _folded(b, name, left, right)) is not None:
        return folded
    if left.type is FLOAT or right.type is FLOAT:
        return _on_floats(b, name, as_float(b, left), as_float(b, right))
    if name == "truediv":
        return _on_floats(b, name, _as_exact_float(b, left), _as_exact_float(b, right))
    if name == "pow":
        return b.run(numbers.int_power, *(values.integer(e.words[0]) for e in (left, right)))
    [x], [y] = left.words, right.words
    if name in _BITWISE_OPS:
        bits = b.op(_BITWISE_OPS[name], x, y)
        if left.type is BOOL and right.type is BOOL:
            return values.boolean(bits)
        masked = name == "and" and any(isinstance(word, int) and word >= 0 for word in (x, y))
        return values.integer(bits if masked else _fitted(b, bits))
    if name in ("lshift", "rshift"):
        return values.integer(_shift(b, name, x, y))
    if name in ("floordiv", "mod"):
        return values.integer(_divide(b, name, x, y))
    if name != "mul" and y == 0:
        return values.integer(x)
    if name == "add" and _is_small(left):
        x, y, right = y, x, left
    op = (_SMALL_STEP_OPS if name != "mul" and _is_small(right) else _CHECKED_OPS)[name]
    return values.integer(b.op(op, x, y, detail=b.beyond(values.HUGE_INTEGER)))


def _is_small(value: Value) -> bool:
    [word] = value.words
    return value.type is BOOL or (isinstance(word, int) and abs(word) < _SMALL_STEP)


def _folded(b: Builder, name: str, left: Value, right: Value) -> Value | None:
    """The result, if both operands are constants."""
    if not (isinstance(left.words[0], int) and isinstance(right.words[0], int)):
        return None
    x, y = values.known(b, left), values.known(b, right)
    if name in ("pow", "lshift") and abs(y) > 1000:
        return None
    try:
        result = getattr(operator, f"__{name}__")(x, y)
    except (ArithmeticError, TypeError, ValueError) as error:
        raise b.fail(type(error)) from None
    return None if isinstance(result, complex) else values.literal(b, result)


def _fitted(b: Builder, word: Word) -> Word:
    b.emit(Op.CHECK_RANGE, [word], detail=b.beyond(values.HUGE_INTEGER))
    return word


def _on_floats(b: Builder, name: str, x: Word, y: Word) -> Value:
    if name in _FLOAT_OPS:
        return values.real(b.op(_FLOAT_OPS[name], x, y))
    if name == "truediv":
        b.require(b.negate(b.op(Op.FEQ, y, 0)), ZeroDivisionError)
        return values.real(b.op(Op.FDIV, x, y))
    if name not in _FLOAT_ROUTINES:
        raise b.fail(TypeError)
    return b.run(_FLOAT_ROUTINES[name], values.real(x), values.real(y))


def _shift(b: Builder, name: str, x: Word, by: Word) -> Word:
    b.require(b.op(Op.LE, 0, by), ValueError)
    if name == "rshift":
        return b.op(Op.ASHR, x, b.op(Op.SELECT, b.op(Op.LT, by, 63), by, 63))
    shifted = b.op(Op.SHL, x, by)
    kept = b.op(Op.AND, b.op(Op.LT, by, 63), b.op(Op.EQ, b.op(Op.ASHR, shifted, by), x))
    b.insist(b.op(Op.OR, kept, b.op(Op.EQ, x, 0)), values.HUGE_INTEGER)
    return _fitted(b, shifted)


def _divide(b: Builder, name: str, x: Word, y: Word) -> Word:
    """Floor division and modulo.

    The machine's round towards zero, and are corrected by one step.
    """
    if isinstance(y, int) and y > 0 and y & (y - 1) == 0:
        return b.op(Op.AND, x, y - 1) if name == "mod" else b.op(Op.ASHR, x, y.bit_length() - 1)
    b.require(b.op(Op.NE, y, 0), ZeroDivisionError)
    positive = isinstance(y, int) and y > 0
    if not positive:
        b.insist(b.op(Op.NE, x, -WIDE), values.HUGE_INTEGER)  # Dividing it by -1 would trap.
    remainder = b.op(Op.REM, x, y)
    rounded_up = b.op(Op.LT, remainder if positive else b.op(Op.XOR, remainder, y), 0)
    if not positive:
        rounded_up = b.op(Op.AND, rounded_up, b.op(Op.NE, remainder, 0))
    if name == "mod":
        return b.op(Op.ADD, remainder, b.op(Op.SELECT, rounded_up, y, 0))
    return b.op(Op.SUB, b.op(Op.DIV, x, y), rounded_up)


def unary(b: Builder, name: str, operand: Value) -> Value:
    [word] = operand.words
    if operand.type is FLOAT:
        if name == "invert":
            raise b.fail(TypeError)
        return operand if name == "pos" else values.real(b.op(Op.XOR, word, -WIDE))
    if name == "neg":
        return binary(b, "sub", values.integer(0), values.integer(word))
    return values.integer(word if name == "pos" else b.op(Op.XOR, word, -1))


def compare(b: Builder, name: str, left: Value, right: Value) -> Word:
    """`name` is eq, lt, le, gt or ge."""
    if name in ("gt", "ge"):
        name, left, right = "l" + name[1], right, left
    if isinstance(left.words[0], int) and isinstance(right.words[0], int):
        return int(getattr(operator, name)(values.known(b, left), values.known(b, right)))
    on_integers, on_floats = _COMPARISONS[name]
    if left.type is FLOAT or right.type is FLOAT:
        return b.op(on_floats, _as_exact_float(b, left), _as_exact_float(b, right))
    return b.op(on_integers, left.words[0], right.words[0])
