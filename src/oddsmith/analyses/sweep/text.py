"""A sweep in sentences and as a short table."""

import math
from collections.abc import Iterator, Sequence
from enum import Enum
from typing import Any

from rich.console import RenderableType

from oddsmith.report import terminal, wording
from oddsmith.report.blocks import ReportTable
from oddsmith.studies.figures import Figure, Reading, margin
from oddsmith.studies.goals import Ranking
from oddsmith.studies.settings import NOT_REACHED
from oddsmith.studies.swept import SweepData

_MOST_LINES, _MOST_ERRORS, _MOST_DESCRIBED, _MOST_NAMED = 60, 3, 4, 6


def value_text(value: Any) -> str:
    if isinstance(value, Enum):
        return value.name
    if isinstance(value, float):
        return f"{value:.12g}"
    return getattr(value, "__name__", str(value)) if callable(value) else str(value)


def axis_text(values: Sequence[Any]) -> str:
    texts = [
        value_text(each) for each in (values if len(values) <= 4 else [*values[:2], values[-1]])
    ]
    if len(values) > 2 and isinstance(values, range) and values.step == 1:
        return f"{values[0]}..{values[-1]}"
    return ",".join(texts if len(values) <= 4 else [*texts[:2], "…", texts[2]])


def setting(swept: SweepData, at: int) -> str:
    return " ".join(f"{name}={value_text(each)}" for name, each in swept.points[at].params.items())


def reading_text(figure: Figure, reading: Reading | None) -> str:
    if reading is None:
        return ""
    scale, unit = (100, "%") if figure.is_chance else (1, "")
    if not reading.is_sampled:
        # Just under half of the fifth digit, so that a column's figures have five each.
        rounding = 4.99e-5 * 10 ** math.floor(math.log10(abs(reading.value) or 1))
        error = max(reading.bound, rounding if reading.value % 1 else 0)
        return wording.bounded(reading.value, error, figure.is_chance)
    if reading.ci95 is None:
        return wording.number(scale * reading.value) + unit
    middle, interval = wording.estimate(reading.value, reading.ci95, figure.is_chance)
    # An interval may be lopsided, so its longer arm is given.
    arm = max(reading.value - reading.ci95[0], reading.ci95[1] - reading.value)
    if not interval or arm <= 1e-12 * abs(reading.value):
        return wording.number(scale * reading.value, 10) + unit
    decimals = len(middle.rstrip("%").partition(".")[2])
    is_plain = "e" not in middle and round(scale * arm, decimals)
    half = f"{scale * arm:,.{decimals}f}" if is_plain else wording.number(scale * arm, 2)
    return f"{middle} ± {half}"


def table(swept: SweepData, most_rows: int) -> tuple[list[str], list[list[str]], str | None]:
    """The header, the rows, and a caption."""
    ranking, count = swept.ranking, len(swept.points)
    chosen: Sequence[int] = range(count)
    caption = None
    if count > most_rows:
        spread = sorted({round(at * (count - 1) / (most_rows - 1)) for at in range(most_rows)})
        chosen = ranking.order[:most_rows] if ranking else spread
        which = f"the best {len(chosen)}" if ranking else f"{len(chosen)}, evenly spaced,"
        caption = (
            f"These are {which} of the {count:,} points. For all, add --csv OUT.csv to the command."
        )
    if swept.is_sampled:
        caption = f"± is the 95% interval. {caption or ''}".strip()
    marks = ["score", ""] if ranking else [""] * any(each.error for each in swept.points)
    header = [*swept.grid.axes, *(figure.label for figure in swept.shown), *marks]
    rows = []
    for at in chosen:
        row = [value_text(value) for value in swept.points[at].params.values()]
        row += [_cell(figure, figure.readings[at]) for figure in swept.shown]
        if ranking:
            score = ranking.score.readings[at]
            row.append(f"{score.value:.3f}" if score else "")
        rows.append([*row, _mark(swept, at)] if marks else row)
    return header, rows, caption


def _cell(figure: Figure, reading: Reading | None) -> str:
    is_partial = reading is not None and reading.applies < 1 - 1e-9
    scope = f" (in {wording.share(reading.applies)})" if reading and is_partial else ""
    return reading_text(figure, reading) + scope


def _mark(swept: SweepData, at: int) -> str:
    if error := swept.points[at].error:
        return "not run" if error == NOT_REACHED else "failed"
    ranking = swept.ranking
    if ranking is None:
        return ""
    if at == ranking.best:
        return "best"
    if at in ranking.behind and ranking.behind[at].is_noise:
        return "as good"
    return "front" if at in ranking.front else ""


