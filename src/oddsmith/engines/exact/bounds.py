"""The error bound of each metric, so that a vast one does not blur the others."""

import math
from dataclasses import replace

import numpy as np

from oddsmith.engines.exact.chain import ROUNDING
from oddsmith.engines.exact.failures import NotSolvable
from oddsmith.engines.exact.flow import Flow
from oddsmith.engines.exact.goals import Strategy
from oddsmith.engines.exact.measuring import BoundedMetric
from oddsmith.engines.exact.regret import value_error
from oddsmith.engines.metrics.results import Metric
from oddsmith.engines.sample.tally import ColumnName

_USELESS = 0.01  # Of a metric's size.


def error_of_value(strategy: Strategy, summary_error: float) -> float:
    given = strategy.chain, strategy.movers, strategy.play.values, strategy.rewards
    return value_error(*given, 4 * ROUNDING + summary_error)


def error_of_choices(flow: Flow, strategy: Strategy, of_value: float) -> float:
    """What best play could lose of the goal, to rounding and to the unexplored states."""
    play, choices = strategy.play, flow.graph.choices
    met = choices[(flow.chain.stuck[choices] == 0) & (flow.visits[choices] > 0)]
    # A tie may have been broken towards an option that is a little worse.
    given_up = np.abs(
        strategy.sign * strategy.worth(flow.graph, play.picks[met]) - play.values[met]
    )
    error = strategy.uncertainty + 2 * (of_value + float(flow.visits[met] @ given_up))
    _check("Best play", error, max(1.0, abs(float(strategy.play.values[0]))))
    return error


def bounded(name: ColumnName, measured: BoundedMetric, of_play: float, goal: float) -> Metric:
    """`of_play` is the error of best play, in a goal whose mean is `goal`."""
    metric = measured.metric
    size = max(1.0, abs(metric.mean or 0.0), metric.sd or 0.0)
    bound = measured.error + measured.shortfall + of_play * min(1.0, size / max(1.0, abs(goal)))
    _check(f"The mean of {label(name)!r}", bound, size)
    return replace(metric, error_bound=bound)


def _check(what: str, bound: float, size: float) -> None:
    if not bound < _USELESS * size:
        raise NotSolvable(
            f"{what} cannot be worked out: the figure could be out "
            f"{f'by {bound:.1g}' if math.isfinite(bound) else 'without limit'}. Look for vast "
            "values that cancel, or a loop that is only left by a tiny chance."
        )


def label(name: ColumnName) -> str:
    return f"{name[0]}[{name[1] - 1}]" if name[1] else name[0]
