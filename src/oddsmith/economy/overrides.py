"""An economy file's numbers as a model's parameters: `shop.cost_max`, `shop.damage.weight`."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

from oddsmith.economy.editing import set_value
from oddsmith.economy.settings import EconomySetting, settings_of
from oddsmith.economy.spec import EconomySpec, parse_spec
from oddsmith.errors import InputError
from oddsmith.tables.cells import fold
from oddsmith.tables.grid import decode, read_bytes

_SECTIONS = ("tables", "derive", "fit", "factors")


def changed_spec(
    path: Path, spec: EconomySpec, changes: Mapping[str, Any]
) -> tuple[EconomySpec, dict[str, Any]]:
    """Also gives the changes that name no setting, and so may be items' cells."""
    found = {name: _settings_called(name.partition(".")[2], spec) for name in changes}
    rest = {name: value for name, value in changes.items() if not found[name]}
    if len(rest) == len(changes):
        return spec, rest
    document = tomlkit.parse(decode(path, read_bytes(path))[0])
    for name, settings in found.items():
        if len(settings) > 1:
            names = (f"{name.partition('.')[0]}.{_short_name(it, spec)}" for it in settings[:6])
            raise InputError(f"{name} could be any of {', '.join(names)}. Name one.")
        if settings:
            set_value(document, settings[0].path, number_of(name, changes[name]))
    try:
        return parse_spec(tomlkit.dumps(document), path), rest
    except InputError as error:
        given = " ".join(f"{name}={value}" for name, value in changes.items() if found[name])
        raise InputError(f"With {given}: {error}") from None


def main_settings(spec: EconomySpec, table: str) -> dict[str, float]:
    """The variables, and a table's own weights, each by its shortest name."""
    return {
        _short_name(each, spec): float(each.amount)
        for each in settings_of(spec)
        if each.amount is not None and not each.amount.variable
        if each.path[0] == "variables" or (each.path[1], each.path[-1]) == (table, "weight")
    }


def number_of(name: str, value: Any) -> float:
    text = str(value).strip()
    try:
        number = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"{name} must be a number, but got {value!r}.")
    return number


def _settings_called(name: str, spec: EconomySpec) -> list[EconomySetting]:
    """A name may leave out any part of a setting's key but the last."""
    wanted, found = [*map(fold, name.split("."))], []
    for setting in (each for each in settings_of(spec) if each.amount is not None):
        parts = [*map(fold, setting.key.split("."))]
        if setting.path[0] == "variables" and wanted in (parts, parts[1:]):
            return [setting]
        remaining = iter(parts[:-1])
        if wanted[-1] == parts[-1] and all(each in remaining for each in wanted[:-1]):
            found.append(setting)
    return found


def _short_name(setting: EconomySetting, spec: EconomySpec) -> str:
    if setting.path[0] == "variables":
        return str(setting.path[1])
    parts = [each.replace(" ", "_") for each in setting.key.split(".") if each not in _SECTIONS]
    names = (".".join(parts[-count:]) for count in range(2, len(parts) + 1))
    return next((it for it in names if len(_settings_called(it, spec)) == 1), setting.key)