def screen(swept: SweepData, width: int) -> Iterator[RenderableType]:
    header, rows, caption = table(swept, _MOST_LINES)
    for part in terminal.split(ReportTable(header, rows, 0), len(swept.grid.axes), width):
        yield terminal.table(part)
        yield terminal.line("")
    for sentence in (caption, *findings(swept), *failures(swept)):
        if sentence:
            yield terminal.line(sentence)


def findings(swept: SweepData) -> list[str]:
    if swept.ranking:
        sentences = [*_recommendation(swept, swept.ranking), *_trade_offs(swept, swept.ranking)]
        figures = [goal.figure for goal in swept.ranking.goals]
    else:
        figures = swept.shown[:_MOST_DESCRIBED]
        sentences = [_extremes(swept, figure) for figure in figures]
    if swept.is_sampled:
        sentences += filter(None, (_noise(swept, figure) for figure in figures))
    return sentences


def failures(swept: SweepData) -> list[str]:
    failed = [at for at, point in enumerate(swept.points) if point.error not in (None, NOT_REACHED)]
    sentences = [
        f"At {setting(swept, at)}: {swept.points[at].error}" for at in failed[:_MOST_ERRORS]
    ]
    rest = " --json and --csv have every reason." * (len(failed) > _MOST_ERRORS)
    opening = f"{len(failed):,} of the {len(swept.points):,} points failed.{rest}"
    return [opening, *sentences] if failed else []


def _settings(swept: SweepData, points: Sequence[int]) -> str:
    more = f"; and {len(points) - _MOST_NAMED:,} more" * (len(points) > _MOST_NAMED)
    return "; ".join(setting(swept, at) for at in points[:_MOST_NAMED]) + more


def _recommendation(swept: SweepData, ranking: Ranking) -> Iterator[str]:
    best = ranking.best
    figures = ", ".join(
        f"{goal.figure.label} {reading_text(goal.figure, goal.figure.readings[best])}"
        for goal in ranking.goals
    )
    yield f"Best for these goals: {setting(swept, best)}, with {figures}."
    if as_good := ranking.as_good:
        how = "Within noise of it" if swept.is_sampled else "Just as good"
        yield f"{how}: {_settings(swept, as_good)}."
    elif len(ranking.order) > 1:
        second = ranking.order[1]
        sure = ", which is more than noise" * swept.is_sampled
        lead = wording.number(ranking.behind[second].size, 2)
        yield f"Next is {setting(swept, second)}, whose score is {lead} lower{sure}."


def _trade_offs(swept: SweepData, ranking: Ranking) -> Iterator[str]:
    if len(ranking.goals) > 1:
        front = [at for at in ranking.order if at in ranking.front]
        yield (
            f"On the Pareto front, where no goal gains unless another loses: "
            f"{_settings(swept, front)}."
        )
    for trend in ranking.trends[:_MOST_DESCRIBED]:
        beaters = set(trend.beaten_by)
        ahead = _settings(swept, [at for at in ranking.order if at in beaters]) or "none"
        yield f"Beating the trend of {trend.y.figure.label} against {trend.x.label}: {ahead}."


def _extremes(swept: SweepData, figure: Figure) -> str:
    values = {at: each.value for at, each in enumerate(figure.readings) if each}
    low, high = (pick(values, key=values.__getitem__) for pick in (min, max))
    least, most = (reading_text(figure, figure.readings[at]) for at in (low, high))
    if values[low] == values[high] or least == most:
        return f"{figure.label} is {least} at every point that has it."
    return (
        f"{figure.label} is lowest at {setting(swept, low)} ({least}), "
        f"and highest at {setting(swept, high)} ({most})."
    )


def _noise(swept: SweepData, figure: Figure) -> str | None:
    steps = swept.steps(figure)
    if not steps or not any(each and margin(each) for each in figure.readings):
        return None
    noisy = [(first, second) for first, second, gap in steps if gap.is_noise]
    if not noisy:
        return f"In {figure.label}, every gap between neighbours is more than noise."
    examples = "; ".join(_step(swept, *pair) for pair in noisy[:2])
    return (
        f"In {figure.label}, {len(noisy):,} of the {len(steps):,} gaps between neighbours may be "
        f"only noise{', such as' if len(noisy) > 2 else ':'} {examples}."
    )


def _step(swept: SweepData, first: int, second: int) -> str:
    before, after = swept.points[first].params, swept.points[second].params
    steps = {
        name: swept.grid.step_of(second, name) - swept.grid.step_of(first, name) for name in before
    }
    return " ".join(
        f"{name}={value_text(value)}" + f"→{value_text(after[name])}" * steps[name]
        for name, value in before.items()
    )
