"""A model as a file of its own, for `--show-model`."""

import ast
from collections.abc import Sequence
from itertools import pairwise

from oddsmith.engines.scripts import syntax

# With this loop the file is a script in its turn, so state that carries over still does.
_RUN = 'if __name__ == "__main__":\n    for _ in range(1000):\n        print({}())'


def file_text(script: ast.Module, statements: Sequence[ast.stmt], repeated: str = "") -> str:
    """`repeated` names a function that was derived from a loop."""
    opening = script.body[:1] if ast.get_docstring(script) else []
    parts = [ast.unparse(ast.Module(opening, [])) + "\n"] if opening else []
    for previous, each in pairwise([None, *statements]):
        gap = isinstance(previous, syntax.Import) and not isinstance(each, syntax.Import)
        is_apart = any(isinstance(one, syntax.Definition) for one in (previous, each))
        parts += ["\n" * (2 if previous and is_apart else gap) + ast.unparse(each)] if each else []
    parts += ["\n\n" + _RUN.format(repeated)] * bool(repeated)
    return "\n".join(parts) + "\n"
