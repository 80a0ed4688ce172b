"""Best play as a map over one or two variables, and how often each option is best."""

import json
import math
from collections import Counter
from itertools import combinations
from typing import Any

import altair as alt
import numpy as np

from oddsmith.engines.exact.answers import CodedColumn, Equilibrium, Situation
from oddsmith.report import wording
from oddsmith.report.metrics.charts import titled
from oddsmith.report.policy import mixed
from oddsmith.report.policy.columns import RowIndices, groups, is_number, value_text
from oddsmith.report.policy.table import Policy
from oddsmith.report.policy.text import clipped
from oddsmith.report.theme import BLUE, GREY, INK, PALETTE, Chart

_WIDTH, _HEIGHT = 370, 300
_MOST_RECTANGLES, _MOST_NAMED_VALUES = 20_000, 30
_MOST_COLOURS, _MOST_BARS = 7, 16
_MOST_COLUMNS_TO_SLICE = 10
_OTHERS, _ANY = "(others)", "(all equal)"
_PALE = "#D5DBE1"


def policy_map(policy: Policy) -> Chart | None:
    """Where more than two variables decide, the others are held at their commonest values."""
    names, rows = policy.deciders, policy.rows
    if names == ():
        return None
    caption = "No other variable matters. A blank has no decision."
    if names is None:
        if not (found := _richest_slice(policy)):
            return None
        names, rows, held = found
        caption = f"One slice of best play, where {held}."
    if not all(_fits_an_axis(policy.variables[name]) for name in names):
        return None
    best = policy.common_best(names, rows)
    axes = [_used(policy.variables[name], rows) for name in names]
    texts = [*policy.labels, _ANY]
    best = np.where(_is_moot(policy, rows, axes), len(policy.labels), best)
    spans = _rectangles(axes[0].codes, axes[1].codes if axes[1:] else np.zeros_like(rows), best)
    if len(spans) > _MOST_RECTANGLES:
        return None
    uses = np.bincount(best, minlength=len(texts))[:-1]
    commonest = np.argsort(-uses, kind="stable")[:_MOST_COLOURS]
    labels = {int(code): texts[code] for code in sorted(commonest) if uses[code]}
    shades = dict(zip(labels.values(), PALETTE))
    if len(labels) < np.count_nonzero(uses):
        shades[_OTHERS] = GREY
    if uses.sum() < len(best):
        labels[len(uses)], shades[_ANY] = _ANY, _PALE
    cells = []
    for x, low, high, option in spans.tolist():
        where = f"{names[0]} = {value_text(axes[0].values[x])}"
        if axes[1:]:
            ends = dict.fromkeys(value_text(axes[1].values[end]) for end in (low, high))
            where += f", {names[1]} = {' to '.join(ends)}"
        edges = {"x": x - 0.5, "x2": x + 0.5, "y": low - 0.5, "y2": high + 0.5}
        colour = labels.get(option, _OTHERS)
        cells.append(edges | {"where": where, "best": texts[option], "colour": colour})
    colours = alt.Scale(domain=list(shades), range=list(shades.values()))
    y = _axis(names[1], axes[1]) if axes[1:] else {"axis": None}
    chart = (
        alt.Chart({"values": cells})
        .mark_rect(strokeWidth=0.6)  # An outline closes the hairlines between neighbours.
        .encode(
            x=alt.X("x:Q", **_axis(names[0], axes[0], is_across=True)),
            x2="x2:Q",
            y=alt.Y("y:Q", **y),
            y2="y2:Q",
            color=alt.Color("colour:N", title="Best option", scale=colours).legend(
                orient="bottom", columns=4, labelLimit=90
            ),
            stroke=alt.Stroke("colour:N", legend=None, scale=colours),
            tooltip=["where:N", "best:N"],
        )
    )
    return titled(chart, policy.title, caption, _HEIGHT if axes[1:] else 50)


def _is_moot(policy: Policy, rows: RowIndices, axes: list[CodedColumn]) -> Any:
    """For each row, whether its cell has a choice that never matters, as in a game already lost."""
    found = policy.decisions
    all_tie = np.logical_and.reduceat(found.is_best, found.starts[:-1])[rows]
    cell = groups(axes, np.arange(len(rows)))
    has_choice = np.bincount(cell, policy.sizes[rows] > 1) > 0
    return (has_choice & (np.bincount(cell, ~all_tie) == 0))[cell]


def options_chart(policy: Policy) -> Chart | None:
    options = sorted(policy.options, key=lambda each: -(each.best_in_play or 0))[:_MOST_BARS]
    rows = [
        {"option": each.label, "over": over, "share": share, "text": wording.share(share)}
        for each in options
        for over, share in (
            ("real play", each.best_in_play),
            ("all situations", each.best / each.offered),
        )
        if share is not None
    ]
    if not rows:
        return None
    kinds = ["real play", "all situations"]
    base = alt.Chart({"values": rows}).encode(
        y=alt.Y("option:N", title="Option", sort=None),
        yOffset=alt.YOffset("over:N", sort=kinds),
        x=alt.X("share:Q", title="Share in which it is best")
        .axis(format="~%", tickCount=5)
        .scale(domain=[0, 1]),
    )
    colour = alt.Color("over:N", title=None).scale(domain=kinds, range=[BLUE, "#B8C2CC"])
    bars = base.mark_bar().encode(color=colour.legend(orient="bottom"))
    labels = base.mark_text(align="left", dx=4, color=INK).encode(text="text:N")
    caption = "How often each option is best or tied, where it is on offer."
    if len(policy.options) > len(options):
        caption += f" These are the first {len(options)} of {len(policy.options):,}."
    return titled(bars + labels, policy.title, caption, 36 * len(options))


