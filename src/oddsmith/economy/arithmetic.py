"""A formula column's arithmetic, such as `red + green + 2 * blue`.

The text is parsed into a tree of the few operations below, and is never run as code. The same tree
gives the column's values and its formula in a workbook.
"""

import ast
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from oddsmith.engines.arrays import Floats
from oddsmith.errors import suggestion

# Within a spreadsheet's limits, once every name has become a guarded cell.
LONGEST, DEEPEST = 1000, 50
SURE_DECIMALS = 9  # Kept before a comparison, so that 6.499999999999999 is the half that it means.


class Operation(NamedTuple):
    apply: Callable[..., Any]
    in_sheet: str  # With {0} and {1} for its operands, or {all}.
    operands: int | None = 1  # None for two or more.


def _sure(values: Floats) -> Floats:
    return np.where(np.abs(values) < 1e15, np.round(values, SURE_DECIMALS), values)


_OPERATORS = {
    "Add": Operation(np.add, "({0}+{1})", 2),
    "Sub": Operation(np.subtract, "({0}-{1})", 2),
    "Mult": Operation(np.multiply, "({0}*{1})", 2),
    "Div": Operation(np.divide, "({0}/{1})", 2),
    "Pow": Operation(np.power, "({0}^{1})", 2),
    "USub": Operation(np.negative, "(-{0})"),
    "UAdd": Operation(np.positive, "{0}"),
}
_FUNCTIONS = {
    "min": Operation(lambda *each: reduce(np.minimum, each), "MIN({all})", None),
    "max": Operation(lambda *each: reduce(np.maximum, each), "MAX({all})", None),
    "abs": Operation(np.abs, "ABS({0})"),
    "sqrt": Operation(np.sqrt, "SQRT({0})"),
    "exp": Operation(np.exp, "EXP({0})"),
    "ln": Operation(np.log, "LN({0})"),
    "log10": Operation(np.log10, "LOG10({0})"),
    "floor": Operation(lambda x: np.floor(_sure(x)), f"INT(ROUND({{0}},{SURE_DECIMALS}))"),
    "ceil": Operation(lambda x: np.ceil(_sure(x)), f"(-INT(-ROUND({{0}},{SURE_DECIMALS})))"),
    "round": Operation(
        lambda x: np.floor(_sure(x) + 0.5), f"INT(ROUND({{0}},{SURE_DECIMALS})+0.5)"
    ),
}
_OPERATIONS = _OPERATORS | _FUNCTIONS
_TOKEN = re.compile(
    r"(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|\[(?P<quoted>[^\[\]]+)\]|(?P<name>[^\W\d]\w*)"
    r"|(?P<sign>\*\*|[-+*/^(),×÷−])|(?P<other>\S)"
)
_SIGNS = {"^": "**", "×": "*", "÷": "/", "−": "-"}
_HELP = (
    "Use numbers, columns, variables, + - * / ^ and brackets. Put a name that has spaces or signs "
    "in square brackets, as in [Attack Power]."
)

# A number, a name, or an operation's key and its operands.
Term: TypeAlias = "float | str | tuple[str, tuple[Term, ...]]"


@dataclass(frozen=True)
class Arithmetic:
    text: str
    root: Any  # A `Term`. Pydantic cannot follow a type that holds itself.
    columns: tuple[str, ...]
    variables: Mapping[str, float]

    def values(self, columns: Mapping[str, Floats], rows: int) -> Floats:
        """NaN wherever any step has no finite result, as a spreadsheet would show an error."""

        def value(term: Term) -> Floats:
            if isinstance(term, tuple):
                found = _OPERATIONS[term[0]].apply(*map(value, term[1]))
                return np.where(np.isfinite(found), found, np.nan)
            if isinstance(term, str) and term in columns:
                return columns[term]
            return np.full(rows, self.variables[term] if isinstance(term, str) else term)

        return value(self.root) + 0.0

    def in_sheet(self, cells: Mapping[str, str]) -> str:
        """`cells` has the reference for each column and variable."""

        def written(term: Term) -> str:
            if isinstance(term, tuple):
                operands = list(map(written, term[1]))
                return _OPERATIONS[term[0]].in_sheet.format(*operands, all=",".join(operands))
            return cells[term] if isinstance(term, str) else f"{term:.17G}"

        return written(self.root)


def read_arithmetic(text: object, variables: Mapping[str, Any]) -> Arithmetic:
    """Raises a ValueError that says what to mend."""
    if not isinstance(text, str) or len(text) > LONGEST:
        raise ValueError(f'give a text of up to {LONGEST:,} characters, such as "red + green".')
    # Python's parser sees only stand-ins, so a column may be called `def` or `class`.
    leaves: list[float | str] = []
    words, names = [], dict[str, None]()
    for token in _TOKEN.finditer(text.strip().removeprefix("=")):
        if token["other"]:
            raise ValueError(f"{token['other']!r} has no place in a formula. {_HELP}")
        words.append(_SIGNS.get(token[0], token[0]) if token["sign"] else f"_{len(leaves)}")
        leaves.append(float(token[0]) if token["number"] else token["quoted"] or token[0])

    def term(node: ast.expr, depth: int) -> Term:
        if depth > DEEPEST:
            raise ValueError(f"this is more than {DEEPEST} steps deep. Split it into two columns.")
        match node:
            case ast.Name(id=name) if isinstance(leaf := leaves[int(name[1:])], str):
                names[leaf] = None
                return leaf
            case ast.Name(id=name) if math.isfinite(number := float(leaves[int(name[1:])])):
                return number
            case ast.BinOp(op=op) | ast.UnaryOp(op=op) if type(op).__name__ in _OPERATORS:
                operation = type(op).__name__
                operands = [
                    each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr)
                ]
            case ast.Call(func=ast.Name(id=name), args=operands, keywords=[]):
                operation = _function(leaves[int(name[1:])], len(operands))
            case _:
                raise SyntaxError
        return operation, tuple(term(each, depth + 1) for each in operands)

    try:
        root = term(ast.parse(" ".join(words), mode="eval").body, 0)
    except (SyntaxError, RecursionError, MemoryError):
        raise ValueError(f"cannot read {text[:80]!r}. {_HELP}") from None
    used = {name: variables[name] for name in names if name in variables}
    return Arithmetic(text, root, tuple(name for name in names if name not in used), used)


def _function(name: float | str, operands: int) -> str:
    if not isinstance(name, str):
        raise ValueError(f"put * between {name:g} and its bracket.")
    if not (found := _FUNCTIONS.get(name.lower())):
        raise ValueError(f"there is no function {name!r}. {suggestion(name, _FUNCTIONS)}")
    if operands != (found.operands or max(operands, 2)):
        raise ValueError(
            f"{name} takes {'one number' if found.operands else 'two or more numbers'}."
        )
    return name.lower()
