import pytest
from compare.repositories import commit
from compare.test_versions import gaps, write_game
from scripts import write_model

from oddsmith import compare

RULES = "import random\ndef loot(): return random.choices(['gem', 'dust'], [1, {}])[0]\n"


@pytest.mark.slow
def test_a_cluster_finds_the_same_gaps(cluster, tmp_path, monkeypatch):
    old, new = (write_model(tmp_path, RULES.format(odds), f"v{odds}.py") for odds in (3, 4))
    here, there = (compare(old, new, cluster=each) for each in (None, cluster.address))
    assert here.figures == there.figures and here["value[gem]"]["clear"]

    monkeypatch.chdir(tmp_path)
    write_game(tmp_path, 6, 1, 2)
    commit(tmp_path)
    game = write_game(tmp_path, 8, 4, 7)
    for how in ({"trials": 1000}, {"exact": True}):
        found = compare(game, against="HEAD", cluster=cluster.address, **how)
        assert gaps(found) == pytest.approx({"roll": 0, "sides": 2, "bonus": 3, "armour": 5})