def mix_charts(found: Equilibrium) -> list[Chart]:
    """For each seat, a bar for each of its commonest situations, split among the options played."""
    met = mixed.with_a_choice(found)
    seats = sorted({each.player for each in met})
    return [_mix_chart([each for each in met if each.player == seat]) for seat in seats]


def _mix_chart(situations: list[Situation]) -> Chart:
    shown, rows = situations[:_MOST_BARS], []
    decisions, weights = mixed.decision_labels(shown), Counter[str]()
    for number, (each, decision) in enumerate(zip(shown, decisions)):
        sees = f"{decision}: " * (len(set(decisions)) > 1) + value_text(each.sees)
        start = 0.0
        for option, chance in mixed.played(each):
            about = {"row": number, "sees": clipped(sees), "option": clipped(option)}
            rows.append(about | {"from": start, "to": (start := start + chance), "share": chance})
            weights[clipped(option)] += chance  # type: ignore[assignment]
    named = sorted(option for option, _ in weights.most_common(_MOST_COLOURS))
    for row in rows:
        row["colour"] = row["option"] if row["option"] in named else _OTHERS
    domain = [*named, *[_OTHERS] * (len(named) < len(weights))]
    labels = json.dumps(list({row["row"]: row["sees"] for row in rows}.values()))
    chart = (
        alt.Chart({"values": rows})
        .mark_bar(stroke="white")
        .encode(
            y=alt.Y("row:O", title="Sees").axis(labelExpr=f"{labels}[datum.value]"),
            x=alt.X("from:Q", title="Probability")
            .axis(format="~%", tickCount=5)
            .scale(domain=[0, 1], nice=False),
            x2="to:Q",
            color=alt.Color("colour:N", title="Option").scale(
                domain=domain, range=[*PALETTE[: len(named)], GREY]
            ),
            tooltip=["sees:N", "option:N", alt.Tooltip("share:Q", format=".1%")],
        )
    )
    caption = "How often it takes each option, by what it sees."
    if len(situations) > len(shown):
        caption += f" These are the commonest {len(shown)} of {len(situations):,} situations."
    return titled(chart, f"Seat {shown[0].player}'s strategy", caption, 22 * len(shown))


def _richest_slice(policy: Policy) -> tuple[tuple[str, ...], RowIndices, str] | None:
    """The two variables over which the best option changes most."""
    if len(policy.columns) > _MOST_COLUMNS_TO_SLICE or not policy.decide(tuple(policy.columns)):
        return None
    needed = list(policy.columns)
    for name in reversed(policy.columns):
        if policy.decide(rest := tuple(each for each in needed if each != name)):
            needed = list(rest)
    anchor = policy.commonest(1, np.flatnonzero(policy.sizes > 1))[0]
    columns = {name: policy.variables[name] for name in needed}
    agrees = {name: column.codes == column.codes[anchor] for name, column in columns.items()}
    found, most_changes = None, 0
    for pair in combinations([name for name in needed if _fits_an_axis(columns[name])], 2):
        held = [name for name in needed if name not in pair]
        rows = np.flatnonzero(np.logical_and.reduce([agrees[name] for name in held]))
        changes = len(rows) - np.bincount(policy.taken[rows]).max()
        if changes > most_changes:
            values = (columns[name].values[columns[name].codes[anchor]] for name in held)
            where = " and ".join(f"{name} is {value_text(v)}" for name, v in zip(held, values))
            found, most_changes = (pair, rows, where), changes
    return found


def _fits_an_axis(column: CodedColumn) -> bool:
    return len(column.values) <= _MOST_NAMED_VALUES or all(map(is_number, column.values))


def _used(column: CodedColumn, rows: RowIndices) -> CodedColumn:
    used, codes = np.unique(column.codes[rows], return_inverse=True)
    return CodedColumn(codes, [column.values[code] for code in used])


def _rectangles(x: RowIndices, y: RowIndices, best: RowIndices) -> RowIndices:
    """Rows of x, lowest y, highest y and option. Merging cells keeps a large map small."""
    _, first = np.unique(x * (y.max() + 1) + y, return_index=True)
    x, y, best = x[first], y[first], best[first]
    breaks = np.flatnonzero((np.diff(x) != 0) | (np.diff(y) != 1) | (np.diff(best) != 0))
    starts, ends = np.append(0, breaks + 1), np.append(breaks, len(x) - 1)
    return np.column_stack([x[starts], y[starts], y[ends], best[starts]])


def _axis(name: str, column: CodedColumn, is_across: bool = False) -> dict[str, Any]:
    """Each value gets an equal share of the axis, whatever its type."""
    values = column.values
    ticks = list(range(len(values)))
    is_numeric = all(map(is_number, values))
    if is_numeric and len(values) > 12:
        gap = (values[-1] - values[0]) / 10
        power = 10 ** math.floor(math.log10(gap)) if 0 < gap < math.inf else 1
        step = next((power * each for each in (1, 2, 5) if power * each >= gap), 10 * power)
        round_ones = [tick for tick in ticks if values[tick] % step == 0]
        ticks = round_ones if len(round_ones) >= 3 else ticks[:: math.ceil(len(ticks) / 8)]
    texts = [wording.number(values[t], 6) if is_numeric else value_text(values[t]) for t in ticks]
    axis = alt.Axis(
        values=ticks,
        labelExpr=f"{json.dumps(texts)}[indexof({ticks}, datum.value)]",
        labelAngle=-45 if is_across and not is_numeric else 0,
        labelOverlap=is_numeric,
        labelFlush=False,
        grid=False,
    )
    scale = alt.Scale(domain=[-0.5, len(values) - 0.5], nice=False, zero=False)
    return {"title": name, "axis": axis, "scale": scale}
