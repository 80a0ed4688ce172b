"""Writes a curve into the workbook: its editable points, the formula that interpolates them, and a
chart.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from xlsxwriter.utility import xl_range_abs, xl_rowcol_to_cell

from oddsmith.economy import curves
from oddsmith.economy.spec import Converted, Curve, Growth, TomlPath
from oddsmith.economy.workbook import variables
from oddsmith.economy.workbook.styles import Role, result_format
from oddsmith.economy.workbook.variables import LAST_COLUMN, VALUE, VariablesSheet
from oddsmith.engines.arrays import Floats

SHEET = "Curves"
X, Y, SLOPE, TANGENT, SQUARE, CUBE = range(VALUE, VALUE + 6)
_SAMPLES = 51
_CHART_ROWS = 14

Formula = Callable[[str], str]  # From the formula of a curve's input to that of its output.
Knots = Sequence[tuple[float, float]]


class CurveBlocks:
    """Writes each curve's numbers on Variables, and a chart beside them."""

    def __init__(self, variables: VariablesSheet, samples_sheet: Any) -> None:
        self._variables, self._samples = variables, samples_sheet
        self._count = 0
        self._free_chart_row = 2
        self._points_at = 0, 0  # The first and last row of the latest curve's points.
        samples_sheet.freeze_panes(1, 0)
        samples_sheet.set_row(0, 48)

    def of_factor(
        self, curve: Curve, column: str, title: str, stem: str, path: TomlPath
    ) -> Formula:
        top, points = self._variables.row, curve.points or curve.spline
        if curve.points:
            formula = self._segments(curve.points, column, stem, (*path, "points"), extend=False)
        elif curve.spline:
            formula = self._spline(curve.spline, column, stem, (*path, "spline"))
        elif curve.polynomial:
            formula = self._polynomial(len(curve.polynomial), column, stem, (*path, "polynomial"))
        else:
            formula = self._power(column, stem, (*path, "power"))
        shares = np.linspace(0, 1, _SAMPLES)
        heights = curves.apply_curve(curve, shares)
        self._chart(top, title, f"{column}, 0 to 1", shares, heights, formula, points)
        self._verdict(column, heights)
        return formula

    def of_raw_values(
        self,
        rule: Converted,
        levels: Floats,
        start: str | None,
        title: str,
        stem: str,
        path: TomlPath,
    ) -> Formula:
        """`start` is the formula of each item's own start. The chart then starts from 1."""
        top = self._variables.row
        if rule.curve:
            points = rule.curve.points
            formula = self._segments(
                points, rule.column, stem, (*path, "curve", "points"), extend=True
            )
            ends = np.append(levels, [points[0][0], points[-1][0]])
            xs = np.union1d(np.linspace(ends.min(), ends.max(), _SAMPLES), [x for x, _ in points])
            self._chart(top, title, rule.column, xs, curves.extended(points, xs), formula, points)
        else:
            assert rule.growth
            first, grow = self._growth(rule.growth, stem, (*path, "growth"))
            xs, heights = curves.growth_line(rule.growth, levels, _SAMPLES)
            shown = title if first else f"{title}, from a start of 1"
            self._chart(top, shown, rule.column, xs, heights, grow(first or "1"), None)
            formula = grow(start or first or "1")
        return formula

    def _power(self, column: str, stem: str, path: TomlPath) -> Formula:
        power = self._variables.setting(f"{column}: power", f"{stem} power", path, Role.CURVE)
        return lambda t: f"{t}^{power}"

    def _polynomial(self, count: int, column: str, stem: str, path: TomlPath) -> Formula:
        terms = [
            self._variables.setting(
                f"{column}: times t^{i}", f"{stem} c{i}", (*path, i), Role.CURVE
            )
            for i in range(count)
        ]
        return lambda t: _horner(terms, t)

    def _growth(
        self, growth: Growth, stem: str, path: TomlPath
    ) -> tuple[str | None, Callable[[str], Formula]]:
        """The cell of a shared start, and the formula for any start."""
        setting, first = self._variables.setting, None
        if not isinstance(growth.start, str):
            first = setting("at level 1", f"{stem} start", (*path, "start"))
        kind, label, shape = next(each for each in _GROWTHS if getattr(growth, each[0]) is not None)
        rate = setting(label, f"{stem} {kind}", (*path, kind), Role.CURVE)
        return first, lambda start: lambda x: shape.format(start=start, rate=rate, level=x)

    def _segments(
        self, points: Knots, column: str, stem: str, path: TomlPath, *, extend: bool
    ) -> Formula:
        """Linear interpolation by LOOKUP. With `extend`, the last slope runs on past the last
        point.
        """

        def cells(index: int) -> list[tuple[float, str]]:
            if index < len(points) - 1:
                return [self._slope(points, index)]
            return [
                (self._slope(points, index - 1)[0], self._at(SLOPE, -1)) if extend else (0, "0")
            ]

        first, xs, ys, slopes = self._points(points, column, stem, path, ["slope"], cells)

        def formula(t: str) -> str:
            x = f"MAX({t},{first})"
            return f"LOOKUP({x},{xs},{ys})+LOOKUP({x},{xs},{slopes})*({x}-LOOKUP({x},{xs}))"

        return formula

    def _spline(self, points: Knots, column: str, stem: str, path: TomlPath) -> Formula:
        """The same cubics as SciPy's PCHIP, worked out live from the points."""
        spline, last = curves.spline(points), len(points) - 1

        def cells(index: int) -> list[tuple[float, str]]:
            tangent = float(spline(points[index][0], 1)), self._tangent(index, last)
            if index == last:
                return [(0, "0"), tangent, (0, "0"), (0, "0")]
            slope, here, after = self._at(SLOPE), self._at(TANGENT), self._at(TANGENT, 1)
            return [
                self._slope(points, index),
                tangent,
                (spline.c[1, index], f"(3*{slope}-2*{here}-{after})/{self._width(0)}"),
                (spline.c[0, index], f"({here}+{after}-2*{slope})/{self._width(0)}^2"),
            ]

        titles = ["slope", "tangent", "square", "cube"]
        first, xs, ys, _, *terms = self._points(points, column, stem, path, titles, cells)

        def formula(t: str) -> str:
            x = f"MAX({t},{first})"
            past = f"(MIN({x},MAX({xs}))-LOOKUP({x},{xs}))"
            return _horner([f"LOOKUP({x},{xs},{each})" for each in (ys, *terms)], past)

        return formula

    def _tangent(self, index: int, last: int) -> str:
        """Fritsch and Carlson's rule, which keeps a spline between its points."""
        if last == 1:
            return self._at(SLOPE, -index)
        near, far = (0, 1) if index == 0 else (-1, -2) if index == last else (-1, 0)
        h0, h1 = self._width(near), self._width(far)
        m0, m1 = self._at(SLOPE, near), self._at(SLOPE, far)
        if index in (0, last):
            return f"MEDIAN(0,3*{m0},((2*{h0}+{h1})*{m0}-{h0}*{m1})/({h0}+{h1}))"
        return f"IF({m0}*{m1}>0,3*({h0}+{h1})/((2*{h1}+{h0})/{m0}+({h1}+2*{h0})/{m1}),0)"

    def _points(
        self,
        points: Knots,
        column: str,
        stem: str,
        path: TomlPath,
        titles: list[str],
        cells: Callable[[int], list[tuple[float, str]]],
    ) -> list[str]:
        """A row a point. Returns the names of the first x, and of each column of numbers."""
        sheet = self._variables
        for offset, title in enumerate(["x", "y", *titles]):
            style = sheet.styles.header(Role.CURVE if offset < 2 else Role.RESULT, "right")
            sheet.sheet.write_string(sheet.row, X + offset, title, style)
        sheet.end_row(f"{column}: curve", "", Role.CURVE)
        top = sheet.row
        for index in range(len(points)):
            x = sheet.setting_cell(X, f"{stem} x{index + 1}", (*path, index, 0))
            sheet.setting_cell(Y, f"{stem} y{index + 1}", (*path, index, 1))
            for offset, (value, formula) in enumerate(cells(index)):
                sheet.put(SLOPE + offset, value, formula, font_color="#616E7C")
            sheet.end_row(f"{column}: point {index + 1}", f"{x}, …_y{index + 1}", Role.CURVE)
        self._points_at = top, sheet.row - 1
        ranges = [
            sheet.name_cells(f"{stem} {title}s", X + offset, top)
            for offset, title in enumerate(["x", "y", *titles])
        ]
        # LOOKUP gives wrong numbers, and no error, if x does not rise.
        earlier, later = (xl_range_abs(top + by, X, sheet.row - 2 + by, X) for by in (0, 1))
        in_order = (
            f"AND(COUNT({ranges[0]},{ranges[1]})={2 * len(points)},"
            f"SUMPRODUCT(--({later}<={earlier}))=0)"
        )
        first = sheet.result(
            f"{column}: first x (#N/A unless x rises)",
            f"{stem} first x",
            points[0][0],
            f"IF({in_order},MIN({ranges[0]}),NA())",
        )
        return [first, *ranges]

    def _at(self, column: int, rows_down: int = 0) -> str:
        return str(xl_rowcol_to_cell(self._variables.row + rows_down, column))

    def _width(self, rows_down: int) -> str:
        return f"({self._at(X, rows_down + 1)}-{self._at(X, rows_down)})"

    def _slope(self, points: Knots, index: int) -> tuple[float, str]:
        (x0, y0), (x1, y1) = points[index : index + 2]
        return (y1 - y0) / (x1 - x0), f"({self._at(Y, 1)}-{self._at(Y)})/{self._width(0)}"

    def _chart(
        self,
        top: int,
        title: str,
        input_name: str,
        xs: Floats,
        ys: Floats,
        formula: Formula,
        points: Knots | None,
    ) -> None:
        """Samples the live formula on the Curves sheet, so that the chart follows edits of the
        points.
        """
        styles, left = self._variables.styles, 2 * self._count
        self._count += 1
        self._samples.set_column(left, left + 1, 16)
        for column, text in enumerate((input_name, title), left):
            self._samples.write_string(0, column, text, styles.header(Role.RESULT, "right"))
        x_style, y_style = styles.cell(result_format(xs)), styles.cell(result_format(ys))
        for row, (x, y) in enumerate(zip(xs.tolist(), ys.tolist()), 1):
            self._samples.write_number(row, left, x, x_style)
            live = formula(xl_rowcol_to_cell(row, left))
            self._samples.write_formula(row, left + 1, live, y_style, y)
        chart = self._variables.book.add_chart({"type": "scatter", "subtype": "straight"})
        chart.add_series(
            {
                "categories": [SHEET, 1, left, len(xs), left],
                "values": [SHEET, 1, left + 1, len(xs), left + 1],
                "line": {"color": "#0072B2", "width": 2},
            }
        )
        if points:
            first, last = self._points_at
            dot = {"color": "#E69F00"}
            chart.add_series(
                {
                    "categories": [variables.SHEET, first, X, last, X],
                    "values": [variables.SHEET, first, Y, last, Y],
                    "line": {"none": True},
                    "marker": {"type": "circle", "size": 7, "fill": dot, "border": dot},
                }
            )
        # Titles refer to cells: XlsxWriter would take some names for formulas.
        chart.set_title({"name": [SHEET, 0, left + 1], "data": [title], "name_font": {"size": 11}})
        ends = {"min": 0, "max": 1, "major_unit": 0.25} if (xs[0], xs[-1]) == (0, 1) else {}
        chart.set_x_axis({"name": [SHEET, 0, left], "name_data": [input_name], **_AXIS, **ends})
        chart.set_y_axis({"num_format": "General", "major_gridlines": _GRID})
        chart.set_legend({"none": True})
        chart.set_size({"width": 420, "height": 20 * _CHART_ROWS - 10})
        top = max(top, self._free_chart_row)
        self._variables.sheet.insert_chart(top, LAST_COLUMN + 2, chart)
        self._free_chart_row = top + _CHART_ROWS

    def _verdict(self, column: str, heights: Floats) -> None:
        """Adds a cell that checks by formula whether the curve is monotone and within 0..1."""
        at = 2 * self._count - 1
        every, earlier, later = (
            f"{SHEET}!{xl_range_abs(first, at, last, at)}"
            for first, last in ((1, _SAMPLES), (1, _SAMPLES - 1), (2, _SAMPLES))
        )
        rises, falls = (
            f"SUMPRODUCT(--({a}-{b}>1E-9))" for a, b in ((later, earlier), (earlier, later))
        )
        formula = (
            f'IF(OR(MIN({every})<-1E-9,MAX({every})>1+1E-9),"leaves 0..1",'
            f'IF({rises}*{falls}>0,"turns back","good"))'
        )
        steps = np.diff(heights)
        verdict = "turns back" if steps.max() > 1e-9 and steps.min() < -1e-9 else "good"
        if np.abs(heights - 0.5).max() > 0.5 + 1e-9:
            verdict = "leaves 0..1"
        self._variables.put(VALUE, verdict, formula, align="right")
        self._variables.end_row(f"{column}: the curve's shape", "", Role.RESULT)


_AXIS = {"name_font": {"size": 9, "bold": False}, "num_format": "General"}
_GRID = {"visible": True, "line": {"color": "#E4E7EB"}}
_GROWTHS = (
    ("linear", "added each level", "{start}+{rate}*({level}-1)"),
    ("power", "power of the level", "{start}*{level}^{rate}"),
    ("exponential", "multiplied each level", "{start}*{rate}^({level}-1)"),
)


def _horner(terms: Sequence[str], t: str) -> str:
    """a + t*(b + t*(c)), which unlike a sum of powers never meets 0^0."""
    return f"+{t}*(".join(terms) + ")" * (len(terms) - 1)
