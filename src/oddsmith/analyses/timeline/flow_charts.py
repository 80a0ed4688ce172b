"""Where a resource comes from and goes: stacked over time, and as a flow diagram."""

from typing import Any

import altair as alt
import numpy as np

from oddsmith.analyses.timeline.charts import AMOUNTS, HEIGHT, grows_steeply, titled
from oddsmith.analyses.timeline.tables import last_shown
from oddsmith.analyses.timeline.words import amount, opening, percent
from oddsmith.engines.arrays import Floats
from oddsmith.report.metrics.charts import PERCENT, chart_of
from oddsmith.report.theme import GREY, INK, Chart
from oddsmith.studies.timeline.course import Course
from oddsmith.studies.timeline.resources import SINKS, SOURCES
from oddsmith.studies.timeline.study import TimelineData

# Cool for what comes in, and warm for what goes out. Neighbours differ in lightness too.
_COLOURS = {
    SOURCES: ["#0072B2", "#8FD0F2", "#009E73", "#A6DDB0", "#5D5FA8", "#B9C6D3"],
    SINKS: ["#D55E00", "#F5C15D", "#B0568A", "#F2B5A0", "#8C5A2B", "#D9CDBF"],
}
_SIGNS = {SOURCES: "+", SINKS: "−"}
_OTHERS, _MOST_BARS, _LONGEST_NAME = "(others)", 100, 16
_GROWTH = 5  # From the first third of the time to a later one.
_GAP, _LABEL_ROOM = 0.03, 0.125  # As shares of the diagram's height.


