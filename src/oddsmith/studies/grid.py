"""A sweep's grid: every combination of the values that vary."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from oddsmith.engines.sample.schedule import MOST_TRIALS
from oddsmith.errors import InputError
from oddsmith.studies.ranges import MOST_POINTS, Span, Varied

_STEPS_IN_A_SPAN = 10


@dataclass(frozen=True)
class ParameterGrid:
    """Points are numbered as in a table, with the last parameter changing fastest."""

    axes: dict[str, Sequence[Any]]

    def points(self) -> list[dict[str, Any]]:
        return [dict(zip(self.axes, values)) for values in product(*self.axes.values())]

    def stride(self, name: str) -> int:
        """How far apart two points are that differ by one step in `name`."""
        later = list(self.axes)[list(self.axes).index(name) + 1 :]
        return math.prod(len(self.axes[each]) for each in later)

    def step_of(self, point: int, name: str) -> int:
        return point // self.stride(name) % len(self.axes[name])

    def neighbours(self) -> Iterator[tuple[int, int]]:
        size = math.prod(map(len, self.axes.values()))
        for name, values in self.axes.items():
            stride, last = self.stride(name), len(values) - 1
            for point in range(size):
                if point // stride % len(values) < last:
                    yield point, point + stride

    def is_numeric(self, name: str) -> bool:
        return all(type(each) in (int, float) and math.isfinite(each) for each in self.axes[name])


def grid_of(varied: Mapping[str, Varied], trials: int | None) -> ParameterGrid:
    if not varied:
        raise InputError(
            "Nothing varies. Give a parameter several values, as in copies=2..7, hand_size=4,5 or "
            "labs=0..1:0.05. For a single setting, use run or solve."
        )
    axes = {
        name: _steps(each) if isinstance(each, Span) else each.items
        for name, each in varied.items()
    }
    # A range can be too long for len().
    counts = [
        (each.stop - each.start - 1) // abs(each.step) + 1
        if isinstance(each, range) and each.step > 0
        else len(each)
        for each in axes.values()
    ]
    size = math.prod(counts)
    shape = " × ".join(f"{count:,} of {name}" for name, count in zip(axes, counts))
    if size > MOST_POINTS:
        raise InputError(
            f"The grid has {size:,} points ({shape}), and the most is {MOST_POINTS:,}. Use larger "
            "steps or fewer parameters, or let tune search for the setting."
        )
    if trials and size * trials > MOST_TRIALS:
        raise InputError(
            f"The grid has {size:,} points ({shape}), which at {trials:,} trials each is "
            f"{size * trials:,} trials, and the most is {MOST_TRIALS:,}. Use fewer of either."
        )
    return ParameterGrid(axes)


def _steps(span: Span) -> Sequence[Any]:
    """Steps of 1 where the ends are whole and not next to each other, or else tenths of it."""
    low, high = span.low, span.high
    if span.whole:
        return range(int(low), int(high) + 1)
    if low == high:
        return [low]
    if low == int(low) and high == int(high) and 1 < high - low <= 100:
        return [float(each) for each in range(int(low), int(high) + 1)]
    inner = (low + (high - low) * step / _STEPS_IN_A_SPAN for step in range(1, _STEPS_IN_A_SPAN))
    return [low, *(float(f"{each:.14g}") for each in inner), high]
