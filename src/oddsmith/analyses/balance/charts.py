"""Charts of balance: worth against cost, every item in order, and a patch's before and after."""

from collections.abc import Iterator
from typing import Any

import altair as alt
import numpy as np

from oddsmith.analyses.balance.figures import Figures
from oddsmith.engines.metrics.intervals import Z
from oddsmith.report.theme import BLUE, GREY, INK, VERMILION, Chart
from oddsmith.studies.balance.study import Measured

_COLOURS = {"strong": VERMILION, "weak": BLUE, "fair": GREY, "unknown": "#b8bec6"}
_WIDTH, _HEIGHT, _ROW, _MOST_ROWS, _MOST_NAMED = 420, 280, 15, 40, 12


def charts_of(found: Figures) -> Iterator[Chart]:
    data = found.data
    if not np.isfinite(data.first.evidence.errors).any():
        return
    if data.first.costs is not None:
        limits = _limits(found, data.first)
        yield _against_cost(found, data.first, "Worth against cost", limits)
        if data.patched:
            yield _against_cost(found, data.patched, "After the patch", limits)
    yield _in_order(found)


def _scale(found: Figures) -> tuple[float, str]:
    if found.is_chance:
        return 100, "Worth, in points of winning chance"
    return 1, f"Worth, in {found.goal or 'payoff'}"


def _rows(found: Figures, measured: Measured) -> list[dict[str, Any]]:
    (evidence, judgement, costs), scale = measured, _scale(found)[0]
    worth, errors = scale * evidence.worth.values, scale * Z * evidence.errors
    return [
        {
            "item": found.data.items.names[item],
            "verdict": str(judgement.verdicts[item]),
            "cost": 0 if costs is None else costs[item],
            "worth": worth[item],
            "low": worth[item] - errors[item],
            "high": worth[item] + errors[item],
            "gap": abs(judgement.gaps[item]),
        }
        for item in found.order
        if np.isfinite(errors[item])
    ]


def _limits(found: Figures, measured: Measured) -> list[float]:
    rows = _rows(found, measured)
    return [min(each["low"] for each in rows), max(each["high"] for each in rows)]


def _colour(rows: list[dict[str, Any]]) -> alt.Color:
    shown = {it: colour for it, colour in _COLOURS.items() if any(r["verdict"] == it for r in rows)}
    scale = alt.Scale(domain=list(shown), range=list(shown.values()))
    return alt.Color("verdict:N", scale=scale, legend=alt.Legend(title=None, orient="bottom"))


def _against_cost(found: Figures, measured: Measured, title: str, limits: list[float]) -> Chart:
    rows, (scale, axis), judgement = _rows(found, measured), _scale(found), measured.judgement
    changed = (
        {found.data.items.names[it.item] for it in found.data.prices.patch}
        if found.data.prices
        else set()
    )
    named = [it for it in rows if it["verdict"] in ("strong", "weak") or it["item"] in changed]
    costs = np.linspace(min(it["cost"] for it in rows), max(it["cost"] for it in rows), 30)
    usual, margin = scale * judgement.trend.at(costs), scale * judgement.tolerance
    band = [
        {"cost": c, "worth": w, "low": w - margin, "high": w + margin} for c, w in zip(costs, usual)
    ]
    across = alt.Scale(zero=False, padding=24, nice=False)
    x = alt.X("cost:Q", title="+".join(found.data.items.cost_columns), scale=across)
    upward = alt.Scale(
        domainMin=min(limits[0], *usual - margin),
        domainMax=max(limits[1], *usual + margin),
        padding=10,
    )
    y = alt.Y("worth:Q", title=axis, scale=upward)
    peers, points = (alt.Chart({"values": each}).encode(x=x) for each in (band, rows))
    labels = alt.Chart({"values": sorted(named, key=lambda it: -it["gap"])[:_MOST_NAMED]})
    chart: Chart = alt.layer(
        peers.mark_area(color=GREY, opacity=0.15).encode(y="low:Q", y2="high:Q"),
        peers.mark_line(color=GREY, strokeDash=[4, 3]).encode(y=y),
        points.mark_rule(opacity=0.4).encode(y="low:Q", y2="high:Q", color=_colour(rows)),
        points.mark_circle(size=55, opacity=0.9).encode(
            y=y,
            color=_colour(rows),
            tooltip=["item:N", "cost:Q", alt.Tooltip("worth:Q", format=".3~r")],
        ),
        labels.mark_text(align="left", dx=7, dy=-7, color=INK).encode(x=x, y=y, text="item:N"),
    ).properties(
        title=alt.Title(
            title, subtitle="Ordinary items lie in the grey band. Lines are 95% intervals."
        ),
        width=_WIDTH,
        height=_HEIGHT,
    )
    return chart


def _in_order(found: Figures) -> Chart:
    rows = sorted(_rows(found, found.data.first), key=lambda each: -each["worth"])
    remark = "Lines are 95% intervals."
    if len(rows) > _MOST_ROWS:
        rows = rows[: _MOST_ROWS // 2] + rows[-_MOST_ROWS // 2 :]
        remark = f"The highest and lowest {_MOST_ROWS // 2}. {remark}"
    y = alt.Y("item:N", title=None, sort=None)
    base = alt.Chart({"values": rows}).encode(y=y, color=_colour(rows))
    chart: Chart = alt.layer(
        base.mark_rule().encode(x="low:Q", x2="high:Q"),
        base.mark_circle(size=55, opacity=1).encode(x=alt.X("worth:Q", title=_scale(found)[1])),
    ).properties(
        title=alt.Title("Each item's worth", subtitle=remark),
        width=_WIDTH - 60,
        height=_ROW * len(rows),
    )
    return chart
