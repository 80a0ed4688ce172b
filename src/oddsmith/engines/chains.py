"""A long run's trials, in independent chains. Each starts as loaded, and warms up unmeasured.

Where a chain lies depends only on the trials' numbers, so a run is the start of any longer one.
The first chains are short, so that a short run has enough of them for an interval. Later ones are
longer and warm up for longer, so the effect of the start fades as the run goes on.
"""

from dataclasses import replace

from oddsmith.engines.failures import Failure
from oddsmith.rules.stream import Stream

SHORTEST_WARM_UP = 1000
# A chain's records are all held at once, which is what limits its length.
_SHORTEST, LONGEST, _OF_EACH_LENGTH = 128, 32_768, 16


def chain_of(trial: int) -> range:
    start, length = 0, _SHORTEST
    while length < LONGEST and trial >= start + _OF_EACH_LENGTH * length:
        start, length = start + _OF_EACH_LENGTH * length, 2 * length
    start += (trial - start) // length * length
    return range(start, start + length)


def warm_up(seed: int, start: int) -> int:
    """The passes before trial `start`. They vary, or cycles would be in step in every chain."""
    length, stream = len(chain_of(start)), Stream.of_trial(seed, -1 - start)
    # The sum of two draws falls more evenly than one on a cycle of any length.
    extra = sum(stream.below(max(SHORTEST_WARM_UP, length // 2)) for _ in range(2))
    return max(SHORTEST_WARM_UP, length) + extra


def in_warm_up(failure: Failure, passes: int) -> Failure:
    """For a failure that came after so many passes, before the chain's first trial."""
    return replace(
        failure, what=f"was not reached: pass {passes + 1:,} of its warm-up {failure.what}"
    )
