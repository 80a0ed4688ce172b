"""Metrics in words and figures, with no more digits than the trials support."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import ROUND_UP, Context
from enum import Enum
from reprlib import Repr
from typing import Any

from oddsmith.engines.metrics.intervals import Interval, wilson
from oddsmith.engines.metrics.results import (
    NOBODY,
    Metric,
    Metrics,
    Series,
    leading,
    percentile_range,
    seat_wins,
    well_known,
)
from oddsmith.engines.models.parameters import Typed

LONG_RUN = "long run with state carried over, "
ENGINE_NAMES = {"native": "native engine", "python": "CPython engine"}
_SPOKEN_DIGITS, _EXACT_DIGITS, _FLOAT_DIGITS = 4, 12, 15
_MOST_SEATS, _MOST_NAMED = 12, 8  # In one sentence.
_A_NUMBER = re.compile(r"\b\d+(?:[.,]\d+)*\b")
_short = Repr()
_short.maxlist = _short.maxtuple = 12
_short.maxstring = _short.maxother = 60


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def call_text(name: str, arguments: Mapping[str, Any]) -> str:
    return f"{name}({', '.join(f'{key}={_argument(value)}' for key, value in arguments.items())})"


def question_text(question: str, arguments: Mapping[str, Any]) -> str:
    """A model's docstring, to open a report. It may have been written for other arguments.

    So it is marked as a quotation, and left out if it has a number that the arguments lack.
    """
    if not question or not arguments:
        return question
    plain = {f"{each:.12g}" for each in arguments.values() if type(each) in (int, float)}
    if not {each.replace(",", "") for each in _A_NUMBER.findall(question)} <= plain:
        return ""
    return f"The model's docstring says: “{question}” The figures are for the setting in the title."


def left_out(names: Sequence[str], noun: str = "metric") -> str:
    """For a page or a picture that has no room for these."""
    named = ", ".join(names[:_MOST_NAMED]) + " and others" * (len(names) > _MOST_NAMED)
    return f"No room to chart {counted(len(names), f'more {noun}')}: {named}."


def source_text(value: Any) -> str:
    """An argument as it would be typed in Python."""
    if isinstance(value, Enum):
        return f"{type(value).__name__}.{value.name}"
    name = getattr(value, "__name__", "") if callable(value) else repr(value)
    return "..." if not name or name.startswith("<") else name


def _argument(value: Any) -> str:
    if isinstance(value, Enum):
        return value.name
    if isinstance(value, Typed):
        return value
    return getattr(value, "__name__", "") if callable(value) else _short.repr(value)


def number(value: float, digits: int = 4) -> str:
    """To `digits` significant digits, but with all of a whole part that can be read."""
    if 10 ** (digits - 1) <= abs(value) < 1e12:
        return f"{value:,.0f}"
    return f"{value:,.{digits}g}"


def share(chance: float) -> str:
    """Never 0% for what can happen, nor 100% for what can fail to."""
    digits = 3 if chance < 0.99 or chance >= 1 else 2 - math.floor(math.log10(1 - chance))
    return f"{100 * chance:.{digits}g}%"


def outcome(value: Any) -> str:
    if value is None:
        return "draw"
    return number(value, 6) if isinstance(value, float) else str(value) or '""'


def estimate(mean: float, ci95: Interval | None, as_percent: bool = False) -> tuple[str, str]:
    """The mean and its interval, both to the second digit of the margin."""
    scale, unit = (100, "%") if as_percent else (1, "")
    margin = scale * (ci95[1] - ci95[0]) / 2 if ci95 else 0.0
    if ci95 is None or not margin > 0:
        return number(scale * mean, _EXACT_DIGITS) + unit, ""
    decimals = max(0, 1 - math.floor(math.log10(margin)))
    style = f"z,.{decimals}f" if decimals < 10 and abs(mean) < 1e12 else ".6g"
    middle, low, high = (format(scale * each, style) for each in (mean, *ci95))
    if mean in ci95:  # Never, or always, so far.
        middle = number(scale * mean)
        low, high = (middle, high) if mean == ci95[0] else (low, middle)
    return middle + unit, f"{low} to {high}{unit}"


def bounded(value: float, error: float, as_percent: bool = False) -> str:
    """A solved figure, to the last digit that `error` leaves within one of the truth."""
    shift, unit = (2, "%") if as_percent else (0, "")
    if not math.isfinite(value) or not math.isfinite(error):
        return number(value * 10**shift) + unit
    if value == 0:
        return f"0{unit}"
    if abs(value) <= error:
        return f"0{unit} ± {error_text(error * 10**shift)}{unit}"
    size = math.floor(math.log10(abs(value)))
    decimals = min(_EXACT_DIGITS - 1 - min(size, -1), _FLOAT_DIGITS - 1 - size)
    if error:
        decimals = min(decimals, math.floor(-math.log10(2 * error)))
    if size + decimals < 0:
        return f"{number(value * 10**shift, 1)}{unit} ± {error_text(error * 10**shift)}{unit}"
    rounded = round(value, decimals)
    if size + shift < -6 or decimals < 0:
        return f"{value * 10**shift:.{size + decimals}e}{unit}"
    text = f"{rounded * 10**shift:,.{max(0, decimals - shift)}f}"
    # Zeros stay where they are only rounding, so that a near certainty does not read as 1.
    if "." in text and abs(rounded - value) <= max(error, 4 * math.ulp(value)):
        text = text.rstrip("0").rstrip(".")
    return text + unit


def error_text(error: float) -> str:
    """One digit, rounded up."""
    if not 0 < error < math.inf:
        return f"{error:g}"
    return f"{float(Context(prec=1, rounding=ROUND_UP).create_decimal(repr(float(error)))):g}"


def percentile(metric: Metric, percent: float) -> str:
    low, high = percentile_range(metric, percent)
    if low == high:
        return number(low, 3)
    return f"{number(low, 3)}+" if math.isfinite(low) else "?"


def mean_estimate(metric: Metric) -> tuple[str, str]:
    if metric.mean is None:
        return "", ""
    if metric.error_bound is not None:
        return bounded(metric.mean, metric.error_bound, metric.kind == "probability"), ""
    if metric.count == 1 and metric.ci95 is None:
        return number(metric.mean), ""
    return estimate(metric.mean, metric.ci95, metric.kind == "probability")


def chance_estimate(metric: Metric, chance: float) -> tuple[str, str]:
    """For one outcome of the metric's distribution."""
    if metric.error_bound is not None:
        return bounded(chance, metric.error_bound, as_percent=True), ""
    return estimate(chance, wilson(chance, metric.count) if metric.count else None, True)


