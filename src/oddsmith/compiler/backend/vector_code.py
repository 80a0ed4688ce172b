"""Writes LLVM for the operations on vectors of float32, which `runtime/vectors.py` describes.

Each is a function on addresses. Sums have a fixed order and no fused multiply-add, so that every
processor gives the same bits.
"""

import re

from oddsmith.compiler.backend.support import ATTRIBUTES
from oddsmith.compiler.backend.writer import Writer
from oddsmith.compiler.runtime.vectors import FIXED_POINT, MOST_ROWS, WIDTH

_FLOATS, _INTS, _TRUTHS = (f"<{WIDTH} x {kind}>" for kind in ("float", "i32", "i1"))
_LEAK = "splat (float 0.125)"
_MOST_ERROR = 64.0  # Times the largest input and FIXED_POINT, it fits in 32 bits.


def _load(name: str, at: str, kind: str = _FLOATS) -> str:
    return f"%{name} = load {kind}, ptr %{at}, align 4\n"


def _store(name: str, at: str, kind: str = _FLOATS) -> str:
    return f"store {kind} %{name}, ptr %{at}, align 4\n"


def _spread(name: str, scalar: str) -> str:
    return f"""
%{name}.first = insertelement {_FLOATS} poison, float %{scalar}, i32 0
%{name} = shufflevector {_FLOATS} %{name}.first, {_FLOATS} poison, {_INTS} zeroinitializer
"""


def _number(name: str, word: str) -> str:
    """A double's bits, as a vector of that number."""
    return (
        f"%{name}.double = bitcast i64 %{word} to double\n"
        f"%{name}.float = fptrunc double %{name}.double to float\n" + _spread(name, f"{name}.float")
    )


def _clipped(name: str, value: str, most: float) -> str:
    """A NaN is clipped too."""
    high, low = f"splat (float {most:.1f})", f"splat (float {-most:.1f})"
    return f"""
%{name}.under = fcmp olt {_FLOATS} %{value}, {high}
%{name}.capped = select {_TRUTHS} %{name}.under, {_FLOATS} %{value}, {_FLOATS} {high}
%{name}.over = fcmp ogt {_FLOATS} %{name}.capped, {low}
%{name} = select {_TRUTHS} %{name}.over, {_FLOATS} %{name}.capped, {_FLOATS} {low}
"""


def _loop(count: str, body: str, start: str | None = None) -> str:
    """With `start`, the body makes %more from %sum, and the last of those is %total."""
    carried = f"%sum = phi {_FLOATS} [%{start}, %entry], [%more, %body]" if start else ""
    total = f"%total = phi {_FLOATS} [%{start}, %entry], [%more, %body]" if start else ""
    return f"""
%any = icmp sgt i64 {count}, 0
br i1 %any, label %body, label %done
body:
%i = phi i64 [0, %entry], [%next, %body]
{carried}
{body}
%next = add i64 %i, 1
%again = icmp slt i64 %next, {count}
br i1 %again, label %body, label %done
done:
{total}
"""


_TERM = f"""
%term.at = getelementptr i64, ptr %terms, i64 %i
%term = load i64, ptr %term.at
%number = and i64 %term, {MOST_ROWS - 1}
%row.at = getelementptr {_FLOATS}, ptr %rows, i64 %number
{_number("x", "term")}"""
_INPUT = f"""
%input.at = getelementptr float, ptr %inputs, i64 %i
%input = load float, ptr %input.at
%row.at = getelementptr {_FLOATS}, ptr %rows, i64 %i
{_spread("x", "input")}"""
_SUM_ROW = f"""
{_load("row", "row.at")}
%product = fmul {_FLOATS} %row, %x
%more = fadd {_FLOATS} %sum, %product"""
_ERROR = f"""
{_load("given", "error")}{_clipped("safe", "given", _MOST_ERROR)}
%scaled = fmul {_FLOATS} %safe, splat (float {FIXED_POINT:.1f})"""
_ADD_TO_ROW = f"""
%product = fmul {_FLOATS} %scaled, %x
%whole = fptosi {_FLOATS} %product to {_INTS}
{_load("row", "row.at", _INTS)}
%added = add {_INTS} %row, %whole
{_store("added", "row.at", _INTS)}"""
_TOUCH = "%mark = getelementptr i8, ptr %touched, i64 %number\nstore i8 1, ptr %mark"


def _halves() -> str:
    """Sums the lanes of %lanes{WIDTH}, by halves."""
    lines, count = [], WIDTH
    while count > 1:
        kind, half = f"<{count} x float>", count // 2
        for name, first in ("low", 0), ("high", half):
            picks = ", ".join(f"i32 {first + lane}" for lane in range(half))
            operands = f"{kind} %lanes{count}, {kind} poison, <{half} x i32> <{picks}>"
            lines.append(f"%{name}{half} = shufflevector {operands}")
        lines.append(f"%lanes{half} = fadd <{half} x float> %low{half}, %high{half}")
        count = half
    return "\n".join(lines)


