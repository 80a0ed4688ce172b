"""A curve as its editor draws it, and the editor's points as the file writes them.

An inverted factor is drawn upside down, so that a higher point always counts for more.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from oddsmith.economy import curves
from oddsmith.economy.editing import TomlValue
from oddsmith.economy.results import (
    ConvertedColumn,
    FactorSteps,
    FittedColumn,
    PricedTable,
    WeightedColumn,
    figure,
)
from oddsmith.economy.spec import Amount, Converted, Curve, Factor, TomlPath
from oddsmith.engines.arrays import Floats

Json = dict[str, Any]
CurvePoints = Sequence[tuple[Amount, Amount]]

_LEAST_BINS, _MOST_BINS = 10, 30
_SAMPLES, _MOST_DOTS = 121, 150
_RATIO_FOR_LOG = 200
_FIRST_POWER = 2.0


@dataclass(frozen=True)
class CurveAxis:
    title: str
    low: float
    high: float
    is_log: bool = False

    @staticmethod
    def around(title: str, values: Floats) -> "CurveAxis":
        """With room to drag a point further out."""
        low, high = float(values.min()), float(values.max())
        if low > 0 and high / low >= _RATIO_FOR_LOG:
            return CurveAxis(f"{title} (log scale)", low / 1.6, high * 1.6, is_log=True)
        room = (high - low or abs(high) or 1) / 10
        return CurveAxis(title, 0 if 0 <= low <= high / 2 else low - room, high + room)

    def spaced(self, count: int) -> Floats:
        return (np.geomspace if self.is_log else np.linspace)(self.low, self.high, count)

    def drawn(self, ticks: Sequence[tuple[float, str]] = ()) -> Json:
        return {
            "title": self.title,
            "low": self.low,
            "high": self.high,
            "isLog": self.is_log,
            "ticks": ticks or [(tick, figure(tick)) for tick in self._ticks()],
        }

    def _ticks(self) -> list[float]:
        if self.is_log:
            powers = range(math.ceil(math.log10(self.low)), math.floor(math.log10(self.high)) + 1)
            return [10.0**power for power in powers[:: len(powers) // 7 + 1]]
        unit = 10.0 ** math.floor(math.log10((self.high - self.low) / 5))
        step = next(unit * n for n in (1, 2, 5, 10) if self.high - self.low <= 6 * unit * n)
        first, last = math.ceil(self.low / step), math.floor(round(self.high / step, 9))
        return [step * count for count in range(first, last + 1)]


def kind_of(curve: Curve | None) -> str:
    return next(kind for kind, given in curve if given is not None) if curve else "none"


def as_kind(curve: Curve | None, kind: str) -> TomlValue:
    """The curve of another kind that is nearest to this one."""
    if kind in ("none", "power"):
        return {"power": _FIRST_POWER} if kind == "power" else None
    if points := curve and (curve.points or curve.spline):
        return {kind: [[each.variable or float(each) for each in point] for point in points]}
    xs = np.linspace(0, 1, 6 if curve else 3)
    return {kind: np.round(np.transpose([xs, curves.apply_curve(curve, xs)]), 3).tolist()}


def written_points(points: list[Json], *, is_inverted: bool) -> TomlValue:
    def height(y: float) -> float:
        return round(1 - y, 12) if is_inverted else y

    return [
        [point["xName"] or float(point["x"]), point["yName"] or height(float(point["y"]))]
        for point in points
    ]


def factor_picture(now: Factor, saved: Factor, table: PricedTable | None, path: TomlPath) -> Json:
    def counts_as(factor: Factor, shares: Floats) -> Floats:
        heights = curves.apply_curve(factor.curve, shares)
        return 1 - heights if factor.invert else heights

    given = (now.curve and (now.curve.points or now.curve.spline)) or []
    points = _points(given, is_inverted=now.invert)
    across = CurveAxis(
        now.column, min([0.0, *(x for x, _ in given)]), max([1.0, *(x for x, _ in given)])
    )
    xs = np.union1d(across.spaced(_SAMPLES), [x for x, _ in given])
    heights = np.append(counts_as(now, xs), [0, 1])
    upward = CurveAxis("counts as", float(heights.min()), float(heights.max()))
    steps = _steps_at(table, path) if table else None
    return {
        "x": across.drawn(_value_ticks(steps) if steps else ()),
        "y": upward.drawn(),
        "snap": 0.01,
        "points": points,
        "line": _line(xs, counts_as(now, xs)),
        "savedLine": _line(xs, counts_as(saved, xs)),
        **_items(across, steps.shares if steps else None, partial(counts_as, now), table),
    }


def converted_picture(
    now: Converted, saved: Converted, table: PricedTable | None, path: TomlPath
) -> Json:
    def gives(rule: Converted, values: Floats) -> Floats:
        if rule.curve:
            return curves.extended(rule.curve.points, values)
        assert rule.growth
        start = rule.growth.start
        with np.errstate(all="ignore"):
            return curves.apply_growth(
                rule.growth, 1.0 if isinstance(start, str) else start, values
            )

    found = [each for each in (table.results if table else ()) if each.name == path[3]]
    raw = next((each.source.values for each in found if isinstance(each, ConvertedColumn)), None)
    given = now.curve.points if now.curve else []
    known = np.union1d([x for x, _ in given], [] if raw is None else raw)
    known = known if len(known) else np.array([1.0, 10.0])
    across = CurveAxis.around(now.column, known)
    xs = across.spaced(_SAMPLES)
    xs = np.union1d(xs[(xs > known[0]) & (xs < known[-1])], [*known[[0, -1]], *dict(given)])
    line = _line(xs, gives(now, xs))
    has_own_starts = now.growth and isinstance(now.growth.start, str)
    title = "times its start" if has_own_starts else str(path[3])
    return {
        "x": across.drawn(),
        "y": CurveAxis.around(title, np.array([y for _, y in line] or [0])).drawn(),
        "snap": None,
        "points": _points(given, is_inverted=False),
        "line": line,
        "savedLine": _line(xs, gives(saved, xs)),
        **_items(across, raw, partial(gives, now), table),
    }


def _steps_at(table: PricedTable, path: TomlPath) -> FactorSteps | None:
    rule = getattr(table.spec, str(path[2])).get(path[3])
    for column in table.results:
        if isinstance(column, WeightedColumn | FittedColumn) and column.rule is rule:
            every = column.factors + (column.constant if isinstance(column, FittedColumn) else [])
            wanted = column.rule.factors[int(path[5]) :][:1]
            return next((each for each in every if wanted and each.spec is wanted[0]), None)
    return None


def _value_ticks(steps: FactorSteps) -> list[tuple[float, str]]:
    """The column's own values, at their places between 0 and 1."""
    if np.isclose(steps.low, steps.high, rtol=1e-12, atol=0):
        return [(curves.CONSTANT_SHARE, figure(steps.column.values[0]))]
    shares = np.linspace(0, 1, 5)
    if steps.spec.scale == "rank":
        values = np.interp(shares, np.sort(steps.shares), np.sort(steps.column.values))
    else:
        values = CurveAxis("", steps.low, steps.high, steps.spec.scale == "log").spaced(len(shares))
    rough = [figure(float(f"{value:.3g}")) for value in values[1:-1]]
    labels = [figure(values[0]), *rough, figure(values[-1])]
    return list(zip(shares.tolist(), labels if len(set(labels)) == 5 else map(figure, values)))


