import pytest
from long_run import carrying
from scripts import figures

from oddsmith import simulate, sweep


@pytest.mark.slow
def test_a_cluster_runs_the_same_chains(cluster):
    model, there = f"{carrying.__file__}:weather", {"cluster": cluster.address}
    runs = [simulate(model, keep_state=True, **where) for where in ({}, there)]
    assert figures(runs[0]) == figures(runs[1])
    options = {"starts": [0.01, 0.02], "keep_state": True, "fresh": True}
    assert sweep(model, **options).rows == sweep(model, **options, **there).rows
