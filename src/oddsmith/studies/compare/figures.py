"""The figures of a metric that are compared, and each batch's influence on them.

A number has its mean and `name.sd`. A category has `name[outcome]`, and so has each seat of
`winner` and `winners`. A series has `name.mean`, `name.length` and `name[index]`. A metric that
does not always apply has `name.applies`.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from oddsmith.compiler.contract import ENTRY_MARK
from oddsmith.engines.arrays import Floats
from oddsmith.engines.metrics.families import family_of
from oddsmith.engines.metrics.logs import is_flow
from oddsmith.engines.metrics.results import (
    NOBODY,
    Metric,
    Series,
    is_clock,
    seat_wins,
    well_known,
)
from oddsmith.studies.compare.measuring import Measurement

MOST_OUTCOMES = 64
_MOST_SEATS = 64
Part = Literal["mean", "sd", "applies", "outcome", "index", "length"]


@dataclass(frozen=True)
class Level:
    """A figure in one version."""

    value: float
    sd: float  # Of a single trial's figure.
    bound: float = 0.0  # On the error of a solved value.
    pulls: Floats | None = None  # Each batch's influence. They add up to 0.
    batches: int = 0  # Those in which it has a value.
    count: float = 0.0  # The values that it rests on.


@dataclass(frozen=True)
class Figure:
    metric: str
    name: str
    part: Part
    old: Level
    new: Level
    is_chance: bool = False
    when: str = ""  # Of an index, as in "day 7".


Reader = Callable[[Measurement], Level | None]


def shared_metrics(old: Measurement, new: Measurement) -> list[str]:
    """A count or a list of winners that one version never has is 0 there, not missing."""

    def has(version: Measurement, name: str) -> bool:
        if name in version.metrics or family_of(name, version.counts):
            return True
        if name == "winners":
            return not {"winner", "payoffs"} & set(version.metrics)
        return False

    names = dict.fromkeys([*new.metrics, *old.metrics])
    return [name for name in names if has(old, name) and has(new, name)]


def figures_of(name: str, old: Measurement, new: Measurement) -> list[Figure]:
    found = []
    for suffix, part, read, is_chance, when in _readers(name, old, new):
        if (before := read(old)) and (after := read(new)):
            found.append(Figure(name, name + suffix, part, before, after, is_chance, when))
    return found


def _readers(
    name: str, old: Measurement, new: Measurement
) -> Iterator[tuple[str, Part, Reader, bool, str]]:
    both = [each.metrics[name] for each in (old, new) if name in each.metrics]
    singles = [each for each in both if isinstance(each, Metric)]
    lists = [each for each in both if isinstance(each, Series)]
    if lists and any(each.applies for each in singles):
        return
    if lists and not all(seat_wins(name, each) for each in lists):
        yield from _series_readers(name, lists, new)
        return
    kinds = {each.kind for each in singles if each.applies}
    if lists or "category" in kinds or (name == "winner" and _is_seated(singles)):
        for outcome in _outcomes(name, old, new):
            yield f"[{outcome}]", "outcome", partial(_share, name, outcome), True, ""
    else:
        yield "", "mean", partial(_mean, name), kinds == {"probability"}, ""
        values = {value for each in singles for value, _ in each.distribution}
        if len(values) > 2:  # Otherwise the mean says it all.
            yield ".sd", "sd", partial(_spread, name), False, ""
    if any(each.applies < 1 - 1e-9 for each in singles):
        yield ".applies", "applies", partial(_applies, name), True, ""


def _series_readers(
    name: str, lists: list[Series], new: Measurement
) -> Iterator[tuple[str, Part, Reader, bool, str]]:
    axis, indices = lists[-1].axis, [it for each in lists for it in each.series]
    kinds, log = {each.kind for each in indices if each.applies}, axis.log if axis else None
    is_even = len(set(map(len, lists))) == 1 and all(it.applies > 1 - 1e-9 for it in indices)
    fields = (k for k, it in new.metrics.items() if isinstance(it, Series) and _log_of(it) == log)
    if not is_even and (log is None or name == next(fields, name)):  # Once for each log.
        yield ".length", "length", partial(_length, name), False, ""
    if "category" in kinds:
        chances: Counter[str] = Counter()
        for each in indices:
            chances.update({_text(value): each.applies * p for value, p in each.distribution})
        for outcome, _ in chances.most_common(MOST_OUTCOMES):
            yield f"[{outcome}]", "outcome", partial(_share_of_list, name, outcome), True, ""
    elif not all(is_clock(name, each) for each in lists):
        is_chance = kinds == {"probability"}
        yield ".mean", "mean", partial(_of_indices, name, None), is_chance, ""
        is_aligned = all(each.axis and axis and each.axis.name == axis.name for each in lists)
        for at in sorted(set.intersection(*(set(well_known(each)) for each in lists))):
            times = {each.axis.times[at] for each in lists if is_aligned and each.axis}
            if len(times) < 2:  # Or the index is another day in each version.
                when = axis.label(at) if axis and times else ""
                yield f"[{at}]", "index", partial(_of_indices, name, at), is_chance, when


def _log_of(series: Series) -> str | None:
    return series.axis.log if series.axis else None


def _is_seated(metrics: list[Metric]) -> bool:
    seats = {value for each in metrics for value, _ in each.distribution}
    is_bool = any(each.kind == "probability" for each in metrics)
    return not is_bool and all(each is None or each in range(_MOST_SEATS) for each in seats)


def _text(value: Any) -> str:
    return "draw" if value is None else value if isinstance(value, str) else f"{value:.15g}"


def _category(name: str, version: Measurement) -> Metric:
    found = version.metrics.get(name)
    if isinstance(found, Series):
        found = seat_wins(name, found)
    return found or Metric("category", None, None, [(NOBODY if name == "winners" else 0, 1.0)])


def _outcomes(name: str, old: Measurement, new: Measurement) -> list[str]:
    chances: Counter[str] = Counter()
    for version in (old, new):
        chances.update({_text(value): p for value, p in _category(name, version).distribution})
    commonest = [each for each, _ in chances.most_common(MOST_OUTCOMES)]
    return sorted(commonest, key=lambda each: (not each.isdecimal(), each.zfill(3)))


def _ratio(value: float, sd: float, sums: Floats, counts: Floats) -> Level | None:
    """Influences on `sums.sum() / counts.sum()`, by the delta method."""
    if not (total := float(counts.sum())):
        return None
    pulls = (sums - sums.sum() / total * counts) / total
    return Level(value, sd, 0.0, pulls, int(np.count_nonzero(counts)), total)


def _chance_sd(chance: float) -> float:
    return math.sqrt(max(0.0, chance * (1 - chance)))


def _mean(name: str, version: Measurement) -> Level | None:
    metric, sums = version.metrics.get(name), version.sums
    if metric is None:
        return _ratio(0.0, 0.0, 0 * sums.sizes, sums.sizes) if sums else Level(0.0, 0.0)
    if not isinstance(metric, Metric) or metric.mean is None or not math.isfinite(metric.mean):
        return None
    sd = metric.sd if metric.sd and math.isfinite(metric.sd) else 0.0
    if sums:
        return _ratio(metric.mean, sd, *sums.numbers[name, 0])
    return Level(metric.mean, sd, metric.error_bound or 0.0)


def _spread(name: str, version: Measurement) -> Level | None:
    metric, sums = version.metrics.get(name), version.sums
    if not isinstance(metric, Metric) or metric.mean is None or metric.sd is None:
        return None
    if not math.isfinite(sd := metric.sd):
        return None
    if not sums:  # A variance is a difference of two moments, so its root keeps half their digits.
        size = abs(metric.mean) + sd
        return Level(sd, sd, math.sqrt(max(metric.error_bound or 0.0, 1e-14 * size) * size))
    (totals, counts), origin = sums.numbers[name, 0], sums.origins[name]
    shift = metric.mean - origin
    squares = sums.squares[name] - 2 * shift * (totals - origin * counts) + shift * shift * counts
    return _ratio(sd, sd, squares / (2 * sd) if sd else 0 * squares, counts)


def _applies(name: str, version: Measurement) -> Level | None:
    metric, sums = version.metrics.get(name), version.sums
    if not isinstance(metric, Metric):
        return None
    if sums:
        applying = sums.applying.get(name, 0 * sums.sizes)
        return _ratio(metric.applies, _chance_sd(metric.applies), applying, sums.sizes)
    return Level(metric.applies, _chance_sd(metric.applies), metric.error_bound or 0.0)


def _share(name: str, outcome: str, version: Measurement) -> Level | None:
    metric, sums = _category(name, version), version.sums
    if not metric.distribution:
        return None
    chance = sum(chance for value, chance in metric.distribution if _text(value) == outcome)
    if not sums:
        return Level(chance, _chance_sd(chance), metric.error_bound or 0.0)
    none = 0 * sums.sizes
    is_game = name in ("winner", "winners") and metric.applies == 1
    counts = sums.sizes if is_game else sums.present.get(name, sums.sizes)
    if (hits := sums.outcomes.get(name, {}).get(outcome)) is None:
        if name == "winner" and outcome == "draw":
            hits = counts - sums.present.get(name, none)
        elif name == "winners" and outcome == NOBODY:
            hits = counts - sums.numbers.get((name, 1), [none, none])[1]
        elif chance:
            return None  # There were too many outcomes to keep them all.
    return _ratio(chance, _chance_sd(chance), none if hits is None else hits, counts)


def _share_of_list(name: str, outcome: str, version: Measurement) -> Level | None:
    series, sums = version.metrics[name], version.sums
    if not isinstance(series, Series) or not (reach := sum(it.applies for it in series.series)):
        return None
    cases = ((it.applies, *pair) for it in series.series for pair in it.distribution)
    chance = sum(applies * p for applies, value, p in cases if _text(value) == outcome) / reach
    if not sums:
        return Level(chance, _chance_sd(chance), _bound(series))
    if (hits := sums.outcomes.get(name, {}).get(outcome)) is None and chance:
        return None
    hits = 0 * sums.sizes if hits is None else hits
    return _ratio(chance, _chance_sd(chance), hits, sums.present[name])


def _bound(series: Series) -> float:
    """Each index adds a product of two figures, and either may be out by its bound."""
    return sum((it.error_bound or 0.0) * (1 + abs(it.mean or 0.0)) for it in series.series)


def _of_indices(name: str, index: int | None, version: Measurement) -> Level | None:
    """With no index, over every entry, so that a rare late one counts for little."""
    series, sums = version.metrics[name], version.sums
    if not isinstance(series, Series):
        return None
    places = range(len(series)) if index is None else [index]
    means = {at: it for at in places if (it := series[at].mean) is not None and math.isfinite(it)}
    if not (reach := sum(series[at].applies for at in means)):
        return None
    value = sum(series[at].applies * mean for at, mean in means.items()) / reach
    sd = sum(series[at].applies * (series[at].sd or 0.0) for at in means) / reach
    if not sums:
        bound = _bound(series) / reach if index is None else series[index].error_bound or 0.0
        return Level(value, sd, bound)
    totals, counts = np.sum([sums.numbers[name, at + 1] for at in means], axis=0)
    level = _ratio(value, sd, totals, counts)
    # One trial's entries go together, so they are not so many separate values.
    return level and replace(level, count=min(level.count, float(sums.sizes.sum())))


def _length(name: str, version: Measurement) -> Level | None:
    series, sums = version.metrics[name], version.sums
    if not isinstance(series, Series):
        return None
    reach = [each.applies for each in series.series]
    value = sum(reach)
    sd = math.sqrt(max(0.0, sum((2 * at + 1) * it for at, it in enumerate(reach)) - value**2))
    if not sums:
        return Level(value, sd, sum(it.error_bound or 0.0 for it in series.series))
    log = _log_of(series)
    counted = log + ENTRY_MARK if log is not None and is_flow(name.removeprefix(log)) else name
    return _ratio(value, sd, sums.present[counted], sums.sizes)