def _points(points: CurvePoints, *, is_inverted: bool) -> list[Json]:
    return [
        {
            "x": float(x),
            "y": round(1 - y, 12) if is_inverted else float(y),
            "xName": x.variable,
            "yName": y.variable,
        }
        for x, y in points
    ]


def _line(xs: Floats, ys: Floats) -> list[tuple[float, float]]:
    return [(x, y) for x, y in zip(xs.tolist(), ys.tolist()) if abs(y) < 1e300]


def _items(
    axis: CurveAxis,
    xs: Floats | None,
    curve: Callable[[Floats], Floats],
    table: PricedTable | None,
) -> Json:
    if xs is None or table is None:
        return {"bars": [], "dots": []}
    edges = axis.spaced(min(max(len(xs), _LEAST_BINS), _MOST_BINS) + 1)
    if 1 < np.ptp(xs) < _MOST_BINS and xs.min() > 0 and not (xs % 1).any():  # A bar a level.
        edges = np.arange(xs.min() - 0.5, xs.max() + 1)
    counts = np.histogram(xs, edges)[0]
    dots = zip(xs.tolist(), curve(xs).tolist(), table.labels) if len(xs) <= _MOST_DOTS else ()
    return {
        "bars": [bar for bar in zip(edges.tolist(), edges[1:].tolist(), counts.tolist()) if bar[2]],
        "dots": [dot for dot in dots if math.isfinite(dot[1])],
    }
