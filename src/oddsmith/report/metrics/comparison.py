"""A metric now, against the same metric when it was pinned."""

from collections import Counter
from dataclasses import replace
from typing import Any

import altair as alt

from oddsmith.engines.metrics.intervals import wilson
from oddsmith.engines.metrics.results import Metric, Series, listed_part
from oddsmith.report import wording
from oddsmith.report.metrics.charts import (
    PERCENT,
    chart_of,
    histogram_bars,
    time_channel,
    times_of,
    titled,
    tooltips,
)
from oddsmith.report.metrics.histogram import histogram
from oddsmith.report.text import printable
from oddsmith.report.theme import BLUE, HEIGHT, ORANGE, Chart

_MOST_BARS, _MOST_OUTCOMES = 64, 12
_WHEN = ["pinned", "now"]


def rounded(metric: Metric) -> Metric:
    """An exact metric that is worded to about five digits, and not twelve."""
    if metric.error_bound is None:
        return metric
    size = (
        max((c for _, c in metric.distribution), default=0) if metric.mean is None else metric.mean
    )
    size = abs(size) if metric.kind == "number" else 5 * min(size, 1 - size)
    return replace(metric, error_bound=max(metric.error_bound, size * 1e-5))


def change_text(now: Metric, before: Metric | Series | None) -> str:
    """The margins are added, as the two runs share their seed and so are not independent."""
    if not isinstance(before, Metric) or before.kind != now.kind or not before.applies:
        return "nothing pinned to compare with"
    if not now.distribution and now.mean is None:
        return ""
    if now.mean is None or before.mean is None:
        likeliest, new = max(now.distribution, key=lambda pair: pair[1])
        old = dict(before.distribution).get(likeliest, 0.0)
        was = wording.chance_estimate(rounded(before), old)[0]
    else:
        new, old, was = now.mean, before.mean, wording.mean_estimate(rounded(before))[0]
    gap, margin = abs(new - old), _margin(now, new) + _margin(before, old)
    if gap <= margin:
        is_sure = not gap or (now.count is None and before.count is None)
        return f"was {was}: {'no change' if is_sure else 'the gap may be chance'}"
    size = (
        wording.number(gap, 2) if now.kind == "number" else f"{wording.number(100 * gap, 2)} points"
    )
    return f"{'▲' if new > old else '▼'} {size} from {was}"


def _margin(metric: Metric, value: float) -> float:
    if metric.count is None:
        return (metric.error_bound or 0.0) + 1e-12 * abs(value)
    ends = wilson(value, metric.count) if metric.mean is None else metric.ci95
    return max(abs(end - value) for end in ends) if ends else float("inf")


def comparison_chart(name: str, now: Metric | Series, before: Metric | Series) -> Chart | None:
    """None where the two are of different kinds."""
    name = printable(name)
    if isinstance(now, Series) or isinstance(before, Series):
        if not isinstance(now, Series) or not isinstance(before, Series):
            return None
        return _by_index(name, [before, now])
    if now.kind != before.kind or not before.distribution:
        return None
    values = {value for each in (now, before) for value, _ in each.distribution}
    draw = _histograms if now.kind == "number" and len(values) > 2 else _outcomes
    return draw(name, [before, now])


def _chart(rows: list[dict[str, Any]]) -> Any:
    colour = alt.Color("when:N", title=None).scale(domain=_WHEN, range=[ORANGE, BLUE])
    return chart_of(rows).encode(color=colour.legend(orient="top", symbolOpacity=1))


def _histograms(name: str, pair: list[Metric]) -> Chart:
    together: dict[float, float] = {}
    for value, chance in (item for each in pair for item in listed_part(each).distribution):
        together[value] = together.get(value, 0.0) + chance / 2
    both = Metric("number", 0.0, None, sorted(together.items()))
    shown = histogram(replace(both, binned=any(each.binned for each in pair)), _MOST_BARS)
    rows, unseen = [], 0.0
    for when, metric in zip(_WHEN, pair):
        bars = dict.fromkeys(range(len(shown.chances)), 0.0)
        for value, chance in metric.distribution:
            if shown.low <= value <= shown.high:
                bars[int((value - shown.start) / shown.width)] += chance
        unseen = max(unseen, 1 - sum(bars.values()))
        for place, chance in bars.items():
            low, high = (shown.start + shown.width * (place + edge) for edge in (0.05, 0.95))
            rows.append({"when": when, "from": low, "to": high, "chance": chance})
    chart = histogram_bars(_chart(rows).mark_rect(opacity=0.65), name, both, shown, "when:N")
    off_chart = f" Up to {wording.share(unseen)} is off the chart." * (unseen > 1e-9)
    return titled(chart, name, f"Now, {wording.sentence(name, pair[1])}{off_chart}")


def _outcomes(name: str, pair: list[Metric]) -> Chart:
    chances = [dict(each.distribution) for each in pair]
    weights: Counter[Any] = Counter()
    for each in chances:
        weights.update(each)
    values = [value for value, _ in weights.most_common(_MOST_OUTCOMES)]
    if pair[0].kind != "category":
        values.sort(reverse=pair[0].kind == "probability")
    rows = [
        {"when": when, "outcome": wording.outcome(value), "chance": each.get(value, 0.0)}
        for when, each in zip(_WHEN, chances)
        for value in values
    ]
    base = _chart([row | {"text": wording.share(row["chance"])} for row in rows]).encode(  # type: ignore[arg-type]
        x=alt.X("chance:Q", title="Chance", axis=PERCENT),
        y=alt.Y("outcome:N", title=name, sort=None),
        yOffset=alt.YOffset("when:N", sort=_WHEN),
    )
    chart = [base.mark_bar(), base.mark_text(align="left", dx=4).encode(text=alt.Text("text:N"))]
    rest = f" These are the {_MOST_OUTCOMES} likeliest." * (len(weights) > _MOST_OUTCOMES)
    caption = f"Now, {wording.sentence(name, pair[1])}{rest}"
    return titled(chart, name, caption, max(HEIGHT // 2, 36 * len(values)))


def _by_index(name: str, pair: list[Series]) -> Chart | None:
    if any(each.kind == "category" for series in pair for each in series.series):
        return None
    rows = [
        {"when": when, "index": index, "mean": each.mean, "applies": each.applies}
        for when, series in zip(_WHEN, pair)
        for index, each in zip(times_of(series)[1], series.series)
        if each.mean is not None
    ]
    (unit, earlier), (later_unit, later) = map(times_of, pair)
    if unit != later_unit:
        return None
    longest = max(map(len, pair))
    chart = (
        _chart(rows)
        .mark_line(point=longest <= 40)
        .encode(
            x=time_channel("index:Q", unit, [*earlier, *later]),
            y=alt.Y("mean:Q", title=name),
            tooltip=tooltips("when:N", "index:Q", "mean:Q", "applies:Q"),
        )
    )
    return titled(chart, f"{name} by {unit}", "Each line is a mean, without its interval.")
