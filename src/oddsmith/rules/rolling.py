"""`roll`: a roll in dice notation, as one draw from its exact distribution.

`dice/` works out the distribution once for each text. So a roll costs the same however many dice it
throws.
"""

from dataclasses import dataclass
from functools import lru_cache
from numbers import Integral
from typing import Any

from oddsmith.errors import InputError
from oddsmith.rules.stream import below, unit


def roll(notation: str | int) -> Any:
    """The result of a roll, such as `roll("4d6kh3")` or `roll(f"{skill}d10cs>=8")`.

    It is an int, unless the roll can give a fraction, as "d6/2" can. A comparison gives 1 or 0.
    """
    table = table_of(notation)
    if table.sides:
        return table.values[0] + below(table.sides)
    return draw(table.cuts, table.outcomes)


def draw(cuts: tuple[float, ...], outcomes: tuple[Any, ...]) -> Any:
    """Walker's alias method. The compiler compiles this too."""
    point = unit() * len(cuts)
    column = int(point)
    return outcomes[2 * column + (point >= cuts[column])]


@dataclass(frozen=True)
class AliasTable:
    """Column i runs from i to i + 1, and `cuts[i]` divides it between two of the `outcomes`."""

    values: tuple[float, ...]
    chances: tuple[float, ...]
    sides: int  # Not 0 if the roll is just one fair die, with a bonus or without.
    cuts: tuple[float, ...]
    outcomes: tuple[float, ...]


@lru_cache(maxsize=4096, typed=True)
def table_of(notation: str | int) -> AliasTable:
    from oddsmith.rules.dice.reading import read  # Here, since Lark and FLINT are slow to load.

    if not isinstance(notation, str | Integral):
        raise TypeError(f'roll() takes text, such as "2d6+1", not {notation!r}.')
    try:
        reading = read(str(notation))
    except InputError as error:  # In a model it is a failure of the trial, with a line to name.
        raise ValueError(str(error)) from None
    total, number = reading.odds.total, int if reading.is_whole else float
    pairs = [(value, weight) for value, weight in reading.listed() if weight / total]
    values = tuple(number(value) for value, _ in pairs)
    weights = [weight for _, weight in pairs]
    is_fair = number is int and len(set(weights)) == 1 and values[-1] - values[0] < len(values)
    cuts, aliases = _alias_table(weights)
    return AliasTable(
        values,
        chances=tuple(weight / total for weight in weights),
        sides=len(values) * is_fair,
        cuts=tuple(cuts),
        outcomes=tuple(
            each for own, alias in zip(values, aliases) for each in (own, values[alias])
        ),
    )


def _alias_table(weights: list[int]) -> tuple[list[float], list[int]]:
    """Vose's construction, in whole numbers so that nothing is lost to rounding."""
    full, heights = sum(weights), [weight * len(weights) for weight in weights]
    aliases = list(range(len(weights)))
    short = [column for column in aliases if heights[column] < full]
    tall = [column for column in aliases if heights[column] > full]
    while short:
        column, giver = short.pop(), tall[-1]
        aliases[column] = giver
        heights[giver] -= full - heights[column]
        if heights[giver] <= full:
            tall.pop()
        if heights[giver] < full:
            short.append(giver)
    return [column + height / full for column, height in enumerate(heights)], aliases
