"""Finds the locals that hold newly allocated objects, whose mutation is no side effect of a
function.
"""

import ast
from collections import defaultdict

from oddsmith.engines.scripts import libraries, syntax

_FRESH = ast.List | ast.Dict | ast.Set | ast.ListComp | ast.DictComp | ast.SetComp | ast.BinOp


def fresh_in(function: syntax.AnyFunction) -> set[str]:
    """The local variables that only ever hold an object that the function has made."""
    sources: dict[str, list[bool]] = defaultdict(list)
    plain: set[int] = set()
    nodes = list(syntax.walk(syntax.body_of(function)))
    for node in nodes:
        match node:
            case (
                ast.Assign(targets=[ast.Name() as target])
                | ast.AnnAssign(target=ast.Name() as target)
            ):
                is_new = syntax.called_name(node.value or node) in libraries.CONSTRUCTORS
                is_slice = isinstance(getattr(node.value, "slice", None), ast.Slice)
                sources[target.id].append(isinstance(node.value, _FRESH) or is_new or is_slice)
                plain.add(id(target))
            case ast.AugAssign():
                plain.add(id(node.target))
    for node in nodes:
        match node:
            case ast.Name(ctx=ast.Store()) if id(node) not in plain:
                sources[node.id].append(False)
            # A new list may hold old objects, so only a change to the list itself is harmless.
            case (
                ast.Attribute(value=ast.Subscript() as inner)
                | ast.Subscript(value=ast.Subscript() as inner, ctx=ast.Store())
            ):
                sources[syntax.root_name(inner) or ""].append(False)
    parameters = syntax.parameters_of(function)
    made = parameters[:1] if getattr(function, "name", "").endswith("init__") else []
    return ({name for name, each in sources.items() if all(each)} - set(parameters)) | set(made)
