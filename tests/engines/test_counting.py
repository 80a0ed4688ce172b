"""Counting records natively gives what NumPy does."""

import math
import random

import pytest

from oddsmith.compiler.contract import Limits
from oddsmith.compiler.native import compile_sampler
from oddsmith.engines.failures import TrialFailed
from oddsmith.engines.sample.counting import NativeCounter
from oddsmith.engines.sample.tally import tally_of


def mixed():
    roll = random.randint(-3, 3)
    return {
        "signed": roll * 0.0 if roll % 2 else roll / 2,
        "maybe": None if roll < 0 else roll > 1,
        "word": "high" if roll > 0 else "low",
        "path": [random.randint(1, 99) for _ in range(roll)],
    }


def tallies(model):
    sampler, counter = compile_sampler(model, {}, {}, Limits()), NativeCounter()
    counter.seconds_without = math.inf
    records = sampler.runner({}).run(0, 0, 5000)
    return (tally_of(records, sampler.labels, 0, None, each) for each in (counter, None))


@pytest.mark.parametrize(("model", "has_few"), [(mixed, True), (lambda: random.random(), False)])
def test_the_counts_are_the_same(model, has_few):
    native, plain = tallies(model)
    assert native.contents() == plain.contents()
    sizes = [[(it.count, it.nones) for it in each.columns.values()] for each in (native, plain)]
    assert sizes[0] == sizes[1]
    assert bool(native.traces) != has_few


def test_a_figure_that_cannot_be_averaged_is_still_traced_to_its_trial():
    with pytest.raises(TrialFailed, match="cannot be averaged"):
        next(tallies(lambda: math.nan if random.randint(1, 500) == 1 else 1.0))
