"""Loads a model: `file.py`, `file.py:function`, `file.py:LINE`, or a function itself.

`models` runs a file as a module, and `scripts` finds the model in it. Both are imported only for a
file, as a function has no need of them.
"""

import ast
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from oddsmith.compiler.nesting import deep_recursion
from oddsmith.engines.models.model import Model, ModelSource, PendingValue, is_cell
from oddsmith.errors import InputError
from oddsmith.rules.table import TableOverrides, tables_read_as


def load_model(source: ModelSource, params: Mapping[str, Any] | None = None) -> Model:
    """Of `params`, loading uses those that name a constant of the file, or a table's cell."""
    params = params or {}
    tables = TableOverrides({name: value for name, value in params.items() if is_cell(name)})
    if callable(source):
        return Model(source, getattr(source, "__name__", type(source).__name__), tables=tables)
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"A model is a function or a file's name, not {source!r}. "
            "Pass the function without calling it."
        )
    from oddsmith.engines.models import loading
    from oddsmith.engines.scripts.models import model_of

    path, target = _split(os.fspath(source))
    with deep_recursion():
        tree = loading.parse(path)
        tables.changes = {**tables.changes, **_economy_variables(tree, params)}
        loading.forget_last_load()
        with tables_read_as(tables), loading.files_read() as files:
            model = model_of(tree, target, loading.Loader(path, tree, params, "oddsmith_model"))
    return replace(model, tables=tables, files_read=tuple(files))


def load_beside(model: Model, path: Path) -> tuple[Model, dict[str, Any]]:
    """The variables of a further file, such as one of bots. It may import the model's."""
    from oddsmith.engines.models import loading

    file = str(path.resolve())
    loaded = [model.namespace, *map(vars, loading.modules_loaded.values() if model.file else ())]
    if same := [each for each in loaded if each.get("__file__") == file]:
        return model, same[0]
    with deep_recursion(), tables_read_as(model.tables), loading.files_read() as files:
        tree = loading.parse(path)
        loader = loading.Loader(path, tree, {}, f"oddsmith_beside_{len(loading.modules_loaded)}")
        loader.run(tree.body)
    read = tuple(dict.fromkeys([*model.files_read, *files]))
    draws = model.draws_on_loading or loader.watch.draws
    return replace(model, files_read=read, draws_on_loading=draws), loader.namespace


def _economy_variables(tree: ast.Module, params: Mapping[str, Any]) -> dict[str, Any]:
    """`shop.cost_max` looks like a bot's parameter, unless the file has `table("shop.toml")`."""
    if not (dotted := [name for name in params if name.count(".") == 1]):
        return {}
    texts = (
        part.value
        for call in ast.walk(tree)
        if isinstance(call, ast.Call) and ast.unparse(call.func).endswith("table")
        for part in ast.walk(call)
        if isinstance(part, ast.Constant) and isinstance(part.value, str)
    )
    files = {Path(each).name.casefold() for each in texts}
    given = {it: params[it] for it in dotted if f"{it.partition('.')[0]}.toml".casefold() in files}
    untyped = Model(lambda: None, "table")
    return {k: it.read(untyped) if isinstance(it, PendingValue) else it for k, it in given.items()}


def _split(text: str) -> tuple[Path, str]:
    file, colon, name = text.rpartition(":")
    if colon and not os.path.exists(text) and not {"/", "\\", "."} & set(name):
        return Path(file), name
    return Path(text), ""
