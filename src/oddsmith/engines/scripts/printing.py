"""Unparses a model into a file that runs by itself, for `--show-model`."""

import ast
import copy
from collections.abc import Mapping, Sequence
from itertools import pairwise, takewhile

from oddsmith.compiler.frontend.analysis.scopes import defaults_of
from oddsmith.engines.scripts import syntax

# With this loop the file is a script in its turn, so state that carries over still does.
_RUN = 'if __name__ == "__main__":\n    for _ in range(1000):\n        print({}())'


def with_defaults(
    statements: Sequence[ast.stmt], name: str, values: Mapping[str, ast.expr]
) -> list[ast.stmt]:
    """The statements, ending with a copy of the function `name` that has these defaults."""
    old = [each for each in statements if name in syntax.bound_in([each])][-1]
    new = copy.deepcopy(old)
    signature = next(each for each in ast.walk(new) if isinstance(each, ast.arguments))
    defaults = {**defaults_of(signature), **values}
    positional = [each.arg for each in (*signature.posonlyargs, *signature.args)]
    last = takewhile(defaults.__contains__, reversed(positional))
    signature.defaults = [defaults[each] for each in last][::-1]
    signature.kw_defaults = [defaults.get(each.arg) for each in signature.kwonlyargs]
    running = [each for each in statements if not isinstance(each, syntax.ScriptDefinition)]
    is_used = name in syntax.names_read(running)
    return [*(each for each in statements if is_used or each is not old), new]


def file_text(script: ast.Module, statements: Sequence[ast.stmt], repeated: str = "") -> str:
    """`repeated` names a function that was derived from a loop."""
    opening = script.body[:1] if ast.get_docstring(script) else []
    parts = [ast.unparse(ast.Module(opening, [])) + "\n"] if opening else []
    for previous, each in pairwise([None, *statements]):
        gap = isinstance(previous, syntax.Import) and not isinstance(each, syntax.Import)
        is_apart = any(isinstance(one, syntax.ScriptDefinition) for one in (previous, each))
        parts += ["\n" * (2 if previous and is_apart else gap) + ast.unparse(each)] if each else []
    parts += ["\n\n" + _RUN.format(repeated)] * bool(repeated)
    return "\n".join(parts) + "\n"
