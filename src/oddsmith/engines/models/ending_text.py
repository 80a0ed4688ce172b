"""Parses an ending such as `finish_round(race(30)) | fixed_turns(12)`, running no text as code."""

import ast
import inspect
import re
from collections.abc import Mapping
from typing import Any

from oddsmith import endings
from oddsmith.endings import Ending
from oddsmith.errors import suggestion

_LONGEST = 1000
_PATTERNS = {name: getattr(endings, name) for name in endings.__all__ if name.islower()}
_QUOTED_OR_PERCENT = re.compile(r"""("[^"]*"|'[^']*')|(\d*\.?\d+)%""")
_HOW = 'Write it as in "race(30) | fixed_turns(12)".'


class NotAnEnding(ValueError):
    """The message is whole sentences."""


def read_ending(text: str, namespace: Mapping[str, Any]) -> Ending:
    """The names of the endings in `namespace`, the model's file, can be used too."""
    if len(text) > _LONGEST:
        raise NotAnEnding(
            f"It is longer than {_LONGEST:,} characters. Name it in the model's file."
        )
    named = {name: each for name, each in namespace.items() if isinstance(each, Ending)}
    source = _QUOTED_OR_PERCENT.sub(lambda found: found[1] or f"{found[2]}e-2", text.strip())
    try:
        return _ending(ast.parse(source, mode="eval").body, named)
    except NotAnEnding:
        raise
    except (SyntaxError, ValueError, ArithmeticError, RecursionError, MemoryError):
        raise NotAnEnding(_HOW) from None


def _ending(node: ast.expr, named: Mapping[str, Ending]) -> Ending:
    match node:
        case ast.BinOp(left, ast.BitOr() | ast.BitAnd() as op, right):
            join = Ending.__or__ if isinstance(op, ast.BitOr) else Ending.__and__
            return _made(join, _ending(left, named), _ending(right, named))
        case ast.BoolOp():
            raise NotAnEnding("Combine endings with | for either, and & for both.")
        case ast.Tuple() | ast.List():
            raise NotAnEnding("Join the endings with | or &, or compare them with sweep.")
        case ast.Name(name) if name in named:
            return named[name]
        case ast.Call(function, given, keywords):
            name = _pattern_name(function, named)
            read = _ending if name == "finish_round" else _argument
            options = {str(each.arg): read(each.value, named) for each in keywords}
            return _called(name, [read(each, named) for each in given], options)
    return _called(_pattern_name(node, named), [], {})


def _pattern_name(node: ast.expr, named: Mapping[str, Ending]) -> str:
    match node:
        case ast.Name(name) | ast.Attribute(ast.Name("endings"), name) if name not in named:
            if name in _PATTERNS:
                return name
            known = [*_PATTERNS, *named]
            raise NotAnEnding(f"There is no ending {name!r}. {suggestion(name, known)}")
    raise NotAnEnding(_HOW)


def _argument(node: ast.expr, named: Mapping[str, Ending]) -> Any:
    """A word needs no quotes, which a shell would take away."""
    match node:
        case ast.Name(word) | ast.Constant(str(word)):
            return word
        case ast.BinOp(ast.Constant(int(above)), ast.Div(), ast.Constant(int(below))):
            return above / below
    if isinstance(number := ast.literal_eval(node), int | float):
        return number
    raise NotAnEnding(_HOW)


def _called(name: str, given: list[Any], options: dict[str, Any]) -> Ending:
    signature = inspect.signature(_PATTERNS[name])
    try:
        signature.bind(*given, **options)
    except TypeError:
        raise NotAnEnding(f"Write it as {name}({', '.join(signature.parameters)}).") from None
    return _made(_PATTERNS[name], *given, **options)


def _made(make: Any, /, *given: Any, **options: Any) -> Ending:
    try:
        ending: Ending = make(*given, **options)
    except ValueError as error:
        raise NotAnEnding(f"{error}.") from None
    return ending
