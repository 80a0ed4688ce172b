"""The charts of a playtest, by the title of the section that they belong to."""

import textwrap
from collections.abc import Sequence
from typing import Any

import altair as alt

from oddsmith.analyses.playtest.findings import MEASURE_NAMES
from oddsmith.analyses.playtest.words import amount, decision_text, in_order, opening, percent
from oddsmith.report.metrics.charts import whole_ticks
from oddsmith.report.theme import BLUE, GREY, HEIGHT, INK, VERMILION, Chart
from oddsmith.report.wording import left_out
from oddsmith.studies.playtest.comparing import MEASURES
from oddsmith.studies.playtest.data import PlaytestData
from oddsmith.studies.playtest.evidence import Estimate
from oddsmith.studies.playtest.leads import Leads
from oddsmith.studies.playtest.outcomes import Length
from oddsmith.studies.playtest.strategies import Matchups

_WIDTH, _BAR, _MOST_OPTION_CHARTS = 340, 24, 6
_PERCENT = alt.Axis(format="~%", tickCount=5)
_WHISKERS = "Thin lines are 95% intervals."
_AXES = {
    "comebacks": "Share of winners",
    "lead_changes": "Times a game",
    "play_left": "Share of the game",
    "sitting_out": "Share of the game",
}


def section_charts(found: PlaytestData) -> dict[str, list[Chart]]:
    length, leads, matchups = found.outcomes.length, found.dynamics.leads, found.matchups
    return {
        "Strategies": _matchup_charts(matchups) if matchups else [],
        "Who wins": [_seat_chart(found)],
        "Length": [_length_chart(length)] if length and length.mean.error else [],
        "The lead": [_lead_chart([("", leads)])] if leads and len(leads.by_round) > 1 else [],
        "Skill against luck": _skill_charts(found),
        "Options": _option_charts(found),
    }


def comparison_charts(names: Sequence[str], tests: Sequence[PlaytestData]) -> list[Chart]:
    charts = []
    for name, measure in MEASURES.items():
        bars = [(label, it) for label, each in zip(names, tests) if (it := measure.read(each))]
        if any(each.value for _, each in bars):
            title, axis = opening(MEASURE_NAMES[name]), _axis_title(name, tests)
            charts.append(_bars(bars, title, axis, _WHISKERS, measure.is_share))
    leads = [(name, each.dynamics.leads) for name, each in zip(names, tests) if each.dynamics.leads]
    return charts + ([_lead_chart(leads)] if any(each.by_round for _, each in leads) else [])


def uncharted(found: PlaytestData) -> str:
    rest = [name or "(unnamed)" for name in found.options][_MOST_OPTION_CHARTS:]
    return left_out(rest, "decision") if rest else ""


def _axis_title(measure: str, tests: Sequence[PlaytestData]) -> str:
    if measure != "length":
        return _AXES.get(measure, "Share of games")
    units = dict.fromkeys(f"{it.unit}s" for each in tests if (it := each.outcomes.length))
    return opening(" or ".join(units))


def _seat_chart(found: PlaytestData) -> Chart:
    outcomes, contest = found.outcomes, found.contest
    labels = [
        f"Seat {seat}" + f": {bot.name}" * found.chooses for seat, bot in enumerate(found.lineup)
    ]
    if contest.is_shared and outcomes.payoffs:
        bars = list(zip(labels, outcomes.payoffs))
        return _bars(bars, "Mean payoff", "Payoff", _WHISKERS, is_share=False)
    bars = list(zip(labels, outcomes.wins))
    if contest.is_shared:
        return _bars(bars, "Games won", "Share of games", _WHISKERS)
    even = sum(outcomes.wins[side[0]].value for side in contest.sides) / len(contest.sides)
    caption = f"The orange mark is an even share. {_WHISKERS}"
    return _bars(
        bars, "Games won by each seat", "Share of games", caption, marks=[even] * len(bars)
    )


def _length_chart(length: Length) -> Chart:
    rows = [
        {
            "from": first - 0.45,
            "to": last + 0.45,
            "share": part,
            "length": f"{first} to {last}" if first < last else str(first),
        }
        for first, last, part in length.distribution
    ]
    axis = whole_ticks(length.distribution[0][0], length.distribution[-1][1])
    bars = (
        _chart(rows)
        .mark_rect(color=BLUE)
        .encode(
            x=alt.X("from:Q", title=f"{opening(length.unit)}s", axis=axis).scale(
                zero=False, nice=False
            ),
            x2="to:Q",
            y=alt.Y("share:Q", title="Share of finished games", axis=_PERCENT),
            y2=alt.datum(0),
            tooltip=["length:N", alt.Tooltip("share:Q", format=".2~%")],
        )
    )
    is_cut = length.longest > length.distribution[-1][1]
    return _titled(bars, "How long a game takes", "The very longest are off the chart." * is_cut)


