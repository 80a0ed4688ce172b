"""The gaps with their intervals: chances in points, and numbers as a share of their old size."""

from collections.abc import Sequence

import altair as alt

from oddsmith.analyses.compare.study import Compared
from oddsmith.analyses.compare.text import Row, item_rows, rows_of
from oddsmith.report.theme import BLUE, GREY, INK, VERMILION, WIDTH, Chart

_MOST_ROWS, _ROW_HEIGHT = 24, 24
_KINDS = {"rose": BLUE, "fell": VERMILION, "within noise": GREY}


def charts_of(found: Compared) -> list[Chart]:
    rows = [each for each in rows_of(found) if each.ci95]
    numbers = [each for each in rows if not each.is_chance]
    worth = "points of winning chance" if found.is_worth_a_chance else "the goal"
    parts = [
        ([each for each in rows if each.is_chance], "Chances", "Change, in points", False),
        (numbers, "Numbers", "Change, as % of the larger of old and new", True),
        (item_rows(found), "Items' worths", f"Change, in {worth}", False),
    ]
    return [gap_chart(*each) for each in parts if each[0]]


def gap_chart(rows: Sequence[Row], title: str, axis: str, is_relative: bool = False) -> Chart:
    shown = rows[:_MOST_ROWS]
    values = [_point(each, is_relative) for each in shown]
    if any(each.is_exact for each in shown):
        remark = "New less old, solved exactly"
    else:
        remark = "New less old, with 95% intervals"
    remark += f". The first {len(shown)} of {len(rows):,}" * (len(shown) < len(rows))
    base = alt.Chart(alt.Data(values=values)).encode(  # type: ignore[no-untyped-call]
        y=alt.Y(
            "name:N",
            sort=None,
            title=None,
            axis=alt.Axis(ticks=False, domain=False, grid=True, labelPadding=8),
        )
    )
    colour = alt.Color(
        "kind:N",
        scale=alt.Scale(domain=list(_KINDS), range=list(_KINDS.values())),
        legend=alt.Legend(title=None, orient="bottom"),
    )
    reach = 1.08 * max(abs(float(each[end])) for each in values for end in ("low", "high")) or 1
    scale = alt.Scale(domain=[-reach, reach], nice=False)
    zero = alt.Chart(alt.Data(values=[{}])).mark_rule(color=INK).encode(x=alt.datum(0))  # type: ignore[no-untyped-call]
    bars = base.mark_rule(strokeWidth=2).encode(
        x=alt.X("low:Q", title=axis, scale=scale, axis=alt.Axis(tickCount=7)),
        x2="high:Q",
        color=colour,
    )
    dots = base.mark_point(filled=True, size=50, opacity=1).encode(
        x="gap:Q", color=colour, tooltip=["name:N", "levels:N", "change:N", "interval:N"]
    )
    levels = base.mark_text(align="left", dx=8, color=INK).encode(
        x=alt.value(WIDTH), text="levels:N"
    )
    found: Chart = alt.layer(bars, zero, dots, levels).properties(
        title=alt.Title(title, subtitle=remark), width=WIDTH, height=_ROW_HEIGHT * len(shown)
    )
    return found


def _point(row: Row, is_relative: bool) -> dict[str, float | str]:
    scale = 100.0 if row.is_chance else 1.0
    if is_relative:
        scale = 100 / (max(abs(row.old), abs(row.new)) or 1)
    low, high = (row.size, row.size) if row.is_exact or not row.ci95 else row.ci95
    return {
        **{"name": row.name, "gap": scale * row.size, "low": scale * low, "high": scale * high},
        "kind": "within noise" if not row.is_clear else "rose" if row.size > 0 else "fell",
        **{"levels": " → ".join(row.levels), "change": row.change, "interval": row.interval},
    }