# By signature. A parameter with a star is an address.
_BODIES = {
    "clear(*target)": f"store {_FLOATS} zeroinitializer, ptr %target, align 4",
    "add(*target, *source, times)": f"""
{_load("old", "target")}{_load("new", "source")}{_number("x", "times")}
%product = fmul {_FLOATS} %new, %x
%sum = fadd {_FLOATS} %old, %product
{_store("sum", "target")}""",
    "rectify(*target)": f"""
{_load("old", "target")}{_clipped("safe", "old", 64)}
%on = fcmp ogt {_FLOATS} %safe, zeroinitializer
%leak = fmul {_FLOATS} %safe, {_LEAK}
%new = select {_TRUTHS} %on, {_FLOATS} %safe, {_FLOATS} %leak
{_store("new", "target")}""",
    "where_active(*target, *source, times, *units)": f"""
{_load("given", "source")}{_load("unit", "units")}{_number("x", "times")}
%product = fmul {_FLOATS} %given, %x
%on = fcmp ogt {_FLOATS} %unit, zeroinitializer
%leak = fmul {_FLOATS} %product, {_LEAK}
%new = select {_TRUTHS} %on, {_FLOATS} %product, {_FLOATS} %leak
{_store("new", "target")}""",
    "dot(*left, *right)": f"""
{_load("one", "left")}{_load("other", "right")}
%lanes{WIDTH} = fmul {_FLOATS} %one, %other
{_halves()}
%sum = extractelement <1 x float> %lanes1, i32 0
%wide = fpext float %sum to double
%result = bitcast double %wide to i64""",
    "gather(*target, *start, *rows, *terms, count)": _load("first", "start")
    + _loop("%count", _TERM + _SUM_ROW, "first")
    + _store("total", "target"),
    "multiply(*target, *start, *rows, *inputs)": _load("first", "start")
    + _loop(str(WIDTH), _INPUT + _SUM_ROW, "first")
    + _store("total", "target"),
    "scatter(*rows, *touched, *terms, count, *error)": _ERROR
    + _loop("%count", _TERM + _ADD_TO_ROW + _TOUCH),
    "scatter_all(*rows, *inputs, *error)": _ERROR + _loop(str(WIDTH), _INPUT + _ADD_TO_ROW),
    "collect(*target, *source)": f"""
{_load("old", "target", _INTS)}{_load("new", "source", _INTS)}
%sum = add {_INTS} %old, %new
{_store("sum", "target", _INTS)}
store {_INTS} zeroinitializer, ptr %source, align 4""",
    "climb(*weights, *squares, *gradient, rate, share, floor)": f"""
{_load("weight", "weights")}{_load("mean", "squares")}{_load("whole", "gradient", _INTS)}
{_number("rates", "rate")}{_number("shares", "share")}{_number("floors", "floor")}
%scaled = sitofp {_INTS} %whole to {_FLOATS}
%slope = fdiv {_FLOATS} %scaled, splat (float {FIXED_POINT:.1f})
%square = fmul {_FLOATS} %slope, %slope
%floored = fadd {_FLOATS} %square, %floors
%gap = fsub {_FLOATS} %floored, %mean
%change = fmul {_FLOATS} %gap, %shares
%moved = fadd {_FLOATS} %mean, %change
%root = call {_FLOATS} @llvm.sqrt.v{WIDTH}f32({_FLOATS} %moved)
%ratio = fdiv {_FLOATS} %slope, %root
%step = fmul {_FLOATS} %ratio, %rates
%new = fadd {_FLOATS} %weight, %step
{_store("moved", "squares")}{_store("new", "weights")}
store {_INTS} zeroinitializer, ptr %gradient, align 4""",
}


def emit(w: Writer, name: str, operands: list[str]) -> str:
    w.module.declarations[definition(name)] = None
    w.module.declarations[f"declare {_FLOATS} @llvm.sqrt.v{WIDTH}f32({_FLOATS})"] = None
    return w.value(f"call i64 @vector.{name}({', '.join(f'i64 {each}' for each in operands)})")


def definition(name: str) -> str:
    [(signature, body)] = [each for each in _BODIES.items() if each[0].startswith(f"{name}(")]
    parameters = re.findall(r"(\*?)(\w+)", signature)[1:]
    head = ", ".join(f"i64 %{each}{'.word' * bool(star)}" for star, each in parameters)
    casts = [f"%{each} = inttoptr i64 %{each}.word to ptr" for star, each in parameters if star]
    result = "%result" if "%result" in body else "0"
    lines = "\n".join([*casts, body, f"ret i64 {result}"])
    return f"define internal i64 @vector.{name}({head}) {ATTRIBUTES} {{\nentry:\n{lines}\n}}"
