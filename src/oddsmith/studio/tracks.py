"""The ends and the step of a slider."""

import math
from typing import NamedTuple

_LEAST_STEPS = 100


class Track(NamedTuple):
    low: float
    high: float
    step: float


def track_around(value: float, least_top: float = 0, *, is_whole: bool = False) -> Track:
    """From 0 to a round number near twice the value, in round steps."""
    reach = min(max(max(2 * abs(value), least_top) or 10, 1e-12), 1e300)
    unit = 10.0 ** math.floor(math.log10(reach))
    top = float(f"{math.ceil(reach / unit) * unit:.3g}")
    step = 10.0 ** math.floor(math.log10(top / _LEAST_STEPS))
    return Track(-top if value < 0 else 0, top, max(step, 1) if is_whole else step)
