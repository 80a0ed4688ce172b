"""The bound on best play must hold for any values, and most of all on loops."""

import numpy as np
import pytest

from oddsmith.engines.exact import regret
from oddsmith.engines.exact.chain import MarkovChain
from oddsmith.engines.exact.kernels.games import CHANCE, MAXIMISER


def gamble(exit_chance):
    """Node 0 chooses a sure half, or a loop that is seldom left and then pays a little more."""
    first = np.array([0, 2, 4, 4, 4], np.int32)
    targets = np.array([2, 1, 0, 3], np.int32)
    chain = MarkovChain(first, targets, np.array([1, 1, 1 - exit_chance, exit_chance]))
    return chain, np.array([MAXIMISER, CHANCE, CHANCE, CHANCE], np.uint8)


@pytest.mark.parametrize("exit_chance", [0.5, 1e-3, 1e-9])
def test_a_gain_that_each_step_hides_is_counted_over_the_loop(exit_chance):
    values = np.array([0.5, 0.5, 0.5, 0.5 + 1e-7])  # The first two are wrong by 1e-7.
    bound = regret.value_error(*gamble(exit_chance), values, None, 0.0)
    assert 0.99e-7 <= bound < 1e-6


def test_a_loop_of_ties_that_need_never_be_left_counts_once():
    first = np.array([0, 2, 4, 5, 5], np.int32)
    chain = MarkovChain(first, np.array([3, 1, 0, 2, 0], np.int32), np.array([1, 1, 0.5, 0.5, 1]))
    movers = np.array([MAXIMISER, CHANCE, CHANCE, CHANCE], np.uint8)
    bound = regret.value_error(chain, movers, np.array([1 - 1e-12, 1, 1 - 2e-12, 1]), None, 1e-16)
    assert 0.99e-12 <= bound < 1e-10
