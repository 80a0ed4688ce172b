"""The code that a model's functions run during trials, so as to agree with native code.

Their sets iterate in a fixed order, and in a game with hands they tell the seats what they see.
"""

import ast
import copy
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from types import CodeType
from typing import Any

from oddsmith.compiler.contract import Unsupported
from oddsmith.compiler.frontend.analysis.secrecy.findings import Secrets
from oddsmith.compiler.frontend.analysis.secrecy.rewriting import with_telling
from oddsmith.compiler.frontend.analysis.source import definition_of
from oddsmith.compiler.nesting import deep_recursion
from oddsmith.engines.cpython.set_order import order_sets

KNOWLEDGE = "__oddsmith_knowledge__"  # The name of `rules.knowledge` among the builtins.


def as_in_trials(code: CodeType, secrets: Secrets | None) -> CodeType:
    """Code that needs no change, or has no source, is returned as it is."""
    return _rewritten(code, id(code), secrets)  # Code from two files can compare equal.


def _name_of(function: Callable[..., Any]) -> ast.expr:
    return ast.Attribute(ast.Name(KNOWLEDGE, ast.Load()), function.__name__, ast.Load())


@lru_cache(maxsize=1024)
@deep_recursion()
def _rewritten(code: CodeType, identity: int, secrets: Secrets | None) -> CodeType:
    try:
        written = definition_of(code)
    except Unsupported:
        return code
    told = with_telling(written, secrets, _name_of) if secrets else written
    definition = copy.deepcopy(told)
    # Defaults and decorators have been evaluated, and live in the function object.
    definition.args.defaults = []
    definition.args.kw_defaults = [None] * len(definition.args.kwonlyargs)
    if isinstance(definition, ast.FunctionDef):
        definition.decorator_list = []
        # Type parameters would put one more scope around it. Those it uses are free variables.
        vars(definition)["type_params"] = []
    if not order_sets(definition) and told is written:
        return code
    # The function around it supplies the free variables, and the class mangles private names.
    around = _class_around(code)
    unshadowed = "pass" if around in code.co_freevars else f"global {around}"
    scopes = f"def outer({', '.join(code.co_freevars)}):\n {unshadowed}\n class {around}: pass"
    module: Any = ast.parse(scopes)
    is_lambda = isinstance(definition, ast.Lambda)
    module.body[0].body[1].body = [ast.Expr(definition) if is_lambda else definition]  # type: ignore[arg-type]
    found = compile(ast.fix_missing_locations(module), code.co_filename, "exec", dont_inherit=True)
    for name in ("outer", around, code.co_name):
        inner = [each for each in found.co_consts if isinstance(each, CodeType)]
        found = [each for each in inner if each.co_name == name][-1]
    return found.replace(co_qualname=code.co_qualname)


def _class_around(code: CodeType) -> str:
    path = code.co_qualname.split(".")
    classes = [name for name, inner in pairwise(path) if inner != "<locals>"]
    return next((name for name in reversed(classes) if name.isidentifier()), "_")
