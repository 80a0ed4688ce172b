"""Constant folding and propagation over a script's straight-line set-up.

Only operators and a few pure builtins are evaluated, so none of the designer's functions run.
"""

import ast
import builtins
from collections.abc import Sequence, Sized
from types import FunctionType
from typing import Any

from oddsmith.engines.scripts import syntax

# A function that the loader defines. A call of it stands for a value that the script reads as
# input.
ASKED = "__asked__"
UNKNOWN: Any = object()
FROM_INPUT: Any = object()

_SAFE = "abs enumerate float int iter len next range round zip"
_FUNCTIONS = {name: getattr(builtins, name) for name in _SAFE.split()}
_UNSAFE = (
    ast.Attribute | ast.Lambda | ast.NamedExpr | ast.Yield | ast.Await | syntax.ComprehensionNode
)
_LONGEST_LIST, _MOST_ITEMS = 12, 1000


def value_of(node: ast.expr, setup: Sequence[ast.stmt] = ()) -> Any:
    """The value of `node` after `setup` has run, or else `UNKNOWN` or `FROM_INPUT`.

    It follows assignments only, and does not see changes in place.
    """
    names = syntax.names_read([node])
    if ASKED in names:
        return FROM_INPUT
    values = {name: _variable(name, setup) for name in names}
    for special in (FROM_INPUT, UNKNOWN):
        if any(each is special for each in values.values()):
            return special
    if syntax.contains([node], _UNSAFE):
        return UNKNOWN

    def evaluated(part: ast.expr) -> Any:
        return eval(compile(ast.Expression(part), "", "eval"), {"__builtins__": {}, **values})

    try:
        for each in reversed(syntax.walk([node])):  # From the inside out.
            match each:
                case ast.BinOp(op=ast.Mult() | ast.Pow() | ast.LShift() as op):
                    if _is_huge(op, evaluated(each.left), evaluated(each.right)):
                        return UNKNOWN
        return evaluated(node)
    except Exception:  # The script's own run would have met it too, and loading reports it.
        return UNKNOWN


def _is_huge(op: ast.operator, left: Any, right: Any) -> bool:
    """Whether folding this would take too much time or memory, as `[0] * 10**9` would."""
    if not isinstance(op, ast.Mult):
        return bool(abs(right) > 64 or abs(left) > 2**64)
    items, times = (left, right) if isinstance(left, Sized) else (right, left)
    return isinstance(items, Sized) and len(items) * times > _MOST_ITEMS


def _variable(name: str, setup: Sequence[ast.stmt]) -> Any:
    if (at := last_binding(name, setup)) is None:
        return _FUNCTIONS.get(name, UNKNOWN)
    value = assigned_value(setup[at], name)
    return UNKNOWN if value is None else value_of(value, setup[:at])


def last_binding(name: str, setup: Sequence[ast.stmt]) -> int | None:
    """The index of the last statement that binds `name`."""
    backwards = reversed(range(len(setup)))
    return next((at for at in backwards if name in syntax.bound_in([setup[at]])), None)


def assigned_value(statement: ast.stmt, name: str) -> ast.expr | None:
    match statement:
        case ast.Assign(targets=[ast.Name(id=target)]) | ast.AnnAssign(target=ast.Name(id=target)):
            return statement.value if target == name else None
    return None


def question_in(statement: ast.stmt) -> ast.Call | None:
    """The `ASKED` call that the statement assigns, if any."""
    value = getattr(statement, "value", statement)
    return value if isinstance(value, ast.Call) and syntax.called_name(value) == ASKED else None


def is_scalar(value: Any) -> bool:
    return type(value) in (bool, int, float, str)


def scalars(statements: Sequence[ast.stmt]) -> set[str]:
    """The variables that are given a plain number or string, which nothing can change in place."""
    values = [(n, assigned_value(each, n)) for each in statements for n in syntax.bound_in([each])]
    known = [(name, value_of(value)) for name, value in values if value]
    return {name for name, value in known if is_scalar(value) or value is FROM_INPUT}


def is_settable(value: Any) -> bool:
    """Whether it is short and plain enough to be typed as `name=value`."""
    is_short = type(value) in (list, tuple) and 0 < len(value) <= _LONGEST_LIST
    return is_scalar(value) or (is_short and all(map(is_scalar, value)))


def is_typable(value: Any) -> bool:
    """As `is_settable`, or a function or a class, which is typed by its name."""
    return is_settable(value) or value is None or isinstance(value, FunctionType | type)


def literal(value: Any, at: ast.AST) -> ast.expr | None:
    """The code for a value, if it has a literal."""
    try:
        is_same = ast.literal_eval(text := repr(value)) == value
    except (ValueError, SyntaxError, TypeError):
        return None
    return syntax.expression(text, at) if is_same is True else None


def one_at_a_time(statement: ast.stmt) -> list[ast.stmt]:
    """Splits `import a, b`, `a = b = 0` and `a, b = 1, 2`, so that each can be kept or dropped."""
    match statement:
        case ast.Import(names=names):
            return [ast.copy_location(ast.Import([each]), statement) for each in names]
        case ast.Assign(targets=[_, _, *_], value=ast.Constant() as value):
            return [syntax.assignment(each, value, statement) for each in statement.targets]
        case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Tuple(elts=values)):
            are_plain = all(isinstance(each, ast.Name) for each in targets)
            are_plain &= not syntax.contains(values, ast.Starred | ast.Call)
            is_swap = syntax.names_read(values) & syntax.bound_in(targets)
            if are_plain and len(targets) == len(values) and not is_swap:
                return [syntax.assignment(*pair, statement) for pair in zip(targets, values)]
    return [statement]
