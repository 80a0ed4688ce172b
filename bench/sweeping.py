"""A 1,000-point sweep against one run of as many trials in all.

Both times include compiling and the statistics, and the sweep's includes saving its points. The
swept parameter changes the rules but hardly the work, so that the two do the same amount.
"""

import os
import random
import tempfile
import time
from collections.abc import Callable
from functools import partial
from unittest.mock import patch

from bench.sampling import median_pair
from oddsmith import simulate, sweep
from oddsmith.analyses.sweep.api import DEFAULT_TRIALS
from oddsmith.examples.risk import battle

POINTS = 1000
TARGET = 1.2


def raid(loot: int = 1) -> dict[str, int]:
    """A Risk battle of 30 against 20, after which the winner rolls for loot."""
    result = battle(30, 20)
    return {**result, "rich": result["win"] and random.randint(1, POINTS) <= loot}


def seconds(work: Callable[[], object]) -> float:
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, ODDSMITH_CACHE=cache):
        started = time.perf_counter()
        work()
        return time.perf_counter() - started


def run() -> None:
    for threads in dict.fromkeys([1, os.cpu_count() or 1]):
        shared = {"threads": threads, "engine": "native"}
        single = partial(simulate, raid, loot=500, trials=POINTS * DEFAULT_TRIALS, **shared)
        swept = partial(sweep, raid, loot=range(POINTS), trials=DEFAULT_TRIALS, **shared)
        one, many = median_pair(partial(seconds, single), partial(seconds, swept))
        print(
            f"{POINTS:,} points of {DEFAULT_TRIALS:,} trials, {threads} thread(s): {many:.2f} s "
            f"against {one:.2f} s for one run, {many / one:.2f}× (target: at most {TARGET}×)"
        )
