"""A model starts on a quick build, and changes to an optimised one with the same results."""

import math
import random

import pytest
from agreement import decoded, python_outcomes

from oddsmith import simulate
from oddsmith.compiler.backend import tiers
from oddsmith.compiler.contract import Limits
from oddsmith.compiler.native import compile_sampler
from oddsmith.errors import ModelError


@pytest.fixture(autouse=True)
def no_model_is_small(monkeypatch, tmp_path):
    monkeypatch.setattr(tiers, "SMALL_TEXT", 0)
    monkeypatch.setenv("ODDSMITH_CACHE", str(tmp_path))


def loot(chests=20):
    gold = sorted(random.gauss(10, 3) * 1.1 ** random.randint(0, 5) for _ in range(chests))
    return {"best": gold[-1], "total": sum(gold) / 3}


def test_both_builds_give_what_python_does(monkeypatch):
    monkeypatch.setattr(tiers, "_PATIENCE", math.inf)
    sampler = compile_sampler(loot, {}, {}, Limits())
    runner = sampler.runner({})
    early = decoded(runner.run(1, 0, 100), sampler.labels)
    assert not sampler.code.is_ready
    sampler.code.wait()
    late = decoded(runner.run(1, 100, 200), sampler.labels)
    assert sampler.code.best()[1]
    assert early + late == python_outcomes(loot)


def test_running_starts_the_optimiser_and_a_later_run_finds_its_work():
    sampler = compile_sampler(loot, {}, {}, Limits())
    runner = sampler.runner({})
    while not sampler.code.is_ready:
        runner.run(1, 0, 1000)
    tiers._recent.cache_clear()
    assert compile_sampler(loot, {}, {}, Limits()).code.is_ready


def test_with_no_child_process_the_parent_optimises(monkeypatch):
    monkeypatch.setattr("sys.executable", "/nowhere/python")
    code = compile_sampler(loot, {}, {}, Limits()).code
    code.wait()
    assert code.best()[1]


def test_only_time_in_the_optimised_build_counts_against_the_limit():
    def count_up(steps):
        total = 0
        for _ in range(steps):
            total += 1
        return total

    def endless():
        while random.random() < 2:
            pass

    assert simulate(count_up, {"steps": 3 * 10**8}, trials=1, max_seconds=0.5)["value"].mean == 3e8
    with pytest.raises(ModelError, match="--max-seconds"):
        simulate(endless, trials=1, max_seconds=0.05)
