"""Changes settings in an economy file's TOML, and keeps its comments and layout."""

from typing import Any, TypeAlias

import tomlkit

from oddsmith.economy.spec import TomlPath
from oddsmith.tables.cells import as_text
from oddsmith.tables.columns import plain

TomlValue: TypeAlias = bool | float | str | list["TomlValue"] | dict[str, "TomlValue"] | None


def section_at(document: Any, path: TomlPath) -> Any:
    """The table at `path`. A factor that is written as a bare name is expanded into one."""
    for step in path:
        if isinstance(document[step], str):  # A factor that is given by its column's name alone.
            factor = tomlkit.inline_table()
            factor["column"] = document[step]
            document[step] = factor
        document = document[step]
    return document


def set_value(document: Any, path: TomlPath, value: TomlValue) -> None:
    """None removes the setting."""
    _put(section_at(document, path[:-1]), path[-1], value)


def _put(parent: Any, key: str | int, value: TomlValue) -> None:
    old = parent[key] if isinstance(key, int) else parent.get(key)
    if value is None:
        parent.pop(key, None)
    elif isinstance(value, dict) and isinstance(old, dict):
        gone = [name for name in old if name not in value]
        for name, inner in (value | dict.fromkeys(gone)).items():
            _put(old, name, inner)
    elif isinstance(value, list) and isinstance(old, list):
        _put_members(old, value)
    elif old != value or isinstance(old, bool) != isinstance(value, bool):
        parent[key] = _written(value)


def _put_members(old: Any, new: list[TomlValue]) -> None:
    """Edits a list in place, so that members which stay keep the comments beside them."""

    def first_difference() -> int:
        shorter = min(len(old), len(new))
        return next((at for at in range(shorter) if old[at] != new[at]), shorter)

    while len(old) > len(new):
        del old[first_difference()]
    while len(old) < len(new):
        old.insert(at := first_difference(), _written(new[at]))
    for at, member in enumerate(new):
        _put(old, at, member)


def _written(value: TomlValue) -> Any:
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({name: _written(inner) for name, inner in value.items()})
        return table
    if isinstance(value, list):
        return list(map(_written, value))
    return plain([float(as_text(value))])[0] if isinstance(value, float) else value