def _spoken(figure: str, interval: str) -> tuple[str, str]:
    """An exact figure to the digits that a person would say. The tables have them all."""
    found = re.fullmatch(r"(-?[\d,]+\.\d+(?:e[-+]\d+)?)(%?)", figure)
    if interval or not found or len(found[1]) <= _SPOKEN_DIGITS + 2:  # As 40.625 is short enough.
        return figure, interval
    value, digits = float(found[1].replace(",", "")), _SPOKEN_DIGITS
    if found[2] and 99 < value < 100:  # A near certainty must not read as 100%.
        digits = max(digits, 3 - math.floor(math.log10(100 - value)))
    return min(figure, number(value, digits) + found[2], key=len), ""


def _spoken_mean(metric: Metric) -> tuple[str, str]:
    figures = mean_estimate(metric)
    return figures if metric.count else _spoken(*figures)


def _spoken_chance(metric: Metric, chance: float) -> tuple[str, str]:
    figures = chance_estimate(metric, chance)
    return figures if metric.count else _spoken(*figures)


def sentence(name: str, metric: Metric | Series) -> str:
    metric = seat_wins(name, metric) or metric
    if isinstance(metric, Series):
        return _series_sentence(name, metric)
    if not metric.distribution and not metric.tail:
        return f"{name} never has a value."
    scope = f"Where it applies ({share(metric.applies)} of the time), " * (metric.applies < 1)
    if name in ("winner", "winners") and (wins := _wins_by_seat(metric)):
        return scope + wins[0].lower() + wins[1:] if scope else wins
    if metric.kind == "category":
        likeliest, chance = max(metric.distribution, key=lambda pair: pair[1])
        figures = _with_interval(*_spoken_chance(metric, chance), " of the time")
        return f"{scope}{name} is most often {outcome(likeliest)}: {figures}."
    if metric.kind == "probability":
        return f"{scope}{name} is true {_with_interval(*_spoken_mean(metric), ' of the time')}."
    low, high = percentile_range(metric, 5)[0], percentile_range(metric, 95)[1]
    average = _with_interval(*_spoken_mean(metric))
    if not math.isfinite(high - low):
        return f"{scope}{name} averages {average}."
    if len(metric.distribution) == 1 and not metric.tail:
        return f"{scope}{name} {'was' if metric.count else 'is'} {outcome(low)} every time."
    least, most = number(low, 3), number(high, 3)
    usual = least if least == most else f"from {least} to {most}"
    return f"{scope}{name} averages {average}. At least nine times in ten it is {usual}."


