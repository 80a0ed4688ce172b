"""What a trial costs, from a count of its work, so that sizes are the same on any machine.

Costs are in nominal seconds: those of one ordinary core. Native code is measured by the IR
instructions that a metered build runs, which predicts its time to within a factor of about two.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, cast

from oddsmith.compiler.contract import BotKind, Unsupported
from oddsmith.engines.models.model import Model
from oddsmith.engines.sample.job import Job, Program
from oddsmith.engines.sample.threads import run_on_deep_stack

if TYPE_CHECKING:
    from oddsmith.compiler.native import Sampler

_SECONDS_AN_INSTRUCTION, _SECONDS_A_FIGURE = 0.15e-9, 20e-9
_NATIVE_SECONDS_A_LINE, _CPYTHON_SECONDS_A_LINE = 2e-9, 40e-9
_MOST_INSTRUCTIONS = 2 * 10**8  # A trial that is longer still counts as this long.
_TRIALS = range(32)


def metered_cost(metered: Program, arguments: Mapping[str, Any], seed: int) -> float:
    """Of the first few trials. No `learned` bot may have a seat, as it would be untrained."""
    runner = metered.runner(arguments)
    instructions, trials, figures = run_on_deep_stack(
        lambda: runner.count_instructions(seed, _TRIALS, _MOST_INSTRUCTIONS)
    )
    return (instructions * _SECONDS_AN_INSTRUCTION + figures * _SECONDS_A_FIGURE) / trials


def cost_by_lines(model: Model, is_native: bool) -> float:
    """From the lines that a script's trial ran as it was loaded. 0 for any other model."""
    return model.lines_a_trial * (_NATIVE_SECONDS_A_LINE if is_native else _CPYTHON_SECONDS_A_LINE)


def mean_cost(jobs: list[Job], program: Program | None) -> float:
    """Of a trial of jobs that differ only in their arguments. 0 if it cannot be known."""
    model = jobs[0].model
    if program and not model.keeps_state and BotKind.LEARNED not in {b.kind for b in model.bots}:
        metered = cast("Sampler", program).metered()  # A `SeatedGame` has the method too.
        with suppress(Unsupported):
            return sum(metered_cost(metered, job.arguments, job.seed) for job in jobs) / len(jobs)
    return cost_by_lines(model, is_native=program is not None)


def round_count(count: float, least: int, most: float) -> int:
    """`count`, clamped to the bounds and rounded down to two significant digits."""
    whole = int(max(least, min(count, most)))
    unit = 10 ** max(0, len(str(whole)) - 2)
    return int(whole // unit * unit)