def _lead_chart(named: Sequence[tuple[str, Leads]]) -> Chart:
    rows = [
        {"setting": name, "round": number, **_row(each, True)}
        for name, leads in named
        for number, each in leads.by_round.items()
    ]
    rounds = [number for _, leads in named for number in leads.by_round]
    axis = whole_ticks(min(rounds, default=0), max(rounds, default=0))
    base = _chart(rows).encode(x=alt.X("round:Q", title="After round", axis=axis).scale(nice=False))
    if len(named) > 1:
        legend = alt.Legend(
            orient="bottom", direction="vertical", labelLimit=_WIDTH, symbolOpacity=1
        )
        base = base.encode(color=alt.Color("setting:N", title=None, sort=None, legend=legend))
    y = alt.Y("low:Q", title="Chance that the leader wins", axis=_PERCENT).scale(domain=[0, 1])
    band = base.mark_area(opacity=0.2).encode(y=y, y2="high:Q")
    line = base.mark_line(point=True).encode(y="value:Q", tooltip=["round:Q", "figure:N"])
    even = _chart([{"value": named[0][1].fair}]).mark_rule(color=GREY, strokeDash=[4, 4])
    return _titled(
        band + line + even.encode(y="value:Q"),
        "Does the leader go on to win?",
        "Of the games that go on after that round. On the dashed line, a lead means nothing.",
    )


def _skill_charts(found: PlaytestData) -> list[Chart]:
    if found.contest.is_shared:
        bars, is_share = [(e.bot, e.score) for e in found.skill], not found.contest.has_payoffs
        title = "Games won by each bot" if is_share else "Mean payoff of each bot"
        axis = "Share of games" if is_share else "Payoff"
        return [_bars(bars, title, axis, _WHISKERS, is_share)] if len(bars) > 1 else []
    bars = [(f"{each.bot} v {each.against}", each.score) for each in found.skill]
    title, axis = "Does better play win?", "The first bot's share of the wins"
    caption = f"The orange mark is pure luck. {_WHISKERS}"
    return [_bars(bars, title, axis, caption, marks=[0.5] * len(bars))] if bars else []


def _option_charts(found: PlaytestData) -> list[Chart]:
    return [
        _bars(
            [(each.option, each.rate) for each in in_order(options)],
            opening(decision_text(name)),
            "How often it is taken when on offer",
            f"The orange marks are random play. {_WHISKERS}",
            marks=[each.by_chance for each in in_order(options)],
        )
        for name, options in list(found.options.items())[:_MOST_OPTION_CHARTS]
    ]


def _matchup_charts(found: Matchups) -> list[Chart]:
    names = found.strategies
    rows = [
        {"strategy": name, "against": other, **_row(each, True)}
        for name, cells in zip(names, found.matrix)
        for other, each in zip(names, cells)
        if each
    ]
    base = _chart(rows).encode(
        x=alt.X(
            "against:N", title="Against", axis=alt.Axis(labelAngle=-30 * (len(names) > 4))
        ).scale(domain=names),
        y=alt.Y("strategy:N", title=None).scale(domain=names),
        tooltip=["strategy:N", "against:N", "figure:N"],
    )
    shades = alt.Scale(
        domain=[0, 0.5, 1], range=["#F0A070", "#FFFFFF", "#6BB3DD"], interpolate="rgb"
    )
    cells = base.mark_rect().encode(color=alt.Color("value:Q", scale=shades, legend=None))
    labels = base.mark_text(color=INK).encode(text=alt.Text("value:Q", format=".0%"))
    caption = "The row's share of the wins. Blue beats the column, and orange loses to it."
    charts = [_titled(cells + labels, "Who beats whom", caption, 2 * _BAR * len(names))]
    if found.mix:
        caption = f"How often to pick each, so that no strategy beats you. {_WHISKERS}"
        charts.append(
            _bars(list(zip(names, found.mix)), "The equilibrium mix", "Share of games", caption)
        )
    return charts


def _bars(
    bars: Sequence[tuple[str, Estimate]],
    title: str,
    axis: str,
    caption: str,
    is_share: bool = True,
    marks: Sequence[float] = (),
) -> Chart:
    labels = [label for label, _ in bars]
    # Two options can read alike, and must not be stacked on one bar.
    labels = [label + " " * labels[:at].count(label) for at, label in enumerate(labels)]
    rows = [{"name": label, **_row(each, is_share)} for label, (_, each) in zip(labels, bars)]
    for row, mark in zip(rows, marks):
        row["mark"] = mark
    y = alt.Y("name:N", title=None, axis=alt.Axis(labelLimit=240)).scale(domain=labels)
    base = _chart(rows).encode(y=y, tooltip=["name:N", "figure:N"])
    x = alt.X("value:Q", title=axis, axis=_PERCENT if is_share else alt.Axis(tickCount=5))
    layers = [
        base.mark_bar(color="#7FB8D8").encode(x=x),
        base.mark_rule(color=INK, strokeWidth=2).encode(x="low:Q", x2="high:Q"),
    ]
    if marks:
        layers.append(base.mark_tick(color=VERMILION, thickness=2, size=_BAR).encode(x="mark:Q"))
    return _titled(alt.layer(*layers), title, caption, _BAR * len(rows))


def _row(found: Estimate, is_share: bool) -> dict[str, Any]:
    text = percent(found) if is_share else amount(found)
    return {"value": found.value, "low": found.ci95[0], "high": found.ci95[1], "figure": text}


def _chart(rows: list[dict[str, Any]]) -> alt.Chart:
    return alt.Chart({"values": rows})


def _titled(chart: Any, title: str, caption: str, height: int = HEIGHT) -> Chart:
    heading = alt.Title(title, subtitle=textwrap.wrap(caption, 64) or "", limit=_WIDTH + 60)
    titled: Chart = chart.properties(title=heading, width=_WIDTH, height=height)
    return titled