def first_sentence(metrics: Metrics) -> str:
    return sentence(name := leading(metrics), metrics[name])


def _wins_by_seat(metric: Metric) -> str:
    """The mean of seats' numbers says nothing. This is empty if `winner` is not a seat."""
    chances = dict(metric.distribution)
    draws, unwon = chances.pop(None, 0.0), chances.pop(NOBODY, 0.0)
    if not chances or metric.tail or metric.kind == "probability":
        return ""
    if not all(isinstance(seat, int | float) and seat in range(_MOST_SEATS) for seat in chances):
        return ""
    (seat, chance), *others = sorted(chances.items())
    first = _with_interval(*_spoken_chance(metric, chance), " of the time")
    parts = [f"Seat {seat:.0f} wins {first}"]
    parts += [f"seat {at:.0f} wins {_spoken_chance(metric, each)[0]}" for at, each in others]
    parts += [f"{_spoken_chance(metric, draws)[0]} are draws"] * bool(draws)
    parts += [f"nobody wins {_spoken_chance(metric, unwon)[0]}"] * bool(unwon)
    return ", ".join([*parts[:-1], "and " * (len(parts) > 1) + parts[-1]]) + "."


def _with_interval(figure: str, interval: str, unit: str = "") -> str:
    return f"{figure}{unit} (95% interval: {interval})" if interval else figure + unit


def _series_sentence(name: str, series: Series) -> str:
    means = {at: mean for at in well_known(series) if (mean := series[at].mean) is not None}
    opening = f"{name} is a list of up to {len(series):,}."
    if (axis := series.axis) and len(means) > 1:
        first, last, peak = min(means), max(means), max(means, key=means.__getitem__)
        told = {
            at: f"{_spoken_mean(series[at])[0]} at {axis.label(at)}" for at in (first, last, peak)
        }
        top = f" It peaks at {told[peak]}." * (means[peak] > max(means[first], means[last]))
        reach = series[last].applies
        scope = f", which {share(reach)} of trials have" * (reach < 1)
        return f"{name} averages {told[first]}, and {told[last]}{scope}.{top}"
    last = well_known(series)[-1]
    if axis and series[last].kind == "category":
        return f"At {axis.label(last)}, {sentence(name, replace(series[last], applies=1.0))}"
    if len(means) < 2:
        return opening
    low, high = (pick(means, key=means.__getitem__) for pick in (min, max))
    scope = "Leaving out rare indices, its" if len(means) < len(series) else "Its"
    return (
        f"{opening} {scope} mean is lowest at index {low} ({_spoken_mean(series[low])[0]}) "
        f"and highest at index {high} ({_spoken_mean(series[high])[0]})."
    )


def bots_text(names: Sequence[str]) -> str:
    """The end of the line that says how figures were found."""
    if len(set(names)) == 1:
        return f", {names[0]} bots"
    return f", bots {' v '.join(names)}" if names else ""