class FlowCharts:
    """For one resource. A reason has the same colour at every setting."""

    def __init__(self, data: TimelineData, resource: str) -> None:
        self._data, self._resource = data, resource
        self._groups: dict[str, dict[str, list[str]]] = {}
        flows = [each.flows[resource] for each in data.courses if resource in each.flows]
        for side, colours in _COLOURS.items():
            sizes: dict[str, float] = {}
            for own in (getattr(each, side) for each in flows):
                total = sum(abs(each.mean) for each in own.values()) or 1
                for reason, each in own.items():
                    sizes[reason] = sizes.get(reason, 0) + abs(each.mean) / total
            order = sorted(filter(sizes.get, sizes), key=lambda reason: -sizes[reason])
            named = order if len(order) <= len(colours) else order[: len(colours) - 1]
            self._groups[side] = {each: [each] for each in named}
            if rest := order[len(named) :]:
                self._groups[side][_OTHERS] = rest
        self._colours = {
            f"{_SIGNS[side]} {name}": colour
            for side, groups in self._groups.items()
            for name, colour in zip(groups, _COLOURS[side])
        }

    def of(self, course: Course) -> list[Chart]:
        if self._resource not in course.flows or not self._colours:
            return []
        return [self._stacked(course), self._diagram(course)]

    def _title(self, course: Course, what: str) -> str:
        return f"{course.label}: {what}" if course.label else what

    def _stacked(self, course: Course) -> Chart:
        flows, unit, count = (
            course.flows[self._resource],
            self._data.layout.time,
            last_shown(course) + 1,
        )
        times = course.times[:count]
        edges = np.append(2 * times[0] - times[1] if count > 1 else times[0] - 1, times)
        starts = np.arange(0, count, -(-count // _MOST_BARS))
        lows, highs = edges[starts], edges[np.append(starts[1:], count)]
        # A bar is centred on its own time, where it has just one.
        shift = (highs - lows) / 2 if len(starts) == count and np.ptp(highs - lows) < 1e-9 else 0

        sides = [
            sum(map(np.abs, own.values()), 0 * course.times) for own in flows.over_time.values()
        ]
        turnover = np.add.reduceat(np.max(sides, axis=0)[:count], starts)
        # A stack has no log scale, so flows that grow steeply are shown as shares.
        in_shares = _keeps_growing(turnover / (highs - lows))
        divisors = turnover if in_shares else highs - lows

        def rates(amounts: Floats) -> Floats:
            found: Floats = np.add.reduceat(amounts[:count], starts) / divisors
            return found

        rows, up, down = [], np.zeros(len(starts)), np.zeros(len(starts))
        for side, groups in self._groups.items():
            own, sign = flows.over_time[side], 1 if side == SOURCES else -1
            for name, reasons in groups.items():
                values = sign * rates(
                    sum((own[it] for it in reasons if it in own), 0 * course.times)
                )
                base = np.where(values > 0, up, down)
                up, down = up + values.clip(min=0), down + values.clip(max=0)
                for cells in zip(lows + shift, highs + shift, base, base + values, np.abs(values)):
                    figures = dict(zip(("from", "to", "low", "high", "amount"), map(float, cells)))
                    rows += [figures | {"flow": f"{_SIGNS[side]} {name}"}] * bool(cells[-1])
        net = [
            {"from": float(time), "low": float(value)}
            for time, value in zip((lows + highs) / 2 + shift, rates(flows.net_over_time))
        ]
        domain = [float((lows + shift)[0]), float((highs + shift)[-1])]
        ticks = alt.Axis(
            grid=False, tickCount=8, tickMinStep=float(np.min(highs - lows)), labelExpr=AMOUNTS
        )
        x = alt.X(
            "from:Q",
            title=opening(unit),
            scale=alt.Scale(domain=domain, nice=False, zero=False),
            axis=ticks,
        )
        per = "time unit" if unit == "time" else unit
        y = alt.Y(
            "low:Q",
            title=f"{self._resource} per {per}",
            axis=alt.Axis(labelExpr=AMOUNTS, tickCount=6),
        )
        if in_shares:
            y = alt.Y("low:Q", title=f"Share of each {per}'s flow", axis=PERCENT)
        scale = alt.Scale(domain=list(self._colours), range=list(self._colours.values()))
        legend = alt.Legend(
            orient="bottom", title=None, columns=4, labelLimit=90, symbolType="square"
        )
        bars = (
            chart_of(rows)
            .mark_rect()
            .encode(
                x=x,
                x2=alt.X2("to:Q"),
                y=y,
                y2=alt.Y2("high:Q"),
                color=alt.Color("flow:N", scale=scale, legend=legend),
                tooltip=[alt.Tooltip("flow:N"), alt.Tooltip("amount:Q", format=",.4~r")],
            )
        )
        line = chart_of(net).mark_line(color=INK, strokeWidth=2).encode(x=x, y=y)
        caption = "The average player's sources and sinks. The line is the net flow."
        caption += " They grow so steeply that they are shown as shares." * bool(in_shares)
        found: Chart = titled(
            [bars, line], self._title(course, f"{self._resource} in and out"), caption
        )
        return found

    def _diagram(self, course: Course) -> Chart:
        """Ribbons as wide as their amounts, which run into the stock and out of it."""
        flows = course.flows[self._resource]
        ends: dict[int, list[tuple[str, str, float]]] = {-1: [], 1: []}
        for side, groups in self._groups.items():
            own = getattr(flows, side)
            for name, reasons in groups.items():
                total = sum(own[each].mean for each in reasons if each in own)
                end = -1 if (side == SOURCES) == (total > 0) else 1  # A negative source is a loss.
                ends[end] += [(name, self._colours[f"{_SIGNS[side]} {name}"], abs(total))] * bool(
                    total
                )
        # As in the table, a share is of all sources or all sinks, and what is kept has none.
        sums = {end: (len(own), sum(size for *_, size in own)) for end, own in ends.items()}
        for each in ends.values():
            each.sort(key=lambda part: -part[2])
        if abs(net := flows.net.mean or 0.0) > 1e-9 * sum(size for *_, size in ends[1]):
            ends[1 if net > 0 else -1].append(
                ("kept" if net > 0 else "from stock", "#9AA5B1", abs(net))
            )
        whole = sum(size for *_, size in ends[1]) or 1.0
        ribbons, labels, height = [], list[dict[str, Any]](), 1.0
        for end, parts in ends.items():
            rooms = [max(size / whole + _GAP, _LABEL_ROOM * 1.4) for *_, size in parts]
            inner, outer, height = -0.5, -sum(rooms) / 2, max(height, sum(rooms))
            flowing, in_all = sums[end]
            for place, ((name, colour, size), room) in enumerate(zip(parts, rooms)):
                width, middle = size / whole, outer + room / 2
                ribbons += _ribbon(end, inner + width / 2, middle, width, colour, len(labels))
                short = name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"
                figure = amount(size) + (f" · {percent(size / in_all)}" if place < flowing else "")
                labels.append(
                    {"x": 1.04 * end, "y": middle, "name": short, "figure": figure, "end": end}
                )
                inner, outer = inner + width, outer + room
        x = alt.X("x:Q", axis=None, scale=alt.Scale(domain=[-2.05, 2.05], nice=False))
        y = alt.Y("y:Q", axis=None, scale=alt.Scale(domain=[height / 2, -height / 2], nice=False))
        areas = (
            chart_of(ribbons)
            .mark_area(opacity=0.9)
            .encode(
                x=x,
                y=y,
                y2=alt.Y2("y2:Q"),
                detail=alt.Detail("part:N"),
                fill=alt.Fill("colour:N", scale=None),
            )
        )
        stock = chart_of([{"x": -0.09, "x2": 0.09, "y": -0.5, "y2": 0.5}]).mark_rect(color=INK)
        name_of = chart_of([{"x": 0, "y": 0, "name": self._resource[-22:]}])
        words = chart_of(labels).encode(x=x, y=y)
        align = alt.ExprRef("datum.end < 0 ? 'right' : 'left'")
        layers = [
            areas,
            stock.encode(x=x, x2=alt.X2("x2:Q"), y=y, y2=alt.Y2("y2:Q")),
            name_of.mark_text(angle=270, color="white", fontWeight="bold").encode(
                x=x, y=y, text=alt.Text("name:N")
            ),
            words.mark_text(align=align, dy=-6, color=INK, fontWeight="bold").encode(
                text=alt.Text("name:N")
            ),
            words.mark_text(align=align, dy=6, color=GREY).encode(text=alt.Text("figure:N")),
        ]
        title = self._title(course, f"sources and sinks of {self._resource}")
        caption = "The average player's totals, as shares of all earned or all spent."
        found: Chart = titled(
            layers, title if course.label else opening(title), caption, HEIGHT + 60
        )
        return found


def _keeps_growing(rates: Floats) -> bool:
    """A weekly reward also towers over the days between, but is no larger late than early."""
    if not grows_steeply(rates) or rates.min() <= 0:
        return False
    early, *later = (each.mean() for each in np.array_split(rates, 3))
    return bool(max(later) > _GROWTH * early)


def _ribbon(
    end: int, inner: float, outer: float, width: float, colour: str, part: int
) -> list[dict[str, Any]]:
    along = np.linspace(0, 1, 17)
    middles = inner + (outer - inner) * along * along * (3 - 2 * along)
    half = max(width, 0.005) / 2
    return [
        {
            "x": end * (0.09 + 0.91 * at),
            "y": round(y - half, 4),
            "y2": round(y + half, 4),
            "colour": colour,
            "part": part,
        }
        for at, y in zip(along.tolist(), middles.tolist())
    ]
