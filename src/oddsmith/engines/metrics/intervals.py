"""95% intervals. SciPy has these, but importing it takes longer than a million trials."""

import math
from typing import TypeAlias

Interval: TypeAlias = tuple[float, float]

Z = 1.959963984540054

# Student's t for 1 to 8 degrees of freedom, where the expansion below is not yet good.
_SMALL_T = (12.706205, 4.302653, 3.182446, 2.776445, 2.570582, 2.446912, 2.364624, 2.306004)


def wilson(share: float, count: float) -> Interval:
    """For a probability. Unlike mean ± error, it claims no certainty after 0 hits."""
    shrinkage = Z * Z / count
    middle = (share + shrinkage / 2) / (1 + shrinkage)
    half = math.sqrt(shrinkage * share * (1 - share) + shrinkage * shrinkage / 4) / (1 + shrinkage)
    return (middle - half if share > 0 else 0.0), (middle + half if share < 1 else 1.0)


def student(mean: float, sd: float, count: int) -> Interval:
    """For the mean of at least two figures."""
    half = t_quantile(count - 1) * sd / math.sqrt(count)
    return mean - half, mean + half


def t_quantile(freedom: int) -> float:
    if freedom <= len(_SMALL_T):
        return _SMALL_T[freedom - 1]
    # The Cornish-Fisher expansion about the normal quantile.
    terms = (
        (Z**3 + Z) / 4,
        (5 * Z**5 + 16 * Z**3 + 3 * Z) / 96,
        (3 * Z**7 + 19 * Z**5 + 17 * Z**3 - 15 * Z) / 384,
        (79 * Z**9 + 776 * Z**7 + 1482 * Z**5 - 1920 * Z**3 - 945 * Z) / 92160,
    )
    return Z + sum(term * (1 / freedom) ** power for power, term in enumerate(terms, start=1))
