"""The search space. A setting is a tuple of numbers, one position on each parameter's axis."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from numbers import Real
from typing import Any, TypeAlias

from oddsmith.errors import InputError
from oddsmith.studies.ranges import Span, Varied

Coordinates: TypeAlias = tuple[float, ...]

MOST_PARAMETERS = 12
_LARGEST_END = 1e15  # Every whole number up to here is a float.
_WIDE_RATIO = 200


@dataclass(frozen=True)
class SearchAxis:
    """A position is the value itself, or else an index into `items`."""

    name: str
    low: float
    high: float
    is_real: bool = False
    items: Sequence[Any] | None = None
    is_ordered: bool = True

    @property
    def size(self) -> float:
        return math.inf if self.is_real and self.low < self.high else self.high - self.low + 1

    def value(self, position: float) -> Any:
        if self.items is not None:
            return self.items[int(position)]
        return float(position) if self.is_real else int(position)

    def nearest(self, position: float) -> float:
        return min(max(float(position) if self.is_real else round(position), self.low), self.high)

    def spaced(self, count: int) -> list[float]:
        """Evenly spaced positions, plus log-spaced ones if the range spans orders of magnitude."""
        if self.size <= count or not self.is_ordered:
            return [self.low + step for step in range(int(self.size))]
        shares = [step / (count - 1) for step in range(count)]
        positions = [self.low + (self.high - self.low) * share for share in shares]
        smallest = self.low or (0 if self.is_real else 1)
        if 0 < smallest * _WIDE_RATIO < self.high:
            positions += [smallest * (self.high / smallest) ** share for share in shares[:-1:2]]
        return sorted(set(map(self.nearest, positions)))


class Space:
    def __init__(self, varied: Mapping[str, Varied]) -> None:
        if not varied:
            raise InputError(
                "Say what may change, as in attackers=1..60, odds=0.0..1.0 or weapon=axe,bow."
            )
        if len(varied) > MOST_PARAMETERS:
            raise InputError(
                f"{len(varied)} parameters vary, and the most is {MOST_PARAMETERS}. Fix some."
            )
        self.axes = [_axis(name, each) for name, each in varied.items()]
        self.size = math.prod(axis.size for axis in self.axes)
        self.free = [index for index, axis in enumerate(self.axes) if axis.size > 1]
        self.ordered = [index for index in self.free if self.axes[index].is_ordered]
        self.real = [index for index in self.free if self.axes[index].is_real]

    @property
    def is_a_line(self) -> bool:
        return len(self.free) == len(self.ordered) == 1

    @property
    def corner(self) -> Coordinates:
        return tuple(axis.low for axis in self.axes)

    def params(self, setting: Coordinates) -> dict[str, Any]:
        return {axis.name: axis.value(position) for axis, position in zip(self.axes, setting)}

    def everything(self) -> list[Coordinates]:
        return list(product(*(axis.spaced(int(axis.size)) for axis in self.axes)))

    def neighbours(self, setting: Coordinates) -> list[Coordinates]:
        """The settings one step away, along each discrete ordered axis."""
        return [
            moved(setting, index, position)
            for index in self.ordered
            if not (axis := self.axes[index]).is_real
            for position in (setting[index] - 1, setting[index] + 1)
            if axis.low <= position <= axis.high
        ]

    def has_nothing_between(self, one: Coordinates, other: Coordinates) -> bool:
        """Whether two neighbours are consecutive whole numbers, so that no setting lies between."""
        pairs = zip(self.params(one).values(), self.params(other).values(), one, other)
        return all(
            isinstance(first, int) and abs(first - second) == 1
            for first, second, here, there in pairs
            if here != there
        )


def moved(setting: Coordinates, index: int, position: float) -> Coordinates:
    return (*setting[:index], position, *setting[index + 1 :])


def _axis(name: str, varied: Varied) -> SearchAxis:
    if isinstance(varied, Span):
        if not max(abs(varied.low), abs(varied.high)) <= _LARGEST_END:
            raise InputError(f"The range of {name} must lie within ±{_LARGEST_END:g}.")
        return SearchAxis(name, varied.low, varied.high, is_real=not varied.whole)
    items: Sequence[Any] = varied.items
    are_numbers = all(isinstance(each, Real) and not isinstance(each, bool) for each in items)
    items = sorted(items) if are_numbers else items
    return SearchAxis(name, 0, len(items) - 1, items=items, is_ordered=are_numbers)
