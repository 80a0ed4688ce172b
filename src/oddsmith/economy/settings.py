"""Lists every number in an economy file, under a key that survives a reordering of the file.

The keys tie a workbook's cells to the file, which may have been edited since the workbook was
written.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from oddsmith.economy.sources import numbered
from oddsmith.economy.spec import Amount, EconomySpec, Factor, SpecSection, TomlPath


@dataclass(frozen=True)
class EconomySetting:
    key: str  # Such as `tables.weapons.derive.cost.factors.damage.weight`.
    path: TomlPath
    amount: Amount | None  # None for an end of a factor's range that the items decide.


def settings_of(spec: EconomySpec) -> list[EconomySetting]:
    variables = [
        EconomySetting(f"variables.{name}", ("variables", name), Amount(value))
        for name, value in spec.variables.items()
    ]
    return [*variables, *_within(spec.tables, "tables", ("tables",))]


def _within(part: object, key: str, path: TomlPath) -> Iterator[EconomySetting]:
    if isinstance(part, Amount):
        yield EconomySetting(key, path, part)
    elif isinstance(part, SpecSection | dict):
        for name, inner in dict(part).items():
            yield from _within(inner, f"{key}.{name}", (*path, name))
        if isinstance(part, Factor) and part.range is None and part.scale != "rank":
            for index, end in enumerate(("low", "high")):
                yield EconomySetting(f"{key}.range.{end}", (*path, "range", index), None)
    elif isinstance(part, list | tuple):
        for index, (name, inner) in enumerate(zip(_member_names(part, path), part)):
            yield from _within(inner, f"{key}.{name}", (*path, index))


def _member_names(members: list[object] | tuple[object, ...], path: TomlPath) -> list[str]:
    if factors := [each.column for each in members if isinstance(each, Factor)]:
        return numbered(factors)
    if isinstance(members, tuple):
        return ["low", "high"] if path[-1] == "range" else ["x", "y"]
    # With the count, so that a point is not mistaken for another once one has been added.
    return [f"{number} of {len(members)}" for number in range(1, len(members) + 1)]
