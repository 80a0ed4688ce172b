"""What a sweep's goals cost in each other, and how the points rank."""

from typing import Any

import altair as alt

from oddsmith.analyses.sweep.charts import TOOLTIP, WIDTH, measure_axis, titled
from oddsmith.analyses.sweep.text import reading_text, setting, value_text
from oddsmith.report.theme import BLUE, GREY, INK, ORANGE, Chart
from oddsmith.studies.goals import Goal, Ranking, Trend
from oddsmith.studies.swept import SweepData

_MOST_DOTS, _MOST_LABELS, _MOST_RANKED = 3000, 16, 12
_HEIGHT, _BAR_WIDTH = 260, 230
_SIDES = ["Beats the trend", "Does not"]
_FRONT = ["On the Pareto front", "Behind it"]
_STANDINGS = ["Best", "As good", "Worse"]


def trade_off_chart(swept: SweepData, ranking: Ranking, trend: Trend) -> Chart:
    x, y, beaters = trend.x, trend.y.figure, set(trend.beaten_by)
    shown = ranking.order[:: len(ranking.order) // _MOST_DOTS + 1]
    named = set(shown if len(shown) <= _MOST_LABELS else shown[:1])
    rows: list[dict[str, Any]] = []
    for at in shown:
        across, up = x.readings[at], y.readings[at]
        assert across and up
        rows.append(
            {
                "x": across.value,
                "y": up.value,
                "side": _SIDES[at not in beaters],
                "front": _FRONT[at not in ranking.front],
                "label": ", ".join(map(value_text, swept.points[at].params.values()))
                * (at in named),
                "setting": setting(swept, at),
                "text": f"{x.label} {reading_text(x, across)}; {y.label} {reading_text(y, up)}",
            }
        )
    axes = {
        "x": measure_axis(alt.X, "x", x, _hint(trend.x_goal)).scale(
            zero=False, nice=False, padding=22
        ),
        "y": measure_axis(alt.Y, "y", y, _hint(trend.y)).scale(zero=False, nice=False, padding=16),
    }
    ends = [pick(row["x"] for row in rows) for pick in (min, max)]
    fitted = [{"x": end, "y": trend.intercept + trend.slope * end} for end in ends]
    line = alt.Chart({"values": fitted}).mark_line(color=GREY, strokeDash=[5, 4]).encode(**axes)
    base = alt.Chart({"values": rows}).encode(**axes)
    dots = base.mark_point(filled=True, opacity=0.9, size=70 if len(rows) < 200 else 14).encode(
        color=alt.Color(
            "side:N",
            legend=alt.Legend(title=None, orient="bottom", direction="vertical"),
            scale=alt.Scale(domain=_SIDES, range=[BLUE, ORANGE]),
        ),
        tooltip=TOOLTIP,
    )
    if trend.x_goal:
        shapes = alt.Scale(domain=_FRONT, range=["diamond", "circle"])
        legend = alt.Legend(title=None, symbolFillColor=GREY, orient="bottom", direction="vertical")
        dots = dots.encode(shape=alt.Shape("front:N", scale=shapes, legend=legend))
    _place_labels(rows)
    labels = base.mark_text(
        dx=alt.expr("datum.dx"), dy=alt.expr("datum.dy"), fontSize=10, color=INK
    ).encode(text="label:N")
    which = "Labels give" if len(named) > 1 else "The best point's label gives"
    words = f"The dashed line is the trend. {which} {', '.join(swept.grid.axes)}."
    if len(shown) < len(ranking.order):
        words += f" It shows {len(shown):,} of the {len(ranking.order):,} points."
    kind = "Trade-off" if trend.x_goal else "Trend"
    return titled(line + dots + labels, f"{kind}: {y.label} against {x.label}", words, _HEIGHT)


def ranking_chart(swept: SweepData, ranking: Ranking) -> Chart:
    rows = []
    for at in ranking.order[:_MOST_RANKED]:
        score = ranking.score.readings[at]
        assert score
        standing = 0 if at == ranking.best else 1 if ranking.behind[at].is_noise else 2
        rows.append(
            {
                "setting": setting(swept, at),
                "score": score.value,
                "text": f"{score.value:.3f}",
                "standing": _STANDINGS[standing],
            }
        )
    base = alt.Chart({"values": rows}).encode(
        x=alt.X(
            "score:Q", title="Score", scale=alt.Scale(domain=[0, 1]), axis=alt.Axis(tickCount=5)
        ),
        y=alt.Y("setting:N", title="Setting", sort=None, axis=alt.Axis(labelLimit=240)),
    )
    colours = alt.Scale(domain=_STANDINGS, range=[BLUE, "#56B4E9", "#B8C0C9"])
    legend = alt.Legend(title=None, orient="bottom")
    bars = base.mark_bar().encode(
        color=alt.Color("standing:N", scale=colours, legend=legend), tooltip=TOOLTIP
    )
    labels = base.mark_text(align="left", dx=4, fontSize=10, color=INK).encode(text="text:N")
    words = "A goal runs from 0 at its worst to 1 at its best. The score is their weighted mean."
    if len(ranking.order) > len(rows):
        words += f" These are the best {len(rows)} of {len(ranking.order):,}."
    return titled(bars + labels, "The best settings", words, max(60, 20 * len(rows))).properties(
        width=_BAR_WIDTH
    )


def _place_labels(rows: list[dict[str, Any]]) -> None:
    """Gives each label the offset, in pixels, at which it covers least of the dots and labels."""

    def pixels(key: str, length: int) -> list[float]:
        low, high = (pick(row[key] for row in rows) for pick in (min, max))
        return [(row[key] - low) / (high - low or 1) * length for row in rows]

    spots = list(zip(pixels("x", WIDTH - 44), pixels("y", 32 - _HEIGHT)))
    taken = [(x, y, 4.0) for x, y in spots]  # Each is a middle, and half a width.

    def covered(x: float, y: float, half: float) -> float:
        return sum(
            max(0, half + other - abs(x - across)) * max(0, 10 - abs(y - down))
            for across, down, other in taken
        )

    for row, (x, y) in zip(rows, spots):
        row["dx"] = row["dy"] = 0
        if row["label"]:
            half = 2.6 * len(row["label"])
            sides = [half + 7, -half - 7] if x > 2 * half - 12 else [half + 7]
            offsets = [(0, -11), (0, 12), *((dx, dy) for dy in (0, -9, 9) for dx in sides)]
            dx, dy = min(offsets, key=lambda by: covered(x + by[0], y + by[1], half))
            row["dx"], row["dy"] = dx, dy
            taken.append((x + dx, y + dy, half))


def _hint(goal: Goal | None) -> str:
    return "" if goal is None else f" ({'higher' if goal.is_higher else 'lower'} is better)"
