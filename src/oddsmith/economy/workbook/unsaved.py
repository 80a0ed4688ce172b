"""For a workbook written from unsaved studio edits: records what the source files held instead.

A later pull can then offer those edits too.
"""

from collections.abc import Iterator

from oddsmith.economy.results import PricedEconomy, PricedTable
from oddsmith.economy.settings import settings_of
from oddsmith.economy.sources import numbered
from oddsmith.economy.spec import Converted, Curve, EconomySpec, Factor, Fit, Segments, Weighted
from oddsmith.economy.workbook.snapshot import Saved
from oddsmith.tables.cells import Entry


def saved_state(economy: PricedEconomy) -> Saved:
    if (saved := economy.saved) is None:
        return Saved()
    numbers, shapes = _numbers(economy.spec), shapes_of(economy.spec)
    return Saved(
        settings={
            key: old for key, old in _numbers(saved.spec).items() if numbers.get(key, old) != old
        },
        tables={
            old.name: _typed(old)
            for old, new in zip(saved.tables, economy.tables)
            if _typed(old) != _typed(new)
        },
        shapes={
            key: (old, shapes[key])
            for key, old in shapes_of(saved.spec).items()
            if shapes[key] != old
        },
    )


def shapes_of(spec: EconomySpec) -> dict[str, str]:
    """Describes the structure of each rule, such as its scale and kind of curve, which no cell can
    change.
    """
    return {
        f"tables.{name}.{section}.{column}.{key}": shape
        for name, table in spec.tables.items()
        for section, rules in (("derive", table.derive), ("fit", table.fit))
        for column, rule in rules.items()
        for key, shape in _shapes(rule)
    }


def _shapes(rule: object) -> Iterator[tuple[str, str]]:
    if isinstance(rule, Converted) and rule.curve:
        yield "curve", _curve_shape(rule.curve)
    elif isinstance(rule, Weighted | Fit):
        factors: list[Factor] = list(rule.factors)
        for label, factor in zip(numbered([each.column for each in factors]), factors):
            inverted = ", inverted" if factor.invert else ""
            yield f"factors.{label}", f"{factor.scale} with {_curve_shape(factor.curve)}{inverted}"


def _curve_shape(curve: Curve | Segments | None) -> str:
    if curve is None:
        return "no curve"
    [(kind, given)] = [(kind, given) for kind, given in curve if given is not None]
    if kind in ("points", "spline"):
        return f"{'a spline' if kind == 'spline' else 'a curve'} of {len(given)} points"
    return f"a {kind} curve"


def _numbers(spec: EconomySpec) -> dict[str, Entry]:
    return {
        each.key: each.amount.variable or float(each.amount)
        for each in settings_of(spec)
        if each.amount is not None
    }


def _typed(table: PricedTable) -> list[list[Entry]]:
    headers = dict.fromkeys([table.key, *table.source.headers])
    return [table.columns[table.names[header]] for header in headers]
